// Any op, with any options and any tensors, in a small stand-in for the LiteRT runtime.
#include <stdarg.h>
#include <stdio.h>

#include "input.h"
#include "litert/abi.h"

#define MOST_TENSORS 32
#define MOST_TENSOR_BYTES (1 << 18)

static LiteInts *new_ints(int size) {
  LiteInts *ints = malloc(sizeof *ints + (size_t)size * sizeof(int));
  ints->size = size;
  return ints;
}

static uint64_t bytes_for(const LiteTensor *tensor, const LiteInts *dims) {
  uint64_t bytes = tp_Type_size((tp_Type)tensor->type);
  for (int i = 0; i < dims->size; i++)
    bytes = tp_saturating_multiply(bytes, (uint64_t)dims->data[i]);
  return bytes;
}

// As the runtime's, but memory is of the exact size, and always moves.
static LiteStatus resize(LiteContext *context, LiteTensor *tensor, LiteInts *dims) {
  (void)context;
  if (tensor->type != TP_STRING) {
    uint64_t bytes = bytes_for(tensor, dims);
    if (bytes > MOST_TENSOR_BYTES) {
      free(dims);
      return kLiteError;
    }
    free(tensor->data);
    tensor->data = malloc(tensor->bytes = (size_t)bytes);
  }
  free(tensor->dims);
  tensor->dims = dims;
  return kLiteOk;
}

static int reports;

static void report(LiteContext *context, const char *format, ...) {
  (void)context;
  char text[2048];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (const char *c = text; *c; c++) REQUIRE(*c >= ' ' && *c <= '~');
  reports++;
}

static LiteTensor take_tensor(Input *input, bool is_output) {
  LiteTensor tensor = {.type = take_byte(input) % 20};
  bool is_constant = take_byte(input) & 1;
  tensor.dims = new_ints(take_byte(input) % 5);
  for (int i = 0; i < tensor.dims->size; i++) {
    int size = (int8_t)take_byte(input);
    tensor.dims->data[i] = size < -1 ? 1 << (-size % 31) : size;
  }
  tensor.allocation_type = tensor.type == TP_STRING ? kLiteDynamic : kLiteArena;
  if (is_output) return tensor;
  if (is_constant) tensor.allocation_type = kLiteConstant;
  tp_Span contents = take_span(input);
  tensor.data = (void *)contents.data;
  tensor.bytes = contents.size;
  return tensor;
}

// A kernel that succeeds must leave tensors that the next node can trust.
static void check_output(const LiteTensor *tensor) {
  uint64_t bytes = bytes_for(tensor, tensor->dims);
  if (tensor->type != TP_STRING) {
    REQUIRE(tensor->bytes == bytes && (tensor->data || !bytes));
    return;
  }
  const int32_t *words = tensor->data;
  REQUIRE((uint64_t)words[0] * sizeof(tp_Span) == bytes);
  REQUIRE((size_t)words[words[0] + 1] <= tensor->bytes);
}

static bool run_step(LiteStep *step, LiteContext *context, LiteNode *node) {
  reports = 0;
  bool ok = step(context, node) == kLiteOk;
  REQUIRE(reports == !ok);
  return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {.rest = {data, size}};
  const char *name = tp_op_name(2 * (size_t)take_byte(&input));
  if (!name) return 0;
  const LiteRegistration *op = tp_op_registration(name);
  tp_Span options = take_span(&input);
  LiteTensor tensors[2 * MOST_TENSORS];
  LiteContext context = {.tensors = tensors, .ResizeTensor = resize, .ReportError = report};
  LiteInts *lists[2];
  for (int is_output = 0; is_output < 2; is_output++) {
    lists[is_output] = new_ints(take_byte(&input) % MOST_TENSORS);
    for (int i = 0; i < lists[is_output]->size; i++) {
      lists[is_output]->data[i] = (int)context.tensors_size;
      tensors[context.tensors_size++] = take_tensor(&input, is_output);
    }
  }
  LiteNode node = {.inputs = lists[0], .outputs = lists[1]};
  node.user_data = op->init(&context, (const char *)options.data, options.size);
  for (int round = 0; round < 2 && run_step(op->prepare, &context, &node); round++) {
    for (int call = 0; call < 2; call++) {
      if (!run_step(op->invoke, &context, &node)) continue;
      for (int i = 0; i < node.outputs->size; i++) check_output(&tensors[node.outputs->data[i]]);
    }
  }
  op->free(&context, node.user_data);

  for (int i = 0; i < node.outputs->size; i++) free(tensors[node.outputs->data[i]].data);
  for (size_t i = 0; i < context.tensors_size; i++) free(tensors[i].dims);
  free(lists[0]);
  free(lists[1]);
  release(&input);
  return 0;
}
