// SparseReduceSum and SparseReduceMax, with a dense output or a sparse one.
#include "ops/sparse/entries.h"

#define REDUCED SIZE_MAX

typedef struct {
  size_t rank;
  int64_t dims[TP_MAX_RANK];
  size_t sources[TP_MAX_RANK];  // each dimension's place in the input's index, or REDUCED
} Output;

static bool plan_output(tp_Node *node, tp_Reduction reduction, Output *output) {
  const tp_Tensor *values = &node->inputs[1], *shape = &node->inputs[2];
  bool keeps_dims = false, is_reduced[TP_MAX_RANK];
  if (!tp_Node_expect_sparse(node, &node->inputs[0], values, shape) ||
      !tp_Node_expect_numbers(node, values, "input_values", reduction != TP_SUM) ||
      !tp_Node_reduced_axes(node, &node->inputs[3], shape->count, is_reduced) ||
      !tp_Node_bool_option(node, "keep_dims", &keeps_dims)) {
    return false;
  }
  for (size_t d = 0; d < shape->count; d++) {
    if (is_reduced[d] && !keeps_dims) continue;
    output->sources[output->rank] = is_reduced[d] ? REDUCED : d;
    output->dims[output->rank++] = is_reduced[d] ? 1 : tp_Tensor_index(shape, d);
  }
  return true;
}

// Part `d` of the index that an entry has in the output.
static int64_t output_index(const tp_Node *node, const Output *output, size_t entry, size_t d) {
  if (output->sources[d] == REDUCED) return 0;
  return tp_Tensor_index(&node->inputs[0], entry * node->inputs[2].count + output->sources[d]);
}

// The output is zero where no value falls.
static bool run_dense(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1];
  tp_Reduction reduction = *(const tp_Reduction *)node->op->variant;
  Output output = {.rank = 0};
  if (!plan_output(node, reduction, &output)) return false;
  void *out = tp_Node_output(node, 0, values->type, output.dims, output.rank);
  if (!out) return false;
  size_t count = (size_t)tp_element_count(output.dims, output.rank), parts = tp_parts(values->type);
  tp_Number *totals = tp_Node_scratch(node, count, parts * sizeof *totals);
  bool *is_started = tp_Node_scratch(node, count, sizeof *is_started);
  const tp_Number *value = tp_Node_widen(node, values);
  if (!totals || !is_started || !value) return false;
  for (size_t i = 0; i < values->count; i++, value += parts) {
    size_t place = 0;
    for (size_t d = 0; d < output.rank; d++)
      place = place * (size_t)output.dims[d] + (size_t)output_index(node, &output, i, d);
    tp_reduce(values->type, is_started[place] ? reduction : TP_SUM, totals + place * parts, value,
              parts);
    is_started[place] = true;
  }
  tp_narrow(values->type, totals, count * parts, out, 0);
  return true;
}

static bool run_sparse(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1];
  tp_Reduction reduction = *(const tp_Reduction *)node->op->variant;
  Output output = {.rank = 0};
  if (!plan_output(node, reduction, &output)) return false;
  size_t count = values->count, rank = output.rank;
  tp_Entry *entries = tp_Node_scratch(node, count, sizeof *entries);
  int64_t *indices = tp_Node_scratch(node, count, rank * sizeof *indices);
  if (!entries || !indices) return false;
  for (size_t i = 0; i < count; i++) {
    for (size_t d = 0; d < rank; d++) indices[i * rank + d] = output_index(node, &output, i, d);
  }
  tp_list_entries(entries, indices, values, rank);
  return tp_merge_entries(node, entries, &count, values->type, reduction) &&
         tp_write_entries(node, entries, count, rank, values->type) &&
         tp_write_dense_shape(node, output.dims, rank);
}

static const tp_Reduction kLargest = TP_LARGEST, kSum = TP_SUM;
const tp_Op tp_op_SparseReduceMax = {TP_OP(4, 1, run_dense), .variant = &kLargest};
const tp_Op tp_op_SparseReduceMaxSparse = {TP_OP(4, 3, run_sparse), .variant = &kLargest};
const tp_Op tp_op_SparseReduceSum = {TP_OP(4, 1, run_dense), .variant = &kSum};
const tp_Op tp_op_SparseReduceSumSparse = {TP_OP(4, 3, run_sparse), .variant = &kSum};
