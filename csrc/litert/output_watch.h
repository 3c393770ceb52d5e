// CompiledModel has each numeric output written straight to the application's buffer. If a kernel
// then gives that tensor memory of its own, or two outputs are one tensor, the run succeeds with a
// buffer unwritten. The optimizer rewrites such graphs; this makes the others fail.
#ifndef TP_LITERT_OUTPUT_WATCH_H
#define TP_LITERT_OUTPUT_WATCH_H

#include "litert/abi.h"

// Works only within a delegate's Prepare. The main subgraph is known to be no loop's body, whose
// outputs may do as they like, so it can fail even before it is given buffers.
LiteStatus tp_watch_outputs(LiteContext *context, bool is_main);

#endif
