// Threads live for one call. That costs some microseconds on a large batch, and leaves nothing
// behind for a fork or an unloaded library to trip over.
#include "base/threads.h"

#include <stdatomic.h>

#include "base/platform.h"

typedef struct {
  tp_Task *task;
  void *context;
  size_t count;
  atomic_size_t next;
} Job;

static void work(void *argument) {
  Job *job = argument;
  for (size_t index; (index = job->next++) < job->count;) job->task(job->context, index);
}

void tp_run_tasks(tp_Task *task, void *context, size_t count, size_t threads) {
  Job job = {task, context, count, 0};
  tp_Thread helpers[TP_MAX_THREADS];
  size_t started = 0;
  for (; started + 1 < TP_MIN(threads, TP_MAX_THREADS); started++) {
    helpers[started] = (tp_Thread){.run = work, .argument = &job};
    if (!tp_Thread_start(&helpers[started])) break;  // the others do its share
  }
  work(&job);
  while (started) tp_Thread_join(&helpers[--started]);
}
