// RaggedTensorToSparse and RaggedGather. Their inputs start with row splits, outermost first, and
// then the values.
#include "ops/op.h"

static size_t split_at(const tp_Tensor *splits, size_t row) {
  return (size_t)tp_Tensor_index(splits, row);
}

static void measure(const tp_Node *node, size_t depth, int64_t *dims) {
  dims[0] = (int64_t)node->inputs[0].count - 1;
  for (size_t level = 0; level < depth; level++) {
    const tp_Tensor *splits = &node->inputs[level];
    size_t longest = 0;
    for (size_t row = 1; row < splits->count; row++) {
      longest = TP_MAX(longest, split_at(splits, row) - split_at(splits, row - 1));
    }
    dims[level + 1] = (int64_t)longest;
  }
  tp_Tensor_copy_dims(&node->inputs[depth], 1, dims + depth + 1);
}

static bool run_to_sparse(tp_Node *node) {
  if (node->input_count < 2) return tp_Node_fail(node, "expected splits and values");
  size_t depth = node->input_count - 1;
  if (!tp_Node_expect_ragged(node, depth)) return false;
  const tp_Tensor *values = &node->inputs[depth];
  size_t rank = depth + values->rank;
  int64_t *indices, *dims;
  void *out;
  if (!(indices = tp_Node_matrix_output(node, 0, TP_INT64, values->count, rank)) ||
      !(out = tp_Node_vector_output(node, 1, values->type, values->count)) ||
      !(dims = tp_Node_vector_output(node, 2, TP_INT64, rank))) {
    return false;
  }
  measure(node, depth, dims);
  tp_copy(out, values->data, values->count * tp_Type_size(values->type));
  size_t rows[TP_MAX_RANK] = {0};  // the present one at each level
  for (size_t i = 0; i < values->count; i++, indices += rank) {
    size_t item = i;
    for (size_t d = rank - 1; d > depth; item /= (size_t)dims[d--])
      indices[d] = (int64_t)(item % (size_t)dims[d]);
    for (size_t level = depth; level-- > 0; item = rows[level]) {
      const tp_Tensor *splits = &node->inputs[level];
      while (split_at(splits, rows[level] + 1) <= item) rows[level]++;
      indices[level + 1] = (int64_t)(item - split_at(splits, rows[level]));
    }
    indices[0] = (int64_t)item;
  }
  return true;
}

typedef struct {
  size_t begin, end;
} Run;

static uint64_t total_length(const Run *runs, size_t count) {
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) total += runs[i].end - runs[i].begin;
  return total;
}

// Each dimension of the indices but the last becomes splits of equal rows.
static bool write_even_splits(tp_Node *node, const tp_Tensor *indices, tp_Type type) {
  uint64_t rows = 1;
  for (size_t d = 0; d + 1 < indices->rank; d++) {
    rows *= (uint64_t)indices->dims[d];
    void *out = tp_Node_vector_output(node, d, type, rows + 1);
    if (!out) return false;
    for (uint64_t row = 0; row <= rows; row++) {
      tp_store_index(out, type == TP_INT32, row, row * (uint64_t)indices->dims[d + 1]);
    }
  }
  return true;
}

static bool write_splits(tp_Node *node, size_t output, const tp_Tensor *splits, const Run *runs,
                         size_t count) {
  void *out = tp_Node_vector_output(node, output, splits->type, total_length(runs, count) + 1);
  if (!out) return false;
  uint64_t at = 0, total = 0;
  tp_store_index(out, splits->type == TP_INT32, 0, 0);
  for (const Run *run = runs; run < runs + count; run++) {
    for (size_t row = run->begin; row < run->end; row++) {
      total += split_at(splits, row + 1) - split_at(splits, row);
      tp_store_index(out, splits->type == TP_INT32, ++at, total);
    }
  }
  return true;
}

static bool write_values(tp_Node *node, const tp_Tensor *values, const Run *runs, size_t count) {
  int64_t dims[TP_MAX_RANK];
  tp_Tensor_copy_dims(values, 0, dims);
  dims[0] = (int64_t)total_length(runs, count);
  uint8_t *out = tp_Node_output(node, node->output_count - 1, values->type, dims, values->rank);
  size_t row_bytes =
      (size_t)tp_element_count(dims + 1, values->rank - 1) * tp_Type_size(values->type);
  for (const Run *run = runs; out && run < runs + count; run++) {
    size_t bytes = (run->end - run->begin) * row_bytes;
    tp_copy(out, (const uint8_t *)values->data + run->begin * row_bytes, bytes);
    out += bytes;
  }
  return out;
}

static bool run_gather(tp_Node *node) {
  if (node->input_count < 3) return tp_Node_fail(node, "expected splits, values and indices");
  size_t depth = node->input_count - 2;
  const tp_Tensor *splits = node->inputs, *indices = &node->inputs[depth + 1];
  if (!tp_Node_expect_ragged(node, depth) ||
      !tp_Node_expect(node, indices, "indices", TP_INDEX_TYPE, TP_ANY_RANK))
    return false;
  if (node->output_count != indices->rank + depth) {
    return tp_Node_fail(node, "expected %zu outputs, found %zu", indices->rank + depth,
                        node->output_count);
  }
  Run *runs = tp_Node_scratch(node, indices->count, sizeof *runs);
  if (!runs || !write_even_splits(node, indices, splits->type)) return false;
  for (size_t i = 0; i < indices->count; i++) {
    int64_t row = tp_Tensor_index(indices, i);
    if ((uint64_t)row >= splits->count - 1) {
      return tp_Node_fail(node, "index %" PRId64 " is outside [0, %zu)", row, splits->count - 1);
    }
    runs[i] = (Run){(size_t)row, (size_t)row + 1};
  }
  for (size_t level = 0; level < depth; level++, splits++) {
    size_t after = indices->rank + level;  // a scalar index does away with the outermost splits
    if (after > 0 && !write_splits(node, after - 1, splits, runs, indices->count)) return false;
    for (Run *run = runs; run < runs + indices->count; run++) {
      *run = (Run){split_at(splits, run->begin), split_at(splits, run->end)};
    }
  }
  return write_values(node, &node->inputs[depth], runs, indices->count);
}

const tp_Op tp_op_RaggedGather = {TP_OP(TP_ANY_COUNT, TP_ANY_COUNT, run_gather)};
const tp_Op tp_op_RaggedTensorToSparse = {TP_OP(TP_ANY_COUNT, 3, run_to_sparse)};
