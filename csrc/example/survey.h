// What many records hold, key by key.
#ifndef TP_EXAMPLE_SURVEY_H
#define TP_EXAMPLE_SURVEY_H

#include "example/contents.h"

// One key's counts, which start as zeros. Kinds are in the order float32, int64, string.
// tflite_parse/_native/counts.py reads the fields in this order.
typedef struct {
  int64_t last_record;           // plus one
  int64_t records;               // that have the key
  int64_t kindless;              // lists
  int64_t kinds[3];              // lists of each kind
  int64_t first_with[3];         // the first record with each kind
  int64_t fewest, most, values;  // of the lists that have a kind
} tp_KeyCounts;

// Counts an item of a record. Give a record's items last first: a second with one key is ignored.
void tp_KeyCounts_add(tp_KeyCounts *counts, const tp_Contents *contents, const tp_Item *item,
                      int64_t record);

// Tells a missing key from an empty list, which parse alike. Sets `found[key * batch->count +
// record]` to whether the record has a Feature with a kind under that key, or with `in_lists` a
// feature list. The keys must be distinct.
bool tp_find_present(const tp_Batch *batch, const tp_Span *keys, size_t key_count, bool in_lists,
                     bool *found, tp_Error *error);

#endif
