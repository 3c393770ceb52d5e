#include "litert/kernel.h"

#include <stdlib.h>

#include "base/strings.h"
#include "litert/options.h"
#include "litert/static_delegates.h"
#include "litert/store.h"
#include "litert/tensors.h"

#define KEPT_STORAGE_BYTES (16 * 1024 * 1024)

typedef struct {
  int tensor;
  bool is_fixed;    // by the last prepare
  bool is_written;  // by this invoke
  // Python's get_tensor refuses an empty tensor that has memory, and only the runtime may free that
  // memory. So it waits here while the tensor is empty.
  void *parked;
  tp_Output strings;  // until they are copied to the tensor
  tp_Buffer storage;  // their dims, then their spans
} Output;

typedef struct {
  tp_Node node;  // first, so that the host's functions can find the rest
  tp_Op op;
  const char *name;
  tp_Error init_error;
  tp_Arena arena;
  LiteContext *context;
  tp_Store *store;  // for an op that takes handles
  tp_Buffer *input_storage;
  Output *outputs;
  // A failed invoke may have resized outputs without the runtime's passing that on.
  bool must_resize;
  tp_BatchWatch batch_watch;
} Kernel;

static LiteTensor *tensor_of(const Kernel *kernel, size_t output) {
  return &kernel->context->tensors[kernel->outputs[output].tensor];
}

static void unpark(Output *output, LiteTensor *tensor) {
  if (!output->parked || tensor->data) return;
  tensor->data = output->parked;
  output->parked = NULL;
}

static bool fix_shape(tp_Node *node, size_t index, const int64_t *dims, size_t rank) {
  Kernel *kernel = (Kernel *)node;
  LiteTensor *tensor = tensor_of(kernel, index);
  if (tensor->allocation_type == kLiteDynamic) return true;
  kernel->outputs[index].is_fixed = true;
  return tp_resize_tensor(kernel->context, tensor, dims, rank, &node->error);
}

static void *stage_strings(tp_Node *node, Output *output, const int64_t *dims, size_t rank,
                           size_t count) {
  size_t dims_bytes = rank * sizeof *dims;
  if (!tp_Buffer_reserve(&output->storage, dims_bytes + count * sizeof(tp_Span), 1)) {
    tp_fail_no_memory(&node->error);
    return NULL;
  }
  tp_copy(output->storage.data, dims, dims_bytes);
  output->strings = (tp_Output){.type = TP_STRING,
                                .rank = rank,
                                .dims = output->storage.data,
                                .count = count,
                                .data = (uint8_t *)output->storage.data + dims_bytes};
  return output->strings.data;
}

static void *allocate(tp_Node *node, size_t index, const int64_t *dims, size_t rank, size_t count) {
  static max_align_t nothing;
  Kernel *kernel = (Kernel *)node;
  Output *output = &kernel->outputs[index];
  LiteTensor *tensor = tensor_of(kernel, index);
  output->is_written = true;
  if (tensor->type == TP_STRING) return stage_strings(node, output, dims, rank, count);
  if (tp_is_handle((tp_Type)tensor->type)) {
    return tp_reserve_handles(kernel->context, tensor, dims, rank, &node->error);
  }

  size_t bytes = count * tp_Type_size((tp_Type)tensor->type);
  bool is_dynamic = tensor->allocation_type == kLiteDynamic;
  if (!tp_has_shape(tensor, dims, rank) || tensor->bytes != bytes || (bytes && !tensor->data)) {
    if (!is_dynamic) {
      tp_Node_fail(node, "output %zu cannot change its shape after it is allocated", index);
      return NULL;
    }
    unpark(output, tensor);
    if (!tp_resize_tensor(kernel->context, tensor, dims, rank, &node->error)) return NULL;
  }
  if (bytes) return tensor->data;
  if (is_dynamic && !output->parked) {
    output->parked = tensor->data;
    tensor->data = NULL;
  }
  return &nothing;
}

