// CRC-32C (Castagnoli), the checksum of TFRecord files.
#include <pthread.h>

#include "core/cpu.h"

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
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_tables);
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
#define TARGET "sse4.2"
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
__attribute__((target(TARGET))) uint32_t tp_crc32c_hardware(const uint8_t *data, size_t size) {
  uint64_t crc = UINT32_MAX;
  for (; size >= 8; data += 8, size -= 8) crc = ADD_WORD(crc, tp_load64(data));
  for (; size; data++, size--) crc = ADD_BYTE((uint32_t)crc, *data);
  return ~(uint32_t)crc;
}
#endif
