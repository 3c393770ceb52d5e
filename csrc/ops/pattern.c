#include "ops/pattern.h"

#include "ops/text.h"
#include "ops/utf8.h"

#define THE_MATCH 256  // in a rewrite

// The size of the text's first character if the class has it, or else 0.
static size_t match_class(const tp_Pattern *pattern, const tp_CharacterClass *set, tp_Span text) {
  uint32_t point;
  size_t size = tp_utf8_read(text, &point);
  if (size <= 1) return size && tp_CharacterClass_has_ascii(set, text.data[0]);
  // For a class with every code point past ASCII, RE2 lets overlong and too large ones pass.
  if (set->has_all_wide) return size;
  if (!tp_utf8_is_shortest(point, size)) return 0;
  bool is_listed = false;
  for (size_t i = set->first_range; i < set->end_range; i++) {
    is_listed |= point >= pattern->ranges[i].first && point <= pattern->ranges[i].last;
  }
  return is_listed != set->is_negated ? size : 0;
}

size_t tp_Pattern_match(const tp_Pattern *pattern, tp_Span text) {
  size_t at = 0;
  for (size_t i = 0; i < pattern->class_count || pattern->repeats_last; i++) {
    const tp_CharacterClass *set = &pattern->classes[TP_MIN(i, pattern->class_count - 1)];
    size_t size = match_class(pattern, set, tp_Span_after(text, at));
    if (!size) return i < pattern->class_count ? 0 : at;
    at += size;
  }
  return at;
}

static bool compile_rewrite(tp_Replacer *replacer, tp_Span rewrite) {
  if (rewrite.size > TP_MAX_REWRITE_BYTES) return false;
  replacer->rewrite_size = 0;
  for (size_t i = 0; i < rewrite.size; i++) {
    uint16_t item = rewrite.data[i];
    if (item == '\\') {
      item = ++i < rewrite.size ? rewrite.data[i] : 0;
      if (item == '0' || (item == '1' && replacer->pattern.is_group)) item = THE_MATCH;
      if (item != THE_MATCH && item != '\\') return false;
    }
    replacer->rewrite[replacer->rewrite_size++] = item;
  }
  return true;
}

bool tp_Replacer_compile(tp_Replacer *replacer, tp_Span expression, tp_Span rewrite,
                         bool is_global) {
  tp_Pattern *pattern = &replacer->pattern;
  if (!tp_Pattern_compile(pattern, expression) || !compile_rewrite(replacer, rewrite)) return false;
  const tp_CharacterClass *first = &pattern->classes[0];
  bool has_wide = first->is_negated || first->first_range < first->end_range;
  for (size_t byte = 0; byte < 256; byte++) {
    replacer->can_start[byte] =
        byte < 0x80 ? tp_CharacterClass_has_ascii(first, (uint8_t)byte) : has_wide;
  }
  replacer->is_global = is_global;
  replacer->only_drops_bytes = is_global && !rewrite.size && pattern->class_count == 1 && !has_wide;
  return true;
}

static void drop_bytes(const bool *is_dropped, tp_Span text, tp_Buffer *out) {
  uint8_t *to = tp_Buffer_end(out, 1);
  size_t count = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = to[count] = text.data[i];
    count += !is_dropped[byte];
  }
  out->count += count;
}

static bool append(tp_Buffer *out, const uint8_t *bytes, size_t size) {
  return tp_Buffer_append(out, bytes, size, 1);
}

static bool append_rewrite(const tp_Replacer *replacer, tp_Span match, tp_Buffer *out) {
  for (size_t i = 0; i < replacer->rewrite_size; i++) {
    uint8_t byte = (uint8_t)replacer->rewrite[i];
    bool is_match = replacer->rewrite[i] == THE_MATCH;
    if (!(is_match ? append(out, match.data, match.size) : append(out, &byte, 1))) return false;
  }
  return true;
}

bool tp_Replacer_apply(const tp_Replacer *replacer, tp_Span text, tp_Buffer *out) {
  if (replacer->only_drops_bytes) {
    if (!tp_Buffer_reserve(out, text.size, 1)) return false;
    drop_bytes(replacer->can_start, text, out);
    return true;
  }
  for (size_t at = 0; at < text.size;) {
    size_t size = replacer->can_start[text.data[at]]
                      ? tp_Pattern_match(&replacer->pattern, tp_Span_after(text, at))
                      : 0;
    if (!size) {
      at++;
      continue;
    }
    tp_Span match = {text.data + at, size};
    if (!append(out, text.data, at) || !append_rewrite(replacer, match, out)) return false;
    text = tp_Span_after(text, at + size);
    at = replacer->is_global ? 0 : text.size;
  }
  return append(out, text.data, text.size);
}
