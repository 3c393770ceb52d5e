// Packed varints with NEON on aarch64, two to a vector.
#include "wire/varint.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define TARGET

typedef const uint8_t *Block;
#define load_block tp_readable_block

TP_INLINE uint64_t continuation_mask(Block block) {
  // Give each byte of a word its own bit, then add neighbours until one byte a word is left.
  const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
  uint8x16_t bits[4];
  for (int i = 0; i < 4; i++) {
    bits[i] = vandq_u8(vcltzq_s8(vreinterpretq_s8_u8(vld1q_u8(block + 16 * i))), weights);
  }
  uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

TP_INLINE void widen_bytes(Block block, size_t count, int64_t *out) {
  for (size_t i = 0; i < count; i += 8) {
    uint16x8_t halves = vmovl_u8(vld1_u8(block + i));
    uint32x4_t words[2] = {vmovl_u16(vget_low_u16(halves)), vmovl_high_u16(halves)};
    for (size_t j = 0; j < 2; j++) {
      vst1q_s64(out + i + 4 * j, vreinterpretq_s64_u64(vmovl_u32(vget_low_u32(words[j]))));
      vst1q_s64(out + i + 4 * j + 2, vreinterpretq_s64_u64(vmovl_high_u32(words[j])));
    }
  }
}

TP_INLINE uint64x2_t gather_words(const uint8_t *first, const uint8_t *second) {
  return vreinterpretq_u64_u8(vcombine_u8(vld1_u8(first), vld1_u8(second)));
}

TP_INLINE void decode_block(Block block, uint64_t starts, size_t count, int64_t *out,
                            bool may_be_long) {
  for (size_t i = 0; i < count; i += 2) {
    const uint8_t *first = block + tp_next_start(&starts), *second = block + tp_next_start(&starts);
    uint64x2_t words = gather_words(first, second);
    uint64x2_t ends = vbicq_u64(vdupq_n_u64(TP_CONTINUATION_BITS), words);
    uint64x2_t own = vbicq_u64(vsubq_u64(ends, vdupq_n_u64(1)), vdupq_n_u64(TP_CONTINUATION_BITS));
    // Each shift-and-insert puts a lane's upper half directly above the bits of its lower half.
    uint16x8_t groups = vreinterpretq_u16_u64(vandq_u64(words, own));
    uint32x4_t pairs = vreinterpretq_u32_u16(vsliq_n_u16(groups, vshrq_n_u16(groups, 8), 7));
    uint64x2_t quads = vreinterpretq_u64_u32(vsliq_n_u32(pairs, vshrq_n_u32(pairs, 16), 14));
    uint64x2_t values = vsliq_n_u64(quads, vshrq_n_u64(quads, 32), 28);
    if (may_be_long) {
      // The ninth byte's continuation bit lands on bit 63, and stays if the tenth byte is odd.
      uint64x2_t tails = gather_words(first + 8, second + 8);
      uint64x2_t top = vandq_u64(tails, vorrq_u64(vshrq_n_u64(tails, 1), vdupq_n_u64(0x7f)));
      values = vorrq_u64(values, vandq_u64(vshlq_n_u64(top, 56), vceqzq_u64(ends)));
    }
    vst1q_s64(out + i, vreinterpretq_s64_u64(values));
  }
}

#include "wire/varint_blocks.h"

const tp_Varints tp_varints_neon = {decode_varints, decode_unpacked, strip_tags, count_varints};
#endif
