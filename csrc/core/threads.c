// Threads live for one call. That costs some microseconds on a large batch, and leaves nothing
// behind for a fork or an unloaded library to trip over.
#include "core/threads.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
  tp_Task *task;
  void *context;
  size_t count;
  atomic_size_t next;
} Job;

static void *work(void *argument) {
  Job *job = argument;
  for (size_t index; (index = job->next++) < job->count;) job->task(job->context, index);
  return NULL;
}

void tp_run_tasks(tp_Task *task, void *context, size_t count, size_t threads) {
  Job job = {task, context, count, 0};
  pthread_t helpers[TP_MAX_THREADS];
  size_t started = 0;
  // If a thread cannot start, the others do its share.
  while (started + 1 < threads && pthread_create(&helpers[started], NULL, work, &job) == 0)
    started++;
  work(&job);
  while (started) pthread_join(helpers[--started], NULL);
}
