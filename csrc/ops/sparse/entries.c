#include "ops/sparse/entries.h"

#include <stdlib.h>

bool tp_check_entries(tp_Node *node, const tp_Tensor *indices, const tp_Tensor *values,
                      const tp_Tensor *shape) {
  return tp_Node_expect(node, indices, "the indices", TP_INT64, 2) &&
         tp_Node_expect_sparse(node, indices, values, shape);
}

tp_Entry *tp_list_entries(tp_Entry *entries, const int64_t *indices, const tp_Tensor *values,
                          size_t rank) {
  size_t size = tp_Type_size(values->type);
  for (size_t i = 0; i < values->count; i++) {
    *entries++ = (tp_Entry){indices + i * rank, (const uint8_t *)values->data + i * size, rank};
  }
  return entries;
}

tp_Entry *tp_read_entries(tp_Node *node, const tp_Tensor *parts) {
  const tp_Tensor *indices = &parts[0], *values = &parts[1], *shape = &parts[2];
  if (!tp_check_entries(node, indices, values, shape)) return NULL;
  tp_Entry *entries = tp_Node_scratch(node, values->count, sizeof *entries);
  if (entries) tp_list_entries(entries, indices->data, values, shape->count);
  return entries;
}

static int compare_entries(const void *first, const void *second) {
  const tp_Entry *a = first, *b = second;
  for (size_t d = 0; d < a->rank; d++) {
    if (a->index[d] != b->index[d]) return a->index[d] < b->index[d] ? -1 : 1;
  }
  return (a->index > b->index) - (a->index < b->index);
}

void tp_sort_entries(tp_Entry *entries, size_t count) {
  size_t sorted = 1;
  while (sorted < count && compare_entries(&entries[sorted - 1], &entries[sorted]) <= 0) sorted++;
  if (sorted < count) qsort(entries, count, sizeof *entries, compare_entries);
}

size_t tp_count_alike(const tp_Entry *entries, size_t count, size_t rank) {
  if (rank == 0) return count;
  size_t alike = 1;
  while (alike < count && !memcmp(entries->index, entries[alike].index, rank * sizeof(int64_t)))
    alike++;
  return alike;
}

bool tp_merge_entries(tp_Node *node, tp_Entry *entries, size_t *count, tp_Type type,
                      tp_Reduction reduction) {
  size_t size = tp_Type_size(type), parts = tp_parts(type), merged = 0;
  uint8_t *totals = tp_Node_scratch(node, *count, size);
  if (!totals) return false;
  tp_sort_entries(entries, *count);
  for (size_t at = 0, alike; at < *count; at += alike, totals += size) {
    alike = tp_count_alike(entries + at, *count - at, entries->rank);
    tp_Number total[2];
    tp_widen(type, entries[at].value, 0, parts, total);
    for (size_t i = 1; i < alike; i++)
      tp_reduce_rows(type, reduction, total, parts, entries[at + i].value, 0, 1);
    tp_narrow(type, total, parts, totals, 0);
    entries[merged++] = (tp_Entry){entries[at].index, totals, entries->rank};
  }
  *count = merged;
  return true;
}

int64_t *tp_write_entries(tp_Node *node, const tp_Entry *entries, size_t count, size_t rank,
                          tp_Type type) {
  int64_t *indices = tp_Node_matrix_output(node, 0, TP_INT64, count, rank);
  void *values = indices ? tp_Node_vector_output(node, 1, type, count) : NULL;
  if (!values) return NULL;
  size_t size = tp_Type_size(type);
  for (size_t i = 0; i < count; i++) {
    tp_copy_element(indices, i, entries[i].index, 0, rank * sizeof *indices);
    tp_copy_element(values, i, entries[i].value, 0, size);
  }
  return indices;
}

bool tp_write_dense_shape(tp_Node *node, const int64_t *dims, size_t rank) {
  int64_t *shape = tp_Node_vector_output(node, 2, TP_INT64, rank);
  if (shape) tp_copy(shape, dims, rank * sizeof *shape);
  return shape;
}
