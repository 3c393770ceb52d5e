// Fixed columns, which decode straight into their outputs.
#ifndef TP_EXAMPLE_FIXED_H
#define TP_EXAMPLE_FIXED_H

#include "example/part.h"

void tp_Part_decode_fixed(tp_Part *part, const tp_Column *column, const tp_Tile *tile);

#endif
