#include "ops/text/encodings.h"

#include "ops/utf8.h"

static const struct {
  char name[9];
  uint8_t encoding;
} kNames[] = {
    {"utf8", TP_UTF8},        {"utf16be", TP_UTF16_BE}, {"utf32be", TP_UTF32_BE},
    {"utf16le", TP_UTF16_LE}, {"utf32le", TP_UTF32_LE}, {"latin1", TP_LATIN1},
    {"iso88591", TP_LATIN1},  {"ascii", TP_ASCII},      {"usascii", TP_ASCII},
};

bool tp_find_encoding(tp_Span name, tp_Encoding *encoding) {
  char plain[sizeof kNames[0].name + 1] = "";
  for (size_t i = 0, size = 0; i < name.size && size + 1 < sizeof plain; i++) {
    if (!memchr("-_ ", name.data[i], 3)) plain[size++] = (char)(name.data[i] | 0x20);
  }
  for (size_t i = 0; i < TP_COUNT_OF(kNames); i++) {
    *encoding = (tp_Encoding)kNames[i].encoding;
    if (strcmp(plain, kNames[i].name) == 0) return true;
  }
  return false;
}

// A malformed character is the longest start of a valid one, or else one byte.
static size_t read_utf8(tp_Span text, int32_t *point) {
  uint32_t read = 0;
  size_t size = tp_utf8_read(text, &read);
  if (size && tp_utf8_is_shortest(read, size) && tp_is_scalar_value(read)) {
    *point = (int32_t)read;
    return size;
  }
  uint8_t lead = text.data[0];
  uint8_t least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  size_t limit = TP_MIN(tp_utf8_announced_size(lead), text.size);
  if (limit < 2 || text.data[1] < least || text.data[1] > most) return 1;
  return limit > 2 && tp_utf8_is_trail(text.data[2]) ? 3 : 2;
}

static uint32_t read_unit(const uint8_t *at, size_t size, bool is_big_endian) {
  uint32_t unit = 0;
  for (size_t i = 0; i < size; i++) unit = unit << 8 | at[is_big_endian ? i : size - 1 - i];
  return unit;
}

static size_t read_utf16(tp_Span text, bool is_big_endian, int32_t *point) {
  if (text.size < 2) return text.size;
  uint32_t first = read_unit(text.data, 2, is_big_endian);
  if (tp_is_scalar_value(first)) *point = (int32_t)first;
  if (first >> 10 != 0xd800 >> 10) return 2;
  if (text.size < 4) return text.size;
  uint32_t second = read_unit(text.data + 2, 2, is_big_endian);
  if (second >> 10 != 0xdc00 >> 10) return 2;
  *point = (int32_t)(0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff)));
  return 4;
}

static size_t read_utf32(tp_Span text, bool is_big_endian, int32_t *point) {
  if (text.size < 4) return text.size;
  uint32_t unit = read_unit(text.data, 4, is_big_endian);
  if (tp_is_scalar_value(unit)) *point = (int32_t)unit;
  return 4;
}

size_t tp_read_character(tp_Encoding encoding, tp_Span text, int32_t *point) {
  *point = TP_MALFORMED;
  switch (encoding) {
    case TP_UTF8:
      return read_utf8(text, point);
    case TP_UTF16_BE:
    case TP_UTF16_LE:
      return read_utf16(text, encoding == TP_UTF16_BE, point);
    case TP_UTF32_BE:
    case TP_UTF32_LE:
      return read_utf32(text, encoding == TP_UTF32_BE, point);
    default:
      if (encoding == TP_LATIN1 || text.data[0] < 0x80) *point = text.data[0];
      return 1;
  }
}

static uint8_t *write_unit(uint32_t unit, size_t size, uint8_t *out) {
  while (size-- > 0) *out++ = (uint8_t)(unit >> 8 * size);
  return out;
}

static uint8_t *write_utf8(uint32_t point, uint8_t *out) {
  if (!tp_is_scalar_value(point)) point = 0xfffd;
  size_t size = tp_utf8_size(point);
  for (size_t i = size - 1; i > 0; i--, point >>= 6) out[i] = (uint8_t)(0x80 | (point & 0x3f));
  out[0] = (uint8_t)(size == 1 ? point : 0xff00u >> size | point);
  return out + size;
}

uint8_t *tp_write_character(tp_Encoding encoding, uint32_t point, uint8_t *out) {
  if (encoding == TP_UTF8) return write_utf8(point, out);
  if (encoding == TP_UTF32_BE) return write_unit(point, 4, out);
  if (point < 0x10000) return write_unit(point, 2, out);
  point -= 0x10000;
  return write_unit((0xd800 | point >> 10) << 16 | 0xdc00 | (point & 0x3ff), 4, out);
}
