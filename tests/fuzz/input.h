// Cutting a fuzzer's input into numbers and buffers.
#ifndef TP_FUZZ_INPUT_H
#define TP_FUZZ_INPUT_H

#include <stdlib.h>

#include "base/memory.h"

#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

typedef struct {
  tp_Span rest;
  void *buffers[1024];
  size_t buffer_count;
} Input;

// Zero once the input is used up.
static inline uint8_t take_byte(Input *input) {
  if (input->rest.size == 0) return 0;
  input->rest.size--;
  return *input->rest.data++;
}

static inline void *allocate(Input *input, size_t size) {
  REQUIRE(input->buffer_count < TP_COUNT_OF(input->buffers));
  return input->buffers[input->buffer_count++] = calloc(size, 1);
}

// A two-byte size, then that many bytes, in a heap buffer of exactly their size.
static inline tp_Span take_span(Input *input) {
  size_t size = take_byte(input);
  size |= (size_t)take_byte(input) << 8;
  size = TP_MIN(size, input->rest.size);
  uint8_t *copy = allocate(input, size);
  tp_copy(copy, input->rest.data, size);
  input->rest = (tp_Span){input->rest.data + size, input->rest.size - size};
  return (tp_Span){copy, size};
}

static inline void release(Input *input) {
  while (input->buffer_count) free(input->buffers[--input->buffer_count]);
}

#endif
