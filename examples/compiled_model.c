// Runs a model on two records through LiteRT's CompiledModel API, with no Python:
//   tflite-parse optimize examples/fares.tflite -o fares.tflite
//   cc examples/compiled_model.c $(pkg-config --cflags --libs tflite_parse) -lLiteRt -o fares
//   ./fares fares.tflite
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <tflite_parse.h>

// The ai-edge-litert wheel has libLiteRt but no headers. With LiteRT's own, leave this part out.
typedef void *Handle;
typedef struct {
  int element_type;
  unsigned rank;
  int32_t dimensions[8];
  uint32_t strides[8];
} TensorType;
enum { kCpu = 1 };
int LiteRtCreateEnvironment(int option_count, const void *options, Handle *environment);
int LiteRtCreateModelFromFile(Handle environment, const char *path, Handle *model);
int LiteRtCreateOptions(Handle *options);
int LiteRtSetOptionsHardwareAccelerators(Handle options, int hardware);
int LiteRtCreateCompiledModel(Handle environment, Handle model, Handle options, Handle *compiled);
int LiteRtCreateTensorBufferFromHostMemory(const TensorType *type, void *memory, size_t size,
                                           void (*release)(void *), Handle *buffer);
int LiteRtRunCompiledModel(Handle compiled, size_t signature, size_t input_count, Handle *inputs,
                           size_t output_count, Handle *outputs);
void LiteRtDestroyTensorBuffer(Handle buffer);
void LiteRtDestroyCompiledModel(Handle compiled);
void LiteRtDestroyOptions(Handle options);
void LiteRtDestroyModel(Handle model);
void LiteRtDestroyEnvironment(Handle environment);

#define SPAN(text) {(const uint8_t *)text, sizeof(text) - 1}
#define COUNT 2

static const tp_Span kRecords[COUNT] = {
    SPAN("\n\x13\n\x11\n\5miles\22\b\22\6\n\4\0\0\x80\x3f"),  // {"miles": 1.0}
    SPAN("\n\x13\n\x11\n\5miles\22\b\22\6\n\4\0\0\x40\x40"),  // {"miles": 3.0}
};

static void require(bool ok, const char *problem) {
  if (ok) return;
  fprintf(stderr, "%s\n", problem);
  exit(1);
}

// A buffer of COUNT values. Its shape resizes the model's input.
static Handle wrap(tp_Type type, void *memory, size_t size) {
  TensorType tensor_type = {.element_type = type, .rank = 1, .dimensions = {COUNT}};
  Handle buffer;
  require(!LiteRtCreateTensorBufferFromHostMemory(&tensor_type, memory, size, NULL, &buffer),
          "LiteRT refused a buffer");
  return buffer;
}

static void print_fares(Handle compiled) {
  alignas(64) uint8_t records[1024];
  alignas(64) float each[COUNT], total[COUNT];
  size_t size = tp_pack_strings(kRecords, COUNT, records, sizeof records);
  require(size > 0 && size <= sizeof records, "the records do not fit");

  Handle input = wrap(TP_STRING, records, size);
  Handle outputs[] = {wrap(TP_FLOAT32, each, sizeof each), wrap(TP_FLOAT32, total, sizeof total)};
  require(!LiteRtRunCompiledModel(compiled, 0, 1, &input, 2, outputs), "the model failed");
  for (int i = 0; i < COUNT; i++) printf("%.2f in all, %.2f each\n", total[i], each[i]);
  LiteRtDestroyTensorBuffer(input);
  for (int i = 0; i < 2; i++) LiteRtDestroyTensorBuffer(outputs[i]);
}

int main(int count, char **arguments) {
  require(count == 2, "give the path of a model");
  Handle environment, model, options, compiled;
  require(!LiteRtCreateEnvironment(0, NULL, &environment), "LiteRT did not start");

  tp_Error error;
  require(tp_add_ops_to_environment(environment, NULL, &error), error.detail);

  require(!LiteRtCreateModelFromFile(environment, arguments[1], &model) &&
              !LiteRtCreateOptions(&options) &&
              !LiteRtSetOptionsHardwareAccelerators(options, kCpu) &&
              !LiteRtCreateCompiledModel(environment, model, options, &compiled),
          "the model did not load");
  print_fares(compiled);
  LiteRtDestroyCompiledModel(compiled);
  LiteRtDestroyOptions(options);
  LiteRtDestroyModel(model);
  LiteRtDestroyEnvironment(environment);
}
