// Kernels whose work is a Python function. They make no code at run time, so they also work where
// memory may not be both written and executed.
#include "python/glue.h"

#include "litert/kernel.h"
#include "ops/library.h"

#define SLOT_COUNT 512
#define EXCEPTION_KEY "tflite_parse.kernel_exception"
#define FROM_PYTHON (-2)  // in place of a record, marks an error that stands for an exception

static PyObject *node_runner;
static LiteRegistration registrations[SLOT_COUNT];
// LiteRT makes a node on the thread that looked its op up, before that thread builds another model.
static _Thread_local uintptr_t latest_kernels[SLOT_COUNT];

static void describe(PyObject *exception, tp_Error *error) {
  PyObject *name = PyType_GetName(Py_TYPE(exception));
  PyObject *text = name ? PyUnicode_FromFormat("%U: %S", name, exception) : NULL;
  PyObject *ascii = text ? PyUnicode_AsEncodedString(text, "ascii", "backslashreplace") : NULL;
  PyErr_Clear();
  tp_fail(error, TP_BAD_SPEC, FROM_PYTHON, TP_NO_KEY, "%s",
          ascii ? PyBytes_AsString(ascii) : "the op raised an exception");
  for (char *at = error->detail; *at; at++) {
    if (*at < ' ' || *at > '~') *at = ' ';
  }
  Py_XDECREF(name);
  Py_XDECREF(text);
  Py_XDECREF(ascii);
}

// Only C can catch everything: a signal handler may raise between any two lines of Python.
static void keep_exception(tp_Error *error) {
  PyObject *type, *exception, *traceback, *state = PyThreadState_GetDict();
  PyErr_Fetch(&type, &exception, &traceback);
  PyErr_NormalizeException(&type, &exception, &traceback);
  if (traceback) PyException_SetTraceback(exception, traceback);
  if (state && PyDict_SetItemString(state, EXCEPTION_KEY, exception) != 0) PyErr_Clear();
  describe(exception, error);
  Py_DECREF(type);
  Py_DECREF(exception);
  Py_XDECREF(traceback);
}

// `op` names a library's function, or is NULL for the kernel whose number the node has.
static bool run_in_python(tp_Node *node, const char *op) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *result = PyObject_CallFunction(node_runner, "Nz", PyLong_FromVoidPtr(node), op);
  bool ok = result;
  if (!ok) keep_exception(&node->error);
  Py_XDECREF(result);
  PyGILState_Release(gil);
  return ok;
}

static bool run_kernel(tp_Node *node) { return run_in_python(node, NULL); }

static TP_NOINLINE void *init(const char *options, size_t size, size_t slot) {
  tp_Op op = {.input_count = TP_ANY_COUNT,
              .output_count = TP_ANY_COUNT,
              .run = run_kernel,
              .variant = (void *)latest_kernels[slot]};
  return tp_kernel_new(&op, registrations[slot].custom_name, options, size);
}

// LiteRT does not tell init which op it is for, so each slot, numbered in octal, has its own.
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define HALF_OF_64(X, n, a, b, c, d) EIGHT(X, n##a) EIGHT(X, n##b) EIGHT(X, n##c) EIGHT(X, n##d)
#define ALL_64(X, n) HALF_OF_64(X, n, 0, 1, 2, 3) HALF_OF_64(X, n, 4, 5, 6, 7)
#define HALF_OF_512(X, a, b, c, d) ALL_64(X, a) ALL_64(X, b) ALL_64(X, c) ALL_64(X, d)
#define FOR_EACH_SLOT(X) HALF_OF_512(X, 00, 01, 02, 03) HALF_OF_512(X, 04, 05, 06, 07)

#define DEFINE_INIT(slot)                                                            \
  static void *init_##slot(LiteContext *context, const char *options, size_t size) { \
    (void)context;                                                                   \
    return init(options, size, slot);                                                \
  }
#define NAME_INIT(slot) init_##slot,
FOR_EACH_SLOT(DEFINE_INIT)
static void *(*const kInits[SLOT_COUNT])(LiteContext *, const char *,
                                         size_t) = {FOR_EACH_SLOT(NAME_INIT)};

// (a function of a node's address and a library op's name or None) -> None
PyObject *tp_py_set_node_runner(PyObject *const *arguments) {
  node_runner = Py_NewRef(arguments[0]);
  tp_library_runner = run_in_python;
  return Py_NewRef(Py_None);
}

// (a slot, the bytes of its name, which must last, a kernel's number) -> a registration's address
PyObject *tp_py_register_kernel(PyObject *const *arguments) {
  size_t slot = PyLong_AsSize_t(arguments[0]);
  if (slot >= SLOT_COUNT) {
    return PyErr_Format(PyExc_ValueError, "a process may use at most %d names of Python ops",
                        SLOT_COUNT);
  }
  const char *name = PyBytes_AsString(arguments[1]);
  if (!registrations[slot].init) {
    registrations[slot] = (LiteRegistration)TP_KERNEL_REGISTRATION(kInits[slot], name);
  }
  latest_kernels[slot] = PyLong_AsSize_t(arguments[2]);
  return PyLong_FromVoidPtr(&registrations[slot]);
}

// () -> what a Python op raised on this thread, if that was the last failure of a kernel, or None
PyObject *tp_py_take_kernel_exception(PyObject *const *arguments) {
  (void)arguments;
  PyObject *state = PyThreadState_GetDict();
  PyObject *exception =
      state ? PyObject_CallMethod(state, "pop", "sO", EXCEPTION_KEY, Py_None) : NULL;
  const tp_Error *error = tp_last_kernel_error();
  if (exception && error->status && error->record == FROM_PYTHON) return exception;
  Py_XDECREF(exception);
  return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}
