// SparseTensorDenseMatMul: each entry of the sparse matrix adds a scaled row of the dense one.
#include "ops/numbers.h"

typedef struct {
  const tp_Tensor *dense;
  bool is_adjoint[2];  // transposed and conjugated: the sparse matrix, then the dense
  size_t columns;      // of the result
} Product;

static void add_row(const Product *product, size_t inner, const tp_Number *factor,
                    tp_Number *restrict totals) {
  const tp_Tensor *dense = product->dense;
  size_t parts = tp_parts(dense->type), columns = product->columns;
  if (dense->type == TP_FLOAT32 && !product->is_adjoint[1]) {
    const float *row = (const float *)dense->data + inner * columns;
    for (size_t j = 0; j < columns; j++) totals[j].real += factor->real * row[j];
    return;
  }
  for (size_t j = 0; j < columns; j++) {
    size_t at = product->is_adjoint[1] ? j * (size_t)dense->dims[1] + inner : inner * columns + j;
    tp_Number term[2];
    tp_widen(dense->type, dense->data, at * parts, parts, term);
    if (parts == 2 && product->is_adjoint[1]) term[1].real = -term[1].real;
    tp_reduce(dense->type, TP_PRODUCT, term, factor, parts);
    tp_reduce(dense->type, TP_SUM, totals + j * parts, term, parts);
  }
}

static bool run(tp_Node *node) {
  const tp_Tensor *indices = &node->inputs[0], *values = &node->inputs[1],
                  *shape = &node->inputs[2];
  Product product = {.dense = &node->inputs[3]};
  if (!tp_Node_expect_sparse(node, indices, values, shape) ||
      !tp_Node_expect_numbers(node, values, "a_values", false) ||
      !tp_Node_expect(node, product.dense, "b", values->type, 2) ||
      !tp_Node_bool_option(node, "adjoint_a", &product.is_adjoint[0]) ||
      !tp_Node_bool_option(node, "adjoint_b", &product.is_adjoint[1])) {
    return false;
  }
  size_t outer = product.is_adjoint[0], inner = !outer, parts = tp_parts(values->type);
  if (shape->count != 2 ||
      tp_Tensor_index(shape, inner) != product.dense->dims[product.is_adjoint[1]]) {
    return tp_Node_fail(node, "a must be a matrix with as many columns as b has rows");
  }
  product.columns = (size_t)product.dense->dims[!product.is_adjoint[1]];
  uint64_t rows = (uint64_t)tp_Tensor_index(shape, outer);
  void *out = tp_Node_matrix_output(node, 0, values->type, rows, product.columns);
  if (!out) return false;
  size_t width = product.columns * parts;
  tp_Number *totals = tp_Node_scratch(node, (size_t)rows * width, sizeof *totals);
  tp_Number *factor = tp_Node_widen(node, values);
  if (!totals || !factor) return false;
  for (size_t i = 0; i < values->count; i++, factor += parts) {
    if (parts == 2 && product.is_adjoint[0]) factor[1].real = -factor[1].real;
    add_row(&product, (size_t)tp_Tensor_index(indices, 2 * i + inner), factor,
            totals + (size_t)tp_Tensor_index(indices, 2 * i + outer) * width);
  }
  tp_narrow(values->type, totals, (size_t)rows * width, out, 0);
  return true;
}

const tp_Op tp_op_SparseTensorDenseMatMul = {TP_OP(4, 1, run)};
