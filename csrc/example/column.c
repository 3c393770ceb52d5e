// The second half of parsing: decoding one column of a tile. The type stays the same for the whole
// loop, whatever order the records hold their features in.
#include "example/part.h"
#include "example/values.h"

TP_INLINE tp_Target target_in(const tp_Part *part, size_t record, void *out, size_t room) {
  tp_Wire bytes = tp_Wire_over(part->records[record]);
  return (tp_Target){part->varints, bytes.end, out, room};
}

static bool check_values(tp_Part *part, const tp_Column *column, size_t row, tp_Values values) {
  if (values.fault) {
    return tp_Part_fail_row(part, column, row, column->key, "the value is damaged: %s",
                            values.fault);
  }
  return values.kind == column->type || values.kind == TP_NO_TYPE ||
         tp_Part_fail_row(part, column, row, column->key, "expected %s values, found %s",
                          tp_Type_name(column->type), tp_Type_name(values.kind));
}

static TP_COLD bool fail_missing(tp_Part *part, const tp_Column *column, size_t record) {
  return tp_Part_fail(part, record, column->key, "the required %s %s is missing",
                      tp_Type_name(column->type), column->in_list ? "feature list" : "feature");
}

// ---- Fixed columns -----------------------------------------------------------------------------

static TP_NOINLINE bool fix_any(tp_Part *part, const tp_Column *column, size_t record, tp_Slot slot,
                                void *out) {
  tp_Target target = target_in(part, record, out, (part->count - record) * column->width);
  tp_Values values = tp_decode_any(slot, column->type, &target);
  if (!check_values(part, column, record, values)) return false;
  if (values.kind != TP_NO_TYPE) {
    return values.count == column->width ||
           tp_Part_fail(part, record, column->key, "expected %zu %s value%s, found %zu",
                        column->width, tp_Type_name(column->type), column->width == 1 ? "" : "s",
                        values.count);
  }
  if (column->is_required) return fail_missing(part, column, record);
  memcpy(out, column->defaults, column->width * tp_value_size(column->type));
  return true;
}

TP_INLINE void decode_fixed(tp_Part *part, const tp_Column *column, const tp_Tile *tile,
                            tp_Type type, bool is_scalar) {
  const size_t width = is_scalar ? 1 : column->width, stride = part->plan->column_count;
  const size_t row_bytes = width * tp_value_size(type);
  const void *defaults = column->is_required ? NULL : column->defaults;
  uint8_t *out = (uint8_t *)part->outputs[column->output].data;
  out += (part->first + tile->begin) * row_bytes;
  const tp_Slot *slots = tile->slots;
  for (size_t i = tile->begin, end = tile->end; i < end; i++, slots += stride, out += row_bytes) {
    tp_Slot slot = *slots;
    if (is_scalar) {
      if (TP_LIKELY(tp_decode_scalar(slot, type, out))) continue;
      if (tp_decode_unpacked_scalar(slot, type, out)) continue;
    } else {
      // The rows after this one are free to overrun, as they are written later.
      tp_Target target = target_in(part, i, out, (part->count - i) * width);
      if (TP_LIKELY(tp_decode_list(slot, type, &target) == width)) continue;
    }
    if (slot.size == 0 && defaults) {
      memcpy(out, defaults, row_bytes);
    } else if (!fix_any(part, column, i, slot, out)) {
      return;
    }
  }
}

// ---- Staged columns ----------------------------------------------------------------------------

static TP_NOINLINE size_t stage_any(tp_Part *part, const tp_Column *column, size_t record,
                                    size_t row, tp_Slot slot) {
  tp_Buffer *buffer = &part->buffers[column->values];
  size_t size = tp_value_size(column->type);
  for (;;) {
    tp_Target target = target_in(part, record, (uint8_t *)buffer->data + buffer->count * size,
                                 buffer->capacity - buffer->count);
    tp_Values values = tp_decode_any(slot, column->type, &target);
    if (!check_values(part, column, row, values)) return TP_DECLINED;
    if (values.count <= target.room) return values.count;
    if (!tp_Buffer_grow(buffer, values.count, size)) {
      tp_Part_fail_no_memory(part);
      return TP_DECLINED;
    }
  }
}

