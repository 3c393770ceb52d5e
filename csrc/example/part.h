// A part is a run of a batch's records that one thread scans, with the buffers that it stages.
#ifndef TP_EXAMPLE_PART_H
#define TP_EXAMPLE_PART_H

#include "base/error.h"
#include "example/example.h"
#include "example/plan.h"
#include "wire/varints.h"

typedef struct {
  const tp_Plan *plan;
  const tp_Varints *varints;
  const tp_Output *outputs;
  bool single;

  const tp_Span *records;
  size_t first;  // of its records, in the batch
  // A failure cuts this down to the records before the bad one, and work goes on with those. So
  // the error that is left at the end is the first in record order.
  size_t count;
  tp_Error error;

  tp_Buffer slots;
  tp_Buffer order;
  tp_Buffer blocks;
  tp_Buffer *buffers;  // plan->buffer_count of them
} tp_Part;

// Records of a part that have been indexed, and wait to be decoded column by column.
typedef struct {
  size_t begin;
  size_t end;
  const tp_Slot *slots;  // of one column; plan->column_count apart
} tp_Tile;

// Indexes, decodes and checks all of the part's records.
void tp_Part_scan(tp_Part *part);

void tp_Part_decode_column(tp_Part *part, const tp_Column *column, const tp_Tile *tile);
// Stages a tile of numbers, unless any of it is not canonical.
bool tp_Part_stage_joined(tp_Part *part, const tp_Column *column, const tp_Tile *tile);
// Decodes the column's packed varints into its values, for those who read or extend them.
bool tp_Part_unpack(tp_Part *part, const tp_Column *column);
void tp_Part_write_values(const tp_Part *part, const tp_Column *column, void *out);

void tp_Part_check_partitions(tp_Part *part, const tp_Recipe *recipe);
void tp_Part_check_indexed(tp_Part *part, const tp_Recipe *recipe);

// These return false. `record` counts from the part's first.
TP_COLD TP_PRINTF(4) bool tp_Part_fail(tp_Part *part, size_t record, tp_Span key,
                                       const char *format, ...);
// For a row of `column`, which in a feature list is a step of some record.
TP_COLD TP_PRINTF(5) bool tp_Part_fail_row(tp_Part *part, const tp_Column *column, size_t row,
                                           tp_Span key, const char *format, ...);
TP_COLD bool tp_Part_fail_no_memory(tp_Part *part);

// Empties a buffer of splits, leaving its 0 and room for `rows` more. NULL after a failure.
uint64_t *tp_Part_start_splits(tp_Part *part, size_t buffer, size_t rows);

TP_INLINE uint64_t *tp_Part_splits(const tp_Part *part, size_t buffer) {
  return part->buffers[buffer].data;
}

// The last entry of a buffer of splits.
TP_INLINE uint64_t tp_Part_total(const tp_Part *part, size_t splits) {
  return tp_Part_splits(part, splits)[part->buffers[splits].count - 1];
}

// Packed ones included.
TP_INLINE size_t tp_Part_value_count(const tp_Part *part, const tp_Column *column) {
  return (size_t)tp_Part_total(part, column->splits);
}

TP_INLINE const int64_t *tp_Part_int64s(const tp_Part *part, const tp_Column *column) {
  return part->buffers[column->values].data;
}

// The rows of `column` in the records that are still good.
TP_INLINE size_t tp_Part_rows(const tp_Part *part, const tp_Column *column) {
  return column->in_list ? (size_t)tp_Part_splits(part, column->steps)[part->count] : part->count;
}

// The record that holds a row of `column`.
size_t tp_Part_record_of(const tp_Part *part, const tp_Column *column, size_t row);

#endif
