// The runtime copies and drops handles without telling us, and does not say when a run ends. So
// histories are collected: those that no tensor leads to are freed when enough has been added.
#include "ops/list/list.h"

#include <stdlib.h>

#include "base/strings.h"

#define BYTES_WORTH_A_VISIT 16  // of new lists, for each place that a collection looks in

typedef struct Item {
  const struct Item *older;  // what was in its slot before
  uint64_t version;          // the first that has it
  tp_Tensor tensor;          // whose data is NULL if the slot was cleared
  int dims[];
} Item;

typedef struct tp_History {
  struct Histories *owner;
  uint64_t number;
  uint64_t newest;  // the only version that can be changed without a copy
  uint64_t bytes;
  tp_ItemSpec spec;
  tp_Buffer slots;  // each one's newest Item, or NULL; as far as any was ever set
  tp_Arena arena;
  bool is_reached;
  struct tp_History *next_to_search;
} History;

typedef struct Histories {
  tp_Buffer all;  // pointers, in the order of their numbers
  uint64_t next_number;
  uint64_t bytes, bytes_to_collect_at;
  History *to_search;
} Histories;

static void free_history(History *history) {
  history->owner->bytes -= history->bytes;
  tp_Buffer_release(&history->slots);
  tp_Arena_clear(&history->arena);
  free(history);
}

static void release_histories(void *state) {
  Histories *histories = state;
  for (size_t i = 0; i < histories->all.count; i++)
    free_history(((History **)histories->all.data)[i]);
  tp_Buffer_release(&histories->all);
  free(histories);
}

static Histories *histories_of(tp_Node *node) {
  return tp_Node_shared(node, TP_VARIANT, sizeof(Histories), release_histories);
}

