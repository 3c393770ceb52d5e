// Reads the attributes of a serialized TensorFlow NodeDef.
#include "example/index.h"
#include "litert/options.h"

// NodeDef.attr; then the fields of AttrValue, which its ListValue shares; then TensorShapeProto's.
enum { ATTRIBUTE = 5 };
enum { LIST = 1, STRING, INT, FLOAT, BOOL, TYPE, SHAPE };
enum { DIMENSION = 2, UNKNOWN_RANK = 3, DIMENSION_SIZE = 1 };

#define TRY(step)                      \
  do {                                 \
    tp_Fault step_fault = (step);      \
    if (step_fault) return step_fault; \
  } while (0)

static tp_Type from_tensorflow(uint64_t type) {
  static const uint8_t kTypes[] = {
      [1] = TP_FLOAT32,  [2] = TP_FLOAT64,   [3] = TP_INT32,    [4] = TP_UINT8,
      [5] = TP_INT16,    [6] = TP_INT8,      [7] = TP_STRING,   [8] = TP_COMPLEX64,
      [9] = TP_INT64,    [10] = TP_BOOL,     [17] = TP_UINT16,  [18] = TP_COMPLEX128,
      [19] = TP_FLOAT16, [20] = TP_RESOURCE, [21] = TP_VARIANT, [22] = TP_UINT32,
      [23] = TP_UINT64,
  };
  return type < TP_COUNT_OF(kTypes) ? (tp_Type)kTypes[type] : TP_NO_TYPE;
}

// The items grow by doubling whenever their count reaches a power of two.
static tp_Fault append(tp_Arena *arena, tp_Value *list, tp_Value item) {
  if ((list->count & (list->count - 1)) == 0) {
    tp_Value *items = tp_Arena_allocate(arena, TP_MAX(2 * list->count, 1), sizeof *items);
    if (!items) return tp_fault_no_memory;
    tp_copy(items, list->items, list->count * sizeof *items);
    list->items = items;
  }
  list->items[list->count++] = item;
  return NULL;
}

static tp_Fault read_shape(tp_Span bytes, tp_Arena *arena, tp_Value *shape) {
  tp_Field field, inner;
  shape->kind = TP_VALUE_LIST;
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    TRY(tp_Wire_any_field(&wire, &field));
    if (field.tag == TP_TAG(UNKNOWN_RANK, TP_VARINT) && field.value) shape->kind = TP_VALUE_NONE;
    if (field.tag != TP_TAG(DIMENSION, TP_DELIMITED)) continue;
    tp_Value size = {.kind = TP_VALUE_INT};
    for (tp_Wire dimension = tp_Wire_over(field.bytes); !tp_Wire_done(&dimension);) {
      TRY(tp_Wire_any_field(&dimension, &inner));
      if (inner.tag == TP_TAG(DIMENSION_SIZE, TP_VARINT)) size.integer = (int64_t)inner.value;
    }
    TRY(append(arena, shape, size));
  }
  return NULL;
}

static tp_Fault read_single(const tp_Field *field, tp_Arena *arena, tp_Value *value) {
  float real;
  *value = (tp_Value){.kind = TP_VALUE_NONE};
  switch (field->tag) {
    case TP_TAG(STRING, TP_DELIMITED):
      *value = (tp_Value){.kind = TP_VALUE_STRING, .bytes = field->bytes};
      break;
    case TP_TAG(INT, TP_VARINT):
      *value = (tp_Value){.kind = TP_VALUE_INT, .integer = (int64_t)field->value};
      break;
    case TP_TAG(FLOAT, TP_FIXED32):
      memcpy(&real, field->bytes.data, sizeof real);
      *value = (tp_Value){.kind = TP_VALUE_FLOAT, .real = real};
      break;
    case TP_TAG(BOOL, TP_VARINT):
      *value = (tp_Value){.kind = TP_VALUE_BOOL, .integer = field->value != 0};
      break;
    case TP_TAG(TYPE, TP_VARINT):
      *value = (tp_Value){.kind = TP_VALUE_TYPE, .integer = from_tensorflow(field->value)};
      break;
    case TP_TAG(SHAPE, TP_DELIMITED):
      return read_shape(field->bytes, arena, value);
  }
  return NULL;
}

static tp_Fault append_single(const tp_Field *field, tp_Arena *arena, tp_Value *list) {
  tp_Value item;
  TRY(read_single(field, arena, &item));
  return append(arena, list, item);
}

static tp_Fault append_packed(uint32_t number, tp_Span bytes, tp_Arena *arena, tp_Value *list) {
  tp_Field item = {.tag = TP_TAG(number, number == FLOAT ? TP_FIXED32 : TP_VARINT)};
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    if (number == FLOAT) {
      if (wire.end - wire.at < 4) return "a float is cut short";
      item.bytes = (tp_Span){wire.at, 4};
      wire.at += 4;
    } else {
      TRY(tp_Wire_varint(&wire, TP_MAX_VARINT_BYTES, &item.value));
    }
    TRY(append_single(&item, arena, list));
  }
  return NULL;
}

static tp_Fault read_list(tp_Span bytes, tp_Arena *arena, tp_Value *list) {
  tp_Field field;
  *list = (tp_Value){.kind = TP_VALUE_LIST};
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    TRY(tp_Wire_any_field(&wire, &field));
    uint32_t number = field.tag >> 3;
    bool is_packed = (field.tag & 7) == TP_DELIMITED && number >= INT && number <= TYPE;
    TRY(is_packed ? append_packed(number, field.bytes, arena, list)
                  : append_single(&field, arena, list));
  }
  return NULL;
}

static tp_Fault read_attribute(tp_Span bytes, tp_Arena *arena, tp_Value *attributes) {
  tp_Entry entry;
  tp_Field field;
  tp_Value value = {.kind = TP_VALUE_NONE};
  TRY(tp_read_entry(bytes, &entry).fault);
  for (tp_SlotReader reader = tp_SlotReader_over(entry.value); tp_SlotReader_more(&reader);) {
    TRY(tp_Wire_any_field(&reader.piece, &field));
    bool is_list = field.tag == TP_TAG(LIST, TP_DELIMITED);
    TRY(is_list ? read_list(field.bytes, arena, &value) : read_single(&field, arena, &value));
  }
  value.name = entry.key;
  return append(arena, attributes, value);
}

tp_Fault tp_read_node_def(tp_Span bytes, tp_Arena *arena, tp_Value *attributes) {
  tp_Field field;
  *attributes = (tp_Value){.kind = TP_VALUE_MAP};
  for (tp_Wire wire = tp_Wire_over(bytes); !tp_Wire_done(&wire);) {
    TRY(tp_Wire_any_field(&wire, &field));
    if (field.tag == TP_TAG(ATTRIBUTE, TP_DELIMITED))
      TRY(read_attribute(field.bytes, arena, attributes));
  }
  return NULL;
}
