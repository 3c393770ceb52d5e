// Spells out a spec by value, so that a cache of plans is right even when specs are changed in
// place or built anew for each call. In Python this costs several times a small parse.
#include "python/glue.h"

#define MAX_DEPTH 40

typedef struct {
  tp_Buffer bytes;
  PyObject *simplify;  // turns any other object into ones that are known here
  PyObject *named;     // a list for the objects that are written by address, or None
} Writer;

// Each object is its type, a size and then its contents, so no two specs run together.
static bool write_part(Writer *writer, void *type, Py_ssize_t size, const void *data,
                       size_t data_size) {
  if (writer->named != Py_None && PyList_Append(writer->named, type) != 0) return false;
  uintptr_t header[2] = {(uintptr_t)type, (uintptr_t)size};
  return (tp_Buffer_append(&writer->bytes, header, sizeof header, 1) &&
          tp_Buffer_append(&writer->bytes, data, data_size, 1)) ||
         PyErr_NoMemory();
}

static bool write_object(Writer *writer, PyObject *object, int depth);

static bool write_child(Writer *writer, PyObject *borrowed, int depth) {
  if (!borrowed) return false;
  Py_INCREF(borrowed);  // `simplify` may run code that drops it
  bool ok = write_object(writer, borrowed, depth + 1);
  Py_DECREF(borrowed);
  return ok;
}

static bool write_object(Writer *writer, PyObject *object, int depth) {
  PyTypeObject *type = Py_TYPE(object);
  Py_ssize_t size;
  if (type == &PyUnicode_Type) {
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    if (text) return write_part(writer, type, size, text, (size_t)size);
    PyErr_Clear();
  } else if (object == Py_None || type == &PyBool_Type || type == &PyType_Type) {
    return write_part(writer, object, -1, NULL, 0);
  } else if (type == &PyFloat_Type) {
    return write_part(writer, type, 0, &(double){PyFloat_AsDouble(object)}, sizeof(double));
  } else if (type == &PyLong_Type) {
    int overflow;
    long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return write_part(writer, type, 0, &value, sizeof value);
  } else if (type == &PyBytes_Type) {
    return write_part(writer, type, Py_SIZE(object), PyBytes_AsString(object),
                      (size_t)Py_SIZE(object));
  }
  if (depth > MAX_DEPTH) return PyErr_Format(PyExc_RecursionError, "the spec nests too deeply");

  bool is_list = type == &PyList_Type, ok;
  if (is_list || PyTuple_Check(object)) {
    ok = write_part(writer, type, size = Py_SIZE(object), NULL, 0);
    for (Py_ssize_t i = 0; ok && i < size; i++) {
      ok = write_child(writer, (is_list ? PyList_GetItem : PyTuple_GetItem)(object, i), depth);
    }
  } else if (type == &PyDict_Type) {
    PyObject *key, *value;
    ok = write_part(writer, type, PyDict_Size(object), NULL, 0);
    for (Py_ssize_t at = 0; ok && PyDict_Next(object, &at, &key, &value);) {
      Py_INCREF(value);
      ok = write_child(writer, key, depth) && write_child(writer, value, depth);
      Py_DECREF(value);
    }
  } else {
    PyObject *simpler = PyObject_CallFunctionObjArgs(writer->simplify, object, NULL);
    ok =
        simpler && write_part(writer, type, 0, NULL, 0) && write_object(writer, simpler, depth + 1);
    Py_XDECREF(simpler);
  }
  return ok;
}

// (specs, simplify, a list or None) -> bytes, which hold only while what the list gains is alive
PyObject *tp_py_fingerprint_specs(PyObject *const *arguments) {
  Writer writer = {.simplify = arguments[1], .named = arguments[2]};
  bool ok = (tp_Buffer_reserve(&writer.bytes, 960, 1) || PyErr_NoMemory()) &&
            write_object(&writer, arguments[0], 0);
  PyObject *result = ok ? tp_py_bytes((tp_Span){writer.bytes.data, writer.bytes.count}) : NULL;
  tp_Buffer_release(&writer.bytes);
  return result;
}
