// The formats that people keep inside records, through the same code as the ops.
#include "python/glue.h"

#include "base/strings.h"
#include "formats/proto_columns.h"
#include "formats/tensor_proto.h"
#include "python/block.h"

static PyObject *read_strings(const tp_TensorProto *proto) {
  tp_Error error;
  tp_Output strings = {
      .type = TP_STRING, .rank = proto->rank, .dims = proto->dims, .count = proto->count};
  if (!(strings.data = malloc(proto->count * sizeof(tp_Span) + 1))) return PyErr_NoMemory();
  bool ok = tp_TensorProto_read(proto, strings.data, &error);
  PyObject *array = ok ? tp_py_copy_tensor(&strings) : tp_py_raise(&error);
  free(strings.data);
  return array;
}

static PyObject *parse_tensor(const tp_Records *records, PyObject *const *arguments) {
  tp_Error error;
  tp_TensorProto proto;
  tp_Type type = (tp_Type)PyLong_AsLong(arguments[1]);
  if (!tp_TensorProto_open(&proto, records->spans[0], type, &error)) return tp_py_raise(&error);
  if (type == TP_STRING) return read_strings(&proto);
  PyObject *array = tp_py_new_array(type, proto.dims, proto.rank);
  if (!array || tp_TensorProto_read(&proto, PyArray_DATA((PyArrayObject *)array), &error))
    return array;
  Py_DECREF(array);
  return tp_py_raise(&error);
}

// (a batch of exactly one TensorProto, a tp_Type) -> an array
PyObject *tp_py_parse_tensor(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], parse_tensor, arguments);
}

enum { EXAMPLES, CONTEXT, COLUMN_COUNT };

// Padding is not bounded by the records' size: one long list widens every row.
static bool allocate_matrices(tp_ProtoTable *table, tp_Arena *arena, tp_Error *error) {
  uint64_t limit = tp_output_limit(tp_total_size(table->messages, table->message_count));
  for (tp_ProtoColumn *column = table->columns; column < table->columns + COLUMN_COUNT; column++) {
    uint64_t count = tp_saturating_multiply(column->width, table->message_count);
    if (count > limit / (4 * sizeof(tp_Span))) {
      return tp_fail(error, TP_BAD_RECORD, TP_NO_RECORD, TP_NO_KEY,
                     "%zu lists of %zu examples are past the size limit", table->message_count,
                     column->width);
    }
    column->matrix = tp_Arena_allocate(arena, (size_t)count, sizeof(tp_Span));
    if (!column->matrix) return tp_fail_no_memory(error);
  }
  return true;
}

static PyObject *block_of(const tp_Records *records, const tp_ProtoColumn *column) {
  return tp_py_new_block(records->owner, column->matrix, records->count * column->width);
}

static PyObject *split_example_lists(const tp_Records *records, PyObject *const *arguments) {
  Py_ssize_t list_size = PyLong_AsSsize_t(arguments[1]);
  if (PyErr_Occurred()) return NULL;
  PyObject *counts =
      tp_py_new_array(TP_INT32, (int64_t[]){(int64_t)records->count, COLUMN_COUNT}, 2);
  if (!counts) return NULL;
  tp_ProtoColumn columns[] = {
      [EXAMPLES] = {.field = {1, TP_PROTO_MESSAGE, .is_repeated = true}, .type = TP_STRING},
      [CONTEXT] = {.field = {2, TP_PROTO_MESSAGE, .is_repeated = false},
                   .type = TP_STRING,
                   .width = 1},
  };
  tp_ProtoTable table = {records->spans, records->count, columns, COLUMN_COUNT,
                         .counts = PyArray_DATA((PyArrayObject *)counts)};
  tp_Arena arena = {0};
  tp_Error error;
  bool ok = tp_ProtoTable_measure(&table, &error);
  if (list_size >= 0) columns[EXAMPLES].width = (size_t)list_size;
  ok = ok && allocate_matrices(&table, &arena, &error);
  if (ok) tp_ProtoTable_fill(&table);
  PyObject *result = ok ? Py_BuildValue("NNON", block_of(records, &columns[CONTEXT]),
                                        block_of(records, &columns[EXAMPLES]), counts,
                                        PyBool_FromLong(table.has_other_values))
                        : tp_py_raise(&error);
  tp_Arena_clear(&arena);
  Py_DECREF(counts);
  return result;
}

// (records, the length of every list or -1 for the longest's) -> contexts, padded examples, how
// many examples and contexts each record has, and whether any has more than those
PyObject *tp_py_split_example_lists(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], split_example_lists, arguments);
}
