// The ops that pass a tensor on, make one of a single value, or do nothing.
#include "ops/op.h"

static bool run_identity(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  void *out = tp_Node_output_like(node, 0, input->type, input);
  if (out) tp_copy(out, input->data, input->count * tp_element_size(input->type));
  return out;
}

// A plain conversion drops the attribute, and there the output's declared shape says the same.
static bool run_ensure_shape(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  const tp_Declaration *declared = &node->outputs[0];
  const tp_Value *option = tp_Node_find_option(node, "shape");
  bool is_given = option && option->kind == TP_VALUE_LIST;
  if (!is_given && (option || declared->rank == 0)) return run_identity(node);
  size_t rank = is_given ? option->count : declared->rank;
  if (input->rank != rank)
    return tp_Node_fail(node, "the rank must be %zu, not %zu", rank, input->rank);
  for (size_t d = 0; d < rank; d++) {
    int64_t size = is_given ? option->items[d].integer : declared->dims[d];
    if (size == -1 || size == input->dims[d]) continue;
    return tp_Node_fail(node, "dimension %zu must be %" PRId64 ", not %d", d, size, input->dims[d]);
  }
  return run_identity(node);
}

static bool run_zeros_like(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  void *out = tp_Node_output_like(node, 0, input->type, input);
  if (out) memset(out, 0, input->count * tp_Type_size(input->type));
  return out;
}

static bool run_fill(tp_Node *node) {
  const tp_Tensor *value = &node->inputs[1];
  int64_t dims[TP_MAX_RANK];
  size_t rank = TP_ANY_COUNT;
  if (!tp_Node_vector(node, 0, "dims", dims, &rank) ||
      !tp_Node_expect(node, value, "value", TP_ANY_TYPE, 0))
    return false;
  void *out = tp_Node_output(node, 0, value->type, dims, rank);
  if (out)
    tp_fill(out, value->data, tp_Type_size(value->type), (size_t)tp_element_count(dims, rank));
  return out;
}

// A model is untrusted, and PrintV2 can name a file to write.
static bool run_nothing(tp_Node *node) {
  (void)node;
  return true;
}

const tp_Op tp_op_EnsureShape = {TP_PLANNED_OP(1, 1, run_ensure_shape)};
const tp_Op tp_op_Fill = {TP_PLANNED_OP(2, 1, run_fill)};
const tp_Op tp_op_Identity = {TP_PLANNED_OP(1, 1, run_identity), .takes_handles = true};
const tp_Op tp_op_PrintV2 = {TP_OP(1, 0, run_nothing)};
const tp_Op tp_op_ZerosLike = {TP_PLANNED_OP(1, 1, run_zeros_like)};
