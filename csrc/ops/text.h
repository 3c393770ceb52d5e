// Steps on text that several groups of ops share. None of them allocates, or depends on a locale.
#ifndef TP_OPS_TEXT_H
#define TP_OPS_TEXT_H

#include "base/base.h"

// Space, tab, line feed, vertical tab, form feed or carriage return.
TP_INLINE bool tp_is_space(uint8_t byte) { return byte == ' ' || (uint8_t)(byte - '\t') < 5; }

TP_INLINE bool tp_is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

// What follows the first `size` bytes, which must be there.
TP_INLINE tp_Span tp_Span_after(tp_Span text, size_t size) {
  return size ? (tp_Span){text.data + size, text.size - size} : text;
}

bool tp_is_ascii(tp_Span text);

// These change only A to Z, or a to z. `out` has room for the text, and may be the text itself.
void tp_lower_ascii(tp_Span text, uint8_t *out);
void tp_upper_ascii(tp_Span text, uint8_t *out);

// The text without whitespace at either end.
tp_Span tp_strip(tp_Span text);

// The tokens of one string, as StringSplitV2 cuts them.
typedef struct {
  tp_Span rest;
  tp_Span separator;    // empty for runs of whitespace
  int64_t splits_left;  // negative for no limit
  bool is_done;
} tp_Splitter;

TP_INLINE tp_Splitter tp_Splitter_over(tp_Span text, tp_Span separator, int64_t max_splits) {
  return (tp_Splitter){text, separator, max_splits, false};
}

// Writes up to `room` more tokens, which point into the text, and returns how many. Fewer than
// `room` means that there are no more. A text of n bytes has at most n + 1.
size_t tp_Splitter_read(tp_Splitter *splitter, tp_Span *tokens, size_t room);

#define TP_MAX_DECIMAL_BYTES 20

// These write a number as "%d" does, in at most TP_MAX_DECIMAL_BYTES, and return its size.
size_t tp_format_int64(int64_t number, uint8_t *out);
size_t tp_format_uint64(uint64_t number, uint8_t *out);

#endif
