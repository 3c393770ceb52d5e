#include "example/partitions.h"

typedef struct {
  const int64_t *entries;
  size_t count;
  uint64_t items;  // that the entries must cover
} Row;

static Row row_of(const tp_Part *part, const tp_Level *level, size_t row) {
  const uint64_t *inner = tp_Part_splits(part, level->inner);
  Row result = {.items = inner[row + 1] - inner[row]};
  if (level->column) {
    const uint64_t *splits = tp_Part_splits(part, level->column->splits);
    result.entries = tp_Part_int64s(part, level->column) + splits[row];
    result.count = (size_t)(splits[row + 1] - splits[row]);
  }
  return result;
}

static bool ascends_from_zero(Row row) {
  bool descends = false;
  for (size_t i = 1; i < row.count; i++) descends |= row.entries[i] < row.entries[i - 1];
  return !descends && row.entries[0] >= 0;
}

// Returns what is wrong with the row, or NULL and the number of groups that it makes.
static const char *check_row(tp_PartitionKind kind, Row row, uint64_t *groups) {
  *groups = row.count;
  if (row.count == 0) return row.items ? "is empty" : NULL;
  if (kind == TP_ROW_LENGTHS) {
    uint64_t sum = 0, any = 0;
    for (size_t i = 0; i < row.count; i++) {
      sum += (uint64_t)row.entries[i];
      any |= (uint64_t)row.entries[i];
    }
    if (any >> 63) return "has a negative length";
    return any <= UINT32_MAX && sum == row.items ? NULL : "does not add up";
  }
  if (!ascends_from_zero(row)) return "is negative or out of order";
  uint64_t first = (uint64_t)row.entries[0], last = (uint64_t)row.entries[row.count - 1];
  if (kind == TP_VALUE_ROW_IDS) {
    *groups = last + 1;
    if (last >= INT32_MAX) return "has a row id past the limit of 2147483646";
    return row.count == row.items ? NULL : "does not have one row id an item";
  }
  if (kind != TP_ROW_LIMITS && first != 0) return "does not start at 0";
  if (kind == TP_ROW_STARTS) return last <= row.items ? NULL : "runs past the end";
  if (kind == TP_ROW_SPLITS) --*groups;
  return last == row.items ? NULL : "does not end with the last item";
}

static void check_steps_align(tp_Part *part, const tp_Column *values, const tp_Column *partition) {
  const uint64_t *wanted = tp_Part_splits(part, values->steps);
  const uint64_t *found = tp_Part_splits(part, partition->steps);
  for (size_t i = 0; i < part->count; i++) {
    if (wanted[i + 1] == found[i + 1]) continue;
    tp_Part_fail(part, i, partition->key,
                 "expected %" PRIu64 " steps, as the values have, found %" PRIu64,
                 wanted[i + 1] - wanted[i], found[i + 1] - found[i]);
  }
}

static bool count_groups(tp_Part *part, const tp_Column *values, const tp_Level *level,
                         size_t index, uint64_t *groups) {
  static const char *const kNames[] = {"RowSplits", "RowLengths", "RowStarts", "RowLimits",
                                       "ValueRowIds"};
  Row row = row_of(part, level, index);
  if (level->kind == TP_UNIFORM_ROW_LENGTH) {
    *groups = row.items / level->length;
    return row.items % level->length == 0 ||
           tp_Part_fail_row(part, values, index, values->key,
                            "expected a multiple of %" PRIu64 " items, found %" PRIu64,
                            level->length, row.items);
  }
  const char *problem = check_row(level->kind, row, groups);
  // TensorFlow lets a batch's record go without row splits, but not a single one.
  if (level->kind == TP_ROW_SPLITS && row.count == 0 && part->single && !values->in_list) {
    problem = "is empty";
  }
  return !problem || tp_Part_fail_row(part, values, index, level->column->key,
                                      "the %s partition of %" PRIu64 " items %s",
                                      kNames[level->kind], row.items, problem);
}

void tp_Part_check_partitions(tp_Part *part, const tp_Recipe *recipe) {
  const tp_Column *values = recipe->column;
  for (size_t i = recipe->level_count; i-- > 0;) {
    const tp_Level *level = &recipe->levels[i];
    if (values->in_list && level->column) check_steps_align(part, values, level->column);
    size_t rows = tp_Part_rows(part, values);
    uint64_t *outer = tp_Part_start_splits(part, level->outer, rows), groups;
    if (!outer) return;
    for (size_t row = 0; row < rows && count_groups(part, values, level, row, &groups); row++) {
      outer[row + 1] = outer[row] + groups;
    }
    part->buffers[level->outer].count = rows + 1;
  }
}

// Writes where each group of the row ends, at `at` onwards. `base` is where the row's items start.
TP_INLINE void write_row(const tp_Level *level, Row row, uint64_t groups, uint64_t base, void *data,
                         bool is_int32, uint64_t at) {
  uint64_t end = base;
  switch (level->kind) {
    case TP_UNIFORM_ROW_LENGTH:
      for (size_t i = 0; i < groups; i++)
        tp_store_index(data, is_int32, at++, end += level->length);
      break;
    case TP_ROW_LENGTHS:
      for (size_t i = 0; i < groups; i++) {
        tp_store_index(data, is_int32, at++, end += (uint64_t)row.entries[i]);
      }
      break;
    case TP_VALUE_ROW_IDS:
      for (size_t group = 0, item = 0; group < groups; group++) {
        while (item < row.count && (uint64_t)row.entries[item] == group) item++;
        tp_store_index(data, is_int32, at++, base + item);
      }
      break;
    default:
      for (size_t i = level->kind != TP_ROW_LIMITS; i < row.count; i++) {
        tp_store_index(data, is_int32, at++, base + (uint64_t)row.entries[i]);
      }
      if (level->kind == TP_ROW_STARTS && groups) {
        tp_store_index(data, is_int32, at, base + row.items);
      }
  }
}

void tp_write_partition_splits(const tp_OutputSpec *spec, tp_Parts before, const tp_Part *part,
                               void *data) {
  const tp_Level *level = spec->level;
  const uint64_t *inner = tp_Part_splits(part, level->inner);
  const uint64_t *outer = tp_Part_splits(part, level->outer);
  uint64_t items_before = tp_Parts_total(before, level->inner);
  uint64_t groups_before = tp_Parts_total(before, level->outer);
  bool is_int32 = spec->type == TP_INT32;
  if (before.count == 0) tp_store_index(data, is_int32, 0, 0);
  for (size_t row = 0; row + 1 < part->buffers[level->outer].count; row++) {
    write_row(level, row_of(part, level, row), outer[row + 1] - outer[row],
              items_before + inner[row], data, is_int32, 1 + groups_before + outer[row]);
  }
}
