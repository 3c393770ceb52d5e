#include <stdlib.h>

#include "ops/library.h"
#include "ops/pattern.h"
#include "ops/string_op.h"

typedef struct {
  bool is_compiled;
  tp_Replacer replacer;
} State;

static bool compile(tp_Node *node) {
  tp_Span pattern = {0}, rewrite = {0};
  bool is_global = true;
  if (!tp_Node_string_option(node, "pattern", &pattern) ||
      !tp_Node_string_option(node, "rewrite", &rewrite) ||
      !tp_Node_bool_option(node, "replace_global", &is_global)) {
    return false;
  }
  State *state = node->state = malloc(sizeof *state);
  if (!state) return tp_fail_no_memory(&node->error);
  state->is_compiled = tp_Replacer_compile(&state->replacer, pattern, rewrite, is_global);
  return true;
}

static bool prepare(tp_Node *node) {
  if (!node->state && !compile(node)) return false;
  return ((State *)node->state)->is_compiled ||
         tp_Node_expect_library(node, "a pattern that is more than a row of character classes");
}

static bool run(tp_Node *node) {
  const State *state = node->state;
  if (!state->is_compiled) return tp_library_runner(node, "StaticRegexReplace");
  tp_Span *out = tp_Node_output_per_string(node, TP_STRING);
  if (!out) return false;
  const tp_Span *strings = node->inputs[0].data;
  for (size_t i = 0; i < node->inputs[0].count; i++) {
    size_t start = node->text.count;
    if (!tp_Replacer_apply(&state->replacer, strings[i], &node->text)) {
      return tp_fail_no_memory(&node->error);
    }
    if (!tp_Node_limit_text(node, node->text.count)) return false;
    out[i].size = node->text.count - start;
  }
  tp_Node_link_text(node, out, node->inputs[0].count);
  return true;
}

const tp_Op tp_op_StaticRegexReplace = {TP_OP(1, 1, run), .prepare = prepare, .release = free};
