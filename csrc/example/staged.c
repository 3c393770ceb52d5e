// A column's lists are joined end to end, with a split after each, and records that lack its key
// cost nothing. Floats and strings are then ready. Ints are joined as packed varints, and counted
// once all are there. They decode as one long list, however short the rows are, and where possible
// straight into their output.
#include "example/staged.h"

// Spare bytes after the joined numbers, for copies in whole steps and reads in whole blocks.
#define SLACK_BYTES (TP_COPY_STEP + TP_BLOCK_READ_BYTES)
#define SHORT_COPY_BYTES 32

typedef struct {
  size_t record;
  size_t step;
  tp_Slot slot;
  const uint8_t *record_end;
} Row;

TP_INLINE size_t unit_of(tp_Type type) { return type == TP_INT64 ? 1 : tp_value_size(type); }

TP_INLINE tp_Buffer *joined_of(const tp_Part *part, const tp_Column *column) {
  return &part->buffers[column->type == TP_INT64 ? column->packed : column->values];
}

bool tp_Part_start_staging(tp_Part *part, const tp_Column *column) {
  tp_Buffer *values = &part->buffers[column->values], *joined = joined_of(part, column);
  values->count = joined->count = 0;
  if (!tp_Buffer_reserve(joined, 0, unit_of(column->type))) return tp_Part_fail_no_memory(part);
  return tp_Part_start_splits(part, column->splits, part->count) &&
         (!column->in_list || tp_Part_start_splits(part, column->steps, part->count));
}

// ---- Rows in other encodings, or with no room ---------------------------------------------------

// Decodes a row in any encoding to the end of `buffer`, whose count it leaves alone.
static size_t decode_any(tp_Part *part, const tp_Column *column, const Row *row,
                         tp_Buffer *buffer) {
  size_t size = tp_value_size(column->type);
  for (size_t wanted = 0; tp_Buffer_reserve(buffer, wanted, size);) {
    tp_Target target = {part->varints, row->record_end, tp_Buffer_end(buffer, size),
                        buffer->capacity - buffer->count};
    tp_Values values = tp_decode_any(row->slot, column->type, &target);
    if (!tp_Part_check_values(part, column, row->record, row->step, values)) return TP_DECLINED;
    if ((wanted = values.count) <= target.room) return wanted;
  }
  tp_Part_fail_no_memory(part);
  return TP_DECLINED;
}

// A varint is never written longer than it was read, so the room for the slot's bytes is enough.
static void pack_again(const int64_t *values, size_t count, tp_Buffer *packed) {
  uint8_t *out = tp_Buffer_end(packed, 1);
  for (size_t i = 0; i < count; i++) {
    uint64_t value = (uint64_t)values[i];
    for (; value > 0x7f; value >>= 7) *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
  }
  packed->count = (size_t)(out - (uint8_t *)packed->data);
}

// No number may run on into the next row.
TP_INLINE bool ends_whole(tp_Span packed, tp_Type type) {
  return type == TP_FLOAT32 ? packed.size % 4 == 0 : (packed.data + packed.size)[-1] < 0x80;
}

TP_INLINE bool has_room(const tp_Buffer *joined, size_t bytes, tp_Type type) {
  return (joined->capacity - joined->count) * unit_of(type) >= bytes + SLACK_BYTES;
}

TP_INLINE bool join_packed(const Row *row, tp_Type type, tp_Buffer *joined) {
  tp_Span packed;
  if (!tp_find_packed(row->slot, tp_list_tag(type), &packed) || !ends_whole(packed, type))
    return false;
  TP_ASSERT(has_room(joined, packed.size, type));
  tp_copy_packed(tp_Buffer_end(joined, unit_of(type)), packed, row->record_end);
  joined->count += packed.size / unit_of(type);
  return true;
}

