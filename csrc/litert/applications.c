// Helpers for C and C++ applications.
#include <stdlib.h>

#include "base/error.h"
#include "base/strings.h"
#include "litert/guards.h"
#include "litert/tensors.h"

size_t tp_pack_strings(const tp_Span *strings, size_t count, void *buffer, size_t capacity) {
  uint64_t header = 4 * ((uint64_t)count + 2), text = tp_total_size(strings, count);
  if (header + text > INT32_MAX) return 0;
  if (header + text <= capacity)
    tp_store_strings(strings, count, (tp_Span){0}, (size_t)text, buffer);
  return (size_t)(header + text);
}

bool tp_fill_string_tensor(struct TfLiteTensor *opaque, const tp_Span *strings, size_t count,
                           tp_Error *error) {
  LiteTensor *tensor = (LiteTensor *)opaque;
  tp_Tensor view;
  if (tensor->type != TP_STRING || tensor->allocation_type != kLiteDynamic)
    return tp_fail_spec(error, TP_NO_KEY, "the tensor is not a string input");
  if (!tp_view_tensor(tensor, false, NULL, &view, error)) return false;
  if (view.count != count) {
    return tp_fail_spec(error, TP_NO_KEY, "the tensor holds %zu strings, not %zu; resize it first",
                        view.count, count);
  }
  size_t size = tp_pack_strings(strings, count, NULL, 0);
  if (!size) return tp_fail_spec(error, TP_NO_KEY, "the strings are past the limit of 2 GiB");
  // As LiteRT's own DynamicBuffer does. The strings may lie in the old memory.
  void *data = malloc(size);
  if (!data) return tp_fail_no_memory(error);
  tensor->bytes = tp_pack_strings(strings, count, data, size);
  free(tensor->data);
  tensor->data = data;
  return true;
}

const LiteRegistration *tp_guarded_registration(const LiteRegistration *builtin) {
  static _Thread_local LiteRegistration copy;
  const tp_Guard *guard = tp_find_guard(builtin->builtin_code);
  if (!guard || !builtin->invoke) return NULL;
  memcpy(&copy, builtin, offsetof(LiteRegistration, unused_pointers));  // an old one ends there
  return tp_Guard_install(guard, &copy) ? &copy : NULL;
}