// Appends one Feature to the column as a row. Its splits must have room.
TP_INLINE bool stage_row(tp_Part *part, const tp_Column *column, size_t record, tp_Slot slot,
                         tp_Type type) {
  tp_Buffer *values = &part->buffers[column->values], *splits = &part->buffers[column->splits];
  size_t staged = values->count, row = splits->count - 1;
  if (slot.size) {
    tp_Target target =
        target_in(part, record, (uint8_t *)values->data + staged * tp_value_size(type),
                  values->capacity - staged);
    // Numbers come here only in long lists, or from a tile that is not all canonical.
    size_t count = type == TP_STRING ? tp_decode_strings(slot, &target) : TP_DECLINED;
    if (TP_UNLIKELY(count == TP_DECLINED)) {
      if ((count = stage_any(part, column, record, row, slot)) == TP_DECLINED) return false;
    }
    values->count = staged += count;
  }
  ((uint64_t *)splits->data)[row + 1] = staged;
  splits->count = row + 2;
  return true;
}

TP_INLINE bool stage_steps(tp_Part *part, const tp_Column *column, size_t record, tp_Slot slot,
                           tp_Type type) {
  if (!slot.data && column->is_required) return fail_missing(part, column, record);
  tp_Buffer *splits = &part->buffers[column->splits], *steps = &part->buffers[column->steps];
  for (tp_SlotReader reader = tp_SlotReader_over(slot); tp_SlotReader_more(&reader);) {
    tp_Field step;
    tp_Fault fault = tp_Wire_field(&reader.piece, &step);
    if (fault) return check_values(part, column, splits->count - 1, (tp_Values){.fault = fault});
    if (step.tag != TP_TAG_STEP) continue;
    if (!tp_Buffer_reserve(splits, 1, sizeof(uint64_t))) return tp_Part_fail_no_memory(part);
    if (!stage_row(part, column, record, step.bytes, type)) return false;
  }
  ((uint64_t *)steps->data)[steps->count++] = splits->count - 1;
  return true;
}

TP_INLINE void decode_staged(tp_Part *part, const tp_Column *column, const tp_Tile *tile,
                             tp_Type type, bool in_list) {
  const size_t stride = part->plan->column_count;
  if (type != TP_STRING &&
      (tp_Part_stage_joined(part, column, tile) || !tp_Part_unpack(part, column)))
    return;
  const tp_Slot *slots = tile->slots;
  for (size_t i = tile->begin, end = tile->end; i < end; i++, slots += stride) {
    if (!(in_list ? stage_steps(part, column, i, *slots, type)
                  : stage_row(part, column, i, *slots, type))) {
      return;
    }
  }
}

// ---- One function for each kind of column and type ---------------------------------------------

typedef void Decoder(tp_Part *part, const tp_Column *column, const tp_Tile *tile);

#define DEFINE_DECODER(name, loop, type, flag)                                    \
  static void name(tp_Part *part, const tp_Column *column, const tp_Tile *tile) { \
    loop(part, column, tile, type, flag);                                         \
  }
#define DEFINE_DECODERS(kind, loop, flag)                                            \
  DEFINE_DECODER(decode_##kind##_float32, loop, TP_FLOAT32, flag)                    \
  DEFINE_DECODER(decode_##kind##_int64, loop, TP_INT64, flag)                        \
  DEFINE_DECODER(decode_##kind##_string, loop, TP_STRING, flag)                      \
  static Decoder *const kind##_decoders[] = {[TP_FLOAT32] = decode_##kind##_float32, \
                                             [TP_INT64] = decode_##kind##_int64,     \
                                             [TP_STRING] = decode_##kind##_string};

DEFINE_DECODERS(scalar, decode_fixed, true)
DEFINE_DECODERS(vector, decode_fixed, false)
DEFINE_DECODERS(variable, decode_staged, false)
DEFINE_DECODERS(steps, decode_staged, true)

void tp_Part_decode_column(tp_Part *part, const tp_Column *column, const tp_Tile *tile) {
  Decoder *const *decoders = column->in_list ? steps_decoders : variable_decoders;
  if (column->is_fixed) decoders = column->width == 1 ? scalar_decoders : vector_decoders;
  decoders[column->type](part, column, tile);
}
