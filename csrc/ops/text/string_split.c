// StringSplitV2 and StringSplit: each string's tokens, as a row of a sparse matrix.
#include "ops/string_op.h"
#include "ops/text.h"

#define MAX_SEPARATOR_BYTES 1024  // a search may compare this many bytes at each place
#define TOKENS_AT_ONCE 256

typedef struct {
  tp_Span separator;
  int64_t max_splits;
  bool skips_empty;
  bool is_in_separator[256];
} Rule;

// Appends the tokens of one string. False if memory ran out.
typedef bool Splitter(const Rule *rule, tp_Span text, tp_Buffer *tokens);

static bool split_at_separator(const Rule *rule, tp_Span text, tp_Buffer *tokens) {
  tp_Splitter splitter = tp_Splitter_over(text, rule->separator, rule->max_splits);
  while (!splitter.is_done) {
    if (!tp_Buffer_reserve(tokens, TOKENS_AT_ONCE, sizeof text)) return false;
    tokens->count +=
        tp_Splitter_read(&splitter, tp_Buffer_end(tokens, sizeof text), TOKENS_AT_ONCE);
  }
  return true;
}

// Each byte of the separator is one. With none, each byte of the text is a token.
static bool split_at_any_byte(const Rule *rule, tp_Span text, tp_Buffer *tokens) {
  tp_Span set = rule->separator;
  for (size_t start = 0, end = 0; text.size && end <= text.size; end++) {
    while (set.size && end < text.size && !rule->is_in_separator[text.data[end]]) end++;
    tp_Span token = {text.data + start, end - start};
    start = set.size ? end + 1 : end;
    if (!token.size && (rule->skips_empty || !set.size)) continue;
    if (!tp_Buffer_append(tokens, &token, 1, sizeof token)) return false;
  }
  return true;
}

static bool write_outputs(tp_Node *node, const tp_Buffer *tokens, const size_t *ends, size_t rows) {
  int64_t *indices = tp_Node_matrix_output(node, 0, TP_INT64, tokens->count, 2);
  tp_Span *values = indices ? tp_Node_vector_output(node, 1, TP_STRING, tokens->count) : NULL;
  int64_t *shape = values ? tp_Node_vector_output(node, 2, TP_INT64, 2) : NULL;
  if (!shape) return false;
  tp_copy(values, tokens->data, tokens->count * sizeof *values);
  size_t longest = 0;
  for (size_t row = 0, start = 0; row < rows; start = ends[row++]) {
    size_t length = ends[row] - start;
    for (size_t column = 0; column < length; column++) {
      *indices++ = (int64_t)row;
      *indices++ = (int64_t)column;
    }
    longest = TP_MAX(longest, length);
  }
  shape[0] = (int64_t)rows;
  shape[1] = (int64_t)longest;
  return true;
}

static bool run(tp_Node *node, Splitter *split) {
  const tp_Tensor *input = &node->inputs[0];
  Rule rule = {.max_splits = -1, .skips_empty = true};
  if (!tp_Node_expect(node, input, "input", TP_STRING, 1) ||
      !tp_Node_expect(node, &node->inputs[1], "the separator", TP_STRING, 0) ||
      !tp_Node_int_option(node, "maxsplit", &rule.max_splits) ||
      !tp_Node_bool_option(node, "skip_empty", &rule.skips_empty)) {
    return false;
  }
  rule.separator = *(const tp_Span *)node->inputs[1].data;
  if (rule.separator.size > MAX_SEPARATOR_BYTES) {
    return tp_Node_fail(node, "the separator is past the limit of %d bytes", MAX_SEPARATOR_BYTES);
  }
  for (size_t i = 0; i < rule.separator.size; i++)
    rule.is_in_separator[rule.separator.data[i]] = true;
  size_t *ends = tp_Node_scratch(node, input->count, sizeof *ends);
  tp_Buffer tokens = {0};
  bool ok = ends;
  for (size_t row = 0; ok && row < input->count; row++) {
    ok = split(&rule, ((const tp_Span *)input->data)[row], &tokens) ||
         tp_fail_no_memory(&node->error);
    ends[row] = tokens.count;
  }
  ok = ok && write_outputs(node, &tokens, ends, input->count);
  tp_Buffer_release(&tokens);
  return ok;
}

static bool run_v1(tp_Node *node) { return run(node, split_at_any_byte); }
static bool run_v2(tp_Node *node) { return run(node, split_at_separator); }

const tp_Op tp_op_StringSplit = {TP_OP(2, 3, run_v1)};
const tp_Op tp_op_StringSplitV2 = {TP_OP(2, 3, run_v2)};
