// The routines that have vector or hardware forms, chosen at run time.
#ifndef TP_BASE_CPU_H
#define TP_BASE_CPU_H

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

// Turns `count` rising offsets into `bytes` into `base` plus the varints that end before each. It
// reads the whole block of the last offset, and uses one of `blocks` for each block up to that.
// Returns false if a varint is too long.
typedef bool tp_VarintCounter(const uint8_t *bytes, uint64_t *offsets, size_t count, uint64_t base,
                              tp_BlockCount *blocks);

// Takes unpacked varints, each after its one-byte tag, for as long as that is quick. Returns their
// count, and leaves the wire after them. It may read and overwrite as a tp_VarintDecoder does.
typedef size_t tp_UnpackedDecoder(tp_Wire *wire, const uint8_t *readable_end, int64_t *out,
                                  size_t room);

typedef struct {
  tp_VarintDecoder *decode;
  tp_UnpackedDecoder *decode_unpacked;
  tp_VarintCounter *count;
} tp_Varints;

typedef uint32_t tp_Checksummer(const uint8_t *data, size_t size);

typedef struct {
  const char *name;
  bool (*is_supported)(void);
  const tp_Varints *varints;
  tp_Checksummer *crc32c;
} tp_Cpu;

// The variant in use: the one that TFLITE_PARSE_CPU names if this machine has it, or else the best.
const tp_Cpu *tp_cpu(void);

// The variants that this machine has, best first; NULL past the last, which is "portable".
const tp_Cpu *tp_cpu_variant(size_t index);

// Switches every later call to a variant. Returns false if this machine lacks it.
bool tp_cpu_select(const char *name);

extern const tp_Varints tp_varints_portable, tp_varints_avx2, tp_varints_avx512, tp_varints_neon;
tp_Checksummer tp_crc32c_portable, tp_crc32c_hardware;

#endif
