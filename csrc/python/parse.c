// From a list of records to a list of arrays in one call.
#include "python/glue.h"

#include "base/strings.h"

// Giving up the GIL can mean milliseconds of waiting to get it back, so short work keeps it.
#define MIN_BYTES_WITHOUT_GIL (64 * 1024)
#define KEPT_RECORD_SPANS (1024 * 1024)

typedef struct Workspace {
  struct Workspace *next;
  tp_Parser *parser;
  tp_Buffer spans;
} Workspace;

// Each call takes a workspace to itself, which is what makes a parser thread-safe.
typedef struct {
  tp_Plan *plan;
  Workspace *idle;  // guarded by the GIL
} Shared;

static void free_shared(PyObject *capsule) {
  Shared *shared = PyCapsule_GetPointer(capsule, NULL);
  while (shared->idle) {
    Workspace *workspace = shared->idle;
    shared->idle = workspace->next;
    tp_Parser_free(workspace->parser);
    tp_Buffer_release(&workspace->spans);
    free(workspace);
  }
  tp_Plan_free(shared->plan);
  free(shared);
}

// (the address of a plan, which it takes over) -> a capsule
PyObject *tp_py_new_parser(PyObject *const *arguments) {
  tp_Plan *plan = PyLong_AsVoidPtr(arguments[0]);
  Shared *shared = calloc(1, sizeof *shared);
  PyObject *capsule = shared ? PyCapsule_New(shared, NULL, free_shared) : PyErr_NoMemory();
  if (capsule) {
    shared->plan = plan;
  } else {
    tp_Plan_free(plan);
    free(shared);
  }
  return capsule;
}

static Workspace *take_workspace(Shared *shared) {
  Workspace *workspace = shared->idle;
  if (workspace) {
    shared->idle = workspace->next;
  } else if ((workspace = calloc(1, sizeof *workspace)) &&
             !(workspace->parser = tp_Parser_new(shared->plan))) {
    free(workspace);
    return NULL;
  }
  return workspace;
}

static void return_workspace(Shared *shared, Workspace *workspace) {
  tp_Parser_trim(workspace->parser);
  if (workspace->spans.capacity > KEPT_RECORD_SPANS) tp_Buffer_release(&workspace->spans);
  workspace->next = shared->idle;
  shared->idle = workspace;
}

typedef struct {
  tp_Parser *parser;
  tp_Output *outputs;
  Py_ssize_t output_count;
  uint64_t input_bytes;
  PyObject *arrays;
} Call;

static bool bind_numbers(const Call *call, bool fixed) {
  for (Py_ssize_t i = 0; i < call->output_count; i++) {
    tp_Output *output = &call->outputs[i];
    if (output->is_fixed != fixed || output->type == TP_STRING) continue;
    PyObject *array = tp_py_new_array(output->type, output->dims, output->rank);
    if (!array) return false;
    output->data = PyArray_DATA((PyArrayObject *)array);
    PyList_SetItem(call->arrays, i, array);
  }
  return true;
}

static bool copy_strings(const Call *call, bool packed) {
  uint64_t room = tp_output_limit(call->input_bytes);
  for (Py_ssize_t i = 0; i < call->output_count; i++) {
    const tp_Output *output = &call->outputs[i];
    if (output->type != TP_STRING) continue;
    // Packed strings cannot share a default, as objects do.
    uint64_t bytes = packed ? tp_total_size(output->data, output->count) : 0;
    if (bytes > room) {
      tp_Error error;
      tp_fail(&error, TP_BAD_RECORD, TP_NO_RECORD, TP_NO_KEY,
              "%" PRIu64 " bytes of strings take the batch past its size limit", bytes);
      return tp_py_raise(&error);
    }
    room -= bytes;
    PyObject *strings = packed ? tp_py_pack_strings(output) : tp_py_copy_tensor(output);
    if (!strings) return false;
    PyList_SetItem(call->arrays, i, strings);
  }
  return true;
}

static bool run_step(const Call *call, bool (*step)(tp_Parser *, tp_Error *), bool is_long) {
  tp_Error error;
  PyThreadState *thread = is_long ? PyEval_SaveThread() : NULL;
  bool ok = step(call->parser, &error);
  if (thread) PyEval_RestoreThread(thread);
  return ok || tp_py_raise(&error);
}

static bool has_much_to_write(const Call *call) {
  size_t values = 0;
  for (Py_ssize_t i = 0; i < call->output_count; i++) {
    if (!call->outputs[i].is_fixed) values += call->outputs[i].count;
  }
  return values >= MIN_BYTES_WITHOUT_GIL;
}

static bool parse(Call *call, const tp_Batch *batch, bool packed) {
  tp_Error error;
  if (!tp_Parser_begin(call->parser, batch, &error)) return tp_py_raise(&error);
  call->input_bytes = tp_total_size(batch->records, batch->count);
  bool is_long = call->input_bytes >= MIN_BYTES_WITHOUT_GIL;
  return bind_numbers(call, true) && run_step(call, tp_Parser_scan, is_long) &&
         bind_numbers(call, false) &&
         run_step(call, tp_Parser_finish, is_long && has_much_to_write(call)) &&
         copy_strings(call, packed);
}

// (capsule, records, single, threads, packed strings) -> a list with each output of the plan
PyObject *tp_py_parse(PyObject *const *arguments) {
  Shared *shared = PyCapsule_GetPointer(arguments[0], NULL);
  if (!shared) return NULL;
  Workspace *workspace = take_workspace(shared);
  if (!workspace) return PyErr_NoMemory();
  Call call = {.parser = workspace->parser,
               .outputs = tp_Parser_outputs(workspace->parser),
               .output_count = (Py_ssize_t)tp_Plan_output_count(shared->plan)};
  tp_Records records;
  if (tp_Records_acquire(&records, arguments[1], &workspace->spans)) {
    tp_Batch batch = {records.spans, records.count, arguments[2] == Py_True,
                      (int)PyLong_AsLong(arguments[3])};
    call.arrays = PyList_New(call.output_count);
    if (call.arrays && !parse(&call, &batch, arguments[4] == Py_True)) Py_CLEAR(call.arrays);
    tp_Records_release(&records);
  }
  return_workspace(shared, workspace);
  return call.arrays;
}
