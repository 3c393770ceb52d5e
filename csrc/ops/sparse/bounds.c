// UpperBound and LowerBound: where each value would go in its row of sorted inputs.
#include "ops/numbers.h"

// The halving is the C++ library's, so that NaNs and unsorted rows give TensorFlow's answers.
// Where `type` is a constant, so is the kind of comparison.
TP_INLINE size_t search(tp_Type type, const tp_Number *sorted, size_t size, tp_Number value,
                        bool is_upper) {
  size_t low = 0;
  while (size > 0) {
    size_t half = size / 2;
    tp_Number middle = sorted[low + half];
    bool is_after = is_upper ? !tp_is_less(type, value, middle) : tp_is_less(type, middle, value);
    low += is_after ? half + 1 : 0;
    size = is_after ? size - half - 1 : half;
  }
  return low;
}

static bool run(tp_Node *node) {
  const tp_Tensor *sorted = &node->inputs[0], *values = &node->inputs[1];
  tp_Type type = sorted->type;
  if (!tp_Node_expect(node, sorted, "sorted_inputs", TP_ANY_TYPE, 2) ||
      !tp_Node_expect_numbers(node, sorted, "sorted_inputs", true) ||
      !tp_Node_expect(node, values, "values", type, 2)) {
    return false;
  }
  if (sorted->dims[0] != values->dims[0]) {
    return tp_Node_fail(node, "sorted_inputs has %d rows, but values has %d", sorted->dims[0],
                        values->dims[0]);
  }
  bool is_upper = *(const bool *)node->op->variant, is_int32 = node->outputs[0].type == TP_INT32;
  void *out = tp_Node_output_like(node, 0, is_int32 ? TP_INT32 : TP_INT64, values);
  const tp_Number *row = out ? tp_Node_widen(node, sorted) : NULL;
  const tp_Number *sought = row ? tp_Node_widen(node, values) : NULL;
  size_t size = (size_t)sorted->dims[1], columns = (size_t)values->dims[1];
  for (size_t at = 0; sought && at < values->count; row += size) {
    for (size_t end = at + columns; at < end; at++) {
      size_t place = tp_is_floating(type) ? search(TP_FLOAT64, row, size, sought[at], is_upper)
                                          : search(type, row, size, sought[at], is_upper);
      tp_store_index(out, is_int32, at, place);
    }
  }
  return sought;
}

const tp_Op tp_op_LowerBound = {TP_PLANNED_OP(2, 1, run), .variant = &(const bool){false}};
const tp_Op tp_op_UpperBound = {TP_PLANNED_OP(2, 1, run), .variant = &(const bool){true}};
