// A row for each start, limit and delta. A scalar among them serves every row.
#include <math.h>

#include "ops/numbers.h"

typedef struct {
  tp_Number start, limit, delta;
} Range;

static Range range_at(const tp_Node *node, size_t row) {
  tp_Number numbers[3];
  for (size_t i = 0; i < 3; i++) {
    const tp_Tensor *input = &node->inputs[i];
    tp_widen(input->type, input->data, input->rank ? row : 0, 1, &numbers[i]);
  }
  return (Range){numbers[0], numbers[1], numbers[2]};
}

// More than INT32_MAX for a range that has no end.
static uint64_t length_of(tp_Type type, Range range) {
  if (tp_is_floating(type)) {
    double span = tp_round_to(type, range.limit.real - range.start.real);
    double steps = ceil(tp_round_to(type, span / range.delta.real));
    if (range.delta.real == 0 || !(steps <= INT32_MAX)) return UINT32_MAX;
    return steps > 0 ? (uint64_t)steps : 0;
  }
  if (range.delta.integer == 0) return UINT32_MAX;
  bool rises = range.delta.integer > 0;
  tp_Number low = rises ? range.start : range.limit, high = rises ? range.limit : range.start;
  if (high.integer <= low.integer) return 0;
  uint64_t steps = (high.bits - low.bits - 1) / (rises ? range.delta.bits : -range.delta.bits) + 1;
  return TP_MIN(steps, UINT32_MAX);
}

static bool count_rows(tp_Node *node, size_t *rows) {
  const tp_Tensor *vector = NULL;
  tp_Type type = node->inputs[0].type;
  if (type != TP_INT32 && type != TP_INT64 && type != TP_FLOAT32 && type != TP_FLOAT64) {
    return tp_Node_fail(node, "starts cannot be %s", tp_Type_name(type));
  }
  for (const tp_Tensor *input = node->inputs; input < node->inputs + 3; input++) {
    if (!tp_Node_expect(node, input, "each input", type, input->rank ? 1 : 0)) return false;
    if (input->rank && vector && input->count != vector->count) {
      return tp_Node_fail(node, "starts, limits and deltas differ in length");
    }
    if (input->rank) vector = input;
  }
  *rows = vector ? vector->count : 1;
  return true;
}

static bool run(tp_Node *node) {
  tp_Type type = node->inputs[0].type;
  size_t rows = 0;
  if (!count_rows(node, &rows)) return false;
  bool is_int32 = node->outputs[0].type == TP_INT32;
  tp_Tensor splits = {.type = is_int32 ? TP_INT32 : TP_INT64};
  void *out_splits = tp_Node_vector_output(node, 0, splits.type, rows + 1);
  if (!(splits.data = out_splits)) return false;
  uint64_t total = 0;
  tp_store_index(out_splits, is_int32, 0, 0);
  for (size_t row = 0; row < rows; row++) {
    if ((total += length_of(type, range_at(node, row))) > INT32_MAX) {
      return tp_Node_fail(node, "row %zu has a delta of zero, or is past the size limit", row);
    }
    tp_store_index(out_splits, is_int32, row + 1, total);
  }
  void *out = tp_Node_vector_output(node, 1, type, total);
  for (size_t row = 0, at = 0; out && row < rows; row++) {
    Range range = range_at(node, row);
    for (size_t end = (size_t)tp_Tensor_index(&splits, row + 1); at < end; at++) {
      if (tp_is_floating(type)) {  // step by step, so that it rounds as TensorFlow's does
        tp_narrow(type, &range.start, 1, out, at);
        range.start.real = tp_round_to(type, range.start.real + range.delta.real);
      } else {
        tp_store_index(out, type == TP_INT32, at, range.start.bits);
        range.start.bits += range.delta.bits;
      }
    }
  }
  return out;
}

const tp_Op tp_op_RaggedRange = {TP_OP(3, 2, run)};
