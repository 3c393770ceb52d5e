#include "litert/output_watch.h"

#include <stdlib.h>

#include "litert/compiled_abi.h"
#include "litert/tensors.h"

#define NO_TENSOR (-1)

typedef struct {
  int tensor;
  bool is_lent;  // it had the application's buffer when this step began
  void *buffer;
} Watched;

typedef struct {
  bool is_main;
  int aliased;   // an output that is also an input or another output
  int computed;  // an output that is no input. Only in a signature can it have a lent buffer.
} Graph;

// Takes the place of a node's user_data, while our steps take that of its kernel's.
typedef struct {
  void *user_data;
  LiteStep *prepare, *invoke;
  void (*free)(LiteContext *context, void *user_data);
  Graph graph;
  int count;
  Watched outputs[];
} Watch;

static bool is_lent(const LiteContext *context, int tensor) {
  return tensor != NO_TENSOR && context->tensors[tensor].allocation_type == kLiteApplicationBuffer;
}

static LiteStatus refuse(LiteContext *context, int tensor, const char *problem) {
  const char *name = context->tensors[tensor].name;
  context->ReportError(context,
                       "tflite_parse: CompiledModel cannot return the output '%s', as %s. "
                       "Rewrite the file with `tflite-parse optimize`.",
                       name ? name : "", problem);
  return kLiteError;
}

static LiteStatus run_step(LiteStep *step, LiteContext *context, LiteNode *node) {
  Watch *watch = node->user_data;
  node->user_data = watch->user_data;
  LiteStatus status = step(context, node);
  node->user_data = watch;
  for (int i = 0; status == kLiteOk && i < watch->count; i++) {
    const Watched *output = &watch->outputs[i];
    int type = context->tensors[output->tensor].allocation_type;
    bool has_own_memory = type == kLiteDynamic || type == kLitePersistentConstant;
    if (output->is_lent ? has_own_memory : watch->graph.is_main && type == kLiteDynamic)
      status = refuse(context, output->tensor, "its memory is allocated while the model runs");
  }
  return status;
}

static LiteStatus watched_prepare(LiteContext *context, LiteNode *node) {
  Watch *watch = node->user_data;
  Graph graph = watch->graph;
  if (graph.aliased != NO_TENSOR && (graph.is_main || is_lent(context, graph.computed)))
    return refuse(context, graph.aliased, "it is also an input or another output");
  // Some kernels show that they would take an output for themselves only if it is in the arena.
  for (int i = 0; i < watch->count; i++) {
    Watched *output = &watch->outputs[i];
    LiteTensor *tensor = &context->tensors[output->tensor];
    output->is_lent = is_lent(context, output->tensor);
    output->buffer = tensor->data;
    if (output->is_lent) tensor->allocation_type = kLiteArena;
  }
  LiteStatus status = run_step(watch->prepare, context, node);
  for (int i = 0; i < watch->count; i++) {
    LiteTensor *tensor = &context->tensors[watch->outputs[i].tensor];
    if (!watch->outputs[i].is_lent || tensor->allocation_type != kLiteArena) continue;
    tensor->allocation_type = kLiteApplicationBuffer;
    tensor->data = watch->outputs[i].buffer;
  }
  return status;
}

static LiteStatus watched_invoke(LiteContext *context, LiteNode *node) {
  Watch *watch = node->user_data;
  for (int i = 0; i < watch->count; i++)
    watch->outputs[i].is_lent = is_lent(context, watch->outputs[i].tensor);
  return run_step(watch->invoke, context, node);
}

static void watched_free(LiteContext *context, void *opaque) {
  Watch *watch = opaque;
  if (watch->free && watch->user_data) watch->free(context, watch->user_data);
  free(watch);
}

enum { kInput = 1, kOutput = 2 };

typedef struct {
  uint8_t *roles;  // of each tensor
  bool has_string_output;
  Graph graph;
} Survey;

static void read_roles(const LiteContext *context, Survey *survey) {
  const int *tensors;
  int count;
  tp_litert.TfLiteOpaqueContextGetInputs(context, &tensors, &count);
  for (int i = 0; i < count; i++) {
    if (tensors[i] >= 0) survey->roles[tensors[i]] = kInput;
  }
  tp_litert.TfLiteOpaqueContextGetOutputs(context, &tensors, &count);
  for (int i = 0; i < count; i++) {
    if (tensors[i] < 0) continue;
    if (context->tensors[tensors[i]].type == TP_STRING) {  // which is copied after the run
      survey->has_string_output = true;
      continue;
    }
    if (survey->roles[tensors[i]]) survey->graph.aliased = tensors[i];
    if (!survey->roles[tensors[i]]) survey->graph.computed = tensors[i];
    survey->roles[tensors[i]] |= kOutput;
  }
}

static bool is_output(const Survey *survey, int tensor) {
  return tensor >= 0 && survey->roles[tensor] & kOutput;
}

static LiteStatus watch_node(LiteContext *context, const Survey *survey, int index, bool is_first) {
  LiteNode *node;
  LiteRegistration *op;
  if (context->GetNodeAndRegistration(context, index, &node, &op) != kLiteOk) return kLiteError;
  // A missing op, and one of LiteRT's opaque interface, have no prepare here.
  if (!op->prepare || !op->invoke || op->free == watched_free) return kLiteOk;
  int count = 0;
  for (int i = 0; i < node->outputs->size; i++) count += is_output(survey, node->outputs->data[i]);
  if (count == 0 && !(is_first && survey->graph.aliased != NO_TENSOR)) return kLiteOk;
  Watch *watch = calloc(1, sizeof *watch + (size_t)count * sizeof(Watched));
  if (!watch) return kLiteError;
  *watch = (Watch){node->user_data, op->prepare, op->invoke, op->free, survey->graph, 0};
  for (int i = 0; i < node->outputs->size; i++) {
    int tensor = node->outputs->data[i];
    if (is_output(survey, tensor)) watch->outputs[watch->count++].tensor = tensor;
  }
  node->user_data = watch;
  op->prepare = watched_prepare;
  op->invoke = watched_invoke;
  op->free = watched_free;
  return kLiteOk;
}

// LiteRT holds a pointer to each string output through a run, in which it may move the tensors to
// make room for more. Once they have moved, there is room for as many again.
static LiteStatus move_tensors(LiteContext *context) {
  for (const LiteTensor *before = context->tensors; context->tensors == before;) {
    if (context->AddTensors(context, 16, NULL) != kLiteOk) return kLiteError;
  }
  return kLiteOk;
}

LiteStatus tp_watch_outputs(LiteContext *context, bool is_main) {
  LiteInts *plan;
  tp_Error error;
  if (!tp_check_tensor_layout(context, &error)) {
    context->ReportError(context, "tflite_parse: %s", error.detail);
    return kLiteError;
  }
  if (context->GetExecutionPlan(context, &plan) != kLiteOk) return kLiteError;
  Survey survey = {calloc(context->tensors_size + 1, 1), false, {is_main, NO_TENSOR, NO_TENSOR}};
  if (!survey.roles) return kLiteError;
  read_roles(context, &survey);
  LiteStatus status = kLiteOk;
  for (int i = 0; status == kLiteOk && i < plan->size; i++)
    status = watch_node(context, &survey, plan->data[i], i == 0);
  free(survey.roles);
  return status == kLiteOk && survey.has_string_output ? move_tensors(context) : status;
}