static tp_Shared *shared(tp_Node *node, tp_Type type) {
  return tp_Store_shared(((Kernel *)node)->store, type);
}

static size_t visit_lists(tp_Node *node, tp_HandleVisitor *visit, void *argument) {
  return tp_Store_visit_lists(((Kernel *)node)->store, visit, argument);
}

static const tp_Host kHost = {fix_shape, allocate, shared, visit_lists};

void *tp_kernel_new(const tp_Op *op, const char *name, const char *options, size_t size) {
  Kernel *kernel = calloc(1, sizeof *kernel);
  if (!kernel) return NULL;
  kernel->op = *op;
  kernel->name = name;
  kernel->node = (tp_Node){.op = &kernel->op, .host = &kHost};
  tp_Span bytes = {(const uint8_t *)options, options ? size : 0};
  tp_read_options(bytes, &kernel->arena, &kernel->node.options, &kernel->init_error);
  return kernel;
}

void *tp_kernel_new_in(LiteContext *context, const tp_Op *op, const char *name, const char *options,
                       size_t size) {
  Kernel *kernel = tp_kernel_new(op, name, options, size);
  if (kernel && op->takes_handles) kernel->store = tp_Store_join(context, &kernel->init_error);
  return kernel;
}

void tp_kernel_free(LiteContext *context, void *opaque) {
  Kernel *kernel = opaque;
  if (!kernel) return;
  if (kernel->node.state && kernel->op.release) kernel->op.release(kernel->node.state);
  for (size_t i = 0; i < kernel->node.input_count; i++)
    tp_Buffer_release(&kernel->input_storage[i]);
  for (size_t i = 0; i < kernel->node.output_count; i++) {
    Output *output = &kernel->outputs[i];
    // The runtime frees its nodes before its tensors.
    if (output->parked) unpark(output, &context->tensors[output->tensor]);
    tp_Buffer_release(&output->storage);
  }
  if (kernel->store) tp_Store_leave(kernel->store, context);
  tp_Arena_clear(&kernel->arena);
  free(kernel);
}

static const LiteInts *declared_shape(const LiteTensor *tensor) {
  const LiteInts *signature = tensor->dims_signature;
  return signature && signature->size > 0 ? signature : tensor->dims;
}

static bool declare_output(Kernel *kernel, const LiteNode *lite, size_t i) {
  tp_Node *node = &kernel->node;
  int index = kernel->outputs[i].tensor = lite->outputs->data[i];
  const LiteTensor *tensor = tp_find_tensor(kernel->context, index, &node->error);
  if (!tensor) return false;
  bool is_unsized = tensor->type == TP_STRING || tp_is_handle((tp_Type)tensor->type);
  if (tensor->allocation_type == kLiteConstant ||
      (is_unsized && tensor->allocation_type != kLiteDynamic) ||
      tp_lists_tensor(lite->outputs, (int)i, index) ||
      tp_lists_tensor(lite->inputs, lite->inputs->size, index)) {
    return tp_Node_fail(node, "output %zu is a constant, an input or another output too", i);
  }
  const LiteInts *shape = declared_shape(tensor);
  size_t rank = (size_t)shape->size;
  const int *dims = tp_Arena_copy(&kernel->arena, shape->data, rank, sizeof *dims);
  node->outputs[i] = (tp_Declaration){(tp_Type)tensor->type, rank, dims};
  return dims || tp_fail_no_memory(&node->error);
}

