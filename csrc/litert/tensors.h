// Reading and writing LiteRT's tensors.
#ifndef TP_LITERT_TENSORS_H
#define TP_LITERT_TENSORS_H

#include "litert/abi.h"
#include "ops/op.h"

// Checks that the runtime's tensors look as our mirror says, before any of them is followed.
bool tp_check_tensor_layout(const LiteContext *context, tp_Error *error);

// The tensor with that index, or NULL and an error.
LiteTensor *tp_find_tensor(const LiteContext *context, int index, tp_Error *error);

// Whether `tensor` is among the first `count` of `tensors`.
static inline bool tp_lists_tensor(const LiteInts *tensors, int count, int tensor) {
  while (count-- > 0) {
    if (tensors->data[count] == tensor) return true;
  }
  return false;
}

// Views a tensor's shape, and if `with_data` its contents, checking them against each other. The
// view may point into `storage`, which holds its strings, or an aligned copy of its numbers.
bool tp_view_tensor(const LiteTensor *tensor, bool with_data, tp_Buffer *storage, tp_Tensor *view,
                    tp_Error *error);

bool tp_has_shape(const LiteTensor *tensor, const int64_t *dims, size_t rank);
bool tp_resize_tensor(LiteContext *context, LiteTensor *tensor, const int64_t *dims, size_t rank,
                      tp_Error *error);

// Takes a tensor out of the arena, so that it can be resized while the graph runs.
void tp_make_dynamic(LiteTensor *tensor);

// How many handles a resource or variant tensor has memory for. Those past its shape are zeros.
size_t tp_handle_room(const LiteTensor *tensor);
// Gives such a tensor a shape, and zeroed memory for it.
tp_Handle *tp_reserve_handles(LiteContext *context, LiteTensor *tensor, const int64_t *dims,
                              size_t rank, tp_Error *error);

// Lays strings out as a tensor holds them, in 4 * (count + 2) + text_bytes bytes.
void tp_store_strings(const tp_Span *spans, size_t count, tp_Span source, size_t text_bytes,
                      void *to);

// Fills a string tensor and gives it a shape. `source` is as for tp_concatenate.
bool tp_write_strings(LiteContext *context, LiteTensor *tensor, const tp_Output *strings,
                      tp_Span source, tp_Error *error);

#endif
