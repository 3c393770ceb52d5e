// Where an interpreter keeps its tables and lists, which nodes in several subgraphs use. They are
// apart from the runtime's own resources, so those of its builtin HASHTABLE never meet ours.
#ifndef TP_LITERT_STORE_H
#define TP_LITERT_STORE_H

#include "litert/abi.h"
#include "ops/op.h"

typedef struct tp_Store tp_Store;

// The store of the context's interpreter, which lasts until all who joined it have left.
tp_Store *tp_Store_join(LiteContext *context, tp_Error *error);
void tp_Store_leave(tp_Store *store, LiteContext *context);

// These are tp_Host's.
tp_Shared *tp_Store_shared(tp_Store *store, tp_Type type);
size_t tp_Store_visit_lists(const tp_Store *store, tp_HandleVisitor *visit, void *argument);

#endif
