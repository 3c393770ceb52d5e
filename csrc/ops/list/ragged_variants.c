// RaggedTensorToVariant and RaggedTensorFromVariant, by which map_fn takes a ragged tensor's rows
// apart and joins its results. A variant's parts, row splits and then values, are items of a list.
#include "ops/list/list.h"

static bool append(tp_Node *node, tp_List *list, const tp_Tensor *part) {
  return tp_List_resize(node, list, (int64_t)list->length + 1) &&
         tp_List_set(node, list, list->length - 1, part);
}

// Appends the parts of the rows [begin, end) at a level. `room` can hold any of the splits.
static bool append_rows(tp_Node *node, tp_List *list, size_t level, size_t begin, size_t end,
                        int64_t *room) {
  const tp_Tensor *values = &node->inputs[node->input_count - 1];
  int dims[TP_MAX_RANK];
  for (const tp_Tensor *splits = &node->inputs[level]; splits < values; splits++) {
    int64_t first = tp_Tensor_index(splits, begin);
    for (size_t row = begin; row <= end; row++)
      room[row - begin] = tp_Tensor_index(splits, row) - first;
    dims[0] = (int)(end - begin + 1);
    if (!append(node, list, &(tp_Tensor){TP_INT64, false, 1, dims, (size_t)dims[0], room}))
      return false;
    begin = (size_t)first;
    end = (size_t)tp_Tensor_index(splits, end);
  }
  memcpy(dims, values->dims, values->rank * sizeof *dims);
  dims[0] = (int)(end - begin);
  size_t width = values->count ? values->count / (size_t)values->dims[0] : 0;
  const uint8_t *data = (const uint8_t *)values->data + begin * width * tp_Type_size(values->type);
  return append(node, list,
                &(tp_Tensor){values->type, false, values->rank, dims, (end - begin) * width, data});
}

static bool run_to_variant(tp_Node *node) {
  if (node->input_count == 0) return tp_Node_fail(node, "expected splits and values");
  const tp_Tensor *outer = node->inputs;
  size_t depth = node->input_count - 1, longest = 0;
  bool is_batched = false;
  if (!tp_Node_expect_ragged(node, depth) ||
      !tp_Node_bool_option(node, "batched_input", &is_batched))
    return false;
  if (is_batched && depth == 0) return tp_Node_fail(node, "a batch must have row splits");
  for (size_t level = 0; level < depth; level++) longest = TP_MAX(longest, outer[level].count);
  int64_t rows = outer->dims[0] - (depth > 0), *room = tp_Node_scratch(node, longest, sizeof *room);
  tp_List list;
  if (!room || !tp_List_start(node, &(tp_ItemSpec){.type = TP_RAGGED_PARTS}, &list)) return false;
  tp_Handle *handles = tp_Node_output(node, 0, TP_VARIANT, &rows, is_batched);
  for (size_t i = 0; handles && i < (is_batched ? (size_t)rows : 1); i++) {
    size_t begin = is_batched ? (size_t)tp_Tensor_index(outer, i) : 0, first = list.length;
    size_t end = (size_t)(is_batched ? tp_Tensor_index(outer, i + 1) : rows);
    if (!append_rows(node, &list, is_batched, begin, end, room)) return false;
    handles[i] = tp_List_handle(&list);
    handles[i].first = first;
  }
  return handles;
}

// The parts of each variant, which all have `depth` splits and values of one kind.
typedef struct {
  size_t count, depth;
  const tp_Tensor **parts;
} Variants;

static const tp_Tensor *part_of(const Variants *variants, size_t i, size_t level) {
  return variants->parts[i * (variants->depth + 1) + level];
}

static bool read_variants(tp_Node *node, const Variants *variants) {
  const tp_Handle *handles = node->inputs[0].data;
  const tp_Tensor **part = variants->parts;
  for (size_t i = 0; i < variants->count; i++) {
    tp_List list;
    if (!tp_List_find(node, &handles[i], &list)) return false;
    bool fits = list.spec->type == TP_RAGGED_PARTS && handles[i].first < list.length &&
                list.length - handles[i].first == variants->depth + 1;
    for (size_t level = 0; fits && level <= variants->depth; level++, part++) {
      *part = tp_List_get(&list, (size_t)handles[i].first + level);
      fits = *part && (level == variants->depth ||
                       ((*part)->type == TP_INT64 && (*part)->rank == 1 && (*part)->count));
    }
    const tp_Tensor *values = fits ? part[-1] : NULL,
                    *first = part_of(variants, 0, variants->depth);
    if (!fits || values->type != node->outputs[node->output_count - 1].type ||
        values->rank != first->rank ||
        memcmp(values->dims + 1, first->dims + 1, (first->rank - 1) * sizeof(int))) {
      return tp_Node_fail(
          node, "variant %zu is no ragged tensor of the expected rank, type and inner shape", i);
    }
  }
  return true;
}

