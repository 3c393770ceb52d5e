// Claims each node that we have a kernel for, by itself, and forwards to that kernel. It also
// guards the builtins that need it.
#include "litert/delegate.h"

#include <stdlib.h>

#include "base/platform.h"
#include "litert/guards.h"
#include "litert/op_table.h"

typedef struct Forward {
  tp_NodeTimes times;  // first, so that it leads to the rest
  struct Delegate *delegate;
  struct Forward *newer, *older;
  LiteRegistration kernel;
  LiteNode original;  // whose arrays the runtime keeps for as long as the graph
} Forward;

typedef struct Delegate {
  LiteDelegate lite;
  bool is_timing;
  // Interpreters on several threads may share one delegate.
  tp_Lock lock;
  size_t references;  // its owner's, and each Forward's
  tp_Buffer contexts;
  tp_Buffer runtime_ops;  // names, which the interpreter owns
  Forward *newest;
} Delegate;

static void release(Delegate *delegate, Forward *forward) {
  tp_Lock_acquire(&delegate->lock);
  if (forward) {
    if (forward->older) forward->older->newer = forward->newer;
    *(forward->newer ? &forward->newer->older : &delegate->newest) = forward->older;
  }
  bool is_last = --delegate->references == 0;
  tp_Lock_release(&delegate->lock);
  if (!is_last) return;
  tp_Buffer_release(&delegate->contexts);
  tp_Buffer_release(&delegate->runtime_ops);
  free(delegate);
}

// The context's number in order of first appearance, or SIZE_MAX if there is no memory for it.
static size_t note_context(Delegate *delegate, LiteContext *context) {
  tp_Lock_acquire(&delegate->lock);
  size_t index = 0;
  while (index < delegate->contexts.count &&
         tp_Delegate_context(&delegate->lite, index) != context) {
    index++;
  }
  if (index == delegate->contexts.count &&
      !tp_Buffer_append(&delegate->contexts, &context, 1, sizeof context)) {
    index = SIZE_MAX;
  }
  tp_Lock_release(&delegate->lock);
  return index;
}

// The runtime plans no memory for an output that nothing reads, but the kernel writes it anyway.
static void keep_unread_outputs(LiteContext *context, const LiteInts *all, const LiteInts *read) {
  tp_Error ignored;  // the kernel reports these when it is prepared
  if (!tp_check_tensor_layout(context, &ignored)) return;
  for (int i = 0; i < all->size; i++) {
    LiteTensor *tensor = tp_find_tensor(context, all->data[i], &ignored);
    if (tensor && !tp_lists_tensor(read, read->size, all->data[i])) tp_make_dynamic(tensor);
  }
}

static void *forward_init(LiteContext *context, const char *buffer, size_t size) {
  (void)size;
  const LiteDelegateParams *params = (const void *)buffer;
  Delegate *delegate = params->delegate->data;
  int index = params->nodes_to_replace->data[0];
  LiteNode *node;
  LiteRegistration *unresolved;
  if (context->GetNodeAndRegistration(context, index, &node, &unresolved) != kLiteOk) return NULL;
  const LiteRegistration *kernel = tp_find_kernel(delegate, unresolved->custom_name);
  Forward *forward = kernel ? calloc(1, sizeof *forward) : NULL;
  if (!forward) return NULL;
  *forward = (Forward){
      .times = {.name = kernel->custom_name,
                .subgraph = note_context(delegate, context),
                .node = index},
      .delegate = delegate,
      .kernel = *kernel,
      .original = {.inputs = node->inputs, .outputs = node->outputs},
  };
  forward->original.user_data =
      kernel->init(context, node->custom_initial_data, (size_t)node->custom_initial_data_size);
  keep_unread_outputs(context, node->outputs, params->output_tensors);

  tp_Lock_acquire(&delegate->lock);
  delegate->references++;
  if ((forward->older = delegate->newest)) forward->older->newer = forward;
  delegate->newest = forward;
  tp_Lock_release(&delegate->lock);
  return forward;
}

static void forward_free(LiteContext *context, void *opaque) {
  Forward *forward = opaque;
  if (!forward) return;
  forward->kernel.free(context, forward->original.user_data);
  release(forward->delegate, forward);
  free(forward);
}

static LiteStatus forward_prepare(LiteContext *context, LiteNode *node) {
  Forward *forward = node->user_data;
  if (forward) return forward->kernel.prepare(context, &forward->original);
  context->ReportError(context, "tflite_parse: a kernel could not be created");
  return kLiteError;
}

static LiteStatus forward_invoke(LiteContext *context, LiteNode *node) {
  Forward *forward = node->user_data;
  if (!forward->delegate->is_timing) return forward->kernel.invoke(context, &forward->original);
  double start = tp_seconds();
  LiteStatus status = forward->kernel.invoke(context, &forward->original);
  double seconds = tp_seconds() - start;
  forward->times.count++;
  forward->times.seconds += seconds;
  forward->times.squared_seconds += seconds * seconds;
  return status;
}

