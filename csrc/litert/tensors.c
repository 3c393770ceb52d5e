#include "litert/tensors.h"

#include <stdlib.h>

#include "base/strings.h"

#define CHECKED_TENSORS 8
#define LAST_PLAUSIBLE_TYPE 64

bool tp_check_tensor_layout(const LiteContext *context, tp_Error *error) {
  // Were the struct of another size, later tensors would show pointers and sizes in these fields.
  for (size_t i = 0; i < TP_MIN(context->tensors_size, CHECKED_TENSORS); i++) {
    const LiteTensor *tensor = &context->tensors[i];
    if ((unsigned)tensor->type > LAST_PLAUSIBLE_TYPE ||
        (unsigned)tensor->allocation_type > kLiteLastAllocation ||
        (uintptr_t)tensor->dims % _Alignof(LiteInts) ||
        (tensor->type != 0 && (uintptr_t)tensor->dims < 4096)) {
      return tp_fail_spec(
          error, TP_NO_KEY,
          "this runtime lays out TfLiteTensor in a way that tflite_parse does not know");
    }
  }
  return true;
}

LiteTensor *tp_find_tensor(const LiteContext *context, int index, tp_Error *error) {
  if (index >= 0 && (size_t)index < context->tensors_size && context->tensors[index].dims) {
    return &context->tensors[index];
  }
  tp_fail_spec(error, TP_NO_KEY, "tensor %d is absent", index);
  return NULL;
}

// A string tensor is an int32 count, count + 1 int32 offsets from its start, then the bytes.
static bool view_strings(const LiteTensor *tensor, tp_Buffer *storage, tp_Tensor *view,
                         tp_Error *error) {
  const uint8_t *bytes = tensor->data;
  size_t size = bytes ? tensor->bytes : 0, count = size >= 4 ? tp_load32(bytes) : 0;
  if (count == 0 && view->rank == 0) {  // how converters store some empty constants
    static const int kEmpty[] = {0};
    *view = (tp_Tensor){TP_STRING, view->is_constant, 1, kEmpty, 0, NULL};
  }
  if (count != view->count || (count && size / 4 < (uint64_t)count + 2)) {
    return tp_fail_spec(error, TP_NO_KEY,
                        "a string tensor does not hold the %zu strings of its shape", view->count);
  }
  if (!tp_Buffer_reserve(storage, count * sizeof(tp_Span), 1)) return tp_fail_no_memory(error);
  tp_Span *strings = storage->data;
  for (size_t i = 0; i < count; i++) {
    size_t start = tp_load32(bytes + 4 + 4 * i), end = tp_load32(bytes + 8 + 4 * i);
    if (start > end || end > size) {
      return tp_fail_spec(error, TP_NO_KEY, "string %zu lies outside its tensor", i);
    }
    strings[i] = (tp_Span){bytes + start, end - start};
  }
  view->data = strings;
  return true;
}

static bool view_numbers(const LiteTensor *tensor, tp_Buffer *storage, tp_Tensor *view,
                         tp_Error *error) {
  static const max_align_t kNothing;
  size_t size = tp_Type_size(view->type), bytes = tensor->data ? tensor->bytes : 0;
  if (bytes / size < view->count) {
    return tp_fail_spec(error, TP_NO_KEY, "a tensor does not hold the %zu values of its shape",
                        view->count);
  }
  view->data = view->count ? tensor->data : &kNothing;
  if ((uintptr_t)view->data % TP_MIN(size, 8) == 0) return true;
  // Old converters align constants to four bytes only.
  if (!tp_Buffer_reserve(storage, view->count * size, 1)) return tp_fail_no_memory(error);
  view->data = memcpy(storage->data, view->data, view->count * size);
  return true;
}

size_t tp_handle_room(const LiteTensor *tensor) {
  return tensor->allocation_type == kLiteDynamic && tensor->data ? tensor->bytes / sizeof(tp_Handle)
                                                                 : 0;
}

// The runtime's own handles are too short to pass.
static bool view_handles(const LiteTensor *tensor, tp_Tensor *view, tp_Error *error) {
  static const tp_Handle kNothing;
  view->data = view->count == 0                        ? &kNothing
               : view->count <= tp_handle_room(tensor) ? tensor->data
                                                       : NULL;
  return view->data || tp_fail_spec(error, TP_NO_KEY, "a %s input was not made by tflite_parse",
                                    tp_element_name(view->type));
}

