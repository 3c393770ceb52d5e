// Reading the arrays and strings that Python hands us.
#include "python/glue.h"

tp_Type tp_py_plain_type(PyObject *array) {
  if (!PyArray_Check(array) || !PyArray_ISCARRAY_RO((PyArrayObject *)array)) return TP_NO_TYPE;
  int type = PyArray_TYPE((PyArrayObject *)array);
  if (type == NPY_FLOAT32) return TP_FLOAT32;
  if (type == NPY_OBJECT) return TP_STRING;
  if (type == NPY_UINT8) return TP_UINT8;
  if (type == NPY_BOOL) return TP_BOOL;
  if (!PyTypeNum_ISSIGNED(type)) return TP_NO_TYPE;
  npy_intp size = PyArray_ITEMSIZE((PyArrayObject *)array);
  return size == 8 ? TP_INT64 : size == 4 ? TP_INT32 : TP_NO_TYPE;
}

bool tp_py_read_string(PyObject *item, PyObject *owners, tp_Span *string) {
  bool is_bytes = PyBytes_Check(item);
  if (!is_bytes && !PyUnicode_Check(item)) {
    return PyErr_Format(PyExc_TypeError, "expected a string, found %.60R", item);
  }
  Py_ssize_t size = is_bytes ? Py_SIZE(item) : 0;
  const char *data = is_bytes ? PyBytes_AsString(item) : PyUnicode_AsUTF8AndSize(item, &size);
  if (data) {
    *string = (tp_Span){(const uint8_t *)data, (size_t)size};
    return PyList_Append(owners, item) == 0;
  }
  // Surrogates stand for the bytes that could not be decoded.
  PyErr_Clear();
  PyObject *bytes = PyUnicode_AsEncodedString(item, "utf-8", "surrogateescape");
  bool ok = bytes && tp_py_read_string(bytes, owners, string);
  Py_XDECREF(bytes);
  return ok;
}

const int64_t *tp_py_read_splits(PyObject *array, size_t items, size_t *rows) {
  size_t count = tp_py_plain_type(array) == TP_INT64 ? PyArray_SIZE((PyArrayObject *)array) : 0;
  const int64_t *splits = count ? PyArray_DATA((PyArrayObject *)array) : NULL;
  bool ok = count && splits[0] >= 0 && (uint64_t)splits[count - 1] <= items;
  for (size_t i = 1; i < count; i++) ok &= splits[i - 1] <= splits[i];
  if (!ok) PyErr_Format(PyExc_ValueError, "row splits must rise from 0 to at most %zu", items);
  *rows = count - 1;
  return ok ? splits : NULL;
}
