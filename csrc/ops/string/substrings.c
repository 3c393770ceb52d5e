// StringLength, StringStrip and Substr.
#include "ops/string_op.h"
#include "ops/text.h"
#include "ops/utf8.h"
#include "ops/view.h"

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

static bool run_substr(tp_Node *node) {
  static const char *const kNames[] = {"input", "pos", "len"};
  size_t is_utf8, rank, steps[3];
  int64_t dims[TP_MAX_RANK];
  if (!read_unit(node, &is_utf8) || !tp_Node_broadcast_shape(node, dims, &rank)) return false;
  tp_Span *out = tp_Node_output(node, 0, TP_STRING, dims, rank);
  tp_Tensor inputs[3];
  for (size_t i = 0; out && i < 3; i++) {
    inputs[i] = node->inputs[i];
    if (!tp_Node_expect(node, &inputs[i], kNames[i], i ? TP_INDEX_TYPE : TP_STRING, TP_ANY_RANK) ||
        !(inputs[i].data = tp_Node_broadcast(node, &inputs[i], dims, rank, &steps[i]))) {
      return false;
    }
  }
  for (size_t i = 0, count = (size_t)tp_element_count(dims, rank); out && i < count; i++) {
    int64_t position = tp_Tensor_index(&inputs[1], i * steps[1]);
    int64_t length = tp_Tensor_index(&inputs[2], i * steps[2]);
    out[i] = ((const tp_Span *)inputs[0].data)[i * steps[0]];
    if (!(is_utf8 ? cut_characters : cut_bytes)(&out[i], position, length)) {
      return tp_Node_fail(node, "pos %" PRId64 " is out of range for string %zu", position, i);
    }
  }
  return out;
}

const tp_Op tp_op_StringLength = {TP_PLANNED_OP(1, 1, run_length)};
const tp_Op tp_op_StringStrip = {TP_OP(1, 1, run_strip)};
const tp_Op tp_op_Substr = {TP_OP(3, 1, run_substr)};
