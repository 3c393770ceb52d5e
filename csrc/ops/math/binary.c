// Arithmetic and comparisons with broadcasting, for the types that LiteRT's builtins lack.
#include <math.h>

#include "ops/numbers.h"
#include "ops/view.h"

typedef enum {
  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,  // these take complex numbers too
  DIVIDE_OR_ZERO,
  FLOOR_DIVIDE,
  FLOOR_MODULO,
  TRUNCATE_DIVIDE,
  TRUNCATE_MODULO,
  POWER,
  SQUARED_DIFFERENCE,
  MAXIMUM,
  MINIMUM,
  EQUAL,
  NOT_EQUAL,
  LESS,
  LESS_EQUAL,
  GREATER,
  GREATER_EQUAL,  // these give bools
} Function;

static bool compare(Function function, tp_Type type, tp_Number x, tp_Number y) {
  bool is_equal = tp_is_floating(type) ? x.real == y.real : x.bits == y.bits;
  if (function <= NOT_EQUAL) return is_equal == (function == EQUAL);
  if (is_equal) return function == LESS_EQUAL || function == GREATER_EQUAL;
  return function <= LESS_EQUAL ? tp_is_less(type, x, y) : tp_is_less(type, y, x);
}

// A quotient is rounded to the type before it is made whole, as it is in TensorFlow.
static double of_reals(Function function, tp_Type type, double x, double y) {
  switch (function) {
    case ADD:
      return x + y;
    case SUBTRACT:
      return x - y;
    case MULTIPLY:
      return x * y;
    case DIVIDE:
      return x / y;
    case DIVIDE_OR_ZERO:
      return y == 0 ? 0 : x / y;
    case FLOOR_DIVIDE:
      return floor(tp_round_to(type, x / y));
    case TRUNCATE_DIVIDE:
      return trunc(tp_round_to(type, x / y));
    case SQUARED_DIFFERENCE:
      return (x - y) * (x - y);
    case POWER:
      return pow(x, y);
    case MAXIMUM:
      return x > y || isnan(x) ? x : y;
    case MINIMUM:
      return x < y || isnan(x) ? x : y;
    default: {
      double rest = fmod(x, y);
      return function == FLOOR_MODULO && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
    }
  }
}

static void of_complex(Function function, tp_Number *x, const tp_Number *y) {
  double a = x[0].real, b = x[1].real, c = y[0].real, d = y[1].real;
  if (function == MULTIPLY) {
    tp_reduce(TP_COMPLEX128, TP_PRODUCT, x, y, 2);
  } else if (function == DIVIDE) {
    double size = hypot(c, d);  // whose square might overflow
    x[0].real = (a * (c / size) + b * (d / size)) / size;
    x[1].real = (b * (c / size) - a * (d / size)) / size;
  } else {
    x[0].real = function == ADD ? a + c : a - c;
    x[1].real = function == ADD ? b + d : b - d;
  }
}

static uint64_t divide_integers(Function function, tp_Type type, tp_Number x, tp_Number y) {
  bool wants_rest = function == FLOOR_MODULO || function == TRUNCATE_MODULO;
  if (type == TP_UINT64) return wants_rest ? x.bits % y.bits : x.bits / y.bits;
  if (y.integer == -1) return wants_rest ? 0 : -x.bits;  // where the lowest number would trap
  int64_t quotient = x.integer / y.integer, rest = x.integer % y.integer;
  bool goes_lower = (function == FLOOR_DIVIDE || function == FLOOR_MODULO) && rest != 0 &&
                    (rest < 0) != (y.integer < 0);
  return (uint64_t)(wants_rest ? rest + (goes_lower ? y.integer : 0) : quotient - goes_lower);
}

static uint64_t power(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent; exponent /= 2, base *= base) result *= exponent % 2 ? base : 1;
  return result;
}

// Returns false where there is no answer.
static bool of_integers(Function function, tp_Type type, tp_Number *x, tp_Number y) {
  switch (function) {
    case ADD:
      x->bits += y.bits;
      return true;
    case SUBTRACT:
      x->bits -= y.bits;
      return true;
    case MULTIPLY:
      x->bits *= y.bits;
      return true;
    case SQUARED_DIFFERENCE:
      x->bits = power(x->bits - y.bits, 2);
      return true;
    case POWER:
      x->bits = power(x->bits, y.bits);
      return type == TP_UINT64 || y.integer >= 0;
    case MAXIMUM:
    case MINIMUM:
      if (tp_is_less(type, *x, y) == (function == MAXIMUM)) *x = y;
      return true;
    default:
      x->bits = y.bits ? divide_integers(function, type, *x, y) : 0;
      return y.bits || function == DIVIDE_OR_ZERO;
  }
}

