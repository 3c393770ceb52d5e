#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
// The rest need windows.h first.
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <locale.h>
#include <malloc.h>
#include <process.h>
#include <psapi.h>
#include <stdlib.h>

#include "base/platform.h"

#if defined(__MINGW32__) && !defined(_UCRT)
#error "LiteRT frees memory that we allocate, so both must use the Universal C Runtime"
#endif

#define MAX_MODULES 1024

_Static_assert(sizeof(tp_Lock) == sizeof(SRWLOCK) && sizeof(tp_Once) == sizeof(INIT_ONCE),
               "platform.h mirrors these, to keep windows.h out of other files");

void tp_Lock_acquire(tp_Lock *lock) { AcquireSRWLockExclusive((SRWLOCK *)lock); }
void tp_Lock_release(tp_Lock *lock) { ReleaseSRWLockExclusive((SRWLOCK *)lock); }

void tp_call_once(tp_Once *once, void (*function)(void)) {
  BOOL is_first;
  if (!InitOnceBeginInitialize((INIT_ONCE *)once, 0, &is_first, NULL) || !is_first) return;
  function();
  InitOnceComplete((INIT_ONCE *)once, 0, NULL);
}

static unsigned __stdcall run_thread(void *opaque) {
  tp_Thread *thread = opaque;
  thread->run(thread->argument);
  return 0;
}

bool tp_Thread_start(tp_Thread *thread) {
  thread->handle = (HANDLE)_beginthreadex(NULL, 0, run_thread, thread, 0, NULL);
  return thread->handle;
}

void tp_Thread_join(tp_Thread *thread) {
  WaitForSingleObject(thread->handle, INFINITE);
  CloseHandle(thread->handle);
}

double tp_seconds(void) {
  LARGE_INTEGER now, frequency;
  QueryPerformanceCounter(&now);
  QueryPerformanceFrequency(&frequency);
  return (double)now.QuadPart / (double)frequency.QuadPart;
}

uint64_t tp_peak_memory_bytes(void) {
  PROCESS_MEMORY_COUNTERS counters;
  bool ok = K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return ok ? counters.PeakWorkingSetSize : 0;
}

void *tp_allocate_aligned(size_t alignment, size_t size) {
  return _aligned_malloc(size, alignment);
}

void tp_free_aligned(void *memory) { _aligned_free(memory); }

bool tp_try_copy(void *to, const void *from, size_t size) {
  return ReadProcessMemory(GetCurrentProcess(), from, to, size, NULL);
}

bool tp_PlainLocale_enter(tp_PlainLocale *locale) {
  locale->previous = _strdup(setlocale(LC_NUMERIC, NULL));
  if (!locale->previous) return false;
  locale->previous_mode = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
  setlocale(LC_NUMERIC, "C");
  return true;
}

void tp_PlainLocale_leave(tp_PlainLocale *locale) {
  setlocale(LC_NUMERIC, locale->previous);
  _configthreadlocale(locale->previous_mode);
  free(locale->previous);
}

int64_t tp_read_at(int descriptor, void *to, size_t size, int64_t offset) {
  HANDLE file = (HANDLE)_get_osfhandle(descriptor);
  size_t done = 0;
  for (DWORD count; done < size; done += count) {
    uint64_t at = (uint64_t)offset + done;
    OVERLAPPED place = {.Offset = (DWORD)at, .OffsetHigh = (DWORD)(at >> 32)};
    if (!ReadFile(file, (char *)to + done, (DWORD)TP_MIN(size - done, INT32_MAX), &count, &place) &&
        GetLastError() != ERROR_HANDLE_EOF) {
      errno = EIO;
      return -1;
    }
    if (count == 0) break;
  }
  return (int64_t)done;
}

void *tp_open_library(const char *path) { return LoadLibraryA(path); }

const char *tp_library_error(void) {
  static char text[256];
  DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
  return FormatMessageA(flags, NULL, GetLastError(), 0, text, sizeof text, NULL) ? text : "unknown";
}

tp_Function *tp_find_function(void *library, const char *name) {
  if (library) return (tp_Function *)GetProcAddress(library, name);
  HMODULE modules[MAX_MODULES];
  DWORD bytes;
  if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes)) return NULL;
  tp_Function *found = NULL;
  for (size_t i = 0; !found && i < TP_MIN(bytes / sizeof *modules, MAX_MODULES); i++)
    found = tp_find_function(modules[i], name);
  return found;
}

FILE *tp_take_standard_streams(void) {
  int output = _dup(_fileno(stdout));
  bool ok = output >= 0 && _dup2(_fileno(stderr), _fileno(stdout)) == 0 &&
            _setmode(output, _O_BINARY) >= 0 && _setmode(_fileno(stdin), _O_BINARY) >= 0;
  return ok ? _fdopen(output, "wb") : NULL;
}
#endif
