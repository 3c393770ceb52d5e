// malloc gives freed memory back to the system, and faulting it in again can cost more than
// parsing. So the blocks of dead arrays wait here for the next batch. The GIL guards them.
#include "python/glue.h"

#include "base/platform.h"

#define POOL_BITS 26
#define POOL_BYTES ((size_t)1 << POOL_BITS)
// Blocks come in four sizes for each power of two, so that one serves batches of about its size.
#define SIZE_CLASSES (4 * POOL_BITS + 1)

typedef struct Block {
  size_t size;
  struct Block *older;  // of the same size
  _Alignas(64) uint8_t data[];
} Block;

static struct {
  Block *newest[SIZE_CLASSES];
  size_t bytes;
  size_t next_evicted;  // the classes take turns
} pool;

// For a size of at least 8 and at most POOL_BYTES, which is rounded up to that of its class.
static size_t size_class(size_t *size) {
  int step_bits = 61 - __builtin_clzll(*size - 1);
  size_t steps = ((*size - 1) >> step_bits) + 1;
  *size = steps << step_bits;
  return 4 * (size_t)step_bits + steps;
}

static Block *remove_newest(size_t kind) {
  Block *block = pool.newest[kind];
  if (!block) return NULL;
  pool.newest[kind] = block->older;
  pool.bytes -= block->size;
  return block;
}

static void recycle_block(Block *block) {
  if (block->size > POOL_BYTES) {
    tp_free_aligned(block);
    return;
  }
  while (pool.bytes + block->size > POOL_BYTES) {
    tp_free_aligned(remove_newest(pool.next_evicted++ % SIZE_CLASSES));
  }
  Block **newest = &pool.newest[size_class(&block->size)];
  block->older = *newest;
  *newest = block;
  pool.bytes += block->size;
}

static void recycle_capsule(PyObject *capsule) {
  recycle_block(PyCapsule_GetPointer(capsule, NULL));
}

static Block *take_block(size_t size) {
  Block *block = size <= POOL_BYTES ? remove_newest(size_class(&size)) : NULL;
  if (!block) block = tp_allocate_aligned(_Alignof(Block), sizeof(Block) + size);
  if (block) block->size = size;
  return block;
}

PyObject *tp_py_take_pooled(size_t size, void **data) {
  Block *block = take_block(size);
  if (!block) return PyErr_NoMemory();
  PyObject *owner = PyCapsule_New(block, NULL, recycle_capsule);
  *data = block->data;
  if (!owner) recycle_block(block);
  return owner;
}
