// Hands the builtins to Python, and raises its exceptions.
#define TP_IMPORTS_NUMPY
#include "python/module.h"
#include "python/glue.h"

static PyObject *make_error;

PyObject *tp_py_raise(const tp_Error *error) {
  PyObject *exception =
      PyObject_CallFunction(make_error, "iLy#y", (int)error->status, (long long)error->record,
                            error->key.data, (Py_ssize_t)error->key.size, error->detail);
  if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  Py_XDECREF(exception);
  return NULL;
}

#define BUILTINS(X)       \
  X(new_parser, 1)        \
  X(parse, 5)             \
  X(fingerprint_specs, 2) \
  X(new_buffer, 1)        \
  X(copy_records, 1)      \
  X(frame_records, 1)     \
  X(decode_record, 1)     \
  X(survey_records, 4)    \
  X(encode_feature, 1)    \
  X(encode_field, 2)      \
  X(write_input, 3) X(read_tensors, 2) X(read_node_inputs, 1) X(write_node_output, 3)

#define DEFINE_CALL(name, arity)                                                               \
  static PyObject *call_##name(PyObject *self, PyObject *const *arguments, Py_ssize_t count) { \
    (void)self;                                                                                \
    if (count == arity) return tp_py_##name(arguments);                                        \
    return PyErr_Format(PyExc_TypeError, #name " takes " #arity " arguments");                 \
  }
BUILTINS(DEFINE_CALL)

#define DESCRIBE(name, arity) \
  {#name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL, NULL},
static PyMethodDef methods[] = {BUILTINS(DESCRIBE){NULL, NULL, 0, NULL}};

bool tp_py_install(uintptr_t module_id, uintptr_t make_error_id) {
  PyGILState_STATE gil = PyGILState_Ensure();
  make_error = Py_NewRef((PyObject *)make_error_id);
  bool ok = _import_array() == 0 && PyModule_AddFunctions((PyObject *)module_id, methods) == 0;
  if (!ok) PyErr_WriteUnraisable(NULL);  // cffi has no way to raise it
  PyGILState_Release(gil);
  return ok;
}
