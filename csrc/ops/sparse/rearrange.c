// SparseReorder, SparseSlice and SparseConcat, which choose, move and order a sparse tensor's
// entries. Their outputs are indices, values and perhaps a shape.
#include "ops/sparse/entries.h"

static bool run_reorder(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1];
  tp_Entry *entries = tp_read_entries(node, node->inputs);
  if (!entries) return false;
  tp_sort_entries(entries, values->count);
  return tp_write_entries(node, entries, values->count, node->inputs[2].count, values->type);
}

static bool is_inside(const int64_t *index, const int64_t *start, const int64_t *size,
                      size_t rank) {
  for (size_t d = 0; d < rank; d++) {
    if (index[d] < start[d] || index[d] - start[d] >= size[d]) return false;
  }
  return true;
}

static bool run_slice(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1];
  size_t rank = node->inputs[2].count, kept = 0;
  tp_Entry *entries = tp_read_entries(node, node->inputs);
  if (!entries || !tp_Node_expect(node, &node->inputs[3], "start", TP_INT64, 1) ||
      !tp_Node_expect(node, &node->inputs[4], "size", TP_INT64, 1)) {
    return false;
  }
  if (node->inputs[3].count != rank || node->inputs[4].count != rank) {
    return tp_Node_fail(node, "start and size must each have %zu values", rank);
  }
  const int64_t *dims = node->inputs[2].data, *start = node->inputs[3].data,
                *size = node->inputs[4].data;
  int64_t *shape = tp_Node_vector_output(node, 2, TP_INT64, rank);
  if (!shape) return false;
  for (size_t d = 0; d < rank; d++) {
    if (start[d] < 0 || size[d] < 0) return tp_Node_fail(node, "start or size is negative");
    shape[d] = TP_MIN(size[d], TP_MAX(dims[d] - start[d], 0));
  }
  for (size_t i = 0; i < values->count; i++) {
    if (is_inside(entries[i].index, start, shape, rank)) entries[kept++] = entries[i];
  }
  int64_t *indices = tp_write_entries(node, entries, kept, rank, values->type);
  for (size_t i = 0; indices && i < kept; i++) {
    for (size_t d = 0; d < rank; d++) *indices++ -= start[d];
  }
  return indices;
}

// Checks the N inputs, each against the first, and counts their entries.
static bool check_concat(tp_Node *node, size_t count, size_t axis, uint64_t *total) {
  const tp_Tensor *indices = node->inputs, *values = indices + count, *shapes = values + count;
  for (size_t i = 0; i < count; i++) {
    if (!tp_check_entries(node, &indices[i], &values[i], &shapes[i]) ||
        !tp_Node_expect(node, &values[i], "values", values->type, 1)) {
      return false;
    }
    bool fits = shapes[i].count == shapes->count;
    for (size_t d = 0; fits && d < shapes->count; d++) {
      fits = d == axis || tp_Tensor_index(&shapes[i], d) == tp_Tensor_index(shapes, d);
    }
    if (!fits) return tp_Node_fail(node, "shape %zu differs from the first outside concat_dim", i);
    *total += values[i].count;
  }
  return *total <= INT32_MAX || tp_Node_fail(node, "the values are past the size limit");
}

static bool run_concat(tp_Node *node) {
  size_t count = node->input_count / 3, axis;
  if (count == 0 || node->input_count % 3) return tp_Node_fail(node, "each input has three parts");
  const tp_Tensor *indices = node->inputs, *values = indices + count, *shapes = values + count;
  size_t rank = shapes->count;
  int64_t given_axis = 0;
  uint64_t total = 0;
  if (!tp_Node_int_option(node, "concat_dim", &given_axis) ||
      !tp_Node_axis(node, given_axis, rank, &axis) || !check_concat(node, count, axis, &total)) {
    return false;
  }
  tp_Entry *entries = tp_Node_scratch(node, (size_t)total, sizeof *entries), *end = entries;
  int64_t *moved = tp_Node_scratch(node, (size_t)total, rank * sizeof *moved), offset = 0;
  int64_t *shape = entries && moved ? tp_Node_vector_output(node, 2, TP_INT64, rank) : NULL;
  if (!shape) return false;
  for (size_t i = 0; i < count; moved += indices[i++].count) {
    int64_t size = tp_Tensor_index(&shapes[i], axis);
    if (size > INT64_MAX - offset) return tp_Node_fail(node, "the shape is too large");
    tp_copy(moved, indices[i].data, indices[i].count * sizeof *moved);
    for (size_t at = axis; at < indices[i].count; at += rank) moved[at] += offset;
    end = tp_list_entries(end, moved, &values[i], rank);
    offset += size;
  }
  memcpy(shape, shapes->data, rank * sizeof *shape);
  shape[axis] = offset;
  tp_sort_entries(entries, (size_t)total);
  return tp_write_entries(node, entries, (size_t)total, rank, values->type);
}

const tp_Op tp_op_SparseConcat = {TP_OP(TP_ANY_COUNT, 3, run_concat)};
const tp_Op tp_op_SparseReorder = {TP_OP(3, 2, run_reorder)};
const tp_Op tp_op_SparseSlice = {TP_OP(5, 3, run_slice)};
