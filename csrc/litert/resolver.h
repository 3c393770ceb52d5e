// The resolver route: making a C++ tflite::MutableOpResolver find our kernels.
#ifndef TP_LITERT_RESOLVER_H
#define TP_LITERT_RESOLVER_H

#include "base/base.h"

// `*is_new` says whether this was the first call for that object.
bool tp_hook_resolver(void *resolver, bool *is_new, tp_Error *error);

#endif
