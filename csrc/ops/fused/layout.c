// Steps that only move values: between items, or within one.
#include "ops/fused/run.h"

// Copies `count` pieces of `size` bytes. Most are one value, which is worth a loop of its own.
static void copy_pieces(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                        size_t size, size_t count) {
  if (size == sizeof(float)) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, 4);
  } else if (size == sizeof(int64_t)) {
    for (size_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, 8);
  } else {
    for (size_t i = 0; i < count; i++) memcpy(to + i * to_stride, from + i * from_stride, size);
  }
}

static bool compile_regroup(tp_Program *program, tp_Step *step) {
  uint64_t values = (uint64_t)step->inputs[0]->rows->length * step->width;
  size_t length = step->rows->length;
  if (!values || !length || values % length) {
    return tp_Program_refuse(program, step, "does not divide a fixed number of values");
  }
  step->width = 1;
  return tp_Program_widen(program, step, (int64_t)(values / length));
}

static bool pass_on(tp_Run *run, const tp_Step *step) {
  return tp_Run_alias(run, step, tp_Run_input(run, step, 0));
}

static bool run_align(tp_Run *run, const tp_Step *step) {
  const int32_t *wanted = tp_Run_splits(run, step), *found = tp_Run_splits(run, step->inputs[0]);
  for (size_t i = 0; i < run->records; i++) {
    if (TP_LIKELY(wanted[i + 1] == found[i + 1])) continue;
    return tp_Run_fail(run, step, i,
                       "expected %d values, as the list that it goes with has, found %d",
                       wanted[i + 1] - wanted[i], found[i + 1] - found[i]);
  }
  return tp_Run_alias(run, step, tp_Run_input(run, step, 0));
}

static bool compile_spread(tp_Program *program, tp_Step *step) {
  return step->inputs[0]->rows->length == 1 ||
         tp_Program_refuse(program, step, "needs one item a record");
}

static bool run_spread(tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step);
  const uint8_t *from = tp_Run_input(run, step, 0);
  uint8_t *out = tp_Run_result(run, step);
  size_t size = step->width * tp_Step_value_size(step);
  for (size_t i = 0; out && i < run->records; i++) {
    tp_fill(out + (size_t)splits[i] * size, from + i * size, size,
            (size_t)(splits[i + 1] - splits[i]));
  }
  return out;
}

static bool compile_repeat(tp_Program *program, tp_Step *step) {
  int64_t block = step->arguments[0].number;
  if (block < 1 || step->width % (uint64_t)block) {
    return tp_Program_refuse(program, step, "has blocks that do not divide its width");
  }
  return tp_Program_widen(program, step, step->arguments[1].number);
}

static bool run_repeat(tp_Run *run, const tp_Step *step) {
  size_t block = (size_t)step->arguments[0].number, times = (size_t)step->arguments[1].number;
  size_t size = block * tp_Step_value_size(step),
         count = tp_Run_values(run, step->inputs[0]) / block;
  const uint8_t *from = tp_Run_input(run, step, 0);
  uint8_t *out = tp_Run_result(run, step);
  for (size_t i = 0; out && i < count; i++)
    tp_fill(out + i * times * size, from + i * size, size, times);
  return out;
}

static bool compile_slice(tp_Program *program, tp_Step *step) {
  int64_t begin = step->arguments[0].number, end = step->arguments[1].number;
  if (begin < 0 || end <= begin || (uint64_t)end > step->width) {
    return tp_Program_refuse(program, step, "lies outside its input");
  }
  step->width = (size_t)(end - begin);
  return true;
}

static bool run_slice(tp_Run *run, const tp_Step *step) {
  size_t size = tp_Step_value_size(step), items = tp_Run_items(run, step);
  const uint8_t *from = tp_Run_input(run, step, 0);
  uint8_t *out = tp_Run_result(run, step);
  if (!out || !items) return out;
  copy_pieces(out, tp_Step_stride(step) * size, from + (size_t)step->arguments[0].number * size,
              step->inputs[0]->width * size, step->width * size, items);
  return true;
}

static bool compile_concat(tp_Program *program, tp_Step *step) {
  step->width = 0;
  for (size_t i = 0; i < step->input_count; i++) {
    tp_Step *input = step->inputs[i];
    if (input->kind->flags & TP_STEP_STRIDED) {
      input->host = step;  // unless it turns out to have other uses
      input->offset = step->width;
    }
    step->width += input->width;
    if (!tp_Program_widen(program, step, 1)) return false;
  }
  return true;
}

static bool run_concat(tp_Run *run, const tp_Step *step) {
  size_t size = tp_Step_value_size(step), items = tp_Run_items(run, step);
  uint8_t *out = tp_Run_result(run, step);
  for (size_t i = 0, offset = 0; out && items && i < step->input_count; i++) {
    size_t piece = step->inputs[i]->width * size;
    if (!step->inputs[i]->host) {
      copy_pieces(out + offset, step->width * size, tp_Run_input(run, step, i), piece, piece,
                  items);
    }
    offset += piece;
  }
  return out;
}

const tp_StepKind tp_passing_step = {.name = "", .run = pass_on};

const tp_StepKind tp_layout_steps[] = {
    {"regroup", "xr", TP_NO_TYPE, 0, compile_regroup, pass_on},
    {"align", "xr", TP_NO_TYPE, 0, NULL, run_align},
    {"spread", "xr", TP_NO_TYPE, 0, compile_spread, run_spread},
    {"repeat", "xnn", TP_NO_TYPE, 0, compile_repeat, run_repeat},
    {"slice", "xnn", TP_NO_TYPE, TP_STEP_STRIDED, compile_slice, run_slice},
    {"concat", "x=*", TP_NO_TYPE, TP_STEP_ALIGNED, compile_concat, run_concat},
    {0},
};
