// Compiler hints, unaligned loads, spans and the stated limits.
#ifndef TP_BASE_BASE_H
#define TP_BASE_BASE_H

#include <string.h>

#include "tflite_parse.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wire words are read as native words");

#define TP_INLINE static inline __attribute__((always_inline))
#define TP_NOINLINE __attribute__((noinline))
#define TP_COLD __attribute__((cold, noinline))
#define TP_PRINTF(format_at) __attribute__((format(printf, format_at, format_at + 1)))
#define TP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TP_MAX(a, b) ((a) > (b) ? (a) : (b))

// Checks a contract between our own functions, in the builds that have AddressSanitizer.
#if defined(__has_feature)
#define TP_HAS_ASSERTS __has_feature(address_sanitizer)
#elif defined(__SANITIZE_ADDRESS__)
#define TP_HAS_ASSERTS 1
#else
#define TP_HAS_ASSERTS 0
#endif
#define TP_ASSERT(condition) (TP_HAS_ASSERTS && !(condition) ? __builtin_trap() : (void)0)

#define TP_MAX_RECORD_BYTES 0x7fffffff  // protobuf's own limit
#define TP_MAX_GROUP_DEPTH 100          // protobuf's own limit
#define TP_MAX_RANK 32                  // NumPy 1's limit

// The outputs of one call may take this much, plus TP_OUTPUT_GROWTH bytes for each byte of input.
// Stored values alone never grow faster: a one-byte varint becomes an int64 and three indices.
#ifndef TP_OUTPUT_ALLOWANCE
#define TP_OUTPUT_ALLOWANCE ((uint64_t)1 << 31)
#endif
#define TP_OUTPUT_GROWTH 32

#define TP_DEFINE_LOAD(bits)                               \
  TP_INLINE uint##bits##_t tp_load##bits(const void *at) { \
    uint##bits##_t word;                                   \
    memcpy(&word, at, sizeof word);                        \
    return word;                                           \
  }
TP_DEFINE_LOAD(16)
TP_DEFINE_LOAD(32)
TP_DEFINE_LOAD(64)

// Up to eight bytes, and zeros above them.
TP_INLINE uint64_t tp_load_short(const uint8_t *at, size_t size) {
  if (size >= 4) return tp_load32(at) | (uint64_t)tp_load32(at + size - 4) << 8 * (size - 4);
  return size ? at[0] | at[size / 2] << size / 2 * 8 | at[size - 1] << 8 * (size - 1) : 0;
}

// memcpy, for which null pointers are fine when there is nothing to copy.
TP_INLINE void tp_copy(void *to, const void *from, size_t size) {
  if (size) memcpy(to, from, size);
}

TP_INLINE void tp_store_index(void *indices, bool is_int32, uint64_t index, uint64_t value) {
  if (is_int32) {
    ((int32_t *)indices)[index] = (int32_t)value;
  } else {
    ((int64_t *)indices)[index] = (int64_t)value;
  }
}

TP_INLINE uint64_t tp_saturating_multiply(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

// The product of non-negative dimensions, or UINT64_MAX.
static inline uint64_t tp_element_count(const int64_t *dims, size_t rank) {
  uint64_t count = 1;
  for (size_t i = 0; i < rank; i++) count = tp_saturating_multiply(count, (uint64_t)dims[i]);
  return count;
}

TP_INLINE uint64_t tp_output_limit(uint64_t input_bytes) {
  return TP_MIN(TP_OUTPUT_ALLOWANCE + TP_OUTPUT_GROWTH * input_bytes, (uint64_t)PTRDIFF_MAX);
}

#define TP_NO_KEY ((tp_Span){NULL, 0})

static inline tp_Span tp_Span_of(const char *text) {
  return (tp_Span){(const uint8_t *)text, strlen(text)};
}

static inline bool tp_Span_equals(tp_Span a, tp_Span b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// Orders as memcmp, a prefix first.
int tp_Span_compare(tp_Span a, tp_Span b);

// Bytes in one element (for strings, in one tp_Span), or 0 for a type that we don't handle.
size_t tp_Type_size(tp_Type type);
const char *tp_Type_name(tp_Type type);

// Repeats one element of `size` bytes.
void tp_fill(void *to, const void *element, size_t size, size_t count);

#endif