// `op` is the node's own copy of its registration, so the guard is for this interpreter alone.
static LiteStatus guard_builtin(LiteContext *context, const LiteNode *node, LiteRegistration *op) {
  const tp_Guard *guard = tp_find_guard(op->builtin_code);
  tp_Error ignored;  // our kernels report a layout that we don't know
  if (!guard || !tp_check_tensor_layout(context, &ignored)) return kLiteOk;
  if (!tp_Guard_install(guard, op)) {
    context->ReportError(context, "tflite_parse: the process holds too many LiteRT runtimes");
    return kLiteError;
  }
  if (!guard->misleads_xnnpack || node->inputs->size < 1) return kLiteOk;
  const LiteTensor *input = tp_find_tensor(context, node->inputs->data[0], &ignored);
  if (input && input->dims_signature && guard->misleads_xnnpack(input->dims_signature)) {
    op->builtin_code = kLiteCustomOp;  // which later delegates pass over
    op->custom_name = guard->name;
  }
  return kLiteOk;
}

static LiteStatus note_runtime_op(Delegate *delegate, const LiteRegistration *op) {
  // In place of an op that it lacks, the runtime puts one that can only be invoked, and fail.
  if (op->invoke && !op->init && !op->prepare) return kLiteOk;
  tp_Lock_acquire(&delegate->lock);
  bool ok = tp_Buffer_append(&delegate->runtime_ops, &op->custom_name, 1, sizeof op->custom_name);
  tp_Lock_release(&delegate->lock);
  return ok ? kLiteOk : kLiteError;
}

static LiteStatus claim(LiteContext *context, LiteDelegate *delegate, int index) {
  LiteNode *node;
  LiteRegistration *op;
  if (context->GetNodeAndRegistration(context, index, &node, &op) != kLiteOk) return kLiteError;
  if (op->builtin_code != kLiteCustomOp) return guard_builtin(context, node, op);
  if (!op->custom_name) return kLiteOk;
  const LiteRegistration *kernel = tp_find_kernel(delegate, op->custom_name);
  if (!kernel) return note_runtime_op(delegate->data, op);
  LiteRegistration forward = {.init = forward_init,
                              .free = forward_free,
                              .prepare = forward_prepare,
                              .invoke = forward_invoke,
                              .custom_name = kernel->custom_name,
                              .version = 1};
  union {
    LiteInts array;
    int words[2];
  } one = {.words = {1, index}};
  return context->ReplaceNodeSubsetsWithDelegateKernels(context, forward, &one.array, delegate);
}

static LiteStatus prepare(LiteContext *context, LiteDelegate *delegate) {
  LiteInts *plan;
  if (note_context(delegate->data, context) == SIZE_MAX) return kLiteError;
  if (context->GetExecutionPlan(context, &plan) != kLiteOk) return kLiteError;
  // Each claim changes the plan.
  size_t count = (size_t)plan->size;
  tp_Arena arena = {0};
  const int *nodes = tp_Arena_copy(&arena, plan->data, count, sizeof *nodes);
  LiteStatus status = nodes ? kLiteOk : kLiteError;
  for (size_t i = 0; status == kLiteOk && i < count; i++)
    status = claim(context, delegate, nodes[i]);
  tp_Arena_clear(&arena);
  return status;
}

LiteDelegate *tflite_plugin_create_delegate(const char *const *keys, const char *const *values,
                                            size_t count, void (*report_error)(const char *)) {
  (void)keys, (void)values;
  // Python passes the count as an int, so its upper half is undefined.
  bool has_options = (unsigned)count > 0;
  Delegate *delegate = has_options ? NULL : calloc(1, sizeof *delegate);
  if (!delegate) {
    if (report_error) report_error(has_options ? "tflite_parse takes no options" : "out of memory");
    return NULL;
  }
  delegate->lite =
      (LiteDelegate){.data = delegate, .Prepare = prepare, .flags = kLiteAllowDynamicTensors};
  delegate->references = 1;
  delegate->lock = (tp_Lock)TP_LOCK_INIT;
  return &delegate->lite;
}

void tflite_plugin_destroy_delegate(LiteDelegate *delegate) {
  if (delegate) release(delegate->data, NULL);
}

LiteContext *tp_Delegate_context(const LiteDelegate *lite, size_t index) {
  const Delegate *delegate = lite->data;
  return index < delegate->contexts.count ? ((LiteContext **)delegate->contexts.data)[index] : NULL;
}

const char *tp_Delegate_runtime_op(const LiteDelegate *lite, size_t index) {
  const tp_Buffer *names = &((const Delegate *)lite->data)->runtime_ops;
  return index < names->count ? ((const char **)names->data)[index] : NULL;
}

void tp_Delegate_reset_variables(const LiteDelegate *lite) {
  const LiteContext *context;
  for (size_t i = 0; (context = tp_Delegate_context(lite, i)); i++) {
    for (size_t j = 0; j < context->tensors_size; j++) {
      const LiteTensor *tensor = &context->tensors[j];
      if (!tensor->is_variable || !tensor->data || tensor->allocation_type == kLiteConstant)
        continue;
      memset(tensor->data, tensor->type == TP_INT8 ? tensor->zero_point : 0, tensor->bytes);
    }
  }
}

void tp_Delegate_set_timing(LiteDelegate *lite, bool is_on) {
  Delegate *delegate = lite->data;
  delegate->is_timing = is_on;
  for (Forward *forward = delegate->newest; forward; forward = forward->older) {
    forward->times.count = 0;
    forward->times.seconds = forward->times.squared_seconds = 0;
  }
}

const tp_NodeTimes *tp_Delegate_next_times(const LiteDelegate *lite, const tp_NodeTimes *previous) {
  const Forward *next =
      previous ? ((const Forward *)previous)->older : ((Delegate *)lite->data)->newest;
  return next ? &next->times : NULL;
}
