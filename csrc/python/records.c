// Python's records as spans, and back.
#include "python/block.h"

// The type of a buffer's items, as a letter of the struct module, or 0 for a compound.
static char item_type(const Py_buffer *view) {
  const char *format = view->format ? view->format : "B";
  format += strspn(format, "@=<>!");
  return strlen(format) == 1 ? format[0] : 0;
}

// A scalar string tensor, as tf.data yields, is a buffer that holds the address of a bytes object.
static PyObject *unwrap_scalar(PyObject *item) {
  PyArrayObject *array = (PyArrayObject *)PyArray_FROM_OT(item, NPY_OBJECT);
  if (!array) return NULL;
  PyObject *inner = PyArray_NDIM(array) == 0 ? PyArray_GETITEM(array, PyArray_DATA(array)) : NULL;
  Py_DECREF(array);
  if (inner && !PyBytes_Check(inner)) Py_CLEAR(inner);
  return inner;
}

// Anything but bytes is copied, as another thread could change it while we parse.
static PyObject *frozen_record(PyObject *item, Py_ssize_t index) {
  if (PyBytes_Check(item)) return Py_NewRef(item);
  PyObject *record = NULL;
  Py_buffer view;
  if (PyObject_CheckBuffer(item) && PyObject_GetBuffer(item, &view, PyBUF_FULL_RO) == 0) {
    char type = item_type(&view);
    if (view.ndim > 0 && type && strchr("Bbc", type)) record = PyBytes_FromObject(item);
    if (view.ndim == 0 && type == 'O') record = unwrap_scalar(item);
    PyBuffer_Release(&view);
  }
  if (record || PyErr_Occurred()) return record;
  PyObject *type = PyType_GetName(Py_TYPE(item));
  const char *what = PyObject_CheckBuffer(item) ? " that holds something else" : "";
  if (type)
    PyErr_Format(PyExc_TypeError, "record %zd must be bytes-like, not %U%s", index, type, what);
  Py_XDECREF(type);
  return NULL;
}

// (a record, its index for errors) -> bytes
PyObject *tp_py_as_record(PyObject *const *arguments) {
  Py_ssize_t index = PyLong_AsSsize_t(arguments[1]);
  return PyErr_Occurred() ? NULL : frozen_record(arguments[0], index);
}

bool tp_Records_acquire(tp_Records *records, PyObject *source, tp_Buffer *storage) {
  if (tp_Records_of_block(records, source)) return true;
  bool is_list = PyList_CheckExact(source);
  // A list of our own, which nothing else can change.
  PyObject *list = is_list ? PyList_GetSlice(source, 0, PY_SSIZE_T_MAX) : PySequence_List(source);
  if (!list) return false;
  Py_ssize_t count = Py_SIZE(list);
  bool ok = tp_Buffer_reserve(storage, (size_t)count, sizeof(tp_Span)) || PyErr_NoMemory();
  tp_Span *spans = storage->data;
  for (Py_ssize_t i = 0; ok && i < count; i++) {
    PyObject *item = PyList_GetItem(list, i);
    if (TP_UNLIKELY(!PyBytes_CheckExact(item))) {
      if (!(ok = (item = frozen_record(item, i)) && PyList_SetItem(list, i, item) == 0)) break;
    }
    spans[i] = (tp_Span){(const uint8_t *)PyBytes_AsString(item), (size_t)Py_SIZE(item)};
  }
  if (!ok) Py_CLEAR(list);
  *records = (tp_Records){list, spans, (size_t)count};
  return ok;
}

void tp_Records_release(tp_Records *records) { Py_CLEAR(records->owner); }

PyObject *tp_py_with_records(PyObject *source, tp_RecordsFunction *function,
                             PyObject *const *arguments) {
  tp_Buffer storage = {0};
  tp_Records records;
  PyObject *result = NULL;
  if (tp_Records_acquire(&records, source, &storage)) {
    result = function(&records, arguments);
    tp_Records_release(&records);
  }
  tp_Buffer_release(&storage);
  return result;
}

static PyObject *copy_records(const tp_Records *records, PyObject *const *arguments) {
  (void)arguments;
  PyObject *list = PyList_New((Py_ssize_t)records->count);
  for (size_t i = 0; list && i < records->count; i++) {
    PyObject *bytes = tp_py_bytes(records->spans[i]);
    if (!bytes || PyList_SetItem(list, (Py_ssize_t)i, bytes) != 0) Py_CLEAR(list);
  }
  return list;
}

// (records) -> a list of bytes
PyObject *tp_py_copy_records(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], copy_records, arguments);
}
