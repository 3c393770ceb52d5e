// StringToHashBucket, StringToHashBucketFast and StringToHashBucketStrong.
#include "ops/fingerprint.h"
#include "ops/string_op.h"

// Without a `hash`, the strong one is used with the key.
static bool fill_buckets(tp_Node *node, uint64_t (*hash)(tp_Span), const uint64_t *key) {
  int64_t buckets = 0;
  if (!tp_Node_int_option(node, "num_buckets", &buckets)) return false;
  if (buckets < 1) return tp_Node_fail(node, "num_buckets must be at least 1");
  int64_t *out = tp_Node_output_per_string(node, TP_INT64);
  const tp_Span *strings = node->inputs[0].data;
  for (size_t i = 0; out && i < node->inputs[0].count; i++) {
    uint64_t value = hash ? hash(strings[i]) : tp_strong_hash(key, strings[i]);
    out[i] = (int64_t)(value % (uint64_t)buckets);
  }
  return out;
}

static bool run_legacy(tp_Node *node) { return fill_buckets(node, tp_legacy_hash, NULL); }
static bool run_fast(tp_Node *node) { return fill_buckets(node, tp_fingerprint, NULL); }

static bool run_strong(tp_Node *node) {
  tp_Value key;
  if (!tp_Node_list_option(node, "key", TP_VALUE_INT, &key)) return false;
  if (key.count != 2) return tp_Node_fail(node, "key must have 2 values, not %zu", key.count);
  return fill_buckets(node, NULL, (uint64_t[]){key.items[0].integer, key.items[1].integer});
}

const tp_Op tp_op_StringToHashBucket = {TP_PLANNED_OP(1, 1, run_legacy)};
const tp_Op tp_op_StringToHashBucketFast = {TP_PLANNED_OP(1, 1, run_fast)};
const tp_Op tp_op_StringToHashBucketStrong = {TP_PLANNED_OP(1, 1, run_strong)};
