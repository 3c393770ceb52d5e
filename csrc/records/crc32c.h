// CRC-32C (Castagnoli), the checksum of TFRecord files.
#ifndef TP_RECORDS_CRC32C_H
#define TP_RECORDS_CRC32C_H

#include "base/base.h"

typedef uint32_t tp_Checksummer(const uint8_t *data, size_t size);

// The form for the CPU variant in use.
tp_Checksummer *tp_crc32c(void);

tp_Checksummer tp_crc32c_portable;

#endif
