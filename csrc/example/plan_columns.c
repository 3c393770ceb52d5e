// Gathers every key that the features use into columns.
#include <stdlib.h>

#include "base/error.h"
#include "example/plan.h"

typedef struct {
  tp_Span key;
  tp_Type type;
  const tp_Feature *feature;
  const tp_Column **column;
  bool is_index;  // or a partition, rather than the values
} Use;

// Features first, then feature lists, with equal keys together.
static int compare_uses(const void *left, const void *right) {
  const Use *a = left, *b = right;
  int lists = a->feature->in_feature_list - b->feature->in_feature_list;
  return lists ? lists : tp_Span_compare(a->key, b->key);
}

static size_t list_uses(const tp_Feature *feature, tp_Recipe *recipe, Use *uses) {
  size_t count = 0;
  uses[count++] = (Use){feature->key, feature->type, feature, &recipe->column, false};
  for (size_t i = 0; i < recipe->level_count; i++) {
    const tp_Partition *partition = &feature->partitions[i];
    if (partition->kind == TP_UNIFORM_ROW_LENGTH) continue;
    uses[count++] = (Use){partition->key, TP_INT64, feature, &recipe->levels[i].column, true};
  }
  for (size_t i = 0; i < recipe->index_count; i++) {
    tp_Span key = feature->index_keys[i];
    uses[count++] = (Use){key, TP_INT64, feature, &recipe->index_columns[i], true};
  }
  return count;
}

static bool new_column(tp_Plan *plan, const Use *use, tp_Error *error) {
  tp_Column *column = &plan->columns[plan->column_count++];
  *column = (tp_Column){
      .key = {tp_Arena_copy(&plan->arena, use->key.data, use->key.size, 1), use->key.size},
      .type = use->type,
      .number = plan->column_count - 1,
      .in_list = use->feature->in_feature_list,
      .is_fixed = use->feature->layout == TP_DENSE,
  };
  if (!column->is_fixed) {
    column->values = plan->buffer_count++;
    column->packed = plan->buffer_count++;
    column->splits = plan->buffer_count++;
    if (column->in_list) column->steps = plan->buffer_count++;
  }
  return column->key.data || tp_fail_no_memory(error);
}

static bool check_shared(const tp_Column *column, const Use *use, tp_Error *error) {
  if (column->is_fixed || use->feature->layout == TP_DENSE) {
    return tp_fail_spec(error, use->key, "the key of a fixed-length feature is used twice");
  }
  return column->type == use->type ||
         tp_fail_spec(error, use->key, "the key is used both as %s and as %s",
                      tp_Type_name(column->type), tp_Type_name(use->type));
}

static bool build_key_tables(tp_Plan *plan, tp_Error *error) {
  size_t count = plan->column_count, lists = 0;
  tp_Span *keys = tp_Arena_allocate(&plan->arena, count, sizeof *keys);
  if (!keys) return tp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    keys[i] = plan->columns[i].key;
    lists += plan->columns[i].in_list;
  }
  return tp_KeyTable_build(&plan->feature_keys, keys, count - lists, &plan->arena, error) &&
         tp_KeyTable_build(&plan->list_keys, keys + count - lists, lists, &plan->arena, error);
}

bool tp_Plan_add_columns(tp_Plan *plan, const tp_Feature *features, tp_Error *error) {
  size_t most = 0, count = 0;
  for (size_t i = 0; i < plan->recipe_count; i++) {
    most += 1 + plan->recipes[i].level_count + plan->recipes[i].index_count;
  }
  Use *uses = tp_Arena_allocate(&plan->arena, most, sizeof *uses);
  plan->columns = tp_Arena_allocate(&plan->arena, most, sizeof *plan->columns);
  if (!uses || !plan->columns) return tp_fail_no_memory(error);
  for (size_t i = 0; i < plan->recipe_count; i++) {
    count += list_uses(&features[i], &plan->recipes[i], uses + count);
  }
  qsort(uses, count, sizeof *uses, compare_uses);

  for (const Use *use = uses; use < uses + count; use++) {
    bool is_new = use == uses || compare_uses(use - 1, use) != 0;
    if (is_new && !new_column(plan, use, error)) return false;
    tp_Column *column = &plan->columns[plan->column_count - 1];
    if (!is_new && !check_shared(column, use, error)) return false;
    tp_Layout layout = use->feature->layout;
    column->is_required |= column->in_list && layout == TP_PADDED && !use->feature->allow_missing;
    column->is_read |= use->is_index || layout == TP_PADDED || layout == TP_INDEXED;
    column->has_all_rows |= column->in_list || layout != TP_SPARSE;
    *use->column = column;
  }
  return build_key_tables(plan, error);
}
