// Turning the parts' staged buffers into output tensors.
#ifndef TP_EXAMPLE_OUTPUTS_H
#define TP_EXAMPLE_OUTPUTS_H

#include "example/part.h"

// Scanned parts, in record order.
typedef struct {
  const tp_Part *parts;
  size_t count;
} tp_Parts;

// The rows of a splits buffer that `parts` hold between them.
uint64_t tp_Parts_rows(tp_Parts parts, size_t splits);
// The sum of their splits' last entries.
uint64_t tp_Parts_total(tp_Parts parts, size_t splits);

// Sets the output's open dimensions, as for a batch. Returns the largest value that it must hold,
// if it is row splits, or else 0.
uint64_t tp_measure_output(const tp_OutputSpec *spec, tp_Parts parts, int64_t *dims);

// The record that does most to make the output large.
int64_t tp_largest_record(const tp_OutputSpec *spec, tp_Parts parts);

// Writes the share of part `index`. `dims` are as measured. Shares do not overlap.
void tp_write_output(const tp_OutputSpec *spec, tp_Parts parts, size_t index, const int64_t *dims,
                     void *data);

// The roles that other files write. `before` are the parts before `part`.
void tp_write_level_splits(const tp_OutputSpec *spec, tp_Parts before, const tp_Part *part,
                           void *data);
void tp_write_indexed_indices(const tp_Recipe *recipe, const tp_Part *part, int64_t *out);
void tp_write_indexed_values(const tp_Recipe *recipe, const tp_Part *part, uint8_t *out);

#endif
