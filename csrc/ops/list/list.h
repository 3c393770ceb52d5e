// Lists of tensors. A list is a value: an op that changes one makes another, and both can be read.
// So that a step of a loop need not copy its list, the values of one lineage share a history, in
// which each is a version and a length.
#ifndef TP_OPS_LIST_LIST_H
#define TP_OPS_LIST_LIST_H

#include "ops/op.h"

// Dimensions of -1 are open.
typedef struct {
  size_t rank;  // or TP_ANY_RANK
  int64_t dims[TP_MAX_RANK];
} tp_PartialShape;

// As the type of a list: its items differ, and only the ops on ragged variants read them.
#define TP_RAGGED_PARTS TP_NO_TYPE

// What all items of a list have in common.
typedef struct {
  tp_Type type;
  tp_PartialShape shape;
  int64_t max_length;  // or -1
} tp_ItemSpec;

typedef struct {
  struct tp_History *history;
  const tp_ItemSpec *spec;
  size_t length;
  uint64_t version;
} tp_List;

#define TP_LIST_OP(inputs, outputs, run) {TP_OP(inputs, outputs, run), .takes_handles = true}

// Starts an empty list that may be changed. It may free any list that no tensor holds.
bool tp_List_start(tp_Node *node, const tp_ItemSpec *spec, tp_List *list);

bool tp_List_find(tp_Node *node, const tp_Handle *handle, tp_List *list);
tp_Handle tp_List_handle(const tp_List *list);

// Opens the node's first input to be read, or a new version of it to be changed.
bool tp_List_open(tp_Node *node, tp_List *list);
bool tp_List_open_to_change(tp_Node *node, tp_List *list);

// An item at an index below the length, or NULL if none was set.
const tp_Tensor *tp_List_get(const tp_List *list, size_t index);

// Copies the item in, at an index below the length. An item with no data clears its place.
bool tp_List_set(tp_Node *node, tp_List *list, size_t index, const tp_Tensor *tensor);
bool tp_List_resize(tp_Node *node, tp_List *list, int64_t length);

// Makes the list the node's first output.
bool tp_List_output(tp_Node *node, const tp_List *list);

// Reads a shape input: a vector, or -1 for any rank.
bool tp_PartialShape_read(tp_Node *node, const tp_Tensor *input, tp_PartialShape *shape);
tp_PartialShape tp_PartialShape_of(const tp_Tensor *tensor);
// Fills in what `other` knows, and fails where the two disagree.
bool tp_PartialShape_merge(tp_Node *node, tp_PartialShape *shape, const tp_PartialShape *other);
bool tp_PartialShape_is_whole(const tp_PartialShape *shape);

#endif
