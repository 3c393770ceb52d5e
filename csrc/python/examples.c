// Records without a spec: decoding all that one holds, and counting what many hold.
#include "python/glue.h"

#include "example/index.h"
#include "example/values.h"

typedef struct {
  tp_Span bytes;
  int64_t index;         // for errors
  tp_Buffer entries[2];  // of tp_Entry: the features, then the feature lists
} Record;

static bool fail(const Record *record, tp_Span key, tp_Fault fault) {
  tp_Error error;
  tp_fail(&error, TP_BAD_RECORD, record->index, key, "the record is damaged: %s", fault);
  return tp_py_raise(&error);
}

static bool fail_at(const Record *record, tp_Damage damage) {
  return fail(record, tp_damaged_key(record->bytes, damage.at), damage.fault);
}

static bool list_map(Record *record, tp_Span map, tp_Buffer *entries) {
  tp_Field field;
  for (tp_Wire wire = tp_Wire_over(map); !tp_Wire_done(&wire);) {
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return fail_at(record, (tp_Damage){fault, wire.at});
    if (field.tag != TP_TAG_ENTRY) continue;
    if (!tp_Buffer_reserve(entries, 1, sizeof(tp_Entry))) return PyErr_NoMemory();
    tp_Damage damage = tp_read_entry(field.bytes, (tp_Entry *)entries->data + entries->count++);
    if (damage.fault) return fail_at(record, damage);
  }
  return true;
}

static bool list_entries(Record *record) {
  if (record->bytes.size > TP_MAX_RECORD_BYTES) return fail(record, TP_NO_KEY, "it is past 2 GiB");
  tp_Field field;
  record->entries[0].count = record->entries[1].count = 0;
  for (tp_Wire wire = tp_Wire_over(record->bytes); !tp_Wire_done(&wire);) {
    tp_Fault fault = tp_Wire_field(&wire, &field);
    if (fault) return fail_at(record, (tp_Damage){fault, wire.at});
    if (field.tag != TP_TAG_FEATURES && field.tag != TP_TAG_FEATURE_LISTS) continue;
    if (!list_map(record, field.bytes, &record->entries[field.tag != TP_TAG_FEATURES]))
      return false;
  }
  return true;
}

static void release_entries(Record *record) {
  tp_Buffer_release(&record->entries[0]);
  tp_Buffer_release(&record->entries[1]);
}

// Calls `visit` on a feature's one Feature, or on each step of a feature list.
typedef bool Visitor(const Record *record, tp_Slot feature, tp_Values values, void *context);

static bool visit_feature(const Record *record, tp_Span key, tp_Slot feature, Visitor *visit,
                          void *context) {
  tp_Values values = tp_decode_any(feature, TP_NO_TYPE, &(tp_Target){0});
  return values.fault ? fail(record, key, values.fault) : visit(record, feature, values, context);
}

static bool visit_entry(const Record *record, const tp_Entry *entry, bool is_list, Visitor *visit,
                        void *context) {
  if (!is_list) return visit_feature(record, entry->key, entry->value, visit, context);
  for (tp_SlotReader reader = tp_SlotReader_over(entry->value); tp_SlotReader_more(&reader);) {
    tp_Field step;
    tp_Fault fault = tp_Wire_field(&reader.piece, &step);
    if (fault) return fail(record, entry->key, fault);
    if (step.tag == TP_TAG_STEP && !visit_feature(record, entry->key, step.bytes, visit, context)) {
      return false;
    }
  }
  return true;
}

// As protobuf does, this refuses a key that is not UTF-8, which catches most other messages.
static PyObject *new_key(const Record *record, tp_Span key) {
  PyObject *text = PyUnicode_DecodeUTF8((const char *)key.data, (Py_ssize_t)key.size, NULL);
  if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
  PyErr_Clear();
  fail(record, TP_NO_KEY, "a key is not UTF-8, so this may be no Example");
  return NULL;
}

// ---- Decoding ----------------------------------------------------------------------------------

static PyObject *new_values(const Record *record, tp_Slot feature, tp_Values values) {
  if (values.kind == TP_NO_TYPE) return Py_NewRef(Py_None);
  tp_Buffer buffer = {0};
  if (!tp_Buffer_reserve(&buffer, values.count, tp_Type_size(values.kind))) return PyErr_NoMemory();
  tp_Target target = {tp_varints(), record->bytes.data + record->bytes.size, buffer.data,
                      buffer.capacity};
  tp_decode_any(feature, values.kind, &target);
  PyObject *array = tp_py_copy_tensor(&(tp_Output){.type = values.kind,
                                                   .rank = 1,
                                                   .dims = &(int64_t){(int64_t)values.count},
                                                   .count = values.count,
                                                   .data = buffer.data});
  tp_Buffer_release(&buffer);
  return array;
}

