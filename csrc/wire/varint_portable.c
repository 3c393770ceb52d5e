// Packed varints in plain C, eight bytes to a word.
#include "wire/varint.h"

#define TARGET

typedef const uint8_t *Block;
#define load_block tp_readable_block

TP_INLINE uint64_t continuation_mask(Block block) {
  uint64_t mask = 0;
  for (int i = 0; i < 64; i += 8) {
    // The multiplication gathers the eight top bits into the top byte.
    mask |= (tp_load64(block + i) & TP_CONTINUATION_BITS) * 0x0002040810204081 >> 56 << i;
  }
  return mask;
}

TP_INLINE void widen_bytes(Block block, size_t count, int64_t *restrict out) {
  for (size_t i = 0; i < count; i += 8) {
    for (size_t j = i; j < i + 8; j++) out[j] = block[j];
  }
}

TP_INLINE void decode_block(Block block, uint64_t starts, size_t count, int64_t *out,
                            bool may_be_long) {
  for (size_t i = 0; i < count; i++) {
    out[i] = (int64_t)tp_varint_at(block + tp_next_start(&starts), may_be_long);
  }
}

#include "wire/varint_blocks.h"

const tp_Varints tp_varints_portable = {decode_varints, decode_unpacked, strip_tags, count_varints};
