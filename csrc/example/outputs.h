// Turning the parts' staged buffers into output tensors.
#ifndef TP_EXAMPLE_OUTPUTS_H
#define TP_EXAMPLE_OUTPUTS_H

#include "example/part.h"

// Writes the share of part `index`. `dims` are as measured. Shares do not overlap.
void tp_write_output(const tp_OutputSpec *spec, tp_Parts parts, size_t index, const int64_t *dims,
                     void *data);

#endif
