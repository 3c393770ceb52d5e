// Questions about text ops that only their C can answer.
#include "python/glue.h"

#include "ops/pattern.h"

// (a pattern and a rewrite, as bytes) -> bool
PyObject *tp_py_takes_replacement(PyObject *const *arguments) {
  tp_Span spans[2];
  for (size_t i = 0; i < 2; i++) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(arguments[i], &data, &size) != 0) return NULL;
    spans[i] = (tp_Span){(const uint8_t *)data, (size_t)size};
  }
  tp_Replacer replacer;
  return PyBool_FromLong(tp_Replacer_compile(&replacer, spans[0], spans[1], true));
}
