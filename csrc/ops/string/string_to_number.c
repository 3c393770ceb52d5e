#include "ops/decimal.h"
#include "ops/string_op.h"

static bool run(tp_Node *node) {
  tp_Type type = node->outputs[0].type;
  if (!tp_can_parse_as(type)) {
    return tp_Node_fail(node, "out_type must be a float or an int of 32 or 64 bits");
  }
  uint8_t *out = tp_Node_output_per_string(node, type);
  const tp_Span *strings = node->inputs[0].data;
  for (size_t i = 0; out && i < node->inputs[0].count; i++) {
    tp_Status status = tp_parse_number(strings[i], type, out + i * tp_Type_size(type));
    if (status == TP_NO_MEMORY) return tp_fail_no_memory(&node->error);
    if (status) return tp_Node_fail(node, "string %zu is no %s", i, tp_Type_name(type));
  }
  return out;
}

const tp_Op tp_op_StringToNumber = {TP_PLANNED_OP(1, 1, run)};
