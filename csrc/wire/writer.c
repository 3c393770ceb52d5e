#include "wire/writer.h"

#include <stdlib.h>

#include "wire/varint.h"

#define MIN_CAPACITY 1000

tp_Writer tp_Writer_grown(tp_Writer writer, uint64_t extra) {
  uint64_t capacity = 2 * (uint64_t)tp_Writer_size(&writer) + extra + MIN_CAPACITY;
  tp_Writer grown = {.start = capacity <= PTRDIFF_MAX ? malloc((size_t)capacity) : NULL};
  if (grown.start) {
    grown.at = grown.end = grown.start + capacity;
    tp_Writer_bytes(&grown, tp_Writer_written(&writer));
  }
  free(writer.start);
  return grown;
}

void tp_Writer_release(tp_Writer *writer) {
  free(writer->start);
  *writer = (tp_Writer){0};
}

// Gives each 7-bit group of a value below 2^56 a byte of its own.
TP_INLINE uint64_t split_groups(uint64_t value) {
  value += 15 * (value & 0x00fffffff0000000);
  value += 3 * (value & 0x0fffc0000fffc000);
  return value + (value & 0x3f803f803f803f80);
}

// Writes a varint that ends at `end`, with no branch on lengths of up to eight. Returns its start.
TP_INLINE uint8_t *put_varint(uint8_t *end, uint64_t value) {
  if (TP_UNLIKELY(value >> 56)) {
    end[-1] = 1;
    end -= 1 + (value >> 63);
    *end = (uint8_t)(value >> 56);
    uint64_t word = split_groups(value << 8 >> 8) | TP_CONTINUATION_BITS;
    return memcpy(end - 8, &word, 8);
  }
  uint64_t groups = split_groups(value);
  unsigned unused_bits = (unsigned)__builtin_clzll(groups | 1) & 56;
  uint64_t word = groups << unused_bits | TP_CONTINUATION_BITS >> 8;
  memcpy(end - 8, &word, 8);
  return end - 8 + unused_bits / 8;
}

typedef uint64_t Pair __attribute__((vector_size(16), aligned(1), may_alias));

typedef int32_t Lanes __attribute__((vector_size(16)));
typedef uint32_t Words __attribute__((vector_size(16)));

// put_varint for the first `count` of four values below 2^28, side by side.
TP_INLINE uint8_t *put_four(uint8_t *end, const Pair *pairs, int32_t count) {
  Lanes values = (Lanes)(pairs[0] | pairs[1] << 32), sizes = {4, 4, 4, 4};
  Words words = (Words)values;
  for (int i = 0; i < 3; i++) words += words & (0xffffff80u << 8 * i);
  for (int i = 1; i <= 3; i++) {
    Lanes is_short = values < 1 << 7 * i;
    words ^= (words ^ words << 8) & (Words)is_short;
    sizes += is_short;
  }
  words |= 0x808080;
  sizes &= (Lanes){0, 2, 1, 3} < count;
  for (int i = 3; i >= 0; i--) {
    int lane = i / 2 + i % 2 * 2;
    memcpy(end - 4, &(uint32_t){words[lane]}, 4);
    end -= sizes[lane];
  }
  return end;
}

// Reads eight values, and writes the first `count`.
TP_INLINE uint8_t *put_eight(uint8_t *end, const int64_t *values, int32_t count) {
  const Pair *pairs = (const Pair *)values;
  Pair any = pairs[0] | pairs[1] | pairs[2] | pairs[3];
  uint64_t bits = any[0] | any[1];
  if (count == 8 && bits < 0x80) {  // as in masks, labels and padding
    Pair bytes = pairs[0] | pairs[1] << 16 | pairs[2] << 32 | pairs[3] << 48;
    return memcpy(end - 8, &(uint64_t){bytes[0] | bytes[1] << 8}, 8);
  }
  if (bits < 1 << 28) return put_four(put_four(end, pairs + 2, count - 4), pairs, count);
  for (int32_t i = count; i-- > 0;) end = put_varint(end, (uint64_t)values[i]);
  return end;
}

uint8_t *tp_put_varints(uint8_t *end, const int64_t *values, size_t count) {
  if (count < 8) {
    while (count) end = put_varint(end, (uint64_t)values[--count]);
    return end;
  }
  // The next list is likely to follow this one, and reading backwards hides that from the
  // processor.
  for (uintptr_t next = (uintptr_t)values + 8 * count; count >= 8; count -= 8, next += 64) {
    __builtin_prefetch((const void *)next);
    end = put_eight(end, values + count - 8, 8);
  }
  return put_eight(end, values, (int32_t)count);
}
