// Some fields of a batch of messages, each as a matrix with a padded row for each message.
#ifndef TP_FORMATS_PROTO_COLUMNS_H
#define TP_FORMATS_PROTO_COLUMNS_H

#include "base/error.h"
#include "formats/descriptor.h"

#define TP_MAX_PROTO_COLUMNS 256

typedef struct {
  tp_FieldDescriptor field;
  tp_Type type;  // of the matrix
  union {
    uint64_t bits;
    tp_Span text;
  } padding;
  size_t width;
  void *matrix;
} tp_ProtoColumn;

// Whether a field's values fit that type, which may be a wider one.
bool tp_proto_type_fits(tp_ProtoType field_type, tp_Type type);

typedef struct {
  const tp_Span *messages;
  size_t message_count;
  tp_ProtoColumn *columns;
  size_t column_count;
  int32_t *counts;        // of each message's values, for each column
  bool has_other_values;  // in fields that are no column, or that a later one replaces
} tp_ProtoTable;

// Fills the counts, and widens each column to its longest row. A failure is TP_BAD_RECORD.
bool tp_ProtoTable_measure(tp_ProtoTable *table, tp_Error *error);

// Then fills the matrices, cutting rows to their widths. Strings point into the messages.
void tp_ProtoTable_fill(tp_ProtoTable *table);

#endif
