#include "ops/string_op.h"

void *tp_Node_output_per_string(tp_Node *node, tp_Type type) {
  if (!tp_Node_expect(node, &node->inputs[0], "input", TP_STRING, TP_ANY_RANK)) return NULL;
  return tp_Node_output_like(node, 0, type, &node->inputs[0]);
}

bool tp_Node_string_option(tp_Node *node, const char *name, tp_Span *value) {
  tp_Value option = {.kind = TP_VALUE_STRING, .bytes = *value};
  bool ok = tp_Node_option(node, name, &option);
  *value = option.bytes;
  return ok;
}

bool tp_Node_choice_option(tp_Node *node, const char *name, const char *words, size_t *choice) {
  tp_Span value = {(const uint8_t *)words, strcspn(words, " ")};
  if (!tp_Node_string_option(node, name, &value)) return false;
  const char *word = words;
  for (*choice = 0; *word; ++*choice) {
    size_t size = strcspn(word, " ");
    if (tp_Span_equals(value, (tp_Span){(const uint8_t *)word, size})) return true;
    word += size + (word[size] == ' ');
  }
  return tp_Node_fail(node, "%s must be one of: %s", name, words);
}

bool tp_Node_limit_text(tp_Node *node, uint64_t size) {
  return size <= TP_MIN(node->output_room, INT32_MAX) ||
         tp_Node_fail(node, "%" PRIu64 " bytes of strings are past the size limit", size);
}

uint8_t *tp_Node_string_memory(tp_Node *node, uint64_t size) {
  return tp_Node_limit_text(node, size) ? (uint8_t *)tp_Node_reserve_text(node, (size_t)size)
                                        : NULL;
}
