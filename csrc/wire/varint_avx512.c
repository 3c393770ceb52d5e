// Packed varints with AVX-512 VBMI2, eight to a vector.
#include "wire/varint.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define TARGET                                                                  \
  __attribute__((                                                               \
      target("avx512f,avx512bw,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2,lzcnt," \
             "popcnt")))
#define STEP TARGET TP_INLINE

#define EACH_BYTE 0x0101010101010101
#define BYTE_RAMP 0x0706050403020100

typedef __m512i Block;

// A masked load touches no byte outside its mask.
STEP Block load_block(const uint8_t *at, size_t size, size_t readable, uint8_t *spare) {
  (void)spare;
  if (TP_LIKELY(readable >= 64)) return _mm512_loadu_si512(at);
  return _mm512_maskz_loadu_epi8(_bzhi_u64(UINT64_MAX, (unsigned)size), at);
}

STEP uint64_t continuation_mask(Block block) { return _mm512_movepi8_mask(block); }

// Lane i has `step` * i in each of its bytes.
STEP __m512i lane_numbers(int64_t step) {
  int64_t one = step * EACH_BYTE;
  return _mm512_setr_epi64(0, one, 2 * one, 3 * one, 4 * one, 5 * one, 6 * one, 7 * one);
}

STEP void widen_bytes(Block block, size_t count, int64_t *out) {
  __m512i lanes = lane_numbers(1);
  for (size_t i = 0; i < count; i += 16) {
    for (size_t j = i; j < i + 16; j += 8) {
      _mm512_storeu_si512(out + j, _mm512_maskz_permutexvar_epi8(EACH_BYTE, lanes, block));
      lanes = _mm512_add_epi8(lanes, _mm512_set1_epi8(8));
    }
  }
}

// `from` has, in each lane, the offsets of one varint's first eight bytes.
STEP __m512i decode_eight(Block block, __m512i from, bool may_be_long) {
  __m512i words = _mm512_permutexvar_epi8(from, block);
  __m512i ends = _mm512_andnot_si512(words, _mm512_set1_epi8((char)0x80));
  __m512i own = _mm512_add_epi64(ends, _mm512_set1_epi64(-1));
  __m512i groups = _mm512_ternarylogic_epi64(words, own, _mm512_set1_epi8(0x7f), 0x80);  // a&b&c
  __m512i pairs = _mm512_maddubs_epi16(_mm512_set1_epi16((short)0x8001), groups);
  __m512i quads = _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x40000001));
  __m512i values = _mm512_ternarylogic_epi64(_mm512_set1_epi64(0x0fffffff), quads,
                                             _mm512_srli_epi64(quads, 4), 0xca);  // a ? b : c
  if (!may_be_long) return values;
  // The ninth byte's continuation bit lands on bit 63, and stays if the tenth byte is odd.
  __m512i tails = _mm512_permutexvar_epi8(_mm512_add_epi8(from, _mm512_set1_epi8(8)), block);
  __m512i keep = _mm512_or_si512(_mm512_srli_epi64(tails, 1), _mm512_set1_epi64(0x7f));
  __m512i top = _mm512_slli_epi64(_mm512_and_si512(tails, keep), 56);
  return _mm512_mask_or_epi64(values, _mm512_testn_epi64_mask(ends, ends), values, top);
}

STEP void decode_block(Block block, uint64_t starts, size_t count, int64_t *out, bool may_be_long) {
  const __m512i ramp = _mm512_set1_epi64(BYTE_RAMP);
  __m512i offsets = _mm512_maskz_compress_epi8(starts, _mm512_add_epi8(lane_numbers(8), ramp));
  __m512i lanes = lane_numbers(1);
  size_t stride = may_be_long ? 8 : 16;  // a longer stride means fewer unpredictable branches
  for (size_t i = 0; i < count; i += stride) {
    for (size_t j = i; j < i + stride; j += 8) {
      __m512i from = _mm512_add_epi8(_mm512_permutexvar_epi8(lanes, offsets), ramp);
      _mm512_storeu_si512(out + j, decode_eight(block, from, may_be_long));
      lanes = _mm512_add_epi8(lanes, _mm512_set1_epi8(8));
    }
  }
}

#include "wire/varint_blocks.h"

const tp_Varints tp_varints_avx512 = {decode_varints, decode_unpacked, strip_tags, count_varints};
#endif
