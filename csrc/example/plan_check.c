// What makes a feature valid.
#include "base/error.h"
#include "example/plan.h"

#define MAX_FEATURE_RANK (TP_MAX_RANK - 2)  // leaves room for a batch and a step dimension
#define MAX_WIDTH INT32_MAX                 // no record holds more values

static bool check_dims(const tp_Feature *feature, tp_Error *error) {
  tp_Span key = feature->key;
  size_t rank = feature->rank;
  int64_t least = feature->layout == TP_INDEXED ? -1 : 0;
  if (rank > MAX_FEATURE_RANK) {
    return tp_fail_spec(error, key, "rank %zu is past the limit of %d", rank, MAX_FEATURE_RANK);
  }
  for (size_t i = 0; i < rank; i++) {
    if (feature->shape[i] < least)
      return tp_fail_spec(error, key, "dimension %zu is unknown or negative", i);
  }
  return true;
}

static bool check_dense(const tp_Feature *feature, tp_Error *error) {
  tp_Span key = feature->key;
  if (!check_dims(feature, error)) return false;
  uint64_t extent = 1;  // a zero dimension does not excuse the others
  for (size_t i = 0; i < feature->rank; i++) {
    extent = tp_saturating_multiply(extent, (uint64_t)TP_MAX(feature->shape[i], 1));
  }
  if (extent > MAX_WIDTH) {
    return tp_fail_spec(error, key, "the shape is past the limit of %d values", MAX_WIDTH);
  }
  size_t width = (size_t)tp_element_count(feature->shape, feature->rank), wanted = width;
  if (feature->layout == TP_PADDED) {
    if (width == 0) return tp_fail_spec(error, key, "a step must have at least one value");
    wanted = 1;
  }
  if (feature->default_count && feature->default_count != wanted) {
    return tp_fail_spec(error, key, "expected a default of %zu values, found %zu", wanted,
                        feature->default_count);
  }
  return true;
}

static bool check_ragged(const tp_Feature *feature, tp_Error *error) {
  tp_Span key = feature->key;
  if (feature->splits_type != TP_INT32 && feature->splits_type != TP_INT64) {
    return tp_fail_spec(error, key, "row splits must be int32 or int64, not %s",
                        tp_Type_name(feature->splits_type));
  }
  if (feature->partition_count > MAX_FEATURE_RANK) {
    return tp_fail_spec(error, key, "more partitions than the limit of %d", MAX_FEATURE_RANK);
  }
  uint64_t uniform = 1;
  for (size_t i = 0; i < feature->partition_count; i++) {
    const tp_Partition *partition = &feature->partitions[i];
    if ((unsigned)partition->kind > TP_UNIFORM_ROW_LENGTH) {
      return tp_fail_spec(error, key, "partition %zu is of no known kind", i);
    }
    if (partition->kind != TP_UNIFORM_ROW_LENGTH) continue;
    uniform = tp_saturating_multiply(uniform, (uint64_t)partition->length);
    if (partition->length < 1 || uniform > MAX_WIDTH) {
      return tp_fail_spec(error, key,
                          "uniform row lengths must be positive, and multiply to at "
                          "most %d",
                          MAX_WIDTH);
    }
  }
  return true;
}

bool tp_Feature_check(const tp_Feature *feature, tp_Message message, tp_Error *error) {
  tp_Span key = feature->key;
  if (feature->type != TP_FLOAT32 && feature->type != TP_INT64 && feature->type != TP_STRING) {
    return tp_fail_spec(error, key, "the type must be float32, int64 or string, not %s",
                        tp_Type_name(feature->type));
  }
  if (feature->in_feature_list && (message != TP_SEQUENCE_EXAMPLE || feature->layout == TP_DENSE ||
                                   feature->layout == TP_INDEXED)) {
    return tp_fail_spec(error, key,
                        "a feature list must be in a SequenceExample, and be a "
                        "FixedLenSequenceFeature, VarLenFeature or RaggedFeature");
  }
  switch (feature->layout) {
    case TP_DENSE:
    case TP_PADDED:
      return check_dense(feature, error);
    case TP_SPARSE:
      return true;
    case TP_RAGGED:
      return check_ragged(feature, error);
    case TP_INDEXED:
      if (feature->rank == 0) return tp_fail_spec(error, key, "at least one index key is needed");
      return check_dims(feature, error);
  }
  return tp_fail_spec(error, key, "the layout is of no known kind");
}
