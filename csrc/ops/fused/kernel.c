// TfliteParseFeatures: from records to dense tensors, whose shapes depend on the batch size alone.
#include <stdlib.h>

#include "base/threads.h"
#include "ops/fused/run.h"

// Below this much work, in steps times records, a thread costs more to start than it saves.
#define WORK_PER_THREAD 24576

typedef struct {
  tp_Program program;
  tp_Error refusal;  // of the program, for each later attempt
  uint8_t **outputs;
  size_t threads;
  tp_Run runs[TP_MAX_THREADS];
} State;

static void release(void *opaque) {
  State *state = opaque;
  for (size_t i = 0; i < TP_MAX_THREADS; i++) tp_Run_release(&state->runs[i]);
  tp_Program_release(&state->program);
  free(state);
}

static bool compile(tp_Node *node) {
  State *state = node->state = calloc(1, sizeof *state);
  if (!state) return tp_fail_no_memory(&node->error);
  if (tp_Program_compile(&state->program, node) &&
      (state->outputs = tp_Program_allocate(&state->program, node->output_count, sizeof(void *)))) {
    return true;
  }
  state->refusal = node->error;
  return false;
}

static void output_dims(const tp_Node *node, size_t output, int64_t *dims) {
  dims[0] = (int64_t)node->inputs[0].count;
  for (size_t i = 1; i < node->outputs[output].rank; i++) dims[i] = node->outputs[output].dims[i];
}

static bool prepare(tp_Node *node) {
  if (node->input_count == 0) return tp_Node_fail(node, "the node has no inputs");
  if (!node->state && !compile(node)) return false;
  State *state = node->state;
  if (state->refusal.status) {
    node->error = state->refusal;
    return false;
  }
  if (!tp_Node_expect(node, &node->inputs[0], "the records", TP_STRING, 1)) return false;
  for (size_t i = 0; i < node->output_count; i++) {
    int64_t dims[TP_MAX_RANK];
    output_dims(node, i, dims);
    if (!tp_Node_fix_shape(node, i, node->outputs[i].type, dims, node->outputs[i].rank))
      return false;
  }
  return true;
}

static void run_share(void *opaque, size_t index) {
  State *state = opaque;
  const tp_Tensor *records = &state->program.node->inputs[0];
  size_t share = (records->count + state->threads - 1) / state->threads;
  tp_Run *run = &state->runs[index];
  run->error.status = TP_OK;
  if (!run->parser && !tp_Run_start(run, &state->program)) return;
  tp_Run_records(run, records->data, index * share, TP_MIN((index + 1) * share, records->count),
                 state->outputs);
}

static size_t thread_count(const tp_Node *node, const tp_Program *program) {
  uint64_t useful = (uint64_t)node->inputs[0].count * program->step_count / WORK_PER_THREAD;
  uint64_t allowed = (uint64_t)TP_MIN(TP_MAX(node->threads, 1), TP_MAX_THREADS);
  return (size_t)TP_MAX(TP_MIN(useful, allowed), 1);
}

static bool run(tp_Node *node) {
  State *state = node->state;
  if (node->inputs[0].count == 0 && state->program.needs_records) {
    return tp_Node_fail(node, "this model cannot run on an empty batch");
  }
  for (size_t i = 0; i < node->output_count; i++) {
    int64_t dims[TP_MAX_RANK];
    output_dims(node, i, dims);
    state->outputs[i] = tp_Node_output(node, i, node->outputs[i].type, dims, node->outputs[i].rank);
    if (!state->outputs[i]) return false;
  }
  state->threads = thread_count(node, &state->program);
  tp_run_tasks(run_share, state, state->threads, state->threads);
  for (size_t i = 0; i < state->threads; i++) {
    if (!state->runs[i].error.status) continue;
    node->error = state->runs[i].error;
    return false;
  }
  return true;
}

const tp_Op tp_op_TfliteParseFeatures = {.input_count = TP_ANY_COUNT,
                                         .output_count = TP_ANY_COUNT,
                                         .run = run,
                                         .prepare = prepare,
                                         .release = release};
