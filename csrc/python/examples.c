// Records without a spec, as Python objects: all that one holds, and what many hold.
#include "python/glue.h"

#include "base/strings.h"
#include "example/decoder.h"
#include "example/survey.h"

// The records of a file share their keys, so the latest are kept, hashed and ready for a dict.
#define KEPT_KEY_BITS 11
#define MAX_KEPT_KEY_BYTES 200
#define MAX_KEPT_RECORD_BYTES (64 * 1024)

// As protobuf does, this refuses a key that is not UTF-8.
static PyObject *decode_key(tp_Span key, int64_t record) {
  PyObject *text = PyUnicode_DecodeUTF8((const char *)key.data, (Py_ssize_t)key.size, NULL);
  if (text || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
  PyErr_Clear();
  tp_Error error;
  tp_fail(&error, TP_BAD_RECORD, record, TP_NO_KEY,
          "the record is probably not a tf.Example: a key is not UTF-8");
  return tp_py_raise(&error);
}

static PyObject *new_key(tp_Span key, int64_t record) {
  static struct {
    PyObject *text;
    tp_Span bytes;  // in `text`
  } kept[1 << KEPT_KEY_BITS];
  size_t at = (size_t)(tp_quick_hash(key) >> (64 - KEPT_KEY_BITS));
  if (kept[at].text && tp_Span_equals(kept[at].bytes, key)) return Py_NewRef(kept[at].text);
  PyObject *text = decode_key(key, record);
  if (!text || key.size > MAX_KEPT_KEY_BYTES) return text;
  const char *bytes = PyUnicode_AsUTF8AndSize(text, NULL);
  if (bytes) {
    Py_XDECREF(kept[at].text);
    kept[at].text = Py_NewRef(text);
    kept[at].bytes = (tp_Span){(const uint8_t *)bytes, key.size};
  } else {
    Py_CLEAR(text);
  }
  return text;
}

static bool decode(tp_Span record, int64_t index, unsigned flags, tp_Contents *contents) {
  tp_Error error;
  return tp_decode_record(record, index, flags, contents, &error) || tp_py_raise(&error);
}

static PyObject *new_list(const tp_Contents *contents, const tp_Item *item, size_t step,
                          tp_Slab *slab) {
  const tp_List *list = tp_Contents_list(contents, item, step);
  if (list->type == TP_NO_TYPE) return Py_NewRef(Py_None);
  return tp_Slab_copy_tensor(slab, &(tp_Output){.type = list->type,
                                                .rank = 1,
                                                .dims = &(int64_t){(int64_t)list->count},
                                                .count = list->count,
                                                .data = tp_Contents_values(contents, list)});
}

static PyObject *new_steps(const tp_Contents *contents, const tp_Item *item, tp_Slab *slab) {
  PyObject *steps = PyList_New((Py_ssize_t)item->list_count);
  for (size_t i = 0; steps && i < item->list_count; i++) {
    PyObject *step = new_list(contents, item, i, slab);
    if (!step || PyList_SetItem(steps, (Py_ssize_t)i, step) != 0) Py_CLEAR(steps);
  }
  return steps;
}

static PyObject *new_map(const tp_Contents *contents, bool has_steps) {
  PyObject *map = PyDict_New();
  tp_Slab shared = {0}, *slab = contents->lists.count >= TP_MIN_SLAB_ARRAYS ? &shared : NULL;
  for (size_t i = 0; map && i < contents->items.count; i++) {
    const tp_Item *item = tp_Contents_item(contents, i);
    if (item->has_steps != has_steps) continue;
    PyObject *key = new_key(item->key, 0), *value = NULL;
    if (key)
      value = has_steps ? new_steps(contents, item, slab) : new_list(contents, item, 0, slab);
    if (!value || PyDict_SetItem(map, key, value) != 0) Py_CLEAR(map);
    Py_XDECREF(key);
    Py_XDECREF(value);
  }
  tp_Slab_release(&shared);
  return map;
}

static unsigned strictness(PyObject *is_strict) {
  return is_strict == Py_True ? TP_DECODE_STRICTLY : 0;
}

static PyObject *decode_first(const tp_Records *records, PyObject *const *arguments) {
  if (records->count != 1) return PyErr_Format(PyExc_ValueError, "expected one record");
  // The memory of the last small record is kept. It is taken out, as a finalizer may call us again.
  static tp_Contents spare;
  tp_Contents contents = spare;
  spare = (tp_Contents){0};
  bool ok = decode(records->spans[0], 0, strictness(arguments[1]), &contents);
  PyObject *result = ok ? new_map(&contents, false) : NULL;
  if (result && arguments[2] == Py_True) {
    result = Py_BuildValue("NN", result, new_map(&contents, true));
  }
  if (records->spans[0].size <= MAX_KEPT_RECORD_BYTES && !spare.items.data && !spare.words.data) {
    spare = contents;
  } else {
    tp_Contents_release(&contents);
  }
  return result;
}

// (a list of one record, strict, with lists) -> {key: array or None}, and if asked for, paired with
// {key: [array or None for each step]}
PyObject *tp_py_decode_record(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], decode_first, arguments);
}

