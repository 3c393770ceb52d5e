// Which outputs a feature has, and in what order. Plans, ops and Python all ask here.
#ifndef TP_EXAMPLE_ROLES_H
#define TP_EXAMPLE_ROLES_H

#include "base/base.h"

typedef enum {
  TP_ROLE_FIXED,
  TP_ROLE_PADDED,
  TP_ROLE_VALUES,
  TP_ROLE_SORTED_VALUES,
  TP_ROLE_LENGTHS,
  TP_ROLE_SPARSE_INDICES,
  TP_ROLE_SORTED_INDICES,
  TP_ROLE_DENSE_SHAPE,
  TP_ROLE_RECORD_SPLITS,
  TP_ROLE_STEP_SPLITS,
  TP_ROLE_PARTITION_SPLITS,
} tp_Role;

#define TP_MAX_ROLES (TP_MAX_RANK + 1)

// Fills `roles`, which has room for TP_MAX_ROLES, and returns their count. The feature's partitions
// must be within the limit.
size_t tp_Feature_roles(const tp_Feature *feature, tp_Role *roles);

// How many partitions have splits. As in TensorFlow, the innermost uniform ones have none, and
// become dimensions of the flat values.
size_t tp_Feature_ragged_partitions(const tp_Feature *feature);

// Each feature has one such output, and it has the feature's type.
static inline bool tp_Role_holds_values(tp_Role role) { return role <= TP_ROLE_SORTED_VALUES; }

static inline bool tp_Role_holds_splits(tp_Role role) { return role >= TP_ROLE_RECORD_SPLITS; }

#endif
