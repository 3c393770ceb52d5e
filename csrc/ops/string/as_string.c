#include <locale.h>
#include <stdio.h>

#include "ops/op.h"

#define MAX_DIGITS 4096      // for the width and for the precision
#define MAX_PLAIN_BYTES 330  // the largest double, with its sign and six decimals

typedef struct {
  int width;
  int precision;  // negative if not given
  char flag;
  char format[12];  // built from checked pieces; the model's text never reaches printf
} Style;

static bool is_real(tp_Type type) {
  return type == TP_FLOAT16 || type == TP_FLOAT32 || type == TP_FLOAT64 || type == TP_COMPLEX64 ||
         type == TP_COMPLEX128;
}

static bool read_style(tp_Node *node, tp_Type type, Style *style) {
  int64_t width = -1, precision = -1;
  bool scientific = false, shortest = false;
  tp_Value fill = {.kind = TP_VALUE_STRING};
  if (!tp_Node_int_option(node, "width", &width) ||
      !tp_Node_int_option(node, "precision", &precision) ||
      !tp_Node_bool_option(node, "scientific", &scientific) ||
      !tp_Node_bool_option(node, "shortest", &shortest) || !tp_Node_option(node, "fill", &fill)) {
    return false;
  }
  if (width > MAX_DIGITS || precision > MAX_DIGITS) {
    return tp_Node_fail(node, "width and precision are limited to %d", MAX_DIGITS);
  }
  if (scientific && shortest)
    return tp_Node_fail(node, "scientific and shortest exclude each other");
  if (!is_real(type) && type != TP_STRING && (scientific || shortest || precision >= 0)) {
    return tp_Node_fail(node, "scientific, shortest and precision are not for %s",
                        tp_Type_name(type));
  }
  *style = (Style){(int)TP_MAX(width, 0), (int)TP_MAX(precision, -1), 0, ""};
  if (fill.bytes.size) style->flag = (char)fill.bytes.data[0];
  if (fill.bytes.size > 1 || (fill.bytes.size && !memchr(" +-0#", style->flag, 5))) {
    return tp_Node_fail(node, "fill must be empty, or one of ' ', '+', '-', '0' and '#'");
  }
  bool is_unsigned =
      type == TP_UINT8 || type == TP_UINT16 || type == TP_UINT32 || type == TP_UINT64;
  const char *conversion = is_unsigned ? "*" PRIu64 : "*" PRId64;
  if (is_real(type)) conversion = scientific ? "*.*e" : shortest ? "*.*g" : "*.*f";
  int flag_count = style->flag && (style->flag != '#' || is_real(type));
  snprintf(style->format, sizeof style->format, "%%%.*s%s", flag_count, &style->flag, conversion);
  return true;
}

static double widen_half(uint16_t half) {
  int exponent = half >> 10 & 31, fraction = half & 1023;
  double size = exponent == 31  ? (fraction ? __builtin_nan("") : __builtin_inf())
                : exponent == 0 ? fraction * 0x1p-24
                                : (fraction + 1024) * 0x1p-25 * (1 << exponent);
  return half >> 15 ? -size : size;
}

// Element `at`, counting each half of a complex number.
static double real_at(const tp_Tensor *input, size_t at) {
  if (input->type == TP_FLOAT16) return widen_half(((const uint16_t *)input->data)[at]);
  bool is_single = input->type == TP_FLOAT32 || input->type == TP_COMPLEX64;
  return is_single ? ((const float *)input->data)[at] : ((const double *)input->data)[at];
}

static int64_t integer_at(const tp_Tensor *input, size_t at) {
  size_t size = tp_Type_size(input->type), spare_bits = 64 - 8 * size;
  uint64_t bits = 0;
  memcpy(&bits, (const uint8_t *)input->data + at * size, TP_MIN(size, sizeof bits));
  bool is_signed = input->type == TP_INT8 || input->type == TP_INT16 || input->type == TP_INT32;
  return is_signed ? (int64_t)(bits << spare_bits) >> spare_bits : (int64_t)bits;
}

static bool append_number(tp_Node *node, const Style *style, const tp_Tensor *input, size_t at) {
  size_t room = MAX_PLAIN_BYTES + (size_t)(style->width + style->precision + 1);
  char *text = tp_Node_reserve_text(node, room);
  if (!text) return false;
  int size =
      is_real(input->type)
          ? snprintf(text, room, style->format, style->width, style->precision, real_at(input, at))
          : snprintf(text, room, style->format, style->width, integer_at(input, at));
  if (size < 0) return tp_fail_no_memory(&node->error);
  node->text.count += (size_t)size;
  return true;
}

static bool append_padded(tp_Node *node, const Style *style, tp_Span string) {
  // TensorFlow cuts a string to the precision only if it also has a width.
  if (style->width && style->precision >= 0)
    string.size = TP_MIN(string.size, (size_t)style->precision);
  size_t size = TP_MAX(string.size, (size_t)style->width);
  char *text = tp_Node_reserve_text(node, size);
  if (!text) return false;
  memset(text, ' ', size);
  tp_copy(style->flag == '-' ? text : text + size - string.size, string.data, string.size);
  node->text.count += size;
  return true;
}

static bool append_element(tp_Node *node, const Style *style, const tp_Tensor *input, size_t at) {
  switch (input->type) {
    case TP_STRING:
      return append_padded(node, style, ((const tp_Span *)input->data)[at]);
    case TP_BOOL:
      return tp_Node_append_text(node, tp_Span_of(((uint8_t *)input->data)[at] ? "true" : "false"));
    case TP_COMPLEX64:
    case TP_COMPLEX128:
      return tp_Node_append_text(node, tp_Span_of("(")) &&
             append_number(node, style, input, 2 * at) &&
             tp_Node_append_text(node, tp_Span_of(",")) &&
             append_number(node, style, input, 2 * at + 1) &&
             tp_Node_append_text(node, tp_Span_of(")"));
    default:
      return append_number(node, style, input, at);
  }
}

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  Style style = {0};
  if (!read_style(node, input->type, &style)) return false;
  tp_Span *out = tp_Node_output_like(node, 0, TP_STRING, input);
  if (!out) return false;
  // The application's locale must not change the decimal point.
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) return tp_fail_no_memory(&node->error);
  locale_t previous = uselocale(plain);
  bool ok = true;
  for (size_t i = 0; ok && i < input->count; i++) {
    size_t start = node->text.count;
    ok = append_element(node, &style, input, i);
    out[i].size = node->text.count - start;
  }
  uselocale(previous);
  freelocale(plain);
  if (ok) tp_Node_link_text(node, out, input->count);
  return ok;
}

const tp_Op tp_op_AsString = {.input_count = 1, .output_count = 1, .run = run};
