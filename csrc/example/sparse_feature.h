// SparseFeature: values whose indices are stored under other keys. They are checked record by
// record, and sorted stably within each.
#ifndef TP_EXAMPLE_SPARSE_FEATURE_H
#define TP_EXAMPLE_SPARSE_FEATURE_H

#include "example/part.h"

void tp_Part_sort_sparse_feature(tp_Part *part, const tp_Recipe *recipe);
void tp_write_sorted_indices(const tp_Recipe *recipe, const tp_Part *part, int64_t *out);
void tp_write_sorted_values(const tp_Recipe *recipe, const tp_Part *part, uint8_t *out);

#endif
