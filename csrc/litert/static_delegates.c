#include "litert/static_delegates.h"

#include "base/error.h"

// Applying a delegate prepares the graph once, so a second time is the application's allocating.
#define PREPARES_ONCE_ALLOCATED 2

static bool has_static_delegate(const LiteContext *context) {
  for (size_t i = 0; i < context->tensors_size; i++) {
    const LiteDelegate *delegate = context->tensors[i].delegate;
    // An opaque delegate has no Prepare, and keeps its flags elsewhere.
    if (delegate && delegate->Prepare && !(delegate->flags & kLiteAllowDynamicTensors)) return true;
  }
  return false;
}

bool tp_BatchWatch_check(tp_BatchWatch *watch, const LiteContext *context, const LiteNode *node,
                         tp_Error *error) {
  const LiteTensor *input = node->inputs->size ? &context->tensors[node->inputs->data[0]] : NULL;
  if (!input || input->type != TP_STRING || input->dims->size == 0) return true;
  int batch_size = input->dims->data[0];
  if (watch->prepares < PREPARES_ONCE_ALLOCATED) {
    watch->prepares += has_static_delegate(context);
    watch->batch_size = batch_size;
  }
  return batch_size == watch->batch_size ||
         tp_fail_spec(error, TP_NO_KEY,
                      "a delegate of this runtime, such as XNNPACK, is fixed at batches of %d; for "
                      "%d, use a new interpreter, its signature runner, or tflite_parse.Model",
                      watch->batch_size, batch_size);
}
