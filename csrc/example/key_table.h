// A hash table from keys to their numbers, which count from 1. It is sparse, and seeded so that few
// or none of its keys collide. So no branch depends on which key is looked up, and most unwanted
// keys meet an empty bucket at once.
#ifndef TP_EXAMPLE_KEY_TABLE_H
#define TP_EXAMPLE_KEY_TABLE_H

#include "base/memory.h"

#define TP_MAX_KEY_WORDS 8
#define TP_UNKNOWN_KEY 0

// A key is compared as `words` 64-bit words: its length byte, its bytes, then zeros. A table with a
// key too long for that has words == 0, and compares spans.
typedef struct {
  size_t words;
  uint64_t seeds[TP_MAX_KEY_WORDS];
  unsigned shift;             // that turns a hash into a bucket
  const uint32_t *buckets;    // the number of a key in each
  const uint32_t *next;       // by number: another key in the same bucket
  const uint64_t *key_words;  // by number
  const tp_Span *keys;        // by number - 1
  size_t key_count;
} tp_KeyTable;

// `keys` must be distinct, and last as long as the table, which lives in `arena`.
TP_COLD bool tp_KeyTable_build(tp_KeyTable *table, const tp_Span *keys, size_t count,
                               tp_Arena *arena, tp_Error *error);

// Reads nothing outside `key`.
size_t tp_KeyTable_find(const tp_KeyTable *table, tp_Span key);

// 128 bytes of ones, then zeros: a window into it keeps the first bytes of a key's words.
extern __attribute__((visibility("hidden"))) const uint8_t tp_key_masks[128 + 8 * TP_MAX_KEY_WORDS];

TP_INLINE uint64_t tp_KeyTable_hash(const tp_KeyTable *table, const uint64_t *key, size_t words) {
  uint64_t hash = 0;
  for (size_t i = 0; i < words; i++) hash += key[i] * table->seeds[i];
  return hash;
}

#define TP_COLLIDING_KEY SIZE_MAX  // only tp_KeyTable_find can tell

// Finds the key of `size` < 128 bytes whose length byte is at `prefixed`. `words` must equal
// table->words, and 8 * words bytes must be readable there, however short the key.
TP_INLINE size_t tp_KeyTable_find_prefixed(const tp_KeyTable *table, const uint8_t *prefixed,
                                           size_t size, size_t words) {
  if (words == 0) return tp_KeyTable_find(table, (tp_Span){prefixed + 1, size});
  uint64_t key[TP_MAX_KEY_WORDS], difference = 0;
  const uint8_t *masks = tp_key_masks + 127 - size;
  __asm__("" : "+r"(masks));  // or GCC redoes the subtraction for each word
  for (size_t i = 0; i < words; i++) {
    key[i] = tp_load64(prefixed + 8 * i) & tp_load64(masks + 8 * i);
  }
  uint32_t number = table->buckets[tp_KeyTable_hash(table, key, words) >> table->shift];
  if (number == TP_UNKNOWN_KEY) return number;
  for (size_t i = 0; i < words; i++) difference |= table->key_words[number * words + i] ^ key[i];
  if (TP_UNLIKELY(difference)) return table->next[number] ? TP_COLLIDING_KEY : TP_UNKNOWN_KEY;
  return number;
}

#endif
