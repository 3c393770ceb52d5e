// Laying strings end to end.
#ifndef TP_BASE_STRINGS_H
#define TP_BASE_STRINGS_H

#include "base/base.h"

uint64_t tp_total_size(const tp_Span *strings, size_t count);

// Copies the strings to `out`, which has room for exactly their `total` size. `source`, which may
// be empty, is readable memory that most of them lie in: there a short copy needs no branch.
void tp_concatenate(const tp_Span *strings, size_t count, tp_Span source, uint8_t *out,
                    size_t total);

#endif
