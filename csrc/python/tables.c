// From columns of arrays to a list of records.
#include "python/glue.h"

#include "example/encoder.h"

typedef struct {
  size_t rows;
  tp_Arena arena;
  PyObject *owners;  // a list of the strings that the columns point into
} Reader;

static void *allocate(Reader *reader, size_t count, size_t size) {
  void *memory = tp_Arena_allocate(&reader->arena, count, size);
  return memory ? memory : PyErr_NoMemory();
}

static size_t size_of(PyObject *array) { return (size_t)PyArray_SIZE((PyArrayObject *)array); }

static void *data_of(PyObject *array) { return PyArray_DATA((PyArrayObject *)array); }

static bool refuse(const char *what) {
  return PyErr_Format(PyExc_ValueError, "a column's %s do not fit it", what);
}

static tp_Span *read_packed_strings(Reader *reader, PyObject *pair, size_t *count) {
  PyObject *bounds, *data;
  if (!PyArg_ParseTuple(pair, "OO", &bounds, &data)) return NULL;
  if (tp_py_plain_type(data) != TP_UINT8 && !refuse("bytes")) return NULL;
  const int64_t *offsets = tp_py_read_splits(bounds, size_of(data), count);
  tp_Span *strings = offsets ? allocate(reader, *count, sizeof *strings) : NULL;
  const uint8_t *bytes = data_of(data);
  for (size_t i = 0; strings && i < *count; i++) {
    strings[i] = (tp_Span){bytes + offsets[i], (size_t)(offsets[i + 1] - offsets[i])};
  }
  return strings;
}

static tp_Span *read_string_objects(Reader *reader, PyObject *const *items, size_t count) {
  tp_Span *strings = allocate(reader, count, sizeof *strings);
  for (size_t i = 0; strings && i < count; i++) {
    if (!tp_py_read_string(items[i] ? items[i] : Py_None, reader->owners, &strings[i])) return NULL;
  }
  return strings;
}

static bool read_values(Reader *reader, PyObject *values, tp_TableColumn *column, size_t *count) {
  *count = SIZE_MAX;
  if (values == Py_None) return true;
  if (PyTuple_Check(values)) {
    column->type = TP_STRING;
    return (column->values = read_packed_strings(reader, values, count));
  }
  tp_Type type = column->type = tp_py_plain_type(values);
  if (type != TP_STRING && type != TP_INT64 && type != TP_FLOAT32) return refuse("values");
  *count = size_of(values);
  column->values = data_of(values);
  return type != TP_STRING ||
         (column->values = read_string_objects(reader, column->values, *count));
}

static bool read_flags(PyObject *flags, size_t count, const bool **out) {
  if (flags == Py_None) return true;
  if (tp_py_plain_type(flags) != TP_BOOL || size_of(flags) != count) return refuse("nulls");
  return (*out = data_of(flags));
}

// Takes row splits, or a count of lists and the size of each.
static bool read_lists(PyObject *splits, size_t value_count, tp_TableColumn *column,
                       size_t *lists) {
  if (!PyTuple_Check(splits))
    return (column->splits = tp_py_read_splits(splits, value_count, lists));
  if (!PyArg_ParseTuple(splits, "nn", lists, &column->width)) return false;
  return tp_saturating_multiply(*lists, column->width) <= value_count || refuse("sizes");
}

static bool read_column(Reader *reader, PyObject *parts, tp_TableColumn *column) {
  PyObject *key, *values, *splits, *has_kind, *steps, *is_present;
  size_t value_count, lists;
  if (!PyArg_ParseTuple(parts, "OOOOOO", &key, &values, &splits, &has_kind, &steps, &is_present) ||
      !tp_py_read_string(key, reader->owners, &column->key) ||
      !read_values(reader, values, column, &value_count) ||
      !read_lists(splits, value_count, column, &lists)) {
    return false;
  }
  size_t rows = lists;
  if (steps != Py_None && !(column->steps = tp_py_read_splits(steps, lists, &rows))) return false;
  return (rows == reader->rows || refuse("splits")) &&
         read_flags(has_kind, lists, &column->has_kind) &&
         read_flags(is_present, rows, &column->is_present);
}

// The GIL is held throughout, and no Python code runs, so the arrays stay as they were checked.
static PyObject *new_records(const tp_Table *table, size_t count) {
  PyObject *records = PyList_New((Py_ssize_t)count);
  tp_Writer writer = {0};
  tp_Error error;
  for (size_t i = 0; records && i < count; i++) {
    bool ok = tp_encode_row(table, i, &writer, &error);
    PyObject *record = ok ? tp_py_bytes(tp_Writer_written(&writer)) : tp_py_raise(&error);
    if (!record || PyList_SetItem(records, (Py_ssize_t)i, record) != 0) Py_CLEAR(records);
  }
  tp_Writer_release(&writer);
  return records;
}

// (a list of columns, rows, whether they are SequenceExamples) -> a list of records. A column is a
// tuple of the fields of tp_TableColumn. Its values are an array, (offsets, bytes) or None.
PyObject *tp_py_encode_table(PyObject *const *arguments) {
  Reader reader = {.rows = PyLong_AsSize_t(arguments[1]), .owners = PyList_New(0)};
  size_t count = (size_t)PyList_Size(arguments[0]);
  tp_TableColumn *columns = PyErr_Occurred() ? NULL : allocate(&reader, count, sizeof *columns);
  bool ok = columns;
  for (size_t i = 0; ok && i < count; i++) {
    ok = read_column(&reader, PyList_GetItem(arguments[0], (Py_ssize_t)i), &columns[i]);
  }
  tp_Table table = {columns, count, arguments[2] == Py_True ? TP_SEQUENCE_EXAMPLE : TP_EXAMPLE};
  PyObject *records = ok ? new_records(&table, reader.rows) : NULL;
  tp_Arena_clear(&reader.arena);
  Py_XDECREF(reader.owners);
  return records;
}

// (an array) -> whether it is a plain one of nothing but bytes and str objects
PyObject *tp_py_holds_strings(PyObject *const *arguments) {
  bool ok = tp_py_plain_type(arguments[0]) == TP_STRING;
  for (size_t i = 0, count = ok ? size_of(arguments[0]) : 0; ok && i < count; i++) {
    PyObject *item = ((PyObject **)data_of(arguments[0]))[i];
    ok = item && (PyBytes_CheckExact(item) || PyUnicode_CheckExact(item));
  }
  return PyBool_FromLong(ok);
}
