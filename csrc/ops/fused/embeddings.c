// Steps that turn ids into vectors: rows of a table, their sums, and one-hot and multi-hot rows.
#include <math.h>

#include "ops/fused/run.h"
#include "ops/half.h"

// A longer list is summed in runs, so that its total drifts far less.
#define IDS_IN_A_RUN 512

typedef enum { SUM, MEAN, SQRT_N, MEAN_OR_NAN } Combiner;
typedef float Lanes __attribute__((vector_size(16), aligned(4), may_alias));

// The arguments are a table, the scales and the zero point of an int8 one, and a bag's combiner.
typedef struct {
  const tp_Tensor *tensor;
  size_t width;
  const float *scales;
  size_t scale_stride;  // 1 if each row has its own
  float zero_point;
} Table;

static bool compile_gather(tp_Program *program, tp_Step *step) {
  const tp_Tensor *tensor = step->arguments[0].tensor, *scales = step->arguments[1].tensor;
  bool is_scaled = scales->type == TP_FLOAT32 && tensor->rank &&
                   (scales->count == 1 || scales->count == (size_t)tensor->dims[0]);
  bool is_float = tensor->type == TP_FLOAT32 || tensor->type == TP_FLOAT16;
  if (!tensor->rank || !tensor->count || !(is_float || (tensor->type == TP_INT8 && is_scaled))) {
    return tp_Program_refuse(program, step, "needs a table of float32, float16 or scaled int8");
  }
  Table *table = tp_Program_allocate(program, 1, sizeof *table);
  if (!table) return false;
  *table = (Table){tensor, tensor->count / (size_t)tensor->dims[0], scales->data, scales->count > 1,
                   (float)step->arguments[2].number};
  step->state = table;
  return tp_Program_widen(program, step, (int64_t)table->width);
}

static bool check_ids(tp_Run *run, const tp_Step *step) {
  const Table *table = step->state;
  uint64_t limit = step->inputs[0]->id_limit;
  return (limit && limit <= (uint64_t)table->tensor->dims[0]) ||
         tp_Run_check_range(run, step->inputs[0], 0, table->tensor->dims[0] - 1);
}

// The general path, for a table of any type.
static void add_row(const Table *table, size_t id, float weight, float *restrict out) {
  size_t width = table->width;
  if (table->tensor->type == TP_FLOAT32) {
    const float *row = (const float *)table->tensor->data + id * width;
    for (size_t j = 0; j < width; j++) out[j] += weight * row[j];
    return;
  }
  if (table->tensor->type == TP_FLOAT16) {
    const uint16_t *row = (const uint16_t *)table->tensor->data + id * width;
    for (size_t j = 0; j < width; j++) out[j] += weight * tp_half_to_float(row[j]);
    return;
  }
  const int8_t *row = (const int8_t *)table->tensor->data + id * width;
  float scale = table->scales[id * table->scale_stride], zero_point = table->zero_point;
  for (size_t j = 0; j < width; j++) out[j] += weight * (scale * (row[j] - zero_point));
}

// Calls an inline function with a width as its last argument, a constant for the usual ones.
#define WITH_WIDTH(width, function, ...)       \
  ((width) == 1    ? function(__VA_ARGS__, 1)  \
   : (width) == 4  ? function(__VA_ARGS__, 4)  \
   : (width) == 8  ? function(__VA_ARGS__, 8)  \
   : (width) == 16 ? function(__VA_ARGS__, 16) \
                   : function(__VA_ARGS__, width))

TP_INLINE void copy_rows(tp_Run *run, const tp_Step *step, float *out, size_t width) {
  const int64_t *ids = tp_Run_input(run, step, 0);
  const float *rows = ((const Table *)step->state)->tensor->data;
  size_t count = tp_Run_values(run, step->inputs[0]),
         stride = step->host ? step->host->width : width;
  for (size_t i = 0; i < count; i++) {
    memcpy(out + i * stride, rows + (size_t)ids[i] * width, width * sizeof *out);
  }
}

static bool run_gather(tp_Run *run, const tp_Step *step) {
  const Table *table = step->state;
  const int64_t *ids = tp_Run_input(run, step, 0);
  size_t width = table->width, per_item = step->inputs[0]->width, stride = tp_Step_stride(step);
  float *out = check_ids(run, step) ? tp_Run_result(run, step) : NULL;
  bool is_plain = table->tensor->type == TP_FLOAT32;
  if (out && is_plain && (per_item == 1 || !step->host)) {
    WITH_WIDTH(width, copy_rows, run, step, out);
    return true;
  }
  for (size_t item = 0, end = out ? tp_Run_items(run, step) : 0; item < end; item++) {
    float *place = memset(out + item * stride, 0, step->width * sizeof *out);
    for (size_t i = 0; i < per_item; i++) add_row(table, (size_t)*ids++, 1, place + i * width);
  }
  return out;
}

