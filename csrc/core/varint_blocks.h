// The loop of every packed varint decoder: 64 bytes at a time, steered by their continuation bits.
// A variant defines TARGET, Block and these steps, which may write OVERRUN values too many, and
// then includes this file:
//
//   Block load_block(const uint8_t *at, size_t size, size_t readable, uint8_t *spare)
//   uint64_t continuation_mask(Block block)
//   void widen_bytes(Block block, size_t count, int64_t *out)
//   void decode_block(Block block, uint64_t starts, size_t count, int64_t *out, bool may_be_long)
#include "core/cpu.h"
#include "core/wire.h"

#define OVERRUN 16

TARGET TP_INLINE size_t decode_varint_blocks(tp_Span packed, const uint8_t *readable_end,
                                             int64_t *out, size_t room) {
  tp_Wire wire = {packed.data, packed.data + packed.size};
  size_t done = 0;
  uint8_t spare[TP_BLOCK_READ_BYTES];
  while (!tp_Wire_done(&wire)) {
    size_t size = TP_MIN((size_t)(wire.end - wire.at), 64);
    Block block = load_block(wire.at, size, (size_t)(readable_end - wire.at), spare);
    uint64_t valid = UINT64_MAX >> (64 - size);
    uint64_t more = continuation_mask(block) & valid, ends = more ^ valid;
    size_t count = (size_t)__builtin_popcountll(ends);
    if (TP_UNLIKELY(count + OVERRUN > room - done || !ends)) break;
    if (!more) {
      widen_bytes(block, size, out + done);
      wire.at += size;
    } else {
      uint64_t run2 = more & more >> 1, run4 = run2 & run2 >> 2, run8 = run4 & run4 >> 4;
      if (TP_LIKELY(!run8)) {
        decode_block(block, ends << 1 | 1, count, out + done, false);
      } else if (!(run8 & run2 >> 8)) {
        decode_block(block, ends << 1 | 1, count, out + done, true);
      } else {
        return TP_DECLINED;  // ten continuation bytes in a row
      }
      wire.at += 64 - __builtin_clzll(ends);
    }
    done += count;
  }
  // Only the end of the room, or damage, leaves anything for this loop.
  for (uint64_t value; !tp_Wire_done(&wire); out[done++] = (int64_t)value) {
    if (done == room || tp_Wire_varint(&wire, TP_MAX_VARINT_BYTES, &value)) return TP_DECLINED;
  }
  return done;
}
