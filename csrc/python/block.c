// Only C can make a block, so its spans can be trusted.
#include "python/block.h"

#include "base/strings.h"

typedef struct {
  PyVarObject head;
  PyObject *owner;
  tp_Span spans[];
} Block;

static PyTypeObject *block_type;

static Block *allocate(PyObject *owner, Py_ssize_t count) {
  Block *block = PyObject_NewVar(Block, block_type, count);
  if (block) block->owner = Py_NewRef(owner);
  return block;
}

static void deallocate(PyObject *self) {
  PyObject *type = (PyObject *)Py_TYPE(self);
  Py_DECREF(((Block *)self)->owner);
  PyObject_Free(self);
  Py_DECREF(type);
}

PyObject *tp_py_new_block(PyObject *owner, const tp_Span *spans, size_t count) {
  Block *block = allocate(owner, (Py_ssize_t)count);
  if (block) tp_copy(block->spans, spans, count * sizeof *spans);
  return (PyObject *)block;
}

bool tp_Records_of_block(tp_Records *records, PyObject *source) {
  if (Py_TYPE(source) != block_type) return false;
  *records = (tp_Records){Py_NewRef(source), ((Block *)source)->spans, (size_t)Py_SIZE(source)};
  return true;
}

static Py_ssize_t length(PyObject *self) { return Py_SIZE(self); }

static PyObject *item(PyObject *self, Py_ssize_t index) {
  if (index >= 0 && index < Py_SIZE(self)) return tp_py_bytes(((Block *)self)->spans[index]);
  return PyErr_Format(PyExc_IndexError, "there is no such record");
}

static PyObject *subscript(PyObject *self, PyObject *key) {
  if (!PySlice_Check(key)) {
    Py_ssize_t index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    return index == -1 && PyErr_Occurred() ? NULL : PySequence_GetItem(self, index);
  }
  Py_ssize_t start, stop, step;
  if (PySlice_Unpack(key, &start, &stop, &step) != 0) return NULL;
  Py_ssize_t count = PySlice_AdjustIndices(Py_SIZE(self), &start, &stop, step);
  Block *whole = (Block *)self, *part = allocate(whole->owner, count);
  for (Py_ssize_t i = 0; part && i < count; i++) part->spans[i] = whole->spans[start + i * step];
  return (PyObject *)part;
}

static PyObject *to_list(PyObject *self, PyObject *unused) {
  (void)unused;
  return tp_py_copy_records(&self);
}

static PyObject *sizes(PyObject *self, PyObject *unused) {
  (void)unused;
  PyObject *array = tp_py_new_array(TP_INT64, &(int64_t){Py_SIZE(self)}, 1);
  for (Py_ssize_t i = 0; array && i < Py_SIZE(self); i++) {
    ((int64_t *)PyArray_DATA((PyArrayObject *)array))[i] = (int64_t)((Block *)self)->spans[i].size;
  }
  return array;
}

static PyObject *get_nbytes(PyObject *self, void *unused) {
  (void)unused;
  return PyLong_FromUnsignedLongLong(tp_total_size(((Block *)self)->spans, (size_t)Py_SIZE(self)));
}

// (records) -> a block that holds them
static PyObject *of(PyObject *unused, PyObject *source) {
  (void)unused;
  tp_Buffer storage = {0};
  tp_Records records;
  PyObject *block = NULL;
  if (tp_Records_acquire(&records, source, &storage)) {
    block = tp_py_new_block(records.owner, records.spans, records.count);
    tp_Records_release(&records);
  }
  tp_Buffer_release(&storage);
  return block;
}

// (*blocks) -> one block of all their records
static PyObject *join(PyObject *unused, PyObject *blocks) {
  (void)unused;
  Py_ssize_t total = 0;
  for (Py_ssize_t i = 0; i < Py_SIZE(blocks); i++) {
    PyObject *part = PyTuple_GetItem(blocks, i);
    if (Py_TYPE(part) != block_type) return PyErr_Format(PyExc_TypeError, "expected RecordBlocks");
    total += Py_SIZE(part);
  }
  Block *whole = allocate(blocks, total);
  for (Py_ssize_t i = 0, at = 0; whole && i < Py_SIZE(blocks); i++) {
    PyObject *part = PyTuple_GetItem(blocks, i);
    tp_copy(whole->spans + at, ((Block *)part)->spans, Py_SIZE(part) * sizeof(tp_Span));
    at += Py_SIZE(part);
  }
  return (PyObject *)whole;
}

static PyMethodDef methods[] = {{"of", of, METH_O | METH_STATIC, NULL},
                                {"join", join, METH_VARARGS | METH_STATIC, NULL},
                                {"to_list", to_list, METH_NOARGS, NULL},
                                {"sizes", sizes, METH_NOARGS, NULL},
                                {0}};
static PyGetSetDef properties[] = {{.name = "nbytes", .get = get_nbytes}, {0}};
static PyType_Slot slots[] = {{Py_tp_dealloc, deallocate},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, properties},
                              {Py_sq_length, length},
                              {Py_sq_item, item},
                              {Py_mp_subscript, subscript},
                              {0}};

// () -> the type
PyObject *tp_py_record_block_type(PyObject *const *arguments) {
  (void)arguments;
  unsigned flags = Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE;
  PyType_Spec spec = {"tflite_parse._native.frames.RecordBlock", sizeof(Block), sizeof(tp_Span),
                      Py_TPFLAGS_DEFAULT | flags, slots};
  if (!block_type) block_type = (PyTypeObject *)PyType_FromSpec(&spec);
  return Py_XNewRef((PyObject *)block_type);
}
