// Turning the parts' staged buffers into output tensors.
#ifndef TP_EXAMPLE_OUTPUTS_H
#define TP_EXAMPLE_OUTPUTS_H

#include "example/part.h"

// Sets the output's open dimensions, as for a batch. Returns the largest value that it must hold,
// if it is row splits, or else 0.
uint64_t tp_measure_output(const tp_OutputSpec *spec, tp_Parts parts, int64_t *dims);

// The record that does most to make the output large.
int64_t tp_largest_record(const tp_OutputSpec *spec, tp_Parts parts);

// Writes the share of part `index`. `dims` are as measured. Shares do not overlap.
void tp_write_output(const tp_OutputSpec *spec, tp_Parts parts, size_t index, const int64_t *dims,
                     void *data);

#endif
