#include "example/sparse_feature.h"

#define SHORT_RUN 64

// Each index of the value staged at a position is at that position in its own column.
typedef struct {
  const int64_t *columns[TP_MAX_RANK];
  size_t count;
  const int64_t *sizes;  // if their product fits an int32, or else NULL
} Indices;

typedef int32_t Lanes __attribute__((vector_size(16)));

static Indices indices_of(const tp_Recipe *recipe, const tp_Part *part) {
  Indices indices = {.count = recipe->index_count};
  // An unknown size, -1, counts as the largest.
  if (tp_element_count(recipe->sizes, indices.count) <= INT32_MAX) indices.sizes = recipe->sizes;
  for (size_t i = 0; i < indices.count; i++) {
    indices.columns[i] = tp_Part_int64s(part, recipe->index_columns[i]);
  }
  return indices;
}

TP_INLINE bool precedes(const Indices *indices, uint64_t a, uint64_t b) {
  size_t i = 0;
  while (i + 1 < indices->count && indices->columns[i][a] == indices->columns[i][b]) i++;
  return indices->columns[i][a] < indices->columns[i][b];
}

// Places each position by how many have smaller indices, which takes no branch that can go wrong.
static void sort_by_rank(const Indices *indices, uint64_t *order, size_t count) {
  _Alignas(Lanes) int32_t keys[SHORT_RUN + 8] = {0};
  uint8_t ties[SHORT_RUN] = {0};
  const uint64_t first = order[0];
  for (size_t d = 0; d < indices->count; d++) {
    const int64_t *column = indices->columns[d] + first;
    int32_t size = (int32_t)indices->sizes[d];
    for (size_t i = 0; i < count; i++) keys[i] = keys[i] * size + (int32_t)column[i];
  }
  for (size_t i = 0; i < count; i += 8) {
    Lanes own[2], ranks[2] = {{0}, {0}};
    memcpy(own, keys + i, sizeof own);
    for (size_t j = 0; j < count; j++) {
      ranks[0] -= own[0] > keys[j];
      ranks[1] -= own[1] > keys[j];
    }
    for (size_t lane = 0; lane < TP_MIN(8, count - i); lane++) {
      int32_t rank = ranks[lane / 4][lane % 4];
      order[rank + ties[rank]++] = first + i + lane;
    }
  }
}

static void sort_by_insertion(const Indices *indices, uint64_t *order, size_t count) {
  for (size_t i = 1; i < count; i++) {
    uint64_t position = order[i];
    size_t at = i;
    for (; at > 0 && precedes(indices, position, order[at - 1]); at--) order[at] = order[at - 1];
    order[at] = position;
  }
}

// A merge sort of consecutive positions. `spare` has room for half of `count`.
static void sort_positions(const Indices *indices, uint64_t *order, size_t count, uint64_t *spare) {
  size_t sorted = 1;
  while (sorted < count && !precedes(indices, order[sorted], order[sorted - 1])) sorted++;
  if (sorted >= count) return;
  if (count <= (indices->sizes ? SHORT_RUN : SHORT_RUN / 4)) {
    (indices->sizes ? sort_by_rank : sort_by_insertion)(indices, order, count);
    return;
  }
  size_t half = count / 2, left = 0, right = half;
  sort_positions(indices, order, half, spare);
  sort_positions(indices, order + half, count - half, spare);
  if (!precedes(indices, order[half], order[half - 1])) return;
  memcpy(spare, order, half * sizeof *order);
  for (size_t at = 0; left < half; at++) {
    bool takes_right = right < count && precedes(indices, order[right], spare[left]);
    order[at] = takes_right ? order[right] : spare[left];
    right += takes_right;
    left += !takes_right;
  }
}

static void check_index(tp_Part *part, const tp_Recipe *recipe, size_t which) {
  const tp_Column *column = recipe->index_columns[which];
  const uint64_t *wanted = tp_Part_splits(part, recipe->column->splits);
  const uint64_t *found = tp_Part_splits(part, column->splits);
  for (size_t i = 0; i < part->count; i++) {
    if (wanted[i + 1] == found[i + 1]) continue;
    tp_Part_fail(part, i, column->key, "expected %" PRIu64 " indices, one a value, found %" PRIu64,
                 wanted[i + 1] - wanted[i], found[i + 1] - found[i]);
  }
  const int64_t *indices = tp_Part_int64s(part, column);
  const int64_t size = recipe->sizes[which] < 0 ? INT64_MAX : recipe->sizes[which];
  for (size_t at = 0, end = (size_t)found[part->count]; at < end; at++) {
    if (TP_LIKELY((uint64_t)indices[at] < (uint64_t)size)) continue;
    size_t record = 0;
    while (found[record + 1] <= at) record++;
    tp_Part_fail(part, record, column->key, "expected indices in [0, %" PRId64 "), found %" PRId64,
                 size, indices[at]);
    return;
  }
}

void tp_Part_sort_sparse_feature(tp_Part *part, const tp_Recipe *recipe) {
  for (size_t i = 0; i < recipe->index_count; i++) check_index(part, recipe, i);
  if (part->error.status) return;

  const uint64_t *splits = tp_Part_splits(part, recipe->column->splits);
  size_t count = (size_t)splits[part->count];
  if (!tp_Buffer_reserve(&part->buffers[recipe->order], count + count / 2, sizeof(uint64_t))) {
    tp_Part_fail_no_memory(part);
    return;
  }
  uint64_t *order = part->buffers[recipe->order].data;
  for (size_t i = 0; i < count; i++) order[i] = i;
  if (recipe->already_sorted) return;
  Indices indices = indices_of(recipe, part);
  for (size_t i = 0; i < part->count; i++) {
    sort_positions(&indices, order + splits[i], (size_t)(splits[i + 1] - splits[i]), order + count);
  }
}

void tp_write_sorted_indices(const tp_Recipe *recipe, const tp_Part *part, int64_t *out) {
  const uint64_t *splits = tp_Part_splits(part, recipe->column->splits);
  const uint64_t *order = part->buffers[recipe->order].data;
  const Indices indices = indices_of(recipe, part);
  const bool has_batch = !part->single;
  for (size_t record = 0; record < part->count; record++) {
    for (uint64_t at = splits[record], end = splits[record + 1]; at < end; at++) {
      if (has_batch) *out++ = (int64_t)(part->first + record);
      for (size_t i = 0; i < indices.count; i++) *out++ = indices.columns[i][order[at]];
    }
  }
}

TP_INLINE void gather(uint8_t *out, const tp_Buffer *values, const uint64_t *order, size_t size) {
  const uint8_t *from = values->data;
  for (size_t i = 0, count = values->count; i < count; i++) {
    memcpy(out + i * size, from + order[i] * size, size);
  }
}

void tp_write_sorted_values(const tp_Recipe *recipe, const tp_Part *part, uint8_t *out) {
  const tp_Buffer *values = &part->buffers[recipe->column->values];
  const uint64_t *order = part->buffers[recipe->order].data;
  if (recipe->column->type == TP_FLOAT32) {
    gather(out, values, order, sizeof(float));
  } else if (recipe->column->type == TP_INT64) {
    gather(out, values, order, sizeof(int64_t));
  } else {
    gather(out, values, order, sizeof(tp_Span));
  }
}
