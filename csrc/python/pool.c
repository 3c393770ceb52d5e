// malloc gives large blocks back to the system, and faulting them in again can cost more than
// parsing. So the blocks of dead arrays wait here for the next batch. The GIL guards them.
#include "python/glue.h"

#include "base/platform.h"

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

PyObject *tp_py_take_pooled(size_t size, void **data) {
  Block *block = take_block(size);
  if (!block) return PyErr_NoMemory();
  PyObject *owner = PyCapsule_New(block, NULL, recycle_capsule);
  *data = block->data;
  if (!owner) recycle_block(block);
  return owner;
}
