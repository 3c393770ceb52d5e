// For each row, every combination of one value from each column, hashed or joined.
#include <stdio.h>

#include "ops/fingerprint.h"
#include "ops/op.h"

typedef struct {
  const tp_Tensor *values;
  const int64_t *indices;  // NULL for a dense column
  const uint64_t *hashes;  // of each value, when hashing
  size_t begin, end;       // the present row's values
  size_t at;               // the present combination's
} Column;

typedef struct {
  Column *columns;
  size_t count;
  int64_t rows;
  uint64_t total;  // of combinations
  tp_Span separator;
  bool is_hashed;
  int64_t buckets;
  int64_t hash_key;
  // SparseCrossHashed has no hash key, and a salt that only its strong hash uses.
  bool is_salted, is_strong;
  uint64_t salt[2];
} Cross;

static bool check_sparse(tp_Node *node, const tp_Tensor *indices, const tp_Tensor *values,
                         const tp_Tensor *shape) {
  if (!tp_Node_expect(node, indices, "indices", TP_INT64, 2) ||
      !tp_Node_expect(node, values, "values", TP_ANY_TYPE, 1) ||
      !tp_Node_expect(node, shape, "shapes", TP_INT64, 1)) {
    return false;
  }
  if (indices->dims[1] != 2 || shape->count != 2 || (size_t)indices->dims[0] != values->count) {
    return tp_Node_fail(node, "each sparse input must be a matrix, with an index for each value");
  }
  for (size_t i = 0; i < values->count; i++) {
    int64_t row = tp_Tensor_index(indices, 2 * i);
    if (row < (i ? tp_Tensor_index(indices, 2 * i - 2) : 0) || row >= tp_Tensor_index(shape, 0)) {
      return tp_Node_fail(node, "index %zu is out of order or out of bounds", i);
    }
  }
  return true;
}

static uint64_t hash_value(const Cross *cross, const Column *column, size_t at) {
  const tp_Tensor *values = column->values;
  tp_Span bytes;
  if (values->type == TP_STRING) {
    bytes = ((const tp_Span *)values->data)[at];
  } else if (cross->is_strong || (cross->is_salted && column->indices)) {
    bytes = (tp_Span){(const uint8_t *)values->data + at * sizeof(int64_t), 4};  // as TensorFlow
  } else {
    return (uint64_t)tp_Tensor_index(values, at);
  }
  return cross->is_strong ? tp_strong_hash(cross->salt, bytes) : tp_fingerprint(bytes);
}

static bool hash_column(tp_Node *node, const Cross *cross, Column *column) {
  uint64_t *hashes = tp_Node_scratch(node, column->values->count, sizeof *hashes);
  for (size_t i = 0; hashes && i < column->values->count; i++)
    hashes[i] = hash_value(cross, column, i);
  return (column->hashes = hashes);
}

// `indices` is NULL for a dense column.
static bool add_column(tp_Node *node, Cross *cross, const tp_Tensor *values, const int64_t *indices,
                       int64_t rows) {
  if (values->type != TP_INT64 && values->type != TP_STRING) {
    return tp_Node_fail(node, "values must be int64 or string, not %s", tp_Type_name(values->type));
  }
  if (rows < 0 || (cross->count > 0 && rows != cross->rows)) {
    return tp_Node_fail(node, "the inputs must agree on a batch size that is not negative");
  }
  cross->rows = rows;
  Column *column = &cross->columns[cross->count++];
  *column = (Column){.values = values, .indices = indices};
  return !cross->is_hashed || hash_column(node, cross, column);
}

// The values and the shape each come `step` inputs later.
static bool add_sparse(tp_Node *node, Cross *cross, const tp_Tensor *indices, size_t step) {
  const tp_Tensor *values = indices + step, *shape = values + step;
  return check_sparse(node, indices, values, shape) &&
         add_column(node, cross, values, indices->data, tp_Tensor_index(shape, 0));
}

static bool add_dense(tp_Node *node, Cross *cross, const tp_Tensor *values) {
  return tp_Node_expect(node, values, "dense_inputs", TP_ANY_TYPE, 2) &&
         add_column(node, cross, values, NULL, values->dims[0]);
}

static bool add_ragged(tp_Node *node, Cross *cross, const tp_Tensor *values,
                       const tp_Tensor *splits) {
  if (!tp_Node_expect(node, values, "ragged_values", TP_ANY_TYPE, 1) ||
      !tp_Node_expect_row_splits(node, splits, "ragged_row_splits", values->count)) {
    return false;
  }
  int64_t *indices = tp_Node_scratch(node, values->count, 2 * sizeof *indices);
  for (size_t i = 0, row = 0; indices && i < values->count; indices[2 * i++] = (int64_t)row) {
    while ((size_t)tp_Tensor_index(splits, row + 1) <= i) row++;
  }
  return indices && add_column(node, cross, values, indices, (int64_t)splits->count - 1);
}

