#include "base/base.h"

static const struct {
  char name[11];
  uint8_t size;
} kTypes[] = {
    [TP_FLOAT32] = {"float32", 4},
    [TP_INT32] = {"int32", 4},
    [TP_UINT8] = {"uint8", 1},
    [TP_INT64] = {"int64", 8},
    [TP_STRING] = {"string", sizeof(tp_Span)},
    [TP_BOOL] = {"bool", 1},
    [TP_INT16] = {"int16", 2},
    [TP_COMPLEX64] = {"complex64", 8},
    [TP_INT8] = {"int8", 1},
    [TP_FLOAT16] = {"float16", 2},
    [TP_FLOAT64] = {"float64", 8},
    [TP_COMPLEX128] = {"complex128", 16},
    [TP_UINT64] = {"uint64", 8},
    [TP_UINT32] = {"uint32", 4},
    [TP_UINT16] = {"uint16", 2},
};

int tp_Span_compare(tp_Span a, tp_Span b) {
  size_t shared = TP_MIN(a.size, b.size);
  int order = shared ? memcmp(a.data, b.data, shared) : 0;
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

size_t tp_Type_size(tp_Type type) {
  return (size_t)type < TP_COUNT_OF(kTypes) ? kTypes[type].size : 0;
}

const char *tp_Type_name(tp_Type type) {
  return tp_Type_size(type) ? kTypes[type].name : "an unsupported type";
}

TP_INLINE void fill_sized(uint8_t *restrict to, const void *restrict element, size_t size,
                          size_t count) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * size, element, size);
}

void tp_fill(void *to, const void *element, size_t size, size_t count) {
  // A constant size turns the copies into vector stores.
  if (size == 4) {
    fill_sized(to, element, 4, count);
  } else if (size == 8) {
    fill_sized(to, element, 8, count);
  } else if (size == 16) {
    fill_sized(to, element, 16, count);
  } else if (size) {
    fill_sized(to, element, size, count);
  }
}
