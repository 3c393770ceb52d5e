#include "ops/decimal.h"

#include <stdlib.h>

#include "base/platform.h"
#include "ops/text.h"

#define MAX_SHORT_BYTES 19  // whose digits fit in 64 bits

bool tp_can_parse_as(tp_Type type) {
  return type == TP_FLOAT32 || type == TP_FLOAT64 || type == TP_INT32 || type == TP_INT64 ||
         type == TP_UINT32 || type == TP_UINT64;
}

static bool take_sign(tp_Span *text) {
  bool is_negative = text->size && text->data[0] == '-';
  *text = tp_Span_after(*text, is_negative || (text->size && text->data[0] == '+'));
  return is_negative;
}

static bool parse_integer(tp_Span text, tp_Type type, void *out) {
  bool is_negative = take_sign(&text), is_signed = type == TP_INT32 || type == TP_INT64;
  if (!text.size || (is_negative && !is_signed)) return false;
  uint64_t value = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (!tp_is_digit(text.data[i]) || __builtin_mul_overflow(value, 10u, &value) ||
        __builtin_add_overflow(value, text.data[i] & 15u, &value)) {
      return false;
    }
  }
  bool is_narrow = type == TP_INT32 || type == TP_UINT32;
  tp_store_index(out, is_narrow, 0, is_negative ? -value : value);
  return value <= ((is_narrow ? UINT32_MAX : UINT64_MAX) >> is_signed) + is_negative;
}

// Whether a few units in a double's last place could change the float that it rounds to.
static bool is_near_tie(double value) {
  uint64_t dropped_bits = tp_load64(&value) & ((1u << 29) - 1);
  return dropped_bits - ((1u << 28) - 4) <= 8;
}

// One division rounds rightly if the digits are exact as a double, and is else off by very little.
static bool parse_short_real(tp_Span text, tp_Type type, void *out) {
  bool is_negative = take_sign(&text), has_point = false;
  uint64_t digits = 0, scale = 1;
  if (text.size > MAX_SHORT_BYTES) return false;
  for (size_t i = 0; i < text.size; i++) {
    if (tp_is_digit(text.data[i])) {
      digits = digits * 10 + (text.data[i] & 15);
      if (has_point) scale *= 10;
    } else if (text.data[i] == '.' && !has_point) {
      has_point = true;
    } else {
      return false;
    }
  }
  double value = (double)digits / (is_negative ? -(double)scale : (double)scale);
  if (type == TP_FLOAT32) *(float *)out = (float)value;
  if (type == TP_FLOAT64) *(double *)out = value;
  return text.size > has_point && (type == TP_FLOAT32 ? !is_near_tie(value) : digits >> 53 == 0);
}

static tp_Status parse_any_real(tp_Span text, tp_Type type, void *out) {
  tp_PlainLocale locale;
  char *copy = malloc(text.size + 1), *end = NULL;
  if (!copy || !tp_PlainLocale_enter(&locale)) {
    free(copy);
    return TP_NO_MEMORY;
  }
  tp_copy(copy, text.data, text.size);
  copy[text.size] = 0;
  if (type == TP_FLOAT32) *(float *)out = strtof(copy, &end);
  if (type == TP_FLOAT64) *(double *)out = strtod(copy, &end);
  bool is_whole = text.size && end == copy + text.size;
  tp_PlainLocale_leave(&locale);
  free(copy);
  return is_whole ? TP_OK : TP_BAD_RECORD;
}

tp_Status tp_parse_number(tp_Span text, tp_Type type, void *out) {
  text = tp_strip(text);
  if (type != TP_FLOAT32 && type != TP_FLOAT64) {
    return parse_integer(text, type, out) ? TP_OK : TP_BAD_RECORD;
  }
  return parse_short_real(text, type, out) ? TP_OK : parse_any_real(text, type, out);
}
