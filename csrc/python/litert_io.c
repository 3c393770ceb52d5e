// Arrays in and out of a running model: its own tensors, and those of a kernel written in Python.
#include "python/litert_io.h"

#include "litert/tensors.h"

static PyObject *copy_view(const tp_Tensor *view) {
  int64_t dims[TP_MAX_RANK] = {0};
  // An empty constant may be stored as a scalar.
  size_t rank = TP_MAX(tp_Tensor_copy_dims(view, 0, dims), (size_t)(view->count == 0));
  return tp_py_copy_tensor(&(tp_Output){.type = view->type,
                                        .rank = rank,
                                        .dims = dims,
                                        .count = view->count,
                                        .data = (void *)view->data});
}

static LiteTensor *find_tensor(const LiteContext *context, PyObject *index) {
  tp_Error error;
  LiteTensor *tensor = tp_find_tensor(context, (int)PyLong_AsLong(index), &error);
  if (!tensor) tp_py_raise(&error);
  return tensor;
}

bool tp_py_set_records(LiteContext *context, PyObject *index, const tp_Records *records,
                       bool are_lent) {
  LiteTensor *tensor = find_tensor(context, index);
  if (!tensor) return false;
  tp_Error error;
  tp_Tensor view;
  if (tensor->type != TP_STRING || tensor->allocation_type != kLiteDynamic ||
      !tp_view_tensor(tensor, false, NULL, &view, &error) || view.count != records->count) {
    return PyErr_Format(PyExc_ValueError, "the input does not take %zu records", records->count);
  }
  if (are_lent) return true;
  int64_t dims[TP_MAX_RANK];
  tp_Output strings = {.rank = tp_Tensor_copy_dims(&view, 0, dims),
                       .dims = dims,
                       .count = records->count,
                       .data = (void *)records->spans};
  return tp_write_strings(context, tensor, &strings, (tp_Span){0}, &error) || tp_py_raise(&error);
}

static PyObject *write_input(const tp_Records *records, PyObject *const *arguments) {
  bool ok = tp_py_set_records(PyLong_AsVoidPtr(arguments[0]), arguments[1], records, false);
  return ok ? Py_NewRef(Py_None) : NULL;
}

// (the address of a context, the index of a string input, records) -> None
PyObject *tp_py_write_input(PyObject *const *arguments) {
  return tp_py_with_records(arguments[2], write_input, arguments);
}

static PyObject *copy_output(const LiteContext *context, PyObject *index, tp_Buffer *storage) {
  const LiteTensor *tensor = find_tensor(context, index);
  if (!tensor) return NULL;
  tp_Error error;
  tp_Tensor view;
  bool ok = tp_view_tensor(tensor, true, storage, &view, &error);
  return ok ? copy_view(&view) : tp_py_raise(&error);
}

PyObject *tp_py_copy_outputs(const LiteContext *context, PyObject *indices) {
  PyObject *arrays = PyDict_New(), *name, *index;
  tp_Buffer storage = {0};
  for (Py_ssize_t position = 0; arrays && PyDict_Next(indices, &position, &name, &index);) {
    PyObject *array = copy_output(context, index, &storage);
    if (!array || PyDict_SetItem(arrays, name, array) != 0) Py_CLEAR(arrays);
    Py_XDECREF(array);
  }
  tp_Buffer_release(&storage);
  return arrays;
}

// (the address of a context, the index of an input) -> None
PyObject *tp_py_resize_to_scalar(PyObject *const *arguments) {
  LiteContext *context = PyLong_AsVoidPtr(arguments[0]);
  LiteTensor *tensor = find_tensor(context, arguments[1]);
  if (!tensor) return NULL;
  tp_Error error;
  bool ok = tensor->dims->size == 0 || tp_resize_tensor(context, tensor, NULL, 0, &error);
  return ok ? Py_NewRef(Py_None) : tp_py_raise(&error);
}

// (the address of a context, the index of a tensor with no data yet, a buffer that will outlive the
// context) -> None
PyObject *tp_py_bind_constant(PyObject *const *arguments) {
  LiteTensor *tensor = find_tensor(PyLong_AsVoidPtr(arguments[0]), arguments[1]);
  Py_buffer buffer;
  if (!tensor || PyObject_GetBuffer(arguments[2], &buffer, PyBUF_SIMPLE) != 0) return NULL;
  bool fits = !tensor->data && (tensor->type == TP_STRING || tensor->bytes <= (size_t)buffer.len);
  if (fits) {
    tensor->allocation_type = kLiteConstant;
    tensor->data = buffer.buf;
    if (tensor->type == TP_STRING) tensor->bytes = (size_t)buffer.len;
  }
  PyBuffer_Release(&buffer);
  return fits ? Py_NewRef(Py_None)
              : PyErr_Format(PyExc_ValueError, "a constant does not hold the values of its shape");
}

// (the address of a running node) -> a list of copies
PyObject *tp_py_read_node_inputs(PyObject *const *arguments) {
  const tp_Node *node = PyLong_AsVoidPtr(arguments[0]);
  PyObject *arrays = PyList_New((Py_ssize_t)node->input_count);
  for (size_t i = 0; arrays && i < node->input_count; i++) {
    PyObject *array = copy_view(&node->inputs[i]);
    if (!array || PyList_SetItem(arrays, (Py_ssize_t)i, array) != 0) Py_CLEAR(arrays);
  }
  return arrays;
}

// The objects may be gone by the time that the node's strings are written.
static bool keep_strings(tp_Node *node, tp_Span *out, PyObject *const *objects, size_t count) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += (size_t)Py_SIZE(objects[i]);
  uint8_t *text = tp_Node_scratch(node, total, 1);
  for (size_t i = 0; text && i < count; text += out[i++].size) {
    out[i] = (tp_Span){text, (size_t)Py_SIZE(objects[i])};
    tp_copy(text, PyBytes_AsString(objects[i]), out[i].size);
  }
  return text;
}

// (the address of a running node, an output's index, a contiguous array of its type, in which
// strings are bytes) -> None
PyObject *tp_py_write_node_output(PyObject *const *arguments) {
  tp_Node *node = PyLong_AsVoidPtr(arguments[0]);
  size_t index = PyLong_AsSize_t(arguments[1]);
  PyArrayObject *array = (PyArrayObject *)arguments[2];
  size_t rank = (size_t)PyArray_NDIM(array), count = (size_t)PyArray_SIZE(array);
  int64_t dims[NPY_MAXDIMS];
  for (size_t i = 0; i < rank; i++) dims[i] = PyArray_DIM(array, (int)i);
  tp_Type type = node->outputs[index].type;
  void *out = tp_Node_output(node, index, type, dims, rank);
  if (!out || (type == TP_STRING && !keep_strings(node, out, PyArray_DATA(array), count))) {
    return tp_py_raise(&node->error);
  }
  if (type != TP_STRING) tp_copy(out, PyArray_DATA(array), count * tp_Type_size(type));
  return Py_NewRef(Py_None);
}
