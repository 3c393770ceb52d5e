// tflite-parse-runner LIBRARY: runs a model on batches that arrive on its standard input, for the
// --on option of tflite-parse. It greets the host with a line of text, then answers each request.
//
//   request                                          reply
//   kLoad   signature, subgraph, threads, model      nothing
//   kRun    input                                    for each output: type, rank, dims, bytes
//   kTime   microseconds, times_nodes, calls         see time_calls
//
// An input is a rank, dims and a string tensor. A call is a count of inputs, and those inputs.
// Instead of these replies there may be kFailed: status, record, has_key, key, message.
#include <stdlib.h>

#include "base/cpu.h"
#include "base/platform.h"
#include "litert/delegate.h"
#include "litert/kernel.h"
#include "runner/channel.h"
#include "runner/session.h"

enum { kLoad = 1, kRun, kTime };
enum { kDone, kFailed };

#define FEWEST_CALLS 5
#define MOST_CALLS 200000  // so that the samples do not dominate the memory figure

static bool load(Session *session, void *library, Request request) {
  if (session->environment) die("a model is loaded already");
  session->signature = (size_t)take_word(&request);
  session->subgraph = (size_t)take_word(&request);
  session->threads = (unsigned)take_word(&request);
  tp_Span model = take_blob(&request);
  uint8_t *kept = tp_allocate_aligned(LITERT_BUFFER_ALIGNMENT, model.size + 1);
  if (!kept) die("out of memory");
  tp_copy(kept, model.data, model.size);
  return Session_open(session, library, (tp_Span){kept, model.size});
}

static bool run_next(Session *session, Request *request) {
  if (!session->compiled) die("no model is loaded");
  uint64_t rank = take_word(request);
  if (rank > LITERT_MAX_RANK) die("CompiledModel takes inputs of rank %d at most", LITERT_MAX_RANK);
  Input input = {.type = {.type = TP_STRING, .rank = (unsigned)rank}};
  for (size_t i = 0; i < rank; i++) input.type.dims[i] = (int32_t)take_word(request);
  input.bytes = take_blob(request);
  return Session_run(session, &input);
}

static bool run(Session *session, Request request, tp_Buffer *reply) {
  if (!run_next(session, &request)) return false;
  for (size_t i = 0; i < session->output_count; i++) {
    const LiteTensor *tensor = Session_output(session, i);
    put_word(reply, (uint64_t)tensor->type);
    put_word(reply, (uint64_t)tensor->dims->size);
    for (int d = 0; d < tensor->dims->size; d++) put_word(reply, (uint64_t)tensor->dims->data[d]);
    const Lent *output = &session->outputs[i];
    put_blob(reply, (tp_Span){output->data, TP_MIN(tensor->bytes, output->size)});
  }
  return true;
}

static bool run_call(Session *session, Request *calls) {
  for (uint64_t count = take_word(calls); count > 0; count--) {
    if (!run_next(session, calls)) return false;
  }
  return true;
}

static void put_node_times(const LiteDelegate *delegate, tp_Buffer *reply) {
  for (const tp_NodeTimes *node = NULL; (node = tp_Delegate_next_times(delegate, node));) {
    put_blob(reply, tp_Span_of(node->name));
    put_word(reply, node->subgraph);
    put_word(reply, (uint64_t)node->node);
    put_word(reply, node->count);
    put_double(reply, node->seconds);
    put_double(reply, node->squared_seconds);
  }
}

// Cycles through the calls. The reply has each one's seconds, the peak memory, and each node's
// times.
static bool time_calls(Session *session, Request request, tp_Buffer *reply) {
  double deadline = tp_seconds() + 1e-6 * (double)take_word(&request);
  if (!session->compiled) die("no model is loaded");
  tp_Delegate_set_timing(session->delegate, take_word(&request));
  tp_Buffer latencies = {0};
  bool ok = true;
  Request left = request;
  for (int calls = 1; ok && calls <= MOST_CALLS; calls++) {
    if (left.size == 0) left = request;
    double start = tp_seconds();
    ok = run_call(session, &left);
    double end = tp_seconds();
    put_double(&latencies, end - start);
    if (end > deadline && calls >= FEWEST_CALLS) break;
  }
  put_blob(reply, (tp_Span){latencies.data, latencies.count});
  put_word(reply, tp_peak_memory_bytes());
  put_node_times(session->delegate, reply);
  tp_Delegate_set_timing(session->delegate, false);
  tp_Buffer_release(&latencies);
  return ok;
}

static void put_failure(const Session *session, tp_Buffer *reply) {
  tp_Error error = *tp_last_kernel_error();
  bool is_record = error.status == TP_BAD_RECORD, has_key = is_record && error.key.data;
  const char *report = session->report ? session->report : "";
  reply->count = 0;
  put_word(reply, error.status);
  put_word(reply, (uint64_t)error.record);
  put_word(reply, has_key);
  put_blob(reply, has_key ? error.key : TP_NO_KEY);
  put_blob(reply, tp_Span_of(is_record ? error.detail : report));
}

static bool serve(Session *session, void *library, uint64_t kind, Request request,
                  tp_Buffer *reply) {
  switch (kind) {
    case kLoad:
      return load(session, library, request);
    case kRun:
      return run(session, request, reply);
    case kTime:
      return time_calls(session, request, reply);
    default:
      die("a request is of no known kind; this program is for tflite-parse's --on option");
  }
}

static void *open_litert(const char *path) {
  tp_Error error;
  void *library = tp_open_library(path);
  if (!library) die("cannot load %s: %s", path, tp_library_error());
  if (!tp_bind_litert(library, &error) || !tp_cpu_check(&error)) die("%s", error.detail);
  return library;
}

int main(int count, char **arguments) {
  if (count == 2 && strcmp(arguments[1], "--version") == 0)
    return printf("tflite-parse-runner %s\n", tp_version()) < 0;
  if (count != 2 || arguments[1][0] == '-') {
    die("give the path of libLiteRt, as in\n"
        "  tflite-parse check MODEL GOLDEN --on \"ssh pi tflite-parse-runner ./libLiteRt.so\"");
  }
  FILE *output = tp_take_standard_streams();
  if (!output) die("standard output is closed");
  void *library = open_litert(arguments[1]);
  fprintf(output, "tflite-parse-runner %s\n", tp_version());
  fflush(output);

  static Session session;  // which lasts until the process ends
  tp_Buffer storage = {0}, reply = {0};
  Request request;
  for (uint64_t kind; receive(&storage, &kind, &request);) {
    bool ok = serve(&session, library, kind, request, &reply);
    if (!ok) put_failure(&session, &reply);
    send_reply(output, ok ? kDone : kFailed, &reply);
    if (kind == kLoad) tp_Buffer_release(&storage);
  }
  tp_Buffer_release(&storage);
  tp_Buffer_release(&reply);
  return 0;
}
