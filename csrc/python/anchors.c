// Python gives an arena of small objects back to the system once it is empty, so each large batch
// of strings would fault its pages in again. An object of ours among every so many keeps them.
#include "python/glue.h"

#define STRINGS_PER_ANCHOR 8192
#define ANCHORS 32
#define ANCHOR_BYTES 48  // as a short bytes object has

PyObject *tp_py_anchored_bytes(tp_Span string) {
  static void *anchors[ANCHORS];
  static size_t made;
  if (TP_UNLIKELY(++made % STRINGS_PER_ANCHOR == 0)) {
    void **oldest = &anchors[made / STRINGS_PER_ANCHOR % ANCHORS];
    void *anchor = PyObject_Malloc(ANCHOR_BYTES);
    PyObject_Free(*oldest);
    *oldest = anchor;
  }
  return tp_py_bytes(string);
}
