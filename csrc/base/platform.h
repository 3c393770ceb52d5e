// All that differs between POSIX systems and Windows. No other file includes a system's headers.
#ifndef TP_BASE_PLATFORM_H
#define TP_BASE_PLATFORM_H

#include <stdio.h>

#include "base/base.h"

#ifdef _WIN32
typedef struct {
  void *word;
} tp_Lock, tp_Once;
typedef void *tp_ThreadHandle;
#define TP_LOCK_INIT {0}
#define TP_ONCE_INIT {0}
#else
#include <pthread.h>
typedef pthread_mutex_t tp_Lock;
typedef pthread_once_t tp_Once;
typedef pthread_t tp_ThreadHandle;
#define TP_LOCK_INIT PTHREAD_MUTEX_INITIALIZER
#define TP_ONCE_INIT PTHREAD_ONCE_INIT
#endif

// ---- Threads ----

// A lock starts as TP_LOCK_INIT, is not recursive, and needs no destroying.
void tp_Lock_acquire(tp_Lock *lock);
void tp_Lock_release(tp_Lock *lock);

// Calls `function` the first time for this `once`, which starts as TP_ONCE_INIT. Others wait.
void tp_call_once(tp_Once *once, void (*function)(void));

typedef struct {
  void (*run)(void *argument);
  void *argument;
  tp_ThreadHandle handle;
} tp_Thread;

// The struct must stay put until it is joined.
bool tp_Thread_start(tp_Thread *thread);
void tp_Thread_join(tp_Thread *thread);

// ---- Time and memory ----

// On a clock that only moves forward.
double tp_seconds(void);

// The most memory that the process has had resident, or 0 if the system does not say.
uint64_t tp_peak_memory_bytes(void);

// `alignment` is a power of two, and at least a pointer's size. Large blocks get huge pages.
void *tp_allocate_aligned(size_t alignment, size_t size);
void tp_free_aligned(void *memory);

// Copies up to 512 bytes from an address that may be bad, which gives false and not a crash.
bool tp_try_copy(void *to, const void *from, size_t size);

// ---- Numbers as text ----

typedef struct {
  void *previous;
  int previous_mode;
} tp_PlainLocale;

// Between these, printf and strtod on this thread ignore the application's locale. Entering fails
// only for want of memory.
bool tp_PlainLocale_enter(tp_PlainLocale *locale);
void tp_PlainLocale_leave(tp_PlainLocale *locale);

// ---- Files, shared libraries and streams ----

// Reads up to `size` bytes at `offset`, whatever other threads and processes do with the
// descriptor. Returns how many, fewer only at the file's end, or -1 with errno set.
int64_t tp_read_at(int descriptor, void *to, size_t size, int64_t offset);

// The library stays loaded. On failure, tp_library_error says why.
void *tp_open_library(const char *path);
const char *tp_library_error(void);

typedef void tp_Function(void);

// Looks in a library from dlopen or LoadLibrary, or with NULL in all that the process has loaded.
tp_Function *tp_find_function(void *library, const char *name);

// Makes standard input binary, and returns a binary stream to what was standard output. Whatever
// is printed from then on goes to standard error.
FILE *tp_take_standard_streams(void);

#endif