static TP_NOINLINE bool join_any(tp_Part *part, const tp_Column *column, const Row *row) {
  tp_Buffer *values = &part->buffers[column->values], *joined = joined_of(part, column);
  tp_Type type = column->type;
  if (!tp_Buffer_reserve(&part->buffers[column->splits], 1, sizeof(uint64_t))) {
    return tp_Part_fail_no_memory(part);
  }
  if (type != TP_STRING) {
    size_t bytes = (row->slot.size & ~TP_SLOT_IN_PIECES) + SLACK_BYTES;
    if (!tp_Buffer_reserve(joined, type == TP_INT64 ? bytes : bytes / 4 + 1, unit_of(type))) {
      return tp_Part_fail_no_memory(part);
    }
    if (join_packed(row, type, joined)) return true;
  }
  size_t count = decode_any(part, column, row, values);
  if (count == TP_DECLINED) return false;
  if (type == TP_INT64) {
    pack_again(values->data, count, joined);
  } else {
    values->count += count;
  }
  return true;
}

// ---- The fast path -----------------------------------------------------------------------------

// Takes a short canonical list, an empty one or a Feature with no kind, with no branch between
// them.
TP_INLINE bool join_short(const Row *row, tp_Type type, tp_Buffer *joined) {
  // By a Feature's size: which bytes of the header it has. A size of 1 or 3 fails on the extra bit.
  static const uint64_t kHeaders[] = {0, UINT64_MAX, 0xffff, UINT64_MAX, 0xffffffff};
  tp_Slot slot = row->slot;
  size_t header = TP_MIN(slot.size, 4), readable = (size_t)(row->record_end - slot.data);
  if (TP_UNLIKELY(slot.size > 4 + SHORT_COPY_BYTES || readable < 4 + SHORT_COPY_BYTES))
    return false;
  uint64_t wrong = tp_load32(slot.data) ^ tp_short_header(tp_list_tag(type), slot.size - 4);
  tp_Span packed = {slot.data + header, slot.size - header};
  if (TP_UNLIKELY((wrong | (uint64_t)1 << 32) & kHeaders[header] || !ends_whole(packed, type))) {
    return false;
  }
  memcpy(tp_Buffer_end(joined, unit_of(type)), slot.data + 4, SHORT_COPY_BYTES);
  joined->count += packed.size / unit_of(type);
  return true;
}

// Takes floats that each follow a tag, four at a time, to spare short lists a branch on their size.
TP_INLINE size_t strip_float_tags(tp_Span list, const uint8_t *record_end, uint8_t *out) {
  size_t count = list.size / 5, done = 0;
  if ((size_t)(record_end - list.data) < 5 * (count + 4)) return TP_DECLINED;
  bool is_odd = list.size % 5;
  do {
    for (int i = 0; i < 4; i++, done++) {
      is_odd |= (done < count) & (list.data[5 * done] != TP_TAG_UNPACKED_FLOAT);
      memcpy(out + 4 * done, list.data + 5 * done + 1, 4);
    }
  } while (done < count);
  return is_odd ? TP_DECLINED : count;
}

// Takes a list as proto2 writers give it, with a tag before each number.
TP_INLINE bool join_unpacked(const tp_Part *part, tp_Type type, const Row *row, tp_Buffer *joined) {
  tp_Span list;
  if (row->slot.size & TP_SLOT_IN_PIECES || !tp_unwrap(row->slot, tp_list_tag(type), &list)) {
    return false;
  }
  uint8_t *out = tp_Buffer_end(joined, unit_of(type));
  size_t added = type == TP_INT64 ? part->varints->strip_tags(list, row->record_end, out)
                                  : strip_float_tags(list, row->record_end, out);
  if (added != TP_DECLINED) joined->count += added;
  return added != TP_DECLINED;
}

