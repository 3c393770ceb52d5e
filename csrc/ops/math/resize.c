// ResizeBilinear and ResizeNearestNeighbor, on images of [batch, height, width, channels]. The
// arithmetic is in floats and in TensorFlow's order, so that the same pixels are chosen.
#include <math.h>

#include "ops/numbers.h"

// Where a row or a column of the output comes from.
typedef struct {
  size_t low, high;  // in elements
  float share;       // of the high one
} Source;

typedef struct {
  bool is_bilinear, aligns_corners, has_half_pixels;
} Method;

static Source locate(Method method, float scale, size_t at, int size) {
  float place = ((float)at + (method.has_half_pixels ? 0.5f : 0)) * scale;
  float last = (float)(size - 1);
  if (!method.is_bilinear) {
    size_t nearest = (size_t)TP_MIN(method.aligns_corners ? roundf(place) : floorf(place), last);
    return (Source){nearest, nearest, 0};
  }
  if (method.has_half_pixels) place -= 0.5f;
  float below = floorf(place), above = ceilf(place);
  return (Source){(size_t)TP_MAX(below, 0), (size_t)TP_MAX(above, 0), place - below};
}

static const Source *find_sources(tp_Node *node, Method method, int size, size_t count,
                                  size_t stride) {
  Source *sources = tp_Node_scratch(node, count, sizeof *sources);
  bool is_aligned = method.aligns_corners && count > 1;
  float scale = (float)(size - is_aligned) / (float)(count - is_aligned);
  for (size_t i = 0, last = (size_t)size - 1; sources && i < count; i++) {
    Source source = locate(method, scale, i, size);
    sources[i] = (Source){TP_MIN(source.low, last) * stride, TP_MIN(source.high, last) * stride,
                          source.share};
  }
  return sources;
}

TP_INLINE float sample(tp_Type type, const void *data, size_t at) {
  if (type == TP_UINT8) return ((const uint8_t *)data)[at];
  if (type == TP_FLOAT32) return ((const float *)data)[at];
  tp_Number number;
  tp_widen(type, data, at, 1, &number);
  return tp_is_floating(type) ? (float)number.real
         : type == TP_UINT64  ? (float)number.bits
                              : (float)number.integer;
}

TP_INLINE float blend(float low, float high, float share) { return low + (high - low) * share; }

// Where `type` is a constant, so is the kind of load.
TP_INLINE void blend_row(tp_Type type, const tp_Tensor *images, Source row, const Source *columns,
                         size_t width, float *out) {
  const void *data = images->data;
  size_t channels = (size_t)images->dims[3];
  for (size_t x = 0; x < width; x++) {
    Source column = columns[x];
    for (size_t c = 0; c < channels; c++) {
      float top = blend(sample(type, data, row.low + column.low + c),
                        sample(type, data, row.low + column.high + c), column.share);
      float bottom = blend(sample(type, data, row.high + column.low + c),
                           sample(type, data, row.high + column.high + c), column.share);
      *out++ = blend(top, bottom, row.share);
    }
  }
}

static void write_row(Method method, const tp_Tensor *images, Source row, const Source *columns,
                      size_t width, void *out) {
  size_t size = tp_Type_size(images->type), pixel_bytes = size * (size_t)images->dims[3];
  if (!method.is_bilinear) {
    for (size_t x = 0; x < width; x++) {
      tp_copy_element(out, x, (const uint8_t *)images->data + (row.low + columns[x].low) * size, 0,
                      pixel_bytes);
    }
  } else if (images->type == TP_UINT8) {
    blend_row(TP_UINT8, images, row, columns, width, out);
  } else {
    blend_row(images->type, images, row, columns, width, out);
  }
}

static bool read_inputs(tp_Node *node, Method *method, int64_t *dims) {
  const tp_Tensor *images = &node->inputs[0];
  size_t two = 2;
  if (!tp_Node_expect(node, images, "images", TP_ANY_TYPE, 4) ||
      !tp_Node_expect_numbers(node, images, "images", true) ||
      !tp_Node_bool_option(node, "align_corners", &method->aligns_corners) ||
      !tp_Node_bool_option(node, "half_pixel_centers", &method->has_half_pixels)) {
    return false;
  }
  tp_Tensor_copy_dims(images, 0, dims);
  bool has_pixels = dims[1] > 0 && dims[2] > 0 && dims[3] > 0;
  if (!tp_Node_vector(node, 1, "size", dims + 1, &two)) return false;
  if (!has_pixels || dims[1] <= 0 || dims[2] <= 0)
    return tp_Node_fail(node, "an image or a size is empty");
  return !(method->aligns_corners && method->has_half_pixels) ||
         tp_Node_fail(node, "align_corners and half_pixel_centers exclude each other");
}

static bool run(tp_Node *node) {
  const tp_Tensor *images = &node->inputs[0];
  Method method = {.is_bilinear = *(const bool *)node->op->variant};
  int64_t dims[4];
  if (!read_inputs(node, &method, dims)) return false;
  tp_Type type = method.is_bilinear ? TP_FLOAT32 : images->type;
  uint8_t *out = tp_Node_output(node, 0, type, dims, 4);
  if (!out || images->count == 0) return out;
  size_t height = (size_t)dims[1], width = (size_t)dims[2], channels = (size_t)dims[3];
  size_t row_size = (size_t)images->dims[2] * channels,
         image_size = (size_t)images->dims[1] * row_size;
  const Source *rows = find_sources(node, method, images->dims[1], height, row_size);
  const Source *columns = find_sources(node, method, images->dims[2], width, channels);
  if (!rows || !columns) return false;
  for (size_t first = 0; first < images->count; first += image_size) {
    for (size_t y = 0; y < height; y++, out += width * channels * tp_Type_size(type)) {
      Source row = {first + rows[y].low, first + rows[y].high, rows[y].share};
      write_row(method, images, row, columns, width, out);
    }
  }
  return true;
}

const tp_Op tp_op_ResizeBilinear = {TP_PLANNED_OP(2, 1, run), .variant = &(const bool){true}};
const tp_Op tp_op_ResizeNearestNeighbor = {TP_PLANNED_OP(2, 1, run),
                                           .variant = &(const bool){false}};
