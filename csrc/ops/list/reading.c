// The ops that take tensors out of a list. An item that was never set reads as zeros, in whatever
// shape the list, the op and the other items agree on.
#include "ops/list/list.h"

// Opens the list, and finds what it and an input say of the items' shape.
static bool open_with_shape(tp_Node *node, size_t input, tp_List *list, tp_PartialShape *shape) {
  return tp_List_open(node, list) && tp_PartialShape_read(node, &node->inputs[input], shape) &&
         tp_PartialShape_merge(node, shape, &list->spec->shape);
}

static bool merge_item(tp_Node *node, tp_PartialShape *shape, const tp_Tensor *item) {
  if (!item) return true;
  tp_PartialShape own = tp_PartialShape_of(item);
  return tp_PartialShape_merge(node, shape, &own);
}

static bool check_whole(tp_Node *node, const tp_PartialShape *shape) {
  return tp_PartialShape_is_whole(shape) ||
         tp_Node_fail(node,
                      "neither element_shape nor any item gives the shape of the list's items");
}

static bool check_index(tp_Node *node, const tp_List *list, int64_t index) {
  return (uint64_t)index < list->length ||
         tp_Node_fail(node, "index %" PRId64 " is outside a list of %zu", index, list->length);
}

// Writes `count` elements, and returns their end.
static uint8_t *write_item(uint8_t *out, const tp_List *list, const tp_Tensor *item,
                           uint64_t count) {
  size_t bytes = (size_t)count * tp_element_size(list->spec->type);
  if (item) {
    memcpy(out, item->data, bytes);
  } else {
    memset(out, 0, bytes);
  }
  return out + bytes;
}

static bool output_item(tp_Node *node, size_t output, const tp_List *list, size_t index,
                        size_t shape_input) {
  const tp_Tensor *item = tp_List_get(list, index);
  tp_PartialShape shape;
  if (item) {
    shape = tp_PartialShape_of(item);
  } else {
    if (!tp_PartialShape_read(node, &node->inputs[shape_input], &shape) ||
        !tp_PartialShape_merge(node, &shape, &list->spec->shape)) {
      return false;
    }
    bool needs_others = !tp_PartialShape_is_whole(&shape);
    for (size_t i = 0; needs_others && i < list->length; i++) {
      if (!merge_item(node, &shape, tp_List_get(list, i))) return false;
    }
    if (!check_whole(node, &shape)) return false;
  }
  uint8_t *out = tp_Node_output(node, output, list->spec->type, shape.dims, shape.rank);
  return out && write_item(out, list, item, tp_element_count(shape.dims, shape.rank));
}

static bool run_get_item(tp_Node *node) {
  tp_List list;
  int64_t index;
  return tp_List_open(node, &list) && tp_Node_scalar(node, 1, "index", &index) &&
         check_index(node, &list, index) && output_item(node, 0, &list, (size_t)index, 2);
}

static bool run_pop_back(tp_Node *node) {
  tp_List list;
  if (!tp_List_open(node, &list)) return false;
  if (list.length == 0) return tp_Node_fail(node, "the list is empty");
  if (!output_item(node, 1, &list, list.length - 1, 1)) return false;
  list.length--;
  return tp_List_output(node, &list);
}

// Stacks the items at the indices, or with no indices all of them.
static bool stack(tp_Node *node, const tp_List *list, tp_PartialShape *shape,
                  const tp_Tensor *indices) {
  size_t count = indices ? indices->count : list->length;
  for (size_t i = 0; i < count; i++) {
    int64_t index = indices ? tp_Tensor_index(indices, i) : (int64_t)i;
    if (!check_index(node, list, index) ||
        !merge_item(node, shape, tp_List_get(list, (size_t)index)))
      return false;
  }
  if (!check_whole(node, shape)) return false;
  int64_t dims[TP_MAX_RANK + 1] = {(int64_t)count};
  memcpy(dims + 1, shape->dims, shape->rank * sizeof *dims);
  uint8_t *out = tp_Node_output(node, 0, list->spec->type, dims, shape->rank + 1);
  uint64_t width = tp_element_count(shape->dims, shape->rank);
  for (size_t i = 0; out && i < count; i++) {
    out = write_item(out, list,
                     tp_List_get(list, indices ? (size_t)tp_Tensor_index(indices, i) : i), width);
  }
  return out;
}

static bool run_stack(tp_Node *node) {
  tp_List list;
  tp_PartialShape shape;
  int64_t length = -1;
  if (!open_with_shape(node, 1, &list, &shape) ||
      !tp_Node_int_option(node, "num_elements", &length))
    return false;
  if (length != -1 && (uint64_t)length != list.length) {
    return tp_Node_fail(node, "the list has %zu items, not %" PRId64, list.length, length);
  }
  return stack(node, &list, &shape, NULL);
}

