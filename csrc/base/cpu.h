// What the processor can do, and which of that to use.
#ifndef TP_BASE_CPU_H
#define TP_BASE_CPU_H

#include "base/base.h"

enum {
  TP_CPU_CRC32C = 1,  // SSE4.2, or Arm's CRC extension
  TP_CPU_AVX2 = 2,    // with BMI1, BMI2, LZCNT, POPCNT, and all of SSE and AVX
  TP_CPU_AVX512 = 4,  // F, BW, VL, VBMI and VBMI2
  TP_CPU_NEON = 8,
};

// A variant: a named set of features that code may use.
typedef struct {
  const char *name;
  unsigned features;
} tp_Cpu;

// The variant in use: the one that TFLITE_PARSE_CPU names, or else the best.
const tp_Cpu *tp_cpu(void);

// Fails if TFLITE_PARSE_CPU names no variant that this machine has.
bool tp_cpu_check(tp_Error *error);

// The variants that this machine has, best first; NULL past the last, which is "portable".
const tp_Cpu *tp_cpu_variant(size_t index);

// Switches every later call to a variant. Returns false if this machine lacks it.
bool tp_cpu_select(const char *name);

#endif