// Runs before the first resize, while the tensors are still as the model declares them.
static bool attach(Kernel *kernel, const LiteNode *lite) {
  tp_Node *node = &kernel->node;
  size_t inputs = (size_t)lite->inputs->size, outputs = (size_t)lite->outputs->size;
  if (kernel->op.input_count != TP_ANY_COUNT && kernel->op.input_count != inputs) {
    return tp_Node_fail(node, "expected %zu inputs, found %zu", kernel->op.input_count, inputs);
  }
  if (kernel->op.output_count != TP_ANY_COUNT && kernel->op.output_count != outputs) {
    return tp_Node_fail(node, "expected %zu outputs, found %zu", kernel->op.output_count, outputs);
  }
  if (!tp_check_tensor_layout(kernel->context, &node->error)) return false;
  node->inputs = tp_Arena_allocate(&kernel->arena, inputs, sizeof(tp_Tensor));
  node->outputs = tp_Arena_allocate(&kernel->arena, outputs, sizeof(tp_Declaration));
  kernel->input_storage = tp_Arena_allocate(&kernel->arena, inputs, sizeof(tp_Buffer));
  kernel->outputs = tp_Arena_allocate(&kernel->arena, outputs, sizeof(Output));
  if (!node->inputs || !node->outputs || !kernel->input_storage || !kernel->outputs) {
    return tp_fail_no_memory(&node->error);
  }
  for (size_t i = 0; i < inputs; i++) {
    const LiteTensor *tensor = tp_find_tensor(kernel->context, lite->inputs->data[i], &node->error);
    if (!tensor) return false;
    if (i == 0) node->first_input_rank = (size_t)declared_shape(tensor)->size;
  }
  for (size_t i = 0; i < outputs; i++) {
    if (!declare_output(kernel, lite, i)) return false;
  }
  node->input_count = inputs;
  node->output_count = outputs;
  return true;
}

tp_Loan *tp_current_loan(void) {
  static _Thread_local tp_Loan loan;
  return &loan;
}

static const tp_Loan *find_loan(const LiteContext *context, int tensor) {
  if (context->tensors[tensor].type != TP_STRING) return NULL;
  const tp_Loan *loan = tp_current_loan();
  return loan->context == context && loan->tensor == tensor ? loan : NULL;
}

static bool view_inputs(Kernel *kernel, const LiteNode *lite, bool with_data) {
  tp_Node *node = &kernel->node;
  uint64_t bytes = 0;
  for (size_t i = 0; i < node->input_count; i++) {
    const LiteTensor *tensor = &kernel->context->tensors[lite->inputs->data[i]];
    tp_Tensor *view = &node->inputs[i];
    if (tp_is_handle((tp_Type)tensor->type) && !kernel->op.takes_handles) {
      return tp_Node_fail(node, "input %zu cannot be %s", i,
                          tp_element_name((tp_Type)tensor->type));
    }
    if (with_data) bytes += tensor->bytes;
    if (view->is_constant && view->data) continue;  // the first view lasts as long as the node
    const tp_Loan *loan = with_data ? find_loan(kernel->context, lite->inputs->data[i]) : NULL;
    if (!tp_view_tensor(tensor, with_data && !loan, &kernel->input_storage[i], view, &node->error))
      return false;
    if (loan) {
      if (view->count != loan->count) return tp_Node_fail(node, "input %zu was resized", i);
      view->data = loan->strings;
      bytes += 4 * loan->count + tp_total_size(loan->strings, loan->count);
    }
  }
  node->output_room = tp_output_limit(bytes);
  node->threads = kernel->context->recommended_num_threads;
  return true;
}

static bool prepare(Kernel *kernel, const LiteNode *lite) {
  tp_Node *node = &kernel->node;
  if (!kernel->init_error.status && !node->inputs && !attach(kernel, lite)) {
    kernel->init_error = node->error;
  }
  if (kernel->init_error.status) {
    node->error = kernel->init_error;
    return false;
  }
  if (!tp_BatchWatch_check(&kernel->batch_watch, kernel->context, lite, &node->error)) return false;
  for (size_t i = 0; i < node->output_count; i++) kernel->outputs[i].is_fixed = false;
  if (!view_inputs(kernel, lite, false)) return false;
  if (kernel->op.prepare && !kernel->op.prepare(node)) return false;
  for (size_t i = 0; i < node->output_count; i++) {
    if (!kernel->outputs[i].is_fixed) tp_make_dynamic(tensor_of(kernel, i));
  }
  return true;
}

