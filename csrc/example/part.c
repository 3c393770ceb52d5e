#include "example/part.h"

#include <stdio.h>

#include "example/index.h"

// A tile's slots and records should stay in the cache between indexing and decoding.
#define TILE_RECORDS 32
#define TILE_SLOTS 16384
#define MIN_TILE_RECORDS 8
// Learning the order of keys costs about as much as indexing a few records.
#define MIN_ORDER_RECORDS 16
#define TILES_PER_ORDER 8
#define PREFETCH_RECORDS 2
#define PREFETCH_BYTES 2048

static void vfail(tp_Part *part, size_t record, tp_Span key, const char *format, va_list list) {
  part->count = record;
  tp_Error_vset(&part->error, TP_BAD_RECORD, (int64_t)(part->first + record), key, format, list);
}

bool tp_Part_fail(tp_Part *part, size_t record, tp_Span key, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfail(part, record, key, format, arguments);
  va_end(arguments);
  return false;
}

size_t tp_Part_record_of(const tp_Part *part, const tp_Column *column, size_t row) {
  if (!column->in_list) return row;
  // While a record is being decoded, its steps are not yet counted.
  const uint64_t *steps = tp_Part_splits(part, column->steps);
  size_t record = 0, counted = part->buffers[column->steps].count - 1;
  while (record < counted && steps[record + 1] <= row) record++;
  return record;
}

bool tp_Part_fail_row(tp_Part *part, const tp_Column *column, size_t row, tp_Span key,
                      const char *format, ...) {
  size_t record = tp_Part_record_of(part, column, row);
  va_list arguments;
  va_start(arguments, format);
  vfail(part, record, key, format, arguments);
  va_end(arguments);
  if (column->in_list) {
    size_t used = strlen(part->error.detail);
    snprintf(part->error.detail + used, sizeof part->error.detail - used, " at step %" PRIu64,
             row - tp_Part_splits(part, column->steps)[record]);
  }
  return false;
}

bool tp_Part_fail_no_memory(tp_Part *part) {
  part->count = 0;
  return tp_fail_no_memory(&part->error);
}

uint64_t *tp_Part_start_splits(tp_Part *part, size_t index, size_t rows) {
  tp_Buffer *buffer = &part->buffers[index];
  buffer->count = 0;
  if (!tp_Buffer_reserve(buffer, rows + 1, sizeof(uint64_t))) {
    tp_Part_fail_no_memory(part);
    return NULL;
  }
  buffer->count = 1;
  *(uint64_t *)buffer->data = 0;
  return buffer->data;
}

static bool start_column(tp_Part *part, const tp_Column *column) {
  if (column->is_fixed) return true;
  tp_Buffer *values = &part->buffers[column->values];
  values->count = part->buffers[column->packed].count = 0;
  if (!tp_Buffer_reserve(values, 0, tp_Type_size(column->type)))
    return tp_Part_fail_no_memory(part);
  return tp_Part_start_splits(part, column->splits, part->count) &&
         (!column->in_list || tp_Part_start_splits(part, column->steps, part->count));
}

// Each entry's place depends on the one before, so cache misses would not overlap by themselves.
TP_INLINE void prefetch_record(tp_Span record) {
  for (size_t at = 0; at < TP_MIN(record.size, PREFETCH_BYTES); at += 64) {
    __builtin_prefetch(record.data + at);
  }
}

static void index_tile(tp_Part *part, size_t begin, size_t end, const tp_Guess *order) {
  const tp_Plan *plan = part->plan;
  tp_Slot *slots = memset(part->slots.data, 0, (end - begin) * plan->column_count * sizeof *slots);
  const tp_KeyTable *list_keys = plan->message == TP_SEQUENCE_EXAMPLE ? &plan->list_keys : NULL;
  for (size_t i = begin; i < end; i++, slots += plan->column_count) {
    if (i + PREFETCH_RECORDS < part->count) prefetch_record(part->records[i + PREFETCH_RECORDS]);
    tp_Span record = part->records[i];
    tp_MapIndex features = {&plan->feature_keys, slots, order};
    tp_MapIndex lists = {list_keys, slots + plan->feature_keys.key_count, NULL};
    tp_Damage damage = tp_index_record(record, &features, &lists);
    if (TP_UNLIKELY(damage.fault)) {
      part->count = i;
      tp_fail_damaged(&part->error, (int64_t)(part->first + i), record, damage);
      return;
    }
  }
}

