// Reading and writing one character, as ICU does.
#ifndef TP_OPS_TEXT_ENCODINGS_H
#define TP_OPS_TEXT_ENCODINGS_H

#include "base/base.h"

#define TP_MALFORMED (-1)  // in place of a code point
#define TP_MAX_CHARACTER_BYTES 4

// The first three can also be written.
typedef enum {
  TP_UTF8,
  TP_UTF16_BE,
  TP_UTF32_BE,
  TP_UTF16_LE,
  TP_UTF32_LE,
  TP_LATIN1,
  TP_ASCII,
} tp_Encoding;

// Case and punctuation in the name do not matter.
bool tp_find_encoding(tp_Span name, tp_Encoding *encoding);

TP_INLINE bool tp_is_scalar_value(int64_t point) {
  return point >= 0 && point <= 0x10ffff && (point < 0xd800 || point > 0xdfff);
}

// Reads the first character of a text that is not empty, and returns its size.
size_t tp_read_character(tp_Encoding encoding, tp_Span text, int32_t *point);

// Returns the address after the character.
uint8_t *tp_write_character(tp_Encoding encoding, uint32_t point, uint8_t *out);

#endif
