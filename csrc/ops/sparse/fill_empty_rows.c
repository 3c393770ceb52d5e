// SparseFillEmptyRows, and RaggedFillEmptyRows, whose indices are a vector of rows and whose shape
// is their number.
#include "ops/op.h"

static bool is_ragged(const tp_Node *node) { return *(const bool *)node->op->variant; }

static bool check_inputs(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *values = &node->inputs[1],
                  *shape = &node->inputs[2];
  if (!tp_Node_expect(node, indices, "indices", TP_INT64, is_ragged(node) ? 1 : 2) ||
      !tp_Node_expect(node, values, "values", TP_ANY_TYPE, 1) ||
      !tp_Node_expect(node, shape, "dense_shape", TP_INT64, is_ragged(node) ? 0 : 1) ||
      !tp_Node_expect(node, &node->inputs[3], "default_value", values->type, 0)) {
    return false;
  }
  if (shape->count == 0 || (size_t)indices->dims[0] != values->count ||
      (!is_ragged(node) && (size_t)indices->dims[1] != shape->count)) {
    return tp_Node_fail(node, "the indices do not fit %zu values of rank %zu", values->count,
                        shape->count);
  }
  int64_t rows = tp_Tensor_index(shape, 0);
  if (rows < 0) return tp_Node_fail(node, "dense_shape is negative");
  for (size_t i = 0; i < values->count; i++) {
    int64_t row = tp_Tensor_index(indices, i * shape->count);
    if (row < 0 || row >= rows) {
      return tp_Node_fail(node, "index %zu has row %" PRId64 ", outside [0, %" PRId64 ")", i, row,
                          rows);
    }
  }
  // Every row takes an index. Refuse too many before counting them.
  uint64_t least_bytes = tp_saturating_multiply((uint64_t)rows, shape->count * sizeof(int64_t));
  return least_bytes <= node->output_room ||
         tp_Node_fail(node, "%" PRId64 " rows are past the size limit", rows);
}

static bool run(tp_Node *node) {
  if (!check_inputs(node)) return false;
  const tp_Tensor *values = &node->inputs[1];
  const int64_t *indices = node->inputs[0].data;
  size_t rank = node->inputs[2].count, rows = (size_t)tp_Tensor_index(&node->inputs[2], 0);

  // Each row's count, and later the next free place in it.
  uint32_t *places = tp_Node_scratch(node, rows, sizeof *places);
  if (!places) return false;
  size_t total = values->count + rows, size = tp_Type_size(values->type);
  for (size_t i = 0; i < values->count; i++) total -= places[indices[i * rank]]++ == 0;

  int64_t *out_indices, *moved_to, dims[] = {(int64_t)total, (int64_t)rank};
  void *out_values;
  bool *is_empty;
  if (!(out_indices = tp_Node_output(node, 0, TP_INT64, dims, is_ragged(node) ? 1 : 2)) ||
      !(out_values = tp_Node_vector_output(node, 1, values->type, total)) ||
      !(is_empty = tp_Node_vector_output(node, 2, TP_BOOL, rows)) ||
      !(moved_to = tp_Node_vector_output(node, 3, TP_INT64, values->count))) {
    return false;
  }
  for (size_t row = 0, place = 0; row < rows; row++) {
    size_t count = places[row];
    places[row] = (uint32_t)place;
    if ((is_empty[row] = count == 0)) {
      memset(out_indices + place * rank, 0, rank * sizeof *indices);
      out_indices[place * rank] = (int64_t)row;
      tp_copy_element(out_values, place, node->inputs[3].data, 0, size);
    }
    place += TP_MAX(count, 1);
  }
  for (size_t i = 0; i < values->count; i++) {
    size_t place = places[indices[i * rank]]++;
    tp_copy_element(out_indices, place, indices, i, rank * sizeof *indices);
    tp_copy_element(out_values, place, values->data, i, size);
    moved_to[i] = (int64_t)place;
  }
  return true;
}

const tp_Op tp_op_RaggedFillEmptyRows = {TP_OP(4, 4, run), .variant = &(const bool){true}};
const tp_Op tp_op_SparseFillEmptyRows = {TP_OP(4, 4, run), .variant = &(const bool){false}};
