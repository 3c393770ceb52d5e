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

// The inputs are N indices, N values and N shapes, then the dense columns.
static bool read_columns(tp_Node *node, size_t sparse, Cross *cross) {
  for (size_t i = 0; i < cross->count; i++) {
    const tp_Tensor *values = &node->inputs[i + (i < sparse ? 1 : 2) * sparse];
    if (i < sparse ? !check_sparse(node, &node->inputs[i], values, values + sparse)
                   : !tp_Node_expect(node, values, "dense_inputs", TP_ANY_TYPE, 2)) {
      return false;
    }
    if (values->type != TP_INT64 && values->type != TP_STRING) {
      return tp_Node_fail(node, "values must be int64 or string, not %s",
                          tp_Type_name(values->type));
    }
    int64_t rows = i < sparse ? tp_Tensor_index(values + sparse, 0) : values->dims[0];
    if (rows < 0 || (i > 0 && rows != cross->rows)) {
      return tp_Node_fail(node, "the inputs must agree on a batch size that is not negative");
    }
    cross->rows = rows;
    Column *column = &cross->columns[i];
    *column = (Column){.values = values, .indices = i < sparse ? node->inputs[i].data : NULL};
    if (cross->is_hashed && !hash_column(node, cross, column)) return false;
  }
  return true;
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

static bool write_outputs(tp_Node *node, Cross *cross) {
  uint64_t total = 0, longest = 0, count;
  for (int64_t row = -1; total <= INT32_MAX && next_row(cross, &row, &count);) {
    total += TP_MIN(count, (uint64_t)INT64_MAX);
    longest = TP_MAX(longest, count);
  }
  int64_t *indices, *shape;
  void *values;
  if (!(indices = tp_Node_matrix_output(node, 0, TP_INT64, total, 2)) ||
      !(values = tp_Node_vector_output(node, 1, cross->is_hashed ? TP_INT64 : TP_STRING, total)) ||
      !(shape = tp_Node_vector_output(node, 2, TP_INT64, 2))) {
    return false;
  }
  shape[0] = cross->rows;
  shape[1] = (int64_t)longest;
  size_t at = 0;
  for (int64_t row = -1; next_row(cross, &row, &count);) {
    for (uint64_t i = 0; i < count; i++, at++, next_combination(cross)) {
      indices[2 * at] = row;
      indices[2 * at + 1] = (int64_t)i;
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

// The last `extra` inputs are no columns.
static bool cross_columns(tp_Node *node, Cross *cross, size_t extra) {
  int64_t sparse = 0;
  if (!tp_Node_int_option(node, "N", &sparse)) return false;
  if (node->input_count <= extra || (uint64_t)sparse > (node->input_count - extra) / 3) {
    return tp_Node_fail(node, "N is %" PRId64 ", but there are %zu inputs", sparse,
                        node->input_count);
  }
  if (cross->buckets < 0) return tp_Node_fail(node, "num_buckets must not be negative");
  cross->count = node->input_count - extra - 2 * (size_t)sparse;
  cross->columns = tp_Node_scratch(node, cross->count, sizeof(Column));
  return cross->columns && read_columns(node, (size_t)sparse, cross) && write_outputs(node, cross);
}

static bool run_first_version(tp_Node *node) {
  Cross cross = {.is_hashed = node->outputs[1].type != TP_STRING, .separator = tp_Span_of("_X_")};
  return tp_Node_int_option(node, "num_buckets", &cross.buckets) &&
         tp_Node_int_option(node, "hash_key", &cross.hash_key) && cross_columns(node, &cross, 0);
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

const tp_Op tp_op_SparseCross = {TP_OP(TP_ANY_COUNT, 3, run_first_version)};
const tp_Op tp_op_SparseCrossHashed = {TP_OP(TP_ANY_COUNT, 3, run_hashed)};
const tp_Op tp_op_SparseCrossV2 = {TP_OP(TP_ANY_COUNT, 3, run_joined)};
