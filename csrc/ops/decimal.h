// Reading a number from text, as StringToNumber does.
#ifndef TP_OPS_DECIMAL_H
#define TP_OPS_DECIMAL_H

#include "base/base.h"

// Floats and ints of 32 or 64 bits.
bool tp_can_parse_as(tp_Type type);

// Writes one value of such a type. Whitespace may surround the number. Text that is no number, or
// an int that does not fit, gives TP_BAD_RECORD.
tp_Status tp_parse_number(tp_Span text, tp_Type type, void *out);

#endif
