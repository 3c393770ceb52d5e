// The protobuf writer. It fills its memory from the back, so a field's length is known by the time
// that its header is written. Nothing but `reserve` checks for room. No call takes its address,
// so a local copy can live in registers.
#ifndef TP_WIRE_WRITER_H
#define TP_WIRE_WRITER_H

#include "wire/wire.h"

#define TP_MAX_HEADER_BYTES (1 + TP_MAX_VARINT_BYTES)
// Varints are stored as whole words, which may reach this far before what is written.
#define TP_WRITER_UNDERRUN 8

// Starts as zeros.
typedef struct {
  uint8_t *start;
  uint8_t *at;  // of what is written
  uint8_t *end;
} tp_Writer;

// A larger writer in place of the old, or if out of memory one with no `start`.
tp_Writer tp_Writer_grown(tp_Writer writer, uint64_t extra);
void tp_Writer_release(tp_Writer *writer);

TP_INLINE size_t tp_Writer_size(const tp_Writer *writer) {
  return (uintptr_t)writer->end - (uintptr_t)writer->at;
}

TP_INLINE tp_Span tp_Writer_written(const tp_Writer *writer) {
  return (tp_Span){writer->at, tp_Writer_size(writer)};
}

TP_INLINE void tp_Writer_clear(tp_Writer *writer) { writer->at = writer->end; }

TP_INLINE bool tp_Writer_reserve(tp_Writer *writer, uint64_t extra) {
  size_t room = (uintptr_t)writer->at - (uintptr_t)writer->start;
  if (TP_LIKELY(extra + TP_WRITER_UNDERRUN <= room)) return true;
  *writer = tp_Writer_grown(*writer, extra);
  return writer->start;
}

// Writes varints that end at `end`, and returns where they start.
uint8_t *tp_put_varints(uint8_t *end, const int64_t *values, size_t count);

// Packs the values, which takes up to TP_MAX_VARINT_BYTES each.
TP_INLINE void tp_Writer_varints(tp_Writer *writer, const int64_t *values, size_t count) {
  writer->at = tp_put_varints(writer->at, values, count);
}

TP_INLINE void tp_Writer_bytes(tp_Writer *writer, tp_Span bytes) {
  size_t size = bytes.size;
  uint8_t *to = writer->at -= size;
  if (size - 4 > 12) {
    tp_copy(to, bytes.data, size);
    return;
  }
  // Overlapping copies cover 4 to 16 bytes with no branch on the size.
  size_t middle = size >= 8 ? 4 : 0, places[] = {0, middle, size - 4 - middle, size - 4};
  for (int i = 0; i < 4; i++) memcpy(to + places[i], bytes.data + places[i], 4);
}

// Makes a delimited field, with a one-byte tag, of all that was written since the size was `mark`.
TP_INLINE void tp_Writer_enclose(tp_Writer *writer, uint8_t tag, size_t mark) {
  size_t size = tp_Writer_size(writer) - mark;
  if (TP_LIKELY(size < 0x80)) {
    memcpy(writer->at -= 2, &(uint16_t){(uint16_t)(tag | size << 8)}, 2);
  } else {
    tp_Writer_varints(writer, &(int64_t){(int64_t)size}, 1);
    *--writer->at = tag;
  }
}

TP_INLINE void tp_Writer_field(tp_Writer *writer, uint8_t tag, tp_Span bytes) {
  size_t mark = tp_Writer_size(writer);
  tp_Writer_bytes(writer, bytes);
  tp_Writer_enclose(writer, tag, mark);
}

#endif
