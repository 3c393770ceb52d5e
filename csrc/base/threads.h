// Running tasks on several threads.
#ifndef TP_BASE_THREADS_H
#define TP_BASE_THREADS_H

#include "base/base.h"

#define TP_MAX_THREADS 16

typedef void tp_Task(void *context, size_t index);

// Runs tasks 0 to count - 1 on up to `threads` threads, this one included, and waits for them.
void tp_run_tasks(tp_Task *task, void *context, size_t count, size_t threads);

#endif
