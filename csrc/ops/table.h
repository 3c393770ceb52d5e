// An index that never changes once it is built, from keys to their positions in the array that it
// was built from. Any number of threads may read one.
#ifndef TP_OPS_TABLE_H
#define TP_OPS_TABLE_H

#include "base/memory.h"

#define TP_ABSENT (-1)

typedef struct {
  const struct tp_TableSlot *slots;
  size_t mask;             // the number of slots, less one
  uint64_t seeds[3];       // new for each table, so that no file can hold keys that collide
  const tp_Span *strings;  // by position, in a table of strings
  size_t repeats;          // keys that equal an earlier one, whose position they are found at
} tp_Table;

// `type` is TP_STRING, TP_INT32 or TP_INT64. The table lives in `arena`, with a copy of the keys.
// Returns false if there is no memory for it.
bool tp_Table_build(tp_Table *table, tp_Type type, const void *keys, size_t count, tp_Arena *arena);

// A table of strings is asked for strings, and one of integers for integers of either width. Each
// answer is a position or TP_ABSENT. Nothing outside a key is read.
void tp_Table_find_all(const tp_Table *table, tp_Type type, const void *keys, size_t count,
                       int32_t *positions);

// Copies strings, with their bytes, into the arena. Returns NULL if there is no memory.
const tp_Span *tp_copy_strings(tp_Arena *arena, const tp_Span *strings, size_t count);

#endif
