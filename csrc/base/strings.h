// Laying strings end to end, and telling them apart quickly.
#ifndef TP_BASE_STRINGS_H
#define TP_BASE_STRINGS_H

#include "base/base.h"

uint64_t tp_total_size(const tp_Span *strings, size_t count);

// Copies the strings to `out`, which has room for exactly their `total` size. `source`, which may
// be empty, is readable memory that most of them lie in: there a short copy needs no branch.
void tp_concatenate(const tp_Span *strings, size_t count, tp_Span source, uint8_t *out,
                    size_t total);

// Its top bits depend on both words.
TP_INLINE uint64_t tp_mix(uint64_t a, uint64_t b) {
  return a * 0x9e3779b97f4a7c15 + (b ^ b >> 32) * 0xd6e8feb86659fd93;
}

// Of a string's size and its first and last eight bytes: for caches, where a collision is only a
// miss. Use the top bits.
TP_INLINE uint64_t tp_quick_hash(tp_Span string) {
  size_t size = string.size;
  uint64_t head = size >= 8 ? tp_load64(string.data) : tp_load_short(string.data, size);
  uint64_t tail = size >= 8 ? tp_load64(string.data + size - 8) : 0;
  return tp_mix(head + size, tail);
}

#endif
