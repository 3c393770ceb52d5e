#include "ops/fingerprint.h"

#define K0 0xc3a5c85c97cb3127u
#define K1 0xb492b66fbe98f273u
#define K2 0x9ae16a3b2f90404fu
#define MURMUR 0xc6a4a7935bd1e995u

typedef struct {
  uint64_t low, high;
} Pair;

TP_INLINE uint64_t rotate(uint64_t word, int bits) { return word >> bits | word << (64 - bits); }
TP_INLINE uint64_t spread(uint64_t word) { return word ^ word >> 47; }

static uint64_t mix(uint64_t a, uint64_t b, uint64_t factor) {
  return spread((b ^ spread((a ^ b) * factor)) * factor) * factor;
}

TP_INLINE uint64_t up_to_16(const uint8_t *at, uint64_t size, uint64_t factor) {
  if (size >= 8) {
    uint64_t head = tp_load64(at) + K2, tail = tp_load64(at + size - 8);
    return mix(rotate(tail, 37) * factor + head, (rotate(head, 25) + tail) * factor, factor);
  }
  if (size >= 4)
    return mix(size + ((uint64_t)tp_load32(at) << 3), tp_load32(at + size - 4), factor);
  if (size == 0) return K2;
  uint64_t front = at[0] + ((uint64_t)at[size / 2] << 8),
           back = size + ((uint64_t)at[size - 1] << 2);
  return spread(front * K2 ^ back * K0) * K2;
}

// The round that strings of 17 to 32 bytes take once, and those up to 64 twice.
static Pair stir(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t salt) {
  return (Pair){rotate(a + b, 43) + rotate(c, 30) + d, a + rotate(b + salt, 18) + c};
}

static uint64_t up_to_64(const uint8_t *at, size_t size, uint64_t factor) {
  const uint8_t *end = at + size;
  uint64_t head = tp_load64(at) * (size <= 32 ? K1 : K2);
  Pair outer =
      stir(head, tp_load64(at + 8), tp_load64(end - 8) * factor, tp_load64(end - 16) * K2, K2);
  uint64_t hash = mix(outer.low, outer.high, factor);
  if (size <= 32) return hash;
  Pair inner =
      stir(tp_load64(at + 16) * factor, tp_load64(at + 24),
           (outer.low + tp_load64(end - 32)) * factor, (hash + tp_load64(end - 24)) * factor, head);
  return mix(inner.low, inner.high, factor);
}

static Pair absorb_32(const uint8_t *at, uint64_t low, uint64_t high) {
  uint64_t start = low + tp_load64(at), last = tp_load64(at + 24);
  uint64_t sum = start + tp_load64(at + 8) + tp_load64(at + 16);
  return (Pair){sum + last, rotate(high + start + last, 21) + rotate(sum, 44) + start};
}

typedef struct {
  uint64_t x, y, z;
  Pair v, w;
} State;

static void absorb_64(State *s, const uint8_t *at, uint64_t factor, uint64_t weight) {
  uint64_t x = rotate(s->x + s->y + s->v.low + tp_load64(at + 8), 37) * factor ^ s->w.high * weight;
  s->y = rotate(s->y + s->v.high + tp_load64(at + 48), 42) * factor + s->v.low * weight +
         tp_load64(at + 40);
  s->x = rotate(s->z + s->w.low, 33) * factor;
  s->z = x;
  s->v = absorb_32(at, s->v.high * factor, x + s->w.low);
  s->w = absorb_32(at + 32, s->x + s->w.high, s->y + tp_load64(at + 16));
}

static uint64_t longer(const uint8_t *at, size_t size) {
  const uint64_t seed = 81;
  State s = {.x = seed * K2 + tp_load64(at), .y = seed * K1 + 113};
  s.z = spread(s.y * K2 + 113) * K2;
  size_t rest = (size - 1) % 64;
  for (size_t done = 0; done < size - 1 - rest; done += 64) absorb_64(&s, at + done, K1, 1);
  uint64_t factor = K1 + ((s.z & 0xff) << 1);
  s.v.low += s.w.low += rest;
  s.w.low += s.v.low;
  absorb_64(&s, at + size - 64, factor, 9);
  return mix(mix(s.v.low, s.w.low, factor) + spread(s.y) * K0 + s.z,
             mix(s.v.high, s.w.high, factor) + s.x, factor);
}

uint64_t tp_fingerprint(tp_Span text) {
  uint64_t factor = K2 + 2 * (uint64_t)text.size;
  if (text.size <= 16) return up_to_16(text.data, text.size, factor);
  return text.size <= 64 ? up_to_64(text.data, text.size, factor) : longer(text.data, text.size);
}

void tp_fingerprint_all(const tp_Span *texts, size_t count, uint64_t *hashes) {
  for (size_t i = 0; i < count; i++) {
    tp_Span text = texts[i];
    hashes[i] = TP_LIKELY(text.size <= 16) ? up_to_16(text.data, text.size, K2 + 2 * text.size)
                                           : tp_fingerprint(text);
  }
}

static uint64_t murmur_round(uint64_t hash, uint64_t word) {
  return (hash ^ spread(word * MURMUR) * MURMUR) * MURMUR;
}

uint64_t tp_fingerprint_join(uint64_t first, uint64_t second) {
  return spread(spread(murmur_round(first ^ MURMUR, second)) * MURMUR);
}

void tp_fingerprint_join_all(uint64_t *running, const uint64_t *others, size_t count) {
  for (size_t i = 0; i < count; i++) running[i] = tp_fingerprint_join(running[i], others[i]);
}

// The bytes after the last whole word.
static uint64_t tail_word(tp_Span text) {
  uint64_t word = 0;
  for (size_t at = text.size; at % 8; at--) word = word << 8 | text.data[at - 1];
  return word;
}

uint64_t tp_legacy_hash(tp_Span text) {
  uint64_t hash = 0xdecafcaffeu ^ (uint64_t)text.size * MURMUR;
  for (size_t at = 0; text.size - at >= 8; at += 8) {
    hash = murmur_round(hash, tp_load64(text.data + at));
  }
  if (text.size % 8) hash = (hash ^ tail_word(text)) * MURMUR;
  return spread(spread(hash) * MURMUR);
}

TP_INLINE void sip_mix(uint64_t *sum, uint64_t *other, int left_bits) {
  *sum += *other;
  *other = rotate(*other, 64 - left_bits) ^ *sum;
}

TP_INLINE void sip_absorb(uint64_t v[4], uint64_t word, int rounds) {
  v[3] ^= word;
  while (rounds-- > 0) {
    sip_mix(&v[0], &v[1], 13);
    sip_mix(&v[2], &v[3], 16);
    v[0] = rotate(v[0], 32);
    sip_mix(&v[2], &v[1], 17);
    sip_mix(&v[0], &v[3], 21);
    v[2] = rotate(v[2], 32);
  }
  v[0] ^= word;
}

uint64_t tp_strong_hash(const uint64_t key[2], tp_Span text) {
  uint64_t v[4] = {key[0] ^ 0x736f6d6570736575u, key[1] ^ 0x646f72616e646f6du,
                   key[0] ^ 0x6c7967656e657261u, key[1] ^ 0x7465646279746573u};
  uint64_t last = tail_word(text) | (uint64_t)text.size << 56;
  for (size_t at = 0; at <= text.size; at += 8) {
    sip_absorb(v, text.size - at >= 8 ? tp_load64(text.data + at) : last, 2);
  }
  v[2] ^= 0xff;
  sip_absorb(v, 0, 4);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}
