// Reading a tensor's numbers, whatever their type, in order to print them.
#ifndef TP_OPS_STRING_NUMBERS_H
#define TP_OPS_STRING_NUMBERS_H

#include "ops/half.h"
#include "ops/op.h"
#include "ops/text.h"

static inline bool tp_is_real(tp_Type type) {
  return type == TP_FLOAT16 || type == TP_FLOAT32 || type == TP_FLOAT64 || type == TP_COMPLEX64 ||
         type == TP_COMPLEX128;
}

// Element `at`, counting each half of a complex number.
static inline double tp_real_at(const tp_Tensor *input, size_t at) {
  if (input->type == TP_FLOAT16) return tp_half_to_float(((const uint16_t *)input->data)[at]);
  bool is_single = input->type == TP_FLOAT32 || input->type == TP_COMPLEX64;
  return is_single ? ((const float *)input->data)[at] : ((const double *)input->data)[at];
}

static inline int64_t tp_integer_at(const tp_Tensor *input, size_t at) {
  size_t size = tp_Type_size(input->type), spare_bits = 64 - 8 * size;
  uint64_t bits = 0;
  memcpy(&bits, (const uint8_t *)input->data + at * size, TP_MIN(size, sizeof bits));
  bool is_signed = input->type == TP_INT8 || input->type == TP_INT16 || input->type == TP_INT32;
  return is_signed ? (int64_t)(bits << spare_bits) >> spare_bits : (int64_t)bits;
}

static inline bool tp_is_unsigned(tp_Type type) {
  return type == TP_UINT8 || type == TP_UINT16 || type == TP_UINT32 || type == TP_UINT64;
}

static inline size_t tp_format_integer_at(const tp_Tensor *input, size_t at, uint8_t *out) {
  int64_t value = tp_integer_at(input, at);
  return input->type == TP_UINT64 ? tp_format_uint64((uint64_t)value, out)
                                  : tp_format_int64(value, out);
}

#endif
