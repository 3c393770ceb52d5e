// Writing records in the canonical encoding.
#ifndef TP_EXAMPLE_ENCODER_H
#define TP_EXAMPLE_ENCODER_H

#include "example/contents.h"
#include "wire/writer.h"

// One key's values in each record of a table. Splits must rise, and lie within what they divide.
typedef struct {
  tp_Span key;
  tp_Type type;  // TP_NO_TYPE if no list has a kind
  const void *values;
  const int64_t *splits;  // of values by list, or NULL if every list has `width`
  size_t width;
  const bool *has_kind;    // by list, or NULL if all have
  const int64_t *steps;    // of lists by record, or NULL if each record has one list
  const bool *is_present;  // by record, or NULL if all have the key
} tp_TableColumn;

typedef struct {
  const tp_TableColumn *columns;
  size_t column_count;
  tp_Message message;
} tp_Table;

// These replace what the writer holds with one record.
bool tp_encode_contents(const tp_Contents *contents, tp_Message message, tp_Writer *writer,
                        tp_Error *error);
bool tp_encode_row(const tp_Table *table, size_t row, tp_Writer *writer, tp_Error *error);

#endif
