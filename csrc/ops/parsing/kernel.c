// Runs the core parser for a parsing node.
#include <stdlib.h>

#include "example/plan.h"
#include "ops/parsing/signature.h"

typedef struct {
  tp_Plan *plan;
  tp_Parser *parser;
  size_t *outputs;         // the node's output for each of the plan's
  tp_Buffer compiled_for;  // the contents of the keys and defaults that are not constants
  tp_Buffer current;
} State;

static void drop_plan(State *state) {
  tp_Parser_free(state->parser);
  tp_Plan_free(state->plan);
  free(state->outputs);
  state->parser = NULL;
  state->plan = NULL;
  state->outputs = NULL;
}

void tp_parse_release(void *opaque) {
  State *state = opaque;
  drop_plan(state);
  tp_Buffer_release(&state->compiled_for);
  tp_Buffer_release(&state->current);
  free(state);
}

static const tp_Tensor *names_input(const tp_Node *node) {
  const tp_Signature *signature = node->op->variant;
  if (signature->names == TP_NAMES_NONE || node->input_count < 2) return NULL;
  return &node->inputs[signature->names == TP_NAMES_LAST ? node->input_count - 1 : 1];
}

static bool is_variable_spec(const tp_Node *node, const tp_Tensor *input) {
  return !input->is_constant && input->count > 0 && input != names_input(node);
}

static bool append(tp_Buffer *buffer, const void *bytes, size_t size) {
  return tp_Buffer_append(buffer, bytes, size, 1);
}

static bool append_contents(tp_Buffer *buffer, const tp_Tensor *input) {
  if (!append(buffer, &input->count, sizeof input->count)) return false;
  if (input->type != TP_STRING) {
    return append(buffer, input->data, input->count * tp_Type_size(input->type));
  }
  const tp_Span *strings = input->data;
  for (size_t i = 0; i < input->count; i++) {
    if (!append(buffer, &strings[i].size, sizeof strings[i].size)) return false;
    if (!append(buffer, strings[i].data, strings[i].size)) return false;
  }
  return true;
}

static tp_Span contents_of(const tp_Buffer *buffer) {
  return (tp_Span){buffer->data, buffer->count};
}

// Compiles the plan, unless it already is for the present keys and defaults.
static bool compile(tp_Node *node, State *state) {
  state->current.count = 0;
  for (size_t i = 1; i < node->input_count; i++) {
    if (!is_variable_spec(node, &node->inputs[i])) continue;
    if (!append(&state->current, &i, sizeof i) ||
        !append_contents(&state->current, &node->inputs[i])) {
      return tp_fail_no_memory(&node->error);
    }
  }
  if (state->parser &&
      tp_Span_equals(contents_of(&state->current), contents_of(&state->compiled_for))) {
    return true;
  }
  tp_Buffer previous = state->compiled_for;
  state->compiled_for = state->current;
  state->current = previous;

  drop_plan(state);
  tp_NodeFeatures read;
  if (!tp_Node_read_features(node, &read)) return false;
  if (!(state->plan = tp_Plan_new(read.message, read.features, read.count, &node->error))) {
    return false;
  }
  if ((state->outputs = calloc(read.output_count + 1, sizeof *read.outputs))) {
    memcpy(state->outputs, read.outputs, read.output_count * sizeof *read.outputs);
    state->parser = tp_Parser_new(state->plan);
  }
  return state->parser || tp_fail_no_memory(&node->error);
}

static bool read_batch(tp_Node *node, tp_Batch *batch) {
  const tp_Signature *signature = node->op->variant;
  const tp_Tensor *records = &node->inputs[0];
  *batch = (tp_Batch){records->data, records->count, signature->single_only || records->rank == 0,
                      node->threads};
  return tp_Node_expect(node, records, "the records", TP_STRING, batch->single ? 0 : 1);
}

bool tp_parse_prepare(tp_Node *node) {
  if (node->input_count == 0) return tp_Node_fail(node, "the node has no inputs");
  if (!node->state && !(node->state = calloc(1, sizeof(State)))) {
    return tp_fail_no_memory(&node->error);
  }
  for (size_t i = 1; i < node->input_count; i++) {
    if (is_variable_spec(node, &node->inputs[i])) return true;  // all must wait for `run`
  }
  State *state = node->state;
  tp_Batch batch;
  if (!compile(node, state) || !read_batch(node, &batch)) return false;
  for (size_t i = 0; i < tp_Plan_output_count(state->plan); i++) {
    int64_t dims[TP_MAX_RANK];
    size_t rank;
    if (state->outputs[i] == TP_NO_OUTPUT ||
        !tp_Plan_fixed_shape(state->plan, i, &batch, dims, &rank)) {
      continue;
    }
    tp_Type type = tp_Parser_outputs(state->parser)[i].type;
    if (!tp_Node_fix_shape(node, state->outputs[i], type, dims, rank)) return false;
  }
  return true;
}

static bool bind_outputs(tp_Node *node, State *state, bool fixed) {
  tp_Output *outputs = tp_Parser_outputs(state->parser);
  for (size_t i = 0, count = tp_Plan_output_count(state->plan); i < count; i++) {
    tp_Output *output = &outputs[i];
    if (output->is_fixed != fixed || state->outputs[i] == TP_NO_OUTPUT) continue;
    output->data =
        tp_Node_output(node, state->outputs[i], output->type, output->dims, output->rank);
    if (!output->data) return false;
  }
  return true;
}

bool tp_parse_run(tp_Node *node) {
  State *state = node->state;
  tp_Batch batch;
  if (!compile(node, state) || !read_batch(node, &batch)) return false;
  const tp_Tensor *names = names_input(node);
  if (names && names->count == batch.count) {
    node->record_names = names->data;
  } else if (names && names->count) {
    return tp_Node_fail(node, "there are %zu names for %zu records", names->count, batch.count);
  }
  bool ok = tp_Parser_begin(state->parser, &batch, &node->error) &&
            bind_outputs(node, state, true) && tp_Parser_scan(state->parser, &node->error) &&
            bind_outputs(node, state, false) && tp_Parser_finish(state->parser, &node->error);
  tp_Parser_trim(state->parser);
  return ok;
}
