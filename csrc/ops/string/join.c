// StringJoin, ReduceJoin and UnsortedSegmentJoin.
#include "base/strings.h"
#include "ops/string_op.h"
#include "ops/view.h"

// Room for each of a tensor's strings, `times` over, with a separator each time.
static uint64_t joined_size(const tp_Tensor *input, uint64_t times, tp_Span separator) {
  uint64_t once =
      tp_total_size(input->data, input->count) + (uint64_t)input->count * separator.size;
  return TP_MIN(tp_saturating_multiply(once, times), (uint64_t)1 << 32);
}

static bool run_join(tp_Node *node) {
  tp_Span separator = {0};
  if (!tp_Node_string_option(node, "separator", &separator)) return false;
  const tp_Tensor scalar = {.count = 1}, *shaped = &scalar;
  for (const tp_Tensor *input = node->inputs; input < node->inputs + node->input_count; input++) {
    if (!tp_Node_expect(node, input, "each input", TP_STRING, TP_ANY_RANK)) return false;
    if (!shaped->rank) shaped = input;
    if (input->rank && !tp_Tensor_same_shape(input, shaped)) {
      return tp_Node_fail(node, "the inputs that are not scalars must have the same shape");
    }
  }
  uint64_t size = 0;
  for (const tp_Tensor *input = node->inputs; input < node->inputs + node->input_count; input++) {
    if (!input->rank && !tp_Node_expect(node, input, "a scalar", TP_STRING, 0)) return false;
    size += joined_size(input, input->rank ? 1 : shaped->count, separator);
  }
  tp_Span *out = tp_Node_output_like(node, 0, TP_STRING, shaped);
  uint8_t *text = out ? tp_Node_string_memory(node, size) : NULL;
  for (size_t i = 0; text && i < shaped->count; i++) {
    out[i].data = text;
    for (const tp_Tensor *input = node->inputs; input < node->inputs + node->input_count; input++) {
      if (input > node->inputs) text = tp_put_text(text, separator);
      text = tp_put_text(text, ((const tp_Span *)input->data)[input->rank ? i : 0]);
    }
    out[i].size = (size_t)(text - out[i].data);
  }
  return text;
}

// Views the input with the kept axes first, and then the reduced ones, the first of them last. So
// each group's strings come together and in order. Also gives the output's shape.
static bool view_groups(tp_Node *node, tp_View *groups, int64_t *dims, size_t *rank) {
  const tp_Tensor *axes = &node->inputs[1];
  bool keeps_dims = false, is_reduced[TP_MAX_RANK] = {0};
  size_t reduced[TP_MAX_RANK];
  tp_View whole;
  tp_View_of(&whole, &node->inputs[0]);
  if (!tp_Node_bool_option(node, "keep_dims", &keeps_dims)) return false;
  for (size_t i = 0, axis; i < axes->count; i++) {
    if (!tp_Node_axis(node, tp_Tensor_index(axes, i), whole.rank, &axis)) return false;
    if (is_reduced[axis]) return tp_Node_fail(node, "axis %zu is reduced twice", axis);
    is_reduced[reduced[i] = axis] = true;
  }
  for (size_t axis = 0; axis < whole.rank; axis++) {
    if (!is_reduced[axis]) tp_View_add(groups, whole.dims[axis], whole.strides[axis]);
    if (!is_reduced[axis] || keeps_dims) dims[(*rank)++] = is_reduced[axis] ? 1 : whole.dims[axis];
  }
  for (size_t i = axes->count; i-- > 0;) {
    tp_View_add(groups, whole.dims[reduced[i]], whole.strides[reduced[i]]);
  }
  return true;
}

