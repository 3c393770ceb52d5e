// StringLower and StringUpper.
#include "base/strings.h"
#include "ops/library.h"
#include "ops/string_op.h"
#include "ops/text.h"

typedef struct {
  const char *name;
  void (*change)(tp_Span text, uint8_t *out);
} Case;

// With an encoding, TensorFlow also ends a string at a NUL.
static bool needs_unicode(const tp_Tensor *input) {
  const tp_Span *strings = input->data;
  for (size_t i = 0; i < input->count; i++) {
    if (!strings[i].size) continue;
    if (!tp_is_ascii(strings[i]) || memchr(strings[i].data, 0, strings[i].size)) return true;
  }
  return false;
}

static bool run(tp_Node *node) {
  const Case *variant = node->op->variant;
  const tp_Tensor *input = &node->inputs[0];
  size_t is_unicode;
  if (!tp_Node_expect(node, input, "input", TP_STRING, TP_ANY_RANK) ||
      !tp_Node_choice_option(node, "encoding", " utf-8", &is_unicode)) {
    return false;
  }
  if (is_unicode && needs_unicode(input)) {
    return tp_Node_expect_library(node, "changing the case of text beyond ASCII") &&
           tp_library_runner(node, variant->name);
  }
  const tp_Span *strings = input->data;
  tp_Span *out = tp_Node_output_like(node, 0, TP_STRING, input);
  uint8_t *text = out ? tp_Node_string_memory(node, tp_total_size(strings, input->count)) : NULL;
  for (size_t i = 0; text && i < input->count; text += strings[i++].size) {
    variant->change(strings[i], text);
    out[i] = (tp_Span){text, strings[i].size};
  }
  return text;
}

static const Case kLower = {"StringLower", tp_lower_ascii},
                  kUpper = {"StringUpper", tp_upper_ascii};
const tp_Op tp_op_StringLower = {TP_OP(1, 1, run), .variant = &kLower};
const tp_Op tp_op_StringUpper = {TP_OP(1, 1, run), .variant = &kUpper};
