// Steps that work on each value by itself. A truth value is the int 0 or 1.
#include <math.h>

#include "ops/fused/run.h"

#define UNARY(name, In, Out, expression)                               \
  static bool name(tp_Run *run, const tp_Step *step) {                 \
    const In *restrict inputs = tp_Run_input(run, step, 0);            \
    Out *restrict out = tp_Run_result(run, step);                      \
    if (!out) return false;                                            \
    for (size_t i = 0, end = tp_Run_values(run, step); i < end; i++) { \
      In x = inputs[i];                                                \
      out[i] = (Out)(expression);                                      \
    }                                                                  \
    return true;                                                       \
  }

#define BINARY(name, In, Out, expression)                              \
  static bool name(tp_Run *run, const tp_Step *step) {                 \
    const In *left = tp_Run_input(run, step, 0);                       \
    const In *right = tp_Run_input(run, step, 1);                      \
    Out *restrict out = tp_Run_result(run, step);                      \
    if (!out) return false;                                            \
    for (size_t i = 0, end = tp_Run_values(run, step); i < end; i++) { \
      In x = left[i], y = right[i];                                    \
      out[i] = (Out)(expression);                                      \
    }                                                                  \
    return true;                                                       \
  }

// A divisor that is not positive gives 0. The optimizer writes none.
TP_INLINE int64_t floor_mod(int64_t x, int64_t y) {
  return y > 0 ? x % y + (x % y < 0 ? y : 0) : 0;
}
TP_INLINE int64_t floor_div(int64_t x, int64_t y) { return y > 0 ? x / y - (x % y < 0) : 0; }

// Unsigned, so that ints wrap.
BINARY(add_ints, uint64_t, uint64_t, x + y)
BINARY(subtract_ints, uint64_t, uint64_t, x - y)
BINARY(multiply_ints, uint64_t, uint64_t, x *y)
BINARY(floor_div_ints, int64_t, int64_t, floor_div(x, y))
BINARY(floor_mod_ints, int64_t, int64_t, floor_mod(x, y))
BINARY(minimum_ints, int64_t, int64_t, TP_MIN(x, y))
BINARY(maximum_ints, int64_t, int64_t, TP_MAX(x, y))
BINARY(less_ints, int64_t, int64_t, x < y)
BINARY(less_equal_ints, int64_t, int64_t, x <= y)
BINARY(equal_ints, int64_t, int64_t, x == y)
BINARY(not_equal_ints, int64_t, int64_t, x != y)
UNARY(to_float, int64_t, float, x)
UNARY(wrap_int32, int64_t, int64_t, (int32_t)x)

BINARY(add_floats, float, float, x + y)
BINARY(subtract_floats, float, float, x - y)
BINARY(multiply_floats, float, float, x *y)
BINARY(divide_floats, float, float, x / y)
BINARY(minimum_floats, float, float, x < y || x != x ? x : y)
BINARY(maximum_floats, float, float, x > y || x != x ? x : y)
BINARY(less_floats, float, int64_t, x < y)
BINARY(less_equal_floats, float, int64_t, x <= y)
BINARY(equal_floats, float, int64_t, x == y)
BINARY(not_equal_floats, float, int64_t, x != y)
UNARY(abs_floats, float, float, fabsf(x))
UNARY(exp_floats, float, float, expf(x))
UNARY(floor_floats, float, float, floorf(x))
UNARY(log_floats, float, float, logf(x))
UNARY(sqrt_floats, float, float, sqrtf(x))
// As LiteRT's CAST: what does not fit becomes the nearest int, and NaN the highest.
UNARY(to_int64, float, int64_t, x < 0x1p63f ? (x > -0x1p63f ? (int64_t)x : INT64_MIN) : INT64_MAX)
UNARY(to_int32, float, int64_t, x < 0x1p31f ? (x > -0x1p31f ? (int32_t)x : INT32_MIN) : INT32_MAX)

