// Runs a tp_Op as a LiteRT kernel. Every op shares these functions but for `init`, because LiteRT
// does not tell init which op it is for.
#ifndef TP_LITERT_KERNEL_H
#define TP_LITERT_KERNEL_H

#include "litert/abi.h"
#include "ops/op.h"

// The body of an init. `name` must outlive the kernel; `op` is copied. A failure is reported when
// the kernel is prepared.
void *tp_kernel_new(const tp_Op *op, const char *name, const char *options, size_t size);
// The same, for any op: those that take handles need their interpreter from the start.
void *tp_kernel_new_in(LiteContext *context, const tp_Op *op, const char *name, const char *options,
                       size_t size);
void tp_kernel_free(LiteContext *context, void *kernel);
LiteStatus tp_kernel_prepare(LiteContext *context, LiteNode *node);
LiteStatus tp_kernel_invoke(LiteContext *context, LiteNode *node);

#define TP_KERNEL_REGISTRATION(init_function, name) \
  {.init = init_function,                           \
   .free = tp_kernel_free,                          \
   .prepare = tp_kernel_prepare,                    \
   .invoke = tp_kernel_invoke,                      \
   .builtin_code = kLiteCustomOp,                   \
   .custom_name = name,                             \
   .version = 1}

// Strings that our kernels read in place of a tensor's own, which saves copying them there. The
// tensor must have their shape, and nothing else may read it.
typedef struct {
  const LiteContext *context;  // NULL for no loan
  int tensor;
  const tp_Span *strings;
  size_t count;
} tp_Loan;

// This thread's, for the caller of an interpreter to set and restore.
tp_Loan *tp_current_loan(void);

// LiteRT passes errors on as text alone. This is the last one that a kernel reported on this
// thread, for the caller to read and clear. Its key lasts until that interpreter's next call.
tp_Error *tp_last_kernel_error(void);

#endif
