// Reading a whole record, with no spec.
#ifndef TP_EXAMPLE_DECODER_H
#define TP_EXAMPLE_DECODER_H

#include "example/contents.h"

enum {
  TP_DECODE_STRICTLY = 1,     // refuse a field that an Example does not have, rather than skip it
  TP_DECODE_COUNTS_ONLY = 2,  // check and count the values, but keep none
};

// Replaces the `contents`, which then point into the record. `index` is for the error.
bool tp_decode_record(tp_Span record, int64_t index, unsigned flags, tp_Contents *contents,
                      tp_Error *error);

#endif
