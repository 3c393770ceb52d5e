// Compiles features into recipes and output specs.
#include "example/plan.h"

#include <stdlib.h>

#include "base/cpu.h"
#include "base/error.h"

static const void *copy_defaults(tp_Arena *arena, const tp_Feature *feature) {
  size_t count = feature->default_count, size = tp_Type_size(feature->type);
  // With no default this is one zero, or one empty string.
  void *copy = tp_Arena_allocate(arena, TP_MAX(count, 1), size);
  if (!copy) return NULL;
  tp_copy(copy, feature->defaults, count * size);
  for (size_t i = 0; feature->type == TP_STRING && i < count; i++) {
    tp_Span *string = (tp_Span *)copy + i;
    if (!(string->data = tp_Arena_copy(arena, string->data, string->size, 1))) return NULL;
  }
  return copy;
}

static bool start_recipe(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->layout = feature->layout;
  if (feature->layout == TP_RAGGED && feature->partition_count) {
    recipe->level_count = feature->partition_count;
    recipe->levels = tp_Arena_allocate(&plan->arena, recipe->level_count, sizeof(tp_Level));
    return recipe->levels;
  }
  if (feature->layout == TP_INDEXED) {
    recipe->index_count = feature->rank;
    recipe->index_columns = tp_Arena_allocate(&plan->arena, feature->rank, sizeof(tp_Column *));
    return recipe->index_columns;
  }
  return true;
}

static bool finish_dense(tp_Plan *plan, const tp_Feature *feature, const tp_Recipe *recipe) {
  tp_Column *column = &plan->columns[recipe->column - plan->columns];
  column->output = recipe->first_output;
  column->width = (size_t)tp_element_count(feature->shape, feature->rank);
  column->empty_is_absent = feature->empty_is_absent;
  column->is_required = feature->default_count == 0;
  return (column->defaults = copy_defaults(&plan->arena, feature));
}

static bool finish_padded(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->width = (size_t)tp_element_count(feature->shape, feature->rank);
  return (recipe->padding = copy_defaults(&plan->arena, feature));
}

static bool finish_indexed(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->already_sorted = feature->already_sorted;
  recipe->order = plan->buffer_count++;
  recipe->sizes = tp_Arena_copy(&plan->arena, feature->shape, feature->rank, sizeof(int64_t));
  return recipe->sizes;
}

static void finish_levels(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  size_t splits = recipe->column->splits;
  for (size_t i = recipe->level_count; i-- > 0;) {
    tp_Level *level = &recipe->levels[i];
    level->kind = feature->partitions[i].kind;
    level->length = (uint64_t)feature->partitions[i].length;
    level->inner = splits;
    level->outer = splits = plan->buffer_count++;
  }
}

// Fills in what needs the columns.
static bool finish_recipe(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->first_output = plan->output_count;
  if (feature->layout == TP_DENSE) return finish_dense(plan, feature, recipe);
  if (feature->layout == TP_PADDED) return finish_padded(plan, feature, recipe);
  if (feature->layout == TP_INDEXED) return finish_indexed(plan, feature, recipe);
  finish_levels(plan, feature, recipe);
  return true;
}

// Gives the output that holds a feature's values the dimensions that the feature states.
static bool shape_values(tp_Plan *plan, const tp_Feature *feature, tp_OutputSpec *spec) {
  int64_t uniform[TP_MAX_RANK];
  const int64_t *dims = feature->layout == TP_RAGGED ? uniform : feature->shape;
  size_t rank = feature->layout == TP_DENSE || feature->layout == TP_PADDED ? feature->rank : 0;
  if (feature->layout == TP_RAGGED) {
    for (size_t i = tp_Feature_ragged_partitions(feature); i < feature->partition_count; i++) {
      uniform[rank++] = feature->partitions[i].length;
    }
  }
  spec->type = feature->type;
  spec->inner_rank = rank;
  spec->inner_count = (size_t)tp_element_count(dims, rank);
  return rank == 0 || (spec->inner_dims = tp_Arena_copy(&plan->arena, dims, rank, sizeof *dims));
}

