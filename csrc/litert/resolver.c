// AddCustom is neither virtual nor exported, but the two FindOp functions that the interpreter
// calls are the class's first virtual ones. So the one object is given a copy of its vtable in
// which they try us first. Copies are made once for each class, and are never freed.
#include "litert/resolver.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "litert/op_table.h"
#include "litert/select_fix.h"

#define MAX_CLASSES 16
#define MAX_SELECT_VERSIONS 4
#define OTHER_VIRTUAL_FUNCTIONS 14  // the class has 6 today
#define MAX_NAME_BYTES 128

// As the Itanium C++ ABI lays it out. An object points at `find_builtin`.
typedef struct {
  ptrdiff_t offset_to_top;
  const void *const *type_info;  // its vtable, then the mangled name of the class
  const LiteRegistration *(*find_builtin)(const void *resolver, int code, int version);
  const LiteRegistration *(*find_custom)(const void *resolver, const char *name, int version);
  const void *others[OTHER_VIRTUAL_FUNCTIONS];
} Vtable;

typedef struct {
  Vtable copy;
  const Vtable *original;
  LiteStep *select_prepare;
  LiteRegistration selects[MAX_SELECT_VERSIONS];
} Hook;

static Hook hooks[MAX_CLASSES];
static size_t hook_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static const Vtable *vtable_of(const void *resolver) {
  return (const Vtable *)(*(const uintptr_t *)resolver - offsetof(Vtable, find_builtin));
}

static const LiteRegistration *find_custom(const void *resolver, const char *name, int version) {
  const Hook *hook = (const Hook *)vtable_of(resolver);
  const LiteRegistration *ours = tp_find_kernel(resolver, name);
  return ours ? ours : hook->original->find_custom(resolver, name, version);
}

static const LiteRegistration *find_builtin(const void *resolver, int code, int version) {
  const Hook *hook = (const Hook *)vtable_of(resolver);
  const LiteRegistration *found = hook->original->find_builtin(resolver, code, version);
  if (code != kLiteSelectV2 || !found || version < 1 || version > MAX_SELECT_VERSIONS) return found;
  // An application may have put a kernel of its own there.
  const LiteRegistration *fixed = &hook->selects[version - 1];
  return found->prepare == hook->select_prepare && found->invoke == fixed->invoke ? fixed : found;
}

// A kernel is not told which registration it came from, so each hook needs a function of its own.
#define FOR_EACH_HOOK(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

static TP_NOINLINE LiteStatus prepare_select(LiteContext *context, LiteNode *node, size_t hook) {
  tp_forget_select_shape(context, node);
  return hooks[hook].select_prepare(context, node);
}

#define DEFINE_PREPARE(hook)                                                      \
  static LiteStatus prepare_select_##hook(LiteContext *context, LiteNode *node) { \
    return prepare_select(context, node, hook);                                   \
  }
#define NAME_PREPARE(hook) prepare_select_##hook,
FOR_EACH_HOOK(DEFINE_PREPARE)
static LiteStep *const kSelectPrepares[MAX_CLASSES] = {FOR_EACH_HOOK(NAME_PREPARE)};

static Hook *new_hook(const void *resolver, const Vtable *copy) {
  if (hook_count == MAX_CLASSES) return NULL;
  Hook *hook = &hooks[hook_count];
  *hook = (Hook){.copy = *copy, .original = vtable_of(resolver)};
  hook->copy.find_builtin = find_builtin;
  hook->copy.find_custom = find_custom;
  for (int version = 1; version <= MAX_SELECT_VERSIONS; version++) {
    const LiteRegistration *select = copy->find_builtin(resolver, kLiteSelectV2, version);
    if (!select || !select->prepare) continue;
    hook->select_prepare = select->prepare;
    memcpy(&hook->selects[version - 1], select, offsetof(LiteRegistration, unused_pointers));
    hook->selects[version - 1].prepare = kSelectPrepares[hook_count];
  }
  hook_count++;
  return hook;
}

// Copies through a pipe, where a bad address gives an error and not a crash.
static bool peek(const int pipe_ends[2], const void *from, void *to, size_t size) {
  return write(pipe_ends[1], from, size) == (ssize_t)size &&
         read(pipe_ends[0], to, size) == (ssize_t)size;
}

static bool is_op_resolver(const int pipe_ends[2], const void *object, Vtable *copy) {
  uintptr_t pointer;
  const char *name;
  if (!peek(pipe_ends, object, &pointer, sizeof pointer) ||
      !peek(pipe_ends, (void *)(pointer - offsetof(Vtable, find_builtin)), copy, sizeof *copy) ||
      copy->offset_to_top != 0 || !copy->type_info ||
      !peek(pipe_ends, (void *)((uintptr_t)copy->type_info + sizeof pointer), &name, sizeof name)) {
    return false;
  }
  char text[MAX_NAME_BYTES + 1] = "";
  for (size_t i = 0; i < MAX_NAME_BYTES; i++) {
    if (!peek(pipe_ends, (void *)((uintptr_t)name + i), text + i, 1) || !text[i]) break;
  }
  return strstr(text, "OpResolver");
}

bool tp_hook_resolver(void *resolver, bool *is_new, tp_Error *error) {
  int pipe_ends[2];
  Vtable copy;
  if (pipe(pipe_ends) != 0) return tp_fail_spec(error, TP_NO_KEY, "no file descriptor is free");
  bool is_resolver = is_op_resolver(pipe_ends, resolver, &copy);
  close(pipe_ends[0]);
  close(pipe_ends[1]);
  *is_new = is_resolver && copy.find_custom != find_custom;
  if (is_resolver && !*is_new) return true;

  Hook *hook = NULL;
  if (is_resolver) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < hook_count; i++) {
      if (hooks[i].original == vtable_of(resolver)) hook = &hooks[i];
    }
    if (!hook) hook = new_hook(resolver, &copy);
    pthread_mutex_unlock(&lock);
  }
  if (!hook) {
    return tp_fail_spec(error, TP_NO_KEY,
                        "this is not an op resolver of a kind that tflite_parse knows; use its "
                        "delegate instead");
  }
  *(uintptr_t *)resolver = (uintptr_t)&hook->copy.find_builtin;
  return true;
}

void AddParseExampleOp(tp_OpResolver *resolver) {
  bool is_new;
  tp_Error error;
  if (!tp_hook_resolver(resolver, &is_new, &error)) {
    fprintf(stderr, "AddParseExampleOp: %s\n", error.detail);
  }
}
