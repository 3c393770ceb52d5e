#include "litert/op_table.h"

#include <stdatomic.h>

#include "base/platform.h"
#include "litert/kernel.h"

// The build writes op_groups.def, which includes the ops.def of each group that it was asked for.
// There, OP(Name) stands for the `tp_op_Name` that a file of the group defines.
#define OP(name)                                                                     \
  extern const tp_Op tp_op_##name;                                                   \
  static void *init_##name(LiteContext *context, const char *options, size_t size) { \
    return tp_kernel_new_in(context, &tp_op_##name, #name, options, size);           \
  }
#include "op_groups.def"
#undef OP

enum {
#define OP(name) NUMBER_OF_##name,
#include "op_groups.def"
#undef OP
  OP_COUNT
};

typedef struct {
  const tp_Op *op;
  LiteRegistration registration;
} Row;

// Each op under its plain and its Flex name, then an empty row. It is filled on first use, because
// a constant table and its relocations would add half a KiB to the library for each op.
static Row rows[2 * OP_COUNT + 1];

static TP_NOINLINE void add_op(size_t number, const tp_Op *op, LiteInit *init,
                               const char *flex_name) {
  rows[2 * number] = (Row){op, TP_KERNEL_REGISTRATION(init, flex_name + strlen("Flex"))};
  rows[2 * number + 1] = (Row){op, TP_KERNEL_REGISTRATION(init, flex_name)};
}

static void fill_rows(void) {
  (void)add_op;  // a build may have no groups
#define OP(name) add_op(NUMBER_OF_##name, &tp_op_##name, init_##name, "Flex" #name);
#include "op_groups.def"
}

static const Row *all_rows(void) {
  static tp_Once once = TP_ONCE_INIT;
  tp_call_once(&once, fill_rows);
  return rows;
}

static _Atomic(tp_KernelFinder *) kernel_finder;

// The row with that name, or else the empty last one.
static const Row *row_of(const char *name) {
  const Row *row = all_rows();
  while (row->op && strcmp(row->registration.custom_name, name) != 0) row++;
  return row;
}

const char *tp_op_name(size_t index) {
  return index < TP_COUNT_OF(rows) ? all_rows()[index].registration.custom_name : NULL;
}

const tp_Op *tp_find_op(const char *name) { return row_of(name)->op; }

const LiteRegistration *tp_op_registration(const char *name) {
  const Row *row = row_of(name);
  return row->op ? &row->registration : NULL;
}

void tp_set_kernel_finder(tp_KernelFinder *finder) { kernel_finder = finder; }

const LiteRegistration *tp_find_kernel(const void *owner, const char *name) {
  tp_KernelFinder *finder = kernel_finder;
  const LiteRegistration *supplied = finder ? finder(owner, name) : NULL;
  return supplied ? supplied : tp_op_registration(name);
}
