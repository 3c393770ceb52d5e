#include "base/platform.h"
#include "ops/numbers.h"
#include "ops/string_op.h"
#include "ops/text.h"

#define MAX_DIGITS 4096      // for the width and for the precision
#define MAX_PLAIN_BYTES 330  // the largest double, with its sign and six decimals

typedef struct {
  int width;
  int precision;  // negative if not given
  char flag;
  char format[12];  // built from checked pieces; the model's text never reaches printf
} Style;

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
  if (!tp_is_floating(type) && type != TP_STRING && (scientific || shortest || precision >= 0)) {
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
  if (tp_is_floating(type)) conversion = scientific ? "*.*e" : shortest ? "*.*g" : "*.*f";
  int flag_count = style->flag && (style->flag != '#' || tp_is_floating(type));
  snprintf(style->format, sizeof style->format, "%%%.*s%s", flag_count, &style->flag, conversion);
  return true;
}

static bool append_number(tp_Node *node, const Style *style, const tp_Tensor *input, size_t at) {
  size_t room = MAX_PLAIN_BYTES + (size_t)(style->width + style->precision + 1);
  char *text = tp_Node_reserve_text(node, room);
  if (!text) return false;
  tp_Number number;
  tp_widen(input->type, input->data, at, 1, &number);
  int size;
  if (tp_is_floating(input->type)) {
    size = snprintf(text, room, style->format, style->width, style->precision, number.real);
  } else if (style->width || style->flag || input->type == TP_UINT64) {
    size = snprintf(text, room, style->format, style->width, number.integer);
  } else {
    size = (int)tp_format_int64(number.integer, (uint8_t *)text);
  }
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
  tp_PlainLocale locale;
  if (!tp_PlainLocale_enter(&locale)) return tp_fail_no_memory(&node->error);
  bool ok = true;
  for (size_t i = 0; ok && i < input->count; i++) {
    size_t start = node->text.count;
    ok = append_element(node, &style, input, i) && tp_Node_limit_text(node, node->text.count);
    out[i].size = node->text.count - start;
  }
  tp_PlainLocale_leave(&locale);
  if (ok) tp_Node_link_text(node, out, input->count);
  return ok;
}

const tp_Op tp_op_AsString = {TP_OP(1, 1, run)};
