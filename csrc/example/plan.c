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

static tp_OutputSpec *add_output(tp_Plan *plan, const tp_Recipe *recipe, tp_Role role,
                                 tp_Type type) {
  tp_OutputSpec *spec = &plan->outputs[plan->output_count++];
  size_t open_rank =
      role == TP_ROLE_PADDED || role == TP_ROLE_SPARSE_INDICES || role == TP_ROLE_INDEXED_INDICES
          ? 2
          : 1;
  *spec = (tp_OutputSpec){
      .role = role, .type = type, .recipe = recipe, .open_rank = open_rank, .inner_count = 1};
  return spec;
}

static bool set_inner_dims(tp_Plan *plan, tp_OutputSpec *spec, const int64_t *dims, size_t rank) {
  spec->inner_rank = rank;
  spec->inner_count = (size_t)tp_element_count(dims, rank);
  return rank == 0 || (spec->inner_dims = tp_Arena_copy(&plan->arena, dims, rank, sizeof *dims));
}

static bool add_dense(tp_Plan *plan, const tp_Feature *feature, const tp_Recipe *recipe) {
  tp_Column *column = &plan->columns[recipe->column - plan->columns];
  column->output = plan->output_count;
  column->width = (size_t)tp_element_count(feature->shape, feature->rank);
  column->is_required = feature->default_count == 0;
  column->defaults = copy_defaults(&plan->arena, feature);
  tp_OutputSpec *spec = add_output(plan, recipe, TP_ROLE_FIXED, feature->type);
  return column->defaults && set_inner_dims(plan, spec, feature->shape, feature->rank);
}

static bool add_padded(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->width = (size_t)tp_element_count(feature->shape, feature->rank);
  recipe->padding = copy_defaults(&plan->arena, feature);
  tp_OutputSpec *spec = add_output(plan, recipe, TP_ROLE_PADDED, feature->type);
  if (feature->in_feature_list) add_output(plan, recipe, TP_ROLE_LENGTHS, TP_INT64);
  return recipe->padding && set_inner_dims(plan, spec, feature->shape, feature->rank);
}

static bool add_sparse(tp_Plan *plan, const tp_Feature *feature, const tp_Recipe *recipe) {
  bool is_indexed = feature->layout == TP_INDEXED;
  add_output(plan, recipe, is_indexed ? TP_ROLE_INDEXED_INDICES : TP_ROLE_SPARSE_INDICES, TP_INT64);
  add_output(plan, recipe, is_indexed ? TP_ROLE_INDEXED_VALUES : TP_ROLE_VALUES, feature->type);
  add_output(plan, recipe, TP_ROLE_SPARSE_SHAPE, TP_INT64);
  return true;
}

static bool add_indexed(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->already_sorted = feature->already_sorted;
  recipe->order = plan->buffer_count++;
  recipe->sizes = tp_Arena_copy(&plan->arena, feature->shape, feature->rank, sizeof(int64_t));
  return recipe->sizes && add_sparse(plan, feature, recipe);
}

static bool add_ragged(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  // As in TensorFlow, innermost uniform partitions become dimensions of the flat values.
  size_t splits = recipe->column->splits, ragged_count = recipe->level_count;
  int64_t uniform[TP_MAX_RANK];
  for (size_t i = recipe->level_count; i-- > 0;) {
    tp_Level *level = &recipe->levels[i];
    level->kind = feature->partitions[i].kind;
    level->length = (uint64_t)(uniform[i] = feature->partitions[i].length);
    level->inner = splits;
    level->outer = splits = plan->buffer_count++;
    if (level->kind == TP_UNIFORM_ROW_LENGTH && ragged_count == i + 1) ragged_count = i;
  }
  tp_OutputSpec *values = add_output(plan, recipe, TP_ROLE_VALUES, feature->type);
  if (feature->in_feature_list) {
    add_output(plan, recipe, TP_ROLE_SPLITS, feature->splits_type)->splits = recipe->column->steps;
  }
  add_output(plan, recipe, TP_ROLE_SPLITS, feature->splits_type)->splits = splits;
  for (size_t i = 0; i < ragged_count; i++) {
    add_output(plan, recipe, TP_ROLE_LEVEL_SPLITS, feature->splits_type)->level =
        &recipe->levels[i];
  }
  return set_inner_dims(plan, values, uniform + ragged_count, recipe->level_count - ragged_count);
}

static bool add_outputs(tp_Plan *plan, const tp_Feature *feature, tp_Recipe *recipe) {
  recipe->first_output = plan->output_count;
  switch (feature->layout) {
    case TP_DENSE:
      return add_dense(plan, feature, recipe);
    case TP_PADDED:
      return add_padded(plan, feature, recipe);
    case TP_SPARSE:
      return add_sparse(plan, feature, recipe);
    case TP_INDEXED:
      return add_indexed(plan, feature, recipe);
    default:
      return add_ragged(plan, feature, recipe);
  }
}

static bool compile(tp_Plan *plan, const tp_Feature *features, size_t count, tp_Error *error) {
  plan->recipe_count = count;
  plan->recipes = tp_Arena_allocate(&plan->arena, count, sizeof(tp_Recipe));
  if (!plan->recipes) return tp_fail_no_memory(error);
  size_t most_outputs = 0;
  for (size_t i = 0; i < count; i++) {
    if (!tp_Feature_check(&features[i], plan->message, error)) return false;
    if (!start_recipe(plan, &features[i], &plan->recipes[i])) return tp_fail_no_memory(error);
    most_outputs += features[i].layout == TP_DENSE ? 1 : 3 + plan->recipes[i].level_count;
  }
  if (!tp_Plan_add_columns(plan, features, error)) return false;
  plan->outputs = tp_Arena_allocate(&plan->arena, most_outputs, sizeof(tp_OutputSpec));
  if (!plan->outputs) return tp_fail_no_memory(error);
  for (size_t i = 0; i < count; i++) {
    if (!add_outputs(plan, &features[i], &plan->recipes[i])) return tp_fail_no_memory(error);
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
