// What the cffi module is compiled against.
#ifndef TP_PYTHON_MODULE_H
#define TP_PYTHON_MODULE_H

#include "core/cpu.h"
#include "core/tfrecord.h"
#include "litert/delegate.h"
#include "litert/kernel.h"
#include "litert/op_table.h"
#include "litert/options.h"
#include "litert/resolver.h"
#include "litert/tensors.h"
#include "ops/parsing/signature.h"

// Adds the builtins to a module. Both arguments are the `id` of a Python object.
bool tp_py_install(uintptr_t module_id, uintptr_t make_error_id);

#endif
