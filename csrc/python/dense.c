// Sparse and ragged values as dense arrays and as lists. Users can make such tensors, so every
// index is checked.
#include "python/glue.h"

// Moves items from one array to another of the same type.
typedef struct {
  uint8_t *to;
  const uint8_t *from;
  size_t item_size;
  bool are_objects;
} Mover;

static bool start_moving(Mover *mover, PyObject *to, PyObject *from) {
  PyArrayObject *target = (PyArrayObject *)to, *source = (PyArrayObject *)from;
  bool ok = PyArray_Check(to) && PyArray_Check(from) && PyArray_ISCARRAY(target) &&
            PyArray_IS_C_CONTIGUOUS(source) && PyArray_NDIM(source) > 0 &&
            PyArray_EquivArrTypes(target, source) &&
            (PyArray_ISNUMBER(source) || PyArray_ISSTRING(source) || PyArray_ISOBJECT(source));
  if (!ok) return PyErr_Format(PyExc_TypeError, "expected an array of numbers or strings");
  *mover = (Mover){PyArray_DATA(target), PyArray_DATA(source), (size_t)PyArray_ITEMSIZE(source),
                   PyArray_ISOBJECT(source)};
  return true;
}

TP_INLINE void move(Mover mover, size_t to, size_t from, size_t count) {
  if (!mover.are_objects) {
    tp_copy(mover.to + to * mover.item_size, mover.from + from * mover.item_size,
            count * mover.item_size);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    PyObject **place = (PyObject **)mover.to + to + i, *filler = *place;
    *place = ((PyObject **)mover.from)[from + i];
    Py_XINCREF(*place);
    Py_XDECREF(filler);
  }
}

TP_INLINE PyObject *scatter(Mover mover, const int64_t *indices, size_t count, const npy_intp *dims,
                            size_t rank) {
  bool is_in_order = true;
  for (size_t i = 0, next = 0; i < count; i++) {
    size_t place = 0;
    for (size_t d = 0; d < rank; d++, indices++) {
      if (TP_UNLIKELY((uint64_t)*indices >= (uint64_t)dims[d])) {
        return PyErr_Format(PyExc_ValueError, "the index of value %zu is outside the shape", i);
      }
      place = place * (size_t)dims[d] + (size_t)*indices;
    }
    is_in_order &= place >= next;
    next = place + 1;
    move(mover, place, i, 1);
  }
  return PyBool_FromLong(is_in_order);
}

// (dense, indices, values) -> whether the indices rise
PyObject *tp_py_scatter(PyObject *const *arguments) {
  PyArrayObject *const *arrays = (PyArrayObject *const *)arguments;
  Mover mover;
  if (!start_moving(&mover, arguments[0], arguments[2])) return NULL;
  size_t count = (size_t)PyArray_SIZE(arrays[2]), rank = (size_t)PyArray_NDIM(arrays[0]);
  if (tp_py_plain_type(arguments[1]) != TP_INT64 ||
      (uint64_t)PyArray_SIZE(arrays[1]) != (uint64_t)count * rank || (rank == 0 && count > 1)) {
    return PyErr_Format(PyExc_ValueError, "expected an index of rank %zu for each value", rank);
  }
  const int64_t *indices = PyArray_DATA(arrays[1]);
  const npy_intp *dims = PyArray_DIMS(arrays[0]);
  // Constants make the usual cases several times faster.
  if (rank == 2 && !mover.are_objects && mover.item_size == 4) {
    return scatter((Mover){mover.to, mover.from, 4, false}, indices, count, dims, 2);
  }
  if (rank == 2 && !mover.are_objects && mover.item_size == 8) {
    return scatter((Mover){mover.to, mover.from, 8, false}, indices, count, dims, 2);
  }
  return scatter(mover, indices, count, dims, rank);
}

typedef struct {
  Mover mover;
  const npy_intp *dims;  // of the dense array
  size_t level_count;
  const int64_t *levels[NPY_MAXDIMS];
  size_t width;  // items in one value
} Padder;

