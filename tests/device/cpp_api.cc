// Uses the header's C++ part on the API that tflite-runtime 2.14 exports. That wheel has no
// headers, so this declares what it calls, with objects as blocks that are large enough.
#include <tflite_parse.h>

#include <memory>
#include <vector>

struct TfLiteTensor {
  int type;
  float *data;
  char rest[96];
};
struct TfLiteContext {
  void *unused[2];
  TfLiteTensor *tensors;
};
struct TfLiteDelegate {
  TfLiteContext *context;
  int (*Prepare)(TfLiteContext *, TfLiteDelegate *);
  void *buffer_callbacks[3];
  int64_t flags;
  void *opaque_builder;
};
struct TfLiteRegistration {
  void *init, *free, *prepare, *invoke, *rest[12];
};

namespace tflite {
enum BuiltinOperator : int32_t { BuiltinOperator_SELECT_V2 = 123 };
struct ErrorReporter;
struct InterpreterOptions;
ErrorReporter *DefaultErrorReporter();

struct OpResolver {
  void *block[256];
};
struct MutableOpResolver : OpResolver {
  const TfLiteRegistration *FindOp(BuiltinOperator, int) const;
  const TfLiteRegistration *FindOp(const char *, int) const;
  void AddBuiltin(BuiltinOperator, const TfLiteRegistration *, int version = 1);
  void AddCustom(const char *, const TfLiteRegistration *, int version = 1);
  void AddAll(const MutableOpResolver &);
};
namespace ops::builtin {
struct BuiltinOpResolver : MutableOpResolver {
  BuiltinOpResolver();
};
}  // namespace ops::builtin

namespace impl {
struct FlatBufferModel {
  static std::unique_ptr<FlatBufferModel> BuildFromFile(const char *, ErrorReporter *);
  ~FlatBufferModel();
};
struct Interpreter {
  int ResizeInputTensor(int, const std::vector<int> &);
  int AllocateTensors();
  int Invoke();
  ~Interpreter();
};
struct InterpreterBuilder {
  InterpreterBuilder(const FlatBufferModel &, const OpResolver &, const InterpreterOptions *);
  void AddDelegate(TfLiteDelegate *);
  int operator()(std::unique_ptr<Interpreter> *);
  ~InterpreterBuilder();
  void *block[256];
};
}  // namespace impl
}  // namespace tflite

using tflite::ops::builtin::BuiltinOpResolver;
using namespace tflite::ops::custom;

// Each test returns 0, or the line that failed.
#define REQUIRE(condition) \
  if (!(condition)) return __LINE__

extern "C" int keeps_the_applications_own_op() {
  BuiltinOpResolver resolver;
  TfLiteRegistration own = {};
  own.init = &own;
  resolver.AddCustom("ParseExample", &own);
  AddParseExampleOp(&resolver);
  REQUIRE(resolver.FindOp("ParseExample", 1)->init == &own);
  REQUIRE(resolver.FindOp("ParseExampleV2", 1)->init == Register_PARSE_EXAMPLE_V2()->init);
  resolver.AddCustom("ParseExampleV2", Register_PARSE_EXAMPLE());
  REQUIRE(resolver.FindOp("ParseExampleV2", 1)->init == tp_op_registration("ParseExample")->init);
  return 0;
}

// Tensor 0 takes the records.
extern "C" int runs_from_a_merged_resolver(const char *path, const tp_Span *records, int count,
                                           int output, float *values) {
  BuiltinOpResolver ours, merged;
  void *unguarded = ours.FindOp(tflite::BuiltinOperator_SELECT_V2, 1)->prepare;
  tflite::ops::custom::AddParseExampleOp(&ours);
  merged.AddAll(ours);
  REQUIRE(merged.FindOp(tflite::BuiltinOperator_SELECT_V2, 1)->prepare != unguarded);

  TfLiteDelegate spy = {};  // since Interpreter::tensor is inline
  spy.flags = 1;
  spy.Prepare = [](TfLiteContext *context, TfLiteDelegate *self) {
    self->context = context;
    return 0;
  };
  auto model = tflite::impl::FlatBufferModel::BuildFromFile(path, tflite::DefaultErrorReporter());
  tflite::impl::InterpreterBuilder builder(*model, merged, nullptr);
  builder.AddDelegate(&spy);
  std::unique_ptr<tflite::impl::Interpreter> interpreter;
  REQUIRE(builder(&interpreter) == 0);
  REQUIRE(interpreter->ResizeInputTensor(0, {count}) == 0 && interpreter->AllocateTensors() == 0);

  tp_Error error;
  REQUIRE(!tp_fill_string_tensor(&spy.context->tensors[0], records, count - 1, &error));
  REQUIRE(!tp_fill_string_tensor(&spy.context->tensors[output], records, count, &error));
  for (int repeat = 0; repeat < 2; repeat++)
    REQUIRE(tp_fill_string_tensor(&spy.context->tensors[0], records, count, &error));
  REQUIRE(interpreter->Invoke() == 0);
  for (int i = 0; i < count; i++) values[i] = spy.context->tensors[output].data[i];
  return 0;
}
