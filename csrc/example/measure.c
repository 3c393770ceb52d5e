#include "example/measure.h"

// Sets the open dimensions. Returns the largest value that the output holds if it is row splits.
TP_INLINE uint64_t measure_dims(const tp_OutputSpec *spec, tp_Parts parts, int64_t *dims) {
  const tp_Recipe *recipe = spec->recipe;
  size_t unit;
  switch (spec->role) {
    case TP_ROLE_PADDED:
      dims[1] = (int64_t)tp_Parts_longest_row(parts, tp_Recipe_padded_splits(recipe, &unit));
      dims[1] /= (int64_t)unit;
      __attribute__((fallthrough));
    case TP_ROLE_FIXED:
    case TP_ROLE_LENGTHS:
      dims[0] = (int64_t)tp_Parts_records(parts);
      return 0;
    case TP_ROLE_SPARSE_INDICES:
    case TP_ROLE_SORTED_INDICES:
      dims[1] = (int64_t)tp_Recipe_sparse_rank(recipe, parts.parts->single);
      __attribute__((fallthrough));
    case TP_ROLE_VALUES:
    case TP_ROLE_SORTED_VALUES:
      dims[0] = (int64_t)tp_Parts_total(parts, recipe->column->splits);
      if (spec->inner_rank) dims[0] /= (int64_t)spec->inner_count;
      return 0;
    case TP_ROLE_DENSE_SHAPE:
      dims[0] = (int64_t)tp_Recipe_sparse_rank(recipe, parts.parts->single);
      return 0;
    case TP_ROLE_RECORD_SPLITS:
    case TP_ROLE_STEP_SPLITS:
      dims[0] = (int64_t)tp_Parts_rows(parts, spec->splits) + 1;
      return tp_Parts_total(parts, spec->splits);
    default:
      dims[0] = (int64_t)tp_Parts_total(parts, spec->level->outer) + 1;
      return tp_Parts_total(parts, spec->level->inner);
  }
}

// The record that does most to make the output large.
static TP_COLD int64_t largest_record(const tp_OutputSpec *spec, tp_Parts parts) {
  const tp_Column *column = spec->recipe->column;
  if (column->is_fixed) return TP_NO_RECORD;
  size_t unit, buffer = tp_Role_holds_splits(spec->role) ? spec->splits : column->splits;
  if (spec->role == TP_ROLE_PADDED) buffer = tp_Recipe_padded_splits(spec->recipe, &unit);
  if (spec->role == TP_ROLE_PARTITION_SPLITS) buffer = spec->level->outer;
  bool is_by_record = column->in_list && buffer == column->steps;
  uint64_t longest = tp_Parts_longest_row(parts, buffer);
  for (const tp_Part *part = parts.parts; part < parts.parts + parts.count; part++) {
    const uint64_t *splits = tp_Part_splits(part, buffer);
    for (size_t row = 0; row + 1 < part->buffers[buffer].count; row++) {
      if (splits[row + 1] - splits[row] < longest) continue;
      return (int64_t)(part->first + (is_by_record ? row : tp_Part_record_of(part, column, row)));
    }
  }
  return TP_NO_RECORD;
}

TP_INLINE bool measure(tp_Parts parts, size_t index, tp_Sizes *sizes, tp_Error *error) {
  const tp_OutputSpec *spec = &parts.parts->plan->outputs[index];
  tp_Output *output = &sizes->outputs[index];
  int64_t *dims = sizes->dims[index];
  uint64_t largest_split = measure_dims(spec, parts, dims);
  bool has_batch =
      spec->role == TP_ROLE_FIXED || spec->role == TP_ROLE_PADDED || spec->role == TP_ROLE_LENGTHS;
  size_t dropped = parts.parts->single && has_batch;
  uint64_t each = spec->open_rank == 2 ? (uint64_t)dims[1] : 1;
  uint64_t count =
      tp_saturating_multiply(tp_saturating_multiply((uint64_t)dims[0], each), spec->inner_count);
  output->dims = dims + dropped;
  output->rank = spec->open_rank + spec->inner_rank - dropped;
  output->count = (size_t)count;
  output->data = NULL;

  uint64_t bytes = tp_saturating_multiply(count, spec->value_size);
  uint64_t limit = tp_output_limit(sizes->input_bytes);
  if (TP_UNLIKELY(bytes > limit - sizes->output_bytes)) {
    return tp_fail(error, TP_BAD_RECORD, largest_record(spec, parts), spec->recipe->column->key,
                   "an output of %" PRIu64 " values takes the batch past its limit of %" PRIu64
                   " bytes",
                   count, limit);
  }
  if (TP_UNLIKELY(spec->type == TP_INT32 && largest_split > INT32_MAX)) {
    return tp_fail(error, TP_BAD_RECORD, largest_record(spec, parts), spec->recipe->column->key,
                   "%" PRIu64 " items are past the limit of int32 row splits", largest_split);
  }
  sizes->output_bytes += bytes;
  return true;
}

bool tp_measure_outputs(tp_Parts parts, bool fixed, tp_Sizes *sizes, tp_Error *error) {
  for (size_t i = 0, count = parts.parts->plan->output_count; i < count; i++) {
    if (sizes->outputs[i].is_fixed == fixed && !measure(parts, i, sizes, error)) return false;
  }
  return true;
}
