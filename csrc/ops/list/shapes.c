#include "ops/list/list.h"

bool tp_PartialShape_read(tp_Node *node, const tp_Tensor *input, tp_PartialShape *shape) {
  if (!tp_Node_expect(node, input, "element_shape", TP_INDEX_TYPE, TP_ANY_RANK)) return false;
  bool is_open = input->rank == 0 && tp_Tensor_index(input, 0) == -1;
  bool is_valid = is_open || (input->rank == 1 && input->count <= TP_MAX_RANK);
  shape->rank = is_open ? TP_ANY_RANK : input->count;
  for (size_t d = 0; is_valid && d < input->count; d++) {
    is_valid = (shape->dims[d] = tp_Tensor_index(input, d)) >= -1;
  }
  return is_valid || tp_Node_fail(node, "element_shape must be -1, or a vector of dimensions");
}

tp_PartialShape tp_PartialShape_of(const tp_Tensor *tensor) {
  tp_PartialShape shape;
  shape.rank = tp_Tensor_copy_dims(tensor, 0, shape.dims);
  return shape;
}

bool tp_PartialShape_merge(tp_Node *node, tp_PartialShape *shape, const tp_PartialShape *other) {
  if (other->rank == TP_ANY_RANK) return true;
  if (shape->rank == TP_ANY_RANK) *shape = *other;
  if (shape->rank != other->rank) {
    return tp_Node_fail(node, "a list's items cannot have both rank %zu and rank %zu", shape->rank,
                        other->rank);
  }
  for (size_t d = 0; d < shape->rank; d++) {
    if (shape->dims[d] == -1) shape->dims[d] = other->dims[d];
    if (other->dims[d] == -1 || other->dims[d] == shape->dims[d]) continue;
    return tp_Node_fail(node,
                        "dimension %zu of a list's items cannot be both %" PRId64 " and %" PRId64,
                        d, shape->dims[d], other->dims[d]);
  }
  return true;
}

bool tp_PartialShape_is_whole(const tp_PartialShape *shape) {
  bool is_whole = shape->rank != TP_ANY_RANK;
  for (size_t d = 0; is_whole && d < shape->rank; d++) is_whole = shape->dims[d] != -1;
  return is_whole;
}
