#include "example/key_table.h"

#include "base/error.h"

#define MAX_KEYS (1 << 24)
#define MIN_BUCKET_BITS 10
#define SPARSE_BUCKET_BITS 13  // up to here a key gets 64 buckets; a larger table gives it 8
#define SEEDS_TO_TRY 8

#define ONES_8 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff
#define ONES_32 ONES_8, ONES_8, ONES_8, ONES_8
const uint8_t tp_key_masks[128 + 8 * TP_MAX_KEY_WORDS] = {ONES_32, ONES_32, ONES_32, ONES_32};

TP_INLINE uint64_t word_of(tp_Span key, size_t index) {
  if (index == 0) return key.size | tp_load_short(key.data, TP_MIN(key.size, 7)) << 8;
  size_t start = 8 * index - 1;
  return start < key.size ? tp_load_short(key.data + start, TP_MIN(key.size - start, 8)) : 0;
}

TP_INLINE uint64_t hash_of(const tp_KeyTable *table, tp_Span key) {
  if (table->words || key.size < 16) {
    uint64_t words[TP_MAX_KEY_WORDS];
    size_t count = key.size / 8 + 1;  // any further words are zero, and add nothing
    for (size_t i = 0; i < count; i++) words[i] = word_of(key, i);
    return tp_KeyTable_hash(table, words, count);
  }
  // 16 bytes at a time, the last 16 overlapping those before.
  uint64_t hash = key.size;
  for (size_t done = 0; done < key.size; done += 16) {
    const uint8_t *at = key.data + TP_MIN(done, key.size - 16);
    uint64_t pair[2] = {tp_load64(at), tp_load64(at + 8)};
    hash = (hash << 23 | hash >> 41) + tp_KeyTable_hash(table, pair, 2);
  }
  return hash * table->seeds[2];
}

size_t tp_KeyTable_find(const tp_KeyTable *table, tp_Span key) {
  if (table->words && key.size >= 8 * table->words) return TP_UNKNOWN_KEY;
  size_t number = table->buckets[hash_of(table, key) >> table->shift];
  while (number != TP_UNKNOWN_KEY && !tp_Span_equals(table->keys[number - 1], key)) {
    number = table->next[number];
  }
  return number;
}

// Fills the buckets under the seeds of one attempt, and returns how many keys collide.
static size_t place_keys(tp_KeyTable *table, uint64_t attempt, uint32_t *buckets, uint32_t *next) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  for (size_t i = 0; i < TP_MAX_KEY_WORDS; i++) {
    uint64_t seed = (attempt * TP_MAX_KEY_WORDS + i + 1) * golden_ratio;
    for (int round = 0; round < 2; round++) seed = (seed ^ seed >> 31) * golden_ratio;
    table->seeds[i] = seed | 1;
  }
  memset(buckets, 0, sizeof *buckets << (64 - table->shift));
  size_t collisions = 0;
  for (uint32_t number = 1; number <= table->key_count; number++) {
    uint32_t *bucket = &buckets[hash_of(table, table->keys[number - 1]) >> table->shift];
    collisions += *bucket != TP_UNKNOWN_KEY;
    next[number] = *bucket;
    *bucket = number;
  }
  return collisions;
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
  if (count > MAX_KEYS)
    return tp_fail_spec(error, TP_NO_KEY, "more keys than the limit of %d", MAX_KEYS);
  unsigned bits = count ? MIN_BUCKET_BITS : 1;
  while ((size_t)1 << bits < count * (bits < SPARSE_BUCKET_BITS ? 64 : 8)) bits++;
  size_t words = words_needed(keys, count);
  uint32_t *buckets = tp_Arena_allocate(arena, (size_t)1 << bits, sizeof *buckets);
  uint32_t *next = tp_Arena_allocate(arena, count + 1, sizeof *next);
  uint64_t *key_words = tp_Arena_allocate(arena, count + 1, words * sizeof *key_words);
  if (!buckets || !next || !key_words) return tp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < words; j++) key_words[(i + 1) * words + j] = word_of(keys[i], j);
  }
  *table = (tp_KeyTable){.words = words,
                         .shift = 64 - bits,
                         .buckets = buckets,
                         .next = next,
                         .key_words = key_words,
                         .keys = keys,
                         .key_count = count};

  size_t fewest = SIZE_MAX, best = 0;
  for (size_t attempt = 0; attempt < SEEDS_TO_TRY; attempt++) {
    size_t collisions = place_keys(table, attempt, buckets, next);
    if (collisions == 0) return true;
    if (collisions < fewest) best = attempt;
    fewest = TP_MIN(fewest, collisions);
  }
  place_keys(table, best, buckets, next);
  return true;
}
