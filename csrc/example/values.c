#include "example/values.h"

#define SHAPE(size) [size] = {TP_CONTINUATION_BITS >> 8 >> (64 - 8 * size), 64 - 8 * size}
const tp_VarintShape tp_varint_shapes[9] = {SHAPE(1), SHAPE(2), SHAPE(3), SHAPE(4),
                                            SHAPE(5), SHAPE(6), SHAPE(7), SHAPE(8)};

tp_Span tp_find_long_packed(tp_Slot slot, uint32_t list_tag) {
  tp_Span list, packed;
  bool is_canonical = !(slot.size & TP_SLOT_IN_PIECES) && tp_unwrap(slot, list_tag, &list) &&
                      tp_unwrap(list, TP_TAG_CHUNK, &packed);
  return is_canonical ? packed : (tp_Span){0};
}

// Adds one list message's values to the count, storing those that have room.
typedef tp_Fault ListReader(tp_Wire wire, const tp_Target *target, size_t room, tp_Values *values);

static tp_Fault read_strings(tp_Wire wire, const tp_Target *target, size_t room,
                             tp_Values *values) {
  while (!tp_Wire_done(&wire)) {
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return fault;
    if (field.tag != TP_TAG_CHUNK) {
      values->has_unknown = true;
    } else if (values->count++ < room) {
      ((tp_Span *)target->out)[values->count - 1] = field.bytes;
    }
  }
  return NULL;
}

static tp_Fault read_floats(tp_Wire wire, const tp_Target *target, size_t room, tp_Values *values) {
  float *out = target->out;
  size_t count = values->count;
  while (!tp_Wire_done(&wire)) {
    if (*wire.at == TP_TAG_UNPACKED_FLOAT && wire.end - wire.at >= 5 && count < room) {
      memcpy(out + count++, wire.at + 1, 4);
      wire.at += 5;
      continue;
    }
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return fault;
    if (field.tag != TP_TAG_CHUNK && field.tag != TP_TAG_UNPACKED_FLOAT) {
      values->has_unknown = true;
      continue;
    }
    if (field.bytes.size % 4) return "packed floats are not a multiple of four bytes";
    size_t more = field.bytes.size / 4;
    if (count < room) tp_copy(out + count, field.bytes.data, 4 * TP_MIN(more, room - count));
    count += more;
  }
  values->count = count;
  return NULL;
}

static tp_Fault read_packed_int64s(tp_Span packed, const tp_Target *target, size_t room,
                                   size_t *count) {
  int64_t *out = target->out;
  if (*count < room) {
    size_t more = target->varints->decode(packed, target->record_end, out + *count, room - *count);
    if (more != TP_DECLINED) {
      *count += more;
      return NULL;
    }
  }
  for (tp_Wire wire = tp_Wire_over(packed); !tp_Wire_done(&wire); ++*count) {
    uint64_t value;
    tp_Fault fault = tp_Wire_varint(&wire, TP_MAX_VARINT_BYTES, &value);
    if (fault) return fault;
    if (*count < room) out[*count] = (int64_t)value;
  }
  return NULL;
}

// Reads a run of unpacked ints of up to eight bytes, with no branch on their lengths.
static size_t read_unpacked_int64s(tp_Wire *wire, const tp_Target *target, size_t room,
                                   size_t count) {
  const uint8_t *at = wire->at, *end = wire->end, *record_end = target->record_end;
  int64_t *out = target->out;
  while (at < end && *at == TP_TAG_UNPACKED_INT64 && record_end - at > 8 && count < room) {
    uint64_t ends = ~tp_load64(at + 1) & TP_CONTINUATION_BITS;
    if (!ends) break;
    ptrdiff_t size = 2 + __builtin_ctzll(ends) / 8;
    if (size > end - at) break;
    out[count++] = (int64_t)tp_varint_at(at + 1, false);
    at += size;
  }
  wire->at = at;
  return count;
}

static tp_Fault read_int64s(tp_Wire wire, const tp_Target *target, size_t room, tp_Values *values) {
  size_t *count = &values->count;
  int64_t *out = target->out;
  if (*count < room && wire.end - wire.at > TP_MIN_UNPACKED_BYTES &&
      *wire.at == TP_TAG_UNPACKED_INT64) {
    tp_Wire moved = wire;
    *count +=
        target->varints->decode_unpacked(&moved, target->record_end, out + *count, room - *count);
    wire = moved;
  }
  for (;;) {
    *count = read_unpacked_int64s(&wire, target, room, *count);
    if (tp_Wire_done(&wire)) return NULL;
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (!fault && field.tag == TP_TAG_CHUNK) {
      fault = read_packed_int64s(field.bytes, target, room, count);
    } else if (!fault && field.tag == TP_TAG_UNPACKED_INT64) {
      if (*count < room) out[*count] = (int64_t)field.value;
      ++*count;
    } else {
      values->has_unknown = true;
    }
    if (fault) return fault;
  }
}

tp_Values tp_decode_any(tp_Slot slot, tp_Type type, const tp_Target *target) {
  static ListReader *const kReaders[] = {
      [TP_STRING] = read_strings, [TP_FLOAT32] = read_floats, [TP_INT64] = read_int64s};
  tp_Values values = {0};
  for (tp_SlotReader reader = tp_SlotReader_over(slot);
       !values.fault && tp_SlotReader_more(&reader);) {
    tp_Field field;
    if ((values.fault = tp_Wire_field(&reader.piece, &field))) break;
    tp_Type kind = tp_list_type(field.tag);
    if (!kind) {
      values.has_unknown = true;
      continue;
    }
    // The kinds are a oneof: the same kind again merges, and another replaces.
    if (values.kind != kind) values.count = 0;
    values.kind = kind;
    size_t room = values.kind == type ? target->room : 0;
    values.fault = kReaders[kind](tp_Wire_over(field.bytes), target, room, &values);
  }
  return values;
}
