// The fast path for staged numbers. A column's packed lists are joined end to end, which for floats
// is all there is to do. Varints are then counted, and later decode as one long list, however short
// the rows are, and where possible straight into their output.
#include "example/part.h"
#include "example/values.h"

#define MAX_JOINED_BYTES (16 * 1024 * 1024)

typedef struct {
  uint8_t *bytes;
  size_t size;
  uint64_t *splits;  // the next to write: of floats, or of the bytes of varints
} Joined;

TP_INLINE bool join_row(Joined *joined, tp_Slot slot, tp_Type type, const uint8_t *record_end) {
  if (slot.size) {
    tp_Span packed;
    if (TP_UNLIKELY(!tp_find_packed(slot, tp_list_tag(type), &packed))) return false;
    // No number may run on into the next row.
    if (TP_UNLIKELY(type == TP_FLOAT32 ? packed.size % 4 : slot.data[slot.size - 1] >> 7)) {
      return false;
    }
    tp_copy_packed(joined->bytes + joined->size, packed, record_end);
    joined->size += packed.size;
  }
  *joined->splits++ = type == TP_FLOAT32 ? joined->size / 4 : joined->size;
  return true;
}

TP_INLINE bool join_steps(Joined *joined, tp_Slot slot, tp_Type type, const uint8_t *record_end) {
  for (tp_Wire wire = tp_Wire_over(slot); !tp_Wire_done(&wire);) {
    tp_Span step;
    if (!tp_Wire_item(&wire, TP_TAG_STEP, &step) || !join_row(joined, step, type, record_end)) {
      return false;
    }
  }
  return true;
}

TP_INLINE bool join_tile(const tp_Part *part, const tp_Column *column, const tp_Tile *tile,
                         Joined *result, tp_Type type, bool in_list) {
  const size_t stride = part->plan->column_count;
  const uint64_t *first_row = tp_Part_splits(part, column->splits) + 1;
  uint64_t *steps = in_list ? tp_Part_splits(part, column->steps) + 1 : NULL;
  const tp_Span *records = part->records;
  Joined joined = *result;
  const tp_Slot *slots = tile->slots;
  for (size_t i = tile->begin, end = tile->end; i < end; i++, slots += stride) {
    tp_Slot slot = *slots;
    const uint8_t *record_end = tp_Wire_over(records[i]).end;
    if (in_list && !slot.data && column->is_required) return false;
    if (!(in_list ? join_steps : join_row)(&joined, slot, type, record_end)) return false;
    if (in_list) steps[i] = (uint64_t)(joined.splits - first_row);
  }
  *result = joined;
  return true;
}

static bool join_floats(tp_Part *part, const tp_Column *column, const tp_Tile *tile,
                        size_t most_bytes, uint64_t **splits) {
  tp_Buffer *values = &part->buffers[column->values];
  if (!tp_Buffer_reserve(values, (most_bytes + TP_COPY_STEP) / 4, 4)) return false;
  Joined joined = {values->data, 4 * values->count, *splits};
  if (!(column->in_list ? join_tile(part, column, tile, &joined, TP_FLOAT32, true)
                        : join_tile(part, column, tile, &joined, TP_FLOAT32, false))) {
    return false;
  }
  values->count = joined.size / 4;
  *splits = joined.splits;
  return true;
}

static bool join_int64s(tp_Part *part, const tp_Column *column, const tp_Tile *tile,
                        size_t most_bytes, uint64_t **splits) {
  tp_Buffer *packed = &part->buffers[column->packed];
  if (!tp_Buffer_reserve(packed, most_bytes + TP_MAX(TP_COPY_STEP, TP_BLOCK_READ_BYTES), 1) ||
      !tp_Buffer_reserve(&part->blocks, most_bytes / 64 + 1, sizeof(tp_BlockCount))) {
    return false;
  }
  Joined joined = {(uint8_t *)packed->data + packed->count, 0, *splits};
  if (!(column->in_list ? join_tile(part, column, tile, &joined, TP_INT64, true)
                        : join_tile(part, column, tile, &joined, TP_INT64, false))) {
    return false;
  }
  memset(joined.bytes + joined.size, 0, TP_BLOCK_READ_BYTES);
  size_t rows = (size_t)(joined.splits - *splits);
  if (rows &&
      !part->varints->count(joined.bytes, *splits, rows, (*splits)[-1], part->blocks.data)) {
    return false;
  }
  packed->count += joined.size;
  *splits = joined.splits;
  return true;
}

static void decode_packed(const tp_Part *part, const tp_Column *column, int64_t *out, size_t room) {
  const tp_Buffer *packed = &part->buffers[column->packed];
  tp_Span bytes = {packed->data, packed->count};
  part->varints->decode(bytes, bytes.data + bytes.size + TP_BLOCK_READ_BYTES, out, room);
}

bool tp_Part_unpack(tp_Part *part, const tp_Column *column) {
  if (column->is_fixed || part->buffers[column->packed].count == 0) return true;
  tp_Buffer *values = &part->buffers[column->values];
  size_t count = tp_Part_value_count(part, column),
         room = count - values->count + TP_VARINT_OVERRUN;
  if (!tp_Buffer_reserve(values, room, sizeof(int64_t))) return tp_Part_fail_no_memory(part);
  decode_packed(part, column, (int64_t *)values->data + values->count, room);
  values->count = count;
  part->buffers[column->packed].count = 0;
  return true;
}

void tp_Part_write_values(const tp_Part *part, const tp_Column *column, void *out) {
  const tp_Buffer *values = &part->buffers[column->values];
  if (out != values->data) tp_copy(out, values->data, values->count * tp_Type_size(column->type));
  size_t left = tp_Part_value_count(part, column) - values->count;
  if (left) decode_packed(part, column, (int64_t *)out + values->count, left);
}

bool tp_Part_stage_joined(tp_Part *part, const tp_Column *column, const tp_Tile *tile) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < tile->end - tile->begin; i++) {
    bytes += tile->slots[i * part->plan->column_count].size;
  }
  // That includes any slot in pieces. Lists so long are not worth a copy.
  if (bytes > MAX_JOINED_BYTES) return false;
  tp_Buffer *splits = &part->buffers[column->splits];
  // A step takes at least two bytes.
  if (column->in_list && !tp_Buffer_reserve(splits, (size_t)bytes / 2, sizeof(uint64_t)))
    return false;
  uint64_t *next = (uint64_t *)splits->data + splits->count;
  if (!(column->type == TP_INT64 ? join_int64s : join_floats)(part, column, tile, (size_t)bytes,
                                                              &next)) {
    return false;
  }
  splits->count = (size_t)(next - (uint64_t *)splits->data);
  if (column->in_list) part->buffers[column->steps].count = tile->end + 1;
  return true;
}
