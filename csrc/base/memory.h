// An arena for what is freed all at once, and a buffer for what is refilled on every call.
#ifndef TP_BASE_MEMORY_H
#define TP_BASE_MEMORY_H

#include "base/base.h"

typedef struct {
  struct tp_ArenaBlock *newest;
} tp_Arena;

// Zeroed memory, or NULL if there is none. A count of 0 gives a valid pointer.
void *tp_Arena_allocate(tp_Arena *arena, size_t count, size_t size);
void *tp_Arena_copy(tp_Arena *arena, const void *from, size_t count, size_t size);
void tp_Arena_clear(tp_Arena *arena);

// Counts are in elements. One buffer always holds elements of one size.
typedef struct {
  void *data;
  size_t count;
  size_t capacity;
} tp_Buffer;

bool tp_Buffer_grow(tp_Buffer *buffer, size_t extra, size_t size);
void tp_Buffer_release(tp_Buffer *buffer);

// Makes room for `extra` more elements. Afterwards `data` is not NULL, and may have moved.
TP_INLINE bool tp_Buffer_reserve(tp_Buffer *buffer, size_t extra, size_t size) {
  return TP_LIKELY(extra < buffer->capacity - buffer->count) || tp_Buffer_grow(buffer, extra, size);
}

// Where the next element goes. The buffer must have been reserved.
TP_INLINE void *tp_Buffer_end(const tp_Buffer *buffer, size_t size) {
  return (uint8_t *)buffer->data + buffer->count * size;
}

// Adds `count` elements for the caller to fill, and returns the first, or NULL if out of memory.
TP_INLINE void *tp_Buffer_extend(tp_Buffer *buffer, size_t count, size_t size) {
  if (!tp_Buffer_reserve(buffer, count, size)) return NULL;
  void *added = tp_Buffer_end(buffer, size);
  buffer->count += count;
  return added;
}

// Adds a copy of `count` elements, which must not lie in the buffer. False if out of memory.
TP_INLINE bool tp_Buffer_append(tp_Buffer *buffer, const void *elements, size_t count,
                                size_t size) {
  void *added = tp_Buffer_extend(buffer, count, size);
  if (added) tp_copy(added, elements, count * size);
  return added;
}

#endif
