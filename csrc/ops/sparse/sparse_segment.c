// SparseSegmentSum, SparseSegmentMean and SparseSegmentSqrtN: reductions of chosen rows.
#include <math.h>

#include "ops/op.h"

typedef enum { SUM, MEAN, SQRT_N } Reduction;

// Adds the rows that indices[begin:end] choose to `out`, and divides by `divisor`.
typedef void Reducer(void *out, const void *data, size_t width, const tp_Tensor *indices,
                     size_t begin, size_t end, double divisor);

#define DEFINE_REDUCER(name, Number)                                                    \
  static void name(void *out, const void *data, size_t width, const tp_Tensor *indices, \
                   size_t begin, size_t end, double divisor) {                          \
    Number *restrict sums = out;                                                        \
    for (size_t i = begin; i < end; i++) {                                              \
      const Number *row = (const Number *)data + tp_Tensor_index(indices, i) * width;   \
      for (size_t j = 0; j < width; j++) sums[j] = (Number)(sums[j] + row[j]);          \
    }                                                                                   \
    for (size_t j = 0; divisor != 1 && j < width; j++) sums[j] /= (Number)divisor;      \
  }
DEFINE_REDUCER(reduce_floats, float)
DEFINE_REDUCER(reduce_doubles, double)
// Unsigned, so that integer sums wrap as TensorFlow's do.
DEFINE_REDUCER(reduce_int32s, uint32_t)
DEFINE_REDUCER(reduce_int64s, uint64_t)

static Reducer *reducer_for(tp_Type type, Reduction reduction) {
  if (type == TP_FLOAT32) return reduce_floats;
  if (type == TP_FLOAT64) return reduce_doubles;
  if (reduction != SUM) return NULL;
  return type == TP_INT32 ? reduce_int32s : type == TP_INT64 ? reduce_int64s : NULL;
}

static bool check_inputs(tp_Node *node) {
  const tp_Tensor *data = &node->inputs[0], *indices = &node->inputs[1], *ids = &node->inputs[2];
  if (!tp_Node_expect(node, indices, "indices", TP_INDEX_TYPE, 1) ||
      !tp_Node_expect(node, ids, "segment_ids", TP_INDEX_TYPE, 1)) {
    return false;
  }
  if (data->rank == 0) return tp_Node_fail(node, "data must not be a scalar");
  if (indices->count != ids->count) {
    return tp_Node_fail(node, "there are %zu indices, but %zu segment ids", indices->count,
                        ids->count);
  }
  int64_t previous = 0;
  for (size_t i = 0; i < ids->count; i++) {
    int64_t index = tp_Tensor_index(indices, i), id = tp_Tensor_index(ids, i);
    if (index < 0 || index >= data->dims[0]) {
      return tp_Node_fail(node, "index %" PRId64 " is outside [0, %d)", index, data->dims[0]);
    }
    if (id < previous || id >= INT32_MAX) {
      return tp_Node_fail(node, "segment id %" PRId64 " is out of order or out of range", id);
    }
    previous = id;
  }
  return true;
}

static bool run(tp_Node *node) {
  const tp_Tensor *data = &node->inputs[0], *indices = &node->inputs[1], *ids = &node->inputs[2];
  Reduction reduction = *(const Reduction *)node->op->variant;
  Reducer *reduce = reducer_for(data->type, reduction);
  if (!reduce) return tp_Node_fail(node, "data cannot be %s", tp_Type_name(data->type));
  if (!check_inputs(node)) return false;

  int64_t dims[TP_MAX_RANK];
  tp_Tensor_copy_dims(data, 0, dims);
  dims[0] = ids->count ? tp_Tensor_index(ids, ids->count - 1) + 1 : 0;
  uint8_t *out = tp_Node_output(node, 0, data->type, dims, data->rank);
  if (!out) return false;
  size_t width = (size_t)tp_element_count(dims + 1, data->rank - 1);
  size_t row_bytes = width * tp_Type_size(data->type);
  memset(out, 0, (size_t)dims[0] * row_bytes);
  for (size_t begin = 0, end = 0; width && begin < ids->count; begin = end) {
    int64_t id = tp_Tensor_index(ids, begin);
    while (end < ids->count && tp_Tensor_index(ids, end) == id) end++;
    double count = (double)(end - begin);
    double divisor = reduction == SUM ? 1 : reduction == MEAN ? count : sqrt(count);
    reduce(out + (size_t)id * row_bytes, data->data, width, indices, begin, end, divisor);
  }
  return true;
}

#define SEGMENT_OP(reduction)                                                                    \
  {                                                                                              \
    .input_count = 3, .output_count = 1, .run = run, .variant = &(const Reduction) { reduction } \
  }
const tp_Op tp_op_SparseSegmentSum = SEGMENT_OP(SUM);
const tp_Op tp_op_SparseSegmentMean = SEGMENT_OP(MEAN);
const tp_Op tp_op_SparseSegmentSqrtN = SEGMENT_OP(SQRT_N);
