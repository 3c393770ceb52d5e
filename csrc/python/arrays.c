// Making NumPy arrays. Each has memory of its own, so that keeping one pins no other.
#include "python/glue.h"

#include "base/platform.h"
#include "base/strings.h"

// malloc gives large blocks back to the system, and faulting them in again can cost more than
// parsing. So the blocks of dead arrays wait here for the next batch. The GIL guards them.
#define MIN_POOLED_BYTES (32 * 1024)
#define POOL_BYTES (64 * 1024 * 1024)
#define POOL_BLOCKS 128
#define HUGE_PAGE_BYTES (2 * 1024 * 1024)

typedef struct {
  size_t size;
  _Alignas(64) uint8_t data[];
} Block;

static struct {
  Block *blocks[POOL_BLOCKS];  // oldest first
  size_t count;
  size_t bytes;
} pool;

static Block *remove_block(size_t index) {
  Block *block = pool.blocks[index];
  memmove(pool.blocks + index, pool.blocks + index + 1, (--pool.count - index) * sizeof block);
  pool.bytes -= block->size;
  return block;
}

static void recycle_block(Block *block) {
  if (block->size > POOL_BYTES) {
    tp_free_aligned(block);
    return;
  }
  while (pool.count == POOL_BLOCKS || pool.bytes + block->size > POOL_BYTES)
    tp_free_aligned(remove_block(0));
  pool.blocks[pool.count++] = block;
  pool.bytes += block->size;
}

static void recycle_capsule(PyObject *capsule) {
  recycle_block(PyCapsule_GetPointer(capsule, NULL));
}

static Block *take_block(size_t size) {
  for (size_t i = pool.count; i-- > 0;) {
    if (pool.blocks[i]->size >= size && pool.blocks[i]->size - size <= size / 4)
      return remove_block(i);
  }
  // Some room to spare lets the block serve a slightly larger batch.
  size += TP_MIN(size / 16, HUGE_PAGE_BYTES);
  Block *block = tp_allocate_aligned(_Alignof(Block), sizeof(Block) + size);
  if (block) block->size = size;
  return block;
}

static PyObject *new_pooled_array(int type, npy_intp *dims, int rank, size_t bytes) {
  Block *block = take_block(bytes);
  if (!block) return PyErr_NoMemory();
  PyObject *capsule = PyCapsule_New(block, NULL, recycle_capsule);
  if (!capsule) {
    recycle_block(block);
    return NULL;
  }
  PyObject *array = PyArray_SimpleNewFromData(rank, dims, type, block->data);
  if (!array) {
    Py_DECREF(capsule);
  } else if (PyArray_SetBaseObject((PyArrayObject *)array, capsule) != 0) {
    Py_CLEAR(array);
  }
  return array;
}

PyObject *tp_py_new_array(tp_Type type, const int64_t *dims, size_t rank) {
  static const uint8_t kNumpyTypes[] = {
      [TP_FLOAT32] = NPY_FLOAT32, [TP_INT32] = NPY_INT32,         [TP_UINT8] = NPY_UINT8,
      [TP_INT64] = NPY_INT64,     [TP_STRING] = NPY_OBJECT,       [TP_BOOL] = NPY_BOOL,
      [TP_INT16] = NPY_INT16,     [TP_COMPLEX64] = NPY_COMPLEX64, [TP_INT8] = NPY_INT8,
      [TP_FLOAT16] = NPY_FLOAT16, [TP_FLOAT64] = NPY_FLOAT64,     [TP_COMPLEX128] = NPY_COMPLEX128,
      [TP_UINT64] = NPY_UINT64,   [TP_UINT32] = NPY_UINT32,       [TP_UINT16] = NPY_UINT16,
  };
  npy_intp shape[TP_MAX_RANK];
  for (size_t i = 0; i < rank; i++) shape[i] = (npy_intp)dims[i];
  size_t bytes = (size_t)tp_element_count(dims, rank) * tp_Type_size(type);
  if (type != TP_STRING && bytes >= MIN_POOLED_BYTES) {
    return new_pooled_array(kNumpyTypes[type], shape, (int)rank, bytes);
  }
  return PyArray_SimpleNew((int)rank, shape, kNumpyTypes[type]);
}

