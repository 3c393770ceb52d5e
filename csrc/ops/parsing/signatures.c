// The inputs and attributes of TensorFlow's parsing ops, as tf.raw_ops documents them.
#include "ops/parsing/signature.h"

#define PARSE_OP(name, ...)                                                             \
  static const tp_Signature k##name = {__VA_ARGS__};                                    \
  const tp_Op tp_op_##name = {TP_OP(TP_ANY_COUNT, TP_ANY_COUNT, tp_parse_run),          \
                              .prepare = tp_parse_prepare, .release = tp_parse_release, \
                              .variant = &k##name}

// clang-format off
PARSE_OP(ParseExample,
  .keys = TP_KEYS_IN_SCALARS, .names = TP_NAMES_SECOND,
  .groups = {
    [TP_GROUP_SPARSE] = {"sparse_types", "Nsparse", NULL, NULL},
    [TP_GROUP_DENSE] = {"Tdense", "Ndense", NULL, "dense_shapes"},
  });

PARSE_OP(ParseExampleV2,
  .keys = TP_KEYS_IN_VECTORS, .names = TP_NAMES_SECOND,
  .groups = {
    [TP_GROUP_SPARSE] = {"sparse_types", "num_sparse", NULL, NULL},
    [TP_GROUP_DENSE] = {"Tdense", NULL, NULL, "dense_shapes"},
    [TP_GROUP_RAGGED] = {"ragged_value_types", NULL, NULL, NULL},
  });

PARSE_OP(ParseSingleExample,
  .keys = TP_KEYS_IN_OPTIONS, .single_only = true,
  .groups = {
    [TP_GROUP_SPARSE] = {"sparse_types", "num_sparse", "sparse_keys", NULL},
    [TP_GROUP_DENSE] = {"Tdense", NULL, "dense_keys", "dense_shapes"},
  });

#define SEQUENCE_GROUPS                                                                           \
  [TP_GROUP_SPARSE] = {"context_sparse_types", "Ncontext_sparse", "context_sparse_keys", NULL},   \
  [TP_GROUP_DENSE] =                                                                              \
    {"Tcontext_dense", "Ncontext_dense", "context_dense_keys", "context_dense_shapes"},           \
  [TP_GROUP_LIST_SPARSE] =                                                                        \
    {"feature_list_sparse_types", "Nfeature_list_sparse", "feature_list_sparse_keys", NULL},      \
  [TP_GROUP_LIST_DENSE] =                                                                         \
    {"feature_list_dense_types", "Nfeature_list_dense", "feature_list_dense_keys",                \
     "feature_list_dense_shapes"}

PARSE_OP(ParseSequenceExample,
  .keys = TP_KEYS_IN_OPTIONS, .optional_lists = TP_OPTIONAL_LISTS_IN_OPTION,
  .names = TP_NAMES_SECOND, .groups = {SEQUENCE_GROUPS});

PARSE_OP(ParseSequenceExampleV2,
  .keys = TP_KEYS_IN_VECTORS, .optional_lists = TP_OPTIONAL_LISTS_IN_FLAGS,
  .names = TP_NAMES_SECOND,
  .groups = {
    SEQUENCE_GROUPS,
    [TP_GROUP_RAGGED] = {"context_ragged_value_types", NULL, NULL, NULL},
    [TP_GROUP_LIST_RAGGED] = {"feature_list_ragged_value_types", NULL, NULL, NULL},
  });

PARSE_OP(ParseSingleSequenceExample,
  .keys = TP_KEYS_IN_SCALARS, .optional_lists = TP_OPTIONAL_LISTS_IN_INPUT,
  .names = TP_NAMES_LAST, .single_only = true, .groups = {SEQUENCE_GROUPS});
