#include "base/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

static bool always(void) { return true; }

#if defined(__x86_64__)
static bool has_avx2(void) {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

static bool has_avx512(void) {
  return has_avx2() && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
}
#elif defined(__aarch64__)
static bool has_crc(void) {
#if defined(__linux__)
  return getauxval(AT_HWCAP) & HWCAP_CRC32;
#else
  return false;
#endif
}
#endif

static const tp_Cpu kVariants[] = {
#if defined(__x86_64__)
    {"avx512", has_avx512, &tp_varints_avx512, tp_crc32c_hardware},
    {"avx2", has_avx2, &tp_varints_avx2, tp_crc32c_hardware},
#elif defined(__aarch64__)
    {"neon-crc", has_crc, &tp_varints_neon, tp_crc32c_hardware},
    {"neon", always, &tp_varints_neon, tp_crc32c_portable},
#endif
    {"portable", always, &tp_varints_portable, tp_crc32c_portable},
};

static _Atomic(const tp_Cpu *) selected;

const tp_Cpu *tp_cpu_variant(size_t index) {
  for (size_t i = 0; i < TP_COUNT_OF(kVariants); i++) {
    if (kVariants[i].is_supported() && index-- == 0) return &kVariants[i];
  }
  return NULL;
}

bool tp_cpu_select(const char *name) {
  const tp_Cpu *variant;
  for (size_t i = 0; (variant = tp_cpu_variant(i)); i++) {
    if (strcmp(variant->name, name) == 0) {
      selected = variant;
      return true;
    }
  }
  return false;
}

const tp_Cpu *tp_cpu(void) {
  if (TP_UNLIKELY(!selected)) {
    const char *name = getenv("TFLITE_PARSE_CPU");
    if (!name || !tp_cpu_select(name)) selected = tp_cpu_variant(0);
  }
  return selected;
}
