#include "example/roles.h"

size_t tp_Feature_ragged_partitions(const tp_Feature *feature) {
  size_t count = feature->partition_count;
  while (count && feature->partitions[count - 1].kind == TP_UNIFORM_ROW_LENGTH) count--;
  return count;
}

size_t tp_Feature_roles(const tp_Feature *feature, tp_Role *roles) {
  tp_Role *next = roles;
  switch (feature->layout) {
    case TP_DENSE:
      *next++ = TP_ROLE_FIXED;
      break;
    case TP_PADDED:
      *next++ = TP_ROLE_PADDED;
      if (feature->in_feature_list) *next++ = TP_ROLE_LENGTHS;
      break;
    case TP_SPARSE:
      *next++ = TP_ROLE_SPARSE_INDICES;
      *next++ = TP_ROLE_VALUES;
      *next++ = TP_ROLE_DENSE_SHAPE;
      break;
    case TP_INDEXED:
      *next++ = TP_ROLE_SORTED_INDICES;
      *next++ = TP_ROLE_SORTED_VALUES;
      *next++ = TP_ROLE_DENSE_SHAPE;
      break;
    case TP_RAGGED:
      *next++ = TP_ROLE_VALUES;
      *next++ = TP_ROLE_RECORD_SPLITS;
      if (feature->in_feature_list) *next++ = TP_ROLE_STEP_SPLITS;
      for (size_t i = tp_Feature_ragged_partitions(feature); i > 0; i--) {
        *next++ = TP_ROLE_PARTITION_SPLITS;
      }
  }
  return (size_t)(next - roles);
}
