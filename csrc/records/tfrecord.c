#include "records/tfrecord.h"

#include "base/cpu.h"

static uint32_t masked_checksum(const tp_Cpu *cpu, const uint8_t *data, size_t size) {
  uint32_t crc = cpu->crc32c(data, size);
  return (crc >> 15 | crc << 17) + 0xa282ead8u;
}

tp_Frames tp_read_frames(const uint8_t *data, size_t size, bool verify_data, tp_Span *records,
                         size_t room) {
  const tp_Cpu *cpu = tp_cpu();
  tp_Frames frames = {.next_bytes = TP_FRAME_HEADER_BYTES};
  while (size - frames.consumed >= TP_FRAME_HEADER_BYTES) {
    const uint8_t *header = data + frames.consumed, *record = header + TP_FRAME_HEADER_BYTES;
    uint64_t length = tp_load64(header);
    if (masked_checksum(cpu, header, 8) != tp_load32(header + 8)) {
      frames.fault = TP_FRAME_BAD_LENGTH;
    } else if (length > TP_MAX_RECORD_BYTES) {
      frames.fault = TP_FRAME_TOO_LARGE;
    } else if (length + TP_FRAME_BYTES > size - frames.consumed || frames.count == room) {
      frames.next_bytes = (size_t)length + TP_FRAME_BYTES;
    } else if (verify_data &&
               masked_checksum(cpu, record, (size_t)length) != tp_load32(record + length)) {
      frames.fault = TP_FRAME_BAD_DATA;
    } else {
      records[frames.count++] = (tp_Span){record, (size_t)length};
      frames.consumed += (size_t)length + TP_FRAME_BYTES;
      continue;
    }
    break;
  }
  return frames;
}

static uint8_t *write_checked(const tp_Cpu *cpu, const void *data, size_t size, uint8_t *out) {
  tp_copy(out, data, size);
  uint32_t checksum = masked_checksum(cpu, out, size);
  memcpy(out + size, &checksum, sizeof checksum);
  return out + size + sizeof checksum;
}

void tp_write_frames(const tp_Span *records, size_t count, uint8_t *out) {
  const tp_Cpu *cpu = tp_cpu();
  for (size_t i = 0; i < count; i++) {
    uint64_t length = records[i].size;
    out = write_checked(cpu, &length, sizeof length, out);
    out = write_checked(cpu, records[i].data, records[i].size, out);
  }
}
