// Unique and UniqueWithCounts: the distinct values, in the order in which they first occur.
#include <math.h>

#include "ops/numbers.h"
#include "ops/table.h"

// Integers that are equal where the numbers are: -0 equals 0, and no NaN equals another.
static const tp_Number *as_keys(tp_Node *node, const tp_Tensor *input) {
  const uint64_t first_nan = 0x7ff8000000000000;
  tp_Number *keys = tp_Node_widen(node, input);
  for (size_t i = 0; keys && tp_is_floating(input->type) && i < input->count; i++) {
    if (keys[i].real == 0 || isnan(keys[i].real))
      keys[i].bits = keys[i].real == 0 ? 0 : first_nan + i;
  }
  return keys;
}

// For each value, the position of its first occurrence.
static int32_t *find_firsts(tp_Node *node, const tp_Tensor *input, size_t *distinct) {
  tp_Type type = input->type == TP_STRING ? TP_STRING : TP_INT64;
  const void *keys = type == TP_STRING ? input->data : as_keys(node, input);
  int32_t *firsts = tp_Node_scratch(node, input->count, sizeof *firsts);
  tp_Table table;
  if (!keys || !firsts || !tp_Table_build(&table, type, keys, input->count, &node->scratch)) {
    tp_fail_no_memory(&node->error);
    return NULL;
  }
  tp_Table_find_all(&table, type, keys, input->count, firsts);
  *distinct = input->count - table.repeats;
  return firsts;
}

static bool write_counts(tp_Node *node, const tp_Tensor *places, size_t distinct) {
  void *counts = tp_Node_vector_output(node, 2, places->type, distinct);
  if (!counts) return false;
  memset(counts, 0, distinct * tp_Type_size(places->type));
  const tp_Tensor so_far = {.type = places->type, .data = counts};
  for (size_t i = 0; i < places->count; i++) {
    size_t place = (size_t)tp_Tensor_index(places, i);
    tp_store_index(counts, places->type == TP_INT32, place,
                   (uint64_t)tp_Tensor_index(&so_far, place) + 1);
  }
  return true;
}

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  if (!tp_Node_expect(node, input, "x", TP_ANY_TYPE, 1)) return false;
  if (tp_is_complex(input->type)) return tp_Node_fail(node, "x cannot be complex");
  size_t distinct = 0;
  tp_Tensor places = {.type = node->outputs[1].type == TP_INT32 ? TP_INT32 : TP_INT64,
                      .count = input->count};
  int32_t *firsts = find_firsts(node, input, &distinct);
  void *values = firsts ? tp_Node_vector_output(node, 0, input->type, distinct) : NULL;
  void *out = values ? tp_Node_vector_output(node, 1, places.type, input->count) : NULL;
  if (!(places.data = out)) return false;
  for (size_t i = 0, kept = 0; i < input->count; i++) {
    size_t first = (size_t)firsts[i];
    if (first == i) tp_copy_element(values, kept, input->data, i, tp_Type_size(input->type));
    tp_store_index(out, places.type == TP_INT32, i,
                   first == i ? kept++ : (uint64_t)tp_Tensor_index(&places, first));
  }
  return node->output_count == 2 || write_counts(node, &places, distinct);
}

const tp_Op tp_op_Unique = {TP_OP(1, 2, run)};
const tp_Op tp_op_UniqueWithCounts = {TP_OP(1, 3, run)};
