#include "litert/compiled_abi.h"

#include "base/error.h"
#include "base/platform.h"

tp_LiteRt tp_litert;

#define NAME_OF(result, name, ...) #name "\0"
static const char kNames[] = LITERT_INTERNAL_FUNCTIONS(NAME_OF) LITERT_PUBLIC_FUNCTIONS(NAME_OF);

bool tp_bind_litert(void *library, tp_Error *error) {
  tp_Function *found[sizeof tp_litert / sizeof(tp_Function *)];
  const char *name = kNames;
  for (size_t i = 0; i < TP_COUNT_OF(found); i++, name += strlen(name) + 1) {
    if (!(found[i] = tp_find_function(library, name))) {
      return tp_fail_spec(error, TP_NO_KEY, "this needs libLiteRt 2.1.6 or later, but %s has no %s",
                          library ? "the library" : "the process", name);
    }
  }
  static tp_Lock lock = TP_LOCK_INIT;
  tp_Lock_acquire(&lock);
  if (!tp_litert.LiteRtCreateAccelerator) memcpy(&tp_litert, found, sizeof found);
  tp_Lock_release(&lock);
  return memcmp(&tp_litert, found, sizeof found) == 0 ||
         tp_fail_spec(error, TP_NO_KEY, "tflite_parse already serves another copy of libLiteRt");
}
