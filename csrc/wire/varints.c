#include "wire/varints.h"

#include "base/cpu.h"

const tp_Varints *tp_varints(void) {
#if defined(__x86_64__)
  if (tp_cpu()->features & TP_CPU_AVX512) return &tp_varints_avx512;
  if (tp_cpu()->features & TP_CPU_AVX2) return &tp_varints_avx2;
#elif defined(__aarch64__)
  if (tp_cpu()->features & TP_CPU_NEON) return &tp_varints_neon;
#endif
  return &tp_varints_portable;
}
