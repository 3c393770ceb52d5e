// StringLength, StringStrip and Substr.
#include "ops/string/walk.h"
#include "ops/string_op.h"
#include "ops/text.h"
#include "ops/utf8.h"

static bool read_unit(tp_Node *node, size_t *is_utf8) {
  return tp_Node_choice_option(node, "unit", "BYTE UTF8_CHAR", is_utf8);
}

static bool run_length(tp_Node *node) {
  size_t is_utf8;
  int32_t *out = read_unit(node, &is_utf8) ? tp_Node_output_per_string(node, TP_INT32) : NULL;
  const tp_Span *strings = node->inputs[0].data;
  for (size_t i = 0; out && i < node->inputs[0].count; i++) {
    size_t length = strings[i].size;
    for (size_t at = 0; is_utf8 && at < strings[i].size; at++) {
      length -= tp_utf8_is_trail(strings[i].data[at]);
    }
    out[i] = (int32_t)length;
  }
  return out;
}

static bool run_strip(tp_Node *node) {
  tp_Span *out = tp_Node_output_per_string(node, TP_STRING);
  const tp_Span *strings = node->inputs[0].data;
  for (size_t i = 0; out && i < node->inputs[0].count; i++) out[i] = tp_strip(strings[i]);
  return out;
}

static bool cut_bytes(tp_Span *text, int64_t position, int64_t length) {
  if (position < 0) position += (int64_t)text->size;
  if ((uint64_t)position > text->size) return false;
  *text = tp_Span_after(*text, (size_t)position);
  text->size = (size_t)TP_MIN(text->size, (uint64_t)length);  // a negative length takes the rest
  return true;
}

// Moves an offset by some characters, backwards if negative. False if the text ends first.
static bool move(tp_Span text, size_t *at, int64_t characters) {
  int step = characters < 0 ? -1 : 1;
  size_t stop = characters < 0 ? 0 : text.size;
  for (; characters && *at != stop; characters -= step) {
    do *at += step;
    while (*at != stop && tp_utf8_is_trail(text.data[*at]));
  }
  return !characters;
}

static bool cut_characters(tp_Span *text, int64_t position, int64_t length) {
  size_t start = position < 0 ? text->size : 0;
  if (!move(*text, &start, position) || (position < 0 && length < 0)) return false;
  size_t end = start;
  move(*text, &end, TP_MAX(length, 0));
  *text = tp_Span_after((tp_Span){text->data, end}, start);
  return true;
}

// Adds an axis, counted from the end, along which a tensor is repeated if it has one element.
static void broadcast(const tp_Tensor *tensor, size_t from_end, int64_t size, tp_Walk *walk) {
  size_t axis = tensor->rank - from_end;
  bool moves = from_end <= tensor->rank && tensor->dims[axis] != 1;
  tp_Walk_add(walk, size, moves ? tp_axis_stride(tensor->dims, tensor->rank, axis) : 0);
}

static bool broadcast_both(tp_Node *node, const tp_Tensor *a, const tp_Tensor *b, tp_Walk *walks) {
  for (size_t from_end = TP_MAX(a->rank, b->rank); from_end > 0; from_end--) {
    int a_size = from_end <= a->rank ? a->dims[a->rank - from_end] : 1;
    int b_size = from_end <= b->rank ? b->dims[b->rank - from_end] : 1;
    if (a_size != b_size && a_size != 1 && b_size != 1) {
      return tp_Node_fail(node, "the shapes of input and pos do not broadcast");
    }
    broadcast(a, from_end, a_size == 1 ? b_size : a_size, &walks[0]);
    broadcast(b, from_end, a_size == 1 ? b_size : a_size, &walks[1]);
  }
  return true;
}

static bool run_substr(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0], *starts = &node->inputs[1], *sizes = &node->inputs[2];
  size_t is_utf8;
  tp_Walk walks[2] = {0};
  if (!read_unit(node, &is_utf8) || !tp_Node_expect(node, input, "input", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_expect(node, starts, "pos", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !tp_Node_expect(node, sizes, "len", TP_INDEX_TYPE, TP_ANY_RANK) ||
      !broadcast_both(node, input, starts, walks)) {
    return false;
  }
  if (!tp_Tensor_same_shape(starts, sizes)) {
    return tp_Node_fail(node, "pos and len must have the same shape");
  }
  tp_Span *out = tp_Node_output(node, 0, TP_STRING, walks->dims, walks->rank);
  size_t count = (size_t)tp_element_count(walks->dims, walks->rank);
  for (size_t i = 0; out && i < count; i++) {
    size_t string = tp_Walk_element(&walks[0], i), cut = tp_Walk_element(&walks[1], i);
    int64_t position = tp_Tensor_index(starts, cut);
    out[i] = ((const tp_Span *)input->data)[string];
    if (!(is_utf8 ? cut_characters : cut_bytes)(&out[i], position, tp_Tensor_index(sizes, cut))) {
      return tp_Node_fail(node, "pos %" PRId64 " is out of range for string %zu", position, string);
    }
  }
  return out;
}

const tp_Op tp_op_StringLength = {TP_PLANNED_OP(1, 1, run_length)};
const tp_Op tp_op_StringStrip = {TP_OP(1, 1, run_strip)};
const tp_Op tp_op_Substr = {TP_OP(3, 1, run_substr)};
