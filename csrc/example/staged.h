// Staged columns, whose values wait in buffers until the size of their outputs is known.
#ifndef TP_EXAMPLE_STAGED_H
#define TP_EXAMPLE_STAGED_H

#include "example/part.h"

// Before the first tile, for each tile, and after the last. They return false for want of memory;
// a bad record only cuts the part short.
bool tp_Part_start_staging(tp_Part *part, const tp_Column *column);
void tp_Part_stage(tp_Part *part, const tp_Column *column, const tp_Tile *tile);
bool tp_Part_finish_staging(tp_Part *part, const tp_Column *column);

void tp_Part_write_values(const tp_Part *part, const tp_Column *column, void *out);

#endif
