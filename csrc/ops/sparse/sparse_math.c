// Sums with a sparse tensor, and its softmax.
#include <math.h>

#include "ops/sparse/entries.h"

static double magnitude(tp_Type type, const tp_Number *number) {
  if (tp_is_complex(type)) return hypot(number[0].real, number[1].real);
  return fabs(tp_is_floating(type) ? number->real : (double)number->integer);
}

// Adds up the entries of one index into `sum`. Only a sum of two is dropped for being small.
static bool add_entries(const tp_Node *node, const tp_Entry *entries, size_t count, void *sum) {
  const tp_Tensor *threshold = &node->inputs[6];
  tp_Type type = node->inputs[1].type;
  tp_Number total[2] = {{0}, {0}}, least;
  for (size_t i = 0; i < count; i++)
    tp_reduce_rows(type, TP_SUM, total, tp_parts(type), entries[i].value, 0, 1);
  tp_narrow(type, total, tp_parts(type), sum, 0);
  tp_widen(threshold->type, threshold->data, 0, 1, &least);
  double bound = tp_is_floating(threshold->type) ? least.real : (double)least.integer;
  return count == 1 || bound <= magnitude(type, total);
}

static bool check_addends(tp_Node *node) {
  const tp_Tensor *a = node->inputs, *b = a + 3, *threshold = b + 3;
  if (!tp_check_entries(node, a, a + 1, a + 2) || !tp_check_entries(node, b, b + 1, b + 2) ||
      !tp_Node_expect_numbers(node, a + 1, "a_values", false) ||
      !tp_Node_expect(node, b + 1, "b_values", a[1].type, 1) ||
      !tp_Node_expect(node, threshold, "thresh", TP_ANY_TYPE, 0) ||
      !tp_Node_expect_numbers(node, threshold, "thresh", true)) {
    return false;
  }
  return (a[2].count && a[2].count == b[2].count &&
          !memcmp(a[2].data, b[2].data, a[2].count * sizeof(int64_t))) ||
         tp_Node_fail(node, "a and b must have one shape, which is not a scalar's");
}

static bool run_add(tp_Node *node) {
  if (!check_addends(node)) return false;
  const tp_Tensor *a = node->inputs, *b = a + 3;
  size_t count = a[1].count + b[1].count, rank = a[2].count, size = tp_Type_size(a[1].type);
  tp_Entry *entries = tp_Node_scratch(node, count, sizeof *entries);
  char *sums = tp_Node_scratch(node, count, size);
  if (!entries || !sums) return false;
  tp_list_entries(tp_list_entries(entries, a->data, a + 1, rank), b->data, b + 1, rank);
  tp_sort_entries(entries, count);
  size_t kept = 0;
  for (size_t at = 0, alike; at < count; at += alike) {
    alike = tp_count_alike(entries + at, count - at, rank);
    char *sum = sums + kept * size;
    if (add_entries(node, entries + at, alike, sum))
      entries[kept++] = (tp_Entry){entries[at].index, sum, rank};
  }
  return tp_write_entries(node, entries, kept, rank, a[1].type) &&
         tp_write_dense_shape(node, a[2].data, rank);
}

static bool run_add_dense(tp_Node *node) {
  const tp_Tensor *indices = node->inputs, *values = indices + 1, *dense = indices + 3;
  int64_t dims[TP_MAX_RANK];
  size_t rank = dense->rank, parts = tp_parts(dense->type);
  tp_Tensor shape = {TP_INT64, .rank = 1, .count = rank, .data = dims};
  if (!tp_Node_expect_numbers(node, dense, "b", false) ||
      !tp_Node_expect(node, values, "a_values", dense->type, 1) ||
      !tp_Node_vector(node, 2, "a_shape", dims, &rank) ||
      !tp_Node_expect_sparse(node, indices, values, &shape)) {
    return false;
  }
  for (size_t d = 0; d < rank; d++) {
    if (dims[d] != dense->dims[d]) return tp_Node_fail(node, "a and b must have one shape");
  }
  void *out = tp_Node_output_like(node, 0, dense->type, dense);
  tp_Number *totals = out ? tp_Node_widen(node, dense) : NULL;
  if (!totals) return false;
  for (size_t i = 0; i < values->count; i++) {
    size_t place = 0;
    for (size_t d = 0; d < rank; d++)
      place = place * (size_t)dims[d] + (size_t)tp_Tensor_index(indices, i * rank + d);
    tp_reduce_rows(dense->type, TP_SUM, totals + place * parts, parts, values->data, i, i + 1);
  }
  tp_narrow(dense->type, totals, dense->count * parts, out, 0);
  return true;
}

static void softmax(tp_Number *row, size_t count) {
  double largest = -INFINITY, total = 0;
  for (size_t i = 0; i < count; i++) largest = fmax(largest, row[i].real);
  for (size_t i = 0; i < count; i++) total += row[i].real = exp(row[i].real - largest);
  for (size_t i = 0; i < count; i++) row[i].real /= total;
}

// As in TensorFlow, the results come in the order of their sorted indices.
static bool run_softmax(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1];
  size_t count = values->count, rank = node->inputs[2].count;
  tp_Entry *entries = tp_read_entries(node, node->inputs);
  if (!entries || !tp_Node_expect_numbers(node, values, "sp_values", true)) return false;
  if (rank < 2 || !tp_is_floating(values->type))
    return tp_Node_fail(node, "the input must hold floats, and have a rank of 2 or more");
  void *out = tp_Node_output_like(node, 0, values->type, values);
  tp_Number *results = out ? tp_Node_scratch(node, count, sizeof *results) : NULL;
  if (!results) return false;
  tp_sort_entries(entries, count);
  for (size_t i = 0; i < count; i++) tp_widen(values->type, entries[i].value, 0, 1, &results[i]);
  for (size_t at = 0, alike; at < count; at += alike) {
    alike = tp_count_alike(entries + at, count - at, rank - 1);
    softmax(results + at, alike);
  }
  tp_narrow(values->type, results, count, out, 0);
  return true;
}

const tp_Op tp_op_SparseAdd = {TP_OP(7, 3, run_add)};
const tp_Op tp_op_SparseSoftmax = {TP_OP(3, 1, run_softmax)};
const tp_Op tp_op_SparseTensorDenseAdd = {TP_OP(4, 1, run_add_dense)};
