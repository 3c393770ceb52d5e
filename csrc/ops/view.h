// Some of an array's elements, seen as an array of another shape. A slice, a transposition and a
// broadcast are each one view.
#ifndef TP_OPS_VIEW_H
#define TP_OPS_VIEW_H

#include "ops/op.h"

// Places are counted in elements.
typedef struct {
  size_t rank;
  int64_t first;
  int64_t dims[2 * TP_MAX_RANK];
  int64_t strides[2 * TP_MAX_RANK];
} tp_View;

// A whole array, whose dimensions have been checked as a tensor's are.
void tp_View_whole(tp_View *view, const int64_t *dims, size_t rank);
void tp_View_of(tp_View *view, const tp_Tensor *tensor);

static inline void tp_View_add(tp_View *view, int64_t size, int64_t stride) {
  view->dims[view->rank] = size;
  view->strides[view->rank++] = stride;
}

// Copies between the viewed elements of `array` and the same elements laid end to end.
void tp_View_read(const tp_View *view, const void *array, size_t size, void *packed);
void tp_View_write(const tp_View *view, void *array, size_t size, const void *packed);

// The shape that all the node's inputs broadcast to.
bool tp_Node_broadcast_shape(tp_Node *node, int64_t *dims, size_t *rank);
bool tp_View_broadcast(tp_Node *node, tp_View *view, const tp_Tensor *tensor, const int64_t *dims,
                       size_t rank);

// A tensor's elements in the shape of an output that has been made. `step` is 0 if one element
// stands for them all, and otherwise 1.
const void *tp_Node_broadcast(tp_Node *node, const tp_Tensor *tensor, const int64_t *dims,
                              size_t rank, size_t *step);

#endif
