// The inputs are a shape, the values, a default, and then the partitions, outermost first.
#include "ops/op.h"

#define FIRST_PARTITION 3
#define CROPPED (-1)

typedef struct {
  const tp_Tensor *tensor;
  bool is_splits;  // rather than a row id for each item
  size_t items;
} Partition;

typedef struct {
  Partition partitions[TP_MAX_RANK];
  size_t count;
  int64_t dims[2 * TP_MAX_RANK + 1];  // that would hold everything
} Ragged;

static bool is_named(const tp_Value *type, const char *name) {
  return tp_Span_equals(type->bytes, tp_Span_of(name));
}

// Checks that the partition has `rows` rows, and finds the longest.
static bool measure(tp_Node *node, Partition *partition, int64_t rows, int64_t *longest) {
  const tp_Tensor *tensor = partition->tensor;
  int64_t previous = 0, run = 0;
  *longest = 0;
  for (size_t i = 0; i < tensor->count; i++) {
    int64_t entry = tp_Tensor_index(tensor, i);
    bool fits = partition->is_splits ? entry <= (i ? INT32_MAX : 0) : entry < rows;
    if (entry < previous || !fits) {
      return tp_Node_fail(node, "entry %zu of a partition is out of order or out of range", i);
    }
    run = partition->is_splits ? entry - previous : entry == previous ? run + 1 : 1;
    *longest = TP_MAX(*longest, run);
    previous = entry;
  }
  partition->items = partition->is_splits ? (size_t)previous : tensor->count;
  return !partition->is_splits || (int64_t)tensor->count - 1 == rows ||
         tp_Node_fail(node, "%zu row splits do not make %" PRId64 " rows", tensor->count, rows);
}

static bool read_partitions(tp_Node *node, Ragged *ragged) {
  tp_Value types;
  if (!tp_Node_list_option(node, "row_partition_types", TP_VALUE_STRING, &types)) return false;
  if (types.count == 0 || types.count > TP_MAX_RANK ||
      types.count + FIRST_PARTITION != node->input_count) {
    return tp_Node_fail(node, "%zu row_partition_types do not fit %zu inputs", types.count,
                        node->input_count);
  }
  int64_t rows = 0;
  for (size_t i = 0; i < types.count; i++) {
    const tp_Tensor *tensor = &node->inputs[FIRST_PARTITION + i];
    bool is_size = i == 0 && types.count > 1 && is_named(&types.items[i], "FIRST_DIM_SIZE");
    bool is_splits = is_named(&types.items[i], "ROW_SPLITS");
    if (!is_size && !is_splits && !(i > 0 && is_named(&types.items[i], "VALUE_ROWIDS"))) {
      return tp_Node_fail(node, "row partition type %zu is unknown or out of place", i);
    }
    if (!tp_Node_expect(node, tensor, "a partition", TP_INDEX_TYPE, is_size ? 0 : 1)) return false;
    if (i == 0)
      rows = ragged->dims[0] = is_size ? tp_Tensor_index(tensor, 0) : (int64_t)tensor->count - 1;
    if (rows < 0) return tp_Node_fail(node, "the number of rows is negative");
    if (is_size) continue;
    Partition *partition = &ragged->partitions[ragged->count++];
    *partition = (Partition){.tensor = tensor, .is_splits = is_splits};
    if (!measure(node, partition, rows, &ragged->dims[ragged->count])) return false;
    rows = (int64_t)partition->items;
  }
  const tp_Tensor *values = &node->inputs[1];
  // Values past the last row are dropped, as in TensorFlow: a record's row lengths may fall short.
  return (values->rank > 0 && values->dims[0] >= rows) ||
         tp_Node_fail(node, "the partitions cover %" PRId64 " values, but there are fewer", rows);
}

// Takes the dimensions that `shape` gives; -1 leaves one as it is, and a scalar -1 all of them.
static bool apply_shape(tp_Node *node, Ragged *ragged, size_t rank) {
  const tp_Tensor *shape = &node->inputs[0];
  if (!tp_Node_expect(node, shape, "shape", TP_INDEX_TYPE, TP_ANY_RANK)) return false;
  if (shape->rank == 0 && shape->count == 1 && tp_Tensor_index(shape, 0) == -1) return true;
  if (shape->rank != 1 || shape->count != rank) {
    return tp_Node_fail(node, "shape must be -1, or a vector of %zu", rank);
  }
  for (size_t d = 0; d < rank; d++) {
    int64_t size = tp_Tensor_index(shape, d);
    if (size == -1) continue;
    if (d > ragged->count && size != ragged->dims[d]) {
      return tp_Node_fail(node, "dimension %zu of shape differs from that of the values", d);
    }
    ragged->dims[d] = size;
  }
  return true;
}