static bool append_values(const Record *record, tp_Slot feature, tp_Values values, void *list) {
  PyObject *array = new_values(record, feature, values);
  bool ok = array && PyList_Append(list, array) == 0;
  Py_XDECREF(array);
  return ok;
}

static PyObject *decode_map(const Record *record, bool is_list) {
  PyObject *map = PyDict_New();
  for (size_t i = 0; map && i < record->entries[is_list].count; i++) {
    const tp_Entry *entry = (const tp_Entry *)record->entries[is_list].data + i;
    PyObject *key = new_key(record, entry->key), *steps = key ? PyList_New(0) : NULL;
    if (!steps || !visit_entry(record, entry, is_list, append_values, steps) ||
        PyDict_SetItem(map, key, is_list ? steps : PyList_GetItem(steps, 0)) != 0) {
      Py_CLEAR(map);
    }
    Py_XDECREF(key);
    Py_XDECREF(steps);
  }
  return map;
}

static PyObject *decode_first(const tp_Records *records, PyObject *const *arguments) {
  (void)arguments;
  Record record = {.bytes = records->spans[0]};
  PyObject *features = list_entries(&record) ? decode_map(&record, false) : NULL;
  PyObject *result = features ? Py_BuildValue("NN", features, decode_map(&record, true)) : NULL;
  release_entries(&record);
  return result;
}

// (a tuple of one record) -> ({key: array or None}, {key: [array or None for each step]})
PyObject *tp_py_decode_record(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], decode_first, arguments);
}

// ---- Surveying ---------------------------------------------------------------------------------

// One key's counts, kept in a bytearray; tflite_parse/_native/examples.py reads them in this order.
typedef struct {
  int64_t last_record;           // plus one, to pass over entries that a later one replaces
  int64_t records;               // that have the key
  int64_t kindless;              // Features, which for a list are steps
  int64_t kinds[3];              // Features of float32, int64 and string
  int64_t first_with[3];         // the first record with each kind
  int64_t fewest, most, values;  // of the Features that have a kind
} Counts;

static bool count_values(const Record *record, tp_Slot feature, tp_Values values, void *context) {
  (void)feature;
  Counts *counts = context;
  if (values.kind == TP_NO_TYPE) {
    counts->kindless++;
    return true;
  }
  int64_t length = (int64_t)values.count;
  bool is_first = counts->kinds[0] + counts->kinds[1] + counts->kinds[2] == 0;
  int kind = values.kind == TP_FLOAT32 ? 0 : values.kind == TP_INT64 ? 1 : 2;
  if (counts->kinds[kind]++ == 0) counts->first_with[kind] = record->index;
  counts->fewest = is_first ? length : TP_MIN(counts->fewest, length);
  counts->most = TP_MAX(counts->most, length);
  counts->values += length;
  return true;
}

static char *find_counts(const Record *record, PyObject *map, tp_Span key_bytes) {
  PyObject *key = new_key(record, key_bytes),
           *counts = key ? PyDict_GetItemWithError(map, key) : NULL;
  if (!counts && !PyErr_Occurred()) {
    counts = PyByteArray_FromStringAndSize((const char *)&(Counts){0}, sizeof(Counts));
    bool is_stored = counts && PyDict_SetItem(map, key, counts) == 0;
    Py_XDECREF(counts);
    if (!is_stored) counts = NULL;
  }
  Py_XDECREF(key);
  return counts ? PyByteArray_AsString(counts) : NULL;
}

static bool survey_map(const Record *record, bool is_list, PyObject *map) {
  for (size_t i = record->entries[is_list].count; i-- > 0;) {
    const tp_Entry *entry = (const tp_Entry *)record->entries[is_list].data + i;
    Counts *counts = (void *)find_counts(record, map, entry->key);
    if (!counts) return false;
    if (counts->last_record == record->index + 1) continue;
    counts->last_record = record->index + 1;
    counts->records++;
    if (!visit_entry(record, entry, is_list, count_values, counts)) return false;
  }
  return true;
}

static PyObject *survey(const tp_Records *records, PyObject *const *arguments) {
  Record record = {.index = PyLong_AsLongLong(arguments[1])};
  bool ok = true;
  for (size_t i = 0; ok && i < records->count; i++, record.index++) {
    record.bytes = records->spans[i];
    ok = list_entries(&record) && survey_map(&record, false, arguments[2]) &&
         survey_map(&record, true, arguments[3]);
  }
  release_entries(&record);
  return ok ? Py_NewRef(Py_None) : NULL;
}

// (records, the number of records before them, counts of features, counts of lists) -> None
PyObject *tp_py_survey_records(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], survey, arguments);
}
