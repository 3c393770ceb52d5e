// The writer fills from the back, so everything here is written last first.
#include "example/encoder.h"

#include "base/strings.h"
#include "example/example.h"

// The headers around a list's values: of its chunk, its kind, and its step or value.
#define LIST_HEADERS (3 * TP_MAX_HEADER_BYTES)

typedef struct {
  tp_Writer writer;  // a copy, which the bytes that it writes cannot alias
  int64_t index;
  tp_Error *error;
} Encoder;

// Room for `least` bytes and up to `more` besides. A record past the limit is refused unwritten.
TP_INLINE bool reserve(Encoder *encoder, uint64_t least, uint64_t more) {
  uint64_t size = tp_Writer_size(&encoder->writer) + least;
  if (!tp_check_record_size(size, encoder->index, encoder->error)) return false;
  if (TP_LIKELY(tp_Writer_reserve(&encoder->writer, least + more))) return true;
  tp_fail_no_memory(encoder->error);
  return false;
}

TP_INLINE bool write_values(Encoder *encoder, tp_Type type, const void *values, size_t count) {
  tp_Writer *writer = &encoder->writer;
  uint64_t each_at_worst = (uint64_t)count * TP_MAX_VARINT_BYTES + LIST_HEADERS;
  if (type == TP_INT64) {
    if (!reserve(encoder, count, each_at_worst)) return false;
    tp_Writer_varints(writer, values, count);
  } else if (type == TP_FLOAT32) {
    if (!reserve(encoder, (uint64_t)count * sizeof(float), LIST_HEADERS)) return false;
    tp_Writer_bytes(writer, (tp_Span){values, count * sizeof(float)});
  } else {
    const tp_Span *strings = values;
    uint64_t bytes = count == 1 ? strings->size : tp_total_size(strings, count);
    if (!reserve(encoder, bytes, each_at_worst)) return false;
    for (size_t i = count; i-- > 0;) tp_Writer_field(writer, TP_TAG_CHUNK, strings[i]);
  }
  return true;
}

// Writes a Feature, as a step if `is_step`. Otherwise `end_entry` gives it its header.
TP_INLINE bool write_list(Encoder *encoder, tp_Type type, const void *values, size_t count,
                          bool is_step) {
  tp_Writer *writer = &encoder->writer;
  size_t mark = tp_Writer_size(writer);
  if (!write_values(encoder, type, values, type ? count : 0)) return false;
  if (type && type != TP_STRING && count) tp_Writer_enclose(writer, TP_TAG_CHUNK, mark);
  if (type) tp_Writer_enclose(writer, (uint8_t)tp_list_tag(type), mark);
  if (is_step) tp_Writer_enclose(writer, TP_TAG_STEP, mark);
  return true;
}

TP_INLINE bool end_entry(Encoder *encoder, tp_Span key, size_t mark) {
  if (!reserve(encoder, key.size, 3 * TP_MAX_HEADER_BYTES)) return false;
  tp_Writer_enclose(&encoder->writer, TP_TAG_VALUE, mark);
  tp_Writer_field(&encoder->writer, TP_TAG_KEY, key);
  tp_Writer_enclose(&encoder->writer, TP_TAG_ENTRY, mark);
  return true;
}

// Writes the entries of the features, or of the feature lists.
typedef bool EntryWriter(Encoder *encoder, const void *source, bool has_steps);

TP_INLINE bool write_maps(Encoder *encoder, tp_Message message, EntryWriter *write_entries,
                          const void *source) {
  tp_Writer *writer = &encoder->writer;
  tp_Writer_clear(writer);
  for (int has_steps = message == TP_SEQUENCE_EXAMPLE; has_steps >= 0; has_steps--) {
    size_t mark = tp_Writer_size(writer);
    if (!write_entries(encoder, source, has_steps) || !reserve(encoder, 0, TP_MAX_HEADER_BYTES)) {
      return false;
    }
    tp_Writer_enclose(writer, has_steps ? TP_TAG_FEATURE_LISTS : TP_TAG_FEATURES, mark);
  }
  return tp_check_record_size(tp_Writer_size(writer), encoder->index, encoder->error);
}

TP_INLINE bool write_items(Encoder *encoder, const void *source, bool has_steps) {
  const tp_Contents *contents = source;
  for (size_t i = contents->items.count; i-- > 0;) {
    const tp_Item *item = tp_Contents_item(contents, i);
    if (item->has_steps != has_steps) continue;
    size_t mark = tp_Writer_size(&encoder->writer);
    for (size_t step = item->list_count; step-- > 0;) {
      const tp_List *list = tp_Contents_list(contents, item, step);
      const void *values = list->count ? tp_Contents_values(contents, list) : NULL;
      if (!write_list(encoder, list->type, values, list->count, has_steps)) return false;
    }
    if (!end_entry(encoder, item->key, mark)) return false;
  }
  return true;
}

bool tp_encode_contents(const tp_Contents *contents, tp_Message message, tp_Writer *writer,
                        tp_Error *error) {
  Encoder encoder = {*writer, TP_NO_RECORD, error};
  bool ok = write_maps(&encoder, message, write_items, contents);
  *writer = encoder.writer;
  return ok;
}

TP_INLINE bool write_cell(Encoder *encoder, const tp_TableColumn *column, size_t list) {
  tp_Type type = !column->has_kind || column->has_kind[list] ? column->type : TP_NO_TYPE;
  const int64_t *splits = column->splits;
  size_t start = splits ? (size_t)splits[list] : list * column->width;
  size_t count = splits ? (size_t)splits[list + 1] - start : column->width;
  const void *values = type ? (const uint8_t *)column->values + start * tp_value_size(type) : NULL;
  return write_list(encoder, type, values, count, column->steps);
}

TP_INLINE bool write_columns(Encoder *encoder, const void *source, bool has_steps) {
  const tp_Table *table = source;
  size_t row = (size_t)encoder->index;
  for (size_t i = table->column_count; i-- > 0;) {
    const tp_TableColumn *column = &table->columns[i];
    if (!column->steps == has_steps || (column->is_present && !column->is_present[row])) continue;
    size_t mark = tp_Writer_size(&encoder->writer);
    size_t first = has_steps ? (size_t)column->steps[row] : row;
    for (size_t list = has_steps ? (size_t)column->steps[row + 1] : row + 1; list-- > first;) {
      if (!write_cell(encoder, column, list)) return false;
    }
    if (!end_entry(encoder, column->key, mark)) return false;
  }
  return true;
}

bool tp_encode_row(const tp_Table *table, size_t row, tp_Writer *writer, tp_Error *error) {
  Encoder encoder = {*writer, (int64_t)row, error};
  bool ok = write_maps(&encoder, table->message, write_columns, table);
  *writer = encoder.writer;
  return ok;
}
