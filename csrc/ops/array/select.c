// SelectV2, which broadcasts its inputs, and Select, whose condition may choose whole rows.
#include "ops/view.h"

static bool check_types(tp_Node *node) {
  return tp_Node_expect(node, &node->inputs[0], "condition", TP_BOOL, TP_ANY_RANK) &&
         tp_Node_expect(node, &node->inputs[2], "e", node->inputs[1].type, TP_ANY_RANK);
}

static bool run_broadcasting(tp_Node *node) {
  tp_Type type = node->inputs[1].type;
  int64_t dims[TP_MAX_RANK];
  size_t rank, steps[3];
  if (!check_types(node) || !tp_Node_broadcast_shape(node, dims, &rank)) return false;
  void *out = tp_Node_output(node, 0, type, dims, rank);
  if (!out) return false;
  const uint8_t *inputs[3];
  for (size_t i = 0; i < 3; i++) {
    if (!(inputs[i] = tp_Node_broadcast(node, &node->inputs[i], dims, rank, &steps[i])))
      return false;
  }
  size_t count = (size_t)tp_element_count(dims, rank), size = tp_Type_size(type);
  for (size_t i = 0; i < count; i++) {
    size_t chosen = inputs[0][i * steps[0]] ? 1 : 2;
    tp_copy_element(out, i, inputs[chosen], i * steps[chosen], size);
  }
  return true;
}

static bool run_by_rows(tp_Node *node) {
  const tp_Tensor *condition = &node->inputs[0], *values = &node->inputs[1];
  if (!check_types(node)) return false;
  bool fits = condition->rank <= 1 ? tp_Tensor_starts_like(values, condition)
                                   : tp_Tensor_same_shape(values, condition);
  if (!fits || !tp_Tensor_same_shape(values, &node->inputs[2])) {
    return tp_Node_fail(node,
                        "t and e must have one shape, and condition must match it or its rows");
  }
  void *out = tp_Node_output_like(node, 0, values->type, values);
  if (!out || values->count == 0) return out;
  size_t row_bytes = values->count / condition->count * tp_Type_size(values->type);
  for (size_t i = 0; i < condition->count; i++) {
    tp_copy_element(out, i, node->inputs[((const uint8_t *)condition->data)[i] ? 1 : 2].data, i,
                    row_bytes);
  }
  return true;
}

const tp_Op tp_op_Select = {TP_PLANNED_OP(3, 1, run_by_rows)};
const tp_Op tp_op_SelectV2 = {TP_PLANNED_OP(3, 1, run_broadcasting)};
