// IEEE 754 half precision, held as its 16 bits. Not every compiler and CPU has a type for it.
#ifndef TP_OPS_HALF_H
#define TP_OPS_HALF_H

#include "base/base.h"

TP_INLINE float tp_float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// Exact, without a branch, and right even where the CPU flushes subnormal floats to zero.
TP_INLINE float tp_half_to_float(uint16_t half) {
  const uint32_t rebias = (127 - 15) << 23;
  uint32_t magnitude = half & 0x7fffu, sign = (uint32_t)(half & 0x8000u) << 16;
  uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 * rebias : rebias);
  float subnormal = (float)(int32_t)magnitude * 0x1p-24f;
  return tp_float_from_bits(sign | (magnitude < 0x400 ? tp_load32(&subnormal) : normal));
}

// Rounds to the nearest, and ties to even.
static inline uint16_t tp_float_to_half(float value) {
  uint32_t bits = tp_load32(&value), sign = bits >> 16 & 0x8000, magnitude = bits & 0x7fffffff;
  if (magnitude > 0x7f800000) return (uint16_t)(sign | 0x7e00);         // NaN
  if (magnitude >= (127 + 16) << 23) return (uint16_t)(sign | 0x7c00);  // infinity
  if (magnitude < (127 - 14) << 23) {
    // Floats from 0.5 on are as far apart as subnormal halves, so the addition rounds for us.
    float shifted = tp_float_from_bits(magnitude) + 0.5f;
    return (uint16_t)(sign | (tp_load32(&shifted) & 0x7ff));
  }
  uint32_t rounded = magnitude + 0xfff + (magnitude >> 13 & 1);
  return (uint16_t)(sign | (rounded - ((127 - 15) << 23)) >> 13);
}

#endif
