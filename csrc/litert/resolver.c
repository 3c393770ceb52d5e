// AddCustom is neither virtual nor exported, but the two FindOp functions that the interpreter
// calls are the class's first virtual ones. So the one object is given a copy of its vtable in
// which they try us first. Copies are made once for each class, and are never freed.
#include "litert/resolver.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/platform.h"
#include "litert/guards.h"
#include "litert/op_table.h"

#define MAX_CLASSES 16
#define OTHER_VIRTUAL_FUNCTIONS 14  // the class has 6 today
#define MAX_NAME_BYTES 128

typedef const LiteRegistration *FindBuiltin(const void *resolver, int code, int version);
typedef const LiteRegistration *FindCustom(const void *resolver, const char *name, int version);

#ifdef _WIN32
// As Microsoft's C++ ABI lays it out, with overloads in reverse order.
typedef struct {
  const void *locator;
  FindCustom *find_custom;
  FindBuiltin *find_builtin;
  const void *others[OTHER_VIRTUAL_FUNCTIONS];
} Vtable;
#define FIRST_FUNCTION find_custom

// The address of the mangled name of the class, or 0.
static uintptr_t class_name(const Vtable *vtable) {
  // The last three are offsets in the module. A type has two pointers, then its name.
  struct {
    uint32_t version, offset_to_top, unused, type, hierarchy, self;
  } locator;
  bool ok = tp_try_copy(&locator, vtable->locator, sizeof locator) && locator.version == 1 &&
            locator.offset_to_top == 0;
  return ok ? (uintptr_t)vtable->locator - locator.self + locator.type + 2 * sizeof(void *) : 0;
}
#else
// As the Itanium C++ ABI lays it out.
typedef struct {
  ptrdiff_t offset_to_top;
  uintptr_t type_info;  // points at its vtable, then the mangled name of the class
  FindBuiltin *find_builtin;
  FindCustom *find_custom;
  const void *others[OTHER_VIRTUAL_FUNCTIONS];
} Vtable;
#define FIRST_FUNCTION find_builtin

static uintptr_t class_name(const Vtable *vtable) {
  uintptr_t name;
  if (vtable->offset_to_top != 0 ||
      !tp_try_copy(&name, (void *)(vtable->type_info + sizeof name), sizeof name)) {
    return 0;
  }
#ifdef __APPLE__
  name &= UINTPTR_MAX >> 1;  // on Arm, the top bit says that the name is not unique
#endif
  return name;
}
#endif

typedef struct {
  Vtable copy;
  const Vtable *original;
} Hook;

// An interpreter may outlive its resolver, so these are never freed.
typedef struct Guarded {
  struct Guarded *next;
  LiteRegistration registration;
} Guarded;

static Guarded *guarded;
static Hook hooks[MAX_CLASSES];
static size_t hook_count;
static tp_Lock lock = TP_LOCK_INIT;

// An object points at its first virtual function.
static const Vtable *vtable_of(const void *resolver) {
  return (const Vtable *)(*(const uintptr_t *)resolver - offsetof(Vtable, FIRST_FUNCTION));
}

static const LiteRegistration *find_custom(const void *resolver, const char *name, int version) {
  const Hook *hook = (const Hook *)vtable_of(resolver);
  const LiteRegistration *ours = tp_find_kernel(resolver, name);
  return ours ? ours : hook->original->find_custom(resolver, name, version);
}

// A lasting copy, which equal registrations share. NULL if there is no memory for it.
static const LiteRegistration *keep(const LiteRegistration *registration) {
  tp_Lock_acquire(&lock);
  Guarded *kept = guarded;
  while (kept && memcmp(&kept->registration, registration, sizeof *registration)) kept = kept->next;
  if (!kept && (kept = malloc(sizeof *kept))) {
    memcpy(&kept->registration, registration, sizeof *registration);
    kept->next = guarded;
    guarded = kept;
  }
  tp_Lock_release(&lock);
  return kept ? &kept->registration : NULL;
}

static const LiteRegistration *find_builtin(const void *resolver, int code, int version) {
  const Hook *hook = (const Hook *)vtable_of(resolver);
  const LiteRegistration *found = hook->original->find_builtin(resolver, code, version);
  const tp_Guard *guard = tp_find_guard(code);
  if (!found || !guard || !found->invoke) return found;
  LiteRegistration copy;  // of the fields that every runtime has
  memset(&copy, 0, sizeof copy);
  memcpy(&copy, found, offsetof(LiteRegistration, custom_name));
  copy.version = found->version;
  return tp_Guard_install(guard, &copy) ? keep(&copy) : NULL;
}

static Hook *find_or_add_hook(const Vtable *original, const Vtable *copy) {
  for (size_t i = 0; i < hook_count; i++) {
    if (hooks[i].original == original) return &hooks[i];
  }
  if (hook_count == MAX_CLASSES) return NULL;
  Hook *hook = &hooks[hook_count++];
  *hook = (Hook){.copy = *copy, .original = original};
  hook->copy.find_builtin = find_builtin;
  hook->copy.find_custom = find_custom;
  return hook;
}

static bool is_op_resolver(const void *object, Vtable *copy) {
  uintptr_t pointer, name;
  if (!tp_try_copy(&pointer, object, sizeof pointer) ||
      !tp_try_copy(copy, vtable_of(&pointer), sizeof *copy) || !(name = class_name(copy))) {
    return false;
  }
  char text[MAX_NAME_BYTES + 1] = "";
  for (size_t i = 0; i < MAX_NAME_BYTES; i++) {
    if (!tp_try_copy(text + i, (void *)(name + i), 1) || !text[i]) break;
  }
  return strstr(text, "OpResolver");
}

bool tp_hook_resolver(void *resolver, bool *is_new, tp_Error *error) {
  Vtable copy;
  bool is_resolver = is_op_resolver(resolver, &copy);
  *is_new = is_resolver && copy.find_custom != find_custom;
  if (is_resolver && !*is_new) return true;

  tp_Lock_acquire(&lock);
  Hook *hook = is_resolver ? find_or_add_hook(vtable_of(resolver), &copy) : NULL;
  tp_Lock_release(&lock);
  if (!hook) {
    return tp_fail_spec(error, TP_NO_KEY,
                        "this is not an op resolver of a kind that tflite_parse knows; use its "
                        "delegate instead");
  }
  *(uintptr_t *)resolver = (uintptr_t)&hook->copy.FIRST_FUNCTION;
  return true;
}

void AddParseExampleOp(tp_OpResolver *resolver) {
  bool is_new;
  tp_Error error;
  if (!tp_hook_resolver(resolver, &is_new, &error)) {
    fprintf(stderr, "AddParseExampleOp: %s\n", error.detail);
  }
}
