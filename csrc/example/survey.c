#include "example/survey.h"

#include "example/index.h"
#include "example/values.h"

static void count_list(tp_KeyCounts *counts, const tp_List *list, int64_t record) {
  if (list->type == TP_NO_TYPE) {
    counts->kindless++;
    return;
  }
  int64_t length = (int64_t)list->count;
  bool is_first = counts->kinds[0] + counts->kinds[1] + counts->kinds[2] == 0;
  int kind = list->type == TP_FLOAT32 ? 0 : list->type == TP_INT64 ? 1 : 2;
  if (counts->kinds[kind]++ == 0) counts->first_with[kind] = record;
  counts->fewest = is_first ? length : TP_MIN(counts->fewest, length);
  counts->most = TP_MAX(counts->most, length);
  counts->values += length;
}

void tp_KeyCounts_add(tp_KeyCounts *counts, const tp_Contents *contents, const tp_Item *item,
                      int64_t record) {
  if (counts->last_record == record + 1) return;
  counts->last_record = record + 1;
  counts->records++;
  for (size_t i = 0; i < item->list_count; i++) {
    count_list(counts, tp_Contents_list(contents, item, i), record);
  }
}

static bool has_kind(tp_Slot feature) {
  tp_Field field;
  for (tp_SlotReader reader = tp_SlotReader_over(feature);
       tp_SlotReader_more(&reader) && !tp_Wire_field(&reader.piece, &field);) {
    if (tp_list_type(field.tag)) return true;
  }
  return false;
}

static bool mark_present(const tp_Batch *batch, const tp_MapIndex *features,
                         const tp_MapIndex *lists, bool *found, tp_Error *error) {
  const tp_MapIndex *wanted = lists->keys ? lists : features;
  for (size_t i = 0; i < batch->count; i++) {
    tp_Span record = batch->records[i];
    if (!tp_check_record_size(record.size, (int64_t)i, error)) return false;
    tp_Damage damage = tp_index_record(record, features, lists);
    if (damage.fault) return tp_fail_damaged(error, (int64_t)i, record, damage);
    for (size_t key = 0; key < wanted->keys->key_count; key++) {
      bool is_there = wanted->findings.present[key];
      found[key * batch->count + i] =
          is_there && (lists->keys || has_kind(wanted->findings.slots[key]));
      wanted->findings.present[key] = 0;
    }
  }
  return true;
}

bool tp_find_present(const tp_Batch *batch, const tp_Span *keys, size_t key_count, bool in_lists,
                     bool *found, tp_Error *error) {
  tp_Arena arena = {0};
  tp_KeyTable table, no_keys;
  tp_Findings findings = {tp_Arena_allocate(&arena, key_count, sizeof(tp_Slot)),
                          tp_Arena_allocate(&arena, key_count, sizeof(uint64_t)), 1};
  tp_MapIndex features = {.keys = in_lists ? &no_keys : &table, .findings = findings};
  tp_MapIndex lists = {.keys = in_lists ? &table : NULL, .findings = findings};
  bool ok = ((findings.slots && findings.present) || tp_fail_no_memory(error)) &&
            tp_KeyTable_build(&table, keys, key_count, &arena, error) &&
            tp_KeyTable_build(&no_keys, keys, 0, &arena, error) &&
            mark_present(batch, &features, &lists, found, error);
  tp_Arena_clear(&arena);
  return ok;
}
