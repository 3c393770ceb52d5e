// Our mirror of the LiteRT structs that a kernel and a delegate touch. The pip runtimes ship no
// headers. These structs only grow at their ends; docs/litert.md says what is checked at run time.
#ifndef TP_LITERT_ABI_H
#define TP_LITERT_ABI_H

#include "base/base.h"

typedef enum { kLiteOk = 0, kLiteError = 1 } LiteStatus;

enum {
  kLiteConstant = 1,
  kLiteArena = 2,
  kLiteDynamic = 4,
  kLitePersistentConstant = 5,
  kLiteApplicationBuffer = 6,
  kLiteLastAllocation = 16
};
enum { kLiteCustomOp = 32, kLiteSelectV2 = 123 };
enum { kLiteAllowDynamicTensors = 1 };

// From malloc. ResizeTensor takes ownership of the one that it is given, even when it fails.
typedef struct {
  int size;
  int data[];
} LiteInts;

typedef struct {
  int type;
  void *data;
  LiteInts *dims;
  float unused_scale;
  int32_t zero_point;
  int allocation_type;
  size_t bytes;
  const void *unused_allocation;
  const char *name;
  struct TfLiteDelegate *delegate;  // that writes it, if any
  int unused_buffer_handle;
  bool unused_flag;
  bool is_variable;
  int unused_quantization_type;
  void *unused_quantization;
  void *unused_sparsity;
  const LiteInts *dims_signature;  // may be null or empty
} LiteTensor;

typedef struct {
  LiteInts *inputs;
  LiteInts *outputs;
  LiteInts *unused_arrays[2];
  void *user_data;
  const void *builtin_data;
  const void *custom_initial_data;
  int custom_initial_data_size;
  void *unused_delegate;
  bool unused_flag;
} LiteNode;

typedef struct LiteContext LiteContext;
typedef struct TfLiteDelegate LiteDelegate;

typedef void *LiteInit(LiteContext *context, const char *options, size_t size);
typedef LiteStatus LiteStep(LiteContext *context, LiteNode *node);

typedef struct TfLiteRegistration {
  LiteInit *init;
  void (*free)(LiteContext *context, void *user_data);
  LiteStep *prepare;
  LiteStep *invoke;
  void *unused_profiling_string;
  int32_t builtin_code;
  const char *custom_name;
  int version;
  void *unused_pointers[2];
  uint64_t unused_inplace_operator;
#if UINTPTR_MAX > UINT32_MAX
  // A later runtime reads zeros for its new fields. On 32-bit Arm this would move the arguments
  // that follow a registration passed by value.
  void *unused_growth[4];
#endif
} LiteRegistration;

// An interpreter holds one pointer of each type, for all of its subgraphs.
enum { kLiteGemmLowpContext = 1 };
typedef struct {
  int type;
  LiteStatus (*Refresh)(LiteContext *);
} LiteExternalContext;

struct LiteContext {
  size_t tensors_size;
  LiteStatus (*GetExecutionPlan)(LiteContext *, LiteInts **);
  LiteTensor *tensors;
  void *unused_impl;
  LiteStatus (*ResizeTensor)(LiteContext *, LiteTensor *, LiteInts *);
  void (*ReportError)(LiteContext *, const char *format, ...);
  LiteStatus (*AddTensors)(LiteContext *, int count, int *first_index);
  // These two work only within a delegate's Prepare, which includes its kernels' init.
  LiteStatus (*GetNodeAndRegistration)(LiteContext *, int, LiteNode **, LiteRegistration **);
  LiteStatus (*ReplaceNodeSubsetsWithDelegateKernels)(LiteContext *, LiteRegistration,
                                                      const LiteInts *, LiteDelegate *);
  int recommended_num_threads;
  LiteExternalContext *(*GetExternalContext)(LiteContext *, int type);
  void (*SetExternalContext)(LiteContext *, int type, LiteExternalContext *);
};

struct TfLiteDelegate {
  void *data;
  LiteStatus (*Prepare)(LiteContext *, LiteDelegate *);
  void *unused_buffer_callbacks[3];
  int64_t flags;
  void *unused_opaque_builder;
  void *unused_growth[4];
};

typedef struct {
  LiteDelegate *delegate;
  LiteInts *nodes_to_replace;
  LiteInts *input_tensors;
  LiteInts *output_tensors;
} LiteDelegateParams;

#if UINTPTR_MAX > UINT32_MAX
#define TP_PIN(type, field, offset) _Static_assert(offsetof(type, field) == offset, #field)
_Static_assert(sizeof(LiteTensor) == 112, "tensors are indexed as an array");
TP_PIN(LiteTensor, data, 8);
TP_PIN(LiteTensor, dims, 16);
TP_PIN(LiteTensor, allocation_type, 32);
TP_PIN(LiteTensor, bytes, 40);
TP_PIN(LiteTensor, name, 56);
TP_PIN(LiteTensor, dims_signature, 104);
TP_PIN(LiteNode, user_data, 32);
TP_PIN(LiteNode, custom_initial_data, 48);
TP_PIN(LiteNode, custom_initial_data_size, 56);
TP_PIN(LiteRegistration, builtin_code, 40);
TP_PIN(LiteRegistration, custom_name, 48);
TP_PIN(LiteRegistration, version, 56);
TP_PIN(LiteRegistration, unused_growth, 88);
TP_PIN(LiteContext, ResizeTensor, 32);
TP_PIN(LiteContext, GetNodeAndRegistration, 56);
TP_PIN(LiteContext, recommended_num_threads, 72);
TP_PIN(LiteContext, SetExternalContext, 88);
TP_PIN(LiteDelegate, flags, 40);
TP_PIN(LiteDelegate, unused_growth, 56);
#endif

#endif