// The results take the place of `x`.
static bool apply(Function function, tp_Type type, tp_Number *x, const tp_Number *y, size_t count) {
  bool ok = true;
  if (function >= EQUAL) {
    for (size_t i = 0; i < count; i++) x[i].integer = compare(function, type, x[i], y[i]);
  } else if (tp_is_complex(type)) {
    for (size_t i = 0; i < count; i += 2) of_complex(function, x + i, y + i);
  } else if (tp_is_floating(type)) {
    for (size_t i = 0; i < count; i++) x[i].real = of_reals(function, type, x[i].real, y[i].real);
  } else {
    for (size_t i = 0; i < count; i++) ok &= of_integers(function, type, x + i, y[i]);
  }
  return ok;
}

static void load(tp_Type type, const void *data, size_t step, size_t first, size_t count,
                 tp_Number *to) {
  size_t loaded = step ? count : tp_parts(type);
  tp_widen(type, data, first * step, loaded, to);
  if (!step) tp_fill(to + loaded, to, loaded * sizeof *to, count / loaded - 1);
}

static bool run(tp_Node *node) {
  Function function = *(const Function *)node->op->variant;
  tp_Type type = node->inputs[0].type, result = function >= EQUAL ? TP_BOOL : type;
  int64_t dims[TP_MAX_RANK];
  size_t rank, x_step, y_step;
  if (!tp_Node_expect_numbers(node, &node->inputs[0], "x", function > DIVIDE) ||
      !tp_Node_expect(node, &node->inputs[1], "y", type, TP_ANY_RANK) ||
      !tp_Node_broadcast_shape(node, dims, &rank)) {
    return false;
  }
  void *out = tp_Node_output(node, 0, result, dims, rank);
  const void *xs = out ? tp_Node_broadcast(node, &node->inputs[0], dims, rank, &x_step) : NULL;
  const void *ys = xs ? tp_Node_broadcast(node, &node->inputs[1], dims, rank, &y_step) : NULL;
  if (!ys) return false;
  size_t total = (size_t)tp_element_count(dims, rank) * tp_parts(type);
  for (size_t done = 0; done < total; done += TP_NUMBERS_AT_ONCE) {
    tp_Number x[TP_NUMBERS_AT_ONCE], y[TP_NUMBERS_AT_ONCE];
    size_t count = TP_MIN(total - done, TP_NUMBERS_AT_ONCE);
    load(type, xs, x_step, done, count, x);
    load(type, ys, y_step, done, count, y);
    if (!apply(function, type, x, y, count)) {
      return tp_Node_fail(node, "an integer is %s",
                          function == POWER ? "raised to a negative power" : "divided by zero");
    }
    tp_narrow(result, x, count, out, done);
  }
  return true;
}

#define BINARY_OP(function)                                             \
  {                                                                     \
    TP_PLANNED_OP(2, 1, run), .variant = &(const Function) { function } \
  }
const tp_Op tp_op_AddV2 = BINARY_OP(ADD);
const tp_Op tp_op_Div = BINARY_OP(DIVIDE);
const tp_Op tp_op_DivNoNan = BINARY_OP(DIVIDE_OR_ZERO);
const tp_Op tp_op_Equal = BINARY_OP(EQUAL);
const tp_Op tp_op_FloorDiv = BINARY_OP(FLOOR_DIVIDE);
const tp_Op tp_op_FloorMod = BINARY_OP(FLOOR_MODULO);
const tp_Op tp_op_Greater = BINARY_OP(GREATER);
const tp_Op tp_op_GreaterEqual = BINARY_OP(GREATER_EQUAL);
const tp_Op tp_op_Less = BINARY_OP(LESS);
const tp_Op tp_op_LessEqual = BINARY_OP(LESS_EQUAL);
const tp_Op tp_op_Maximum = BINARY_OP(MAXIMUM);
const tp_Op tp_op_Minimum = BINARY_OP(MINIMUM);
const tp_Op tp_op_Mul = BINARY_OP(MULTIPLY);
const tp_Op tp_op_NotEqual = BINARY_OP(NOT_EQUAL);
const tp_Op tp_op_Pow = BINARY_OP(POWER);
const tp_Op tp_op_RealDiv = BINARY_OP(DIVIDE);
const tp_Op tp_op_SquaredDifference = BINARY_OP(SQUARED_DIFFERENCE);
const tp_Op tp_op_Sub = BINARY_OP(SUBTRACT);
const tp_Op tp_op_TruncateDiv = BINARY_OP(TRUNCATE_DIVIDE);
const tp_Op tp_op_TruncateMod = BINARY_OP(TRUNCATE_MODULO);
