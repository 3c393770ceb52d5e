// The functions that take or make Python objects. cffi cannot pass objects and drops the GIL around
// every call, so these are handed to Python as builtins. They use only the limited API.
#ifndef TP_PYTHON_GLUE_H
#define TP_PYTHON_GLUE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdlib.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL tp_numpy_api
#ifndef TP_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include "base/error.h"
#include "base/memory.h"

// Called through METH_FASTCALL; module.c checks the number of arguments.
typedef PyObject *tp_Builtin(PyObject *const *arguments);

// The build joins the lists of api/*.def. A row is a function's name after `tp_py_`, and its arity.
#define BUILTIN(name, arity) tp_Builtin tp_py_##name;
#include "builtins.def"
#undef BUILTIN

// Raises the package's exception for `error`, and returns NULL.
PyObject *tp_py_raise(const tp_Error *error);

// ---- arrays.c: all return NULL with an exception set on failure ----

// Uninitialised, or for strings full of NULLs.
PyObject *tp_py_new_array(tp_Type type, const int64_t *dims, size_t rank);

// Memory that one call's tiny arrays share, which makes each a third cheaper. It starts as zeros,
// and is worth having from TP_MIN_SLAB_ARRAYS on. Given NULL, each array has its own memory.
typedef struct {
  PyObject *owner;
  size_t left;
} tp_Slab;
#define TP_MIN_SLAB_ARRAYS 8

void tp_Slab_release(tp_Slab *slab);
PyObject *tp_Slab_new_array(tp_Slab *slab, const tp_Output *like);
// A copy of the tensor; strings become an object array of bytes.
PyObject *tp_Slab_copy_tensor(tp_Slab *slab, const tp_Output *tensor);
static inline PyObject *tp_py_copy_tensor(const tp_Output *tensor) {
  return tp_Slab_copy_tensor(NULL, tensor);
}

// Strings as their shape, an int64 array of offsets and a uint8 array of bytes. The caller releases
// those that are set, even if this returns false.
bool tp_py_pack_strings(const tp_Output *strings, PyObject **shape, PyObject **offsets,
                        PyObject **bytes);

// ---- pool.c, anchors.c and strings.c ----

// Sets `*data` to so many bytes, and returns the object that keeps them.
PyObject *tp_py_take_pooled(size_t size, void **data);
// tp_py_bytes, for one of many.
PyObject *tp_py_anchored_bytes(tp_Span string);
// Sets each of `out`, which start as NULL, to a new reference. Those before a failure stay set.
bool tp_py_fill_bytes(PyObject **out, const tp_Span *strings, size_t count);

// ---- inputs.c ----

// The type of a C-contiguous, aligned, native array that the core can read as it is: float32,
// int32, int64, uint8, bool, or TP_STRING for objects. TP_NO_TYPE for anything else.
tp_Type tp_py_plain_type(PyObject *array);
// Views bytes, or text as UTF-8, and adds the object that owns them to the list `owners`.
bool tp_py_read_string(PyObject *item, PyObject *owners, tp_Span *string);
// Checks a plain int64 array of row splits over so many items, and counts its rows.
const int64_t *tp_py_read_splits(PyObject *array, size_t items, size_t *rows);

// ---- records.c ----

// The bytes of some records, which stay put until they are released, with or without the GIL.
typedef struct {
  PyObject *owner;
  const tp_Span *spans;
  size_t count;
} tp_Records;

// Takes a RecordBlock, or an iterable of bytes-like objects. `storage` may come to hold the spans.
bool tp_Records_acquire(tp_Records *records, PyObject *source, tp_Buffer *storage);
void tp_Records_release(tp_Records *records);

// Acquires, calls and releases.
typedef PyObject *tp_RecordsFunction(const tp_Records *records, PyObject *const *arguments);
PyObject *tp_py_with_records(PyObject *source, tp_RecordsFunction *function,
                             PyObject *const *arguments);

static inline PyObject *tp_py_bytes(tp_Span span) {
  return PyBytes_FromStringAndSize((const char *)span.data, (Py_ssize_t)span.size);
}

#endif
