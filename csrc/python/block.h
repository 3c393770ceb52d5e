// RecordBlock: an immutable sequence of records that stay in the memory which they were read into.
#ifndef TP_PYTHON_BLOCK_H
#define TP_PYTHON_BLOCK_H

#include "python/glue.h"

// A block of a copy of the spans. It keeps `owner`, which must keep their bytes in place.
PyObject *tp_py_new_block(PyObject *owner, const tp_Span *spans, size_t count);

// Whether `source` is a block. If so, `records` holds it until they are released.
bool tp_Records_of_block(tp_Records *records, PyObject *source);

#endif
