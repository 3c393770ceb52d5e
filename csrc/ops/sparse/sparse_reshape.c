#include "ops/op.h"

// The product of the dimensions other than `skipped`, or -1 if one is negative or it overflows.
static int64_t size_of(const int64_t *dims, size_t rank, size_t skipped) {
  int64_t size = 1;
  for (size_t i = 0; i < rank; i++) {
    if (i != skipped && (dims[i] < 0 || __builtin_mul_overflow(size, dims[i], &size))) return -1;
  }
  return size;
}

static bool resolve_shape(tp_Node *node, int64_t size, int64_t *dims, size_t rank) {
  size_t open = 0;
  while (open < rank && dims[open] != -1) open++;
  int64_t known = size_of(dims, rank, open);
  if (size < 0 || known < 0) {
    return tp_Node_fail(node, "a shape is too large, or negative beyond one -1 in new_shape");
  }
  if (open < rank && known > 0 && size % known == 0) {
    dims[open] = size / known;
    return true;
  }
  return (open == rank && known == size) ||
         tp_Node_fail(node, "%" PRId64 " values cannot take a shape with %s%" PRId64, size,
                      open < rank ? "an open dimension times " : "", known);
}

static bool run(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *from = &node->inputs[1], *to = &node->inputs[2];
  if (!tp_Node_expect(node, indices, "input_indices", TP_INT64, 2) ||
      !tp_Node_expect(node, from, "input_shape", TP_INT64, 1) ||
      !tp_Node_expect(node, to, "new_shape", TP_INT64, 1)) {
    return false;
  }
  if ((size_t)indices->dims[1] != from->count) {
    return tp_Node_fail(node, "the indices have rank %d, but input_shape has %zu", indices->dims[1],
                        from->count);
  }
  const int64_t *old_dims = from->data;
  size_t count = (size_t)indices->dims[0];
  int64_t *new_dims = tp_Node_vector_output(node, 1, TP_INT64, to->count);
  if (!new_dims) return false;
  tp_copy(new_dims, to->data, to->count * sizeof *new_dims);
  if (!resolve_shape(node, size_of(old_dims, from->count, SIZE_MAX), new_dims, to->count))
    return false;
  int64_t *out = tp_Node_matrix_output(node, 0, TP_INT64, count, to->count);
  if (!out || from->count + to->count == 0) return out;
  // Feature columns reshape to the same shape, which needs no division.
  bool is_same = from->count == to->count && !memcmp(old_dims, new_dims, to->count * sizeof *out);

  const int64_t *in = indices->data;
  for (size_t i = 0; i < count; i++) {
    uint64_t flat = 0;
    for (size_t d = 0; d < from->count; d++) {
      int64_t index = in[i * from->count + d];
      if ((uint64_t)index >= (uint64_t)old_dims[d]) {
        return tp_Node_fail(node, "index %zu is outside input_shape", i);
      }
      flat = flat * (uint64_t)old_dims[d] + (uint64_t)index;
    }
    for (size_t d = to->count; !is_same && d-- > 0; flat /= (uint64_t)new_dims[d]) {
      out[i * to->count + d] = (int64_t)(flat % (uint64_t)new_dims[d]);
    }
  }
  if (is_same) tp_copy(out, in, indices->count * sizeof *out);
  return true;
}

const tp_Op tp_op_SparseReshape = {.input_count = 3, .output_count = 2, .run = run};
