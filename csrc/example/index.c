#include "example/index.h"

#define INTACT ((tp_Damage){NULL, NULL})

tp_Damage tp_read_entry(tp_Span bytes, tp_Entry *entry) {
  *entry = (tp_Entry){.key = {bytes.data, 0}, .value = {bytes.data, 0}};
  bool has_value = false;
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return (tp_Damage){fault, wire.at};
    if (field.tag == TP_TAG_KEY) {
      entry->key = field.bytes;
    } else if (field.tag == TP_TAG_VALUE) {
      entry->value =
          has_value ? (tp_Slot){bytes.data, bytes.size | TP_SLOT_IN_PIECES} : field.bytes;
      has_value = true;
    }
  }
  return INTACT;
}

TP_INLINE void fill_slot(tp_Slot *slots, size_t number, tp_Slot value) {
  if (number != TP_UNKNOWN_KEY) slots[number - 1] = value;
}

// The general path for one field of a map. Without a fault, `at` is the next field.
static TP_NOINLINE tp_Damage index_any_field(tp_Wire wire, const tp_MapIndex *index) {
  tp_Field field;
  tp_Fault fault = tp_Wire_field(&wire, &field);
  if (!fault && field.tag == TP_TAG_ENTRY) {
    tp_Entry entry;
    tp_Damage damage = tp_read_entry(field.bytes, &entry);
    if (damage.fault) return damage;
    fill_slot(index->slots, tp_KeyTable_find(index->keys, entry.key), entry.value);
  }
  return (tp_Damage){fault, wire.at};
}

// The fast paths take entries in the canonical encoding:
//   ENTRY length KEY length key VALUE length value
// They may start on an entry before `stop`, which leaves room to read its header and key words.
typedef struct {
  const uint8_t *stop;
  const uint8_t *end;
  const tp_KeyTable *keys;
  tp_Slot *slots;
} Map;

// Takes a run of entries of under 128 bytes, and returns where it ends.
TP_INLINE const uint8_t *index_short_entries(const uint8_t *at, Map map, size_t words) {
  while (TP_LIKELY(at < map.stop)) {
    if (TP_UNLIKELY(!tp_starts_short_entry(at))) break;
    size_t size = at[1], key_size = at[3], value_size = size - key_size - 4;
    uintptr_t next = (uintptr_t)at + 2 + size;
    if (TP_UNLIKELY(next > (uintptr_t)map.end) || TP_UNLIKELY(value_size >= size) ||
        TP_UNLIKELY(tp_load16(at + 4 + key_size) != TP_TAG_VALUE + (value_size << 8))) {
      break;
    }
    size_t number = tp_KeyTable_find_prefixed(map.keys, at + 3, key_size, words);
    if (TP_UNLIKELY(number == TP_COLLIDING_KEY)) break;
    fill_slot(map.slots, number, (tp_Slot){(const uint8_t *)next - value_size, value_size});
    at = (const uint8_t *)next;
  }
  return at;
}

// Takes one entry whose length has two bytes, and returns where it ends, or else `at`.
TP_INLINE const uint8_t *index_long_entry(const uint8_t *at, Map map, size_t words) {
  if ((tp_load64(at) & 0x80ff8080ff) != (TP_TAG_ENTRY | 0x8000 | TP_TAG_KEY << 24)) return at;
  size_t size = (at[1] & 0x7fu) | (size_t)at[2] << 7, key_size = at[4];
  if (3 + size > (size_t)(map.end - at) || key_size + 5 > size) return at;
  tp_Wire rest = {at + 5 + key_size, at + 3 + size};
  tp_Field value;
  if (!tp_Wire_short_field(&rest, &value) || value.tag != TP_TAG_VALUE || !tp_Wire_done(&rest)) {
    return at;
  }
  size_t number = tp_KeyTable_find_prefixed(map.keys, at + 4, key_size, words);
  if (TP_UNLIKELY(number == TP_COLLIDING_KEY)) return at;
  fill_slot(map.slots, number, value.bytes);
  return rest.end;
}

