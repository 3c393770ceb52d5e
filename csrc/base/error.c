#include "base/error.h"

#include <stdio.h>

#define MAX_QUOTED_BYTES 200

void tp_Error_vset(tp_Error *error, tp_Status status, int64_t record, tp_Span key,
                   const char *format, va_list arguments) {
  error->status = status;
  error->record = record;
  error->key = key;
  vsnprintf(error->detail, sizeof error->detail, format, arguments);
}

bool tp_fail(tp_Error *error, tp_Status status, int64_t record, tp_Span key, const char *format,
             ...) {
  va_list arguments;
  va_start(arguments, format);
  tp_Error_vset(error, status, record, key, format, arguments);
  va_end(arguments);
  return false;
}

bool tp_fail_no_memory(tp_Error *error) {
  return tp_fail(error, TP_NO_MEMORY, TP_NO_RECORD, TP_NO_KEY, "out of memory");
}

typedef struct {
  char *at;
  size_t room;
} Text;

static TP_PRINTF(2) void append(Text *text, const char *format, ...) {
  if (text->room == 0) return;
  va_list arguments;
  va_start(arguments, format);
  int wanted = vsnprintf(text->at, text->room, format, arguments);
  va_end(arguments);
  size_t written = wanted < 0 ? 0 : TP_MIN((size_t)wanted, text->room - 1);
  text->at += written;
  text->room -= written;
}

// Keys and names are untrusted bytes, and the line may reach a terminal or a UTF-8 decoder.
static void append_quoted(Text *text, tp_Span bytes) {
  append(text, "'");
  for (size_t i = 0; i < TP_MIN(bytes.size, MAX_QUOTED_BYTES); i++) {
    uint8_t byte = bytes.data[i];
    append(text, byte >= ' ' && byte <= '~' && byte != '\\' ? "%c" : "\\x%02x", byte);
  }
  append(text, bytes.size > MAX_QUOTED_BYTES ? "...'" : "'");
}

void tp_Error_format(const tp_Error *error, const tp_Span *record_name, char *buffer, size_t size) {
  Text text = {buffer, size};
  if (error->record >= 0) {
    append(&text, "record %" PRId64, error->record);
    if (record_name) {
      append(&text, " (");
      append_quoted(&text, *record_name);
      append(&text, ")");
    }
    append(&text, error->key.data ? ", " : ": ");
  }
  if (error->key.data) {
    append(&text, "feature ");
    append_quoted(&text, error->key);
    append(&text, ": ");
  }
  append(&text, "%s", error->detail);
}
