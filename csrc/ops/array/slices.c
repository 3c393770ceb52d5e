// The ops whose output is a view of their input, or for Pad, the other way round.
#include "ops/view.h"

static bool output_view(tp_Node *node, const tp_View *view, const int64_t *dims, size_t rank) {
  const tp_Tensor *input = &node->inputs[0];
  void *out = tp_Node_output(node, 0, input->type, dims, rank);
  if (out) tp_View_read(view, input->data, tp_Type_size(input->type), out);
  return out;
}

static bool output(tp_Node *node, const tp_View *view) {
  return output_view(node, view, view->dims, view->rank);
}

// StridedSlice's terms, one for each comma-separated part of a Python subscript.
typedef struct {
  size_t count;
  int64_t begin[TP_MAX_RANK], end[TP_MAX_RANK], strides[TP_MAX_RANK];
  int64_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask;
} Terms;

static bool read_terms(tp_Node *node, Terms *terms) {
  return tp_Node_vector(node, 1, "begin", terms->begin, &terms->count) &&
         tp_Node_vector(node, 2, "end", terms->end, &terms->count) &&
         tp_Node_vector(node, 3, "strides", terms->strides, &terms->count) &&
         tp_Node_int_option(node, "begin_mask", &terms->begin_mask) &&
         tp_Node_int_option(node, "end_mask", &terms->end_mask) &&
         tp_Node_int_option(node, "ellipsis_mask", &terms->ellipsis_mask) &&
         tp_Node_int_option(node, "new_axis_mask", &terms->new_axis_mask) &&
         tp_Node_int_option(node, "shrink_axis_mask", &terms->shrink_axis_mask);
}

static bool has_bit(int64_t mask, size_t term) { return (uint64_t)mask >> term & 1; }

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return TP_MIN(TP_MAX(value, low), high);
}

// Applies an index or a range to a dimension of that size and stride.
static bool apply_term(tp_Node *node, const Terms *terms, size_t i, int64_t size, int64_t stride,
                       tp_View *view) {
  int64_t step = clamp(terms->strides[i], -INT32_MAX, INT32_MAX);
  int64_t begin = terms->begin[i] + (terms->begin[i] < 0 ? size : 0);
  int64_t end = terms->end[i] + (terms->end[i] < 0 ? size : 0);
  if (step == 0) return tp_Node_fail(node, "stride %zu is zero", i);
  if (has_bit(terms->shrink_axis_mask, i)) {
    if (step < 0 || begin < 0 || begin >= size)
      return tp_Node_fail(node, "index %zu is out of bounds", i);
  } else {
    int64_t low = step > 0 ? 0 : -1, high = low + size, sign = step > 0 ? 1 : -1;
    begin = has_bit(terms->begin_mask, i) ? (step > 0 ? low : high) : clamp(begin, low, high);
    end = has_bit(terms->end_mask, i) ? (step > 0 ? high : low) : clamp(end, low, high);
    tp_View_add(view, TP_MAX((end - begin + step - sign) / step, 0), stride * step);
  }
  view->first += begin * stride;
  return true;
}

static bool run_strided_slice(tp_Node *node) {
  Terms terms = {.count = TP_ANY_COUNT};
  if (!read_terms(node, &terms)) return false;
  tp_View whole, view = {.rank = 0};
  tp_View_of(&whole, &node->inputs[0]);
  size_t ellipses = 0, named = 0, d = 0;
  for (size_t i = 0; i < terms.count; i++) {
    ellipses += has_bit(terms.ellipsis_mask, i);
    named += !has_bit(terms.ellipsis_mask | terms.new_axis_mask, i);
  }
  if (ellipses > 1 || named > whole.rank) {
    return tp_Node_fail(node, "the slice has two ellipses, or more indices than a rank of %zu",
                        whole.rank);
  }
  for (size_t i = 0; i < terms.count; i++) {
    if (has_bit(terms.ellipsis_mask, i)) {
      for (size_t end = d + whole.rank - named; d < end; d++)
        tp_View_add(&view, whole.dims[d], whole.strides[d]);
    } else if (has_bit(terms.new_axis_mask, i)) {
      tp_View_add(&view, 1, 0);
    } else {
      if (!apply_term(node, &terms, i, whole.dims[d], whole.strides[d], &view)) return false;
      d++;
    }
  }
  for (; d < whole.rank; d++) tp_View_add(&view, whole.dims[d], whole.strides[d]);
  return output(node, &view);
}

static bool run_slice(tp_Node *node) {
  tp_View view;
  tp_View_of(&view, &node->inputs[0]);
  int64_t begin[TP_MAX_RANK], size[TP_MAX_RANK];
  if (!tp_Node_vector(node, 1, "begin", begin, &view.rank) ||
      !tp_Node_vector(node, 2, "size", size, &view.rank))
    return false;
  for (size_t d = 0; d < view.rank; d++) {
    if (begin[d] < 0 || begin[d] > view.dims[d] || size[d] < -1 ||
        size[d] > view.dims[d] - begin[d]) {
      return tp_Node_fail(node, "the slice is outside dimension %zu", d);
    }
    view.dims[d] = size[d] == -1 ? view.dims[d] - begin[d] : size[d];
    view.first += begin[d] * view.strides[d];
  }
  return output(node, &view);
}

