// SparseReduceSum and SparseReduceMax. The output is dense, and zero where no value falls.
#include "ops/numbers.h"

// Finds the output's shape, and how far each dimension of an index moves in it.
static bool plan_output(tp_Node *node, int64_t *dims, size_t *rank, uint64_t *strides) {
  const tp_Tensor *shape = &node->inputs[2], *axes = &node->inputs[3];
  bool keeps_dims = false, is_reduced[TP_MAX_RANK];
  if (!tp_Node_reduced_axes(node, axes, shape->count, is_reduced) ||
      !tp_Node_bool_option(node, "keep_dims", &keeps_dims)) {
    return false;
  }
  uint64_t stride = 1;
  for (size_t d = shape->count; d-- > 0;) {
    strides[d] = is_reduced[d] ? 0 : stride;
    if (!is_reduced[d]) stride *= (uint64_t)tp_Tensor_index(shape, d);
  }
  for (size_t d = 0; d < shape->count; d++) {
    if (!is_reduced[d] || keeps_dims)
      dims[(*rank)++] = is_reduced[d] ? 1 : tp_Tensor_index(shape, d);
  }
  return true;
}

static bool run(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *values = &node->inputs[1],
                  *shape = &node->inputs[2];
  tp_Reduction reduction = *(const tp_Reduction *)node->op->variant;
  int64_t dims[TP_MAX_RANK];
  uint64_t strides[TP_MAX_RANK];
  size_t rank = 0, parts = tp_parts(values->type);
  if (!tp_Node_expect_sparse(node, indices, values, shape) ||
      !tp_Node_expect_numbers(node, values, "input_values", reduction != TP_SUM) ||
      !plan_output(node, dims, &rank, strides)) {
    return false;
  }
  void *out = tp_Node_output(node, 0, values->type, dims, rank);
  if (!out) return false;
  size_t count = (size_t)tp_element_count(dims, rank);
  tp_Number *totals = tp_Node_scratch(node, count, parts * sizeof *totals);
  bool *is_started = tp_Node_scratch(node, count, sizeof *is_started);
  const tp_Number *value = tp_Node_widen(node, values);
  if (!totals || !is_started || !value) return false;
  for (size_t i = 0, at = 0; i < values->count; i++, value += parts) {
    size_t place = 0;
    for (size_t d = 0; d < shape->count; d++)
      place += (size_t)((uint64_t)tp_Tensor_index(indices, at++) * strides[d]);
    tp_reduce(values->type, is_started[place] ? reduction : TP_SUM, totals + place * parts, value,
              parts);
    is_started[place] = true;
  }
  tp_narrow(values->type, totals, count * parts, out, 0);
  return true;
}

const tp_Op tp_op_SparseReduceMax = {TP_OP(4, 1, run),
                                     .variant = &(const tp_Reduction){TP_LARGEST}};
const tp_Op tp_op_SparseReduceSum = {TP_OP(4, 1, run), .variant = &(const tp_Reduction){TP_SUM}};
