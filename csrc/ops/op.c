#include "ops/op.h"

#include <stdlib.h>

#include "ops/table.h"

size_t tp_element_size(tp_Type type) {
  return tp_is_handle(type) ? sizeof(tp_Handle) : tp_Type_size(type);
}

const char *tp_element_name(tp_Type type) {
  return type == TP_RESOURCE ? "resource" : type == TP_VARIANT ? "variant" : tp_Type_name(type);
}

static bool check_output(tp_Node *node, size_t index, tp_Type type, const int64_t *dims,
                         size_t rank, size_t *count) {
  if (type != node->outputs[index].type || !tp_element_size(type)) {
    return tp_Node_fail(node, "output %zu is %s, but the model declares %s", index,
                        tp_element_name(type), tp_element_name(node->outputs[index].type));
  }
  if (tp_is_handle(type) && !node->op->takes_handles) {
    return tp_Node_fail(node, "output %zu cannot be %s", index, tp_element_name(type));
  }
  if (rank > TP_MAX_RANK) {
    return tp_Node_fail(node, "output %zu is past the limit of rank %d", index, TP_MAX_RANK);
  }
  uint64_t extent = 1;  // LiteRT counts elements in an int, even on the way to a zero dimension
  for (size_t i = 0; i < rank; i++) {
    if (dims[i] < 0) return tp_Node_fail(node, "output %zu has a negative dimension", index);
    extent = tp_saturating_multiply(extent, (uint64_t)TP_MAX(dims[i], 1));
  }
  uint64_t elements = tp_element_count(dims, rank);
  if (extent > INT32_MAX || elements * tp_element_size(type) > node->output_room) {
    return tp_Node_fail(node, "output %zu, of %" PRIu64 " values, is past the size limit", index,
                        extent);
  }
  node->output_room -= elements * tp_element_size(type);
  *count = (size_t)elements;
  return true;
}

void *tp_Node_output(tp_Node *node, size_t index, tp_Type type, const int64_t *dims, size_t rank) {
  if (node->is_planning) {
    tp_Node_fix_shape(node, index, type, dims, rank);
    return NULL;
  }
  size_t count = 0;
  if (!check_output(node, index, type, dims, rank, &count)) return NULL;
  return node->host->allocate(node, index, dims, rank, count);
}

bool tp_Node_fix_shape(tp_Node *node, size_t index, tp_Type type, const int64_t *dims,
                       size_t rank) {
  size_t count;
  // A shape that fails here stays open: `run` knows the input's size, and has the last word.
  if (type == TP_STRING || tp_is_handle(type) ||
      !check_output(node, index, type, dims, rank, &count))
    return true;
  return node->host->fix_shape(node, index, dims, rank);
}

bool tp_Node_plan(tp_Node *node) {
  node->is_planning = true;
  node->op->run(node);
  node->is_planning = false;
  return true;  // the shapes may be stand-ins, so only a real run can refuse them
}

static int64_t saturated(uint64_t size) { return (int64_t)TP_MIN(size, (uint64_t)INT64_MAX); }

void *tp_Node_vector_output(tp_Node *node, size_t index, tp_Type type, uint64_t size) {
  return tp_Node_output(node, index, type, (int64_t[]){saturated(size)}, 1);
}

void *tp_Node_matrix_output(tp_Node *node, size_t index, tp_Type type, uint64_t rows,
                            uint64_t columns) {
  return tp_Node_output(node, index, type, (int64_t[]){saturated(rows), saturated(columns)}, 2);
}

void *tp_Node_output_like(tp_Node *node, size_t index, tp_Type type, const tp_Tensor *input) {
  int64_t dims[TP_MAX_RANK];
  return tp_Node_output(node, index, type, dims, tp_Tensor_copy_dims(input, 0, dims));
}

size_t tp_Tensor_copy_dims(const tp_Tensor *tensor, size_t first, int64_t *dims) {
  for (size_t i = first; i < tensor->rank; i++) dims[i - first] = tensor->dims[i];
  return tensor->rank - first;
}

const void *tp_copy_elements(tp_Arena *arena, const tp_Tensor *tensor) {
  if (tensor->type == TP_STRING) return tp_copy_strings(arena, tensor->data, tensor->count);
  return tp_Arena_copy(arena, tensor->data, tensor->count, tp_element_size(tensor->type));
}

