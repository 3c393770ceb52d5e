// Decoding one Feature message: a fast path for the canonical encoding, and a general one.
#ifndef TP_CORE_VALUES_H
#define TP_CORE_VALUES_H

#include "core/cpu.h"
#include "core/example.h"
#include "core/varint.h"

// Where values go. A decoder may overwrite all of the room, and read the record up to its end.
typedef struct {
  tp_VarintDecoder *decode_varints;
  const uint8_t *record_end;
  void *out;
  size_t room;
} tp_Target;

typedef struct {
  tp_Fault fault;
  tp_Type kind;  // TP_NO_TYPE if the Feature has none
  size_t count;  // of all its values, of which only those with room were stored
} tp_Values;

// The general path. It stores values only of the kind `type`.
tp_Values tp_decode_any(tp_Slot slot, tp_Type type, const tp_Target *target);

// The fast paths return TP_DECLINED, or false, for all but a canonical list of their own type that
// fits the room. That includes an absent slot, and one in pieces.

// A length of one or two bytes, read without a branch on which. A longer one gives a size that no
// slot can match.
TP_INLINE size_t tp_short_length(uint64_t word, size_t *bytes) {
  size_t is_long = word >> 7 & 1, high = (size_t)(word >> 8) & 0xff & -is_long;
  *bytes = 1 + is_long;
  return ((size_t)word & 0x7f) | high << 7 | (high >> 7) << 29;
}

#define TP_SHORT_SLOT_LIMIT 16384

// Finds the packed numbers in: list_tag length CHUNK length numbers. A list may also be empty.
TP_INLINE bool tp_find_packed(tp_Slot slot, uint32_t list_tag, const uint8_t *record_end,
                              tp_Span *packed) {
  if (TP_UNLIKELY(slot.size < 5 || slot.size >= TP_SHORT_SLOT_LIMIT)) {
    *packed = (tp_Span){slot.data, 0};
    return slot.size == 2 && tp_load16(slot.data) == list_tag;
  }
  // Only six bytes matter. At the record's end, take them from a word that starts earlier: at
  // least the entry's and the value's headers lie there.
  size_t early = record_end - slot.data >= 8 ? 0 : 8 - (size_t)(record_end - slot.data);
  uint64_t head = tp_load64(slot.data - early) >> 8 * early;
  size_t outer_bytes, inner_bytes;
  size_t outer = tp_short_length(head >> 8, &outer_bytes);
  uint64_t chunk = head >> 8 * (1 + outer_bytes);
  size_t inner = tp_short_length(chunk >> 8, &inner_bytes);
  *packed = (tp_Span){slot.data + 2 + outer_bytes + inner_bytes, inner};
  return (uint8_t)head == list_tag && (uint8_t)chunk == TP_TAG_CHUNK &&
         1 + outer_bytes + outer == slot.size && 1 + inner_bytes + inner == outer;
}

TP_INLINE size_t tp_decode_int64s(tp_Slot slot, const tp_Target *target) {
  tp_Span packed;
  if (!tp_find_packed(slot, TP_TAG_INT64_LIST, target->record_end, &packed)) return TP_DECLINED;
  return target->decode_varints(packed, target->record_end, target->out, target->room);
}

TP_INLINE size_t tp_decode_floats(tp_Slot slot, const tp_Target *target) {
  tp_Span packed;
  if (!tp_find_packed(slot, TP_TAG_FLOAT_LIST, target->record_end, &packed)) return TP_DECLINED;
  size_t count = packed.size / 4;
  if (packed.size % 4 || count > target->room) return TP_DECLINED;
  if (packed.size <= 32 && target->room >= 8 && target->record_end - packed.data >= 32) {
    memcpy(target->out, packed.data, 32);
  } else {
    tp_copy(target->out, packed.data, packed.size);
  }
  return count;
}

TP_INLINE size_t tp_decode_strings(tp_Slot slot, const tp_Target *target) {
  if (slot.size == 0 || slot.size & TP_SLOT_IN_PIECES) return TP_DECLINED;
  tp_Wire wire = tp_Wire_over(slot);
  tp_Field field;
  if (tp_Wire_field(&wire, &field) || field.tag != TP_TAG_BYTES_LIST || !tp_Wire_done(&wire)) {
    return TP_DECLINED;
  }
  tp_Span *out = target->out;
  size_t count = 0, room = target->room;
  for (wire = tp_Wire_over(field.bytes); !tp_Wire_done(&wire); out[count++] = field.bytes) {
    if (count == room || tp_Wire_field(&wire, &field) || field.tag != TP_TAG_CHUNK) {
      return TP_DECLINED;
    }
  }
  return count;
}

TP_INLINE size_t tp_decode_list(tp_Slot slot, tp_Type type, const tp_Target *target) {
  if (type == TP_STRING) return tp_decode_strings(slot, target);
  return type == TP_INT64 ? tp_decode_int64s(slot, target) : tp_decode_floats(slot, target);
}

// The four header bytes of a list whose only chunk has `size` < 126 bytes.
TP_INLINE uint32_t tp_short_header(uint32_t list_tag, size_t size) {
  return (list_tag | 2 << 8 | TP_TAG_CHUNK << 16) + (uint32_t)size * (1 << 8 | 1 << 24);
}

// A list of exactly one value, the commonest Feature of all.
TP_INLINE bool tp_decode_scalar(tp_Slot slot, tp_Type type, void *out) {
  size_t size = slot.size - 4;
  if (type == TP_FLOAT32 ? size != 4 : type == TP_INT64 ? size - 1 >= 10 : size >= 126)
    return false;
  if (tp_load32(slot.data) != tp_short_header(tp_list_tag(type), size)) return false;
  const uint8_t *payload = slot.data + 4;
  if (type == TP_FLOAT32) {
    memcpy(out, payload, 4);
  } else if (type == TP_STRING) {
    *(tp_Span *)out = (tp_Span){payload, size};
  } else if (TP_LIKELY(size <= 8)) {
    // Load the word that ends with the varint: more than seven bytes of headers precede it.
    size_t unused_bits = 64 - 8 * size;
    uint64_t word = tp_load64(payload + size - 8) >> unused_bits;
    if ((word & TP_CONTINUATION_BITS) != TP_CONTINUATION_BITS >> 8 >> unused_bits) return false;
    *(uint64_t *)out = tp_join_groups(word);
  } else {
    uint64_t word = tp_load64(payload), ninth = payload[8], last = payload[size - 1];
    if (~word & TP_CONTINUATION_BITS || ninth >> 7 != size - 9 || last >> 7) return false;
    *(uint64_t *)out = tp_join_groups(word) | (ninth & (0x7f | last << 7)) << 56;
  }
  return true;
}

#endif
