// How often each value comes in each row, as a sparse tensor. Keras's layers count so when they
// have sparse=True. The last input holds a weight for each value, or none.
#include "ops/sparse/entries.h"

typedef struct {
  const tp_Tensor *values;
  bool has_rows;     // or else the output is a vector
  int64_t dims[2];   // rows and bins
  int64_t *indices;  // a row and a bin for each value
} Counts;

// The caller then sets the row in each index.
static bool start(tp_Node *node, Counts *counts, size_t input) {
  const tp_Tensor *values = &node->inputs[input], *weights = &node->inputs[node->input_count - 1];
  if (!tp_Node_expect(node, values, "values", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !tp_Node_expect_numbers(node, weights, "weights", true)) {
    return false;
  }
  if (weights->count && !tp_Tensor_same_shape(weights, values))
    return tp_Node_fail(node, "weights must be empty, or have the shape of values");
  counts->values = values;
  return (counts->indices = tp_Node_scratch(node, values->count, 2 * sizeof *counts->indices));
}

static bool finish(tp_Node *node, Counts *counts) {
  const tp_Tensor *weights = &node->inputs[node->input_count - 1];
  int64_t fewest = -1, most = -1, largest = 0;
  bool is_binary = false;
  tp_Entry *entries = tp_Node_scratch(node, counts->values->count, sizeof *entries);
  if (!entries || !tp_Node_int_option(node, "minlength", &fewest) ||
      !tp_Node_int_option(node, "maxlength", &most) ||
      !tp_Node_bool_option(node, "binary_output", &is_binary)) {
    return false;
  }
  tp_Number one = tp_is_floating(weights->type) ? (tp_Number){1} : (tp_Number){.integer = 1}, unit;
  tp_narrow(weights->type, &one, 1, &unit, 0);
  size_t count = 0, rank = 1 + counts->has_rows, size = tp_Type_size(weights->type);
  for (size_t i = 0; i < counts->values->count; i++) {
    int64_t bin = counts->indices[2 * i + 1] = tp_Tensor_index(counts->values, i);
    if ((uint64_t)bin >= INT64_MAX) return tp_Node_fail(node, "value %zu is out of range", i);
    if (most >= 0 && bin >= most) continue;
    largest = TP_MAX(largest, bin);
    const void *weight = &unit;
    if (weights->count && !is_binary) weight = (const char *)weights->data + i * size;
    entries[count++] = (tp_Entry){counts->indices + 2 * i + 2 - rank, weight, rank};
  }
  counts->dims[1] = most >= 0 ? most : TP_MAX(largest + 1, fewest);
  return tp_merge_entries(node, entries, &count, weights->type, is_binary ? TP_LARGEST : TP_SUM) &&
         tp_write_entries(node, entries, count, rank, weights->type) &&
         tp_write_dense_shape(node, counts->dims + 2 - rank, rank);
}

static bool run_dense(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[0];
  if (values->rank != 1 && values->rank != 2)
    return tp_Node_fail(node, "values must be a vector or a matrix");
  Counts counts = {.has_rows = values->rank == 2, .dims = {values->dims[0]}};
  if (!start(node, &counts, 0)) return false;
  for (size_t i = 0; i < values->count; i++)
    counts.indices[2 * i] = (int64_t)(i / (size_t)values->dims[values->rank - 1]);
  return finish(node, &counts);
}

static bool run_sparse(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *shape = &node->inputs[2];
  if (!tp_check_entries(node, indices, &node->inputs[1], shape)) return false;
  if (shape->count == 0) return tp_Node_fail(node, "the dense shape is empty");
  Counts counts = {.has_rows = shape->count > 1, .dims = {tp_Tensor_index(shape, 0)}};
  if (!start(node, &counts, 1)) return false;
  for (size_t i = 0; i < counts.values->count; i++)
    counts.indices[2 * i] = tp_Tensor_index(indices, i * shape->count);
  return finish(node, &counts);
}

static bool run_ragged(tp_Node *node) {
  const tp_Tensor *splits = &node->inputs[0];
  Counts counts = {.has_rows = true, .dims = {(int64_t)splits->count - 1}};
  if (!start(node, &counts, 1) ||
      !tp_Node_expect_row_splits(node, splits, "splits", counts.values->count)) {
    return false;
  }
  for (size_t row = 0, i = 0; row + 1 < splits->count; row++) {
    for (; (int64_t)i < tp_Tensor_index(splits, row + 1); i++) counts.indices[2 * i] = (int64_t)row;
  }
  return finish(node, &counts);
}

const tp_Op tp_op_DenseCountSparseOutput = {TP_OP(2, 3, run_dense)};
const tp_Op tp_op_RaggedCountSparseOutput = {TP_OP(3, 3, run_ragged)};
const tp_Op tp_op_SparseCountSparseOutput = {TP_OP(4, 3, run_sparse)};
