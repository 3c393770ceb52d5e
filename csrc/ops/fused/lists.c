// Steps on each record's list as a whole: dropping items, adding some, and reducing it to one.
#include <math.h>

#include "ops/fused/run.h"

static bool compile_filter(tp_Program *program, tp_Step *step) {
  tp_Step *mask = step->inputs[1];
  if (mask->width != 1)
    return tp_Program_refuse(program, step, "needs a mask of one value an item");
  if (!mask->kept) mask->kept = tp_Program_new_rows(program);
  return (step->rows = mask->kept);
}

// Copies every item, but moves on only past those that are kept, which takes no branch.
TP_INLINE void copy_kept(const tp_Run *run, const tp_Step *step, void *out, size_t size) {
  const int64_t *mask = tp_Run_input(run, step, 1);
  const void *from = tp_Run_input(run, step, 0);
  for (size_t i = 0, kept = 0, end = tp_Run_items(run, step); kept < end; kept += mask[i++] != 0) {
    tp_copy_element(out, kept, from, i, size);
  }
}

static bool run_filter(tp_Run *run, const tp_Step *step) {
  const int32_t *before = tp_Run_splits(run, step->inputs[0]);
  const int64_t *mask = tp_Run_input(run, step, 1);
  int32_t *splits = tp_Run_new_splits(run, step), kept = 0;
  if (!splits) return false;
  size_t items = tp_Run_items(run, step->inputs[0]), passed = 0;
  while (passed < items && mask[passed]) passed++;
  if (passed == items) {  // as it is for most masks, which guard against rare values
    memcpy(splits, before, (run->records + 1) * sizeof *splits);
    return tp_Run_alias(run, step, tp_Run_input(run, step, 0));
  }
  for (size_t record = 0; record < run->records; splits[++record] = kept) {
    for (int32_t i = before[record]; i < before[record + 1]; i++) kept += mask[i] != 0;
  }
  void *out = tp_Run_result(run, step);
  if (out) copy_kept(run, step, out, step->width * tp_Step_value_size(step));
  return out;
}

// Copies a record's items, and fills the rest of `length` with the step's first argument.
static void copy_padded(const tp_Run *run, const tp_Step *step, size_t record, size_t length,
                        uint8_t *out) {
  const int32_t *ends = tp_Run_splits(run, step->inputs[0]) + record;
  size_t size = tp_Step_value_size(step), width = step->inputs[0]->width;
  size_t used = TP_MIN((size_t)(ends[1] - ends[0]), length) * width;
  const uint8_t *from = tp_Run_input(run, step, 0);
  if (used) tp_copy_element(out, 0, from + (size_t)ends[0] * width * size, 0, used * size);
  if (used < length * width) {
    tp_fill(out + used * size, step->arguments[0].constants.data, size, length * width - used);
  }
}

static bool compile_fill(tp_Program *program, tp_Step *step) {
  tp_Rows *before = (tp_Rows *)step->rows;
  if (!before->filled) before->filled = tp_Program_new_rows(program);
  return (step->rows = before->filled) && tp_Program_expect_value(program, step, 0);
}

static bool run_fill(tp_Run *run, const tp_Step *step) {
  const int32_t *before = tp_Run_splits(run, step->inputs[0]);
  int32_t *splits = tp_Run_new_splits(run, step);
  if (!splits) return false;
  if (before[run->records] > INT32_MAX - TP_CHUNK_RECORDS)
    return tp_Run_fail_too_large(run, step, 0);
  for (size_t i = 0; i < run->records; i++) {
    splits[i + 1] = splits[i] + TP_MAX(before[i + 1] - before[i], 1);
  }
  if (splits[run->records] == before[run->records]) {
    return tp_Run_alias(run, step, tp_Run_input(run, step, 0));
  }
  uint8_t *out = tp_Run_result(run, step);
  size_t size = step->width * tp_Step_value_size(step);
  for (size_t i = 0; out && i < run->records; i++) {
    copy_padded(run, step, i, (size_t)(splits[i + 1] - splits[i]), out + (size_t)splits[i] * size);
  }
  return out;
}

static bool compile_reduction(tp_Program *program, tp_Step *step) {
  return (step->rows = tp_Program_even_rows(program, 1));
}

static bool compile_pad(tp_Program *program, tp_Step *step) {
  return compile_reduction(program, step) && tp_Program_expect_value(program, step, 0) &&
         tp_Program_widen(program, step, step->arguments[1].number);
}