// Moves on to the next row that the first column has values in, so that empty rows cost nothing.
// Returns false after the last.
static bool next_row(Cross *cross, int64_t *row, uint64_t *combinations) {
  const Column *first = &cross->columns[0];
  if (*row < 0) {
    for (size_t i = 0; i < cross->count; i++) cross->columns[i].end = 0;
  }
  if (first->end == first->values->count) return false;
  *row = first->indices ? first->indices[2 * first->end] : *row + 1;
  *combinations = 1;
  for (Column *column = cross->columns; column < cross->columns + cross->count; column++) {
    size_t at = column->end, count = column->values->count;
    if (column->indices) {
      while (at < count && column->indices[2 * at] < *row) at++;
      column->begin = at;
      while (at < count && column->indices[2 * at] == *row) at++;
      column->end = at;
    } else {
      column->begin = (size_t)*row * (size_t)column->values->dims[1];
      column->end = column->begin + (size_t)column->values->dims[1];
    }
    column->at = column->begin;
    *combinations = tp_saturating_multiply(*combinations, column->end - column->begin);
  }
  return true;
}

static void next_combination(Cross *cross) {
  for (size_t i = cross->count; i-- > 0;) {
    Column *column = &cross->columns[i];
    if (++column->at < column->end) return;
    column->at = column->begin;
  }
}

static int64_t hash_combination(const Cross *cross) {
  uint64_t hash = (uint64_t)cross->hash_key;
  for (size_t i = 0; i < cross->count; i++) {
    uint64_t next = cross->columns[i].hashes[cross->columns[i].at];
    hash = i == 0 && cross->is_salted ? next : tp_fingerprint_join(hash, next);
  }
  return (int64_t)(hash % (uint64_t)(cross->buckets ? cross->buckets : INT64_MAX));
}

static bool join_combination(tp_Node *node, const Cross *cross, tp_Span *joined) {
  size_t start = node->text.count;
  for (size_t i = 0; i < cross->count; i++) {
    const Column *column = &cross->columns[i];
    char digits[24];
    tp_Span text;
    if (column->values->type == TP_STRING) {
      text = ((const tp_Span *)column->values->data)[column->at];
    } else {
      snprintf(digits, sizeof digits, "%" PRId64, tp_Tensor_index(column->values, column->at));
      text = tp_Span_of(digits);
    }
    if (i > 0 && !tp_Node_append_text(node, cross->separator)) return false;
    if (!tp_Node_append_text(node, text)) return false;
  }
  joined->size = node->text.count - start;
  return true;
}

static bool write_values(tp_Node *node, Cross *cross, size_t output) {
  uint64_t total = 0, count;
  for (int64_t row = -1; total <= INT32_MAX && next_row(cross, &row, &count);)
    total += TP_MIN(count, (uint64_t)INT64_MAX);
  cross->total = total;
  void *values =
      tp_Node_vector_output(node, output, cross->is_hashed ? TP_INT64 : TP_STRING, total);
  if (!values) return false;
  size_t at = 0;
  for (int64_t row = -1; next_row(cross, &row, &count);) {
    for (uint64_t i = 0; i < count; i++, at++, next_combination(cross)) {
      if (cross->is_hashed) {
        ((int64_t *)values)[at] = hash_combination(cross);
      } else if (!join_combination(node, cross, (tp_Span *)values + at)) {
        return false;
      }
    }
  }
  if (!cross->is_hashed) tp_Node_link_text(node, values, at);
  return true;
}

static bool write_indices(tp_Node *node, Cross *cross) {
  int64_t *indices = tp_Node_matrix_output(node, 0, TP_INT64, cross->total, 2);
  int64_t *shape = indices ? tp_Node_vector_output(node, 2, TP_INT64, 2) : NULL;
  if (!shape) return false;
  uint64_t count, longest = 0;
  for (int64_t row = -1; next_row(cross, &row, &count); longest = TP_MAX(longest, count)) {
    for (uint64_t i = 0; i < count; i++) {
      *indices++ = row;
      *indices++ = (int64_t)i;
    }
  }
  shape[0] = cross->rows;
  shape[1] = (int64_t)longest;
  return true;
}

static bool write_splits(tp_Node *node, Cross *cross) {
  bool is_int32 = node->outputs[1].type == TP_INT32;
  void *splits =
      tp_Node_vector_output(node, 1, is_int32 ? TP_INT32 : TP_INT64, (uint64_t)cross->rows + 1);
  if (!splits) return false;
  uint64_t count, total = 0;
  int64_t done = 0;
  for (int64_t row = -1; next_row(cross, &row, &count); total += count) {
    while (done <= row) tp_store_index(splits, is_int32, (uint64_t)done++, total);
  }
  while (done <= cross->rows) tp_store_index(splits, is_int32, (uint64_t)done++, total);
  return true;
}

