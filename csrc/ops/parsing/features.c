// Reads a parsing node's features from its options, inputs and declared outputs, trusting none.
#include <stdlib.h>

#include "ops/parsing/signature.h"

static const tp_Layout kLayouts[TP_GROUP_COUNT] = {TP_SPARSE, TP_DENSE,  TP_RAGGED,
                                                   TP_SPARSE, TP_PADDED, TP_RAGGED};

// What all features of a group share.
static tp_Feature feature_of(size_t group) {
  return (tp_Feature){.layout = kLayouts[group], .in_feature_list = group >= TP_GROUP_LIST_SPARSE};
}

typedef struct {
  tp_Node *node;
  const tp_Signature *signature;
  size_t next_input;
  size_t inputs_end;  // before a last input of names, which has no data yet in `prepare`
  size_t next_output;
  tp_NodeFeatures *result;
  tp_Feature *groups[TP_GROUP_COUNT];
  size_t counts[TP_GROUP_COUNT];
} Reader;

static const tp_Tensor *take_input(Reader *reader, const char *name, tp_Type type, size_t rank) {
  tp_Node *node = reader->node;
  if (reader->next_input >= reader->inputs_end) {
    tp_Node_fail(node, "the node has only %zu inputs, and lacks %s", node->input_count, name);
    return NULL;
  }
  const tp_Tensor *input = &node->inputs[reader->next_input++];
  return tp_Node_expect(node, input, name, type, rank) ? input : NULL;
}

static bool add_feature(Reader *reader, size_t group, tp_Span key) {
  tp_NodeFeatures *result = reader->result;
  if (result->count == reader->node->output_count) {
    return tp_Node_fail(reader->node, "the node has more keys than outputs");
  }
  result->features[result->count] = feature_of(group);
  result->features[result->count++].key = key.data ? key : tp_Span_of("");
  reader->counts[group]++;
  return true;
}

static bool add_keys_from_input(Reader *reader, size_t group, size_t rank) {
  const tp_Tensor *keys = take_input(reader, "a key input", TP_STRING, rank);
  for (size_t i = 0; keys && i < keys->count; i++) {
    if (!add_feature(reader, group, ((const tp_Span *)keys->data)[i])) return false;
  }
  return keys;
}

static bool read_keys(Reader *reader, size_t group) {
  tp_Node *node = reader->node;
  const tp_GroupOptions *options = &reader->signature->groups[group];
  reader->groups[group] = reader->result->features + reader->result->count;
  if (!options->types) return true;
  int64_t stated = 0;
  bool is_stated = options->count && tp_Node_find_option(node, options->count);
  if (is_stated && !tp_Node_int_option(node, options->count, &stated)) return false;

  if (reader->signature->keys == TP_KEYS_IN_VECTORS) {
    if (!add_keys_from_input(reader, group, TP_ANY_RANK)) return false;
  } else if (reader->signature->keys == TP_KEYS_IN_SCALARS) {
    for (int64_t i = 0; i < stated; i++) {
      if (!add_keys_from_input(reader, group, 0)) return false;
    }
  } else {
    tp_Value keys;
    if (!tp_Node_list_option(node, options->keys, TP_VALUE_STRING, &keys)) return false;
    for (size_t i = 0; i < keys.count; i++) {
      if (!add_feature(reader, group, keys.items[i].bytes)) return false;
    }
  }
  return !is_stated || stated == (int64_t)reader->counts[group] ||
         tp_Node_fail(node, "malformed options: %s is %" PRId64 ", but there are %zu such keys",
                      options->count, stated, reader->counts[group]);
}

static int compare_keys(const void *a, const void *b) {
  return tp_Span_compare(*(const tp_Span *)a, *(const tp_Span *)b);
}