bool tp_view_tensor(const LiteTensor *tensor, bool with_data, tp_Buffer *storage, tp_Tensor *view,
                    tp_Error *error) {
  *view = (tp_Tensor){.type = (tp_Type)tensor->type,
                      .is_constant = tensor->allocation_type == kLiteConstant,
                      .rank = (size_t)tensor->dims->size,
                      .dims = tensor->dims->data};
  if (!tp_element_size(view->type)) {
    return tp_fail_spec(error, TP_NO_KEY, "a tensor has the unsupported type %d", tensor->type);
  }
  // No product of any of the dimensions overflows, even beside one of zero.
  uint64_t extent = view->rank <= TP_MAX_RANK ? 1 : UINT64_MAX, count = 1;
  for (size_t i = 0; extent <= INT32_MAX && i < view->rank; i++) {
    extent = view->dims[i] < 0 ? UINT64_MAX : extent * (uint64_t)TP_MAX(view->dims[i], 1);
    count *= (uint64_t)view->dims[i];
  }
  if (extent > INT32_MAX) {
    return tp_fail_spec(error, TP_NO_KEY, "a tensor's shape is negative or past the size limit");
  }
  view->count = (size_t)count;
  if (!with_data && !view->is_constant) return true;
  if (tp_is_handle(view->type)) return view_handles(tensor, view, error);
  return (view->type == TP_STRING ? view_strings : view_numbers)(tensor, storage, view, error);
}

bool tp_has_shape(const LiteTensor *tensor, const int64_t *dims, size_t rank) {
  if ((size_t)tensor->dims->size != rank) return false;
  for (size_t i = 0; i < rank; i++) {
    if (tensor->dims->data[i] != dims[i]) return false;
  }
  return true;
}

bool tp_resize_tensor(LiteContext *context, LiteTensor *tensor, const int64_t *dims, size_t rank,
                      tp_Error *error) {
  LiteInts *shape = malloc(sizeof *shape + rank * sizeof(int));
  if (!shape) return tp_fail_no_memory(error);
  shape->size = (int)rank;
  for (size_t i = 0; i < rank; i++) shape->data[i] = (int)dims[i];
  bool ok = context->ResizeTensor(context, tensor, shape) == kLiteOk;
  if (tensor->allocation_type == kLiteDynamic && !tensor->data && (!ok || tensor->bytes)) {
    tensor->bytes = 0;
    if (tensor->type != TP_STRING) return tp_fail_no_memory(error);
  }
  return ok || tp_fail_spec(error, TP_NO_KEY, "the runtime refused to resize a tensor");
}

void tp_make_dynamic(LiteTensor *tensor) {
  if (tensor->allocation_type != kLiteArena) return;
  tensor->allocation_type = kLiteDynamic;
  tensor->data = NULL;
  tensor->bytes = 0;
}

// The runtime must do the allocating, as an application may have given it an allocator. It does so
// only for numbers, so the tensor is briefly one of bytes. Any resize makes the runtime prepare the
// rest of the graph again, so a buffer of about the right size is kept, with zeros after the text.
static bool reserve_bytes(LiteContext *context, LiteTensor *tensor, size_t size, tp_Error *error) {
  if (tensor->data && size <= tensor->bytes && tensor->bytes / 2 <= size + 256) return true;
  int64_t capacity = (int64_t)TP_MIN((uint64_t)size + TP_MIN(size / 8, 65536) + 128, INT32_MAX);
  int type = tensor->type;
  tensor->type = TP_UINT8;
  bool ok = tp_resize_tensor(context, tensor, &capacity, 1, error);
  tensor->type = type;
  return ok && ((tensor->data && tensor->bytes >= size) || tp_fail_no_memory(error));
}

tp_Handle *tp_reserve_handles(LiteContext *context, LiteTensor *tensor, const int64_t *dims,
                              size_t rank, tp_Error *error) {
  size_t size = (size_t)tp_element_count(dims, rank) * sizeof(tp_Handle);
  bool ok =
      reserve_bytes(context, tensor, size, error) &&
      (tp_has_shape(tensor, dims, rank) || tp_resize_tensor(context, tensor, dims, rank, error));
  return ok ? memset(tensor->data, 0, tensor->bytes) : NULL;
}

void tp_store_strings(const tp_Span *spans, size_t count, tp_Span source, size_t text_bytes,
                      void *to) {
  int32_t *words = to, offset = (int32_t)(4 * (count + 2));
  *words++ = (int32_t)count;
  *words++ = offset;
  for (size_t i = 0; i < count; i++) *words++ = offset += (int32_t)spans[i].size;
  tp_concatenate(spans, count, source, (uint8_t *)words, text_bytes);
}

bool tp_write_strings(LiteContext *context, LiteTensor *tensor, const tp_Output *strings,
                      tp_Span source, tp_Error *error) {
  const tp_Span *spans = strings->data;
  uint64_t header = 4 * ((uint64_t)strings->count + 2), text = tp_total_size(spans, strings->count);
  if (header + text > INT32_MAX) {
    return tp_fail(error, TP_BAD_RECORD, TP_NO_RECORD, TP_NO_KEY,
                   "%" PRIu64 " bytes of strings are past the limit of %d for a tensor",
                   header + text, INT32_MAX);
  }
  size_t size = (size_t)(header + text);
  if (!reserve_bytes(context, tensor, size, error)) return false;
  if (!tp_has_shape(tensor, strings->dims, strings->rank) &&
      !tp_resize_tensor(context, tensor, strings->dims, strings->rank, error)) {
    return false;
  }
  tp_store_strings(spans, strings->count, source, (size_t)text, tensor->data);
  memset((uint8_t *)tensor->data + size, 0, tensor->bytes - size);
  return true;
}
