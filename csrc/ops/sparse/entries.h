// A sparse tensor as a list of entries, which can be chosen, sorted and merged.
#ifndef TP_OPS_SPARSE_ENTRIES_H
#define TP_OPS_SPARSE_ENTRIES_H

#include "ops/numbers.h"

typedef struct {
  const int64_t *index;
  const void *value;
  size_t rank;  // here because qsort passes nothing else
} tp_Entry;

bool tp_check_entries(tp_Node *node, const tp_Tensor *indices, const tp_Tensor *values,
                      const tp_Tensor *shape);
// Lists the entries that `indices` and `values` hold, and returns their end.
tp_Entry *tp_list_entries(tp_Entry *entries, const int64_t *indices, const tp_Tensor *values,
                          size_t rank);
// Checks and lists three inputs in a row: indices, values and a shape.
tp_Entry *tp_read_entries(tp_Node *node, const tp_Tensor *parts);

// Equal indices keep their order.
void tp_sort_entries(tp_Entry *entries, size_t count);
// How many entries, from the first on, share the first `rank` parts of its index.
size_t tp_count_alike(const tp_Entry *entries, size_t count, size_t rank);
// Sorts the entries, and reduces those with equal indices to one.
bool tp_merge_entries(tp_Node *node, tp_Entry *entries, size_t *count, tp_Type type,
                      tp_Reduction reduction);

// Writes the first two outputs, and returns the indices.
int64_t *tp_write_entries(tp_Node *node, const tp_Entry *entries, size_t count, size_t rank,
                          tp_Type type);
// Writes the third.
bool tp_write_dense_shape(tp_Node *node, const int64_t *dims, size_t rank);

#endif
