#include "example/part.h"

#include <stdio.h>

static void vfail(tp_Part *part, size_t record, size_t step, tp_Span key, const char *format,
                  va_list arguments) {
  if (record >= part->count) return;  // an earlier record has failed already
  part->count = record;
  tp_Error *error = &part->error;
  tp_Error_vset(error, TP_BAD_RECORD, (int64_t)(part->first + record), key, format, arguments);
  size_t used = strlen(error->detail);
  if (step != TP_NO_STEP) {
    snprintf(error->detail + used, sizeof error->detail - used, " at step %zu", step);
  }
}

static TP_PRINTF(5) bool fail_step(tp_Part *part, size_t record, size_t step, tp_Span key,
                                   const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfail(part, record, step, key, format, arguments);
  va_end(arguments);
  return false;
}

bool tp_Part_fail(tp_Part *part, size_t record, tp_Span key, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfail(part, record, TP_NO_STEP, key, format, arguments);
  va_end(arguments);
  return false;
}

size_t tp_Part_record_of(const tp_Part *part, const tp_Column *column, size_t row) {
  if (column->has_all_rows && !column->in_list) return row;
  size_t record = 0;
  for (uint64_t rows = 0; record < part->count; record++) {
    rows = column->in_list ? tp_Part_splits(part, column->steps)[record + 1]
                           : rows + (tp_Part_present(part, column, record / 64) >> record % 64 & 1);
    if (row < rows) break;
  }
  return record;
}

bool tp_Part_fail_row(tp_Part *part, const tp_Column *column, size_t row, tp_Span key,
                      const char *format, ...) {
  size_t record = tp_Part_record_of(part, column, row), step = TP_NO_STEP;
  if (column->in_list) step = row - (size_t)tp_Part_splits(part, column->steps)[record];
  va_list arguments;
  va_start(arguments, format);
  vfail(part, record, step, key, format, arguments);
  va_end(arguments);
  return false;
}

bool tp_Part_fail_missing(tp_Part *part, const tp_Column *column, size_t record) {
  return tp_Part_fail(part, record, column->key, "the required %s %s is missing",
                      tp_Type_name(column->type), column->in_list ? "feature list" : "feature");
}

bool tp_Part_fail_no_memory(tp_Part *part) {
  part->count = 0;
  return tp_fail_no_memory(&part->error);
}

bool tp_Part_check_values(tp_Part *part, const tp_Column *column, size_t record, size_t step,
                          tp_Values values) {
  if (values.fault) {
    return fail_step(part, record, step, column->key, "the value is damaged: %s", values.fault);
  }
  return values.kind == column->type || values.kind == TP_NO_TYPE ||
         fail_step(part, record, step, column->key, "expected %s values, found %s",
                   tp_Type_name(column->type), tp_Type_name(values.kind));
}
