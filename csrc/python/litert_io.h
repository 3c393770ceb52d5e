// What litert_io.c offers to the rest of the glue, beside its builtins.
#ifndef TP_PYTHON_LITERT_IO_H
#define TP_PYTHON_LITERT_IO_H

#include "python/glue.h"

#include "litert/abi.h"

// Gives a string input these records, or if they are lent only checks that it has their shape.
bool tp_py_set_records(LiteContext *context, PyObject *index, const tp_Records *records,
                       bool are_lent);

// From a dict of tensor indices, one of copies of those tensors.
PyObject *tp_py_copy_outputs(const LiteContext *context, PyObject *indices);

#endif
