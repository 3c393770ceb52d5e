// Making bytes objects, which costs more than parsing their strings. Equal strings share one.
#include "python/glue.h"

#include "base/strings.h"

// Labels and words come again and again, so the latest short strings are kept. The GIL guards them.
#define KEPT_BITS 15
#define MAX_KEPT_BYTES 63
// After each run of strings, the search pauses if it has hardly paid, as for unique ids.
#define RUN 128
#define FEWEST_HITS 16
#define SKIPPED_RUNS 15

// A string's size and 16 of its bytes, which for most are all.
typedef struct {
  uint64_t head, tail;
  size_t size;
} Summary;

typedef struct {
  Summary summary;
  PyObject *bytes;
} Kept;

static _Alignas(64) Kept kept[1 << KEPT_BITS];

// Overlapping reads cover 4 to 16 bytes with no branch on the size.
TP_INLINE Summary summarize(tp_Span string) {
  const uint8_t *start = string.data;
  size_t size = string.size, middle = size >= 8 ? 4 : 0;
  if (TP_UNLIKELY(size < 4)) return (Summary){tp_load_short(start, size), 0, size};
  return (Summary){
      tp_load32(start) | (uint64_t)tp_load32(start + middle) << 32,
      tp_load32(start + size - 4) | (uint64_t)tp_load32(start + size - 4 - middle) << 32, size};
}

TP_INLINE Kept *place_of(Summary summary) {
  return &kept[tp_mix(summary.head + summary.size, summary.tail) >> (64 - KEPT_BITS)];
}

TP_INLINE bool holds(const Kept *place, Summary summary, tp_Span string) {
  Summary other = place->summary;
  if ((other.head ^ summary.head) | (other.tail ^ summary.tail) | (other.size ^ summary.size)) {
    return false;
  }
  return place->bytes &&
         (string.size <= 16 || !memcmp(PyBytes_AsString(place->bytes), string.data, string.size));
}

// Sets `out` for the short strings of a run, and returns how many were found, or SIZE_MAX.
static size_t fill_from_kept(PyObject **out, const tp_Span *strings, size_t count) {
  size_t hits = count;
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(strings[TP_MIN(i + 8, count - 1)].data);
    tp_Span string = strings[i];
    Summary summary = summarize(string);
    Kept *place = place_of(summary);
    if (TP_UNLIKELY(!holds(place, summary, string))) {
      hits--;
      if (string.size > MAX_KEPT_BYTES) continue;
      Py_XDECREF(place->bytes);
      *place = (Kept){summary, tp_py_anchored_bytes(string)};
      if (!place->bytes) return SIZE_MAX;
    }
    out[i] = Py_NewRef(place->bytes);
  }
  return hits;
}

// A default may fill most of a column. Sharing its object keeps memory in step with the input.
#define SHARED_BITS 6

// Sets those of `out` that are still NULL.
static bool fill_rest(PyObject **out, const tp_Span *strings, size_t count) {
  size_t i = 0;
  while (i < count && out[i]) i++;
  if (i == count) return true;
  size_t latest[1 << SHARED_BITS] = {0};  // by address: the last long string that was there
  for (; i < count; i++) {
    if (out[i]) continue;
    if (i + 8 < count) __builtin_prefetch(strings[i + 8].data);
    tp_Span string = strings[i];
    if (string.size > MAX_KEPT_BYTES) {
      size_t *seen = &latest[tp_mix((uintptr_t)string.data, 0) >> (64 - SHARED_BITS)];
      if (*seen < i && strings[*seen].data == string.data && strings[*seen].size == string.size) {
        out[i] = Py_NewRef(out[*seen]);
        continue;
      }
      *seen = i;
    }
    if (!(out[i] = tp_py_anchored_bytes(string))) return false;
  }
  return true;
}

bool tp_py_fill_bytes(PyObject **out, const tp_Span *strings, size_t count) {
  for (size_t i = 0; i < count; i += RUN) {
    size_t hits = fill_from_kept(out + i, strings + i, TP_MIN(RUN, count - i));
    if (hits == SIZE_MAX) return false;
    if (hits < FEWEST_HITS) i += SKIPPED_RUNS * RUN;
  }
  return fill_rest(out, strings, count);
}
