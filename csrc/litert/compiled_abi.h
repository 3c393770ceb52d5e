// The functions of libLiteRt that we call, which are found at run time so that we link to nothing.
#ifndef TP_LITERT_COMPILED_ABI_H
#define TP_LITERT_COMPILED_ABI_H

#include "litert/abi.h"

#define LITERT_MAX_RANK 8
#define LITERT_BUFFER_ALIGNMENT 64

typedef enum { kRtOk = 0, kRtNoMemory = 2 } RtStatus;
enum { kRtCpu = 1 };

// An environment, a model, options, an accelerator, a buffer and so on.
typedef void *RtHandle;

typedef struct {
  int type;
  unsigned rank;  // seven bits, with an eighth that says whether there are strides
  int32_t dims[LITERT_MAX_RANK];
  uint32_t unused_strides[LITERT_MAX_RANK];
} RtTensorType;

typedef struct {
  int major, minor, patch;
} RtVersion;

typedef RtStatus RtNewDelegate(void *runtime, RtHandle environment, RtHandle accelerator,
                               RtHandle options, RtHandle *wrapper);

// These are exported, but declared in LiteRT's internal headers.
#define LITERT_INTERNAL_FUNCTIONS(X)                                                           \
  X(RtStatus, LiteRtCreateAccelerator, RtHandle *)                                             \
  X(RtStatus, LiteRtSetAcceleratorGetName, RtHandle, RtStatus (*)(RtHandle, const char **))    \
  X(RtStatus, LiteRtSetAcceleratorGetVersion, RtHandle, RtStatus (*)(RtHandle, RtVersion *))   \
  X(RtStatus, LiteRtSetAcceleratorGetHardwareSupport, RtHandle, RtStatus (*)(RtHandle, int *)) \
  X(RtStatus, LiteRtSetDelegateFunction, RtHandle, RtNewDelegate *)                            \
  X(RtStatus, LiteRtRegisterAccelerator, RtHandle, RtHandle, void *, void (*)(void *))         \
  X(RtStatus, LiteRtWrapDelegate, LiteDelegate *, void (*)(LiteDelegate *), RtHandle *)

// All but the first two are for the runner. LiteRtCreateModelFromFd is never called: it came in
// LiteRT 2.1.6, when others took the arguments that they have here, so older libraries are refused.
#define LITERT_PUBLIC_FUNCTIONS(X)                                                              \
  X(LiteStatus, TfLiteOpaqueContextGetInputs, const LiteContext *, const int **, int *)         \
  X(LiteStatus, TfLiteOpaqueContextGetOutputs, const LiteContext *, const int **, int *)        \
  X(void, LiteRtCreateModelFromFd, void)                                                        \
  X(RtStatus, LiteRtCreateEnvironment, int, const void *, RtHandle *)                           \
  X(RtStatus, LiteRtCreateModelFromBuffer, RtHandle, const void *, size_t, RtHandle *)          \
  X(RtStatus, LiteRtCreateOptions, RtHandle *)                                                  \
  X(RtStatus, LiteRtSetOptionsHardwareAccelerators, RtHandle, int)                              \
  X(RtStatus, LiteRtCreateOpaqueOptions, const char *, void *, void (*)(void *), RtHandle *)    \
  X(RtStatus, LiteRtAddOpaqueOptions, RtHandle, RtHandle)                                       \
  X(RtStatus, LiteRtCreateCompiledModel, RtHandle, RtHandle, RtHandle, RtHandle *)              \
  X(void, LiteRtDestroyCompiledModel, RtHandle)                                                 \
  X(RtStatus, LiteRtCompiledModelResizeInputTensorNonStrict, RtHandle, size_t, size_t,          \
    const int *, size_t)                                                                        \
  X(RtStatus, LiteRtCreateTensorBufferFromHostMemory, const RtTensorType *, void *, size_t,     \
    void (*)(void *), RtHandle *)                                                               \
  X(void, LiteRtDestroyTensorBuffer, RtHandle)                                                  \
  X(RtStatus, LiteRtRunCompiledModel, RtHandle, size_t, size_t, RtHandle *, size_t, RtHandle *) \
  X(RtStatus, LiteRtCompiledModelGetErrorMessages, RtHandle, char **)

#define TP_DECLARE_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct {
  LITERT_INTERNAL_FUNCTIONS(TP_DECLARE_FUNCTION)
  LITERT_PUBLIC_FUNCTIONS(TP_DECLARE_FUNCTION)
} tp_LiteRt;

// Filled by the first tp_bind_litert that succeeds, and constant from then on.
extern tp_LiteRt tp_litert;

// `library` is as for tp_find_function. Fails for a second copy of LiteRT.
bool tp_bind_litert(void *library, tp_Error *error);

#endif