static bool run_reduce(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  tp_Span separator = {0};
  tp_View groups = {0};
  int64_t dims[TP_MAX_RANK];
  size_t rank = 0;
  if (!tp_Node_string_option(node, "separator", &separator) ||
      !tp_Node_expect(node, input, "inputs", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_expect(node, &node->inputs[1], "reduction_indices", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !view_groups(node, &groups, dims, &rank)) {
    return false;
  }
  tp_Span *out = tp_Node_output(node, 0, TP_STRING, dims, rank);
  tp_Span *strings = out ? tp_Node_scratch(node, input->count, sizeof *strings) : NULL;
  uint8_t *text = strings ? tp_Node_string_memory(node, joined_size(input, 1, separator)) : NULL;
  if (!text) return false;
  tp_View_read(&groups, input->data, sizeof *strings, strings);
  for (size_t i = 0, count = (size_t)tp_element_count(dims, rank); i < count; i++) {
    out[i].data = text;
    for (size_t left = input->count / count; left > 0; left--) {
      text = tp_put_text(text, *strings++);
      if (left > 1) text = tp_put_text(text, separator);
    }
    out[i].size = (size_t)(text - out[i].data);
  }
  return true;
}

// Adds each string to its segment's, or with no text there yet only to its size. As in TensorFlow,
// empty strings at the start of a segment get no separator.
static void add_to_segments(const tp_Tensor *input, const tp_Tensor *ids, tp_Span separator,
                            tp_Span *out) {
  size_t width = ids->count ? input->count / ids->count : 0;
  for (size_t i = 0; i < input->count; i++) {
    tp_Span string = ((const tp_Span *)input->data)[i];
    tp_Span *joined = &out[(size_t)tp_Tensor_index(ids, i / width) * width + i % width];
    tp_Span gap = {separator.data, joined->size ? separator.size : 0};
    if (joined->data) tp_put_text(tp_put_text((uint8_t *)joined->data + joined->size, gap), string);
    joined->size += gap.size + string.size;
  }
}

static bool check_segments(tp_Node *node, int64_t *segments) {
  const tp_Tensor *input = &node->inputs[0], *ids = &node->inputs[1];
  if (!tp_Node_expect(node, input, "inputs", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_expect(node, ids, "segment_ids", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !tp_Node_expect(node, &node->inputs[2], "num_segments", TP_INDEX_TYPE, 0)) {
    return false;
  }
  tp_Tensor leading = {.rank = TP_MIN(ids->rank, input->rank), .dims = input->dims};
  if (!tp_Tensor_same_shape(ids, &leading)) {
    return tp_Node_fail(node, "the shape of inputs must start with that of segment_ids");
  }
  *segments = tp_Tensor_index(&node->inputs[2], 0);
  for (size_t i = 0; i < ids->count; i++) {
    int64_t id = tp_Tensor_index(ids, i);
    if (id < 0 || id >= *segments) return tp_Node_fail(node, "segment id %zu is out of range", i);
  }
  return true;
}

static bool run_segments(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0], *ids = &node->inputs[1];
  tp_Span separator = {0};
  int64_t dims[TP_MAX_RANK + 1];
  if (!tp_Node_string_option(node, "separator", &separator) || !check_segments(node, &dims[0])) {
    return false;
  }
  size_t rank = 1 + tp_Tensor_copy_dims(input, ids->rank, dims + 1);
  tp_Span *out = tp_Node_output(node, 0, TP_STRING, dims, rank);
  uint8_t *text = out ? tp_Node_string_memory(node, joined_size(input, 1, separator)) : NULL;
  if (!text) return false;
  size_t count = (size_t)tp_element_count(dims, rank);
  memset(out, 0, count * sizeof *out);
  add_to_segments(input, ids, separator, out);
  for (size_t i = 0; i < count; i++) {
    size_t size = out[i].size;
    out[i] = (tp_Span){text, 0};
    text += size;
  }
  add_to_segments(input, ids, separator, out);
  return true;
}

const tp_Op tp_op_StringJoin = {TP_OP(TP_ANY_COUNT, 1, run_join)};
const tp_Op tp_op_ReduceJoin = {TP_OP(2, 1, run_reduce)};
const tp_Op tp_op_UnsortedSegmentJoin = {TP_OP(3, 1, run_segments)};
