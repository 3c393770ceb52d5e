// A custom op's options. A plain op has a FlexBuffer map. A Flex op has a FlexBuffer vector of its
// name and a serialized NodeDef. Both are read into the same tree, with every bound checked.
#ifndef TP_LITERT_OPTIONS_H
#define TP_LITERT_OPTIONS_H

#include "ops/op.h"
#include "wire/wire.h"

// Makes a map that points into `bytes` and `arena`. No bytes at all are an empty map.
bool tp_read_options(tp_Span bytes, tp_Arena *arena, tp_Value *options, tp_Error *error);

extern const char tp_fault_no_memory[];

tp_Fault tp_read_flexbuffer(tp_Span bytes, tp_Arena *arena, tp_Value *root);
tp_Fault tp_read_node_def(tp_Span bytes, tp_Arena *arena, tp_Value *attributes);

#endif