BINARY(equal_strings, tp_Span, int64_t, tp_Span_equals(x, y))
BINARY(not_equal_strings, tp_Span, int64_t, !tp_Span_equals(x, y))

static bool compile_select(tp_Program *program, tp_Step *step) {
  (void)program;
  step->type = step->inputs[1]->type;
  return true;
}

TP_INLINE void select_values(tp_Run *run, const tp_Step *step, void *out, size_t size) {
  const int64_t *conditions = tp_Run_input(run, step, 0);
  uintptr_t chosen = (uintptr_t)tp_Run_input(run, step, 1);
  uintptr_t other = (uintptr_t)tp_Run_input(run, step, 2);
  for (size_t i = 0, end = tp_Run_values(run, step); i < end; i++) {
    tp_copy_element(out, i, tp_choose(conditions[i], chosen, other), i, size);
  }
}

static bool run_select(tp_Run *run, const tp_Step *step) {
  void *out = tp_Run_result(run, step);
  if (out) TP_WITH_VALUE_SIZE(step, select_values, run, step, out);
  return out;
}

static bool compile_sum_runs(tp_Program *program, tp_Step *step) {
  int64_t size = step->arguments[0].number;
  if (size < 1 || step->width % (uint64_t)size) {
    return tp_Program_refuse(program, step, "has runs that do not divide an item");
  }
  step->width /= (size_t)size;
  return true;
}

static bool run_sum_runs(tp_Run *run, const tp_Step *step) {
  const float *values = tp_Run_input(run, step, 0);
  size_t size = (size_t)step->arguments[0].number;
  float *out = tp_Run_result(run, step);
  for (size_t i = 0, end = out ? tp_Run_values(run, step) : 0; i < end; i++) {
    double total = 0;
    for (size_t j = 0; j < size; j++) total += *values++;
    out[i] = (float)total;
  }
  return out;
}

#define MAP(name, signature, type, run) {name, signature, type, TP_STEP_MAPS, NULL, run}
#define MAP_NUMBERS(name, type) \
  MAP(#name, "ii", type, name##_ints), MAP(#name, "ff", type, name##_floats)

const tp_StepKind tp_arithmetic_steps[] = {
    MAP_NUMBERS(add, TP_NO_TYPE),
    MAP_NUMBERS(subtract, TP_NO_TYPE),
    MAP_NUMBERS(multiply, TP_NO_TYPE),
    MAP_NUMBERS(minimum, TP_NO_TYPE),
    MAP_NUMBERS(maximum, TP_NO_TYPE),
    MAP_NUMBERS(less, TP_INT64),
    MAP_NUMBERS(less_equal, TP_INT64),
    MAP_NUMBERS(equal, TP_INT64),
    MAP_NUMBERS(not_equal, TP_INT64),
    MAP("equal", "ss", TP_INT64, equal_strings),
    MAP("not_equal", "ss", TP_INT64, not_equal_strings),
    MAP("floor_div", "ii", TP_INT64, floor_div_ints),
    MAP("floor_mod", "ii", TP_INT64, floor_mod_ints),
    MAP("wrap_int32", "i", TP_INT64, wrap_int32),
    MAP("to_float", "i", TP_FLOAT32, to_float),
    MAP("to_int64", "f", TP_INT64, to_int64),
    MAP("to_int32", "f", TP_INT64, to_int32),
    MAP("divide", "ff", TP_FLOAT32, divide_floats),
    MAP("abs", "f", TP_FLOAT32, abs_floats),
    MAP("exp", "f", TP_FLOAT32, exp_floats),
    MAP("floor", "f", TP_FLOAT32, floor_floats),
    MAP("log", "f", TP_FLOAT32, log_floats),
    MAP("sqrt", "f", TP_FLOAT32, sqrt_floats),
    {"sum_runs", "fn", TP_NO_TYPE, 0, compile_sum_runs, run_sum_runs},
    {"select", "ix=", TP_NO_TYPE, TP_STEP_MAPS, compile_select, run_select},
    {0},
};
