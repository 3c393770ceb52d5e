// Collects a running model's error messages.
#include <stdio.h>

#include "python/module.h"

static _Thread_local char reports[2048];

static void capture(LiteContext *context, const char *format, ...) {
  (void)context;
  size_t used = strlen(reports);
  if (used + 2 >= sizeof reports) return;
  if (used) reports[used++] = ' ';
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reports + used, sizeof reports - used, format, arguments);
  va_end(arguments);
}

void tp_py_capture_reports(const LiteDelegate *delegate) {
  LiteContext *context;
  for (size_t i = 0; (context = tp_Delegate_context(delegate, i)); i++)
    context->ReportError = capture;
}

const char *tp_py_captured_reports(void) { return reports; }

void tp_py_forget_failure(void) {
  reports[0] = 0;
  tp_last_kernel_error()->status = TP_OK;
}
