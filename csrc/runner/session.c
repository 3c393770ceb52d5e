#include "runner/session.h"

#include <stdlib.h>

#include "base/platform.h"
#include "litert/accelerator.h"
#include "litert/delegate.h"
#include "litert/kernel.h"
#include "runner/channel.h"

#define FIRST_OUTPUT_BYTES (256 * 1024)
#define XNNPACK_OVERRUN_BYTES 128  // that it may read past a tensor's end

static void require(RtStatus status, const char *action) {
  if (status != kRtOk) die("LiteRT could not %s: status %d", action, status);
}

static void keep_payload(void *payload) { (void)payload; }

static void add_option(RtHandle options, const char *identifier, char *toml) {
  RtHandle option;
  require(tp_litert.LiteRtCreateOpaqueOptions(identifier, toml, keep_payload, &option),
          "make an option");
  require(tp_litert.LiteRtAddOpaqueOptions(options, option), "add an option");
}

static RtHandle new_options(unsigned threads) {
  static char cpu[32], reports_in_a_buffer[] = "error_reporter_mode = 2\n";
  snprintf(cpu, sizeof cpu, "num_threads = %u\n", threads);
  RtHandle options;
  require(tp_litert.LiteRtCreateOptions(&options), "make options");
  require(tp_litert.LiteRtSetOptionsHardwareAccelerators(options, kRtCpu), "choose the CPU");
  add_option(options, "runtime_options_string", reports_in_a_buffer);
  add_option(options, "xnnpack", cpu);  // its name differs between versions of LiteRT
  add_option(options, "cpu_delegate", cpu);
  return options;
}

// A failed run can leave LiteRT's memory plan half made, so each failure is followed by this too.
static bool compile(Session *session) {
  if (session->compiled) tp_litert.LiteRtDestroyCompiledModel(session->compiled);
  session->compiled = NULL;
  if (tp_litert.LiteRtCreateCompiledModel(session->environment, session->model, session->options,
                                          &session->compiled) != kRtOk) {
    return false;
  }
  session->delegate = tp_last_compiled_delegate();
  session->context = tp_Delegate_context(session->delegate, session->subgraph);
  if (!session->context) die("LiteRT did not give the signature to the accelerator");
  int count;
  tp_litert.TfLiteOpaqueContextGetOutputs(session->context, &session->output_tensors, &count);
  session->output_count = (size_t)count;
  return true;
}

static void reserve(Lent *lent, size_t size) {
  if (size <= lent->size) return;
  tp_free_aligned(lent->data);
  lent->data = tp_allocate_aligned(LITERT_BUFFER_ALIGNMENT, size + XNNPACK_OVERRUN_BYTES);
  lent->size = size;
  if (!lent->data) die("out of memory");
}

static RtHandle lend(Lent *lent, const RtTensorType *type, size_t size) {
  if (lent->handle) tp_litert.LiteRtDestroyTensorBuffer(lent->handle);
  require(
      tp_litert.LiteRtCreateTensorBufferFromHostMemory(type, lent->data, size, NULL, &lent->handle),
      "take a buffer");
  return lent->handle;
}

// An output's size is known only from a run. Pages that are never written cost nothing, so all
// outputs get the same room, and a batch is seldom run again.
static void lend_outputs(Session *session, size_t size) {
  for (size_t i = 0; i < session->output_count; i++) {
    RtTensorType type = {.type = Session_output(session, i)->type, .rank = 1, .dims = {1}};
    reserve(&session->outputs[i], size);
    session->output_handles[i] = lend(&session->outputs[i], &type, size);
  }
}

bool Session_open(Session *session, void *library, tp_Span model) {
  tp_Error error;
  require(tp_litert.LiteRtCreateEnvironment(0, NULL, &session->environment), "start");
  if (!tp_add_ops_to_environment(session->environment, library, &error)) die("%s", error.detail);
  session->options = new_options(session->threads);
  if (tp_litert.LiteRtCreateModelFromBuffer(session->environment, model.data, model.size,
                                            &session->model) != kRtOk ||
      !compile(session)) {
    return false;
  }
  session->outputs = calloc(session->output_count + 1, sizeof(Lent));
  session->output_handles = calloc(session->output_count + 1, sizeof(RtHandle));
  if (!session->outputs || !session->output_handles) die("out of memory");
  lend_outputs(session, FIRST_OUTPUT_BYTES);
  return true;
}

static bool try_run(Session *session, const Input *input) {
  tp_last_kernel_error()->status = TP_OK;
  if (input->type.rank > 0 &&
      tp_litert.LiteRtCompiledModelResizeInputTensorNonStrict(
          session->compiled, session->signature, 0, input->type.dims, input->type.rank) != kRtOk) {
    return false;
  }
  reserve(&session->input, input->bytes.size);
  tp_copy(session->input.data, input->bytes.data, input->bytes.size);
  RtHandle records = lend(&session->input, &input->type, input->bytes.size);
  return tp_litert.LiteRtRunCompiledModel(session->compiled, session->signature, 1, &records,
                                          session->output_count, session->output_handles) == kRtOk;
}

// The size of the largest output that does not fit its buffer, or 0.
static size_t largest_overflow(const Session *session) {
  size_t largest = 0;
  for (size_t i = 0; i < session->output_count; i++) {
    size_t size = Session_output(session, i)->bytes;
    if (size > session->outputs[i].size) largest = TP_MAX(largest, size);
  }
  return largest;
}

bool Session_run(Session *session, const Input *input) {
  while (true) {
    if (session->has_failed && !compile(session)) die("LiteRT could not compile the model again");
    session->has_failed = !try_run(session, input);
    if (!session->has_failed) return true;
    size_t needed = largest_overflow(session);
    if (!needed) break;
    lend_outputs(session, needed + needed / 2);
  }
  free(session->report);
  session->report = NULL;
  tp_litert.LiteRtCompiledModelGetErrorMessages(session->compiled, &session->report);
  return false;
}
