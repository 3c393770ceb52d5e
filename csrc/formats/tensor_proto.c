#include "formats/tensor_proto.h"

#include "base/strings.h"
#include "formats/numbers.h"

enum { DTYPE = 1, SHAPE = 2, CONTENT = 4 };
enum { DIMENSION = 2, UNKNOWN_RANK = 3, DIMENSION_SIZE = 1 };

// Each type's DataType, and the tag of the field that lists its values if there is no content.
static const struct {
  uint8_t data_type, tag;
} kTypes[] = {
    [TP_FLOAT32] = {1, TP_TAG(5, TP_FIXED32)},  [TP_FLOAT64] = {2, TP_TAG(6, TP_FIXED64)},
    [TP_INT32] = {3, TP_TAG(7, TP_VARINT)},     [TP_UINT8] = {4, TP_TAG(7, TP_VARINT)},
    [TP_INT16] = {5, TP_TAG(7, TP_VARINT)},     [TP_INT8] = {6, TP_TAG(7, TP_VARINT)},
    [TP_STRING] = {7, TP_TAG(8, TP_DELIMITED)}, [TP_COMPLEX64] = {8, TP_TAG(9, TP_FIXED32)},
    [TP_INT64] = {9, TP_TAG(10, TP_VARINT)},    [TP_BOOL] = {10, TP_TAG(11, TP_VARINT)},
    [TP_UINT16] = {17, TP_TAG(7, TP_VARINT)},   [TP_COMPLEX128] = {18, TP_TAG(12, TP_FIXED64)},
    [TP_FLOAT16] = {19, TP_TAG(13, TP_VARINT)}, [TP_UINT32] = {22, TP_TAG(16, TP_VARINT)},
    [TP_UINT64] = {23, TP_TAG(17, TP_VARINT)},
};

tp_Type tp_type_from_tensorflow(uint64_t data_type) {
  for (size_t type = 0; type < TP_COUNT_OF(kTypes); type++) {
    if (kTypes[type].data_type == data_type) return (tp_Type)type;
  }
  return TP_NO_TYPE;
}

#define refuse(error, ...) tp_fail(error, TP_BAD_RECORD, TP_NO_RECORD, TP_NO_KEY, __VA_ARGS__)

static bool check(tp_Fault fault, tp_Error *error) {
  return !fault || refuse(error, "not a valid TensorProto: %s", fault);
}

static tp_Fault read_dimension(tp_Span bytes, tp_TensorProto *proto) {
  tp_Field field;
  int64_t size = 0;
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    TP_TRY(tp_Wire_any_field(&wire, &field));
    if (field.tag == TP_TAG(DIMENSION_SIZE, TP_VARINT)) size = (int64_t)field.value;
  }
  if (proto->rank == TP_MAX_RANK) return "its rank is past the limit of 32";
  proto->dims[proto->rank++] = size;
  return size < 0 ? "a dimension is negative" : NULL;
}

static tp_Fault read_shape(tp_Span bytes, tp_TensorProto *proto) {
  tp_Field field;
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    TP_TRY(tp_Wire_any_field(&wire, &field));
    if (field.tag == TP_TAG(UNKNOWN_RANK, TP_VARINT) && field.value) return "its rank is unknown";
    if (field.tag == TP_TAG(DIMENSION, TP_DELIMITED)) TP_TRY(read_dimension(field.bytes, proto));
  }
  return NULL;
}

static tp_Fault read_header(tp_TensorProto *proto) {
  tp_Field field;
  uint64_t data_type = 0;
  for (tp_Wire wire = tp_Wire_over(proto->message); !tp_Wire_done(&wire);) {
    TP_TRY(tp_Wire_field(&wire, &field));
    if (field.tag == TP_TAG(DTYPE, TP_VARINT)) data_type = field.value;
    if (field.tag == TP_TAG(SHAPE, TP_DELIMITED)) TP_TRY(read_shape(field.bytes, proto));
    if (field.tag == TP_TAG(CONTENT, TP_DELIMITED)) proto->content = field.bytes;
  }
  proto->type = tp_type_from_tensorflow(data_type);
  return data_type ? NULL : "it has no dtype";
}

