// Giving the outputs of a call their shapes, within the limit on their size.
#ifndef TP_EXAMPLE_MEASURE_H
#define TP_EXAMPLE_MEASURE_H

#include "example/part.h"

typedef struct {
  tp_Output *outputs;
  int64_t **dims;  // of each output, as for a batch
  uint64_t input_bytes;
  uint64_t output_bytes;  // so far
} tp_Sizes;

// Measures the fixed outputs, or once the parts are scanned the others, and clears their `data`.
bool tp_measure_outputs(tp_Parts parts, bool fixed, tp_Sizes *sizes, tp_Error *error);

#endif
