// Cast, between the types that LiteRT's builtin lacks, such as uint64.
#include "ops/numbers.h"

// A float that no integer of 64 bits holds has no defined result in TensorFlow, and 0 here.
static uint64_t truncated(double real) {
  if (real >= 0x1p63 && real < 0x1p64) return (uint64_t)real;
  return real >= -0x1p63 && real < 0x1p63 ? (uint64_t)(int64_t)real : 0;
}

static tp_Number convert(tp_Type from, tp_Type to, tp_Number x) {
  if (to == TP_BOOL)
    return (tp_Number){.integer = tp_is_floating(from) ? x.real != 0 : x.bits != 0};
  if (tp_is_floating(from) == tp_is_floating(to)) return x;
  if (tp_is_floating(from)) return (tp_Number){.bits = truncated(x.real)};
  // Going by way of a double would round twice.
  if (to == TP_FLOAT32) return (tp_Number){from == TP_UINT64 ? (float)x.bits : (float)x.integer};
  return (tp_Number){from == TP_UINT64 ? (double)x.bits : (double)x.integer};
}

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  tp_Type from = input->type, to = node->outputs[0].type;
  bool truncates = false;
  if (!tp_Node_bool_option(node, "Truncate", &truncates)) return false;
  if (from == TP_STRING || to == TP_STRING || tp_is_complex(from) || tp_is_complex(to) || truncates)
    return tp_Node_fail(node, "only real numbers and bools are cast, and without Truncate");
  void *out = tp_Node_output_like(node, 0, to, input);
  tp_Number *numbers = out ? tp_Node_widen(node, input) : NULL;
  if (!numbers) return false;
  for (size_t i = 0; i < input->count; i++) numbers[i] = convert(from, to, numbers[i]);
  tp_narrow(to, numbers, input->count, out, 0);
  return true;
}

const tp_Op tp_op_Cast = {TP_PLANNED_OP(1, 1, run)};
