// Python's records as spans, and back.
#include "python/glue.h"

#include "records/tfrecord.h"

// Anything but bytes is copied, as another thread could change it while we parse.
static PyObject *frozen_record(PyObject *item, Py_ssize_t index) {
  if (PyBytes_Check(item)) return Py_NewRef(item);
  // A NumPy array's buffer is a record only if it is an array of bytes.
  bool is_other_array = PyArray_Check(item) && PyArray_TYPE((PyArrayObject *)item) != NPY_UINT8;
  if (PyObject_CheckBuffer(item) && !PyUnicode_Check(item) && !is_other_array) {
    return PyBytes_FromObject(item);
  }
  PyObject *type = PyType_GetName(Py_TYPE(item));
  if (type) PyErr_Format(PyExc_TypeError, "record %zd must be bytes-like, not %U", index, type);
  Py_XDECREF(type);
  return NULL;
}

bool tp_Records_acquire(tp_Records *records, PyObject *source, tp_Buffer *storage) {
  bool is_list = PyList_CheckExact(source);
  if (!is_list && PyArray_Check(source)) {
    PyArrayObject *rows = (PyArrayObject *)source;
    *records = (tp_Records){Py_NewRef(source), PyArray_DATA(rows), (size_t)PyArray_DIM(rows, 0)};
    return true;
  }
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

static PyObject *frame_records(const tp_Records *records, PyObject *const *arguments) {
  (void)arguments;
  int64_t total = 0;
  for (size_t i = 0; i < records->count; i++) {
    if (records->spans[i].size > TP_MAX_RECORD_BYTES) {
      return PyErr_Format(PyExc_ValueError, "a record of %zu bytes is past the limit of %d",
                          records->spans[i].size, TP_MAX_RECORD_BYTES);
    }
    total += (int64_t)records->spans[i].size + TP_FRAME_BYTES;
  }
  PyObject *framed = tp_py_new_array(TP_UINT8, &total, 1);
  if (framed)
    tp_write_frames(records->spans, records->count, PyArray_DATA((PyArrayObject *)framed));
  return framed;
}

// (records) -> a uint8 array of TFRecord frames
PyObject *tp_py_frame_records(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], frame_records, arguments);
}