static History *find_history(const Histories *histories, const tp_Handle *handle) {
  History **all = histories->all.data;
  if (handle->mark != TP_HANDLE_MARK) return NULL;
  for (size_t low = 0, high = histories->all.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (all[middle]->number == handle->number) return all[middle];
    if (all[middle]->number < handle->number) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return NULL;
}

static void reach(void *argument, tp_Handle handle) {
  Histories *histories = argument;
  History *history = find_history(histories, &handle);
  if (!history || history->is_reached) return;
  history->is_reached = true;
  history->next_to_search = histories->to_search;
  histories->to_search = history;
}

static void reach_inner_lists(const History *history) {
  for (size_t i = 0; history->spec.type == TP_VARIANT && i < history->slots.count; i++) {
    for (const Item *item = ((Item **)history->slots.data)[i]; item; item = item->older) {
      const tp_Handle *handles = item->tensor.data;
      for (size_t j = 0; j < item->tensor.count; j++) reach(history->owner, handles[j]);
    }
  }
}

static void collect(tp_Node *node, Histories *histories) {
  size_t visited = node->host->visit_lists(node, reach, histories), kept = 0;
  while (histories->to_search) {
    const History *history = histories->to_search;
    histories->to_search = history->next_to_search;
    reach_inner_lists(history);
  }
  History **all = histories->all.data;
  for (size_t i = 0; i < histories->all.count; i++) {
    if (all[i]->is_reached) {
      all[i]->is_reached = false;
      all[kept++] = all[i];
    } else {
      free_history(all[i]);
    }
  }
  histories->all.count = kept;
  // Growth in proportion pays for the next collection.
  histories->bytes_to_collect_at =
      histories->bytes + histories->bytes / 2 + BYTES_WORTH_A_VISIT * (uint64_t)visited;
}

static bool charge(tp_Node *node, History *history, uint64_t bytes) {
  if (history->bytes + bytes > TP_OUTPUT_ALLOWANCE) {
    return tp_Node_fail(node, "a list is past the size limit");
  }
  history->bytes += bytes;
  history->owner->bytes += bytes;
  return true;
}

bool tp_List_start(tp_Node *node, const tp_ItemSpec *spec, tp_List *list) {
  Histories *histories = histories_of(node);
  if (!histories) return false;
  if (histories->bytes >= histories->bytes_to_collect_at) collect(node, histories);
  History *history = malloc(sizeof *history);
  if (!history || !tp_Buffer_append(&histories->all, &history, 1, sizeof history)) {
    free(history);
    return tp_fail_no_memory(&node->error);
  }
  *history = (History){.owner = histories, .number = histories->next_number++, .spec = *spec};
  *list = (tp_List){.history = history, .spec = &history->spec};
  return charge(node, history, sizeof *history);
}

static bool check_length(tp_Node *node, int64_t length) {
  return (uint64_t)length <= TP_OUTPUT_ALLOWANCE / sizeof(uint64_t) ||
         tp_Node_fail(node, "a list of %" PRId64 " items is negative or past the size limit",
                      length);
}

bool tp_List_find(tp_Node *node, const tp_Handle *handle, tp_List *list) {
  Histories *histories = histories_of(node);
  if (!histories) return false;
  History *history = find_history(histories, handle);
  if (!history) return tp_Node_fail(node, "the list does not exist");
  *list = (tp_List){history, &history->spec, handle->length, handle->version};
  return check_length(node, handle->length);
}

bool tp_List_open(tp_Node *node, tp_List *list) {
  return tp_Node_expect(node, &node->inputs[0], "input_handle", TP_VARIANT, 0) &&
         tp_List_find(node, node->inputs[0].data, list) &&
         (list->spec->type != TP_RAGGED_PARTS ||
          tp_Node_fail(node, "input_handle is a ragged tensor, not a list"));
}

bool tp_List_open_to_change(tp_Node *node, tp_List *list) {
  if (!tp_List_open(node, list)) return false;
  if (list->version == list->history->newest) {
    list->version = ++list->history->newest;
    return true;
  }
  const tp_List old = *list;
  if (!tp_List_start(node, old.spec, list)) return false;
  list->length = old.length;
  for (size_t i = 0; i < TP_MIN(old.length, old.history->slots.count); i++) {
    const tp_Tensor *item = tp_List_get(&old, i);
    if (item && !tp_List_set(node, list, i, item)) return false;
  }
  return true;
}

const tp_Tensor *tp_List_get(const tp_List *list, size_t index) {
  const tp_Buffer *slots = &list->history->slots;
  const Item *item = index < slots->count ? ((Item **)slots->data)[index] : NULL;
  while (item && item->version > list->version) item = item->older;
  return item && item->tensor.data ? &item->tensor : NULL;
}

static bool reserve_slot(tp_Node *node, History *history, size_t index) {
  if (index < history->slots.count) return true;
  size_t extra = index + 1 - history->slots.count;
  if (!charge(node, history, (uint64_t)extra * sizeof(Item *))) return false;
  Item **added = tp_Buffer_extend(&history->slots, extra, sizeof *added);
  if (added) memset(added, 0, extra * sizeof *added);
  return added || tp_fail_no_memory(&node->error);
}

bool tp_List_set(tp_Node *node, tp_List *list, size_t index, const tp_Tensor *tensor) {
  History *history = list->history;
  size_t head = sizeof(Item) + tensor->rank * sizeof(int);
  uint64_t bytes = head + (uint64_t)tensor->count * tp_element_size(tensor->type);
  if (tensor->type == TP_STRING) bytes += tp_total_size(tensor->data, tensor->count);
  if (!charge(node, history, bytes) || !reserve_slot(node, history, index)) return false;
  Item **slot = (Item **)history->slots.data + index;
  Item *item = tp_Arena_allocate(&history->arena, 1, head);
  const void *data = tensor->data ? tp_copy_elements(&history->arena, tensor) : NULL;
  if (!item || (tensor->data && !data)) return tp_fail_no_memory(&node->error);
  item->older = *slot;
  item->version = list->version;
  item->tensor = (tp_Tensor){tensor->type, false, tensor->rank, item->dims, tensor->count, data};
  tp_copy(item->dims, tensor->dims, tensor->rank * sizeof(int));
  *slot = item;
  return true;
}

bool tp_List_resize(tp_Node *node, tp_List *list, int64_t length) {
  if (!check_length(node, length)) return false;
  // What a longer version left in the new slots is not this one's.
  for (size_t i = list->length; i < TP_MIN((size_t)length, list->history->slots.count); i++) {
    if (tp_List_get(list, i) && !tp_List_set(node, list, i, &(tp_Tensor){.data = NULL}))
      return false;
  }
  list->length = (size_t)length;
  return true;
}

tp_Handle tp_List_handle(const tp_List *list) {
  return (tp_Handle){TP_HANDLE_MARK, (uint32_t)list->length, list->history->number, list->version,
                     0};
}

bool tp_List_output(tp_Node *node, const tp_List *list) {
  tp_Handle *handle = tp_Node_output(node, 0, TP_VARIANT, NULL, 0);
  if (handle) *handle = tp_List_handle(list);
  return handle;
}
