// Making NumPy arrays. Keeping one pins no other, but for the tiny ones that share a slab.
#include "python/glue.h"

#include "base/strings.h"

#define MIN_POOLED_BYTES (4 * 1024)
#define SLAB_BYTES 1008  // NumPy recycles blocks of under 1,024
#define MAX_SLICE_BYTES 256
#define SLICE_ALIGNMENT 16

// Takes over the reference to `owner`, which holds `data`. With neither, NumPy allocates.
static PyObject *wrap(tp_Type type, const int64_t *dims, size_t rank, void *data, PyObject *owner) {
  static const uint8_t kNumpyTypes[] = {
      [TP_FLOAT32] = NPY_FLOAT32, [TP_INT32] = NPY_INT32,         [TP_UINT8] = NPY_UINT8,
      [TP_INT64] = NPY_INT64,     [TP_STRING] = NPY_OBJECT,       [TP_BOOL] = NPY_BOOL,
      [TP_INT16] = NPY_INT16,     [TP_COMPLEX64] = NPY_COMPLEX64, [TP_INT8] = NPY_INT8,
      [TP_FLOAT16] = NPY_FLOAT16, [TP_FLOAT64] = NPY_FLOAT64,     [TP_COMPLEX128] = NPY_COMPLEX128,
      [TP_UINT64] = NPY_UINT64,   [TP_UINT32] = NPY_UINT32,       [TP_UINT16] = NPY_UINT16,
  };
  static PyArray_Descr *dtypes[TP_COUNT_OF(kNumpyTypes)];
  if (!dtypes[type]) dtypes[type] = PyArray_DescrFromType(kNumpyTypes[type]);
  Py_INCREF((PyObject *)dtypes[type]);
  npy_intp shape[TP_MAX_RANK];
  for (size_t i = 0; i < rank; i++) shape[i] = (npy_intp)dims[i];
  PyObject *array = PyArray_NewFromDescr(&PyArray_Type, dtypes[type], (int)rank, shape, NULL, data,
                                         data ? NPY_ARRAY_CARRAY : 0, NULL);
  if (!array) {
    Py_XDECREF(owner);
  } else if (owner && PyArray_SetBaseObject((PyArrayObject *)array, owner) != 0) {
    Py_CLEAR(array);
  }
  return array;
}

PyObject *tp_py_new_array(tp_Type type, const int64_t *dims, size_t rank) {
  size_t bytes = (size_t)tp_element_count(dims, rank) * tp_Type_size(type);
  if (type == TP_STRING || bytes < MIN_POOLED_BYTES) return wrap(type, dims, rank, NULL, NULL);
  void *data;
  PyObject *owner = tp_py_take_pooled(bytes, &data);
  return owner ? wrap(type, dims, rank, data, owner) : NULL;
}

PyObject *tp_Slab_new_array(tp_Slab *slab, const tp_Output *like) {
  size_t bytes = like->count * tp_Type_size(like->type);
  if (!slab || like->type == TP_STRING || bytes > MAX_SLICE_BYTES) {
    return tp_py_new_array(like->type, like->dims, like->rank);
  }
  if (bytes >= slab->left) {
    tp_Slab_release(slab);
    if (!(slab->owner = wrap(TP_UINT8, &(int64_t){SLAB_BYTES}, 1, NULL, NULL))) return NULL;
    slab->left = SLAB_BYTES;
  }
  char *data = PyArray_BYTES((PyArrayObject *)slab->owner) + SLAB_BYTES - slab->left;
  slab->left -= (bytes + SLICE_ALIGNMENT - 1) / SLICE_ALIGNMENT * SLICE_ALIGNMENT;
  return wrap(like->type, like->dims, like->rank, data, Py_NewRef(slab->owner));
}

void tp_Slab_release(tp_Slab *slab) {
  Py_CLEAR(slab->owner);
  slab->left = 0;
}

PyObject *tp_py_new_buffer(PyObject *const *arguments) {
  int64_t size = PyLong_AsSsize_t(arguments[0]);
  return size == -1 && PyErr_Occurred() ? NULL : tp_py_new_array(TP_UINT8, &size, 1);
}

PyObject *tp_Slab_copy_tensor(tp_Slab *slab, const tp_Output *tensor) {
  PyObject *array = tp_Slab_new_array(slab, tensor);
  if (!array) return NULL;
  void *data = PyArray_DATA((PyArrayObject *)array);
  if (tensor->type != TP_STRING) {
    tp_copy(data, tensor->data, tensor->count * tp_Type_size(tensor->type));
  } else if (!tp_py_fill_bytes(data, tensor->data, tensor->count)) {
    Py_CLEAR(array);
  }
  return array;
}

static PyObject *new_shape(const tp_Output *tensor) {
  PyObject *shape = PyTuple_New((Py_ssize_t)tensor->rank);
  for (size_t i = 0; shape && i < tensor->rank; i++) {
    PyObject *size = PyLong_FromLongLong(tensor->dims[i]);
    if (!size || PyTuple_SetItem(shape, (Py_ssize_t)i, size) != 0) Py_CLEAR(shape);
  }
  return shape;
}

bool tp_py_pack_strings(const tp_Output *strings, PyObject **shape, PyObject **offsets,
                        PyObject **bytes) {
  const tp_Span *spans = strings->data;
  if (!(*offsets = tp_py_new_array(TP_INT64, &(int64_t){(int64_t)strings->count + 1}, 1)))
    return false;
  int64_t *ends = PyArray_DATA((PyArrayObject *)*offsets), total = *ends++ = 0;
  for (size_t i = 0; i < strings->count; i++) ends[i] = total += (int64_t)spans[i].size;
  if (!(*bytes = tp_py_new_array(TP_UINT8, &total, 1))) return false;
  uint8_t *out = PyArray_DATA((PyArrayObject *)*bytes);
  tp_concatenate(spans, strings->count, (tp_Span){0}, out, (size_t)total);
  return (*shape = new_shape(strings));
}
