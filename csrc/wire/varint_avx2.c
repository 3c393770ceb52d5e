// Packed varints with AVX2, four to a vector. It avoids pext, which is slow on AMD before Zen 3.
#include "wire/varint.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define STEP TARGET TP_INLINE

typedef const uint8_t *Block;
#define load_block tp_readable_block

STEP uint64_t continuation_mask(Block block) {
  uint64_t low = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)block));
  uint64_t high = (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)(block + 32)));
  return low | high << 32;
}

STEP void widen_bytes(Block block, size_t count, int64_t *out) {
  for (size_t i = 0; i < count; i += 16) {
    for (size_t j = i; j < i + 16; j += 4) {
      __m128i bytes = _mm_cvtsi32_si128((int)tp_load32(block + j));
      _mm256_storeu_si256((void *)(out + j), _mm256_cvtepu8_epi64(bytes));
    }
  }
}

// Broadcasts and blends need no shuffle unit, unlike inserts.
STEP __m256i gather_words(Block block, const size_t offsets[4]) {
  __m256i word[4];
  for (int i = 0; i < 4; i++) word[i] = _mm256_set1_epi64x((int64_t)tp_load64(block + offsets[i]));
  return _mm256_blend_epi32(_mm256_blend_epi32(word[0], word[1], 0x0c),
                            _mm256_blend_epi32(word[2], word[3], 0xc0), 0xf0);
}

STEP __m256i ends_of(__m256i words) {
  return _mm256_andnot_si256(words, _mm256_set1_epi8((char)0x80));
}

// Joins the 7-bit groups in each 32 bits. `own` is the ends less one, which sets every bit below a
// lane's first end; later ends fall outside the 0x7f mask.
STEP __m256i join_quads(__m256i words, __m256i own) {
  __m256i groups = _mm256_and_si256(_mm256_and_si256(words, _mm256_set1_epi8(0x7f)), own);
  __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi16((short)0x8001), groups);
  return _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x40000001));
}

STEP void decode_four(Block block, uint64_t *starts, int64_t *out, bool may_be_long) {
  size_t offsets[4];
  for (int i = 0; i < 4; i++) {
    offsets[i] = _tzcnt_u64(*starts);
    *starts = _blsr_u64(*starts);
  }
  __m256i words = gather_words(block, offsets);
  __m256i ends = ends_of(words);
  __m256i quads = join_quads(words, _mm256_add_epi64(ends, _mm256_set1_epi64x(-1)));
  __m256i values = _mm256_or_si256(_mm256_blend_epi32(quads, _mm256_setzero_si256(), 0xaa),
                                   _mm256_slli_epi64(_mm256_srli_epi64(quads, 32), 28));
  if (may_be_long) {
    // The ninth byte's continuation bit lands on bit 63, and stays if the tenth byte is odd.
    __m256i tails = gather_words(block + 8, offsets);
    __m256i keep = _mm256_or_si256(_mm256_srli_epi64(tails, 1), _mm256_set1_epi64x(0x7f));
    __m256i top = _mm256_slli_epi64(_mm256_and_si256(tails, keep), 56);
    __m256i is_long = _mm256_cmpeq_epi64(ends, _mm256_setzero_si256());
    values = _mm256_or_si256(values, _mm256_and_si256(top, is_long));
  }
  _mm256_storeu_si256((void *)out, values);
}

STEP void decode_block(Block block, uint64_t starts, size_t count, int64_t *out, bool may_be_long) {
  for (size_t i = 0; i < count; i += 8) {
    decode_four(block, &starts, out + i, may_be_long);
    decode_four(block, &starts, out + i + 4, may_be_long);
  }
}

// For each pattern of starts among eight bytes, a shuffle that gives each varint a 32-bit lane. The
// lanes are in the order that unpacking them to 64 bits puts right.
static _Alignas(32) uint32_t shuffles[256][8];

__attribute__((constructor)) static void fill_shuffles(void) {
  static const uint8_t kLanes[8] = {0, 1, 4, 5, 2, 3, 6, 7};
  for (unsigned starts = 0; starts < 256; starts++) {
    for (unsigned at = 0, taken = 0; at < 8; at++) {
      if (starts >> at & 1) shuffles[starts][kLanes[taken++]] = 0x03020100 + at * 0x01010101;
    }
  }
}

STEP __m256i spread(const uint8_t *at, unsigned starts) {
  __m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)at));
  return _mm256_shuffle_epi8(bytes, _mm256_load_si256((void *)shuffles[starts]));
}

STEP void store_eight(__m256i words, int64_t *first_four, int64_t *last_four) {
  __m256i values = join_quads(words, _mm256_add_epi32(ends_of(words), _mm256_set1_epi32(-1)));
  _mm256_storeu_si256((void *)first_four, _mm256_unpacklo_epi32(values, _mm256_setzero_si256()));
  _mm256_storeu_si256((void *)last_four, _mm256_unpackhi_epi32(values, _mm256_setzero_si256()));
}

STEP unsigned take_byte(uint64_t *bits) {
  __asm__ volatile("" : "+r"(*bits));  // or GCC takes all eight first, and runs out of registers
  unsigned byte = *bits & 0xff;
  *bits >>= 8;
  return byte;
}

#define HAS_SMALL_STEP true
STEP void decode_small(Block block, uint64_t starts, int64_t *out) {
  if (starts & starts >> 1) {
    for (int at = 0; at < 64; at += 8) {
      unsigned own = take_byte(&starts);
      store_eight(spread(block + at, own), out, out + 4);
      out += __builtin_popcount(own);
    }
    return;
  }
  // With no varint of one byte, eight bytes start at most four. So sixteen share a vector.
  for (int at = 0; at < 64; at += 16) {
    unsigned low = take_byte(&starts), high = take_byte(&starts);
    int64_t *middle = out + __builtin_popcount(low);
    store_eight(_mm256_unpacklo_epi64(spread(block + at, low), spread(block + at + 8, high)), out,
                middle);
    out = middle + __builtin_popcount(high);
  }
}

#include "wire/varint_blocks.h"

const tp_Varints tp_varints_avx2 = {decode_varints, decode_unpacked, strip_tags, count_varints};
#endif
