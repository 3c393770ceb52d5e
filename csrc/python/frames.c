// TFRecord frames to blocks of records, and back.
#include "python/block.h"
#include "records/tfrecord.h"

// Giving up the GIL can mean milliseconds of waiting to get it back, so short work keeps it.
#define MIN_BYTES_WITHOUT_GIL (256 * 1024)
#define SPANS_AT_A_TIME 1024

static bool find_records(tp_Span data, tp_FrameRules rules, tp_Buffer *spans, tp_Frames *frames) {
  size_t consumed = 0;
  do {
    if (!tp_Buffer_reserve(spans, SPANS_AT_A_TIME, sizeof(tp_Span))) return false;
    *frames = tp_read_frames(data.data + consumed, data.size - consumed, rules,
                             (tp_Span *)spans->data + spans->count, SPANS_AT_A_TIME);
    spans->count += frames->count;
    consumed += frames->consumed;
  } while (frames->count == SPANS_AT_A_TIME);
  frames->consumed = consumed;
  return true;
}

// (bytes-like data, whether to verify records, the longest record)
//     -> (a block, bytes consumed, bytes that the next frame needs, its fault)
PyObject *tp_py_read_frames(PyObject *const *arguments) {
  tp_FrameRules rules = {arguments[1] == Py_True, PyLong_AsSize_t(arguments[2])};
  // A view keeps its source from moving.
  PyObject *view = PyErr_Occurred() ? NULL : PyMemoryView_FromObject(arguments[0]), *result = NULL;
  Py_buffer data;
  if (view && PyObject_GetBuffer(view, &data, PyBUF_SIMPLE) == 0) {
    tp_Buffer spans = {0};
    tp_Frames frames;
    PyThreadState *thread = data.len >= MIN_BYTES_WITHOUT_GIL ? PyEval_SaveThread() : NULL;
    bool ok = find_records((tp_Span){data.buf, (size_t)data.len}, rules, &spans, &frames);
    if (thread) PyEval_RestoreThread(thread);
    result = !ok ? PyErr_NoMemory()
                 : Py_BuildValue("NKKi", tp_py_new_block(view, spans.data, spans.count),
                                 (unsigned long long)frames.consumed,
                                 (unsigned long long)frames.next_bytes, (int)frames.fault);
    tp_Buffer_release(&spans);
    PyBuffer_Release(&data);
  }
  Py_XDECREF(view);
  return result;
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