// ---- Bags --------------------------------------------------------------------------------------

// One record's ids.
typedef struct {
  const int64_t *ids;
  const float *weights;  // or NULL
  size_t count;
  float factor;  // of the sum
} Bag;

// Sums 4 * `vectors` columns, which stay in registers.
TP_INLINE void sum_columns(Bag bag, const float *rows, size_t width, float *out, size_t vectors) {
  Lanes sums[8] = {{0}};
  for (size_t i = 0; i < bag.count; i++) {
    const Lanes *row = (const Lanes *)(rows + (size_t)bag.ids[i] * width);
    float weight = bag.weights ? bag.weights[i] : 1;
    for (size_t j = 0; j < vectors; j++) sums[j] += row[j] * weight;
  }
  for (size_t j = 0; j < vectors; j++) ((Lanes *)out)[j] = sums[j] * bag.factor;
}

TP_INLINE void sum_rows(Bag bag, const float *rows, size_t width, float *out) {
  size_t j = 0;
  for (; j + 32 <= width; j += 32) sum_columns(bag, rows + j, width, out + j, 8);
  if (width & 16) sum_columns(bag, rows + j, width, out + j, 4), j += 16;
  if (width & 8) sum_columns(bag, rows + j, width, out + j, 2), j += 8;
  if (width & 4) sum_columns(bag, rows + j, width, out + j, 1), j += 4;
  for (; j < width; j++) {
    float sum = 0;
    for (size_t i = 0; i < bag.count; i++) {
      sum += rows[(size_t)bag.ids[i] * width + j] * (bag.weights ? bag.weights[i] : 1);
    }
    out[j] = sum * bag.factor;
  }
}

// For long lists, and for tables that are not float32. `part` has room for a row.
static void sum_in_runs(Bag bag, const Table *table, float *out, float *part) {
  size_t width = table->width;
  memset(out, 0, width * sizeof *out);
  for (size_t first = 0; first < bag.count; first += IDS_IN_A_RUN) {
    memset(part, 0, width * sizeof *part);
    for (size_t i = first; i < TP_MIN(bag.count, first + IDS_IN_A_RUN); i++) {
      add_row(table, (size_t)bag.ids[i], bag.weights ? bag.weights[i] : 1, part);
    }
    for (size_t j = 0; j < width; j++) out[j] += part[j];
  }
  for (size_t j = 0; j < width; j++) out[j] *= bag.factor;
}

TP_INLINE float factor_of(Combiner combiner, size_t count) {
  if (combiner == SUM) return 1;
  float size = (float)(int32_t)(combiner == MEAN_OR_NAN ? count : TP_MAX(count, 1));
  return 1 / (combiner == SQRT_N ? sqrtf(size) : size);
}

TP_INLINE void sum_bags(tp_Run *run, const tp_Step *step, const float *weights, float *out,
                        size_t width) {
  const Table *table = step->state;
  const int32_t *splits = tp_Run_splits(run, step->inputs[0]);
  const int64_t *ids = tp_Run_input(run, step, 0);
  const float *rows = table->tensor->type == TP_FLOAT32 ? table->tensor->data : NULL;
  Combiner combiner = (Combiner)step->arguments[3].number;
  size_t stride = tp_Step_stride(step);
  for (size_t record = 0, end = run->records; record < end; record++, out += stride) {
    size_t first = (size_t)splits[record], count = (size_t)splits[record + 1] - first;
    Bag bag = {ids + first, weights ? weights + first : NULL, count, factor_of(combiner, count)};
    if (TP_LIKELY(rows && count <= IDS_IN_A_RUN)) {
      sum_rows(bag, rows, width, out);
    } else {
      sum_in_runs(bag, table, out, run->scratch.data);
    }
  }
}

