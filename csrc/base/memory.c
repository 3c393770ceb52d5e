#include "base/memory.h"

#include <stdlib.h>

#define MIN_CAPACITY 32

struct tp_ArenaBlock {
  struct tp_ArenaBlock *older;
  max_align_t data[];
};

void *tp_Arena_allocate(tp_Arena *arena, size_t count, size_t size) {
  uint64_t bytes = tp_saturating_multiply(count, size);
  if (bytes > PTRDIFF_MAX - sizeof(struct tp_ArenaBlock)) return NULL;
  struct tp_ArenaBlock *block = calloc(1, sizeof *block + (size_t)bytes);
  if (!block) return NULL;
  block->older = arena->newest;
  arena->newest = block;
  return block->data;
}

void *tp_Arena_copy(tp_Arena *arena, const void *from, size_t count, size_t size) {
  void *copy = tp_Arena_allocate(arena, count, size);
  if (copy) tp_copy(copy, from, count * size);
  return copy;
}

void tp_Arena_clear(tp_Arena *arena) {
  while (arena->newest) {
    struct tp_ArenaBlock *block = arena->newest;
    arena->newest = block->older;
    free(block);
  }
}

bool tp_Buffer_grow(tp_Buffer *buffer, size_t extra, size_t size) {
  if (extra > PTRDIFF_MAX) return false;
  uint64_t needed = (uint64_t)buffer->count + extra + MIN_CAPACITY;
  uint64_t capacity = TP_MAX(needed, (uint64_t)buffer->capacity * 2);
  uint64_t bytes = tp_saturating_multiply(capacity, size);
  void *data = bytes <= PTRDIFF_MAX ? realloc(buffer->data, (size_t)bytes) : NULL;
  if (!data) return false;
  buffer->data = data;
  buffer->capacity = (size_t)capacity;
  return true;
}

void tp_Buffer_release(tp_Buffer *buffer) {
  free(buffer->data);
  *buffer = (tp_Buffer){0};
}
