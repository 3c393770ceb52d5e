// TFRecord framing: a 64-bit length, its checksum, the record, and the record's checksum.
#ifndef TP_RECORDS_TFRECORD_H
#define TP_RECORDS_TFRECORD_H

#include "base/base.h"

#define TP_FRAME_HEADER_BYTES 12
#define TP_FRAME_BYTES 16  // around each record

typedef enum {
  TP_FRAMES_INTACT,
  TP_FRAME_BAD_LENGTH,
  TP_FRAME_TOO_LARGE,
  TP_FRAME_BAD_DATA,
} tp_FrameFault;

typedef struct {
  size_t count;         // whole, good records
  size_t consumed;      // their bytes, framing included
  size_t next_bytes;    // what the next frame takes, or its header if that is incomplete
  tp_FrameFault fault;  // of the next frame
} tp_Frames;

typedef struct {
  bool verify_data;  // the checksums of lengths are always verified
  size_t longest;    // record; at most TP_MAX_RECORD_BYTES
} tp_FrameRules;

// Finds up to `room` records at the start of `data`.
tp_Frames tp_read_frames(const uint8_t *data, size_t size, tp_FrameRules rules, tp_Span *records,
                         size_t room);

// Where the first whole, sound header of a record within the limit starts, or `size`.
size_t tp_find_frame_header(const uint8_t *data, size_t size);

// Writes each record and its TP_FRAME_BYTES.
void tp_write_frames(const tp_Span *records, size_t count, uint8_t *out);

#endif
