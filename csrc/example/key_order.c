#include "example/key_order.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#define MIN_GUESSES 2
#define MAX_GUESSES 16384
#define UNWANTED UINT32_MAX

typedef uint64_t Chunk __attribute__((vector_size(16), aligned(1), may_alias));

// A short, canonical entry starts with a head that is the same in every record, but for its length:
//   ENTRY length KEY length key VALUE
// The head is compared as its first chunk, its last chunk, and any between them.
struct tp_Guess {
  Chunk first, first_mask;
  Chunk last, last_mask;
  const uint8_t *head;
  uint32_t slot;
  uint16_t head_size;  // in the guess that ends an order, more than any entry has
  uint16_t last_at;
};

TP_INLINE Chunk chunk_at(const uint8_t *at) { return *(const Chunk *)at; }

TP_INLINE bool is_zero(Chunk chunk) {
#if defined(__SSE2__)
  return _mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)chunk, _mm_setzero_si128())) == 0xffff;
#else
  return !(chunk[0] | chunk[1]);
#endif
}

// Returns the size of the entry's value, or -1 if the entry is not as guessed. `left` is at least
// the size of a chunk.
TP_INLINE ptrdiff_t match(const tp_Guess *guess, const uint8_t *at, size_t left) {
  size_t size = at[1] + (size_t)2, head_size = guess->head_size, last_at = guess->last_at;
  if (TP_UNLIKELY(size > left) || TP_UNLIKELY(size <= head_size)) return -1;
  TP_ASSERT(last_at + sizeof(Chunk) <= left);
  size_t value_size = at[head_size];
  Chunk difference = (chunk_at(at) ^ guess->first) & guess->first_mask;
  difference |= (chunk_at(at + last_at) ^ guess->last) & guess->last_mask;
  for (size_t i = sizeof(Chunk); TP_UNLIKELY(i < last_at); i += sizeof(Chunk)) {
    difference |= chunk_at(at + i) ^ chunk_at(guess->head + i);
  }
  if (TP_UNLIKELY(head_size + 1 + value_size != size) || TP_UNLIKELY(!is_zero(difference))) {
    return -1;
  }
  return (ptrdiff_t)value_size;
}

const uint8_t *tp_KeyOrder_follow(const tp_Guess *guess, tp_Span map, const tp_Findings *findings) {
  const tp_Findings copy = *findings;  // which no store can change
  const uint8_t *at = map.data, *end = at + map.size;
  for (size_t left; TP_LIKELY((left = (size_t)(end - at)) >= sizeof(Chunk)); guess++) {
    ptrdiff_t value_size = match(guess, at, left);
    if (value_size < 0) break;
    at += at[1] + 2;
    if (guess->slot == UNWANTED) continue;
    tp_Findings_note(copy, guess->slot, (tp_Slot){at - value_size, (size_t)value_size});
  }
  return at;
}

// Takes the guess from an entry, if that is short and canonical, and `left` bytes are readable.
static bool make_guess(tp_Guess *guess, const uint8_t *at, size_t left) {
  size_t head_size = at[3] + (size_t)5;
  if (!tp_starts_short_entry(at) || head_size > left || at[head_size - 1] != TP_TAG_VALUE) {
    return false;
  }
  size_t first_size = TP_MIN(head_size, sizeof(Chunk)), last_at = head_size - first_size;
  // Of the length only the top bit counts, so that it has one byte.
  const Chunk length_bits = {0x7f00, 0},
              last_length_bits = {last_at < 2 ? 0x7f00 >> 8 * last_at : 0, 0};
  Chunk mask = chunk_at(tp_key_masks + 128 - first_size);
  *guess = (tp_Guess){.first = chunk_at(at),
                      .first_mask = mask & ~length_bits,
                      .last = chunk_at(at + last_at),
                      .last_mask = mask & ~last_length_bits,
                      .head = at,
                      .head_size = (uint16_t)head_size,
                      .last_at = (uint16_t)last_at};
  return true;
}

static tp_Span first_map(tp_Span record) {
  tp_Wire wire = tp_Wire_over(record);
  tp_Span map;
  return tp_Wire_item(&wire, TP_TAG_FEATURES, &map) ? map : (tp_Span){0};
}

const tp_Guess *tp_KeyOrder_learn(tp_Buffer *storage, const tp_KeyTable *keys, tp_Span first,
                                  tp_Span second) {
  tp_Span maps[2] = {first_map(first), first_map(second)};
  for (storage->count = 0;; storage->count++) {
    if (!tp_Buffer_reserve(storage, 1, sizeof(tp_Guess))) return NULL;
    tp_Guess *guess = (tp_Guess *)storage->data + storage->count;
    if (storage->count == MAX_GUESSES || TP_MIN(maps[0].size, maps[1].size) < sizeof(Chunk) ||
        !make_guess(guess, maps[0].data, maps[0].size) ||
        match(guess, maps[0].data, maps[0].size) < 0 ||
        match(guess, maps[1].data, maps[1].size) < 0) {
      guess->head_size = UINT16_MAX;
      return storage->count >= MIN_GUESSES ? storage->data : NULL;
    }
    size_t number = tp_KeyTable_find(keys, (tp_Span){guess->head + 4, guess->head[3]});
    guess->slot = number == TP_UNKNOWN_KEY ? UNWANTED : (uint32_t)(number - 1);
    for (int i = 0; i < 2; i++) {
      size_t size = maps[i].data[1] + (size_t)2;
      maps[i] = (tp_Span){maps[i].data + size, maps[i].size - size};
    }
  }
}
