// Some of LiteRT's builtin kernels answer wrongly, or crash, on what real records hold: empty
// features and ids out of range. A guard stands in front of such a kernel, and makes it answer or
// fail as TensorFlow's does. docs/litert.md lists them.
#ifndef TP_LITERT_GUARDS_H
#define TP_LITERT_GUARDS_H

#include "litert/tensors.h"

#define TP_GUARDED_INPUTS 4

// One step of a guarded node.
typedef struct {
  LiteContext *context;
  const void *options;                  // the builtin's own struct
  const LiteInts *declared_shape;       // of the first input, if it has an open dimension
  tp_Tensor inputs[TP_GUARDED_INPUTS];  // with no data if they are strings, or not yet computed
  LiteTensor *output;                   // the first
  bool skips_kernel;                    // set by `before` if there is nothing to compute
  tp_Error error;
} tp_GuardedStep;

typedef struct {
  int code;
  const char *name;
  size_t input_count;  // that the guard looks at
  bool (*before_prepare)(tp_GuardedStep *step);
  bool (*before)(tp_GuardedStep *step);  // and after the kernel's invoke
  void (*after)(tp_GuardedStep *step);
  // Whether XNNPACK could answer wrongly for a first input of this declared shape.
  bool (*misleads_xnnpack)(const LiteInts *shape);
} tp_Guard;

// The guard for a builtin's code, or NULL.
const tp_Guard *tp_find_guard(int code);

// Puts `guard` in front of the registration's kernel, unless it is there already. False if the
// process has more different kernels than can be guarded.
bool tp_Guard_install(const tp_Guard *guard, LiteRegistration *registration);

#endif
