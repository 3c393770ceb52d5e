#include "core/index.h"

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

// The general path for one field of a map. Without a fault, `at` is the next field.
static TP_NOINLINE tp_Damage index_any_field(tp_Wire wire, tp_MapIndex index) {
  tp_Field field;
  tp_Fault fault = tp_Wire_field(&wire, &field);
  if (!fault && field.tag == TP_TAG_ENTRY) {
    tp_Entry entry;
    tp_Damage damage = tp_read_entry(field.bytes, &entry);
    if (damage.fault) return damage;
    index.slots[tp_KeyTable_find(index.keys, entry.key)] = entry.value;
  }
  return (tp_Damage){fault, wire.at};
}

// The fast path takes entries in the canonical encoding, with lengths of one or two bytes:
//   ENTRY length KEY length key VALUE length value
TP_INLINE tp_Damage index_map_with(tp_Span map, const uint8_t *record_end, tp_MapIndex index,
                                   size_t words) {
  const tp_KeyTable keys = *index.keys;  // a copy that stores to the slots cannot alias
  const ptrdiff_t lookahead = 8 + 8 * (ptrdiff_t)words;  // covers the header and the key's words
  const uint8_t *at = map.data, *end = at + map.size;
  while (at < end) {
    if (TP_LIKELY(record_end - at >= lookahead)) {
      size_t left = (size_t)(end - at), size = at[1];
      if (TP_LIKELY((tp_load32(at) & 0x80ff80ff) == (TP_TAG_ENTRY | TP_TAG_KEY << 16))) {
        size_t key_size = at[3], value_size = size - key_size - 4;
        if (TP_LIKELY(size + 2 <= left && value_size < size &&
                      tp_load16(at + 4 + key_size) == (TP_TAG_VALUE | value_size << 8))) {
          size_t column = tp_KeyTable_find_prefixed(&keys, at + 3, key_size, words);
          index.slots[column] = (tp_Slot){at + 6 + key_size, value_size};
          at += size + 2;
          continue;
        }
      } else if ((tp_load64(at) & 0x80ff8080ff) == (TP_TAG_ENTRY | 0x8000 | TP_TAG_KEY << 24)) {
        size_t key_size = at[4];
        size = (size & 0x7f) | (size_t)at[2] << 7;
        if (size + 3 <= left && key_size + 5 <= size) {
          tp_Wire rest = {at + 5 + key_size, at + 3 + size};
          tp_Field value;
          if (!tp_Wire_field(&rest, &value) && value.tag == TP_TAG_VALUE && tp_Wire_done(&rest)) {
            index.slots[tp_KeyTable_find_prefixed(&keys, at + 4, key_size, words)] = value.bytes;
            at += size + 3;
            continue;
          }
        }
      }
    }
    tp_Damage next = index_any_field((tp_Wire){at, end}, index);
    if (next.fault) return next;
    at = next.at;
  }
  return INTACT;
}

static tp_Damage index_map(tp_Span map, const uint8_t *record_end, tp_MapIndex index) {
#define WITH_WORDS(words) \
  case words:             \
    return index_map_with(map, record_end, index, words)
  switch (index.keys->words) {
    WITH_WORDS(1);
    WITH_WORDS(2);
    WITH_WORDS(3);
    WITH_WORDS(4);
    WITH_WORDS(6);
    WITH_WORDS(8);
    default:
      return index_map_with(map, record_end, index, 0);
  }
}

tp_Damage tp_index_record(tp_Span record, tp_MapIndex features, tp_MapIndex lists) {
  for (tp_Wire wire = tp_Wire_over(record); !tp_Wire_done(&wire);) {
    tp_Field field;
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return (tp_Damage){fault, wire.at};
    if (field.tag == TP_TAG_FEATURES || (field.tag == TP_TAG_FEATURE_LISTS && lists.keys)) {
      tp_MapIndex index = field.tag == TP_TAG_FEATURES ? features : lists;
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
