#include "example/walk.h"

// Takes an entry that is a key, a value and nothing else.
TP_INLINE bool read_plain_entry(tp_Span bytes, tp_Entry *entry) {
  tp_Wire wire = tp_Wire_over(bytes);
  return tp_Wire_item(&wire, TP_TAG_KEY, &entry->key) &&
         tp_Wire_item(&wire, TP_TAG_VALUE, &entry->value) && tp_Wire_done(&wire);
}

tp_Damage tp_read_entry(tp_Span bytes, tp_Entry *entry) {
  entry->unknown = NULL;
  if (TP_LIKELY(read_plain_entry(bytes, entry))) return (tp_Damage){0};
  *entry = (tp_Entry){.key = {bytes.data, 0}, .value = {bytes.data, 0}};
  tp_Walk walk = tp_Walk_over(bytes);
  bool has_value = false;
  for (tp_Field field; tp_Walk_field(&walk, TP_TAG_KEY, TP_TAG_VALUE, &field);) {
    if (field.tag == TP_TAG_KEY) {
      entry->key = field.bytes;
    } else {
      entry->value =
          has_value ? (tp_Slot){bytes.data, bytes.size | TP_SLOT_IN_PIECES} : field.bytes;
      has_value = true;
    }
  }
  entry->unknown = walk.unknown;
  return walk.damage;
}

bool tp_Walk_entry(tp_Walk *walk, tp_Entry *entry) {
  tp_Field field;
  if (!tp_Walk_field(walk, TP_TAG_ENTRY, TP_TAG_ENTRY, &field)) return false;
  walk->damage = tp_read_entry(field.bytes, entry);
  if (entry->unknown) walk->unknown = entry->unknown;
  // A message that holds Examples in its first field reads as one Example, a level out of step.
  if (TP_UNLIKELY(entry->value.data == field.bytes.data && entry->value.size == 0) &&
      read_plain_entry(entry->key, &(tp_Entry){0})) {
    walk->damage =
        (tp_Damage){"it holds other Examples, as an ExampleListWithContext does", field.bytes.data};
  }
  return !walk->damage.fault;
}

// A later Example might gain fields, but its first will never change its type.
tp_Damage tp_check_without_features(tp_Span record) {
  bool has_other_first = false, has_others = false;
  tp_Field field;
  for (tp_Wire wire = tp_Wire_over(record);
       !tp_Wire_done(&wire) && !tp_Wire_any_field(&wire, &field);) {
    *(field.tag >> 3 == 1 ? &has_other_first : &has_others) = true;
  }
  return (tp_Damage){has_other_first && has_others ? "it has another message's fields" : NULL,
                     record.data};
}

// Skips the whole fields that end at or before `at`.
static void skip_to(tp_Wire *wire, const uint8_t *at) {
  tp_Field field;
  for (tp_Wire next = *wire; !tp_Wire_done(&next); *wire = next) {
    if (tp_Wire_any_field(&next, &field) || next.at > at) return;
  }
}

// The key of the entry that has damage at `at`, if that much can be read.
static tp_Span damaged_key(tp_Span record, const uint8_t *at) {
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

// Whether the record opens a map, an entry, a key and a value, as far as it goes.
static bool starts_like_an_example(tp_Span record) {
  static const uint8_t kTags[] = {TP_TAG_FEATURES, TP_TAG_ENTRY, TP_TAG_KEY, TP_TAG_VALUE};
  tp_Wire wire = tp_Wire_over(record);
  if (record.size >= 2 && tp_load16(wire.at) == TP_TAG_FEATURES) wire.at += 2;  // an empty context
  for (size_t depth = 0; depth < TP_COUNT_OF(kTags) && !tp_Wire_done(&wire); depth++) {
    uint8_t tag = *wire.at++;
    if (tag != kTags[depth] && !(depth == 0 && tag == TP_TAG_FEATURE_LISTS)) return false;
    uint64_t size;
    if (tp_Wire_varint(&wire, TP_MAX_VARINT_BYTES, &size)) break;
    if (depth != 2 || size == 0 || tp_Wire_done(&wire)) continue;
    if (*wire.at == TP_TAG_KEY) return false;  // the key is a message itself
    wire.at += TP_MIN(size, (uint64_t)(wire.end - wire.at));
  }
  return true;
}

bool tp_fail_damaged(tp_Error *error, int64_t index, tp_Span record, tp_Damage damage) {
  ptrdiff_t offset = damage.at - record.data;
  if (!starts_like_an_example(record)) {
    return tp_fail(error, TP_BAD_RECORD, index, TP_NO_KEY,
                   "the record is probably not a tf.Example: %s (byte %td of %zu)", damage.fault,
                   offset, record.size);
  }
  return tp_fail(error, TP_BAD_RECORD, index, damaged_key(record, damage.at),
                 "the record is damaged at byte %td of %zu: %s", offset, record.size, damage.fault);
}
