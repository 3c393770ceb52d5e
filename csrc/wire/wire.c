#include "wire/wire.h"

// protobuf refuses a tag or a length that is padded past five bytes.
#define MAX_PREFIX_BYTES 5

static tp_Fault take(tp_Wire *wire, uint64_t size, tp_Span *bytes) {
  if (size > (uint64_t)(wire->end - wire->at)) return "a field runs past the end of its message";
  *bytes = (tp_Span){wire->at, (size_t)size};
  wire->at += size;
  return NULL;
}

// Reads a tag and its payload. A group's start and end have none.
static tp_Fault read_token(tp_Wire *wire, tp_Field *field) {
  uint64_t tag, size;
  tp_Fault fault = tp_Wire_varint(wire, MAX_PREFIX_BYTES, &tag);
  if (fault) return fault;
  if (tag < TP_TAG(1, 0) || tag > UINT32_MAX) return "a field number is out of range";
  field->tag = (uint32_t)tag;
  switch (tag & 7) {
    case TP_VARINT:
      return tp_Wire_varint(wire, TP_MAX_VARINT_BYTES, &field->value);
    case TP_FIXED64:
      return take(wire, 8, &field->bytes);
    case TP_FIXED32:
      return take(wire, 4, &field->bytes);
    case TP_DELIMITED:
      fault = tp_Wire_varint(wire, MAX_PREFIX_BYTES, &size);
      return fault ? fault : take(wire, size, &field->bytes);
    case TP_GROUP_START:
    case TP_GROUP_END:
      return NULL;
    default:
      return "a field has an invalid wire type";
  }
}

static TP_COLD tp_Fault skip_group(tp_Wire *wire, uint32_t start_tag) {
  uint32_t open[TP_MAX_GROUP_DEPTH] = {start_tag >> 3};
  for (size_t depth = 1; depth > 0;) {
    if (tp_Wire_done(wire)) return "a group is never closed";
    tp_Field inner;
    tp_Fault fault = read_token(wire, &inner);
    if (fault) return fault;
    if ((inner.tag & 7) == TP_GROUP_START) {
      if (depth == TP_MAX_GROUP_DEPTH) return "groups nest deeper than the limit of 100";
      open[depth++] = inner.tag >> 3;
    } else if ((inner.tag & 7) == TP_GROUP_END && open[--depth] != inner.tag >> 3) {
      return "a group is closed by the wrong tag";
    }
  }
  return NULL;
}

tp_Fault tp_Wire_any_field(tp_Wire *wire, tp_Field *field) {
  tp_Wire moved = *wire;
  tp_Fault fault = read_token(&moved, field);
  if (fault) return fault;
  if ((field->tag & 7) == TP_GROUP_END) return "a group is closed that was never opened";
  if ((field->tag & 7) == TP_GROUP_START) fault = skip_group(&moved, field->tag);
  if (!fault) *wire = moved;
  return fault;
}

tp_Span tp_long_item(tp_Wire wire) {
  tp_Field field;
  return tp_Wire_field(&wire, &field) ? (tp_Span){0} : field.bytes;
}

bool tp_Wire_clipped_field(tp_Wire *wire, uint32_t tag, tp_Span *bytes) {
  uint64_t found, size;
  if (tp_Wire_varint(wire, MAX_PREFIX_BYTES, &found) || found != tag) return false;
  if (tp_Wire_varint(wire, MAX_PREFIX_BYTES, &size)) return false;
  return !take(wire, TP_MIN(size, (uint64_t)(wire->end - wire->at)), bytes);
}
