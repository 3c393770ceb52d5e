// Base64 in its web-safe alphabet, with or without padding.
#include "base/strings.h"
#include "ops/string_op.h"
#include "ops/text.h"

static int digit_value(uint8_t digit) {
  if (digit >= 'A' && digit <= 'Z') return digit - 'A';
  if (digit >= 'a' && digit <= 'z') return digit - 'a' + 26;
  if (tp_is_digit(digit)) return digit - '0' + 52;
  return digit == '-' ? 62 : digit == '_' ? 63 : -1;
}

// Returns the address after the bytes, or NULL if the text is invalid.
static uint8_t *decode(tp_Span text, const int8_t *values, uint8_t *out) {
  if (text.size && text.size % 4 == 0 && text.data[text.size - 1] == '=') {
    text.size -= text.data[text.size - 2] == '=' ? 2 : 1;
  }
  if (text.size % 4 == 1) return NULL;
  uint32_t bits = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (values[text.data[i]] < 0) return NULL;
    bits = bits << 6 | (uint32_t)values[text.data[i]];
    if (i % 4) *out++ = (uint8_t)(bits >> (6 - 2 * (i % 4)));
  }
  return out;
}

static bool run(tp_Node *node) {
  const tp_Span *strings = node->inputs[0].data;
  size_t count = node->inputs[0].count;
  int8_t values[256];
  for (size_t digit = 0; digit < 256; digit++) values[digit] = (int8_t)digit_value((uint8_t)digit);
  tp_Span *out = tp_Node_output_per_string(node, TP_STRING);
  uint8_t *text = out ? tp_Node_string_memory(node, tp_total_size(strings, count)) : NULL;
  for (size_t i = 0; text && i < count; i++) {
    out[i].data = text;
    text = decode(strings[i], values, text);
    if (!text) return tp_Node_fail(node, "string %zu is not web-safe base64", i);
    out[i].size = (size_t)(text - out[i].data);
  }
  return text;
}

const tp_Op tp_op_DecodeBase64 = {TP_OP(1, 1, run)};
