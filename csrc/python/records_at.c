// Records at known places in open files, read and verified in one call.
#include "python/glue.h"

#include <errno.h>

#include "base/platform.h"
#include "records/tfrecord.h"

typedef struct {
  int descriptor;
  int64_t start, size;  // of the frame
  char *record;         // the content of a new bytes object
} Place;

typedef struct {
  Py_ssize_t count;  // of the records before the first that failed
  tp_FrameFault fault;
  int error_number;
} Outcome;

static int64_t number_at(PyObject *list, Py_ssize_t index) {
  PyObject *item = PyList_GetItem(list, index);
  return item ? PyLong_AsLongLong(item) : -1;
}

// Fills `records` with unwritten bytes. Returns the largest size, or -1 with an exception set.
static int64_t list_places(PyObject *const *lists, Place *places, PyObject *records) {
  int64_t largest = 0;
  for (Py_ssize_t i = 0; i < Py_SIZE(records); i++) {
    Place place = {(int)number_at(lists[0], i), number_at(lists[1], i), number_at(lists[2], i), 0};
    if (place.descriptor < 0 || place.start < 0 || place.size < TP_FRAME_BYTES ||
        place.size > TP_MIN((int64_t)TP_MAX_RECORD_BYTES + TP_FRAME_BYTES, PY_SSIZE_T_MAX)) {
      if (!PyErr_Occurred()) PyErr_SetString(PyExc_ValueError, "a frame is out of bounds");
      return -1;
    }
    PyObject *record = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)place.size - TP_FRAME_BYTES);
    if (!record || PyList_SetItem(records, i, record) != 0) return -1;
    place.record = PyBytes_AsString(record);
    places[i] = place;
    largest = TP_MAX(largest, place.size);
  }
  return largest;
}

// Each frame passes through `scratch`, which stays in the cache while it is summed and copied.
static Outcome read_all(const Place *places, Py_ssize_t count, uint8_t *scratch) {
  const tp_FrameRules rules = {true, TP_MAX_RECORD_BYTES};
  for (Py_ssize_t i = 0; i < count; i++) {
    Place place = places[i];
    int64_t found = tp_read_at(place.descriptor, scratch, (size_t)place.size, place.start);
    if (found < 0) return (Outcome){.count = i, .error_number = errno};
    tp_Span record;
    tp_Frames frames = tp_read_frames(scratch, (size_t)found, rules, &record, 1);
    if (frames.consumed != (size_t)place.size) {
      return (Outcome){.count = i, .fault = frames.count ? TP_FRAMES_INTACT : frames.fault};
    }
    tp_copy(place.record, record.data, record.size);
  }
  return (Outcome){.count = count};
}

static PyObject *read_records(PyObject *const *lists, Place *places, PyObject *records) {
  int64_t largest = list_places(lists, places, records);
  if (largest < 0) return NULL;
  uint8_t *scratch = PyMem_Malloc((size_t)largest);
  if (!scratch) return PyErr_NoMemory();
  Py_ssize_t count = Py_SIZE(records);
  PyThreadState *thread = PyEval_SaveThread();
  Outcome outcome = read_all(places, count, scratch);
  PyEval_RestoreThread(thread);
  PyMem_Free(scratch);
  if ((errno = outcome.error_number)) return PyErr_SetFromErrno(PyExc_OSError);
  if (PyList_SetSlice(records, outcome.count, count, NULL) != 0) return NULL;
  return Py_BuildValue("Oi", records, (int)outcome.fault);
}

// (a list of descriptors, one of the frames' starts, one of their sizes)
//     -> (a list of the records before the first that is not sound or not there, its fault)
PyObject *tp_py_read_records_at(PyObject *const *arguments) {
  Py_ssize_t count = PyList_Size(arguments[0]);
  PyObject *records = count < 0 ? NULL : PyList_New(count);
  if (!records) return NULL;
  Place *places = PyMem_Calloc((size_t)count, sizeof *places);
  PyObject *result = places ? read_records(arguments, places, records) : PyErr_NoMemory();
  PyMem_Free(places);
  Py_DECREF(records);
  return result;
}
