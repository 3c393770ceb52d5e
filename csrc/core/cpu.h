// The routines that have vector or hardware forms, chosen at run time.
#ifndef TP_CORE_CPU_H
#define TP_CORE_CPU_H

#include "core/base.h"

#define TP_DECLINED SIZE_MAX

// Decodes packed varints and returns their count, or TP_DECLINED if they are damaged or more than
// `room`. It may read up to `readable_end`, and overwrite all of the room.
typedef size_t tp_VarintDecoder(tp_Span packed, const uint8_t *readable_end, int64_t *out,
                                size_t room);

typedef uint32_t tp_Checksummer(const uint8_t *data, size_t size);

typedef struct {
  const char *name;
  bool (*is_supported)(void);
  tp_VarintDecoder *decode_varints;
  tp_Checksummer *crc32c;
} tp_Cpu;

// The variant in use: the one that TFLITE_PARSE_CPU names if this machine has it, or else the best.
const tp_Cpu *tp_cpu(void);

// The variants that this machine has, best first; NULL past the last, which is "portable".
const tp_Cpu *tp_cpu_variant(size_t index);

// Switches every later call to a variant. Returns false if this machine lacks it.
bool tp_cpu_select(const char *name);

tp_VarintDecoder tp_decode_varints_portable, tp_decode_varints_avx2, tp_decode_varints_avx512,
    tp_decode_varints_neon;
tp_Checksummer tp_crc32c_portable, tp_crc32c_hardware;

#endif