// With no call in it, this loop keeps all that it needs in registers.
TP_INLINE const uint8_t *index_canonical(const uint8_t *at, Map map, size_t words) {
  while ((at = index_short_entries(at, map, words)) < map.stop) {
    const uint8_t *next = index_long_entry(at, map, words);
    if (next == at) break;
    at = next;
  }
  return at;
}

typedef const uint8_t *FastPath(const uint8_t *at, const Map *map);

#define FOR_EACH_WIDTH(X) X(0) X(1) X(2) X(3) X(4) X(6) X(8)
#define DEFINE_FAST_PATH(words)                                                  \
  static const uint8_t *index_words_##words(const uint8_t *at, const Map *map) { \
    return index_canonical(at, *map, words);                                     \
  }
#define NAME_FAST_PATH(words) [words] = index_words_##words,
FOR_EACH_WIDTH(DEFINE_FAST_PATH)
static FastPath *const kFastPaths[] = {FOR_EACH_WIDTH(NAME_FAST_PATH)};

static tp_Damage index_map(tp_Span bytes, const uint8_t *record_end, const tp_MapIndex *index) {
  const uint8_t *at = bytes.data;
  if (index->order) at = tp_KeyOrder_follow(index->order, bytes, index->slots);
  size_t lookahead = TP_MAX(8, 4 + 8 * index->keys->words);
  size_t readable = (size_t)(record_end - bytes.data);
  size_t starts = readable < lookahead ? 0 : TP_MIN(bytes.size, readable - lookahead + 1);
  Map map = {bytes.data + starts, bytes.data + bytes.size, index->keys, index->slots};
  while (at < map.end && (at = kFastPaths[index->keys->words](at, &map)) < map.end) {
    tp_Damage next = index_any_field((tp_Wire){at, map.end}, index);
    if (next.fault) return next;
    at = next.at;
  }
  return INTACT;
}

tp_Damage tp_index_record(tp_Span record, const tp_MapIndex *features, const tp_MapIndex *lists) {
  for (tp_Wire wire = tp_Wire_over(record); !tp_Wire_done(&wire);) {
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return (tp_Damage){fault, wire.at};
    if (field.tag == TP_TAG_FEATURES || (field.tag == TP_TAG_FEATURE_LISTS && lists->keys)) {
      const tp_MapIndex *index = field.tag == TP_TAG_FEATURES ? features : lists;
      tp_Damage damage = index_map(field.bytes, wire.end, index);
      if (damage.fault) return damage;
    }
  }
  return INTACT;
}

// Skips the whole fields that end at or before `at`.
static void skip_to(tp_Wire *wire, const uint8_t *at) {
  tp_Field field;
  for (tp_Wire next = *wire; !tp_Wire_done(&next); *wire = next) {
    if (tp_Wire_any_field(&next, &field) || next.at > at) return;
  }
}

tp_Span tp_damaged_key(tp_Span record, const uint8_t *at) {
  tp_Span map, entry;
  tp_Field key;
  tp_Wire wire = tp_Wire_over(record);
  skip_to(&wire, at);
  if (tp_Wire_done(&wire)) return TP_NO_KEY;
  bool is_cut = wire.at == at;  // the map itself runs past the end, so blame the entry there
  uint32_t tag = *wire.at == TP_TAG_FEATURE_LISTS ? TP_TAG_FEATURE_LISTS : TP_TAG_FEATURES;
  if (!tp_Wire_clipped_field(&wire, tag, &map)) return TP_NO_KEY;
  wire = tp_Wire_over(map);
  skip_to(&wire, is_cut ? wire.end : at);
  if (!tp_Wire_clipped_field(&wire, TP_TAG_ENTRY, &entry)) return TP_NO_KEY;
  wire = tp_Wire_over(entry);
  return !tp_Wire_any_field(&wire, &key) && key.tag == TP_TAG_KEY ? key.bytes : TP_NO_KEY;
}