static bool read_optional_lists(Reader *reader) {
  tp_Node *node = reader->node;
  tp_Feature *lists = reader->groups[TP_GROUP_LIST_DENSE];
  size_t list_count = reader->counts[TP_GROUP_LIST_DENSE];
  const char *name = "feature_list_dense_missing_assumed_empty";
  tp_OptionalLists source = reader->signature->optional_lists;
  if (source == TP_NO_LISTS) return true;
  if (source == TP_OPTIONAL_LISTS_IN_FLAGS) {
    const tp_Tensor *flags = take_input(reader, name, TP_BOOL, TP_ANY_RANK);
    if (!flags) return false;
    if (flags->count != list_count) return tp_Node_fail(node, "%s must have a flag a key", name);
    for (size_t i = 0; i < list_count; i++) lists[i].allow_missing = ((uint8_t *)flags->data)[i];
    return true;
  }

  tp_Value option = {0};
  const tp_Tensor *input = source == TP_OPTIONAL_LISTS_IN_INPUT ? &node->inputs[1] : NULL;
  if (input ? !tp_Node_expect(node, input, name, TP_STRING, TP_ANY_RANK)
            : !tp_Node_list_option(node, name, TP_VALUE_STRING, &option)) {
    return false;
  }
  size_t count = input ? input->count : option.count;
  tp_Span *keys = tp_Node_scratch(node, count, sizeof *keys);
  if (!keys) return false;
  for (size_t i = 0; i < count; i++) {
    keys[i] = input ? ((const tp_Span *)input->data)[i] : option.items[i].bytes;
  }
  qsort(keys, count, sizeof *keys, compare_keys);
  for (size_t i = 0; i < list_count; i++) {
    lists[i].allow_missing = bsearch(&lists[i].key, keys, count, sizeof *keys, compare_keys);
  }
  return true;
}

// A Flex node lists its shapes. A plain one shows them only in its declared outputs, after the
// batch and step dimensions.
static bool read_shape(Reader *reader, tp_Feature *feature, const tp_Value *listed,
                       const tp_Declaration *output) {
  tp_Node *node = reader->node;
  size_t leading = (node->first_input_rank > 0) + (size_t)feature->in_feature_list;
  if (!listed && output->rank < leading) {
    return tp_fail_spec(&node->error, feature->key,
                        "the model does not record its shape; convert it with SELECT_TF_OPS");
  }
  size_t rank = listed ? listed->count : output->rank - leading;
  int64_t *dims = tp_Node_scratch(node, rank, sizeof *dims);
  if (!dims) return false;
  for (size_t i = 0; i < rank; i++) {
    if (listed && listed->items[i].kind != TP_VALUE_INT) {
      return tp_fail_spec(&node->error, feature->key, "malformed options: a shape must hold ints");
    }
    dims[i] = listed ? listed->items[i].integer : output->dims[leading + i];
  }
  bool is_padded = !feature->in_feature_list && rank > 0 && dims[0] == -1;
  if (is_padded) feature->layout = TP_PADDED;
  feature->shape = dims + is_padded;
  feature->rank = rank - is_padded;
  return true;
}

static bool read_default(Reader *reader, tp_Feature *feature) {
  const tp_Tensor *value = take_input(reader, "a default", TP_ANY_TYPE, TP_ANY_RANK);
  if (!value) return false;
  feature->default_count = value->count;
  feature->defaults = value->data;
  return value->count == 0 || value->type == feature->type ||
         tp_fail_spec(&reader->node->error, feature->key, "expected a %s default, found %s",
                      tp_Type_name(feature->type), tp_Type_name(value->type));
}

// An option that, if the node has it, lists one item for each feature of a group.
static bool read_listed(Reader *reader, size_t group, const char *name, tp_ValueKind kind,
                        tp_Value *list) {
  *list = (tp_Value){0};
  if (!name || !tp_Node_find_option(reader->node, name)) return true;
  return tp_Node_list_option(reader->node, name, kind, list) &&
         (list->count == reader->counts[group] ||
          tp_Node_fail(reader->node, "malformed options: %s has %zu items, but there are %zu keys",
                       name, list->count, reader->counts[group]));
}

