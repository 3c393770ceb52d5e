// The regular expressions that need no engine: a row of characters and character classes, of which
// the last may have a `+`, all perhaps in one group. `[^\w\s]`, `<br />` and `([.,!?]+)` are such.
// They match as in RE2 on any bytes, valid UTF-8 or not, in time linear in the text.
#ifndef TP_OPS_PATTERN_H
#define TP_OPS_PATTERN_H

#include "base/memory.h"

#define TP_MAX_PATTERN_CLASSES 32
#define TP_MAX_PATTERN_RANGES 96  // of code points past ASCII, in all classes
#define TP_MAX_REWRITE_BYTES 64

typedef struct {
  uint32_t first, last;
} tp_CodeRange;

typedef struct {
  uint32_t ascii[4];  // a bit a character
  // Code points past ASCII: those in these ranges of the pattern's, or if negated the others.
  uint8_t first_range, end_range;
  bool is_negated;
  bool has_all_wide;
} tp_CharacterClass;

// Plain data, with no pointers: copy it freely.
typedef struct {
  size_t class_count, range_count;
  bool repeats_last, is_group;
  tp_CharacterClass classes[TP_MAX_PATTERN_CLASSES];
  tp_CodeRange ranges[TP_MAX_PATTERN_RANGES];
} tp_Pattern;

// False if the expression is not of this kind, or is invalid.
bool tp_Pattern_compile(tp_Pattern *pattern, tp_Span expression);

// The size of the match at the start of the text, or 0 if there is none.
size_t tp_Pattern_match(const tp_Pattern *pattern, tp_Span text);

static inline bool tp_CharacterClass_has_ascii(const tp_CharacterClass *set, uint8_t byte) {
  return set->ascii[byte / 32] >> byte % 32 & 1;
}

// RE2's Replace or GlobalReplace. Also plain data.
typedef struct {
  tp_Pattern pattern;
  bool is_global;
  bool only_drops_bytes;  // exactly those of `can_start`
  bool can_start[256];
  size_t rewrite_size;
  uint16_t rewrite[TP_MAX_REWRITE_BYTES];  // bytes, and a larger number for the match
} tp_Replacer;

// False if these need RE2 itself, or are invalid.
bool tp_Replacer_compile(tp_Replacer *replacer, tp_Span expression, tp_Span rewrite,
                         bool is_global);

// Appends the result to a buffer of bytes, which the text must not lie in. False if memory ran out.
bool tp_Replacer_apply(const tp_Replacer *replacer, tp_Span text, tp_Buffer *out);

#endif
