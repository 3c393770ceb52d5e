// Writing Features and the fields around them, in the canonical encoding.
#include "python/glue.h"

#include <float.h>
#include <math.h>

#include "example/example.h"

#define MAX_HEADER_BYTES (1 + TP_MAX_VARINT_BYTES)

static uint8_t *put_varint(uint8_t *out, uint64_t value) {
  for (; value > 0x7f; value >>= 7) *out++ = (uint8_t)(value | 0x80);
  *out++ = (uint8_t)value;
  return out;
}

static size_t put_header(uint8_t *out, uint32_t tag, size_t size) {
  *out = (uint8_t)tag;
  return (size_t)(put_varint(out + 1, size) - out);
}

static PyObject *join(tp_Span head, tp_Span payload) {
  PyObject *bytes = tp_py_bytes((tp_Span){NULL, head.size + payload.size});
  if (!bytes) return NULL;
  char *out = PyBytes_AsString(bytes);
  tp_copy(out, head.data, head.size);
  tp_copy(out + head.size, payload.data, payload.size);
  return bytes;
}

// (a field's number, bytes) -> the delimited field
PyObject *tp_py_encode_field(PyObject *const *arguments) {
  uint32_t tag = TP_TAG((uint32_t)PyLong_AsLong(arguments[0]), TP_DELIMITED);
  const char *data = PyBytes_AsString(arguments[1]);
  if (!data) return NULL;
  tp_Span payload = {(const uint8_t *)data, (size_t)Py_SIZE(arguments[1])};
  uint8_t head[MAX_HEADER_BYTES];
  return join((tp_Span){head, put_header(head, tag, payload.size)}, payload);
}

// The values of one list. Appending returns false to decline, or with an exception set.
typedef struct {
  tp_Type type;
  tp_Buffer bytes;
} List;

static uint8_t *room_in(List *list, size_t size) {
  if (tp_Buffer_reserve(&list->bytes, size, 1))
    return (uint8_t *)list->bytes.data + list->bytes.count;
  PyErr_NoMemory();
  return NULL;
}

static bool append_floats(List *list, const float *floats, size_t count) {
  uint8_t *out = room_in(list, count * sizeof *floats);
  if (!out) return false;
  tp_copy(out, floats, count * sizeof *floats);
  list->bytes.count += count * sizeof *floats;
  return true;
}

static bool append_int64s(List *list, const int64_t *integers, size_t count) {
  uint8_t *out = room_in(list, count * TP_MAX_VARINT_BYTES);
  if (!out) return false;
  for (size_t i = 0; i < count; i++) out = put_varint(out, (uint64_t)integers[i]);
  list->bytes.count = (size_t)(out - (uint8_t *)list->bytes.data);
  return true;
}

static bool append_string(List *list, PyObject *item) {
  bool is_bytes = PyBytes_CheckExact(item);
  Py_ssize_t size = is_bytes ? Py_SIZE(item) : 0;
  const char *data = is_bytes ? PyBytes_AsString(item) : PyUnicode_AsUTF8AndSize(item, &size);
  if (!data) PyErr_Clear();  // it has surrogates
  uint8_t *out = data ? room_in(list, MAX_HEADER_BYTES + (size_t)size) : NULL;
  if (!out) return false;
  size_t header = put_header(out, TP_TAG_CHUNK, (size_t)size);
  tp_copy(out + header, data, (size_t)size);
  list->bytes.count += header + (size_t)size;
  return true;
}

static tp_Type type_of(PyObject *item) {
  if (PyLong_CheckExact(item) || PyBool_Check(item)) return TP_INT64;
  if (PyFloat_CheckExact(item)) return TP_FLOAT32;
  return PyBytes_CheckExact(item) || PyUnicode_CheckExact(item) ? TP_STRING : TP_NO_TYPE;
}

static bool append_item(List *list, PyObject *item) {
  tp_Type type = item ? type_of(item) : TP_NO_TYPE;
  if (!type || (list->type && list->type != type)) return false;
  list->type = type;
  if (type == TP_STRING) return append_string(list, item);
  if (type == TP_FLOAT32) {
    double real = PyFloat_AsDouble(item);
    return !(isfinite(real) && fabs(real) > FLT_MAX) &&
           append_floats(list, &(float){(float)real}, 1);
  }
  int overflows;
  int64_t integer = PyLong_AsLongLongAndOverflow(item, &overflows);
  return !overflows && append_int64s(list, &integer, 1);
}

static bool append_array(List *list, PyArrayObject *array) {
  if (!PyArray_ISCARRAY_RO(array)) return false;
  size_t count = (size_t)PyArray_SIZE(array);
  int type = PyArray_TYPE(array);
  list->type = type == NPY_FLOAT32 ? TP_FLOAT32 : type == NPY_OBJECT ? TP_STRING : TP_INT64;
  if (type == NPY_OBJECT) {
    PyObject *const *items = PyArray_DATA(array);
    for (size_t i = 0; i < count; i++) {
      if (!append_item(list, items[i])) return false;
    }
    return true;
  }
  if (type == NPY_FLOAT32) return append_floats(list, PyArray_DATA(array), count);
  return PyTypeNum_ISSIGNED(type) && PyArray_EquivTypenums(type, NPY_INT64) &&
         append_int64s(list, PyArray_DATA(array), count);
}

static bool append_value(List *list, PyObject *value) {
  if (PyArray_CheckExact(value)) return append_array(list, (PyArrayObject *)value);
  if (!PyList_CheckExact(value)) return append_item(list, value);
  for (Py_ssize_t i = 0; i < Py_SIZE(value); i++) {
    if (!append_item(list, PyList_GetItem(value, i))) return false;
  }
  return list->type;
}

static PyObject *new_feature(const List *list) {
  uint8_t chunk[MAX_HEADER_BYTES], head[2 * MAX_HEADER_BYTES];
  size_t size = list->bytes.count;
  size_t inner = list->type != TP_STRING && size ? put_header(chunk, TP_TAG_CHUNK, size) : 0;
  size_t outer = put_header(head, tp_list_tag(list->type), inner + size);
  tp_copy(head + outer, chunk, inner);
  return join((tp_Span){head, outer + inner}, (tp_Span){list->bytes.data, size});
}

// (a value) -> a Feature; or None, unless it is a plain value that fits its type, a list of such
// values of one type, or a contiguous array of int64, float32 or strings
PyObject *tp_py_encode_feature(PyObject *const *arguments) {
  List list = {0};
  bool ok = append_value(&list, arguments[0]);
  PyObject *feature = ok ? new_feature(&list) : PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
  tp_Buffer_release(&list.bytes);
  return feature;
}
