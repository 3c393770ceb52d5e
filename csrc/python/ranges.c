// Many ranges of open files, read in one call.
#include "python/glue.h"

#include <errno.h>

#include "base/platform.h"

typedef struct {
  int descriptor;
  int64_t start, size;
} Range;

static int64_t number_at(PyObject *list, Py_ssize_t index) {
  PyObject *item = PyList_GetItem(list, index);
  return item ? PyLong_AsLongLong(item) : -1;
}

// Returns the sum of their sizes, or -1 with an exception set.
static int64_t list_ranges(PyObject *const *lists, Range *ranges, Py_ssize_t count) {
  int64_t total = 0;
  for (Py_ssize_t i = 0; i < count; i++) {
    ranges[i] =
        (Range){(int)number_at(lists[0], i), number_at(lists[1], i), number_at(lists[2], i)};
    if (ranges[i].descriptor < 0 || ranges[i].start < 0 || ranges[i].size < 0 ||
        ranges[i].size > PY_SSIZE_T_MAX - total) {
      if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "a range is out of bounds");
      return -1;
    }
    total += ranges[i].size;
  }
  return total;
}

// Returns 0 or an errno.
static int read_all(const Range *ranges, Py_ssize_t count, uint8_t *out) {
  for (const Range *range = ranges; range < ranges + count; out += range++->size) {
    int64_t found = tp_read_at(range->descriptor, out, (size_t)range->size, range->start);
    if (found < 0) return errno;
    memset(out + found, 0, (size_t)(range->size - found));
  }
  return 0;
}

// (a list of descriptors, one of starts, one of sizes) -> a uint8 array of the ranges, end to end,
// with zeros for what lies past the end of a file
PyObject *tp_py_read_ranges(PyObject *const *arguments) {
  Py_ssize_t count = PyList_Size(arguments[0]);
  if (count < 0) return NULL;
  Range *ranges = PyMem_Calloc((size_t)count, sizeof *ranges);
  if (!ranges) return PyErr_NoMemory();
  int64_t total = list_ranges(arguments, ranges, count);
  PyObject *array = total < 0 ? NULL : tp_py_new_array(TP_UINT8, &total, 1);
  if (array) {
    uint8_t *out = PyArray_DATA((PyArrayObject *)array);
    PyThreadState *thread = PyEval_SaveThread();
    int failure = read_all(ranges, count, out);
    PyEval_RestoreThread(thread);
    if (failure) {
      Py_CLEAR(array);
      errno = failure;
      PyErr_SetFromErrno(PyExc_OSError);
    }
  }
  PyMem_Free(ranges);
  return array;
}