// Each key's counts are kept in a bytearray.
static tp_KeyCounts *find_counts(PyObject *map, tp_Span key_bytes, int64_t record) {
  PyObject *key = new_key(key_bytes, record);
  PyObject *counts = key ? PyDict_GetItemWithError(map, key) : NULL;
  if (!counts && !PyErr_Occurred()) {
    counts = PyByteArray_FromStringAndSize((const char *)&(tp_KeyCounts){0}, sizeof(tp_KeyCounts));
    bool is_stored = counts && PyDict_SetItem(map, key, counts) == 0;
    Py_XDECREF(counts);
    if (!is_stored) counts = NULL;
  }
  Py_XDECREF(key);
  return counts ? (void *)PyByteArray_AsString(counts) : NULL;
}

static PyObject *survey(const tp_Records *records, PyObject *const *arguments) {
  unsigned flags = strictness(arguments[1]) | TP_DECODE_COUNTS_ONLY;
  int64_t record = PyLong_AsLongLong(arguments[2]);
  tp_Contents contents = {0};
  bool ok = true;
  for (size_t i = 0; ok && i < records->count; i++, record++) {
    ok = decode(records->spans[i], record, flags, &contents);
    for (size_t at = contents.items.count; ok && at-- > 0;) {
      const tp_Item *item = tp_Contents_item(&contents, at);
      tp_KeyCounts *counts = find_counts(arguments[3 + item->has_steps], item->key, record);
      if ((ok = counts)) tp_KeyCounts_add(counts, &contents, item, record);
    }
  }
  tp_Contents_release(&contents);
  return ok ? Py_NewRef(Py_None) : NULL;
}

// (records, strict, the number of records before them, counts of features, counts of lists) -> None
PyObject *tp_py_survey_records(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], survey, arguments);
}

static PyObject *find_present(const tp_Records *records, PyObject *const *arguments) {
  tp_Buffer storage = {0};
  tp_Records keys;
  PyObject *found = NULL;
  if (tp_Records_acquire(&keys, arguments[1], &storage)) {
    found = tp_py_new_array(TP_BOOL, (int64_t[]){(int64_t)keys.count, (int64_t)records->count}, 2);
    tp_Batch batch = {.records = records->spans, .count = records->count};
    tp_Error error;
    if (found && !tp_find_present(&batch, keys.spans, keys.count, arguments[2] == Py_True,
                                  PyArray_DATA((PyArrayObject *)found), &error)) {
      Py_DECREF(found);
      found = tp_py_raise(&error);
    }
    tp_Records_release(&keys);
  }
  tp_Buffer_release(&storage);
  return found;
}

// (records, a list of distinct keys as bytes, in lists) -> a bool array of keys by records
PyObject *tp_py_find_present(PyObject *const *arguments) {
  return tp_py_with_records(arguments[0], find_present, arguments);
}
