// Reads the part of RE2's syntax that a tp_Pattern can hold, and declines the rest.
#include "ops/pattern.h"
#include "ops/text.h"
#include "ops/utf8.h"

typedef struct {
  tp_Span rest;
  tp_Pattern *pattern;
  tp_CharacterClass *set;  // the one being read
} Reader;

// Each class is the first and last characters of its ranges. Names of one letter are Perl's.
static const struct {
  char name[7];
  char ranges[10];  // up to two NULs
} kNamedClasses[] = {
    {"d", "09"},           {"s", "\t\n\f\r  "}, {"w", "09AZ__az"},   {"alnum", "09AZaz"},
    {"alpha", "AZaz"},     {"ascii", "\0\x7f"}, {"blank", "\t\t  "}, {"cntrl", "\0\x1f\x7f\x7f"},
    {"digit", "09"},       {"graph", "!~"},     {"lower", "az"},     {"print", " ~"},
    {"punct", "!/:@[`{~"}, {"space", "\t\r  "}, {"upper", "AZ"},     {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
};

static bool is_next(const Reader *reader, const char *text) {
  size_t size = strlen(text);
  return reader->rest.size >= size && memcmp(reader->rest.data, text, size) == 0;
}

static bool take(Reader *reader, const char *text) {
  if (!is_next(reader, text)) return false;
  reader->rest = tp_Span_after(reader->rest, strlen(text));
  return true;
}

static bool add_range(Reader *reader, uint32_t first, uint32_t last) {
  tp_Pattern *pattern = reader->pattern;
  for (; first <= last && first < 0x80; first++) reader->set->ascii[first / 32] |= 1u << first % 32;
  if (first > last) return true;
  if (pattern->range_count == TP_MAX_PATTERN_RANGES) return false;
  pattern->ranges[pattern->range_count++] = (tp_CodeRange){first, last};
  return true;
}

static bool add_named(Reader *reader, const char *ranges, bool is_negated) {
  uint32_t next = 0;
  for (; ranges[0] || ranges[1]; ranges += 2) {
    uint32_t first = (uint8_t)ranges[0], last = (uint8_t)ranges[1];
    if (!is_negated) add_range(reader, first, last);
    if (is_negated && first > next) add_range(reader, next, first - 1);
    next = last + 1;
  }
  return !is_negated || add_range(reader, next, TP_MAX_CODE_POINT);
}

// Takes `\d`, `\W` or the like if it is next, and gives its ranges.
static const char *take_perl_class(Reader *reader, bool *is_negated) {
  if (reader->rest.size < 2 || reader->rest.data[0] != '\\') return NULL;
  uint8_t letter = reader->rest.data[1];
  for (size_t i = 0; !kNamedClasses[i].name[1]; i++) {
    *is_negated = letter == kNamedClasses[i].name[0] - 'a' + 'A';
    if (!*is_negated && letter != kNamedClasses[i].name[0]) continue;
    reader->rest = tp_Span_after(reader->rest, 2);
    return kNamedClasses[i].ranges;
  }
  return NULL;
}

// What follows the `[:` of `[:alpha:]` or `[:^alpha:]`.
static bool read_posix_class(Reader *reader) {
  bool is_negated = take(reader, "^");
  for (size_t i = 0; i < TP_COUNT_OF(kNamedClasses); i++) {
    if (!kNamedClasses[i].name[1] || !take(reader, kNamedClasses[i].name)) continue;
    return take(reader, ":]") && add_named(reader, kNamedClasses[i].ranges, is_negated);
  }
  return false;
}

static bool read_plain(Reader *reader, uint32_t *point) {
  size_t size = tp_utf8_read(reader->rest, point);
  reader->rest = tp_Span_after(reader->rest, size);
  return size && tp_utf8_is_shortest(*point, size);
}

static bool is_letter(uint32_t point) { return (point | 0x20) - 'a' < 26; }

// What follows the `\x` of `\x7f` or `\x{10ffff}`.
static bool read_hex(Reader *reader, uint32_t *point) {
  bool is_braced = take(reader, "{");
  *point = 0;
  for (size_t count = 0; is_braced ? count == 0 || !take(reader, "}") : count < 2; count++) {
    uint32_t digit;
    if (!read_plain(reader, &digit)) return false;
    digit = digit - '0' < 10 ? digit - '0' : is_letter(digit) ? (digit | 0x20) - 'a' + 10 : 16;
    *point = *point * 16 + digit;
    if (digit >= 16 || *point > TP_MAX_CODE_POINT) return false;
  }
  return true;
}

static bool read_character(Reader *reader, uint32_t *point) {
  static const char kLetters[] = "afnrtv", kControls[] = "\a\f\n\r\t\v";
  if (take(reader, "\\x")) return read_hex(reader, point);
  if (!take(reader, "\\")) return read_plain(reader, point);
  if (!read_plain(reader, point) || *point >= 0x80 || tp_is_digit((uint8_t)*point)) return false;
  if (!is_letter(*point)) return true;
  const char *letter = strchr(kLetters, (int)*point);
  if (letter) *point = (uint8_t)kControls[letter - kLetters];
  return letter;
}

// A Perl class or a character, or in brackets also a POSIX class or a range.
static bool read_member(Reader *reader, bool in_brackets) {
  bool is_negated;
  const char *ranges = take_perl_class(reader, &is_negated);
  if (ranges) return add_named(reader, ranges, is_negated);
  if (in_brackets && take(reader, "[:")) return read_posix_class(reader);
  uint32_t first, last;
  if (!read_character(reader, &first)) return false;
  if (!in_brackets || is_next(reader, "-]") || !take(reader, "-")) {
    return add_range(reader, first, first);
  }
  return read_character(reader, &last) && first <= last && add_range(reader, first, last);
}

static bool read_members(Reader *reader) {
  if (take(reader, ".")) {
    reader->set->is_negated = true;
    return add_range(reader, '\n', '\n');
  }
  if (!take(reader, "[")) {
    return !strchr("+*?()|{^$", reader->rest.data[0]) && read_member(reader, false);
  }
  reader->set->is_negated = take(reader, "^");
  do {  // a `]` that comes first is a member
    if (!read_member(reader, true)) return false;
  } while (!take(reader, "]"));
  return true;
}

static bool has_all_wide(const tp_Pattern *pattern, const tp_CharacterClass *set) {
  if (set->is_negated) return set->first_range == set->end_range;
  uint32_t next = 0x80;
  for (size_t i = set->first_range; i < set->end_range;) {
    tp_CodeRange range = pattern->ranges[i++];
    if (range.first > next || range.last < next) continue;
    next = range.last + 1;
    i = set->first_range;
  }
  return next > TP_MAX_CODE_POINT;
}

static bool read_class(Reader *reader) {
  tp_Pattern *pattern = reader->pattern;
  if (!reader->rest.size || pattern->class_count == TP_MAX_PATTERN_CLASSES) return false;
  tp_CharacterClass *set = reader->set = &pattern->classes[pattern->class_count++];
  set->first_range = (uint8_t)pattern->range_count;
  if (!read_members(reader)) return false;
  set->end_range = (uint8_t)pattern->range_count;
  set->has_all_wide = has_all_wide(pattern, set);
  for (size_t i = 0; set->is_negated && i < TP_COUNT_OF(set->ascii); i++) set->ascii[i] ^= ~0u;
  return true;
}

bool tp_Pattern_compile(tp_Pattern *pattern, tp_Span expression) {
  *pattern = (tp_Pattern){0};
  Reader reader = {.rest = expression, .pattern = pattern};
  pattern->is_group = take(&reader, "(");
  do {
    if (!read_class(&reader)) return false;
    pattern->repeats_last = take(&reader, "+");
  } while (reader.rest.size && !pattern->repeats_last && !is_next(&reader, ")"));
  return (!pattern->is_group || take(&reader, ")")) && !reader.rest.size;
}
