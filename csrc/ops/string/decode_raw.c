// DecodeRaw and DecodePaddedRaw: the bytes of each string, read as numbers.
#include "ops/op.h"

static void swap_bytes(uint8_t *bytes, size_t total, size_t size) {
  for (uint8_t *number = bytes; number < bytes + total; number += size) {
    for (size_t low = 0, high = size - 1; low < high; low++, high--) {
      uint8_t byte = number[low];
      number[low] = number[high];
      number[high] = byte;
    }
  }
}

// Cuts each string, or pads it with zeros, to `length` bytes.
static bool decode(tp_Node *node, size_t length) {
  const tp_Tensor *input = &node->inputs[0];
  tp_Type type = node->outputs[0].type;
  size_t size = tp_Type_size(type);
  bool little_endian = true;
  if (!tp_Node_bool_option(node, "little_endian", &little_endian)) return false;
  if (type == TP_STRING || size == 0) return tp_Node_fail(node, "the output must be numeric");
  if (length % size) {
    return tp_Node_fail(node, "%zu bytes are not a whole number of %s values", length,
                        tp_Type_name(type));
  }
  int64_t dims[TP_MAX_RANK + 1];
  dims[tp_Tensor_copy_dims(input, 0, dims)] = (int64_t)(length / size);
  uint8_t *out = tp_Node_output(node, 0, type, dims, input->rank + 1);
  if (!out) return false;
  const tp_Span *strings = input->data;
  for (size_t i = 0; i < input->count; i++) {
    size_t used = TP_MIN(strings[i].size, length);
    tp_copy(out + i * length, strings[i].data, used);
    memset(out + i * length + used, 0, length - used);
  }
  bool is_complex = type == TP_COMPLEX64 || type == TP_COMPLEX128;
  if (!little_endian) swap_bytes(out, input->count * length, is_complex ? size / 2 : size);
  return true;
}

static bool run_exact(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  if (!tp_Node_expect(node, input, "bytes", TP_STRING, TP_ANY_RANK)) return false;
  const tp_Span *strings = input->data;
  for (size_t i = 1; i < input->count; i++) {
    if (strings[i].size == strings[0].size) continue;
    return tp_Node_fail(node, "string %zu has %zu bytes, but the first has %zu", i, strings[i].size,
                        strings[0].size);
  }
  return decode(node, input->count ? strings[0].size : 0);
}

static bool run_padded(tp_Node *node) {
  if (!tp_Node_expect(node, &node->inputs[0], "input_bytes", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_expect(node, &node->inputs[1], "fixed_length", TP_INT32, 0)) {
    return false;
  }
  int64_t length = tp_Tensor_index(&node->inputs[1], 0);
  if (length < 1) return tp_Node_fail(node, "fixed_length must be positive, not %" PRId64, length);
  return decode(node, (size_t)length);
}

const tp_Op tp_op_DecodeRaw = {TP_OP(1, 1, run_exact)};
const tp_Op tp_op_DecodePaddedRaw = {TP_OP(2, 1, run_padded)};
