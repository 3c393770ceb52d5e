#include "example/outputs.h"

#include "example/partitions.h"
#include "example/sparse_feature.h"
#include "example/staged.h"

static void write_padded(const tp_Recipe *recipe, const tp_Part *part, size_t steps, uint8_t *out) {
  size_t size = tp_Type_size(recipe->column->type), unit;
  const uint64_t *splits = tp_Part_splits(part, tp_Recipe_padded_splits(recipe, &unit));
  size_t unit_bytes = recipe->width / unit * size, row_bytes = steps * recipe->width * size;
  const uint8_t *values = part->buffers[recipe->column->values].data;
  out += part->first * row_bytes;
  for (size_t i = 0; i < part->count; i++, out += row_bytes) {
    size_t used = (size_t)(splits[i + 1] - splits[i]) * unit_bytes;
    tp_copy(out, values + splits[i] * unit_bytes, used);
    tp_fill(out + used, recipe->padding, size, (row_bytes - used) / size);
  }
}

static void write_lengths(const tp_Column *column, const tp_Part *part, int64_t *out) {
  const uint64_t *steps = tp_Part_splits(part, column->steps);
  for (size_t i = 0; i < part->count; i++)
    out[part->first + i] = (int64_t)(steps[i + 1] - steps[i]);
}

static void write_splits(const tp_OutputSpec *spec, tp_Parts before, const tp_Part *part,
                         void *data) {
  const uint64_t *splits = tp_Part_splits(part, spec->splits);
  uint64_t row = tp_Parts_rows(before, spec->splits), base = tp_Parts_total(before, spec->splits);
  bool is_int32 = spec->type == TP_INT32;
  for (size_t i = before.count > 0, end = part->buffers[spec->splits].count; i < end; i++) {
    tp_store_index(data, is_int32, row + i, base + splits[i]);
  }
}

typedef int64_t Pair __attribute__((vector_size(16), aligned(8), may_alias));

// Writes the indices of one row's values: `prefix`, if `rank` is 3, then (row, 0), (row, 1) and so
// on. It may overrun up to `end`, `step` at a time, to spare short rows a branch on their size.
TP_INLINE int64_t *write_row(int64_t *out, const int64_t *end, int64_t prefix, int64_t row,
                             size_t count, size_t rank, size_t step) {
  Pair pair = {row, 0};
  const Pair next = {0, 1};
  int64_t *at = out, *stop = out + rank * count;
  if (TP_UNLIKELY((size_t)(end - stop) < rank * step)) {
    for (; at < stop; at += rank, pair += next) {
      at[0] = prefix;
      *(Pair *)(at + rank - 2) = pair;
    }
    return stop;
  }
  do {
    for (size_t i = 0; i < step; i++, at += rank, pair += next) {
      if (rank == 3) at[0] = prefix;
      *(Pair *)(at + rank - 2) = pair;
    }
  } while (at < stop);
  return stop;
}

// For a batch's records, or a single record's steps.
TP_INLINE void write_pairs(const tp_Column *column, const tp_Part *part, int64_t *out,
                           size_t step) {
  const uint64_t *splits = tp_Part_splits(part, column->splits);
  const uint64_t *last = splits + part->buffers[column->splits].count - 1;
  const int64_t *end = out + 2 * *last;
  for (size_t word = 0; splits < last; word++) {
    uint64_t rows = column->has_all_rows ? UINT64_MAX : tp_Part_present(part, column, word);
    for (size_t first = part->first + 64 * word; rows && splits < last; splits++) {
      int64_t row = (int64_t)(first + tp_next_bit(&rows));
      out = write_row(out, end, 0, row, (size_t)(splits[1] - splits[0]), 2, step);
    }
  }
}

static void write_triples(const tp_Column *column, const tp_Part *part, int64_t *out) {
  const uint64_t *splits = tp_Part_splits(part, column->splits);
  const uint64_t *steps = tp_Part_splits(part, column->steps);
  const int64_t *end = out + 3 * tp_Part_value_count(part, column);
  for (size_t i = 0; i < part->count; i++) {
    int64_t record = (int64_t)(part->first + i), step = 0;
    for (uint64_t row = steps[i], stop = steps[i + 1]; row < stop; row++, step++) {
      out = write_row(out, end, record, step, (size_t)(splits[row + 1] - splits[row]), 3, 4);
    }
  }
}

static void write_sparse_indices(const tp_Recipe *recipe, const tp_Part *part, int64_t *out) {
  const tp_Column *column = recipe->column;
  size_t rank = tp_Recipe_sparse_rank(recipe, part->single),
         values = tp_Part_value_count(part, column);
  if (rank == 1) {
    for (size_t i = 0; i < values; i++) out[i] = (int64_t)i;
  } else if (rank == 3) {
    write_triples(column, part, out);
  } else if (values / 3 < part->buffers[column->splits].count) {
    write_pairs(column, part, out, 4);
  } else {
    write_pairs(column, part, out, 8);
  }
}

static void write_sparse_shape(const tp_Recipe *recipe, tp_Parts parts, int64_t *out) {
  if (!parts.parts->single) *out++ = (int64_t)tp_Parts_records(parts);
  if (recipe->index_count) {
    memcpy(out, recipe->sizes, recipe->index_count * sizeof *out);
    return;
  }
  if (recipe->column->in_list) *out++ = (int64_t)tp_Parts_longest_row(parts, recipe->column->steps);
  *out = (int64_t)tp_Parts_longest_row(parts, recipe->column->splits);
}

static void write_per_value(const tp_OutputSpec *spec, tp_Parts before, const tp_Part *part,
                            const int64_t *dims, uint8_t *out) {
  const tp_Recipe *recipe = spec->recipe;
  size_t value_bytes = spec->value_size * (spec->open_rank == 2 ? (size_t)dims[1] : 1);
  out += tp_Parts_total(before, recipe->column->splits) * value_bytes;
  if (spec->role == TP_ROLE_SPARSE_INDICES) {
    write_sparse_indices(recipe, part, (void *)out);
  } else if (spec->role == TP_ROLE_SORTED_INDICES) {
    tp_write_sorted_indices(recipe, part, (void *)out);
  } else if (spec->role == TP_ROLE_SORTED_VALUES) {
    tp_write_sorted_values(recipe, part, out);
  } else {
    tp_Part_write_values(part, recipe->column, out);
  }
}

void tp_write_output(const tp_OutputSpec *spec, tp_Parts parts, size_t index, const int64_t *dims,
                     void *data) {
  const tp_Part *part = &parts.parts[index];
  tp_Parts before = {parts.parts, index};
  switch (spec->role) {
    case TP_ROLE_FIXED:
      break;
    case TP_ROLE_PADDED:
      write_padded(spec->recipe, part, (size_t)dims[1], data);
      break;
    case TP_ROLE_LENGTHS:
      write_lengths(spec->recipe->column, part, data);
      break;
    case TP_ROLE_RECORD_SPLITS:
    case TP_ROLE_STEP_SPLITS:
      write_splits(spec, before, part, data);
      break;
    case TP_ROLE_PARTITION_SPLITS:
      tp_write_partition_splits(spec, before, part, data);
      break;
    case TP_ROLE_DENSE_SHAPE:
      if (index == 0) write_sparse_shape(spec->recipe, parts, data);
      break;
    default:
      write_per_value(spec, before, part, dims, data);
  }
}
