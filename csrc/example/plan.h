// A plan has three layers. Columns are the keys to read, each once however many features use it.
// Recipes say how a feature is checked and shaped from its columns. Output specs say how each
// tensor is measured and written.
#ifndef TP_EXAMPLE_PLAN_H
#define TP_EXAMPLE_PLAN_H

#include "example/key_table.h"
#include "example/roles.h"

// A fixed column decodes straight into its output. Any other is staged in buffers, named here by
// index. "Splits" are uint64 running totals that start with 0. A "row" is one Feature message: a
// record's, or in a feature list a step's.
typedef struct {
  tp_Span key;
  tp_Type type;
  bool in_list;
  bool is_fixed;
  bool is_required;
  size_t number;  // in the plan

  size_t width;  // fixed: values a record
  const void *defaults;
  bool empty_is_absent;
  size_t output;

  bool is_read;       // by a recipe; otherwise its ints stay packed until they are written out
  bool has_all_rows;  // otherwise records that lack the key have no row
  size_t values;
  size_t packed;  // int64: the values as varints
  size_t splits;  // of values by row
  size_t steps;   // in_list: of rows by record
} tp_Column;

// One partition of a ragged feature. Within each row it groups `inner` items into `outer` ones.
typedef struct {
  tp_PartitionKind kind;
  const tp_Column *column;
  uint64_t length;
  size_t inner;  // splits of items by row
  size_t outer;
} tp_Level;

typedef struct {
  tp_Layout layout;
  const tp_Column *column;
  size_t first_output;

  size_t width;  // TP_PADDED: values a step
  const void *padding;

  size_t level_count;
  tp_Level *levels;  // outermost first

  size_t index_count;  // TP_INDEXED
  const tp_Column **index_columns;
  const int64_t *sizes;
  bool already_sorted;
  size_t order;  // a buffer of uint64: where each sorted value is staged
} tp_Recipe;

typedef struct {
  tp_Role role;
  tp_Type type;
  const tp_Recipe *recipe;
  size_t splits;          // TP_ROLE_RECORD_SPLITS and TP_ROLE_STEP_SPLITS
  const tp_Level *level;  // TP_ROLE_PARTITION_SPLITS

  // The first `open_rank` dimensions are measured on each call. `inner_dims` follow them.
  size_t open_rank;
  size_t inner_rank;
  const int64_t *inner_dims;
  size_t inner_count;
  size_t value_size;
} tp_OutputSpec;

struct tp_Plan {
  tp_Arena arena;
  tp_Message message;
  tp_KeyTable feature_keys;
  tp_KeyTable list_keys;
  size_t buffer_count;
  size_t column_count;
  tp_Column *columns;  // in the order of the two tables' keys, as are a record's slots
  size_t recipe_count;
  tp_Recipe *recipes;
  size_t output_count;
  tp_OutputSpec *outputs;
};

// Checks one feature by itself.
bool tp_Feature_check(const tp_Feature *feature, tp_Message message, tp_Error *error);

// Makes the columns and key tables, and points the recipes and their levels at the columns.
bool tp_Plan_add_columns(tp_Plan *plan, const tp_Feature *features, tp_Error *error);

// The shape of a dense output, which needs no record to be read. Returns false for any other.
bool tp_Plan_fixed_shape(const tp_Plan *plan, size_t output, const tp_Batch *batch, int64_t *dims,
                         size_t *rank);

// The splits that say how many steps each record of a padded feature has, in units of `*unit`.
static inline size_t tp_Recipe_padded_splits(const tp_Recipe *recipe, size_t *unit) {
  *unit = recipe->column->in_list ? 1 : recipe->width;
  return recipe->column->in_list ? recipe->column->steps : recipe->column->splits;
}

static inline size_t tp_Recipe_sparse_rank(const tp_Recipe *recipe, bool single) {
  return !single + (recipe->index_count ? recipe->index_count : 1u + recipe->column->in_list);
}

#endif
