// Sum, Mean, Prod, Max and Min along some axes.
#include <math.h>

#include "ops/numbers.h"
#include "ops/view.h"

typedef struct {
  tp_Reduction reduction;
  bool is_mean;
} Form;

// Finds the output's shape, and a view of the input with the reduced axes last.
static bool arrange(tp_Node *node, int64_t *dims, size_t *rank, tp_View *view) {
  const tp_Tensor *input = &node->inputs[0];
  bool keeps_dims = false, is_reduced[TP_MAX_RANK];
  if (!tp_Node_reduced_axes(node, &node->inputs[1], input->rank, is_reduced) ||
      !tp_Node_bool_option(node, "keep_dims", &keeps_dims)) {
    return false;
  }
  tp_View whole;
  tp_View_of(&whole, input);
  for (size_t d = 0; d < whole.rank; d++) {
    if (!is_reduced[d]) tp_View_add(view, whole.dims[d], whole.strides[d]);
    if (!is_reduced[d] || keeps_dims) dims[(*rank)++] = is_reduced[d] ? 1 : whole.dims[d];
  }
  for (size_t d = 0; d < whole.rank; d++) {
    if (is_reduced[d]) tp_View_add(view, whole.dims[d], whole.strides[d]);
  }
  return true;
}

static void start(tp_Type type, tp_Reduction reduction, tp_Number *total) {
  tp_start_totals(type, reduction, total, tp_parts(type));
  if (reduction >= TP_LARGEST && tp_is_floating(type))
    total->real = reduction == TP_LARGEST ? -INFINITY : INFINITY;
}

static bool run(tp_Node *node) {
  const Form *form = node->op->variant;
  const tp_Tensor *input = &node->inputs[0];
  tp_Type type = input->type;
  int64_t dims[TP_MAX_RANK];
  size_t rank = 0;
  tp_View view = {.rank = 0};
  if (!tp_Node_expect_numbers(node, input, "input", form->reduction >= TP_LARGEST) ||
      !arrange(node, dims, &rank, &view))
    return false;
  void *out = tp_Node_output(node, 0, type, dims, rank);
  size_t count = (size_t)tp_element_count(dims, rank), parts = tp_parts(type);
  if (!out || count == 0) return out;
  void *terms = tp_Node_scratch(node, input->count, tp_Type_size(type));
  if (!terms) return false;
  tp_View_read(&view, input->data, tp_Type_size(type), terms);
  for (size_t i = 0, each = input->count / count; i < count; i++) {
    tp_Number total[2];
    start(type, form->reduction, total);
    tp_reduce_rows(type, form->reduction, total, parts, terms, i * each, (i + 1) * each);
    if (form->is_mean) tp_divide_totals(type, total, parts, each);
    tp_narrow(type, total, parts, out, i * parts);
  }
  return true;
}

#define REDUCE_OP(...)                                                 \
  {                                                                    \
    TP_PLANNED_OP(2, 1, run), .variant = &(const Form) { __VA_ARGS__ } \
  }
const tp_Op tp_op_Max = REDUCE_OP(TP_LARGEST, false);
const tp_Op tp_op_Mean = REDUCE_OP(TP_SUM, true);
const tp_Op tp_op_Min = REDUCE_OP(TP_SMALLEST, false);
const tp_Op tp_op_Prod = REDUCE_OP(TP_PRODUCT, false);
const tp_Op tp_op_Sum = REDUCE_OP(TP_SUM, false);
