// The tags of tf.Example and tf.SequenceExample; schema/example.md describes them.
#ifndef TP_EXAMPLE_EXAMPLE_H
#define TP_EXAMPLE_EXAMPLE_H

#include "base/error.h"
#include "wire/wire.h"

enum {
  TP_TAG_FEATURES = TP_TAG(1, TP_DELIMITED),  // and a SequenceExample's context
  TP_TAG_FEATURE_LISTS = TP_TAG(2, TP_DELIMITED),
  TP_TAG_ENTRY = TP_TAG(1, TP_DELIMITED),
  TP_TAG_KEY = TP_TAG(1, TP_DELIMITED),
  TP_TAG_VALUE = TP_TAG(2, TP_DELIMITED),
  TP_TAG_STEP = TP_TAG(1, TP_DELIMITED),
  TP_TAG_BYTES_LIST = TP_TAG(1, TP_DELIMITED),
  TP_TAG_FLOAT_LIST = TP_TAG(2, TP_DELIMITED),
  TP_TAG_INT64_LIST = TP_TAG(3, TP_DELIMITED),
  TP_TAG_CHUNK = TP_TAG(1, TP_DELIMITED),  // packed numbers, or one string
  TP_TAG_UNPACKED_FLOAT = TP_TAG(1, TP_FIXED32),
  TP_TAG_UNPACKED_INT64 = TP_TAG(1, TP_VARINT),
};

TP_INLINE uint32_t tp_list_tag(tp_Type type) {
  if (type == TP_STRING) return TP_TAG_BYTES_LIST;
  return type == TP_FLOAT32 ? TP_TAG_FLOAT_LIST : TP_TAG_INT64_LIST;
}

// The reverse, or TP_NO_TYPE for any other tag.
TP_INLINE tp_Type tp_list_type(uint32_t tag) {
  if (tag == TP_TAG_BYTES_LIST) return TP_STRING;
  return tag == TP_TAG_FLOAT_LIST ? TP_FLOAT32 : tag == TP_TAG_INT64_LIST ? TP_INT64 : TP_NO_TYPE;
}

// tp_Type_size for the three types of features, in a form that the compiler can fold.
TP_INLINE size_t tp_value_size(tp_Type type) {
  return type == TP_STRING ? sizeof(tp_Span) : type == TP_INT64 ? sizeof(int64_t) : sizeof(float);
}

TP_INLINE bool tp_check_record_size(uint64_t size, int64_t index, tp_Error *error) {
  if (TP_LIKELY(size <= TP_MAX_RECORD_BYTES)) return true;
  tp_fail(error, TP_BAD_RECORD, index, TP_NO_KEY,
          "%" PRIu64 " bytes are past the limit of %d for a record", size, TP_MAX_RECORD_BYTES);
  return false;
}

// Whether the four bytes at `at` are: ENTRY length KEY length, with one byte for each length.
TP_INLINE bool tp_starts_short_entry(const uint8_t *at) {
  return (tp_load32(at) & 0x80ff80ff) == (TP_TAG_ENTRY | TP_TAG_KEY << 16);
}

// Where a record keeps one key's value: the bytes of a Feature or FeatureList.
// If `size` has TP_SLOT_IN_PIECES, the bytes are a whole map entry, and the
// value is the merge of its value fields. No record is large enough to set that bit by itself.
typedef tp_Span tp_Slot;
#define TP_SLOT_IN_PIECES ((size_t)1 << 31)

// Whether a slot lies in the record, after the headers of its map and entry, and of a value that
// has any bytes. The fast paths count on those when they read a word that ends inside the slot.
TP_INLINE bool tp_Slot_follows_headers(tp_Slot slot, tp_Span record) {
  size_t size = slot.size & ~TP_SLOT_IN_PIECES, before = (size_t)(slot.data - record.data);
  return before >= (slot.size & TP_SLOT_IN_PIECES || !size ? 4 : 6) && before + size <= record.size;
}

// Where the index notes one record's values, by the number of their key.
typedef struct {
  tp_Slot *slots;
  uint64_t *present;  // each key that is found gains `bit` here
  uint64_t bit;
} tp_Findings;

TP_INLINE void tp_Findings_note(tp_Findings findings, size_t key, tp_Slot value) {
  findings.slots[key] = value;
  findings.present[key] |= findings.bit;
}

// Reads the fields of a slot's value, across its pieces.
typedef struct {
  tp_Wire piece;
  tp_Wire entry;  // already checked by the index
} tp_SlotReader;

TP_INLINE tp_SlotReader tp_SlotReader_over(tp_Slot slot) {
  tp_Wire wire = tp_Wire_over((tp_Span){slot.data, slot.size & ~TP_SLOT_IN_PIECES});
  if (slot.size & TP_SLOT_IN_PIECES) return (tp_SlotReader){.entry = wire};
  return (tp_SlotReader){.piece = wire};
}

// Returns whether `reader->piece` has another field, moving on to the next piece if need be.
TP_INLINE bool tp_SlotReader_more(tp_SlotReader *reader) {
  while (tp_Wire_done(&reader->piece)) {
    tp_Field field;
    if (tp_Wire_done(&reader->entry) || tp_Wire_field(&reader->entry, &field)) return false;
    if (field.tag == TP_TAG_VALUE) reader->piece = tp_Wire_over(field.bytes);
  }
  return true;
}

#endif
