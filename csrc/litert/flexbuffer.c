// Reads a FlexBuffer. The reference implementation is C++, which the device library may not use.
#include "litert/options.h"

#define MAX_DEPTH 16
// Values may share their bytes, so a small buffer can describe a huge tree.
#define STEPS_PER_BYTE 4

enum {
  NONE = 0,
  INT = 1,
  UINT = 2,
  FLOAT = 3,
  KEY = 4,
  STRING = 5,
  INDIRECT_INT = 6,
  INDIRECT_FLOAT = 8,
  MAP = 9,
  VECTOR = 10,
  VECTOR_INT = 11,
  VECTOR_STRING = 15,
  VECTOR_INT2 = 16,
  VECTOR_FLOAT4 = 24,
  BLOB = 25,
  BOOL = 26,
  VECTOR_BOOL = 36,
};

static const char kOutside[] = "a FlexBuffer value lies outside its buffer";

typedef struct {
  tp_Span bytes;
  tp_Arena *arena;
  uint64_t steps_left;
} Reader;

// A value's place: `width` bytes at `at` hold it, or the distance back to it.
typedef struct {
  uint64_t at;
  uint64_t width;
  unsigned type;
  uint64_t target_width;
} Place;

static Place place_of(uint64_t at, uint64_t width, uint8_t packed_type) {
  return (Place){at, width, packed_type >> 2, 1u << (packed_type & 3)};
}

static bool holds(const Reader *reader, uint64_t at, uint64_t size) {
  return at <= reader->bytes.size && size <= reader->bytes.size - at;
}

static bool read_word(const Reader *reader, uint64_t at, uint64_t width, uint64_t *word) {
  *word = 0;
  if (width > 8 || width == 0 || !holds(reader, at, width)) return false;
  memcpy(word, reader->bytes.data + at, (size_t)width);
  return true;
}

static tp_Fault spend(Reader *reader, uint64_t steps) {
  if (steps > reader->steps_left) return "the FlexBuffer describes far more than it holds";
  reader->steps_left -= steps;
  return NULL;
}

static tp_Fault read_value(Reader *reader, Place place, int depth, tp_Value *value);

static tp_Fault read_number(unsigned type, uint64_t word, uint64_t width, tp_Value *value) {
  if (type == FLOAT) {
    float single;
    memcpy(&single, &word, sizeof single);
    memcpy(&value->real, &word, sizeof value->real);
    if (width == 4) value->real = single;
    value->kind = TP_VALUE_FLOAT;
    return width >= 4 ? NULL : "a float is narrower than four bytes";
  }
  uint64_t spare_bits = type == INT ? 64 - 8 * width : 0;
  value->integer = type == BOOL ? word != 0 : (int64_t)(word << spare_bits) >> spare_bits;
  value->kind = type == BOOL ? TP_VALUE_BOOL : type == NONE ? TP_VALUE_NONE : TP_VALUE_INT;
  return NULL;
}

static tp_Fault read_text(Reader *reader, Place place, uint64_t start, tp_Value *value) {
  const uint8_t *text = reader->bytes.data + start;
  uint64_t size;
  if (place.type == KEY) {
    const uint8_t *end = memchr(text, 0, reader->bytes.size - (size_t)start);
    if (!end) return kOutside;
    size = (uint64_t)(end - text);
  } else if (!read_word(reader, start - place.target_width, place.target_width, &size) ||
             !holds(reader, start, size)) {
    return kOutside;
  }
  value->kind = TP_VALUE_STRING;
  value->bytes = (tp_Span){text, (size_t)size};
  return spend(reader, size / 16);
}

static tp_Fault read_items(Reader *reader, Place place, uint64_t start, int depth,
                           tp_Value *value) {
  uint64_t width = place.target_width, count;
  unsigned type = place.type, item_type = type == VECTOR_BOOL ? BOOL : type - VECTOR_INT + INT;
  bool is_untyped = type == MAP || type == VECTOR;
  if (type == VECTOR_STRING) item_type = KEY;  // their lengths are of no known width
  if (type >= VECTOR_INT2 && type <= VECTOR_FLOAT4) {
    count = (type - VECTOR_INT2) / 3 + 2;
    item_type = (type - VECTOR_INT2) % 3 + INT;
  } else if (!read_word(reader, start - width, width, &count)) {
    return kOutside;
  }
  if (!holds(reader, start, tp_saturating_multiply(count, width + is_untyped))) return kOutside;
  tp_Fault fault = spend(reader, count);
  if (fault) return fault;
  value->kind = TP_VALUE_LIST;
  value->count = (size_t)count;
  value->items = tp_Arena_allocate(reader->arena, value->count, sizeof(tp_Value));
  if (!value->items) return tp_fault_no_memory;
  for (size_t i = 0; !fault && i < count; i++) {
    uint8_t packed =
        is_untyped ? reader->bytes.data[start + count * width + i] : (uint8_t)(item_type << 2);
    fault =
        read_value(reader, place_of(start + i * width, width, packed), depth + 1, &value->items[i]);
  }
  return fault;
}

// Before a map's length stand the distance to its vector of keys, and that vector's width.
static tp_Fault name_items(Reader *reader, uint64_t start, uint64_t width, tp_Value *map) {
  uint64_t distance, key_width, at = start - 3 * width;
  if (!read_word(reader, at, width, &distance) || distance > at ||
      !read_word(reader, at + width, width, &key_width)) {
    return kOutside;
  }
  map->kind = TP_VALUE_MAP;
  for (size_t i = 0; i < map->count; i++) {
    tp_Value key;
    Place place = place_of(at - distance + i * key_width, key_width, KEY << 2);
    tp_Fault fault = read_value(reader, place, 0, &key);
    if (fault) return fault;
    map->items[i].name = key.bytes;
  }
  return NULL;
}

static tp_Fault read_value(Reader *reader, Place place, int depth, tp_Value *value) {
  *value = (tp_Value){0};
  uint64_t word;
  if (depth > MAX_DEPTH) return "the FlexBuffer nests too deeply";
  if (!read_word(reader, place.at, place.width, &word)) return kOutside;
  unsigned type = place.type;
  if (type <= FLOAT || type == BOOL) return read_number(type, word, place.width, value);
  if (word > place.at) return kOutside;
  uint64_t start = place.at - word;
  if (type == KEY || type == STRING || type == BLOB) return read_text(reader, place, start, value);
  if (type <= INDIRECT_FLOAT) {
    if (!read_word(reader, start, place.target_width, &word)) return kOutside;
    return read_number(type - INDIRECT_INT + INT, word, place.target_width, value);
  }
  if (type > VECTOR_FLOAT4 && type != VECTOR_BOOL) return "a FlexBuffer value has no known type";
  tp_Fault fault = read_items(reader, place, start, depth, value);
  return fault || type != MAP ? fault : name_items(reader, start, place.target_width, value);
}

tp_Fault tp_read_flexbuffer(tp_Span bytes, tp_Arena *arena, tp_Value *root) {
  if (bytes.size < 3) return "they are too short for a FlexBuffer";
  Reader reader = {bytes, arena, STEPS_PER_BYTE * (uint64_t)bytes.size};
  uint64_t width = bytes.data[bytes.size - 1];
  return read_value(&reader, place_of(bytes.size - 2 - width, width, bytes.data[bytes.size - 2]), 0,
                    root);
}
