// One signature of a model, run through CompiledModel as an application would.
#ifndef TP_RUNNER_SESSION_H
#define TP_RUNNER_SESSION_H

#include "litert/compiled_abi.h"

// Records, laid out as a string tensor.
typedef struct {
  RtTensorType type;
  tp_Span bytes;
} Input;

// Memory that LiteRT is lent.
typedef struct {
  void *data;
  size_t size;
  RtHandle handle;
} Lent;

typedef struct {
  size_t signature, subgraph;  // the caller sets these, and `threads`
  unsigned threads;
  RtHandle environment, model, options, compiled;
  LiteDelegate *delegate;
  LiteContext *context;
  Lent input;
  size_t output_count;
  const int *output_tensors;
  Lent *outputs;
  RtHandle *output_handles;
  bool has_failed;
  char *report;  // why the last call failed, in LiteRT's words; may be null
} Session;

// `library` is libLiteRt's handle. The model's bytes must last, and be aligned as LiteRT's buffers.
bool Session_open(Session *session, void *library, tp_Span model);

// Leaves the results in `outputs`. After a failure, see `report` and tp_last_kernel_error.
bool Session_run(Session *session, const Input *input);

static inline const LiteTensor *Session_output(const Session *session, size_t index) {
  return &session->context->tensors[session->output_tensors[index]];
}

#endif
