// Finding kernels by name.
#ifndef TP_LITERT_OP_TABLE_H
#define TP_LITERT_OP_TABLE_H

#include "litert/abi.h"
#include "ops/op.h"

// The op behind a plain or a Flex name, or NULL.
const tp_Op *tp_find_op(const char *name);

// Lets the Python package supply kernels, ahead of the table. `owner` is the resolver or the
// delegate that asks.
typedef const LiteRegistration *tp_KernelFinder(const void *owner, const char *name);
void tp_set_kernel_finder(tp_KernelFinder *finder);

const LiteRegistration *tp_find_kernel(const void *owner, const char *name);

#endif