PyObject *tp_py_new_buffer(PyObject *const *arguments) {
  int64_t size = PyLong_AsSsize_t(arguments[0]);
  return size == -1 && PyErr_Occurred() ? NULL : tp_py_new_array(TP_UINT8, &size, 1);
}

// Python gives an arena of small objects back to the system once it is empty, so each large batch
// of strings would fault its pages in again. An object of ours among every so many keeps them.
#define STRINGS_PER_ANCHOR 8192
#define ANCHORS 32

static void keep_arena(void) {
  static void *anchors[ANCHORS];
  static size_t count;
  void **oldest = &anchors[count++ % ANCHORS], *anchor = PyObject_Malloc(48);  // as a short bytes
  PyObject_Free(*oldest);
  *oldest = anchor;
}

// A default may fill most of a column. Sharing its objects keeps memory in step with the input.
#define SHARED_STRINGS 64
#define MIN_SHARED_BYTES 64

static bool fill_bytes(PyObject **out, const tp_Span *strings, size_t count) {
  size_t latest[SHARED_STRINGS] = {0};  // by address: the last long string that was there
  static size_t made;
  for (size_t i = 0; i < count; i++) {
    if (TP_UNLIKELY(++made % STRINGS_PER_ANCHOR == 0)) keep_arena();
    if (i + 8 < count) __builtin_prefetch(strings[i + 8].data);
    tp_Span string = strings[i];
    if (string.size >= MIN_SHARED_BYTES) {
      size_t *seen = &latest[(uint64_t)(uintptr_t)string.data * 0x9e3779b97f4a7c15u >> 58];
      if (*seen < i && strings[*seen].data == string.data && strings[*seen].size == string.size) {
        out[i] = Py_NewRef(out[*seen]);
        continue;
      }
      *seen = i;
    }
    if (!(out[i] = tp_py_bytes(string))) return false;
  }
  return true;
}

PyObject *tp_py_copy_tensor(const tp_Output *tensor) {
  PyObject *array = tp_py_new_array(tensor->type, tensor->dims, tensor->rank);
  if (!array) return NULL;
  void *data = PyArray_DATA((PyArrayObject *)array);
  if (tensor->type != TP_STRING) {
    tp_copy(data, tensor->data, tensor->count * tp_Type_size(tensor->type));
  } else if (!fill_bytes(data, tensor->data, tensor->count)) {
    Py_CLEAR(array);
  }
  return array;
}

static PyObject *new_shape(const tp_Output *tensor) {
  PyObject *shape = PyTuple_New((Py_ssize_t)tensor->rank);
  for (size_t i = 0; shape && i < tensor->rank; i++) {
    PyObject *size = PyLong_FromLongLong(tensor->dims[i]);
    if (!size || PyTuple_SetItem(shape, (Py_ssize_t)i, size) != 0) Py_CLEAR(shape);
  }
  return shape;
}

bool tp_py_pack_strings(const tp_Output *strings, PyObject **shape, PyObject **offsets,
                        PyObject **bytes) {
  const tp_Span *spans = strings->data;
  if (!(*offsets = tp_py_new_array(TP_INT64, &(int64_t){(int64_t)strings->count + 1}, 1)))
    return false;
  int64_t *ends = PyArray_DATA((PyArrayObject *)*offsets), total = *ends++ = 0;
  for (size_t i = 0; i < strings->count; i++) ends[i] = total += (int64_t)spans[i].size;
  if (!(*bytes = tp_py_new_array(TP_UINT8, &total, 1))) return false;
  uint8_t *out = PyArray_DATA((PyArrayObject *)*bytes);
  tp_concatenate(spans, strings->count, (tp_Span){0}, out, (size_t)total);
  return (*shape = new_shape(strings));
}
