#include "records/tfrecord.h"

#include "records/crc32c.h"

static uint32_t masked_checksum(tp_Checksummer *crc32c, const uint8_t *data, size_t size) {
  uint32_t crc = crc32c(data, size);
  return (crc >> 15 | crc << 17) + 0xa282ead8u;
}

static bool is_sound(tp_Checksummer *crc32c, const uint8_t *data, size_t size) {
  return masked_checksum(crc32c, data, size) == tp_load32(data + size);
}

tp_Frames tp_read_frames(const uint8_t *data, size_t size, tp_FrameRules rules, tp_Span *records,
                         size_t room) {
  tp_Checksummer *crc32c = tp_crc32c();
  tp_Frames frames = {.next_bytes = TP_FRAME_HEADER_BYTES};
  while (size - frames.consumed >= TP_FRAME_HEADER_BYTES) {
    const uint8_t *header = data + frames.consumed, *record = header + TP_FRAME_HEADER_BYTES;
    uint64_t length = tp_load64(header);
    if (!is_sound(crc32c, header, 8)) {
      frames.fault = TP_FRAME_BAD_LENGTH;
    } else if (length > rules.longest) {
      frames.fault = TP_FRAME_TOO_LARGE;
    } else if (length + TP_FRAME_BYTES > size - frames.consumed || frames.count == room) {
      frames.next_bytes = (size_t)length + TP_FRAME_BYTES;
    } else if (rules.verify_data && !is_sound(crc32c, record, (size_t)length)) {
      frames.fault = TP_FRAME_BAD_DATA;
      frames.next_bytes = (size_t)length + TP_FRAME_BYTES;
    } else {
      records[frames.count++] = (tp_Span){record, (size_t)length};
      frames.consumed += (size_t)length + TP_FRAME_BYTES;
      continue;
    }
    break;
  }
  return frames;
}

size_t tp_find_frame_header(const uint8_t *data, size_t size) {
  tp_Checksummer *crc32c = tp_crc32c();
  for (size_t at = 0; size - at >= TP_FRAME_HEADER_BYTES; at++) {
    if (tp_load64(data + at) <= TP_MAX_RECORD_BYTES && is_sound(crc32c, data + at, 8)) return at;
  }
  return size;
}

static uint8_t *write_checked(tp_Checksummer *crc32c, const void *data, size_t size, uint8_t *out) {
  tp_copy(out, data, size);
  uint32_t checksum = masked_checksum(crc32c, out, size);
  memcpy(out + size, &checksum, sizeof checksum);
  return out + size + sizeof checksum;
}

void tp_write_frames(const tp_Span *records, size_t count, uint8_t *out) {
  tp_Checksummer *crc32c = tp_crc32c();
  for (size_t i = 0; i < count; i++) {
    uint64_t length = records[i].size;
    out = write_checked(crc32c, &length, sizeof length, out);
    out = write_checked(crc32c, records[i].data, records[i].size, out);
  }
}
