// What litert_io.c offers to the rest of the glue, beside its builtins.
#ifndef TP_PYTHON_LITERT_IO_H
#define TP_PYTHON_LITERT_IO_H

#include "python/glue.h"

#include "litert/abi.h"

// From a dict of tensor indices, one of copies of those tensors.
PyObject *tp_py_copy_outputs(const LiteContext *context, PyObject *indices);

#endif