static int64_t rows_of(const Variants *variants, size_t i, size_t level) {
  return part_of(variants, i, level)->dims[0] - (level < variants->depth);
}

static int64_t total_rows(const Variants *variants, size_t level) {
  int64_t total = 0;
  for (size_t i = 0; i < variants->count; i++) total += rows_of(variants, i, level);
  return total;
}

static void *splits_output(tp_Node *node, size_t output, int64_t rows) {
  bool is_int32 = node->outputs[output].type == TP_INT32;
  void *out =
      tp_Node_vector_output(node, output, is_int32 ? TP_INT32 : TP_INT64, (uint64_t)rows + 1);
  if (out) tp_store_index(out, is_int32, 0, 0);
  return out;
}

static bool write_outer_splits(tp_Node *node, const Variants *variants) {
  void *out = splits_output(node, 0, (int64_t)variants->count);
  for (uint64_t i = 0, total = 0; out && i < variants->count; i++) {
    total += (uint64_t)rows_of(variants, (size_t)i, 0);
    tp_store_index(out, node->outputs[0].type == TP_INT32, i + 1, total);
  }
  return out;
}

static bool join_splits(tp_Node *node, size_t output, const Variants *variants, size_t level) {
  void *out = splits_output(node, output, total_rows(variants, level));
  for (uint64_t i = 0, at = 0, offset = 0; out && i < variants->count; i++) {
    const tp_Tensor *splits = part_of(variants, (size_t)i, level);
    const uint64_t *own = splits->data;
    for (size_t j = 1; j < splits->count; j++)
      tp_store_index(out, node->outputs[output].type == TP_INT32, ++at, offset + own[j]);
    offset += own[splits->count - 1];
  }
  return out;
}

static bool join_values(tp_Node *node, const Variants *variants) {
  size_t output = node->output_count - 1;
  tp_Type type = node->outputs[output].type;
  int64_t dims[TP_MAX_RANK];
  size_t rank =
      variants->count ? tp_Tensor_copy_dims(part_of(variants, 0, variants->depth), 0, dims) : 1;
  dims[0] = total_rows(variants, variants->depth);
  uint8_t *out = tp_Node_output(node, output, type, dims, rank);
  for (size_t i = 0; out && i < variants->count; i++) {
    const tp_Tensor *values = part_of(variants, i, variants->depth);
    tp_copy(out, values->data, values->count * tp_Type_size(type));
    out += values->count * tp_Type_size(type);
  }
  return out;
}

static bool run_from_variant(tp_Node *node) {
  const tp_Tensor *input = &node->inputs[0];
  size_t added = input->rank > 0;  // a vector of variants gives one more level of splits
  if (!tp_Node_expect(node, input, "encoded_ragged", TP_VARIANT, added)) return false;
  if (node->output_count <= added || node->output_count > TP_MAX_RANK) {
    return tp_Node_fail(node, "%zu outputs make no ragged tensor", node->output_count);
  }
  Variants variants = {.count = input->count, .depth = node->output_count - 1 - added};
  variants.parts =
      tp_Node_scratch(node, input->count, (variants.depth + 1) * sizeof *variants.parts);
  if (!variants.parts || !read_variants(node, &variants) ||
      (added && !write_outer_splits(node, &variants)))
    return false;
  for (size_t level = 0; level < variants.depth; level++) {
    if (!join_splits(node, added + level, &variants, level)) return false;
  }
  return join_values(node, &variants);
}

const tp_Op tp_op_RaggedTensorFromVariant = TP_LIST_OP(1, TP_ANY_COUNT, run_from_variant);
const tp_Op tp_op_RaggedTensorToVariant = TP_LIST_OP(TP_ANY_COUNT, 1, run_to_variant);