// Copies `count` rows of a level, from `first` on, to the dense array's `place` at that depth.
static void pad(const Padder *padder, size_t level, size_t first, size_t count, size_t place) {
  const int64_t *splits = padder->levels[level] + first;
  size_t room = (size_t)padder->dims[level + 1], width = padder->width;
  for (size_t i = 0; i < count; i++) {
    size_t start = (size_t)splits[i], kept = TP_MIN((size_t)splits[i + 1] - start, room);
    if (level + 1 < padder->level_count) {
      pad(padder, level + 1, start, kept, (place + i) * room);
    } else {
      move(padder->mover, (place + i) * room * width, start * width, kept * width);
    }
  }
}

// (dense, a list of row splits, values) -> None
PyObject *tp_py_pad_rows(PyObject *const *arguments) {
  PyArrayObject *dense = (PyArrayObject *)arguments[0], *values = (PyArrayObject *)arguments[2];
  Py_ssize_t levels = PyList_Size(arguments[1]);
  Padder padder = {.level_count = (size_t)levels, .width = 1};
  if (levels < 0 || !start_moving(&padder.mover, arguments[0], arguments[2])) return NULL;
  padder.dims = PyArray_DIMS(dense);
  bool fits = levels > 0 && PyArray_NDIM(dense) == levels + PyArray_NDIM(values);
  for (int d = 1; fits && d < PyArray_NDIM(values); d++) {
    fits = padder.dims[levels + d] == PyArray_DIM(values, d);
    padder.width *= (size_t)PyArray_DIM(values, d);
  }
  if (!fits) return PyErr_Format(PyExc_ValueError, "the values do not fit the shape");
  size_t rows = (size_t)PyArray_DIM(values, 0);
  for (Py_ssize_t i = levels; i-- > 0;) {
    padder.levels[i] = tp_py_read_splits(PyList_GetItem(arguments[1], i), rows, &rows);
    if (!padder.levels[i]) return NULL;
  }
  pad(&padder, 0, 0, TP_MIN(rows, (size_t)padder.dims[0]), 0);
  return Py_NewRef(Py_None);
}

// `items` is a list to slice if the values are of no type that is read directly.
static PyObject *new_row(const void *values, tp_Type type, PyObject *items, Py_ssize_t start,
                         Py_ssize_t end) {
  if (items) return PyList_GetSlice(items, start, end);
  PyObject *row = PyList_New(end - start);
  for (Py_ssize_t i = start; row && i < end; i++) {
    PyObject *item = type == TP_INT64 ? PyLong_FromLongLong(((const int64_t *)values)[i])
                                      : PyFloat_FromDouble(((const float *)values)[i]);
    if (!item || PyList_SetItem(row, i - start, item) != 0) Py_CLEAR(row);
  }
  return row;
}

// (values, row splits) -> a list for each row
PyObject *tp_py_split_rows(PyObject *const *arguments) {
  PyArrayObject *values = (PyArrayObject *)arguments[0];
  if (!PyArray_Check(arguments[0]) || PyArray_NDIM(values) == 0) {
    return PyErr_Format(PyExc_TypeError, "expected an array of values");
  }
  size_t count;
  const int64_t *splits = tp_py_read_splits(arguments[1], (size_t)PyArray_DIM(values, 0), &count);
  if (!splits) return NULL;
  tp_Type type = PyArray_NDIM(values) == 1 ? tp_py_plain_type(arguments[0]) : TP_NO_TYPE;
  PyObject *items = NULL;
  if (type != TP_INT64 && type != TP_FLOAT32 && !(items = PyArray_ToList(values))) return NULL;
  PyObject *rows = PyList_New((Py_ssize_t)count);
  // New lists would set off the collector again and again, and they hold no cycle.
  int was_collecting = PyGC_Disable();
  for (size_t i = 0; rows && i < count; i++) {
    PyObject *row = new_row(PyArray_DATA(values), type, items, (Py_ssize_t)splits[i],
                            (Py_ssize_t)splits[i + 1]);
    if (!row || PyList_SetItem(rows, (Py_ssize_t)i, row) != 0) Py_CLEAR(rows);
  }
  if (was_collecting) PyGC_Enable();
  Py_XDECREF(items);
  return rows;
}
