// The builtin SELECT_V2 keeps its stored output shape when every operand has one element. Where the
// converter stored [] for an unknown rank, a first batch of one record then loses its batch
// dimension. An output with no elements is always given its true shape, so we store that instead.
#ifndef TP_LITERT_SELECT_FIX_H
#define TP_LITERT_SELECT_FIX_H

#include "litert/tensors.h"

static inline void tp_forget_select_shape(LiteContext *context, const LiteNode *node) {
  tp_Error ignored;  // the op will report a tensor that it cannot use
  if (node->outputs->size != 1 || !tp_check_tensor_layout(context, &ignored)) return;
  LiteTensor *output = tp_find_tensor(context, node->outputs->data[0], &ignored);
  if (output && output->dims->size == 0 && output->allocation_type == kLiteArena) {
    tp_resize_tensor(context, output, (int64_t[]){0}, 1, &ignored);
  }
}

#endif
