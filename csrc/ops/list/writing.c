// The ops that make a list, or a changed copy of one.
#include "ops/list/list.h"

static bool start(tp_Node *node, const tp_Tensor *shape, tp_Type type, int64_t max_length,
                  tp_List *list) {
  tp_ItemSpec spec = {.type = type, .max_length = max_length};
  if (!type && !tp_Node_type_option(node, "element_dtype", &spec.type)) return false;
  if (!spec.type) return tp_Node_fail(node, "malformed options: element_dtype is absent");
  return tp_PartialShape_read(node, shape, &spec.shape) && tp_List_start(node, &spec, list);
}

static bool check_item(tp_Node *node, const tp_List *list, const tp_Tensor *item) {
  tp_PartialShape shape = tp_PartialShape_of(item);
  return tp_Node_expect(node, item, "an item", list->spec->type, TP_ANY_RANK) &&
         tp_PartialShape_merge(node, &shape, &list->spec->shape);
}

// Sets an item, and if `may_grow` makes the list long enough for it.
static bool put(tp_Node *node, tp_List *list, int64_t index, bool may_grow, const tp_Tensor *item) {
  if ((uint64_t)index >= list->length) {
    if (index < 0 || index >= INT32_MAX || !may_grow) {
      return tp_Node_fail(node, "index %" PRId64 " is outside a list of %zu", index, list->length);
    }
    if (list->spec->max_length >= 0 && index >= list->spec->max_length) {
      return tp_Node_fail(node, "the list is full, at %" PRId64 " items", list->spec->max_length);
    }
    if (!tp_List_resize(node, list, index + 1)) return false;
  }
  return tp_List_set(node, list, (size_t)index, item);
}

static bool run_empty(tp_Node *node) {
  tp_List list;
  int64_t max_length;
  return tp_Node_scalar(node, 1, "max_num_elements", &max_length) &&
         start(node, &node->inputs[0], TP_NO_TYPE, max_length, &list) &&
         tp_List_output(node, &list);
}

static bool run_reserve(tp_Node *node) {
  tp_List list;
  int64_t length;
  return tp_Node_scalar(node, 1, "num_elements", &length) &&
         start(node, &node->inputs[0], TP_NO_TYPE, -1, &list) &&
         tp_List_resize(node, &list, length) && tp_List_output(node, &list);
}

static bool run_resize(tp_Node *node) {
  tp_List list;
  int64_t length;
  return tp_Node_scalar(node, 1, "size", &length) && tp_List_open_to_change(node, &list) &&
         tp_List_resize(node, &list, length) && tp_List_output(node, &list);
}

static bool run_set_item(tp_Node *node) {
  tp_List list;
  int64_t index;
  bool may_grow = false;
  return tp_Node_bool_option(node, "resize_if_index_out_of_bounds", &may_grow) &&
         tp_Node_scalar(node, 1, "index", &index) && tp_List_open_to_change(node, &list) &&
         check_item(node, &list, &node->inputs[2]) &&
         put(node, &list, index, may_grow, &node->inputs[2]) && tp_List_output(node, &list);
}

static bool run_push_back(tp_Node *node) {
  tp_List list;
  if (!tp_List_open_to_change(node, &list) || !check_item(node, &list, &node->inputs[1]))
    return false;
  return put(node, &list, (int64_t)list.length, true, &node->inputs[1]) &&
         tp_List_output(node, &list);
}

// A view of the first row, which `data` can be moved on from.
static bool view_row(tp_Node *node, const tp_Tensor *tensor, tp_Tensor *row) {
  *row = *tensor;
  if (tensor->rank == 0) return tp_Node_fail(node, "the tensor must not be a scalar");
  row->rank--;
  row->dims++;
  row->count = tensor->count ? tensor->count / (size_t)tensor->dims[0] : 0;
  return true;
}

static void skip(tp_Tensor *view) {
  view->data = (const uint8_t *)view->data + view->count * tp_element_size(view->type);
}

