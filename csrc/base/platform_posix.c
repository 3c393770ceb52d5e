#ifndef _WIN32
#define _FILE_OFFSET_BITS 64
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include "base/platform.h"

#define YIELDS_BEFORE_SLEEP 1000
#define HUGE_PAGE_BYTES (2 * 1024 * 1024)

void tp_Lock_acquire(tp_Lock *lock) { pthread_mutex_lock(lock); }
void tp_Lock_release(tp_Lock *lock) { pthread_mutex_unlock(lock); }
void tp_call_once(tp_Once *once, void (*function)(void)) { pthread_once(once, function); }

static void *run_thread(void *opaque) {
  tp_Thread *thread = opaque;
  thread->run(thread->argument);
  return NULL;
}

bool tp_Thread_start(tp_Thread *thread) {
  return pthread_create(&thread->handle, NULL, run_thread, thread) == 0;
}

void tp_Thread_join(tp_Thread *thread) {
#ifdef __GLIBC__
  // The thread is about to finish, and waking from sleep would take longer than that.
  for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++, sched_yield()) {
    if (pthread_tryjoin_np(thread->handle, NULL) == 0) return;
  }
#endif
  pthread_join(thread->handle, NULL);
}

double tp_seconds(void) {
  struct timespec now;
#ifdef __APPLE__
  clock_gettime(CLOCK_UPTIME_RAW, &now);  // its CLOCK_MONOTONIC counts whole microseconds
#else
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

uint64_t tp_peak_memory_bytes(void) {
#ifdef __linux__
  // There, getrusage would also count the process that started this one.
  FILE *status = fopen("/proc/self/status", "re");
  unsigned long kibibytes = 0;
  for (char line[128]; status && !kibibytes && fgets(line, sizeof line, status);) {
    if (strncmp(line, "VmHWM:", 6) == 0) kibibytes = strtoul(line + 6, NULL, 10);
  }
  if (status) fclose(status);
  if (kibibytes) return (uint64_t)kibibytes * 1024;
#endif
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) != 0) return 0;
#ifdef __APPLE__
  return (uint64_t)usage.ru_maxrss;
#else
  return (uint64_t)usage.ru_maxrss * 1024;
#endif
}

void *tp_allocate_aligned(size_t alignment, size_t size) {
  void *memory;
  if (posix_memalign(&memory, alignment, size) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  if (size >= 2 * HUGE_PAGE_BYTES) {  // as NumPy does for its own large arrays
    size_t skipped = -(uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory + skipped, size - skipped, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void tp_free_aligned(void *memory) { free(memory); }

// The system checks the address of whatever is written to a pipe.
bool tp_try_copy(void *to, const void *from, size_t size) {
  int ends[2];
  if (size > 512 || pipe(ends) != 0) return false;  // more might not fit, and would wait for ever
  bool ok = write(ends[1], from, size) == (ssize_t)size && read(ends[0], to, size) == (ssize_t)size;
  close(ends[0]);
  close(ends[1]);
  return ok;
}

bool tp_PlainLocale_enter(tp_PlainLocale *locale) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (plain) locale->previous = uselocale(plain);
  return plain;
}

void tp_PlainLocale_leave(tp_PlainLocale *locale) { freelocale(uselocale(locale->previous)); }

int64_t tp_read_at(int descriptor, void *to, size_t size, int64_t offset) {
  size_t done = 0;
  while (done < size) {
    size_t wanted = TP_MIN(size - done, INT32_MAX);  // macOS refuses more
    ssize_t count = pread(descriptor, (char *)to + done, wanted, offset + (int64_t)done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return -1;
    if (count > 0) done += (size_t)count;
  }
  return (int64_t)done;
}

void *tp_open_library(const char *path) { return dlopen(path, RTLD_NOW); }
const char *tp_library_error(void) { return dlerror(); }

tp_Function *tp_find_function(void *library, const char *name) {
  return (tp_Function *)dlsym(library ? library : RTLD_DEFAULT, name);
}

FILE *tp_take_standard_streams(void) {
  int output = dup(STDOUT_FILENO);
  return output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? NULL : fdopen(output, "wb");
}
#endif
