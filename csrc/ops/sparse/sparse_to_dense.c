#include "ops/op.h"

static bool run(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *shape = &node->inputs[1];
  const tp_Tensor *values = &node->inputs[2], *fallback = &node->inputs[3];
  bool must_ascend = true;
  if (!tp_Node_expect(node, indices, "sparse_indices", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !tp_Node_expect(node, fallback, "default_value", values->type, 0) ||
      !tp_Node_bool_option(node, "validate_indices", &must_ascend)) {
    return false;
  }
  size_t count = indices->rank > 0 ? (size_t)indices->dims[0] : 1;
  size_t rank = indices->rank > 1 ? (size_t)indices->dims[1] : 1;
  if (indices->rank > 2 || rank != shape->count || rank > TP_MAX_RANK) {
    return tp_Node_fail(node, "sparse_indices do not fit an output_shape of rank %zu",
                        shape->count);
  }
  if (values->rank > 1 || (values->rank == 1 && values->count != count)) {
    return tp_Node_fail(node, "sparse_values must be a scalar, or a vector of %zu", count);
  }

  int64_t dims[TP_MAX_RANK];
  if (!tp_Node_vector(node, 1, "output_shape", dims, &rank)) return false;
  void *out = tp_Node_output(node, 0, values->type, dims, rank);
  if (!out) return false;
  size_t size = tp_Type_size(values->type);
  tp_fill(out, fallback->data, size, (size_t)tp_element_count(dims, rank));
  for (size_t i = 0, previous = 0; i < count; i++) {
    size_t flat = 0;
    for (size_t d = 0; d < rank; d++) {
      int64_t index = tp_Tensor_index(indices, i * rank + d);
      if (index < 0 || index >= dims[d]) return tp_Node_fail(node, "index %zu is out of bounds", i);
      flat = flat * (size_t)dims[d] + (size_t)index;
    }
    if (must_ascend && i > 0 && flat <= previous) {
      return tp_Node_fail(node, "index %zu is repeated or out of order", i);
    }
    tp_copy_element(out, previous = flat, values->data, values->rank ? i : 0, size);
  }
  return true;
}

const tp_Op tp_op_SparseToDense = {TP_PLANNED_OP(4, 1, run)};
