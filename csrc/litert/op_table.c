#include "litert/op_table.h"

#include <stdatomic.h>

#include "litert/kernel.h"

// The build writes op_groups.def, which includes the ops.def of each group that it was asked for.
// There, OP(Name) stands for the `tp_op_Name` that a file of the group defines.
#define OP(name)                                                                     \
  extern const tp_Op tp_op_##name;                                                   \
  static void *init_##name(LiteContext *context, const char *options, size_t size) { \
    (void)context;                                                                   \
    return tp_kernel_new(&tp_op_##name, #name, options, size);                       \
  }
#include "op_groups.def"
#undef OP

static const struct {
  const tp_Op *op;
  LiteRegistration registration;
} kTable[] = {
#define OP(name)                                               \
  {&tp_op_##name, TP_KERNEL_REGISTRATION(init_##name, #name)}, \
      {&tp_op_##name, TP_KERNEL_REGISTRATION(init_##name, "Flex" #name)},
#include "op_groups.def"
    {0},
};

static _Atomic(tp_KernelFinder *) kernel_finder;

// The row with that name, or else the empty last one.
static size_t row_of(const char *name) {
  size_t row = 0;
  while (kTable[row].op && strcmp(kTable[row].registration.custom_name, name) != 0) row++;
  return row;
}

const char *tp_op_name(size_t index) {
  return index < TP_COUNT_OF(kTable) ? kTable[index].registration.custom_name : NULL;
}

const tp_Op *tp_find_op(const char *name) { return kTable[row_of(name)].op; }

const LiteRegistration *tp_op_registration(const char *name) {
  size_t row = row_of(name);
  return kTable[row].op ? &kTable[row].registration : NULL;
}

void tp_set_kernel_finder(tp_KernelFinder *finder) { kernel_finder = finder; }

const LiteRegistration *tp_find_kernel(const void *owner, const char *name) {
  tp_KernelFinder *finder = kernel_finder;
  const LiteRegistration *supplied = finder ? finder(owner, name) : NULL;
  return supplied ? supplied : tp_op_registration(name);
}
