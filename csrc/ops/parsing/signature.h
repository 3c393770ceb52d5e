// The six parsing ops differ only in where they keep their features. A signature says where.
#ifndef TP_OPS_PARSING_SIGNATURE_H
#define TP_OPS_PARSING_SIGNATURE_H

#include "example/roles.h"
#include "ops/op.h"

// Every op orders its keys and its outputs by these groups.
enum {
  TP_GROUP_SPARSE,
  TP_GROUP_DENSE,
  TP_GROUP_RAGGED,
  TP_GROUP_LIST_SPARSE,
  TP_GROUP_LIST_DENSE,
  TP_GROUP_LIST_RAGGED,
  TP_GROUP_COUNT,
};

// The names of a group's options. Those that the op lacks are NULL; a group it lacks has no types.
typedef struct {
  const char *types;
  const char *count;
  const char *keys;
  const char *shapes;
} tp_GroupOptions;

typedef enum {
  TP_KEYS_IN_OPTIONS,
  TP_KEYS_IN_VECTORS,  // an input for each group
  TP_KEYS_IN_SCALARS,  // an input for each key
} tp_KeySource;

typedef enum {
  TP_NO_LISTS,
  TP_OPTIONAL_LISTS_IN_OPTION,  // their keys
  TP_OPTIONAL_LISTS_IN_INPUT,   // their keys, as input 1
  TP_OPTIONAL_LISTS_IN_FLAGS,   // a bool for each dense list, after the keys
} tp_OptionalLists;

typedef enum { TP_NAMES_NONE, TP_NAMES_SECOND, TP_NAMES_LAST } tp_NamesInput;

// Inputs are: the records, perhaps names or optional lists, keys, perhaps flags, defaults, and
// perhaps names.
typedef struct {
  tp_KeySource keys;
  tp_OptionalLists optional_lists;
  tp_NamesInput names;
  bool single_only;
  tp_GroupOptions groups[TP_GROUP_COUNT];
} tp_Signature;

#define TP_NO_OUTPUT SIZE_MAX

// The features of a parsing node, in the node's scratch memory.
typedef struct {
  tp_Message message;
  size_t count;
  tp_Feature *features;
  // For each output of their plan, in order: the node's output, or TP_NO_OUTPUT.
  size_t output_count;
  size_t *outputs;
} tp_NodeFeatures;

bool tp_Node_read_features(tp_Node *node, tp_NodeFeatures *result);

// The kernel of all six; `variant` is their signature.
bool tp_parse_prepare(tp_Node *node);
bool tp_parse_run(tp_Node *node);
void tp_parse_release(void *state);

static inline bool tp_is_parsing_op(const tp_Op *op) { return op && op->run == tp_parse_run; }

#endif
