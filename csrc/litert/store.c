// Subgraphs share nothing that a kernel can reach but their interpreter's external contexts. The
// store takes the place of gemmlowp's, which LiteRT still reserves and no longer uses.
#include "litert/store.h"

#include <stdlib.h>

#include "litert/tensors.h"

struct tp_Store {
  LiteExternalContext external;  // first, so that it leads to the rest
  size_t members;
  tp_Buffer contexts;  // subgraphs are freed only with their interpreter
  tp_Shared tables, lists;
};

// Nothing depends on the number of threads. This function's address tells a store from a stranger.
static LiteStatus refresh(LiteContext *context) {
  (void)context;
  return kLiteOk;
}

static bool note_context(tp_Store *store, LiteContext *context) {
  LiteContext **contexts = store->contexts.data;
  size_t count = store->contexts.count;
  // A subgraph's nodes are made one after another, and a repeat would only be visited twice.
  return (count && contexts[count - 1] == context) ||
         tp_Buffer_append(&store->contexts, &context, 1, sizeof context);
}

tp_Store *tp_Store_join(LiteContext *context, tp_Error *error) {
  tp_Store *store = (tp_Store *)context->GetExternalContext(context, kLiteGemmLowpContext);
  if (store && store->external.Refresh != refresh) {
    tp_fail_spec(error, TP_NO_KEY,
                 "tables and lists need the interpreter's gemmlowp context, which is taken");
    return NULL;
  }
  if (!store && (store = calloc(1, sizeof *store))) {
    store->external = (LiteExternalContext){kLiteGemmLowpContext, refresh};
    context->SetExternalContext(context, kLiteGemmLowpContext, &store->external);
  }
  if (store) {
    store->members++;
    if (note_context(store, context)) return store;
    tp_Store_leave(store, context);
  }
  tp_fail_no_memory(error);
  return NULL;
}

void tp_Store_leave(tp_Store *store, LiteContext *context) {
  if (--store->members > 0) return;
  context->SetExternalContext(context, kLiteGemmLowpContext, NULL);
  if (store->tables.state) store->tables.release(store->tables.state);
  if (store->lists.state) store->lists.release(store->lists.state);
  tp_Buffer_release(&store->contexts);
  free(store);
}

tp_Shared *tp_Store_shared(tp_Store *store, tp_Type type) {
  return type == TP_RESOURCE ? &store->tables : &store->lists;
}

size_t tp_Store_visit_lists(const tp_Store *store, tp_HandleVisitor *visit, void *argument) {
  size_t total = 0;
  for (size_t i = 0; i < store->contexts.count; i++) {
    const LiteContext *context = ((LiteContext **)store->contexts.data)[i];
    for (size_t j = 0; j < context->tensors_size; j++) {
      const LiteTensor *tensor = &context->tensors[j];
      size_t count = tensor->type == TP_VARIANT ? tp_handle_room(tensor) : 0;
      for (size_t k = 0; k < count; k++) visit(argument, ((const tp_Handle *)tensor->data)[k]);
      total += 1 + count;
    }
  }
  return total;
}
