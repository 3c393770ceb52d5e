// Functions of one number, for the types that LiteRT's builtins lack. Most often that is float64,
// which dividing two int64s gives.
#include <math.h>

#include "ops/numbers.h"

typedef enum {
  ABS,
  NEGATE,
  SIGN,
  SQUARE,
  ROUND,  // these take integers too
  CEIL,
  FLOOR,
  RECIPROCAL,
  SQRT,
  RSQRT,
  EXP,
  LOG,
  LOG1P,
  EXPM1,
  SIGMOID,
  TANH,
  SIN,
  COS,
  IS_NAN,
  IS_INF,
  IS_FINITE,  // these give bools
} Function;

static tp_Number of_real(Function function, double x) {
  switch (function) {
    case ABS:
      return (tp_Number){fabs(x)};
    case NEGATE:
      return (tp_Number){-x};
    case SIGN:
      return (tp_Number){x > 0 ? 1 : x < 0 ? -1 : x == 0 ? 0 : x};
    case SQUARE:
      return (tp_Number){x * x};
    case ROUND:
      return (tp_Number){rint(x)};
    case CEIL:
      return (tp_Number){ceil(x)};
    case FLOOR:
      return (tp_Number){floor(x)};
    case RECIPROCAL:
      return (tp_Number){1 / x};
    case SQRT:
      return (tp_Number){sqrt(x)};
    case RSQRT:
      return (tp_Number){1 / sqrt(x)};
    case EXP:
      return (tp_Number){exp(x)};
    case LOG:
      return (tp_Number){log(x)};
    case LOG1P:
      return (tp_Number){log1p(x)};
    case EXPM1:
      return (tp_Number){expm1(x)};
    case SIGMOID:
      return (tp_Number){1 / (1 + exp(-x))};
    case TANH:
      return (tp_Number){tanh(x)};
    case SIN:
      return (tp_Number){sin(x)};
    case COS:
      return (tp_Number){cos(x)};
    case IS_NAN:
      return (tp_Number){.integer = isnan(x) != 0};
    case IS_INF:
      return (tp_Number){.integer = isinf(x) != 0};
    default:
      return (tp_Number){.integer = isfinite(x) != 0};
  }
}

static uint64_t of_integer(Function function, tp_Type type, tp_Number x) {
  bool is_negative = type != TP_UINT64 && x.integer < 0;
  switch (function) {
    case ABS:
      return is_negative ? -x.bits : x.bits;
    case NEGATE:
      return -x.bits;
    case SIGN:
      return is_negative ? UINT64_MAX : x.bits != 0;
    case SQUARE:
      return x.bits * x.bits;
    default:
      return x.bits;
  }
}

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  Function function = *(const Function *)node->op->variant;
  bool is_real = tp_is_floating(input->type);
  if (!tp_Node_expect_numbers(node, input, "x", true)) return false;
  if (!is_real && function > ROUND)
    return tp_Node_fail(node, "x cannot be %s", tp_Type_name(input->type));
  tp_Type result = function >= IS_NAN ? TP_BOOL : input->type;
  void *out = tp_Node_output_like(node, 0, result, input);
  for (size_t done = 0; out && done < input->count; done += TP_NUMBERS_AT_ONCE) {
    tp_Number x[TP_NUMBERS_AT_ONCE];
    size_t count = TP_MIN(input->count - done, TP_NUMBERS_AT_ONCE);
    tp_widen(input->type, input->data, done, count, x);
    for (size_t i = 0; i < count; i++) {
      x[i] = is_real ? of_real(function, x[i].real)
                     : (tp_Number){.bits = of_integer(function, input->type, x[i])};
    }
    tp_narrow(result, x, count, out, done);
  }
  return out;
}

#define UNARY_OP(function)                                              \
  {                                                                     \
    TP_PLANNED_OP(1, 1, run), .variant = &(const Function) { function } \
  }
const tp_Op tp_op_Abs = UNARY_OP(ABS);
const tp_Op tp_op_Ceil = UNARY_OP(CEIL);
const tp_Op tp_op_Cos = UNARY_OP(COS);
const tp_Op tp_op_Exp = UNARY_OP(EXP);
const tp_Op tp_op_Expm1 = UNARY_OP(EXPM1);
const tp_Op tp_op_Floor = UNARY_OP(FLOOR);
const tp_Op tp_op_IsFinite = UNARY_OP(IS_FINITE);
const tp_Op tp_op_IsInf = UNARY_OP(IS_INF);
const tp_Op tp_op_IsNan = UNARY_OP(IS_NAN);
const tp_Op tp_op_Log = UNARY_OP(LOG);
const tp_Op tp_op_Log1p = UNARY_OP(LOG1P);
const tp_Op tp_op_Neg = UNARY_OP(NEGATE);
const tp_Op tp_op_Reciprocal = UNARY_OP(RECIPROCAL);
const tp_Op tp_op_Round = UNARY_OP(ROUND);
const tp_Op tp_op_Rsqrt = UNARY_OP(RSQRT);
const tp_Op tp_op_Sigmoid = UNARY_OP(SIGMOID);
const tp_Op tp_op_Sign = UNARY_OP(SIGN);
const tp_Op tp_op_Sin = UNARY_OP(SIN);
const tp_Op tp_op_Sqrt = UNARY_OP(SQRT);
const tp_Op tp_op_Square = UNARY_OP(SQUARE);
const tp_Op tp_op_Tanh = UNARY_OP(TANH);
