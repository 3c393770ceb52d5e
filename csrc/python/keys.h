// Keys as str objects. The records of a file share theirs, so the latest are kept.
#ifndef TP_PYTHON_KEYS_H
#define TP_PYTHON_KEYS_H

#include "python/glue.h"

#include "example/contents.h"

// As protobuf does, this refuses a key that is not UTF-8. `record` is for the error.
PyObject *tp_py_new_key(tp_Span key, int64_t record);

typedef struct {
  PyObject *text;
  tp_Span bytes;  // in `text`
} tp_KeptKey;

// The keys of a recent record, in order. Starts as zeros.
typedef struct {
  PyObject *blank;  // a dict of them, which is quicker to copy than to grow, and owns them
  tp_Buffer keys;   // of tp_KeptKey
  size_t misses;
} tp_UsualKeys;

// Whether the contents are features with just these keys.
bool tp_UsualKeys_match(const tp_UsualKeys *usual, const tp_Contents *contents);
// Takes the keys of a dict that did not match, now and then. False with an exception set.
bool tp_UsualKeys_learn(tp_UsualKeys *usual, PyObject *features);
void tp_UsualKeys_release(tp_UsualKeys *usual);

#endif