// One value or a default is the commonest case, and needs no branch.
TP_INLINE void copy_firsts(const tp_Run *run, const tp_Step *step, void *out, size_t size) {
  const int32_t *splits = tp_Run_splits(run, step->inputs[0]);
  uintptr_t values = (uintptr_t)tp_Run_input(run, step, 0);
  uintptr_t padding = (uintptr_t)step->arguments[0].constants.data;
  for (size_t i = 0, end = run->records, stride = tp_Step_stride(step); i < end; i++) {
    const void *from =
        tp_choose(splits[i + 1] > splits[i], values + (size_t)splits[i] * size, padding);
    tp_copy_element(out, i * stride, from, 0, size);
  }
}

static bool run_pad(tp_Run *run, const tp_Step *step) {
  uint8_t *out = tp_Run_result(run, step);
  if (out && step->width == 1) {
    TP_WITH_VALUE_SIZE(step, copy_firsts, run, step, out);
    return true;
  }
  size_t stride = tp_Step_stride(step) * tp_Step_value_size(step);
  for (size_t i = 0; out && i < run->records; i++) {
    copy_padded(run, step, i, (size_t)step->arguments[1].number, out + i * stride);
  }
  return out;
}

static bool run_at_most(tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step);
  int64_t most = step->arguments[0].number;
  for (size_t i = 0; i < run->records; i++) {
    if (TP_LIKELY(splits[i + 1] - splits[i] <= most)) continue;
    return tp_Run_fail(run, step, i, "expected at most %" PRId64 " value%s, found %d", most,
                       most == 1 ? "" : "s", splits[i + 1] - splits[i]);
  }
  return tp_Run_alias(run, step, tp_Run_input(run, step, 0));
}

// Reduces `columns` neighbouring values of each item, whose totals stay in registers.
#define REDUCE_COLUMNS(Total, start, expression, columns)               \
  for (; width - j >= columns; j += columns) {                          \
    Total totals[columns];                                              \
    for (size_t k = 0; k < columns; k++) totals[k] = start;             \
    for (size_t i = first; i < end; i++) {                              \
      for (size_t k = 0; k < columns; k++) {                            \
        Total total = totals[k], x = values[i * width + j + k];         \
        totals[k] = expression;                                         \
      }                                                                 \
    }                                                                   \
    for (size_t k = 0; k < columns; k++) out[j + k] = (Value)totals[k]; \
  }

#define REDUCTION(name, Number, Total, start, expression)                             \
  static bool name(tp_Run *run, const tp_Step *step) {                                \
    typedef Number Value;                                                             \
    const int32_t *splits = tp_Run_splits(run, step->inputs[0]);                      \
    const Value *values = tp_Run_input(run, step, 0);                                 \
    size_t width = step->width, stride = tp_Step_stride(step);                        \
    Value *outs = tp_Run_result(run, step);                                           \
    for (size_t record = 0; outs && record < run->records; record++) {                \
      size_t first = (size_t)splits[record], end = (size_t)splits[record + 1], j = 0; \
      Value *out = outs + record * stride;                                            \
      REDUCE_COLUMNS(Total, start, expression, 8)                                     \
      REDUCE_COLUMNS(Total, start, expression, 1)                                     \
    }                                                                                 \
    return outs;                                                                      \
  }
REDUCTION(sum_floats, float, double, 0, total + x)
REDUCTION(sum_ints, uint64_t, uint64_t, 0, total + x)
REDUCTION(largest_floats, float, float, -INFINITY, total > x || total != total ? total : x)

const tp_StepKind tp_list_steps[] = {
    {"filter", "xi", TP_NO_TYPE, TP_STEP_ALIGNED, compile_filter, run_filter},
    {"fill", "xv", TP_NO_TYPE, 0, compile_fill, run_fill},
    {"at_most", "xn", TP_NO_TYPE, 0, NULL, run_at_most},
    {"pad", "xvn", TP_NO_TYPE, TP_STEP_STRIDED, compile_pad, run_pad},
    {"sum", "f", TP_NO_TYPE, TP_STEP_STRIDED, compile_reduction, sum_floats},
    {"sum", "i", TP_NO_TYPE, TP_STEP_STRIDED, compile_reduction, sum_ints},
    {"largest", "f", TP_NO_TYPE, TP_STEP_STRIDED, compile_reduction, largest_floats},
    {0},
};
