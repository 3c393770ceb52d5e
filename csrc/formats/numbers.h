// The numbers in one occurrence of a protobuf field, packed or not.
#ifndef TP_FORMATS_NUMBERS_H
#define TP_FORMATS_NUMBERS_H

#include "formats/fault.h"

typedef struct {
  uint32_t wire_type;
  bool has_varint;  // an unpacked one, in `varint`
  uint64_t varint;
  tp_Wire bytes;
  tp_Fault fault;
} tp_Numbers;

TP_INLINE bool tp_Field_holds(const tp_Field *field, uint32_t wire_type) {
  return (field->tag & 7) == wire_type || (field->tag & 7) == TP_DELIMITED;
}

// The field must hold numbers of that wire type.
TP_INLINE tp_Numbers tp_Numbers_in(const tp_Field *field, uint32_t wire_type) {
  if ((field->tag & 7) == TP_VARINT)
    return (tp_Numbers){.has_varint = true, .varint = field->value};
  return (tp_Numbers){.wire_type = wire_type, .bytes = tp_Wire_over(field->bytes)};
}

// False at the end, and at a fault.
TP_INLINE bool tp_Numbers_next(tp_Numbers *numbers, uint64_t *bits) {
  tp_Wire *wire = &numbers->bytes;
  if (tp_Wire_done(wire)) {
    bool has_varint = numbers->has_varint;
    *bits = numbers->varint;
    numbers->has_varint = false;
    return has_varint;
  }
  if (numbers->wire_type == TP_VARINT) {
    return !(numbers->fault = tp_Wire_varint(wire, TP_MAX_VARINT_BYTES, bits));
  }
  ptrdiff_t size = numbers->wire_type == TP_FIXED32 ? 4 : 8;
  if (wire->end - wire->at < size) {
    numbers->fault = "a packed number is cut short";
    return false;
  }
  *bits = size == 4 ? tp_load32(wire->at) : tp_load64(wire->at);
  wire->at += size;
  return true;
}

// Stores the low 1, 2, 4 or 8 bytes.
TP_INLINE void tp_store_bits(void *values, size_t index, uint64_t bits, size_t size) {
  uint8_t *to = (uint8_t *)values + index * size;
  if (size == 4) {
    memcpy(to, &bits, 4);
  } else if (size == 8) {
    memcpy(to, &bits, 8);
  } else {
    to[size - 1] = (uint8_t)(bits >> 8);
    to[0] = (uint8_t)bits;
  }
}

#endif
