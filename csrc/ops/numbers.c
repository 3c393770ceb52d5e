#include "ops/numbers.h"

#include <float.h>
#include <math.h>

#include "ops/half.h"

#define LARGEST_HALF 65504

bool tp_Node_expect_numbers(tp_Node *node, const tp_Tensor *input, const char *name,
                            bool must_be_ordered) {
  tp_Type type = input->type;
  return (type != TP_STRING && type != TP_BOOL && !(must_be_ordered && tp_is_complex(type))) ||
         tp_Node_fail(node, "%s cannot be %s", name, tp_Type_name(type));
}

#define WIDEN(Stored, member, convert)                                                          \
  for (size_t i = 0; i < count; i++) to[i].member = convert(((const Stored *)from)[first + i]); \
  return

void tp_widen(tp_Type type, const void *from, size_t first, size_t count, tp_Number *to) {
  switch (type) {
    case TP_FLOAT32:
    case TP_COMPLEX64:
      WIDEN(float, real, (double));
    case TP_FLOAT16:
      WIDEN(uint16_t, real, tp_half_to_float);
    case TP_INT8:
      WIDEN(int8_t, integer, (int64_t));
    case TP_BOOL:
    case TP_UINT8:
      WIDEN(uint8_t, integer, (int64_t));
    case TP_INT16:
      WIDEN(int16_t, integer, (int64_t));
    case TP_UINT16:
      WIDEN(uint16_t, integer, (int64_t));
    case TP_INT32:
      WIDEN(int32_t, integer, (int64_t));
    case TP_UINT32:
      WIDEN(uint32_t, integer, (int64_t));
    default:
      tp_copy(to, (const tp_Number *)from + first, count * sizeof *to);
  }
}

#define NARROW(Stored, value)                                                     \
  for (size_t i = 0; i < count; i++) ((Stored *)to)[first + i] = (Stored)(value); \
  return

void tp_narrow(tp_Type type, const tp_Number *from, size_t count, void *to, size_t first) {
  switch (type) {
    case TP_FLOAT32:
    case TP_COMPLEX64:
      NARROW(float, from[i].real);
    case TP_FLOAT16:
      NARROW(uint16_t, tp_float_to_half((float)from[i].real));
    case TP_BOOL:
    case TP_INT8:
    case TP_UINT8:
      NARROW(uint8_t, from[i].bits);
    case TP_INT16:
    case TP_UINT16:
      NARROW(uint16_t, from[i].bits);
    case TP_INT32:
    case TP_UINT32:
      NARROW(uint32_t, from[i].bits);
    default:
      tp_copy((tp_Number *)to + first, from, count * sizeof *from);
  }
}

tp_Number *tp_Node_widen(tp_Node *node, const tp_Tensor *tensor) {
  size_t count = tensor->count * tp_parts(tensor->type);
  tp_Number *numbers = tp_Node_scratch(node, count, sizeof *numbers);
  if (numbers) tp_widen(tensor->type, tensor->data, 0, count, numbers);
  return numbers;
}

double tp_round_to(tp_Type type, double real) {
  if (type == TP_FLOAT16) return tp_half_to_float(tp_float_to_half((float)real));
  return type == TP_FLOAT32 ? (float)real : real;
}

static tp_Number farthest(tp_Type type, bool is_lowest) {
  if (tp_is_floating(type)) {
    double largest = type == TP_FLOAT16 ? LARGEST_HALF : type == TP_FLOAT32 ? FLT_MAX : DBL_MAX;
    return (tp_Number){.real = is_lowest ? -largest : largest};
  }
  bool is_signed = type == TP_INT8 || type == TP_INT16 || type == TP_INT32 || type == TP_INT64;
  uint64_t largest = UINT64_MAX >> (64 - 8 * tp_Type_size(type) + is_signed);
  return (tp_Number){.bits = !is_lowest ? largest : is_signed ? ~largest : 0};
}

void tp_start_totals(tp_Type type, tp_Reduction reduction, tp_Number *totals, size_t count) {
  memset(totals, 0, count * sizeof *totals);
  if (reduction == TP_SUM) return;
  tp_Number start = tp_is_floating(type) ? (tp_Number){.real = 1} : (tp_Number){.integer = 1};
  if (reduction != TP_PRODUCT) start = farthest(type, reduction == TP_LARGEST);
  for (size_t i = 0; i < count; i += tp_parts(type)) totals[i] = start;
}

static void multiply(tp_Type type, tp_Number *totals, const tp_Number *values, size_t count) {
  if (tp_is_complex(type)) {
    for (size_t i = 0; i < count; i += 2) {
      double real = totals[i].real, imaginary = totals[i + 1].real;
      totals[i].real = real * values[i].real - imaginary * values[i + 1].real;
      totals[i + 1].real = real * values[i + 1].real + imaginary * values[i].real;
    }
  } else if (tp_is_floating(type)) {
    for (size_t i = 0; i < count; i++) totals[i].real *= values[i].real;
  } else {
    for (size_t i = 0; i < count; i++) totals[i].bits *= values[i].bits;
  }
}

static void keep_extremes(tp_Type type, bool is_largest, tp_Number *totals, const tp_Number *values,
                          size_t count) {
  for (size_t i = 0; i < count; i++) {
    bool is_farther = is_largest ? tp_is_less(type, totals[i], values[i])
                                 : tp_is_less(type, values[i], totals[i]);
    if (is_farther || (tp_is_floating(type) && isnan(values[i].real))) totals[i] = values[i];
  }
}

void tp_reduce(tp_Type type, tp_Reduction reduction, tp_Number *totals, const tp_Number *values,
               size_t count) {
  if (reduction == TP_PRODUCT) {
    multiply(type, totals, values, count);
  } else if (reduction != TP_SUM) {
    keep_extremes(type, reduction == TP_LARGEST, totals, values, count);
  } else if (tp_is_floating(type)) {
    for (size_t i = 0; i < count; i++) totals[i].real += values[i].real;
  } else {
    for (size_t i = 0; i < count; i++) totals[i].bits += values[i].bits;
  }
}

void tp_divide_totals(tp_Type type, tp_Number *totals, size_t count, size_t terms) {
  if (tp_is_floating(type)) {
    for (size_t i = 0; i < count; i++) totals[i].real /= (double)terms;
  } else if (type == TP_UINT64) {
    for (size_t i = 0; terms && i < count; i++) totals[i].bits /= terms;
  } else {
    for (size_t i = 0; terms && i < count; i++) totals[i].integer /= (int64_t)terms;
  }
}