// The buffer that an output of record or step splits is written from.
static size_t splits_source(const tp_Recipe *recipe, tp_Role role) {
  if (role == TP_ROLE_RECORD_SPLITS && recipe->column->in_list) return recipe->column->steps;
  return recipe->level_count ? recipe->levels[0].outer : recipe->column->splits;
}

static bool add_outputs(tp_Plan *plan, const tp_Feature *feature, const tp_Recipe *recipe) {
  tp_Role roles[TP_MAX_ROLES];
  for (size_t i = 0, count = tp_Feature_roles(feature, roles), level = 0; i < count; i++) {
    tp_Role role = roles[i];
    bool is_matrix =
        role == TP_ROLE_PADDED || role == TP_ROLE_SPARSE_INDICES || role == TP_ROLE_SORTED_INDICES;
    tp_OutputSpec *spec = &plan->outputs[plan->output_count++];
    *spec = (tp_OutputSpec){.role = role,
                            .type = tp_Role_holds_splits(role) ? feature->splits_type : TP_INT64,
                            .recipe = recipe,
                            .splits = splits_source(recipe, role),
                            .open_rank = is_matrix ? 2 : 1,
                            .inner_count = 1};
    if (role == TP_ROLE_PARTITION_SPLITS) spec->level = &recipe->levels[level++];
    if (tp_Role_holds_values(role) && !shape_values(plan, feature, spec)) return false;
    spec->value_size = tp_Type_size(spec->type);
  }
  return true;
}

static bool compile(tp_Plan *plan, const tp_Feature *features, size_t count, tp_Error *error) {
  plan->recipe_count = count;
  plan->recipes = tp_Arena_allocate(&plan->arena, count, sizeof(tp_Recipe));
  if (!plan->recipes) return tp_fail_no_memory(error);
  size_t output_count = 0;
  for (size_t i = 0; i < count; i++) {
    if (!tp_Feature_check(&features[i], plan->message, error)) return false;
    if (!start_recipe(plan, &features[i], &plan->recipes[i])) return tp_fail_no_memory(error);
    output_count += tp_Feature_roles(&features[i], (tp_Role[TP_MAX_ROLES]){0});
  }
  if (!tp_Plan_add_columns(plan, features, error)) return false;
  plan->outputs = tp_Arena_allocate(&plan->arena, output_count, sizeof(tp_OutputSpec));
  if (!plan->outputs) return tp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    tp_Recipe *recipe = &plan->recipes[i];
    if (!finish_recipe(plan, &features[i], recipe) || !add_outputs(plan, &features[i], recipe)) {
      return tp_fail_no_memory(error);
    }
  }
  return true;
}

tp_Plan *tp_Plan_new(tp_Message message, const tp_Feature *features, size_t count,
                     tp_Error *error) {
  if (!tp_cpu_check(error)) return NULL;
  tp_Plan *plan = calloc(1, sizeof *plan);
  if (!plan) {
    tp_fail_no_memory(error);
    return NULL;
  }
  plan->message = message;
  if (compile(plan, features, count, error)) return plan;
  tp_Plan_free(plan);
  return NULL;
}

void tp_Plan_free(tp_Plan *plan) {
  if (plan) tp_Arena_clear(&plan->arena);
  free(plan);
}

size_t tp_Plan_output_count(const tp_Plan *plan) { return plan->output_count; }

size_t tp_Plan_first_output(const tp_Plan *plan, size_t feature) {
  return feature < plan->recipe_count ? plan->recipes[feature].first_output : plan->output_count;
}

bool tp_Plan_fixed_shape(const tp_Plan *plan, size_t output, const tp_Batch *batch, int64_t *dims,
                         size_t *rank) {
  const tp_OutputSpec *spec = &plan->outputs[output];
  if (spec->role != TP_ROLE_FIXED) return false;
  dims[0] = (int64_t)batch->count;
  tp_copy(dims + !batch->single, spec->inner_dims, spec->inner_rank * sizeof *dims);
  *rank = !batch->single + spec->inner_rank;
  return true;
}
