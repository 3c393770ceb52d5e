// Filling in a tp_Error.
#ifndef TP_BASE_ERROR_H
#define TP_BASE_ERROR_H

#include <inttypes.h>
#include <stdarg.h>

#include "base/base.h"

#define TP_NO_RECORD (-1)

TP_COLD void tp_Error_vset(tp_Error *error, tp_Status status, int64_t record, tp_Span key,
                           const char *format, va_list arguments);

// These return false, so that a failure is one statement.
TP_COLD TP_PRINTF(5) bool tp_fail(tp_Error *error, tp_Status status, int64_t record, tp_Span key,
                                  const char *format, ...);
TP_COLD bool tp_fail_no_memory(tp_Error *error);

#define tp_fail_spec(error, key, ...) tp_fail(error, TP_BAD_SPEC, TP_NO_RECORD, key, __VA_ARGS__)

#endif
