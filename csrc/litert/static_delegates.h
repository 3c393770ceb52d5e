// A delegate for static shapes, such as the XNNPACK of tflite-runtime 2.14, is set up again when an
// input is resized. But once a graph with a string input has been allocated, LiteRT forgets to do
// that, and the delegate goes on answering for the old batch size.
#ifndef TP_LITERT_STATIC_DELEGATES_H
#define TP_LITERT_STATIC_DELEGATES_H

#include "litert/abi.h"

// Zeroed at first.
typedef struct {
  int prepares;  // with such a delegate applied
  int batch_size;
} tp_BatchWatch;

// For each prepare of a kernel. Fails if the size of its string input has changed too late.
bool tp_BatchWatch_check(tp_BatchWatch *watch, const LiteContext *context, const LiteNode *node,
                         tp_Error *error);

#endif
