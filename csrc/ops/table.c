// Open addressing with linear probing. A slot holds an integer or a short string whole, so most
// lookups touch one cache line.
#include "ops/table.h"

#include <time.h>

#include "base/strings.h"

#define WORD_BYTES 8
#define SPARSE_SLOTS 16384  // up to here a key gets four slots, which spares branches; then two

typedef struct tp_TableSlot {
  uint64_t word;    // the key, or the hash of a string that is longer than this
  uint32_t size;    // of a string
  uint32_t number;  // the position plus one, or 0 in an empty slot
} Slot;

typedef struct {
  uint64_t word;
  tp_Span string;  // empty for an integer
} Key;

// The two halves of the full product, combined.
TP_INLINE uint64_t fold(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  __uint128_t product = (__uint128_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
  uint64_t high = (a >> 32) * (b >> 32) + ((a >> 32) * (uint32_t)b >> 32) +
                  ((b >> 32) * (uint32_t)a >> 32);  // without the lowest carry, which no hash needs
  return a * b ^ high;
#endif
}

// A model's author can foresee neither the clock nor where the process lies in memory.
static void choose_seeds(tp_Table *table) {
  const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  uint64_t noise[] = {(uintptr_t)table->slots, (uintptr_t)&table, (uintptr_t)choose_seeds,
                      (uint64_t)time(NULL), (uint64_t)clock()};
  uint64_t state = 0;
  for (size_t i = 0; i < TP_COUNT_OF(noise); i++) state = fold(state ^ noise[i], golden_ratio);
  for (size_t i = 0; i < TP_COUNT_OF(table->seeds); i++) {
    state = fold(state + golden_ratio, golden_ratio);
    table->seeds[i] = state | 1;
  }
}

// Together with the size, the word tells strings of up to eight bytes apart.
TP_INLINE Key string_key(const tp_Table *table, tp_Span string) {
  const uint8_t *at = string.data;
  size_t size = string.size;
  uint64_t word = 0;
  if (size > WORD_BYTES) {
    uint64_t last = tp_load64(at + size - WORD_BYTES) ^ table->seeds[1];
    for (; size > 2 * WORD_BYTES; at += 2 * WORD_BYTES, size -= 2 * WORD_BYTES) {
      word = fold(tp_load64(at) ^ table->seeds[0], tp_load64(at + 8) ^ table->seeds[1] ^ word);
    }
    word = fold(tp_load64(size < WORD_BYTES ? string.data : at) ^ table->seeds[0], last ^ word);
  } else if (size >= 4) {
    word = tp_load32(at) | (uint64_t)tp_load32(at + size - 4) << 32;
  } else if (size) {
    word = (uint64_t)(at[0] | at[size / 2] << 8 | at[size - 1] << 16);
  }
  return (Key){word, string};
}

TP_INLINE Key integer_key(int64_t integer) { return (Key){.word = (uint64_t)integer}; }

TP_INLINE Key key_at(const tp_Table *table, tp_Type type, const void *keys, size_t at) {
  if (type == TP_STRING) return string_key(table, ((const tp_Span *)keys)[at]);
  return integer_key(type == TP_INT32 ? ((const int32_t *)keys)[at] : ((const int64_t *)keys)[at]);
}

// The slot that holds the key, or else the empty one where it belongs.
TP_INLINE size_t probe(const tp_Table *table, Key key) {
  size_t size = key.string.size;
  uint64_t hash = fold(fold(key.word ^ table->seeds[0], table->seeds[1]) ^ size, table->seeds[2]);
  for (size_t at = (size_t)hash & table->mask;; at = (at + 1) & table->mask) {
    const Slot *slot = &table->slots[at];
    if (slot->number == 0) return at;
    if (slot->word != key.word || slot->size != (uint32_t)size) continue;
    if (size <= WORD_BYTES || tp_Span_equals(table->strings[slot->number - 1], key.string)) {
      return at;
    }
  }
}

TP_INLINE int32_t find(const tp_Table *table, Key key) {
  return (int32_t)table->slots[probe(table, key)].number - 1;
}

const tp_Span *tp_copy_strings(tp_Arena *arena, const tp_Span *strings, size_t count) {
  uint64_t total = tp_total_size(strings, count);
  tp_Span *copies = tp_Arena_allocate(arena, count, sizeof *copies);
  uint8_t *text = total <= SIZE_MAX / 2 ? tp_Arena_allocate(arena, (size_t)total, 1) : NULL;
  if (!copies || !text) return NULL;
  for (size_t i = 0; i < count; text += strings[i++].size) {
    tp_copy(text, strings[i].data, strings[i].size);
    copies[i] = (tp_Span){text, strings[i].size};
  }
  return copies;
}

bool tp_Table_build(tp_Table *table, tp_Type type, const void *keys, size_t count,
                    tp_Arena *arena) {
  if (count > INT32_MAX / 2) return false;
  size_t capacity = 1;
  while (capacity / (capacity < SPARSE_SLOTS ? 4 : 2) < count) capacity *= 2;
  Slot *slots = tp_Arena_allocate(arena, capacity, sizeof *slots);
  *table = (tp_Table){.slots = slots, .mask = capacity - 1};
  if (!slots) return false;
  if (type == TP_STRING && !(table->strings = tp_copy_strings(arena, keys, count))) return false;
  choose_seeds(table);
  for (size_t i = 0; i < count; i++) {
    Key key = key_at(table, type, keys, i);
    Slot *slot = &slots[probe(table, key)];
    table->repeats += slot->number != 0;
    if (slot->number == 0) *slot = (Slot){key.word, (uint32_t)key.string.size, (uint32_t)i + 1};
  }
  return true;
}

int32_t tp_Table_find_string(const tp_Table *table, tp_Span key) {
  return find(table, string_key(table, key));
}

int32_t tp_Table_find_integer(const tp_Table *table, int64_t key) {
  return find(table, integer_key(key));
}

void tp_Table_find_all(const tp_Table *table, tp_Type type, const void *keys, size_t count,
                       int32_t *positions) {
  const tp_Table copy = *table;  // which the stores below cannot change
  if (type == TP_STRING) {
    const tp_Span *strings = keys;
    for (size_t i = 0; i < count; i++) positions[i] = find(&copy, string_key(&copy, strings[i]));
  } else {
    for (size_t i = 0; i < count; i++) positions[i] = find(&copy, key_at(&copy, type, keys, i));
  }
}
