// Any few ops, with any options and any tensors, in a small stand-in for the LiteRT runtime.
#include <stdarg.h>
#include <stdio.h>

#include "input.h"
#include "litert/tensors.h"

#define MOST_NODES 8
#define MOST_TENSORS 32  // of a node's inputs, and of its outputs
#define REUSE 128
#define MOST_TENSOR_BYTES (1 << 18)

static bool is_sized(const LiteTensor *tensor) {
  return tensor->type != TP_STRING && !tp_is_handle((tp_Type)tensor->type);
}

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
  if (is_sized(tensor)) {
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

static LiteExternalContext *external;

static LiteExternalContext *get_external(LiteContext *context, int type) {
  (void)context, (void)type;
  return external;
}

static void set_external(LiteContext *context, int type, LiteExternalContext *value) {
  (void)context, (void)type;
  external = value;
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
  tensor.allocation_type = is_sized(&tensor) ? kLiteArena : kLiteDynamic;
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
  if (tp_is_handle((tp_Type)tensor->type)) {
    REQUIRE(tp_handle_room(tensor));
    return;
  }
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

// An input is a new tensor or, after a byte of REUSE or more, an earlier node's tensor.
static LiteInts *take_tensors(Input *input, LiteContext *context, size_t earlier, bool is_output) {
  LiteInts *list = new_ints(take_byte(input) % MOST_TENSORS);
  for (int i = 0; i < list->size; i++) {
    if (!is_output && earlier && input->rest.size && *input->rest.data >= REUSE) {
      list->data[i] = (int)((take_byte(input) - REUSE) % earlier);
    } else {
      list->data[i] = (int)context->tensors_size;
      context->tensors[context->tensors_size++] = take_tensor(input, is_output);
    }
  }
  return list;
}

typedef struct {
  const LiteRegistration *op;
  LiteNode lite;
} Node;

static bool take_node(Input *input, LiteContext *context, Node *node) {
  const char *name = input->rest.size ? tp_op_name(2 * (size_t)take_byte(input)) : NULL;
  if (!name) return false;
  tp_Span options = take_span(input);
  size_t earlier = context->tensors_size;
  *node = (Node){.op = tp_op_registration(name)};
  node->lite.inputs = take_tensors(input, context, earlier, false);
  node->lite.outputs = take_tensors(input, context, earlier, true);
  node->lite.user_data = node->op->init(context, (const char *)options.data, options.size);
  return true;
}

static bool run_node(LiteContext *context, Node *node) {
  const LiteInts *outputs = node->lite.outputs;
  if (!run_step(node->op->prepare, context, &node->lite)) return false;
  bool ok = false;
  for (int call = 0; call < 2; call++) {
    ok = run_step(node->op->invoke, context, &node->lite);
    for (int i = 0; ok && i < outputs->size; i++) check_output(&context->tensors[outputs->data[i]]);
  }
  return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Input input = {.rest = {data, size}};
  static LiteTensor tensors[MOST_NODES * 2 * MOST_TENSORS];
  LiteContext context = {.tensors = tensors,
                         .ResizeTensor = resize,
                         .ReportError = report,
                         .GetExternalContext = get_external,
                         .SetExternalContext = set_external};
  Node nodes[MOST_NODES];
  size_t count = 0;
  while (count < MOST_NODES && take_node(&input, &context, &nodes[count])) count++;
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < count && run_node(&context, &nodes[i]); i++) continue;
  }
  for (Node *node = nodes; node < nodes + count; node++)
    node->op->free(&context, node->lite.user_data);
  REQUIRE(!external);

  for (Node *node = nodes; node < nodes + count; node++) {
    for (int i = 0; i < node->lite.outputs->size; i++)
      free(tensors[node->lite.outputs->data[i]].data);
    free(node->lite.inputs);
    free(node->lite.outputs);
  }
  for (size_t i = 0; i < context.tensors_size; i++) free(tensors[i].dims);
  release(&input);
  return 0;
}
