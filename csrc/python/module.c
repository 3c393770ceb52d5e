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

#define BUILTIN(name, arity)                                                                   \
  static PyObject *call_##name(PyObject *self, PyObject *const *arguments, Py_ssize_t count) { \
    (void)self;                                                                                \
    if (count == arity) return tp_py_##name(arguments);                                        \
    return PyErr_Format(PyExc_TypeError, #name " takes " #arity " arguments");                 \
  }
#include "builtins.def"
#undef BUILTIN

static PyMethodDef methods[] = {
#define BUILTIN(name, arity) {#name, (PyCFunction)(void (*)(void))call_##name, METH_FASTCALL, NULL},
#include "builtins.def"
    {NULL, NULL, 0, NULL}};

bool tp_py_install(uintptr_t module_id, uintptr_t make_error_id) {
  PyGILState_STATE gil = PyGILState_Ensure();
  make_error = Py_NewRef((PyObject *)make_error_id);
  bool ok = _import_array() == 0 && PyModule_AddFunctions((PyObject *)module_id, methods) == 0;
  if (!ok) PyErr_WriteUnraisable(NULL);  // cffi has no way to raise it
  PyGILState_Release(gil);
  return ok;
}
