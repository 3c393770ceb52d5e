// From mappings of Python values to one record.
#include "python/glue.h"

#include <float.h>
#include <math.h>
#include <numpy/arrayscalars.h>

#include "example/encoder.h"
#include "example/example.h"

// The functions that take one return false with an exception set, or with none to decline a value.
typedef struct {
  tp_Contents contents;
  PyObject *owners;    // a list of all that the contents point into
  PyObject *as_array;  // (key, a value that was declined) -> one that will not be
} Gatherer;

static tp_Type type_of(PyObject *item) {
  if (PyLong_CheckExact(item)) return TP_INT64;
  if (PyFloat_CheckExact(item)) return TP_FLOAT32;
  if (PyBytes_CheckExact(item) || PyUnicode_CheckExact(item)) return TP_STRING;
  const PyTypeObject *type = Py_TYPE(item);
  if (type == &PyFloatArrType_Type || type == &PyDoubleArrType_Type) return TP_FLOAT32;
  bool is_integer =
      type == &PyBool_Type || type == &PyInt64ArrType_Type || type == &PyInt32ArrType_Type;
  return is_integer ? TP_INT64 : TP_NO_TYPE;
}

static bool read_item(Gatherer *gatherer, PyObject *item, tp_Type type, void *out) {
  if (!item || type_of(item) != type) return false;
  if (type == TP_STRING) return tp_py_read_string(item, gatherer->owners, out);
  if (type == TP_INT64) {
    int overflows;
    *(int64_t *)out = PyLong_AsLongLongAndOverflow(item, &overflows);
    return !overflows;
  }
  // A NaN may be a gap in a column of ints, which `as_array` looks into.
  double real = PyFloat_AsDouble(item);
  if (!(fabs(real) <= FLT_MAX)) return false;
  *(float *)out = (float)real;
  return true;
}

static void *room_for(Gatherer *gatherer, tp_Type type, size_t count) {
  void *room = tp_Contents_room(&gatherer->contents, count, tp_value_size(type));
  return room ? room : PyErr_NoMemory();
}

static bool add_list(Gatherer *gatherer, tp_Type type, size_t count) {
  return tp_Contents_add_list(&gatherer->contents, type, count, count * tp_value_size(type)) ||
         PyErr_NoMemory();
}

// Takes the items from `items`, or if that is NULL from `list`.
static bool add_items(Gatherer *gatherer, PyObject *const *items, PyObject *list, size_t count) {
  if (count == 0) return add_list(gatherer, items ? TP_STRING : TP_NO_TYPE, 0);
  PyObject *first = items ? items[0] : PyList_GetItem(list, 0);
  tp_Type type = first ? type_of(first) : TP_NO_TYPE;
  uint8_t *out = type ? room_for(gatherer, type, count) : NULL;
  for (size_t i = 0; out && i < count; i++, out += tp_value_size(type)) {
    PyObject *item = items ? items[i] : PyList_GetItem(list, (Py_ssize_t)i);
    if (!read_item(gatherer, item, type, out)) return false;
  }
  return out && add_list(gatherer, type, count);
}

static bool add_array(Gatherer *gatherer, PyArrayObject *array) {
  tp_Type type = tp_py_plain_type((PyObject *)array);
  size_t count = (size_t)PyArray_SIZE(array);
  if (type == TP_STRING) return add_items(gatherer, PyArray_DATA(array), NULL, count);
  void *out = type == TP_INT64 || type == TP_FLOAT32 ? room_for(gatherer, type, count) : NULL;
  if (out) tp_copy(out, PyArray_DATA(array), count * tp_value_size(type));
  return out && add_list(gatherer, type, count);
}

static bool add_plain_value(Gatherer *gatherer, PyObject *value) {
  if (value == Py_None) return add_list(gatherer, TP_NO_TYPE, 0);
  if (PyArray_CheckExact(value)) return add_array(gatherer, (PyArrayObject *)value);
  if (PyList_CheckExact(value)) return add_items(gatherer, NULL, value, (size_t)Py_SIZE(value));
  return add_items(gatherer, &value, NULL, 1);
}

static bool add_value(Gatherer *gatherer, PyObject *key, PyObject *value) {
  if (add_plain_value(gatherer, value)) return true;
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_UnicodeError)) return false;
  PyErr_Clear();  // `as_array` raises that again, with the key
  PyObject *array = PyObject_CallFunctionObjArgs(gatherer->as_array, key, value, NULL);
  bool ok = array && add_plain_value(gatherer, array);
  Py_XDECREF(array);
  return ok;
}

static bool add_entry(Gatherer *gatherer, PyObject *key, PyObject *value, bool has_steps) {
  tp_Span name;
  if (!tp_py_read_string(key, gatherer->owners, &name)) return false;
  if (!tp_Contents_add_item(&gatherer->contents, name, has_steps)) return PyErr_NoMemory();
  if (!has_steps) return add_value(gatherer, key, value);
  Py_ssize_t count = PyTuple_Size(value);
  for (Py_ssize_t i = 0; i < count; i++) {
    if (!add_value(gatherer, key, PyTuple_GetItem(value, i))) return false;
  }
  return count >= 0;
}

static bool add_map(Gatherer *gatherer, PyObject *map, bool has_steps) {
  PyObject *key, *value;
  for (Py_ssize_t at = 0; PyDict_Next(map, &at, &key, &value);) {
    Py_INCREF(value);  // `as_array` may run code that drops it
    bool ok = add_entry(gatherer, key, value, has_steps);
    Py_DECREF(value);
    if (!ok) return false;
  }
  return true;
}

static PyObject *new_record(const tp_Contents *contents, tp_Message message) {
  tp_Writer writer = {0};
  tp_Error error;
  bool ok = tp_encode_contents(contents, message, &writer, &error);
  PyObject *record = ok ? tp_py_bytes(tp_Writer_written(&writer)) : tp_py_raise(&error);
  tp_Writer_release(&writer);
  return record;
}

// (a dict of values, a dict of tuples of them or None, as_array) -> a record
PyObject *tp_py_encode_record(PyObject *const *arguments) {
  Gatherer gatherer = {.owners = PyList_New(0), .as_array = arguments[2]};
  tp_Message message = arguments[1] == Py_None ? TP_EXAMPLE : TP_SEQUENCE_EXAMPLE;
  bool ok = gatherer.owners && add_map(&gatherer, arguments[0], false) &&
            (message == TP_EXAMPLE || add_map(&gatherer, arguments[1], true));
  PyObject *record = ok ? new_record(&gatherer.contents, message) : NULL;
  tp_Contents_release(&gatherer.contents);
  Py_XDECREF(gatherer.owners);
  return record;
}
