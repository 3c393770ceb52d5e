// All that one record holds, with no spec: what the decoder makes and the encoder takes.
#ifndef TP_EXAMPLE_CONTENTS_H
#define TP_EXAMPLE_CONTENTS_H

#include "base/memory.h"

// One Feature message.
typedef struct {
  tp_Type type;  // TP_NO_TYPE if it has no kind
  size_t count;
  size_t start;  // of its values, in words
} tp_List;

// One entry of a map. A feature has one list, and a feature list has one for each step.
typedef struct {
  tp_Span key;
  bool has_steps;
  size_t first_list;
  size_t list_count;
} tp_Item;

// Keys and strings are borrowed.
typedef struct {
  tp_Buffer items;  // in the record's order, with any key that comes twice
  tp_Buffer lists;
  tp_Buffer words;  // of uint64_t, which keeps every list aligned
} tp_Contents;

TP_INLINE tp_Item *tp_Contents_item(const tp_Contents *contents, size_t index) {
  return (tp_Item *)contents->items.data + index;
}

TP_INLINE tp_List *tp_Contents_list(const tp_Contents *contents, const tp_Item *item, size_t step) {
  return (tp_List *)contents->lists.data + item->first_list + step;
}

TP_INLINE void *tp_Contents_values(const tp_Contents *contents, const tp_List *list) {
  return (uint64_t *)contents->words.data + list->start;
}

// Starts an item with no lists. False if out of memory.
TP_INLINE bool tp_Contents_add_item(tp_Contents *contents, tp_Span key, bool has_steps) {
  tp_Item *item = tp_Buffer_extend(&contents->items, 1, sizeof *item);
  if (item) *item = (tp_Item){key, has_steps, contents->lists.count, 0};
  return item;
}

// Makes room for the values of one more list, and returns it, or NULL if out of memory.
TP_INLINE void *tp_Contents_room(tp_Contents *contents, size_t count, size_t size) {
  uint64_t words = tp_saturating_multiply(count, size) / 8 + 1;
  bool ok = words < PTRDIFF_MAX && tp_Buffer_reserve(&contents->words, (size_t)words, 8);
  return ok ? tp_Buffer_end(&contents->words, 8) : NULL;
}

// Adds a list to the last item, and keeps the first `bytes` of the room as its values.
TP_INLINE bool tp_Contents_add_list(tp_Contents *contents, tp_Type type, size_t count,
                                    size_t bytes) {
  tp_List *list = tp_Buffer_extend(&contents->lists, 1, sizeof *list);
  if (!list) return false;
  *list = (tp_List){type, count, contents->words.count};
  contents->words.count += (bytes + 7) / 8;
  tp_Contents_item(contents, contents->items.count - 1)->list_count++;
  return true;
}

static inline void tp_Contents_release(tp_Contents *contents) {
  tp_Buffer_release(&contents->items);
  tp_Buffer_release(&contents->lists);
  tp_Buffer_release(&contents->words);
}

#endif
