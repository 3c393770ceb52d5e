#include "records/crc32c.h"

#include "base/cpu.h"
#include "base/platform.h"

#define REFLECTED_POLYNOMIAL 0x82f63b78u

// tables[n][b] is the remainder of byte b followed by n zero bytes.
static uint32_t tables[8][256];

static void fill_tables(void) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int n = 0; n < 8; n++) {
      for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? REFLECTED_POLYNOMIAL : 0);
      tables[n][byte] = crc;
    }
  }
}

uint32_t tp_crc32c_portable(const uint8_t *data, size_t size) {
  static tp_Once once = TP_ONCE_INIT;
  tp_call_once(&once, fill_tables);
  uint32_t crc = UINT32_MAX;
  for (; size >= 8; data += 8, size -= 8) {
    uint64_t word = tp_load64(data) ^ crc;
    crc = 0;
    for (int i = 0; i < 8; i++) crc ^= tables[7 - i][word >> 8 * i & 0xff];
  }
  for (; size; data++, size--) crc = crc >> 8 ^ tables[0][(crc ^ *data) & 0xff];
  return ~crc;
}

#if defined(__x86_64__)
#include <nmmintrin.h>
#if defined(__clang__) && __clang_major__ >= 14
#define TARGET "sse4.2,crc32"
#else
#define TARGET "sse4.2"
#endif
#define ADD_WORD _mm_crc32_u64
#define ADD_BYTE _mm_crc32_u8
#elif defined(__aarch64__) && defined(__clang__)
#define TARGET "crc"
#define ADD_WORD(crc, word) __builtin_arm_crc32cd((uint32_t)(crc), word)
#define ADD_BYTE __builtin_arm_crc32cb
#elif defined(__aarch64__)
#include <arm_acle.h>
#define TARGET "+crc"
#define ADD_WORD(crc, word) __crc32cd((uint32_t)(crc), word)
#define ADD_BYTE __crc32cb
#endif

#ifdef TARGET
// The instruction takes three cycles, but one can start on each. So three lanes run side by side.
#define LANE_BYTES 128

// shifts[n][b] is what byte n of a remainder, being b, becomes after a lane of zeros.
static uint32_t shifts[4][256];

__attribute__((target(TARGET))) static void fill_shifts(void) {
  for (uint32_t i = 0; i < 4 * 256; i++) {
    uint64_t crc = i % 256 << i / 256 * 8;
    for (int word = 0; word < LANE_BYTES / 8; word++) crc = ADD_WORD(crc, 0);
    shifts[i / 256][i % 256] = (uint32_t)crc;
  }
}

TP_INLINE uint64_t skip_lane(uint64_t crc) {
  return shifts[0][crc & 0xff] ^ shifts[1][crc >> 8 & 0xff] ^ shifts[2][crc >> 16 & 0xff] ^
         shifts[3][crc >> 24];
}

__attribute__((target(TARGET))) static uint32_t crc32c_hardware(const uint8_t *data, size_t size) {
  static tp_Once once = TP_ONCE_INIT;
  if (size >= 3 * LANE_BYTES) tp_call_once(&once, fill_shifts);
  uint64_t crc = UINT32_MAX;
  for (; size >= 3 * LANE_BYTES; data += 3 * LANE_BYTES, size -= 3 * LANE_BYTES) {
    uint64_t lanes[3] = {0};
    for (size_t at = 0; at < LANE_BYTES; at += 8) {
      for (size_t i = 0; i < 3; i++)
        lanes[i] = ADD_WORD(lanes[i], tp_load64(data + i * LANE_BYTES + at));
    }
    crc = skip_lane(skip_lane(skip_lane(crc) ^ lanes[0]) ^ lanes[1]) ^ lanes[2];
  }
  for (; size >= 8; data += 8, size -= 8) crc = ADD_WORD(crc, tp_load64(data));
  for (; size; data++, size--) crc = ADD_BYTE((uint32_t)crc, *data);
  return ~(uint32_t)crc;
}
#endif

tp_Checksummer *tp_crc32c(void) {
#ifdef TARGET
  if (tp_cpu()->features & TP_CPU_CRC32C) return crc32c_hardware;
#endif
  return tp_crc32c_portable;
}
