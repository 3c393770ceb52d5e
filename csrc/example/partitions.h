// RaggedFeature partitions. Each is checked row by row, so that no value moves between records.
#ifndef TP_EXAMPLE_PARTITIONS_H
#define TP_EXAMPLE_PARTITIONS_H

#include "example/part.h"

void tp_Part_check_partitions(tp_Part *part, const tp_Recipe *recipe);

// `before` are the parts before `part`.
void tp_write_partition_splits(const tp_OutputSpec *spec, tp_Parts before, const tp_Part *part,
                               void *data);

#endif
