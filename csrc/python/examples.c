// Records without a spec, as Python objects: all that one holds, and what many hold.
#include "python/keys.h"

#include "example/decoder.h"
#include "example/survey.h"

#define MAX_KEPT_RECORD_BYTES (64 * 1024)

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

// `usual` is NULL unless it matches.
static PyObject *new_map(const tp_Contents *contents, bool has_steps, const tp_UsualKeys *usual) {
  PyObject *map = usual ? PyDict_Copy(usual->blank) : PyDict_New();
  tp_Slab shared = {0}, *slab = contents->lists.count >= TP_MIN_SLAB_ARRAYS ? &shared : NULL;
  for (size_t i = 0; map && i < contents->items.count; i++) {
    const tp_Item *item = tp_Contents_item(contents, i);
    if (item->has_steps != has_steps) continue;
    PyObject *key =
        usual ? Py_NewRef(((tp_KeptKey *)usual->keys.data)[i].text) : tp_py_new_key(item->key, 0);
    PyObject *value = NULL;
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

// What one call leaves for the next.
typedef struct {
  tp_Contents contents;
  tp_UsualKeys usual;
} Workspace;

static PyObject *new_features(Workspace *workspace) {
  bool is_usual = tp_UsualKeys_match(&workspace->usual, &workspace->contents);
  PyObject *features = new_map(&workspace->contents, false, is_usual ? &workspace->usual : NULL);
  if (features && !is_usual && !tp_UsualKeys_learn(&workspace->usual, features)) Py_CLEAR(features);
  return features;
}

// (bytes, strict, with lists) -> {key: array or None}, and if asked for, paired with
// {key: [array or None for each step]}
PyObject *tp_py_decode_record(PyObject *const *arguments) {
  const char *data = PyBytes_AsString(arguments[0]);
  if (!data) return NULL;
  tp_Span record = {(const uint8_t *)data, (size_t)Py_SIZE(arguments[0])};
  // A large record gets memory of its own, as does a call from a finalizer during another.
  static Workspace shared;
  static bool is_taken;
  bool uses_shared = !is_taken && record.size <= MAX_KEPT_RECORD_BYTES;
  Workspace own = {0}, *workspace = uses_shared ? &shared : &own;
  if (uses_shared) is_taken = true;
  bool ok = decode(record, 0, strictness(arguments[1]), &workspace->contents);
  PyObject *result = ok ? new_features(workspace) : NULL;
  if (result && arguments[2] == Py_True) {
    result = Py_BuildValue("NN", result, new_map(&workspace->contents, true, NULL));
  }
  if (uses_shared) {
    is_taken = false;
  } else {
    tp_Contents_release(&own.contents);
    tp_UsualKeys_release(&own.usual);
  }
  return result;
}

// Each key's counts are kept in a bytearray.
static tp_KeyCounts *find_counts(PyObject *map, tp_Span key_bytes, int64_t record) {
  PyObject *key = tp_py_new_key(key_bytes, record);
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