void *tp_Node_scratch(tp_Node *node, size_t count, size_t size) {
  void *memory = tp_Arena_allocate(&node->scratch, count, size);
  if (!memory) tp_fail_no_memory(&node->error);
  return memory;
}

void *tp_Node_shared(tp_Node *node, tp_Type type, size_t size, void (*release)(void *state)) {
  tp_Shared *shared = node->host->shared(node, type);
  if (!shared->state) *shared = (tp_Shared){calloc(1, size), release};
  if (!shared->state) tp_fail_no_memory(&node->error);
  return shared->state;
}

char *tp_Node_reserve_text(tp_Node *node, size_t size) {
  if ((uint64_t)node->text.count + size > INT32_MAX) {
    tp_Node_fail(node, "the strings are past the limit of %d bytes for a tensor", INT32_MAX);
  } else if (!tp_Buffer_reserve(&node->text, size, 1)) {
    tp_fail_no_memory(&node->error);
  } else {
    return (char *)node->text.data + node->text.count;
  }
  return NULL;
}

bool tp_Node_append_text(tp_Node *node, tp_Span text) {
  char *room = tp_Node_reserve_text(node, text.size);
  if (!room) return false;
  tp_copy(room, text.data, text.size);
  node->text.count += text.size;
  return true;
}

void tp_Node_link_text(tp_Node *node, tp_Span *strings, size_t count) {
  for (size_t i = 0, at = 0; i < count; at += strings[i++].size) {
    strings[i].data = strings[i].size ? (uint8_t *)node->text.data + at : NULL;
  }
}

const tp_Value *tp_Node_find_option(const tp_Node *node, const char *name) {
  tp_Span wanted = tp_Span_of(name);
  for (size_t i = node->options.count; i-- > 0;) {  // the last of two wins, as in protobuf
    if (tp_Span_equals(node->options.items[i].name, wanted)) return &node->options.items[i];
  }
  return NULL;
}

static const char *const kKindNames[] = {"nothing",  "an int", "a float", "a bool",
                                         "a string", "a type", "a list",  "a map"};

bool tp_Node_option(tp_Node *node, const char *name, tp_Value *value) {
  const tp_Value *found = tp_Node_find_option(node, name);
  if (!found) return true;
  if (found->kind != value->kind) {
    return tp_Node_fail(node, "malformed options: %s must be %s, not %s", name,
                        kKindNames[value->kind], kKindNames[found->kind]);
  }
  *value = *found;
  return true;
}

bool tp_Node_int_option(tp_Node *node, const char *name, int64_t *value) {
  tp_Value option = {.kind = TP_VALUE_INT, .integer = *value};
  bool ok = tp_Node_option(node, name, &option);
  *value = option.integer;
  return ok;
}

bool tp_Node_bool_option(tp_Node *node, const char *name, bool *value) {
  tp_Value option = {.kind = TP_VALUE_BOOL, .integer = *value};
  bool ok = tp_Node_option(node, name, &option);
  *value = option.integer;
  return ok;
}

bool tp_Node_type_option(tp_Node *node, const char *name, tp_Type *type) {
  static const uint8_t kFileTypes[] = {
      TP_FLOAT32, TP_FLOAT16,  TP_INT32,     TP_UINT8,  TP_INT64,   TP_STRING,
      TP_BOOL,    TP_INT16,    TP_COMPLEX64, TP_INT8,   TP_FLOAT64, TP_COMPLEX128,
      TP_UINT64,  TP_RESOURCE, TP_VARIANT,   TP_UINT32, TP_UINT16};
  const tp_Value *found = tp_Node_find_option(node, name);
  if (!found) return true;
  bool is_number = found->kind == TP_VALUE_INT && (uint64_t)found->integer < sizeof kFileTypes;
  *type = (tp_Type)(is_number ? kFileTypes[found->integer] : found->integer);
  return ((is_number || found->kind == TP_VALUE_TYPE) && tp_element_size(*type)) ||
         tp_Node_fail(node, "malformed options: %s must be a type that LiteRT carries", name);
}

bool tp_Node_list_option(tp_Node *node, const char *name, tp_ValueKind item_kind, tp_Value *list) {
  *list = (tp_Value){.kind = TP_VALUE_LIST};
  if (!tp_Node_option(node, name, list)) return false;
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i].kind == item_kind) continue;
    return tp_Node_fail(node, "malformed options: each item of %s must be %s, not %s", name,
                        kKindNames[item_kind], kKindNames[list->items[i].kind]);
  }
  return true;
}