static bool start(tp_Node *node, Cross *cross) {
  if (cross->buckets < 0) return tp_Node_fail(node, "num_buckets must not be negative");
  return (cross->columns = tp_Node_scratch(node, node->input_count, sizeof(Column)));
}

// The inputs are N indices, N values and N shapes, the dense columns, and `extra` others.
static bool cross_columns(tp_Node *node, Cross *cross, size_t extra) {
  int64_t sparse = 0;
  if (!tp_Node_int_option(node, "N", &sparse) || !start(node, cross)) return false;
  if (node->input_count <= extra || (uint64_t)sparse > (node->input_count - extra) / 3) {
    return tp_Node_fail(node, "N is %" PRId64 ", but there are %zu inputs", sparse,
                        node->input_count);
  }
  for (size_t i = 0; i < (size_t)sparse; i++) {
    if (!add_sparse(node, cross, &node->inputs[i], (size_t)sparse)) return false;
  }
  for (size_t i = 3 * (size_t)sparse; i < node->input_count - extra; i++) {
    if (!add_dense(node, cross, &node->inputs[i])) return false;
  }
  return write_values(node, cross, 1) && write_indices(node, cross);
}

static bool read_options(tp_Node *node, size_t output, Cross *cross) {
  *cross =
      (Cross){.is_hashed = node->outputs[output].type != TP_STRING, .separator = tp_Span_of("_X_")};
  return tp_Node_int_option(node, "num_buckets", &cross->buckets) &&
         tp_Node_int_option(node, "hash_key", &cross->hash_key);
}

// The inputs are ragged values and their splits, then as above. `input_order` has each column's
// kind: R, S or D.
static bool run_ragged(tp_Node *node) {
  Cross cross;
  tp_Value order = {.kind = TP_VALUE_STRING};
  if (!read_options(node, 0, &cross) || !tp_Node_option(node, "input_order", &order) ||
      !start(node, &cross))
    return false;
  size_t ragged = 0, sparse = 0, count = order.bytes.size;
  for (size_t i = 0; i < count; i++) {
    ragged += order.bytes.data[i] == 'R';
    sparse += order.bytes.data[i] == 'S';
  }
  if (count == 0 || count + ragged + 2 * sparse != node->input_count) {
    return tp_Node_fail(node, "input_order does not fit %zu inputs", node->input_count);
  }
  const tp_Tensor *values = node->inputs, *splits = values + ragged, *indices = splits + ragged,
                  *dense = indices + 3 * sparse;
  for (size_t i = 0; i < count; i++) {
    uint8_t kind = order.bytes.data[i];
    bool ok = kind == 'R'   ? add_ragged(node, &cross, values++, splits++)
              : kind == 'S' ? add_sparse(node, &cross, indices++, sparse)
                            : add_dense(node, &cross, dense++);
    if (!ok) return false;
  }
  return write_values(node, &cross, 0) && write_splits(node, &cross);
}

static bool run_first_version(tp_Node *node) {
  Cross cross;
  return read_options(node, 1, &cross) && cross_columns(node, &cross, 0);
}

static bool run_joined(tp_Node *node) {
  if (node->input_count < 2) return tp_Node_fail(node, "expected columns and a separator");
  const tp_Tensor *separator = &node->inputs[node->input_count - 1];
  return tp_Node_expect(node, separator, "sep", TP_STRING, 0) &&
         cross_columns(node, &(Cross){.separator = *(const tp_Span *)separator->data}, 1);
}

static bool run_hashed(tp_Node *node) {
  if (node->input_count < 4) return tp_Node_fail(node, "expected columns and three more inputs");
  size_t last = node->input_count - 1, salt_count = 2;
  Cross cross = {.is_hashed = true, .is_salted = true};
  if (!tp_Node_scalar(node, last - 2, "num_buckets", &cross.buckets) ||
      !tp_Node_expect(node, &node->inputs[last - 1], "strong_hash", TP_BOOL, 0) ||
      !tp_Node_vector(node, last, "salt", (int64_t *)cross.salt, &salt_count)) {
    return false;
  }
  cross.is_strong = *(const uint8_t *)node->inputs[last - 1].data;
  return cross_columns(node, &cross, 3);
}

const tp_Op tp_op_RaggedCross = {TP_OP(TP_ANY_COUNT, 2, run_ragged)};
const tp_Op tp_op_SparseCross = {TP_OP(TP_ANY_COUNT, 3, run_first_version)};
const tp_Op tp_op_SparseCrossHashed = {TP_OP(TP_ANY_COUNT, 3, run_hashed)};
const tp_Op tp_op_SparseCrossV2 = {TP_OP(TP_ANY_COUNT, 3, run_joined)};
