// What the kernels on strings share. All that can fail sets node->error.
#ifndef TP_OPS_STRING_OP_H
#define TP_OPS_STRING_OP_H

#include "ops/op.h"

// Checks that the first input is strings, and makes the first output in its shape.
void *tp_Node_output_per_string(tp_Node *node, tp_Type type);

// Leaves `value` as it is if there is no such option.
bool tp_Node_string_option(tp_Node *node, const char *name, tp_Span *value);

// The place of an option's value among words such as "BYTE UTF8_CHAR", or 0 if it is absent.
bool tp_Node_choice_option(tp_Node *node, const char *name, const char *words, size_t *choice);

// Memory for all the new strings of one run. Call it once, and don't use the node's text otherwise.
uint8_t *tp_Node_string_memory(tp_Node *node, uint64_t size);

// Checks the size of the node's text, for a kernel that cannot know it beforehand.
bool tp_Node_limit_text(tp_Node *node, uint64_t size);

// Copies the text, and returns the address after it.
TP_INLINE uint8_t *tp_put_text(uint8_t *to, tp_Span text) {
  tp_copy(to, text.data, text.size);
  return to + text.size;
}

#endif
