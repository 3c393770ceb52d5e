// UpperBound and LowerBound: where each value would go in its row of sorted inputs.
#include "ops/op.h"

typedef size_t Search(const void *sorted, size_t first, size_t size, const void *values, size_t at,
                      bool is_upper);

// The halving is the C++ library's, so that NaNs and unsorted rows give TensorFlow's answers.
#define DEFINE_SEARCH(Number)                                                                      \
  static size_t search_##Number(const void *sorted, size_t first, size_t size, const void *values, \
                                size_t at, bool is_upper) {                                        \
    const Number value = ((const Number *)values)[at];                                             \
    size_t low = 0;                                                                                \
    while (size > 0) {                                                                             \
      size_t half = size / 2;                                                                      \
      Number middle = ((const Number *)sorted)[first + low + half];                                \
      bool is_after = is_upper ? !(value < middle) : middle < value;                               \
      low += is_after ? half + 1 : 0;                                                              \
      size = is_after ? size - half - 1 : half;                                                    \
    }                                                                                              \
    return low;                                                                                    \
  }
DEFINE_SEARCH(float)
DEFINE_SEARCH(double)
DEFINE_SEARCH(int8_t)
DEFINE_SEARCH(uint8_t)
DEFINE_SEARCH(int16_t)
DEFINE_SEARCH(int32_t)
DEFINE_SEARCH(int64_t)

static Search *const kSearches[TP_UINT16 + 1] = {
    [TP_FLOAT32] = search_float, [TP_FLOAT64] = search_double, [TP_INT8] = search_int8_t,
    [TP_UINT8] = search_uint8_t, [TP_INT16] = search_int16_t,  [TP_INT32] = search_int32_t,
    [TP_INT64] = search_int64_t,
};

static bool run(tp_Node *node) {
  const tp_Tensor *sorted = &node->inputs[0], *values = &node->inputs[1];
  if (!tp_Node_expect(node, sorted, "sorted_inputs", TP_ANY_TYPE, 2) ||
      !tp_Node_expect(node, values, "values", sorted->type, 2)) {
    return false;
  }
  Search *search = kSearches[sorted->type];
  if (!search) return tp_Node_fail(node, "the inputs cannot be %s", tp_Type_name(sorted->type));
  if (sorted->dims[0] != values->dims[0]) {
    return tp_Node_fail(node, "sorted_inputs has %d rows, but values has %d", sorted->dims[0],
                        values->dims[0]);
  }
  bool is_upper = *(const bool *)node->op->variant, is_int32 = node->outputs[0].type == TP_INT32;
  void *out = tp_Node_output_like(node, 0, is_int32 ? TP_INT32 : TP_INT64, values);
  size_t size = (size_t)sorted->dims[1], columns = (size_t)values->dims[1];
  for (size_t at = 0, first = 0; out && at < values->count; first += size) {
    for (size_t end = at + columns; at < end; at++) {
      tp_store_index(out, is_int32, at,
                     search(sorted->data, first, size, values->data, at, is_upper));
    }
  }
  return out;
}

#define BOUND_OP(is_upper)                                                                 \
  {                                                                                        \
    .input_count = 2, .output_count = 1, .run = run, .variant = &(const bool) { is_upper } \
  }
const tp_Op tp_op_UpperBound = BOUND_OP(true);
const tp_Op tp_op_LowerBound = BOUND_OP(false);
