// The careful protobuf reader: it accepts every valid encoding and checks every bound.
#ifndef TP_WIRE_WIRE_H
#define TP_WIRE_WIRE_H

#include "base/base.h"

enum { TP_VARINT, TP_FIXED64, TP_DELIMITED, TP_GROUP_START, TP_GROUP_END, TP_FIXED32 };

#define TP_TAG(number, wire_type) ((number) << 3 | (wire_type))
#define TP_MAX_VARINT_BYTES 10

// What is wrong with some bytes, as a static phrase, or NULL if nothing is.
typedef const char *tp_Fault;

typedef struct {
  const uint8_t *at;
  const uint8_t *end;
} tp_Wire;

typedef struct {
  uint32_t tag;
  uint64_t value;  // TP_VARINT
  tp_Span bytes;   // TP_DELIMITED, TP_FIXED32 and TP_FIXED64
} tp_Field;

TP_INLINE tp_Wire tp_Wire_over(tp_Span bytes) {
  return (tp_Wire){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data};
}

TP_INLINE bool tp_Wire_done(const tp_Wire *wire) { return wire->at == wire->end; }

// Reads a varint of at most `max_bytes`. As in protobuf, bits past the 64th are dropped.
TP_INLINE tp_Fault tp_Wire_varint(tp_Wire *wire, int max_bytes, uint64_t *value) {
  uint64_t sum = 0;
  const uint8_t *at = wire->at;
  for (int shift = 0; shift < 7 * max_bytes; shift += 7) {
    if (TP_UNLIKELY(at == wire->end)) return "a varint is cut short";
    uint64_t byte = *at++;
    sum |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      *value = sum;
      wire->at = at;
      return NULL;
    }
  }
  return "a varint is too long";
}

tp_Fault tp_Wire_any_field(tp_Wire *wire, tp_Field *field);

// Reads the next field if it is delimited, with a tag of one byte and a length of one or two.
TP_INLINE bool tp_Wire_short_field(tp_Wire *wire, tp_Field *field) {
  const uint8_t *at = wire->at;
  size_t left = (size_t)(wire->end - at);
  if (TP_UNLIKELY(left < 3 || (at[0] & 0x87) != TP_DELIMITED || at[0] < TP_TAG(1, 0))) return false;
  size_t is_long = at[1] >> 7, high = at[2] & -is_long;
  size_t size = (at[1] & 0x7f) | high << 7, header = 2 + is_long;
  if (TP_UNLIKELY(high >= 0x80 || size > left - header)) return false;
  *field = (tp_Field){.tag = at[0], .bytes = {at + header, size}};
  wire->at = at + header + size;
  return true;
}

// Reads the next field; groups are checked and skipped. The wire must not be done. After a fault it
// stands at the start of the bad field.
TP_INLINE tp_Fault tp_Wire_field(tp_Wire *wire, tp_Field *field) {
  if (TP_LIKELY(tp_Wire_short_field(wire, field))) return NULL;
  // Copies keep the caller's wire and field in registers.
  tp_Wire moved = *wire;
  tp_Field read = {0};
  tp_Fault fault = tp_Wire_any_field(&moved, &read);
  wire->at = moved.at;
  *field = read;
  return fault;
}

// The payload of the delimited field that starts the wire, or no data if it is damaged.
tp_Span tp_long_item(tp_Wire wire);

// Reads the next item of a repeated, delimited field with a one-byte `tag`, or returns false. Each
// item's start waits for the length before it, so short ones get the shortest path.
TP_INLINE bool tp_Wire_item(tp_Wire *wire, uint8_t tag, tp_Span *item) {
  const uint8_t *at = wire->at;
  size_t left = (size_t)(wire->end - at);
  if (TP_UNLIKELY(left < 2 || at[0] != tag)) return false;
  size_t size = at[1];
  if (TP_LIKELY(size < 0x80) && TP_LIKELY(size + 2 <= left)) {
    *item = (tp_Span){at + 2, size};
    wire->at = at + 2 + size;
    return true;
  }
  *item = tp_long_item(*wire);
  if (item->data) wire->at = item->data + item->size;
  return item->data;
}

// For naming what a damaged record holds: reads a delimited field with `tag`, cutting it off at the
// end of the wire. Returns false at anything else.
bool tp_Wire_clipped_field(tp_Wire *wire, uint32_t tag, tp_Span *bytes);

#endif