TP_INLINE bool join_quickly(const tp_Part *part, const Row *row, tp_Type type, tp_Buffer *joined) {
  if (type != TP_STRING) {
    return TP_LIKELY(has_room(joined, row->slot.size, type)) &&
           (TP_LIKELY(join_short(row, type, joined)) || join_packed(row, type, joined) ||
            join_unpacked(part, type, row, joined));
  }
  tp_Target target = {.out = tp_Buffer_end(joined, sizeof(tp_Span)),
                      .room = joined->capacity - joined->count};
  size_t count = tp_decode_strings(row->slot, &target);
  if (TP_UNLIKELY(count == TP_DECLINED)) return row->slot.size == 0;
  joined->count += count;
  return true;
}

// Copies of a column's buffers, which can live in registers.
typedef struct {
  tp_Buffer joined;
  tp_Buffer splits;
} Stage;

TP_INLINE Stage load_stage(const tp_Part *part, const tp_Column *column) {
  return (Stage){*joined_of(part, column), part->buffers[column->splits]};
}

TP_INLINE void store_stage(tp_Part *part, const tp_Column *column, const Stage *stage) {
  joined_of(part, column)->count = stage->joined.count;
  part->buffers[column->splits].count = stage->splits.count;
}

TP_INLINE bool stage_row(tp_Part *part, const tp_Column *column, Stage *stage, Row row,
                         tp_Type type, bool in_list) {
  bool splits_are_full = in_list && stage->splits.count == stage->splits.capacity;
  if (TP_UNLIKELY(splits_are_full || !join_quickly(part, &row, type, &stage->joined))) {
    store_stage(part, column, stage);
    bool ok = join_any(part, column, &(Row){row.record, row.step, row.slot, row.record_end});
    *stage = load_stage(part, column);
    if (!ok) return false;
  }
  ((uint64_t *)stage->splits.data)[stage->splits.count++] = stage->joined.count;
  return true;
}

TP_INLINE bool stage_steps(tp_Part *part, const tp_Column *column, Stage *stage, Row row,
                           tp_Type type) {
  row.step = 0;
  for (tp_SlotReader reader = tp_SlotReader_over(row.slot); tp_SlotReader_more(&reader);) {
    if (TP_UNLIKELY(!tp_Wire_item(&reader.piece, TP_TAG_STEP, &row.slot))) {
      tp_Field field;
      tp_Values read = {.fault = tp_Wire_field(&reader.piece, &field)};
      if (read.fault) return tp_Part_check_values(part, column, row.record, row.step, read);
      if (field.tag != TP_TAG_STEP) continue;
      row.slot = field.bytes;
    }
    if (!stage_row(part, column, stage, row, type, true)) return false;
    row.step++;
  }
  tp_Buffer *steps = &part->buffers[column->steps];
  ((uint64_t *)steps->data)[steps->count++] = stage->splits.count - 1;
  return true;
}

TP_INLINE void stage_tile(tp_Part *part, const tp_Column *column, const tp_Tile *tile, tp_Type type,
                          bool in_list) {
  const size_t stride = part->plan->column_count;
  const tp_Span *records = part->records + tile->begin;
  const tp_Slot *slots = tile->slots;
  Stage stage = load_stage(part, column);
  for (uint64_t rows = tile->present; rows;) {
    size_t i = tp_next_bit(&rows);
    TP_ASSERT(tp_Slot_follows_headers(slots[i * stride], records[i]));
    Row row = {tile->begin + i, TP_NO_STEP, slots[i * stride], records[i].data + records[i].size};
    if (!(in_list ? stage_steps(part, column, &stage, row, type)
                  : stage_row(part, column, &stage, row, type, false))) {
      break;
    }
  }
  store_stage(part, column, &stage);
}

TP_DEFINE_TILE_DECODERS(kFeatures, stage_tile, false)
TP_DEFINE_TILE_DECODERS(kFeatureLists, stage_tile, true)

void tp_Part_stage(tp_Part *part, const tp_Column *column, const tp_Tile *tile) {
  (column->in_list ? kFeatureLists : kFeatures)[column->type](part, column, tile);
}
