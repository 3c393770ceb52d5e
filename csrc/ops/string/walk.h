// Visits a tensor's elements in another order, or some of them several times.
#ifndef TP_OPS_STRING_WALK_H
#define TP_OPS_STRING_WALK_H

#include "base/base.h"

typedef struct {
  size_t rank;
  int64_t dims[TP_MAX_RANK];
  size_t strides[TP_MAX_RANK];
} tp_Walk;

static inline void tp_Walk_add(tp_Walk *walk, int64_t size, size_t stride) {
  walk->dims[walk->rank] = size;
  walk->strides[walk->rank++] = stride;
}

// The element at a step of the walk, whose last dimension moves fastest.
static inline size_t tp_Walk_element(const tp_Walk *walk, size_t step) {
  size_t element = 0;
  for (size_t i = walk->rank; i-- > 1; step /= (size_t)walk->dims[i]) {
    element += step % (size_t)walk->dims[i] * walk->strides[i];
  }
  return walk->rank ? element + step * walk->strides[0] : 0;
}

// How far apart neighbours along an axis are.
static inline size_t tp_axis_stride(const int *dims, size_t rank, size_t axis) {
  size_t stride = 1;
  while (++axis < rank) stride *= (size_t)dims[axis];
  return stride;
}

#endif