// A few bytes can ask for one value to be repeated any number of times.
static bool check_size(const tp_TensorProto *proto, uint64_t bytes, tp_Error *error) {
  return bytes <= tp_output_limit(proto->message.size) ||
         refuse(error, "the tensor is past the size limit");
}

bool tp_TensorProto_open(tp_TensorProto *proto, tp_Span message, tp_Type type, tp_Error *error) {
  *proto = (tp_TensorProto){.message = message};
  if (!check(read_header(proto), error)) return false;
  if (proto->type != type || !tp_Type_size(type)) {
    return refuse(error, "the tensor is of %s, not %s", tp_Type_name(proto->type),
                  tp_Type_name(type));
  }
  uint64_t extent = tp_Type_size(type);
  for (size_t i = 0; i < proto->rank; i++) {
    extent = tp_saturating_multiply(extent, (uint64_t)TP_MAX(proto->dims[i], 1));
  }
  proto->count = (size_t)tp_element_count(proto->dims, proto->rank);
  return check_size(proto, extent, error);
}

static const char kWrongSize[] = "its content does not fit its shape";

// All the lengths come first, then all the bytes.
static tp_Fault read_string_content(const tp_TensorProto *proto, tp_Span *strings) {
  tp_Wire wire = tp_Wire_over(proto->content);
  for (size_t i = 0; i < proto->count; i++) {
    uint64_t size;
    TP_TRY(tp_Wire_varint(&wire, 5, &size));
    strings[i].size = (size_t)TP_MIN(size, proto->content.size);
  }
  for (size_t i = 0; i < proto->count; wire.at += strings[i++].size) {
    if (strings[i].size > (size_t)(wire.end - wire.at)) return kWrongSize;
    strings[i].data = wire.at;
  }
  return tp_Wire_done(&wire) ? NULL : kWrongSize;
}

static tp_Fault read_content(const tp_TensorProto *proto, void *values) {
  tp_Span content = proto->content;
  if (proto->type == TP_STRING) return read_string_content(proto, values);
  if (content.size != proto->count * tp_Type_size(proto->type)) return kWrongSize;
  for (size_t i = 0; proto->type == TP_BOOL && i < content.size; i++) {
    if (content.data[i] > 1) return "a bool is neither 0 nor 1";
  }
  memcpy(values, content.data, content.size);
  return NULL;
}

// Values past the shape are dropped. If there are too few, the last one, or else zero, fills it.
static tp_Fault read_listed(const tp_TensorProto *proto, uint8_t *values) {
  uint32_t tag = kTypes[proto->type].tag;
  size_t parts = proto->type == TP_COMPLEX64 || proto->type == TP_COMPLEX128 ? 2 : 1;
  size_t size = tp_Type_size(proto->type), room = proto->count * parts, filled = 0;
  tp_Field field;
  for (tp_Wire wire = tp_Wire_over(proto->message); !tp_Wire_done(&wire);) {
    TP_TRY(tp_Wire_any_field(&wire, &field));
    if (field.tag >> 3 != tag >> 3 || !tp_Field_holds(&field, tag & 7)) continue;
    if (proto->type == TP_STRING) {
      if (filled < room) ((tp_Span *)values)[filled++] = field.bytes;
      continue;
    }
    tp_Numbers numbers = tp_Numbers_in(&field, tag & 7);
    for (uint64_t bits; tp_Numbers_next(&numbers, &bits);) {
      if (proto->type == TP_BOOL) bits = bits != 0;
      if (filled < room) tp_store_bits(values, filled++, bits, size / parts);
    }
    TP_TRY(numbers.fault);
  }
  filled /= parts;
  if (filled) {
    tp_fill(values + filled * size, values + (filled - 1) * size, size, proto->count - filled);
  } else {
    memset(values, 0, proto->count * size);
  }
  return NULL;
}

bool tp_TensorProto_read(const tp_TensorProto *proto, void *values, tp_Error *error) {
  if (!proto->count) return true;
  return check(proto->content.size ? read_content(proto, values) : read_listed(proto, values),
               error) &&
         (proto->type != TP_STRING ||
          check_size(proto, tp_total_size(values, proto->count), error));
}