static bool check_default(tp_Node *node) {
  const tp_Tensor *values = &node->inputs[1], *fallback = &node->inputs[2];
  if (!tp_Node_expect(node, fallback, "default_value", values->type, TP_ANY_RANK)) return false;
  bool fits = fallback->rank < values->rank && (fallback->rank > 0 || fallback->count == 1);
  for (size_t back = 1; fits && back <= fallback->rank; back++) {
    int size = fallback->dims[fallback->rank - back];
    fits = size == 1 || size == values->dims[values->rank - back];
  }
  return fits || tp_Node_fail(node, "default_value does not broadcast to one of the values");
}

// Broadcasts the default to the first `width` elements of `out`.
static void write_default(const tp_Node *node, void *out, size_t width) {
  const tp_Tensor *values = &node->inputs[1], *fallback = &node->inputs[2];
  for (size_t i = 0; i < width; i++) {
    size_t source = 0, stride = 1, rest = i;
    for (size_t back = 1; back <= fallback->rank; back++) {
      size_t size = (size_t)fallback->dims[fallback->rank - back];
      size_t full = (size_t)values->dims[values->rank - back];
      if (size > 1) source += rest % full * stride;
      stride *= size;
      rest /= full;
    }
    tp_copy_element(out, i, fallback->data, source, tp_Type_size(values->type));
  }
}

// Finds where each item of a partition goes, given where its rows go. `row_places` is NULL for the
// outermost rows, which stay in place.
static int32_t *place_items(tp_Node *node, const Ragged *ragged, size_t level,
                            const int32_t *row_places) {
  const Partition *partition = &ragged->partitions[level];
  int32_t *places = tp_Node_scratch(node, partition->items, sizeof *places);
  int64_t row = 0, start = 0, width = ragged->dims[level + 1];
  for (int64_t item = 0; places && item < (int64_t)partition->items; item++) {
    if (partition->is_splits) {
      for (; tp_Tensor_index(partition->tensor, (size_t)row + 1) <= item; row++) start = item;
    } else if (tp_Tensor_index(partition->tensor, (size_t)item) != row) {
      row = tp_Tensor_index(partition->tensor, (size_t)item);
      start = item;
    }
    int64_t place = row_places ? row_places[row] : row < ragged->dims[0] ? row : CROPPED;
    bool is_kept = place != CROPPED && item - start < width;
    places[item] = is_kept ? (int32_t)(place * width + item - start) : CROPPED;
  }
  return places;
}

static bool run(tp_Node *node) {
  Ragged ragged = {.count = 0};
  if (!read_partitions(node, &ragged) || !check_default(node)) return false;
  const tp_Tensor *values = &node->inputs[1];
  int64_t *inner_dims = ragged.dims + ragged.count + 1;
  size_t inner_rank = tp_Tensor_copy_dims(values, 1, inner_dims),
         rank = ragged.count + 1 + inner_rank;
  if (!apply_shape(node, &ragged, rank)) return false;
  uint8_t *out = tp_Node_output(node, 0, values->type, ragged.dims, rank);
  if (!out || tp_element_count(ragged.dims, rank) == 0) return out;

  size_t width = (size_t)tp_element_count(inner_dims, inner_rank);
  size_t item_bytes = width * tp_Type_size(values->type);
  write_default(node, out, width);
  tp_fill(out + item_bytes, out, item_bytes,
          (size_t)tp_element_count(ragged.dims, ragged.count + 1) - 1);
  const int32_t *places = NULL;
  for (size_t level = 0; level < ragged.count; level++) {
    if (!(places = place_items(node, &ragged, level, places))) return false;
  }
  for (size_t i = 0; i < ragged.partitions[ragged.count - 1].items; i++) {
    if (places[i] != CROPPED) tp_copy_element(out, (size_t)places[i], values->data, i, item_bytes);
  }
  return true;
}

// Padding to a stated width, as text models do, leaves nothing to the values: the rows are as many
// as the first splits say.
static bool prepare(tp_Node *node) {
  tp_Value types;
  int64_t dims[TP_MAX_RANK];
  size_t rank = TP_ANY_COUNT;
  if (node->input_count <= FIRST_PARTITION || !tp_Node_vector(node, 0, "shape", dims, &rank) ||
      !tp_Node_list_option(node, "row_partition_types", TP_VALUE_STRING, &types)) {
    return true;
  }
  if (rank > 0 && dims[0] == -1 && types.count > 0 && is_named(&types.items[0], "ROW_SPLITS")) {
    dims[0] = (int64_t)node->inputs[FIRST_PARTITION].count - 1;
  }
  return tp_Node_fix_shape(node, 0, node->inputs[1].type, dims, rank);  // which a -1 leaves open
}

const tp_Op tp_op_RaggedTensorToTensor = {TP_OP(TP_ANY_COUNT, 1, run), .prepare = prepare};