// Copies each record's row, or zeros, with no branch on which.
TP_INLINE void copy_lone_rows(tp_Run *run, const tp_Step *step, float *out, size_t width) {
  const int32_t *splits = tp_Run_splits(run, step->inputs[0]);
  const int64_t *ids = tp_Run_input(run, step, 0);
  const float *rows = ((const Table *)step->state)->tensor->data;
  uintptr_t zeros = (uintptr_t)memset(run->scratch.data, 0, width * sizeof *out);
  int32_t last = splits[run->records] - 1;
  for (size_t i = 0, end = run->records, stride = tp_Step_stride(step); i < end; i++) {
    uintptr_t row = (uintptr_t)(rows + (size_t)ids[TP_MIN(splits[i], last)] * width);
    memcpy(out + i * stride, tp_choose(splits[i + 1] > splits[i], row, zeros), width * sizeof *out);
  }
}

static bool compile_bag(tp_Program *program, tp_Step *step) {
  if ((uint64_t)step->arguments[3].number > MEAN_OR_NAN) {
    return tp_Program_refuse(program, step, "has no known combiner");
  }
  return compile_gather(program, step) && (step->rows = tp_Program_even_rows(program, 1));
}

static bool run_bag(tp_Run *run, const tp_Step *step) {
  float *out = check_ids(run, step) ? tp_Run_result(run, step) : NULL;
  if (!out || !tp_Run_reserve(run, step, &run->scratch, step->width * sizeof *out)) return false;
  bool is_plain = ((const Table *)step->state)->tensor->type == TP_FLOAT32;
  if (step->input_count > 1) {
    sum_bags(run, step, tp_Run_input(run, step, 1), out, step->width);
  } else if (is_plain && step->arguments[3].number != MEAN_OR_NAN &&
             tp_Run_has_lone_items(run, step->inputs[0])) {
    WITH_WIDTH(step->width, copy_lone_rows, run, step, out);
  } else {
    WITH_WIDTH(step->width, sum_bags, run, step, NULL, out);
  }
  return true;
}

// ---- One-hot and multi-hot: an id that is out of range sets nothing ----------------------------

static bool compile_one_hot(tp_Program *program, tp_Step *step) {
  return tp_Program_widen(program, step, step->arguments[0].number);
}

static bool run_one_hot(tp_Run *run, const tp_Step *step) {
  const int64_t *ids = tp_Run_input(run, step, 0);
  size_t depth = (size_t)step->arguments[0].number, stride = tp_Step_stride(step);
  float *out = tp_Run_result(run, step);
  for (size_t item = 0, end = out ? tp_Run_items(run, step) : 0; item < end; item++) {
    float *row = memset(out + item * stride, 0, step->width * sizeof *out);
    for (size_t i = 0; i < step->inputs[0]->width; i++, ids++) {
      if ((uint64_t)*ids < depth) row[i * depth + (size_t)*ids] = 1;
    }
  }
  return out;
}

static bool compile_multi_hot(tp_Program *program, tp_Step *step) {
  return compile_one_hot(program, step) && (step->rows = tp_Program_even_rows(program, 1));
}

static bool run_multi_hot(tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step->inputs[0]);
  const int64_t *ids = tp_Run_input(run, step, 0);
  const float *weights = step->input_count > 1 ? tp_Run_input(run, step, 1) : NULL;
  bool is_binary = step->arguments[1].number;
  size_t depth = step->width, stride = tp_Step_stride(step);
  float *out = tp_Run_result(run, step);
  for (size_t record = 0; out && record < run->records; record++) {
    float *row = memset(out + record * stride, 0, depth * sizeof *out);
    for (int32_t i = splits[record]; i < splits[record + 1]; i++) {
      if ((uint64_t)ids[i] >= depth) continue;
      row[ids[i]] = is_binary ? 1 : row[ids[i]] + (weights ? weights[i] : 1);
    }
  }
  return out;
}

#define REDUCES (TP_STEP_ALIGNED | TP_STEP_SCALAR | TP_STEP_STRIDED)

const tp_StepKind tp_embedding_steps[] = {
    {"gather", "iTTn", TP_FLOAT32, TP_STEP_STRIDED, compile_gather, run_gather},
    {"bag", "iTTnn", TP_FLOAT32, REDUCES, compile_bag, run_bag},
    {"bag", "ifTTnn", TP_FLOAT32, REDUCES, compile_bag, run_bag},
    {"one_hot", "in", TP_FLOAT32, TP_STEP_STRIDED, compile_one_hot, run_one_hot},
    {"multi_hot", "inn", TP_FLOAT32, REDUCES, compile_multi_hot, run_multi_hot},
    {"multi_hot", "ifnn", TP_FLOAT32, REDUCES, compile_multi_hot, run_multi_hot},
    {0},
};
