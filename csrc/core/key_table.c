#include "core/key_table.h"

#include <stdlib.h>

#include "core/error.h"

// Each attempt succeeds more than three times in four.
#define MAX_ATTEMPTS 64

#define ONES_8 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff
#define ONES_32 ONES_8, ONES_8, ONES_8, ONES_8
const uint8_t tp_key_masks[128 + 8 * TP_MAX_KEY_WORDS] = {ONES_32, ONES_32, ONES_32, ONES_32};

typedef struct {
  uint64_t words[TP_MAX_KEY_WORDS];
} KeyWords;

// The key must be shorter than the words.
static KeyWords words_of(tp_Span key) {
  KeyWords padded = {{key.size}};
  tp_copy((uint8_t *)padded.words + 1, key.data, key.size);
  return padded;
}

static uint64_t hash_of_span(const tp_KeyTable *table, tp_Span key) {
  if (key.size < 16) return tp_KeyTable_hash(table, words_of(key).words, 2);
  uint64_t hash = key.size;
  for (size_t done = 0; done < key.size; done += 16) {
    const uint8_t *at = key.data + TP_MIN(done, key.size - 16);
    hash = tp_fold(tp_load64(at) ^ table->seeds[2], tp_load64(at + 8) ^ table->seeds[3] ^ hash);
  }
  return hash;
}

static uint64_t hash_of(const tp_KeyTable *table, tp_Span key) {
  if (table->words == 0) return hash_of_span(table, key);
  return tp_KeyTable_hash(table, words_of(key).words, table->words);
}

size_t tp_KeyTable_find(const tp_KeyTable *table, tp_Span key) {
  if (table->words && key.size >= 8 * table->words) return table->key_count;
  size_t found = (size_t)*tp_KeyTable_cell(table, hash_of(table, key), table->words);
  bool matches = found < table->key_count && tp_Span_equals(table->keys[found], key);
  return matches ? found : table->key_count;
}

typedef struct {
  uint32_t key;
  uint32_t bucket;
  uint32_t bucket_size;
  uint32_t home;  // its cell before displacement
} Placement;

static int largest_bucket_first(const void *left, const void *right) {
  const Placement *a = left, *b = right;
  if (a->bucket_size != b->bucket_size) return a->bucket_size > b->bucket_size ? -1 : 1;
  if (a->bucket != b->bucket) return a->bucket < b->bucket ? -1 : 1;
  return (a->home > b->home) - (a->home < b->home);
}

// Finds a displacement that moves every key of one bucket to an empty cell.
static bool place_bucket(const tp_KeyTable *table, const Placement *bucket, uint32_t *displacements,
                         uint64_t *cells) {
  size_t size = bucket->bucket_size, stride = table->words + 1;
  for (size_t i = 1; i < size; i++) {
    if (bucket[i].home == bucket[i - 1].home) return false;
  }
  for (uint32_t shift = 0; shift <= table->cell_mask; shift++) {
    size_t fits = 0;
    while (fits < size && cells[(bucket[fits].home ^ shift) * stride] == table->key_count) fits++;
    if (fits < size) continue;
    displacements[bucket->bucket] = shift;
    for (size_t i = 0; i < size; i++) {
      uint64_t *cell = cells + (bucket[i].home ^ shift) * stride;
      cell[0] = bucket[i].key;
      if (table->words) memcpy(cell + 1, words_of(table->keys[cell[0]]).words, 8 * table->words);
    }
    return true;
  }
  return false;
}

static bool place_keys(const tp_KeyTable *table, Placement *placements, uint32_t *displacements,
                       uint64_t *cells) {
  size_t count = table->key_count;
  uint32_t *bucket_sizes = memset(displacements, 0, (table->bucket_mask + 1) * sizeof(uint32_t));
  for (size_t i = 0; i <= table->cell_mask; i++) cells[i * (table->words + 1)] = count;
  for (size_t i = 0; i < count; i++) {
    uint64_t hash = hash_of(table, table->keys[i]);
    placements[i] = (Placement){.key = (uint32_t)i,
                                .bucket = (uint32_t)(hash & table->bucket_mask),
                                .home = (uint32_t)(hash >> 32 & table->cell_mask)};
    bucket_sizes[placements[i].bucket]++;
  }
  for (size_t i = 0; i < count; i++) placements[i].bucket_size = bucket_sizes[placements[i].bucket];
  qsort(placements, count, sizeof *placements, largest_bucket_first);
  for (size_t i = 0; i < count; i += placements[i].bucket_size) {
    if (!place_bucket(table, &placements[i], displacements, cells)) return false;
  }
  return true;
}

// Only the widths that the index is compiled for.
static size_t words_needed(const tp_Span *keys, size_t count) {
  size_t longest = 0;
  for (size_t i = 0; i < count; i++) longest = TP_MAX(longest, keys[i].size);
  size_t words = longest / 8 + 1;
  if (words > TP_MAX_KEY_WORDS) return 0;
  return words > 4 ? words + words % 2 : words;
}

bool tp_KeyTable_build(tp_KeyTable *table, const tp_Span *keys, size_t count, tp_Arena *arena,
                       tp_Error *error) {
  size_t buckets = 1;
  while (buckets < count) buckets *= 2;
  size_t words = words_needed(keys, count);
  uint32_t *displacements = tp_Arena_allocate(arena, buckets, sizeof(uint32_t));
  uint64_t *cells = tp_Arena_allocate(arena, 2 * buckets, (words + 1) * sizeof(uint64_t));
  Placement *placements = tp_Arena_allocate(arena, count, sizeof(Placement));
  if (!displacements || !cells || !placements) return tp_fail_no_memory(error);
  *table = (tp_KeyTable){.words = words,
                         .bucket_mask = buckets - 1,
                         .cell_mask = 2 * buckets - 1,
                         .displacements = displacements,
                         .cells = cells,
                         .keys = keys,
                         .key_count = count};

  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t counter = 0;
  for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    for (size_t i = 0; i < TP_MAX_KEY_WORDS; i++) {
      counter += golden_ratio;
      table->seeds[i] = tp_fold(counter, counter >> 29 ^ golden_ratio);
    }
    if (place_keys(table, placements, displacements, cells)) return true;
  }
  return tp_fail_spec(error, TP_NO_KEY, "the keys collide under every hash seed");
}
