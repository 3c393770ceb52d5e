// The bit layout of UTF-8. What counts as valid differs between RE2 and ICU, so callers decide.
#ifndef TP_OPS_UTF8_H
#define TP_OPS_UTF8_H

#include "base/base.h"

#define TP_MAX_CODE_POINT 0x10ffff

TP_INLINE bool tp_utf8_is_trail(uint8_t byte) { return (byte & 0xc0) == 0x80; }

// The size of a code point's shortest encoding.
TP_INLINE size_t tp_utf8_size(uint32_t point) {
  return 1u + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
}

// The size that a first byte announces, or 0 if no character starts with it.
TP_INLINE size_t tp_utf8_announced_size(uint8_t lead) {
  return lead < 0x80   ? 1
         : lead < 0xc2 ? 0
         : lead < 0xe0 ? 2
         : lead < 0xf0 ? 3
         : lead < 0xf5 ? 4
                       : 0;
}

// Reads a first byte and all the bytes that it announces, and returns their size, or else 0. The
// result may be overlong, a surrogate or past TP_MAX_CODE_POINT.
static inline size_t tp_utf8_read(tp_Span text, uint32_t *point) {
  size_t size = text.size ? tp_utf8_announced_size(text.data[0]) : 0;
  if (size == 0 || size > text.size) return 0;
  *point = text.data[0] & (size == 1 ? 0x7fu : 0x7fu >> size);
  for (size_t i = 1; i < size; i++) {
    if (!tp_utf8_is_trail(text.data[i])) return 0;
    *point = *point << 6 | (text.data[i] & 0x3f);
  }
  return size;
}

// Whether what tp_utf8_read gave is a code point in its shortest form. Surrogates pass.
TP_INLINE bool tp_utf8_is_shortest(uint32_t point, size_t size) {
  return size == tp_utf8_size(point) && point <= TP_MAX_CODE_POINT;
}

#endif
