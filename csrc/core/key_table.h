// A perfect hash table from keys to columns. A lookup has no branch that depends on the key, so
// shuffled, absent and unrequested features cost no more than expected ones.
#ifndef TP_CORE_KEY_TABLE_H
#define TP_CORE_KEY_TABLE_H

#include "core/memory.h"

#define TP_MAX_KEY_WORDS 8

// A key is compared as `words` 64-bit words: its length byte, its bytes, then zeros. A table with a
// key too long for that has words == 0, and compares spans.
typedef struct {
  size_t words;
  uint64_t seeds[TP_MAX_KEY_WORDS];
  size_t bucket_mask;
  size_t cell_mask;
  const uint32_t *displacements;  // by bucket
  const uint64_t *cells;          // each is a key's index, then its words
  const tp_Span *keys;
  size_t key_count;  // also the answer for an unknown key
} tp_KeyTable;

// `keys` must be distinct, and last as long as the table, which lives in `arena`.
bool tp_KeyTable_build(tp_KeyTable *table, const tp_Span *keys, size_t count, tp_Arena *arena,
                       tp_Error *error);

// Reads nothing outside `key`.
size_t tp_KeyTable_find(const tp_KeyTable *table, tp_Span key);

// 128 bytes of ones, then zeros: a window into it keeps the first bytes of a key's words.
extern const uint8_t tp_key_masks[128 + 8 * TP_MAX_KEY_WORDS];

TP_INLINE uint64_t tp_fold(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  __extension__ unsigned __int128 product = (unsigned __int128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  uint64_t crossed = (a >> 32 | a << 32) * b;
  return a * b ^ (crossed >> 32 | crossed << 32);
#endif
}

TP_INLINE uint64_t tp_KeyTable_hash(const tp_KeyTable *table, const uint64_t *key, size_t words) {
  uint64_t hash = 0;
  for (size_t i = 0; i < words; i += 2) {
    uint64_t second = i + 1 < words ? key[i + 1] : 0;
    hash ^= tp_fold(key[i] ^ table->seeds[i], second ^ table->seeds[i + 1]);
  }
  return hash;
}

TP_INLINE const uint64_t *tp_KeyTable_cell(const tp_KeyTable *table, uint64_t hash, size_t words) {
  size_t at = ((size_t)(hash >> 32) ^ table->displacements[hash & table->bucket_mask]);
  return table->cells + (at & table->cell_mask) * (words + 1);
}

// Finds the key of `size` < 128 bytes whose length byte is at `prefixed`. `words` must equal
// table->words, and 8 * words bytes must be readable there, however short the key.
TP_INLINE size_t tp_KeyTable_find_prefixed(const tp_KeyTable *table, const uint8_t *prefixed,
                                           size_t size, size_t words) {
  if (words == 0) return tp_KeyTable_find(table, (tp_Span){prefixed + 1, size});
  uint64_t key[TP_MAX_KEY_WORDS], difference = 0;
  for (size_t i = 0; i < words; i++) {
    key[i] = tp_load64(prefixed + 8 * i) & tp_load64(tp_key_masks + 127 - size + 8 * i);
  }
  const uint64_t *cell = tp_KeyTable_cell(table, tp_KeyTable_hash(table, key, words), words);
  for (size_t i = 0; i < words; i++) difference |= cell[1 + i] ^ key[i];
  size_t found = (size_t)cell[0];
  __asm__("" : "+r"(found));  // loaded either way, so that the choice is a conditional move
  return difference ? table->key_count : found;
}

#endif
