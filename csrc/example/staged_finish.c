// What is done to a staged column once all of its rows are there.
#include "example/staged.h"

// Turns splits by the records that have the key into splits by all good records, in place.
static void add_absent_rows(tp_Part *part, const tp_Column *column, tp_Buffer *buffer) {
  size_t records = part->count, stored = buffer->count - 1;
  buffer->count = records + 1;
  if (stored == records && part->error.status == TP_OK) return;
  if (part->error.status != TP_OK) {  // which leaves the rows of some records that were cut off
    stored = 0;
    for (size_t i = 0; i < records; i++)
      stored += (size_t)(tp_Part_present(part, column, i / 64) >> i % 64 & 1);
  }
  uint64_t *splits = buffer->data;
  while (records > stored) {
    size_t first = (records - 1) / 64 * 64;
    uint64_t present = tp_Part_present(part, column, first / 64) << (first + 64 - records);
    for (; records > first; records--, present <<= 1) {
      splits[records] = splits[stored];
      stored -= (size_t)(present >> 63);
    }
  }
}

// Fails the first row that has too long a varint, and drops it with those after it.
static TP_COLD void drop_damaged_rows(tp_Part *part, const tp_Column *column) {
  const uint8_t *bytes = part->buffers[column->packed].data;
  const uint64_t *splits = tp_Part_splits(part, column->splits);
  tp_Fault fault = NULL;
  size_t row = 0;
  for (tp_Wire wire = {bytes, bytes + tp_Part_total(part, column->splits)}; !fault;) {
    while (bytes + splits[row + 1] == wire.at) row++;
    fault = tp_Wire_varint(&wire, TP_MAX_VARINT_BYTES, &(uint64_t){0});
  }
  tp_Part_fail_row(part, column, row, column->key, "the value is damaged: %s", fault);
  part->buffers[column->splits].count = row + 1;
}

// Turns splits of bytes into splits of varints.
static bool count_varints(tp_Part *part, const tp_Column *column) {
  tp_Buffer *packed = &part->buffers[column->packed], *splits = &part->buffers[column->splits];
  while ((packed->count = (size_t)tp_Part_total(part, column->splits))) {
    if (!tp_Buffer_reserve(&part->blocks, packed->count / 64 + 1, sizeof(tp_BlockCount))) {
      return tp_Part_fail_no_memory(part);
    }
    TP_ASSERT(packed->capacity - packed->count >= TP_BLOCK_READ_BYTES);
    memset(tp_Buffer_end(packed, 1), 0, TP_BLOCK_READ_BYTES);
    if (part->varints->count(packed->data, splits->data, splits->count, part->blocks.data)) break;
    drop_damaged_rows(part, column);
  }
  return true;
}

static void decode_packed(const tp_Part *part, const tp_Column *column, int64_t *out, size_t room) {
  const tp_Buffer *packed = &part->buffers[column->packed];
  tp_Span bytes = {packed->data, packed->count};
  if (bytes.size) part->varints->decode(bytes, bytes.data + packed->capacity, out, room);
}

bool tp_Part_finish_staging(tp_Part *part, const tp_Column *column) {
  tp_Buffer *splits = &part->buffers[column->splits], *values = &part->buffers[column->values];
  if (column->has_all_rows) {
    add_absent_rows(part, column, column->in_list ? &part->buffers[column->steps] : splits);
    splits->count = tp_Part_rows(part, column) + 1;
  }
  if (column->type != TP_INT64) return true;
  if (!count_varints(part, column)) return false;
  if (!column->is_read) return true;
  size_t count = tp_Part_value_count(part, column);
  if (!tp_Buffer_extend(values, count, sizeof(int64_t))) return tp_Part_fail_no_memory(part);
  decode_packed(part, column, values->data, values->capacity);
  return true;
}

void tp_Part_write_values(const tp_Part *part, const tp_Column *column, void *out) {
  const tp_Buffer *values = &part->buffers[column->values];
  if (column->type == TP_INT64 && !column->is_read) {
    decode_packed(part, column, out, tp_Part_value_count(part, column));
  } else if (out != values->data) {
    tp_copy(out, values->data, values->count * tp_value_size(column->type));
  }
}
