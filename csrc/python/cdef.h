// The internal declarations that Python uses, in cffi's dialect; setup_build.py puts the public
// header before them. The compiler fills in each `...`, and checks the rest.
bool tp_py_install(uintptr_t module_id, uintptr_t make_error_id);

typedef struct { const char *name; ...; } tp_Cpu;
const tp_Cpu *tp_cpu(void);
const tp_Cpu *tp_cpu_variant(size_t index);
bool tp_cpu_select(const char *name);

typedef struct { ...; } tp_Arena;
typedef struct { ...; } tp_Buffer;
void tp_Arena_clear(tp_Arena *arena);
void tp_Buffer_release(tp_Buffer *buffer);

#define TP_MAX_RECORD_BYTES ...
#define TP_FRAME_HEADER_BYTES ...
#define TP_FRAME_BYTES ...
typedef enum { TP_FRAME_BAD_LENGTH, TP_FRAME_TOO_LARGE, TP_FRAME_BAD_DATA, ... } tp_FrameFault;
typedef struct { size_t count; size_t consumed; size_t next_bytes; tp_FrameFault fault; } tp_Frames;
tp_Frames tp_read_frames(const uint8_t *, size_t, bool, tp_Span *, size_t);

typedef enum {
  TP_VALUE_INT, TP_VALUE_FLOAT, TP_VALUE_BOOL, TP_VALUE_STRING, TP_VALUE_TYPE, TP_VALUE_LIST,
  TP_VALUE_MAP, ...
} tp_ValueKind;
typedef struct tp_Value {
  tp_ValueKind kind; tp_Span name; int64_t integer; double real; tp_Span bytes; size_t count;
  struct tp_Value *items;
} tp_Value;
typedef struct { size_t count; bool is_constant; ...; } tp_Tensor;
typedef struct { tp_Type type; size_t rank; const int *dims; } tp_Declaration;
typedef struct tp_Node {
  const struct tp_Op *op; tp_Value options; size_t input_count; tp_Tensor *inputs;
  size_t first_input_rank; size_t output_count; tp_Declaration *outputs; tp_Arena scratch;
  tp_Error error; ...;
} tp_Node;
#define TP_ANY_COUNT ...
typedef struct tp_Op {
  size_t input_count; size_t output_count; bool (*run)(tp_Node *); const void *variant; ...;
} tp_Op;
typedef struct {
  size_t count; tp_Feature *features; size_t output_count; size_t *outputs; ...;
} tp_NodeFeatures;
bool tp_Node_read_features(tp_Node *node, tp_NodeFeatures *result);
bool tp_is_parsing_op(const tp_Op *op);
bool tp_read_options(tp_Span bytes, tp_Arena *arena, tp_Value *options, tp_Error *error);

enum { kLiteConstant, kLiteCustomOp, ... };
typedef enum { kLiteOk, ... } LiteStatus;
typedef ... LiteInts;
typedef ... LiteNode;
typedef struct { size_t tensors_size; ...; } LiteContext;
typedef struct { int type; void *data; LiteInts *dims; int allocation_type; size_t bytes; ...; } LiteTensor;
struct TfLiteRegistration {
  void *(*init)(LiteContext *, const char *, size_t);
  void (*free)(LiteContext *, void *);
  LiteStatus (*prepare)(LiteContext *, LiteNode *);
  LiteStatus (*invoke)(LiteContext *, LiteNode *);
  int32_t builtin_code; const char *custom_name; int version; ...;
};
bool tp_view_tensor(const LiteTensor *, bool, tp_Buffer *, tp_Tensor *, tp_Error *);

void *tp_kernel_new(const tp_Op *op, const char *name, const char *options, size_t size);
void tp_kernel_free(LiteContext *context, void *kernel);
LiteStatus tp_kernel_prepare(LiteContext *context, LiteNode *node);
LiteStatus tp_kernel_invoke(LiteContext *context, LiteNode *node);
tp_Error *tp_last_kernel_error(void);

const tp_Op *tp_find_op(const char *name);
void tp_set_kernel_finder(const struct TfLiteRegistration *(*)(const void *, const char *));
bool tp_hook_resolver(void *resolver, bool *is_new, tp_Error *error);

typedef struct {
  const char *name; size_t subgraph; int node; uint64_t count; double seconds; double squared_seconds;
} tp_NodeTimes;
LiteContext *tp_Delegate_context(const struct TfLiteDelegate *delegate, size_t index);
void tp_Delegate_set_timing(struct TfLiteDelegate *delegate, bool is_on);
const tp_NodeTimes *tp_Delegate_next_times(const struct TfLiteDelegate *, const tp_NodeTimes *);

void tp_py_capture_reports(const struct TfLiteDelegate *delegate);
const char *tp_py_captured_reports(void);
void tp_py_forget_failure(void);

extern "Python" const struct TfLiteRegistration *find_python_kernel(const void *, const char *);
extern "Python" bool run_python_kernel(tp_Node *node);
