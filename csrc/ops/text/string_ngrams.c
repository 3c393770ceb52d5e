#include "ops/ngrams.h"
#include "ops/string_op.h"

static size_t row_length(const tp_Tensor *splits, size_t row) {
  return (size_t)(tp_Tensor_index(splits, row + 1) - tp_Tensor_index(splits, row));
}

static bool run(tp_Node *node) {
  const tp_Tensor *data = &node->inputs[0], *splits = &node->inputs[1];
  tp_NGrams ngrams;
  if (!tp_NGrams_read(&ngrams, node) || !tp_Node_expect(node, data, "data", TP_STRING, 1) ||
      !tp_Node_expect_row_splits(node, splits, "data_splits", data->count)) {
    return false;
  }
  void *out_splits = tp_Node_output_like(node, 1, splits->type, splits);
  if (!out_splits) return false;
  memset(out_splits, 0, splits->count * tp_Type_size(splits->type));
  // Given no tokens at all, TensorFlow makes no n-grams, not even of padding.
  size_t rows = data->count ? splits->count - 1 : 0;
  uint64_t total = 0, text_size = 0;
  const tp_Span *tokens = data->data;
  for (size_t row = 0; row < rows && text_size <= INT32_MAX; tokens += row_length(splits, row++)) {
    total += tp_NGrams_count(&ngrams, row_length(splits, row));
    text_size += tp_NGrams_text_size(&ngrams, tokens, row_length(splits, row));
    tp_store_index(out_splits, splits->type == TP_INT32, row + 1, total);
  }
  uint8_t *text = tp_Node_string_memory(node, text_size);
  tp_Span *out = text ? tp_Node_vector_output(node, 0, TP_STRING, total) : NULL;
  if (!out) return false;
  tokens = data->data;
  for (size_t row = 0; row < rows; tokens += row_length(splits, row++)) {
    text = tp_NGrams_write(&ngrams, tokens, row_length(splits, row), text, out);
    out += tp_NGrams_count(&ngrams, row_length(splits, row));
  }
  return true;
}

const tp_Op tp_op_StringNGrams = {TP_OP(2, 2, run)};