static void check_steps(tp_Part *part, const tp_Recipe *recipe) {
  const tp_Column *column = recipe->column;
  if (!column->in_list && recipe->width == 1) return;
  const uint64_t *splits = tp_Part_splits(part, column->splits);
  for (size_t row = 0, rows = tp_Part_rows(part, column); row < rows; row++) {
    size_t count = (size_t)(splits[row + 1] - splits[row]);
    if (column->in_list ? count != recipe->width : count % recipe->width != 0) {
      tp_Part_fail_row(part, column, row, column->key, "expected %s%zu values, found %zu",
                       column->in_list ? "" : "a multiple of ", recipe->width, count);
      return;
    }
  }
}

// Values that are only copied to their output can wait for it.
static bool unpack_recipe(tp_Part *part, const tp_Recipe *recipe) {
  bool is_only_copied = recipe->layout == TP_SPARSE || recipe->layout == TP_RAGGED;
  bool ok = is_only_copied || tp_Part_unpack(part, recipe->column);
  for (size_t i = 0; ok && i < recipe->level_count; i++) {
    ok = !recipe->levels[i].column || tp_Part_unpack(part, recipe->levels[i].column);
  }
  for (size_t i = 0; ok && i < recipe->index_count; i++) {
    ok = tp_Part_unpack(part, recipe->index_columns[i]);
  }
  return ok;
}

static void check_recipes(tp_Part *part) {
  const tp_Plan *plan = part->plan;
  for (size_t i = 0; i < plan->recipe_count && part->error.status != TP_NO_MEMORY; i++) {
    const tp_Recipe *recipe = &plan->recipes[i];
    if (!unpack_recipe(part, recipe)) return;
    if (recipe->layout == TP_PADDED) check_steps(part, recipe);
    if (recipe->level_count) tp_Part_check_partitions(part, recipe);
    if (recipe->index_count) tp_Part_check_indexed(part, recipe);
  }
}

void tp_Part_scan(tp_Part *part) {
  const tp_Plan *plan = part->plan;
  part->error.status = TP_OK;
  size_t tile_size =
      TP_MIN(TILE_RECORDS, TP_MAX(MIN_TILE_RECORDS, TILE_SLOTS / (plan->column_count + 1)));
  if (!tp_Buffer_reserve(&part->slots, tile_size * plan->column_count, sizeof(tp_Slot))) {
    tp_Part_fail_no_memory(part);
    return;
  }
  for (size_t i = 0; plan->buffer_count && i < plan->column_count; i++) {
    if (!start_column(part, &plan->columns[i])) return;
  }
  const tp_Guess *order = NULL;
  for (size_t begin = 0; begin < part->count; begin += tile_size) {
    if (begin % (TILES_PER_ORDER * tile_size) == 0 && part->count - begin >= MIN_ORDER_RECORDS) {
      order = tp_KeyOrder_learn(&part->order, &plan->feature_keys, part->records[begin],
                                part->records[begin + 1]);
    }
    index_tile(part, begin, TP_MIN(begin + tile_size, part->count), order);
    for (size_t i = 0; i < plan->column_count && begin < part->count; i++) {
      tp_Tile tile = {begin, TP_MIN(begin + tile_size, part->count),
                      (tp_Slot *)part->slots.data + i};
      tp_Part_decode_column(part, &plan->columns[i], &tile);
    }
  }
  if (plan->buffer_count) check_recipes(part);
}