// Reads a vector of `*count` axes, or of any number, none of which may come twice.
static bool read_axes(tp_Node *node, const char *name, size_t *axes, size_t *count) {
  int64_t given[TP_MAX_RANK];
  bool is_taken[TP_MAX_RANK] = {false};
  if (!tp_Node_vector(node, 1, name, given, count)) return false;
  for (size_t i = 0; i < *count; i++) {
    if (!tp_Node_axis(node, given[i], node->inputs[0].rank, &axes[i])) return false;
    if (is_taken[axes[i]]) return tp_Node_fail(node, "%s has axis %zu twice", name, axes[i]);
    is_taken[axes[i]] = true;
  }
  return true;
}

static bool run_transpose(tp_Node *node) {
  tp_View whole, view = {.rank = 0};
  tp_View_of(&whole, &node->inputs[0]);
  size_t axes[TP_MAX_RANK];
  if (!read_axes(node, "perm", axes, &whole.rank)) return false;
  for (size_t d = 0; d < whole.rank; d++)
    tp_View_add(&view, whole.dims[axes[d]], whole.strides[axes[d]]);
  return output(node, &view);
}

static bool run_reverse(tp_Node *node) {
  tp_View view;
  tp_View_of(&view, &node->inputs[0]);
  size_t axes[TP_MAX_RANK], count = TP_ANY_COUNT;
  if (!read_axes(node, "axis", axes, &count)) return false;
  for (size_t i = 0; i < count; i++) {
    view.first += (view.dims[axes[i]] - 1) * view.strides[axes[i]];
    view.strides[axes[i]] *= -1;
  }
  return output(node, &view);
}

static bool run_tile(tp_Node *node) {
  tp_View whole, view = {.rank = 0};
  tp_View_of(&whole, &node->inputs[0]);
  int64_t dims[TP_MAX_RANK];
  if (!tp_Node_vector(node, 1, "multiples", dims, &whole.rank)) return false;
  for (size_t d = 0; d < whole.rank; d++) {
    if ((uint64_t)dims[d] > INT32_MAX)
      return tp_Node_fail(node, "multiple %zu is negative or past the size limit", d);
    tp_View_add(&view, dims[d], 0);
    tp_View_add(&view, whole.dims[d], whole.strides[d]);
    dims[d] *= whole.dims[d];
  }
  return output_view(node, &view, dims, whole.rank);
}

static bool run_broadcast(tp_Node *node) {
  tp_View view;
  int64_t dims[TP_MAX_RANK];
  size_t rank = TP_ANY_COUNT;
  return tp_Node_vector(node, 1, "shape", dims, &rank) &&
         tp_View_broadcast(node, &view, &node->inputs[0], dims, rank) && output(node, &view);
}

static bool padded_shape(tp_Node *node, int64_t *dims) {
  const tp_Tensor *input = &node->inputs[0], *paddings = &node->inputs[1];
  if (!tp_Node_expect(node, paddings, "paddings", TP_INDEX_TYPE, 2) || !paddings->data)
    return false;
  if ((size_t)paddings->dims[0] != input->rank || paddings->dims[1] != 2) {
    return tp_Node_fail(node, "paddings must have the shape [%zu, 2]", input->rank);
  }
  tp_Tensor_copy_dims(input, 0, dims);
  for (size_t i = 0; i < paddings->count; i++) {
    int64_t padding = tp_Tensor_index(paddings, i);
    if ((uint64_t)padding > INT32_MAX)
      return tp_Node_fail(node, "a padding is negative or past the size limit");
    dims[i / 2] += padding;
  }
  return true;
}

static bool run_pad(tp_Node *node) {
  static const tp_Span kZero[2];  // of any type
  const tp_Tensor *input = &node->inputs[0];
  bool has_value = node->input_count == 3;
  int64_t dims[TP_MAX_RANK];
  if (!padded_shape(node, dims) ||
      (has_value && !tp_Node_expect(node, &node->inputs[2], "constant_values", input->type, 0)))
    return false;
  void *out = tp_Node_output(node, 0, input->type, dims, input->rank);
  if (!out) return false;
  size_t size = tp_Type_size(input->type);
  tp_fill(out, has_value ? node->inputs[2].data : kZero, size,
          (size_t)tp_element_count(dims, input->rank));
  tp_View view;
  tp_View_whole(&view, dims, input->rank);
  for (size_t d = 0; d < input->rank; d++) {
    view.first += tp_Tensor_index(&node->inputs[1], 2 * d) * view.strides[d];
    view.dims[d] = input->dims[d];
  }
  tp_View_write(&view, out, size, input->data);
  return true;
}

const tp_Op tp_op_BroadcastTo = {TP_PLANNED_OP(2, 1, run_broadcast)};
const tp_Op tp_op_Pad = {TP_PLANNED_OP(2, 1, run_pad)};
const tp_Op tp_op_PadV2 = {TP_PLANNED_OP(3, 1, run_pad)};
const tp_Op tp_op_ReverseV2 = {TP_PLANNED_OP(2, 1, run_reverse)};
const tp_Op tp_op_Slice = {TP_PLANNED_OP(3, 1, run_slice)};
const tp_Op tp_op_StridedSlice = {TP_PLANNED_OP(4, 1, run_strided_slice)};
const tp_Op tp_op_Tile = {TP_PLANNED_OP(2, 1, run_tile)};
const tp_Op tp_op_Transpose = {TP_PLANNED_OP(2, 1, run_transpose)};
