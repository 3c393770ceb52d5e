// The walk over a record's maps and their entries, in any valid encoding. The parser and the
// decoder both use it, so they agree on what is damaged and on what is no Example at all.
#ifndef TP_EXAMPLE_WALK_H
#define TP_EXAMPLE_WALK_H

#include "base/error.h"
#include "example/example.h"

typedef struct {
  tp_Fault fault;
  const uint8_t *at;
} tp_Damage;

typedef struct {
  tp_Span key;
  tp_Slot value;
  const uint8_t *unknown;  // a field that was skipped, or NULL
} tp_Entry;

// Reads the inside of a map entry.
tp_Damage tp_read_entry(tp_Span bytes, tp_Entry *entry);

typedef struct {
  tp_Wire wire;            // over a record, or over one of its maps
  tp_Damage damage;        // what ended the walk early, if anything did
  const uint8_t *unknown;  // the last field that was skipped, or NULL
} tp_Walk;

TP_INLINE tp_Walk tp_Walk_over(tp_Span bytes) { return (tp_Walk){.wire = tp_Wire_over(bytes)}; }

// Reads the next field that has one of two tags. Returns false at the end, or at damage.
TP_INLINE bool tp_Walk_field(tp_Walk *walk, uint32_t tag, uint32_t other_tag, tp_Field *field) {
  while (!tp_Wire_done(&walk->wire)) {
    const uint8_t *at = walk->wire.at;
    tp_Fault fault = tp_Wire_field(&walk->wire, field);
    if (TP_UNLIKELY(fault)) {
      walk->damage = (tp_Damage){fault, at};
      return false;
    }
    if (TP_LIKELY(field->tag == tag || field->tag == other_tag)) return true;
    walk->unknown = at;
  }
  return false;
}

// The same for the next map of a record, and for the next entry of a map.
TP_INLINE bool tp_Walk_map(tp_Walk *walk, tp_Field *map) {
  return tp_Walk_field(walk, TP_TAG_FEATURES, TP_TAG_FEATURE_LISTS, map);
}
bool tp_Walk_entry(tp_Walk *walk, tp_Entry *entry);

// For a sound record with no map of features: a fault if its fields show it to be another message.
TP_COLD tp_Damage tp_check_without_features(tp_Span record);

// Fills `error` with the key at fault and the likelier cause, and returns false.
TP_COLD bool tp_fail_damaged(tp_Error *error, int64_t index, tp_Span record, tp_Damage damage);

#endif
