// Taking a part's records through the index, the decoders and the checks.
#ifndef TP_EXAMPLE_SCAN_H
#define TP_EXAMPLE_SCAN_H

#include "example/part.h"

// Leaves any error in the part.
void tp_Part_scan(tp_Part *part);

#endif
