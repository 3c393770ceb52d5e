// What the cffi module is compiled against.
#ifndef TP_PYTHON_MODULE_H
#define TP_PYTHON_MODULE_H

#include "base/cpu.h"
#include "base/platform.h"
#include "litert/delegate.h"
#include "litert/kernel.h"
#include "litert/op_table.h"
#include "litert/options.h"
#include "litert/resolver.h"
#include "litert/tensors.h"
#include "ops/parsing/signature.h"
#include "records/tfrecord.h"

// Adds the builtins to a module. Both arguments are the `id` of a Python object.
bool tp_py_install(uintptr_t module_id, uintptr_t make_error_id);

// LiteRT's Python wrapper keeps every message that it is ever sent, and repeats them all in each
// exception. This sends those of a delegate's subgraphs to a buffer of the calling thread instead.
void tp_py_capture_reports(const LiteDelegate *delegate);
const char *tp_py_captured_reports(void);
// Clears this thread's reports, and its last kernel error.
void tp_py_forget_failure(void);

#endif