// The node has a group's first outputs for all of its features, then their second outputs, and so
// on.
static bool read_group(Reader *reader, size_t group) {
  tp_Node *node = reader->node;
  const tp_GroupOptions *options = &reader->signature->groups[group];
  size_t count = reader->counts[group], first = reader->next_output;
  tp_Role roles[TP_MAX_ROLES];
  tp_Feature shared = feature_of(group);
  size_t planned = tp_Feature_roles(&shared, roles), values_at = 0;
  while (!tp_Role_holds_values(roles[values_at])) values_at++;
  size_t kept = planned - (group == TP_GROUP_LIST_DENSE && reader->signature->single_only);
  reader->next_output += kept * count;
  if (reader->next_output > node->output_count) {
    return tp_Node_fail(node, "%zu outputs are too few for the node's keys", node->output_count);
  }
  tp_Value types, shapes;
  if (!read_listed(reader, group, options->types, TP_VALUE_TYPE, &types) ||
      !read_listed(reader, group, options->shapes, TP_VALUE_LIST, &shapes)) {
    return false;
  }
  for (size_t i = 0; i < count; i++) {
    tp_Feature *feature = &reader->groups[group][i];
    for (size_t j = 0; j < planned; j++) {
      size_t output = j < kept ? first + j * count + i : TP_NO_OUTPUT;
      reader->result->outputs[reader->result->output_count++] = output;
    }
    const tp_Declaration *values = &node->outputs[first + values_at * count + i];
    feature->type = values->type;
    if (types.count && types.items[i].integer != feature->type) {
      return tp_fail_spec(&node->error, feature->key, "the options say %s, but the output is %s",
                          tp_Type_name((tp_Type)types.items[i].integer),
                          tp_Type_name(feature->type));
    }
    if (feature->layout == TP_RAGGED) feature->splits_type = node->outputs[first + count + i].type;
    const tp_Value *listed = shapes.count ? &shapes.items[i] : NULL;
    if (options->shapes && !read_shape(reader, feature, listed, values)) return false;
    if (group == TP_GROUP_DENSE && !read_default(reader, feature)) return false;
  }
  return true;
}

bool tp_Node_read_features(tp_Node *node, tp_NodeFeatures *result) {
  const tp_Signature *signature = node->op->variant;
  *result = (tp_NodeFeatures){
      .message = signature->optional_lists == TP_NO_LISTS ? TP_EXAMPLE : TP_SEQUENCE_EXAMPLE,
      .features = tp_Node_scratch(node, node->output_count, sizeof(tp_Feature)),
      .outputs = tp_Node_scratch(node, 2 * node->output_count, sizeof(size_t)),
  };
  if (!result->features || !result->outputs) return false;
  Reader reader = {.node = node, .signature = signature, .result = result};
  bool has_last_name = signature->names == TP_NAMES_LAST && node->input_count > 0;
  reader.inputs_end = node->input_count - has_last_name;
  if (!take_input(&reader, "the records", TP_STRING, TP_ANY_RANK)) return false;
  if (signature->names != TP_NAMES_NONE &&
      !take_input(&reader, "its second input", TP_STRING, TP_ANY_RANK)) {
    return false;
  }
  for (size_t group = 0; group < TP_GROUP_COUNT; group++) {
    if (!read_keys(&reader, group)) return false;
  }
  if (!read_optional_lists(&reader)) return false;
  for (size_t group = 0; group < TP_GROUP_COUNT; group++) {
    if (!read_group(&reader, group)) return false;
  }
  reader.inputs_end = node->input_count;
  if (has_last_name && !take_input(&reader, "a name", TP_STRING, TP_ANY_RANK)) return false;
  return (reader.next_input == node->input_count && reader.next_output == node->output_count) ||
         tp_Node_fail(node, "the keys call for %zu inputs and %zu outputs, not %zu and %zu",
                      reader.next_input, reader.next_output, node->input_count, node->output_count);
}