static bool run_gather(tp_Node *node) {
  tp_List list;
  tp_PartialShape shape;
  return open_with_shape(node, 2, &list, &shape) &&
         tp_Node_expect(node, &node->inputs[1], "indices", TP_INDEX_TYPE, TP_ANY_RANK) &&
         stack(node, &list, &shape, &node->inputs[1]);
}

// Merges the items' shapes but for their rows. The first dimension is left as the rows of an item
// that was never set: what the shape says, or else what all others have, or else -1.
static bool merge_for_concat(tp_Node *node, const tp_List *list, tp_PartialShape *shape) {
  bool is_given = shape->rank != TP_ANY_RANK && shape->rank > 0 && shape->dims[0] != -1;
  int64_t fewest = INT64_MAX, most = -1;
  for (size_t i = 0; i < list->length; i++) {
    const tp_Tensor *item = tp_List_get(list, i);
    if (!item) continue;
    tp_PartialShape own = tp_PartialShape_of(item);
    if (own.rank > 0 && !is_given) {
      fewest = TP_MIN(fewest, own.dims[0]);
      most = TP_MAX(most, own.dims[0]);
      own.dims[0] = -1;
    }
    if (!tp_PartialShape_merge(node, shape, &own)) return false;
  }
  if (shape->rank == 0) return tp_Node_fail(node, "scalars cannot be concatenated");
  if (!is_given) shape->dims[0] = fewest == most ? most : -1;
  return true;
}

static bool run_concat(tp_Node *node) {
  const tp_Tensor *leading = &node->inputs[2];
  tp_List list;
  tp_PartialShape shape;
  if (!open_with_shape(node, 1, &list, &shape) || !merge_for_concat(node, &list, &shape) ||
      !tp_Node_expect(node, leading, "leading_dims", TP_INDEX_TYPE, TP_ANY_RANK)) {
    return false;
  }
  int64_t *lengths = tp_Node_vector_output(node, 1, TP_INT64, list.length), usual = shape.dims[0];
  if (!lengths) return false;
  shape.dims[0] = 0;
  for (size_t i = 0; i < list.length; i++) {
    const tp_Tensor *item = tp_List_get(&list, i);
    lengths[i] = item                                ? item->dims[0]
                 : usual == -1 && i < leading->count ? tp_Tensor_index(leading, i)
                                                     : usual;
    if ((uint64_t)lengths[i] > INT32_MAX)
      return tp_Node_fail(node, "item %zu has no known length", i);
    shape.dims[0] += lengths[i];
  }
  if (!check_whole(node, &shape)) return false;
  uint8_t *out = tp_Node_output(node, 0, list.spec->type, shape.dims, shape.rank);
  uint64_t width = tp_element_count(shape.dims + 1, shape.rank - 1);
  for (size_t i = 0; out && i < list.length; i++) {
    out = write_item(out, &list, tp_List_get(&list, i), (uint64_t)lengths[i] * width);
  }
  return out;
}

static bool run_length(tp_Node *node) {
  tp_List list;
  int32_t *length = tp_List_open(node, &list) ? tp_Node_output(node, 0, TP_INT32, NULL, 0) : NULL;
  if (length) *length = (int32_t)list.length;
  return length;
}

static bool run_element_shape(tp_Node *node) {
  tp_List list;
  if (!tp_List_open(node, &list)) return false;
  const tp_PartialShape *shape = &list.spec->shape;
  bool is_open = shape->rank == TP_ANY_RANK, is_int32 = node->outputs[0].type == TP_INT32;
  int64_t count = is_open ? 1 : (int64_t)shape->rank;
  void *out = tp_Node_output(node, 0, is_int32 ? TP_INT32 : TP_INT64, &count, is_open ? 0 : 1);
  for (size_t d = 0; out && d < (size_t)count; d++) {
    tp_store_index(out, is_int32, d, (uint64_t)(is_open ? -1 : shape->dims[d]));
  }
  return out;
}

const tp_Op tp_op_TensorListConcatV2 = TP_LIST_OP(3, 2, run_concat);
const tp_Op tp_op_TensorListElementShape = TP_LIST_OP(1, 1, run_element_shape);
const tp_Op tp_op_TensorListGather = TP_LIST_OP(3, 1, run_gather);
const tp_Op tp_op_TensorListGetItem = TP_LIST_OP(3, 1, run_get_item);
const tp_Op tp_op_TensorListLength = TP_LIST_OP(1, 1, run_length);
const tp_Op tp_op_TensorListPopBack = TP_LIST_OP(2, 2, run_pop_back);
const tp_Op tp_op_TensorListStack = TP_LIST_OP(2, 1, run_stack);
