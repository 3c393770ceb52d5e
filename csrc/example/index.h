// The first half of parsing a record: finding where each wanted key keeps its value.
#ifndef TP_EXAMPLE_INDEX_H
#define TP_EXAMPLE_INDEX_H

#include "example/example.h"
#include "example/key_order.h"

typedef struct {
  tp_Fault fault;
  const uint8_t *at;
} tp_Damage;

// One map's keys, and a slot for each. A later entry overwrites an earlier one, which is protobuf's
// rule for duplicate keys.
typedef struct {
  const tp_KeyTable *keys;
  tp_Slot *slots;
  const tp_Guess *order;  // or NULL
} tp_MapIndex;

// Fills the slots of the keys that `record` has. Feature lists are skipped if `lists->keys` is
// NULL.
tp_Damage tp_index_record(tp_Span record, const tp_MapIndex *features, const tp_MapIndex *lists);

typedef struct {
  tp_Span key;
  tp_Slot value;
} tp_Entry;

// Reads a map entry in any encoding.
tp_Damage tp_read_entry(tp_Span bytes, tp_Entry *entry);

// The key of the entry in which the index found damage at `at`, if that much can be read.
TP_COLD tp_Span tp_damaged_key(tp_Span record, const uint8_t *at);

#endif