// Puts each row at its index, or with no indices at its own place.
static bool scatter(tp_Node *node, tp_List *list, const tp_Tensor *tensor, const tp_Tensor *indices,
                    bool may_grow) {
  tp_Tensor row;
  if (!view_row(node, tensor, &row) || !check_item(node, list, &row)) return false;
  if (indices && !tp_Node_expect(node, indices, "indices", TP_INDEX_TYPE, 1)) return false;
  size_t count = (size_t)tensor->dims[0];
  if (indices && indices->count != count) {
    return tp_Node_fail(node, "there are %zu indices for %zu rows", indices->count, count);
  }
  for (size_t i = 0; i < count; i++, skip(&row)) {
    if (!put(node, list, indices ? tp_Tensor_index(indices, i) : (int64_t)i, may_grow, &row))
      return false;
  }
  return tp_List_output(node, list);
}

static bool run_from_tensor(tp_Node *node) {
  tp_List list;
  return start(node, &node->inputs[1], node->inputs[0].type, -1, &list) &&
         scatter(node, &list, &node->inputs[0], NULL, true);
}

static bool run_scatter(tp_Node *node) {
  tp_List list;
  int64_t length = -1;
  return (node->input_count == 3 || tp_Node_scalar(node, 3, "num_elements", &length)) &&
         start(node, &node->inputs[2], node->inputs[0].type, -1, &list) &&
         (length == -1 || tp_List_resize(node, &list, length)) &&
         scatter(node, &list, &node->inputs[0], &node->inputs[1], length == -1);
}

static bool run_scatter_into(tp_Node *node) {
  tp_List list;
  return tp_List_open_to_change(node, &list) &&
         scatter(node, &list, &node->inputs[1], &node->inputs[2], true);
}

static bool run_split(tp_Node *node) {
  const tp_Tensor *tensor = &node->inputs[0], *lengths = &node->inputs[2];
  tp_List list;
  tp_Tensor row, piece = *tensor;
  if (!view_row(node, tensor, &row) ||
      !tp_Node_expect(node, lengths, "lengths", TP_INDEX_TYPE, 1) ||
      !start(node, &node->inputs[1], tensor->type, -1, &list)) {
    return false;
  }
  tp_PartialShape shape = tp_PartialShape_of(tensor);
  shape.dims[0] = -1;
  if (!tp_PartialShape_merge(node, &shape, &list.spec->shape)) return false;
  int dims[TP_MAX_RANK];
  piece.dims = memcpy(dims, tensor->dims, tensor->rank * sizeof *dims);
  int64_t left = tensor->dims[0];
  for (size_t i = 0; i < lengths->count; i++, skip(&piece)) {
    int64_t length = tp_Tensor_index(lengths, i);
    if (length < 0 || length > left) return tp_Node_fail(node, "length %zu is out of range", i);
    left -= dims[0] = (int)length;
    piece.count = (size_t)length * row.count;
    if (!put(node, &list, (int64_t)i, true, &piece)) return false;
  }
  if (left) return tp_Node_fail(node, "the lengths leave %" PRId64 " rows over", left);
  return tp_List_output(node, &list);
}

const tp_Op tp_op_EmptyTensorList = TP_LIST_OP(2, 1, run_empty);
const tp_Op tp_op_TensorListFromTensor = TP_LIST_OP(2, 1, run_from_tensor);
const tp_Op tp_op_TensorListPushBack = TP_LIST_OP(2, 1, run_push_back);
const tp_Op tp_op_TensorListReserve = TP_LIST_OP(2, 1, run_reserve);
const tp_Op tp_op_TensorListResize = TP_LIST_OP(2, 1, run_resize);
const tp_Op tp_op_TensorListScatter = TP_LIST_OP(3, 1, run_scatter);
const tp_Op tp_op_TensorListScatterIntoExistingList = TP_LIST_OP(3, 1, run_scatter_into);
const tp_Op tp_op_TensorListScatterV2 = TP_LIST_OP(4, 1, run_scatter);
const tp_Op tp_op_TensorListSetItem = TP_LIST_OP(3, 1, run_set_item);
const tp_Op tp_op_TensorListSplit = TP_LIST_OP(3, 1, run_split);
