// The delegate route, and what the Python package asks of a delegate beyond the plug-in interface.
#ifndef TP_LITERT_DELEGATE_H
#define TP_LITERT_DELEGATE_H

#include "litert/abi.h"

// The context of the index-th subgraph that the delegate was applied to, or NULL.
LiteContext *tp_Delegate_context(const LiteDelegate *delegate, size_t index);

// For the index-th custom node that the runtime had a kernel for and we had not, its op; or NULL.
const char *tp_Delegate_runtime_op(const LiteDelegate *delegate, size_t index);

// Clears the variable tensors of every subgraph, in which fused LSTMs and RNNs keep their state.
void tp_Delegate_reset_variables(const LiteDelegate *delegate);

typedef struct {
  const char *name;
  size_t subgraph;  // as for tp_Delegate_context
  int node;
  uint64_t count;
  double seconds;
  double squared_seconds;
} tp_NodeTimes;

// Zeroes the times of every node, and starts or stops timing them.
void tp_Delegate_set_timing(LiteDelegate *delegate, bool is_on);

// The times of the delegate's nodes, newest first. Pass NULL for the first; NULL follows the last.
const tp_NodeTimes *tp_Delegate_next_times(const LiteDelegate *delegate,
                                           const tp_NodeTimes *previous);

#endif
