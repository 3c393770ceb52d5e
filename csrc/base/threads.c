// Threads live for one call. That costs some microseconds on a large batch, and leaves nothing
// behind for a fork or an unloaded library to trip over.
#include "base/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define YIELDS_BEFORE_SLEEP 1000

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

// A helper is about to finish, and waking from sleep would take longer than that.
static void join(pthread_t helper) {
#if defined(__GLIBC__)
  for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++, sched_yield()) {
    if (pthread_tryjoin_np(helper, NULL) == 0) return;
  }
#endif
  pthread_join(helper, NULL);
}

void tp_run_tasks(tp_Task *task, void *context, size_t count, size_t threads) {
  Job job = {task, context, count, 0};
  pthread_t helpers[TP_MAX_THREADS];
  size_t started = 0;
  // If a thread cannot start, the others do its share.
  while (started + 1 < threads && pthread_create(&helpers[started], NULL, work, &job) == 0)
    started++;
  work(&job);
  while (started) join(helpers[--started]);
}
