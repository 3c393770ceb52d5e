#include "wire/writer.h"

#include <stdlib.h>

#include "wire/varint.h"

#define MIN_CAPACITY 1000

bool tp_Writer_grow(tp_Writer *writer, uint64_t extra) {
  size_t size = tp_Writer_size(writer);
  uint64_t capacity = 2 * (uint64_t)size + extra + MIN_CAPACITY;
  uint8_t *start = capacity <= PTRDIFF_MAX ? malloc((size_t)capacity) : NULL;
  if (!start) return false;
  tp_Writer grown = {start, start + capacity, start + capacity};
  tp_Writer_bytes(&grown, tp_Writer_written(writer));
  free(writer->start);
  *writer = grown;
  return true;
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

// Masks, labels and padding are runs of one-byte varints, which go eight to a word.
TP_INLINE uint8_t *put_eight(uint8_t *end, const int64_t *values) {
  const Pair *pairs = (const Pair *)values;
  Pair any = pairs[0] | pairs[1] | pairs[2] | pairs[3];
  if ((any[0] | any[1]) < 0x80) {
    Pair bytes = pairs[0] | pairs[1] << 16 | pairs[2] << 32 | pairs[3] << 48;
    return memcpy(end - 8, &(uint64_t){bytes[0] | bytes[1] << 8}, 8);
  }
  for (size_t i = 8; i-- > 0;) end = put_varint(end, (uint64_t)values[i]);
  return end;
}

void tp_Writer_varints(tp_Writer *writer, const int64_t *values, size_t count) {
  uint8_t *at = writer->at;
  for (; count >= 8; count -= 8) at = put_eight(at, values + count - 8);
  while (count) at = put_varint(at, (uint64_t)values[--count]);
  writer->at = at;
}
