#include "ops/text.h"

#define EACH_BYTE(byte) (0x0101010101010101u * (uint64_t)(byte))

bool tp_is_ascii(tp_Span text) {
  uint64_t seen = 0;
  size_t at = 0;
  for (; text.size - at >= 8; at += 8) seen |= tp_load64(text.data + at);
  for (; at < text.size; at++) seen |= text.data[at];
  return !(seen & EACH_BYTE(0x80));
}

// Flips the case of the 26 letters from `first` on. No sum of seven-bit values carries out of its
// byte, so each byte's top bit compares that byte alone.
TP_INLINE uint64_t flip_word(uint64_t word, uint8_t first) {
  uint64_t low = word & EACH_BYTE(0x7f);
  uint64_t from_first = low + EACH_BYTE(0x80 - first), past_last = from_first - EACH_BYTE(26);
  return word ^ (from_first & ~past_last & ~word & EACH_BYTE(0x80)) >> 2;
}

static void flip_case(tp_Span text, uint8_t first, uint8_t *out) {
  size_t at = 0;
  for (; text.size - at >= 8; at += 8) {
    uint64_t word = flip_word(tp_load64(text.data + at), first);
    memcpy(out + at, &word, sizeof word);
  }
  for (; at < text.size; at++) out[at] = (uint8_t)flip_word(text.data[at], first);
}

void tp_lower_ascii(tp_Span text, uint8_t *out) { flip_case(text, 'A', out); }
void tp_upper_ascii(tp_Span text, uint8_t *out) { flip_case(text, 'a', out); }

TP_INLINE tp_Span skip_spaces(tp_Span text) {
  while (text.size && tp_is_space(*text.data)) text = tp_Span_after(text, 1);
  return text;
}

tp_Span tp_strip(tp_Span text) {
  text = skip_spaces(text);
  while (text.size && tp_is_space(text.data[text.size - 1])) text.size--;
  return text;
}

// The offset of the first whitespace, or the text's size.
TP_INLINE size_t find_space(tp_Span text) {
  size_t at = 0;
  while (text.size - at >= 8) {
    // The lowest flag marks the first byte that is at most a space; borrows spoil only later ones.
    uint64_t word = tp_load64(text.data + at);
    uint64_t flags = (word - EACH_BYTE(' ' + 1)) & ~word & EACH_BYTE(0x80);
    at += flags ? (size_t)__builtin_ctzll(flags) / 8 : 8;
    if (!flags) continue;
    if (TP_LIKELY(tp_is_space(text.data[at]))) return at;
    at++;
  }
  while (at < text.size && !tp_is_space(text.data[at])) at++;
  return at;
}

// The offset of the first separator, or the text's size.
static size_t find_separator(tp_Span text, tp_Span separator) {
  for (size_t at = 0; text.size - at >= separator.size; at++) {
    const uint8_t *found =
        memchr(text.data + at, separator.data[0], text.size - at - separator.size + 1);
    if (!found) break;
    at = (size_t)(found - text.data);
    if (separator.size == 1 || memcmp(found, separator.data, separator.size) == 0) return at;
  }
  return text.size;
}

// A bit for each of the first 64 bytes that is whitespace, or past the end.
static uint64_t space_mask(tp_Span text) {
  typedef uint8_t Bytes __attribute__((vector_size(16)));
  uint8_t padded[64];
  if (text.size < sizeof padded) {
    text.data = memcpy(memset(padded, ' ', sizeof padded), text.data, text.size);
  }
  uint64_t mask = 0;
  for (size_t at = 0; at < sizeof padded; at += sizeof(Bytes)) {
    Bytes bytes;
    memcpy(&bytes, text.data + at, sizeof bytes);
    Bytes flags = (Bytes)((bytes == ' ') | (bytes - '\t' < 5));
    for (size_t half = 0; half < sizeof flags; half += 8) {
      // The multiplication gathers the eight top bits into the top byte.
      uint64_t tops = tp_load64((uint8_t *)&flags + half) & EACH_BYTE(0x80);
      mask |= tops * 0x0002040810204081 >> 56 << (at + half);
    }
  }
  return mask;
}

// Takes the words that end within 64 bytes, at most 32, with no branch on their sizes. The text
// starts with one, and is left at the start of another.
static size_t take_words(tp_Span *text, tp_Span *tokens) {
  uint64_t spaces = space_mask(*text), after_space = spaces << 1 | 1;
  uint64_t starts = ~spaces & after_space, ends = spaces & ~after_space;
  size_t count = 0, end = 0;
  for (; ends; starts &= starts - 1, ends &= ends - 1) {
    size_t start = (size_t)__builtin_ctzll(starts);
    end = (size_t)__builtin_ctzll(ends);
    tokens[count++] = (tp_Span){text->data + start, end - start};
  }
  *text = skip_spaces(tp_Span_after(*text, starts ? (size_t)__builtin_ctzll(starts) : end));
  return count;
}

size_t tp_Splitter_read(tp_Splitter *splitter, tp_Span *tokens, size_t room) {
  tp_Splitter s = *splitter;
  size_t count = 0;
  if (!s.separator.size && s.splits_left) s.rest = skip_spaces(s.rest);
  while (count < room && !s.is_done) {
    if (s.splits_left == 0) {  // the rest is a token, even if it is empty
      tokens[count++] = s.rest;
      s.is_done = true;
    } else if (s.separator.size) {
      size_t size = find_separator(s.rest, s.separator);
      tokens[count++] = (tp_Span){s.rest.data, size};
      s.is_done = size == s.rest.size;
      if (!s.is_done) s.rest = tp_Span_after(s.rest, size + s.separator.size);
    } else if (s.rest.size) {
      size_t taken =
          s.splits_left < 0 && room - count >= 32 ? take_words(&s.rest, tokens + count) : 0;
      count += taken;
      if (taken) continue;
      size_t size = find_space(s.rest);
      tokens[count++] = (tp_Span){s.rest.data, size};
      s.rest = skip_spaces(tp_Span_after(s.rest, size));
    } else {
      s.is_done = true;
    }
    s.splits_left -= s.splits_left > 0;
  }
  *splitter = s;
  return count;
}

size_t tp_format_uint64(uint64_t number, uint8_t *out) {
  size_t size = 1;
  for (uint64_t bound = 10; size < TP_MAX_DECIMAL_BYTES && number >= bound; bound *= 10) size++;
  for (size_t at = size; at-- > 0; number /= 10) out[at] = (uint8_t)('0' + number % 10);
  return size;
}

size_t tp_format_int64(int64_t number, uint8_t *out) {
  if (number >= 0) return tp_format_uint64((uint64_t)number, out);
  out[0] = '-';
  return 1 + tp_format_uint64(-(uint64_t)number, out + 1);
}
