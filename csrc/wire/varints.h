// Decoding many varints at once, in the form that suits the processor.
#ifndef TP_WIRE_VARINTS_H
#define TP_WIRE_VARINTS_H

#include "wire/wire.h"

#define TP_DECLINED SIZE_MAX
// Spare room, in values, that lets a decoder keep its speed to the end.
#define TP_VARINT_OVERRUN 16
// Fewer bytes of unpacked varints are not worth a vector.
#define TP_MIN_UNPACKED_BYTES 16

// Decodes packed varints and returns their count, or TP_DECLINED if they are damaged or more than
// `room`. It may read up to `readable_end`, and overwrite all of the room.
typedef size_t tp_VarintDecoder(tp_Span packed, const uint8_t *readable_end, int64_t *out,
                                size_t room);

// Of 64 bytes of varints: which of them end one, and how many have ended before them.
typedef struct {
  uint64_t ends;
  uint64_t before;
} tp_BlockCount;

// Turns `count` rising offsets into `bytes` into the varints that end before each. It
// reads the whole block of the last offset, and uses one of `blocks` for each block up to that.
// Returns false if a varint is too long.
typedef bool tp_VarintCounter(const uint8_t *bytes, uint64_t *offsets, size_t count,
                              tp_BlockCount *blocks);

// Takes unpacked varints, each after the tag of field 1, for as long as that is quick. Returns
// their count, and leaves the wire after them. It may read and overwrite as a tp_VarintDecoder
// does.
typedef size_t tp_UnpackedDecoder(tp_Wire *wire, const uint8_t *readable_end, int64_t *out,
                                  size_t room);

// Packs a list that is nothing but unpacked varints of field 1, and returns the bytes that it
// wrote, or TP_DECLINED. It may read up to `readable_end`, and write TP_BLOCK_READ_BYTES too many.
// A varint that is too long stays so.
typedef size_t tp_TagStripper(tp_Span list, const uint8_t *readable_end, uint8_t *out);

typedef struct {
  tp_VarintDecoder *decode;
  tp_UnpackedDecoder *decode_unpacked;
  tp_TagStripper *strip_tags;
  tp_VarintCounter *count;
} tp_Varints;

// The decoders for the CPU variant in use.
const tp_Varints *tp_varints(void);

extern const tp_Varints tp_varints_portable, tp_varints_avx2, tp_varints_avx512, tp_varints_neon;

#endif
