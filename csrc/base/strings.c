#include "base/strings.h"

#define SHORT_BYTES 32

uint64_t tp_total_size(const tp_Span *strings, size_t count) {
  uint64_t total = 0;
  for (size_t i = 0; i < count; i++) total += strings[i].size;
  return total;
}

void tp_concatenate(const tp_Span *strings, size_t count, tp_Span source, uint8_t *out,
                    size_t total) {
  size_t safe_starts = source.size >= SHORT_BYTES ? source.size - SHORT_BYTES + 1 : 0;
  for (size_t i = 0, at = 0; i < count; at += strings[i++].size) {
    tp_Span string = strings[i];
    if (string.size <= SHORT_BYTES && total - at >= SHORT_BYTES &&
        (uintptr_t)string.data - (uintptr_t)source.data < safe_starts) {
      memcpy(out + at, string.data, SHORT_BYTES);
    } else if (string.size) {
      memcpy(out + at, string.data, string.size);
    }
  }
}