// Most output strings are cut from the largest string input.
static tp_Span string_source(const Kernel *kernel, const LiteNode *lite) {
  tp_Span source = {0};
  for (size_t i = 0; i < kernel->node.input_count; i++) {
    const LiteTensor *tensor = &kernel->context->tensors[lite->inputs->data[i]];
    if (tensor->type == TP_STRING && tensor->data && tensor->bytes > source.size) {
      source = (tp_Span){tensor->data, tensor->bytes};
    }
  }
  return source;
}

// Changes each dynamic output's shape, so that the runtime prepares the nodes that follow.
static bool force_resize(Kernel *kernel) {
  static const int64_t kZeros[2] = {0};
  for (size_t i = 0; i < kernel->node.output_count; i++) {
    LiteTensor *tensor = tensor_of(kernel, i);
    if (tensor->allocation_type != kLiteDynamic) continue;
    unpark(&kernel->outputs[i], tensor);
    size_t rank = tensor->dims->size == 1 ? 2 : 1;
    if (!tp_resize_tensor(kernel->context, tensor, kZeros, rank, &kernel->node.error)) return false;
  }
  return true;
}

static bool invoke(Kernel *kernel, const LiteNode *lite) {
  tp_Node *node = &kernel->node;
  for (size_t i = 0; i < node->output_count; i++) kernel->outputs[i].is_written = false;
  if (kernel->must_resize && !force_resize(kernel)) return false;
  if (!view_inputs(kernel, lite, true) || !kernel->op.run(node)) return false;
  tp_Span source = {0};
  for (size_t i = 0; i < node->output_count; i++) {
    Output *output = &kernel->outputs[i];
    if (!output->is_written) return tp_Node_fail(node, "the op did not write output %zu", i);
    if (node->outputs[i].type != TP_STRING) continue;
    if (!source.data) source = string_source(kernel, lite);
    if (!tp_write_strings(kernel->context, tensor_of(kernel, i), &output->strings, source,
                          &node->error)) {
      return false;
    }
    if (output->storage.capacity > KEPT_STORAGE_BYTES) tp_Buffer_release(&output->storage);
  }
  return true;
}

tp_Error *tp_last_kernel_error(void) {
  static _Thread_local tp_Error error;
  return &error;
}

static TP_COLD void report(LiteContext *context, const char *name, const tp_Error *error,
                           const tp_Span *record_names) {
  char text[1024];
  bool is_named = record_names && error->record >= 0;
  tp_Error_format(error, is_named ? &record_names[error->record] : NULL, text, sizeof text);
  context->ReportError(context, "%s: %s", name, text);
  *tp_last_kernel_error() = *error;
}

static LiteStatus run_step(bool (*step)(Kernel *, const LiteNode *), LiteContext *context,
                           const LiteNode *lite) {
  Kernel *kernel = lite->user_data;
  if (!kernel) {
    tp_Error error;
    tp_fail_no_memory(&error);
    report(context, "tflite_parse", &error, NULL);
    return kLiteError;
  }
  kernel->context = context;
  kernel->node.record_names = NULL;
  bool ok = step(kernel, lite);
  if (!ok) report(context, kernel->name, &kernel->node.error, kernel->node.record_names);
  if (step == invoke) kernel->must_resize = !ok;
  tp_Arena_clear(&kernel->node.scratch);
  tp_Buffer_release(&kernel->node.text);
  return ok ? kLiteOk : kLiteError;
}

LiteStatus tp_kernel_prepare(LiteContext *context, LiteNode *node) {
  return run_step(prepare, context, node);
}

LiteStatus tp_kernel_invoke(LiteContext *context, LiteNode *node) {
  return run_step(invoke, context, node);
}
