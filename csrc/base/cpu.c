#include "base/cpu.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

#define VARIABLE "TFLITE_PARSE_CPU"

#if defined(__x86_64__)
#include <cpuid.h>

// The bits of XCR0 that say that the system saves these registers.
#define SAVES_YMM 0x06u
#define SAVES_ZMM 0xe6u

typedef struct {
  unsigned a, b, c, d;
} Leaf;

static Leaf read_leaf(unsigned number) {
  Leaf leaf = {0};  // as an absent one stays
  __get_cpuid_count(number, 0, &leaf.a, &leaf.b, &leaf.c, &leaf.d);
  return leaf;
}

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static unsigned detect_features(void) {
  Leaf basic = read_leaf(1), vector = read_leaf(7), extended = read_leaf(0x80000001);
  unsigned saved = 0;
  if (basic.c & bit_OSXSAVE) __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  bool crc = has_all(basic.c, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2);
  bool avx2 = crc && has_all(saved, SAVES_YMM) && has_all(basic.c, bit_AVX | bit_POPCNT) &&
              has_all(vector.b, bit_AVX2 | bit_BMI | bit_BMI2) && has_all(extended.c, bit_LZCNT);
  bool avx512 = avx2 && has_all(saved, SAVES_ZMM) &&
                has_all(vector.b, bit_AVX512F | bit_AVX512BW | bit_AVX512VL) &&
                has_all(vector.c, bit_AVX512VBMI | bit_AVX512VBMI2);
  return (crc ? TP_CPU_CRC32C : 0) | (avx2 ? TP_CPU_AVX2 : 0) | (avx512 ? TP_CPU_AVX512 : 0);
}
#elif defined(__aarch64__) && defined(__ARM_FEATURE_CRC32)  // as on every Mac
static unsigned detect_features(void) { return TP_CPU_NEON | TP_CPU_CRC32C; }
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
static unsigned detect_features(void) {
  return TP_CPU_NEON | (getauxval(AT_HWCAP) & HWCAP_CRC32 ? TP_CPU_CRC32C : 0);
}
#elif defined(__aarch64__)
static unsigned detect_features(void) { return TP_CPU_NEON; }
#else
static unsigned detect_features(void) { return 0; }
#endif

static const tp_Cpu kVariants[] = {
#if defined(__x86_64__)
    {"avx512", TP_CPU_AVX512 | TP_CPU_AVX2 | TP_CPU_CRC32C},
    {"avx2", TP_CPU_AVX2 | TP_CPU_CRC32C},
#elif defined(__aarch64__)
    {"neon-crc", TP_CPU_NEON | TP_CPU_CRC32C},
    {"neon", TP_CPU_NEON},
#endif
    {"portable", 0},
};

static _Atomic(const tp_Cpu *) selected;
static atomic_bool is_misnamed;

const tp_Cpu *tp_cpu_variant(size_t index) {
  static atomic_int known = -1;  // under a hypervisor, each CPUID takes microseconds
  if (known < 0) known = (int)detect_features();
  for (size_t i = 0; i < TP_COUNT_OF(kVariants); i++) {
    if (!(kVariants[i].features & ~known) && index-- == 0) return &kVariants[i];
  }
  return NULL;
}

bool tp_cpu_select(const char *name) {
  const tp_Cpu *variant;
  for (size_t i = 0; (variant = tp_cpu_variant(i)); i++) {
    if (strcmp(variant->name, name) == 0) {
      selected = variant;
      is_misnamed = false;
      return true;
    }
  }
  return false;
}

const tp_Cpu *tp_cpu(void) {
  if (TP_UNLIKELY(!selected)) {
    const char *name = getenv(VARIABLE);
    bool is_named = name && *name;
    if (!is_named || !tp_cpu_select(name)) {
      is_misnamed = is_named;
      selected = tp_cpu_variant(0);
    }
  }
  return selected;
}

bool tp_cpu_check(tp_Error *error) {
  tp_cpu();
  if (!is_misnamed) return true;
  char names[64];
  const tp_Cpu *variant;
  for (size_t i = 0, used = 0; (variant = tp_cpu_variant(i)); i++)
    used += snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", variant->name);
  return tp_fail_spec(error, TP_NO_KEY, VARIABLE " must be one of these on this machine: %s",
                      names);
}
