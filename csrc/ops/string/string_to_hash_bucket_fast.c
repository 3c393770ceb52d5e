#include "ops/fingerprint.h"
#include "ops/op.h"

static bool run(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  int64_t buckets = 0;
  if (!tp_Node_expect(node, input, "input", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_int_option(node, "num_buckets", &buckets)) {
    return false;
  }
  if (buckets < 1) return tp_Node_fail(node, "num_buckets must be at least 1");
  int64_t *out = tp_Node_output_like(node, 0, TP_INT64, input);
  const tp_Span *strings = input->data;
  for (size_t i = 0; out && i < input->count; i++) {
    out[i] = (int64_t)(tp_fingerprint(strings[i]) % (uint64_t)buckets);
  }
  return out;
}

const tp_Op tp_op_StringToHashBucketFast = {.input_count = 1, .output_count = 1, .run = run};
