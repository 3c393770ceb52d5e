// A call of a Model. The whole of a usual one is here, as Python's share would be a third of it.
#include "python/glue.h"

#include <stdatomic.h>

#include "litert/kernel.h"
#include "python/litert_io.h"
#include "python/module.h"

// The fields of a SubgraphCall, a named tuple.
enum { kContext, kInput, kLends, kInvoke, kInvokeArguments, kOutputs, kExplain, kFieldCount };

// Lets `explain` raise the cause of the current exception in its place.
static PyObject *raise_explained(PyObject *explain) {
  PyObject *type, *error, *traceback;
  PyErr_Fetch(&type, &error, &traceback);
  PyErr_NormalizeException(&type, &error, &traceback);
  PyObject *nothing = PyObject_CallFunctionObjArgs(explain, error, NULL);
  if (nothing) PyErr_Restore(Py_NewRef(type), Py_NewRef(error), Py_XNewRef(traceback));
  Py_XDECREF(nothing);
  Py_XDECREF(traceback);
  Py_DECREF(error);
  Py_DECREF(type);
  return NULL;
}

static PyObject *invoke(const tp_Records *records, PyObject *const *fields) {
  LiteContext *context = PyLong_AsVoidPtr(fields[kContext]);
  bool lends = fields[kLends] == Py_True;
  if (!tp_py_set_records(context, fields[kInput], records, lends)) return NULL;
  tp_Loan *loan = tp_current_loan(), outer = *loan;  // an op may be calling another Model
  *loan = (tp_Loan){lends ? context : NULL, (int)PyLong_AsLong(fields[kInput]), records->spans,
                    records->count};
  PyObject *invoked = PyObject_Call(fields[kInvoke], fields[kInvokeArguments], NULL);
  *loan = outer;
  PyObject *outputs = invoked ? tp_py_copy_outputs(context, fields[kOutputs]) : NULL;
  Py_XDECREF(invoked);
  return outputs ? outputs : raise_explained(fields[kExplain]);
}

static PyObject *run_subgraph(PyObject *call, PyObject *records) {
  PyObject *fields[kFieldCount];
  for (Py_ssize_t i = 0; i < kFieldCount; i++) {
    if (!(fields[i] = PyTuple_GetItem(call, i))) return NULL;
  }
  tp_py_forget_failure();
  return tp_py_with_records(records, invoke, fields);
}

// (a SubgraphCall, records) -> a dict of copies of the outputs
PyObject *tp_py_run_subgraph(PyObject *const *arguments) {
  return run_subgraph(arguments[0], arguments[1]);
}

// ---- Taking turns ----

typedef struct {
  PyThread_type_lock lock;
  atomic_ulong holder;  // a thread's id, or 0
} Turns;

static void free_turns(PyObject *capsule) {
  Turns *turns = PyCapsule_GetPointer(capsule, NULL);
  if (turns->lock) PyThread_free_lock(turns->lock);
  free(turns);
}

// () -> a capsule
PyObject *tp_py_new_turns(PyObject *const *arguments) {
  (void)arguments;
  Turns *turns = calloc(1, sizeof *turns);
  if (!turns) return PyErr_NoMemory();
  PyObject *capsule = PyCapsule_New(turns, NULL, free_turns);
  if (!capsule) {
    free(turns);
  } else if (!(turns->lock = PyThread_allocate_lock())) {
    Py_CLEAR(capsule);
    PyErr_NoMemory();
  }
  return capsule;
}

static bool wait_for_turn(Turns *turns) {
  unsigned long thread = PyThread_get_thread_ident();
  if (atomic_load_explicit(&turns->holder, memory_order_relaxed) == thread) {
    PyErr_SetString(PyExc_RuntimeError,
                    "a Model cannot be called from within its own call, as by a signal handler or "
                    "an op; use a second Model");
    return false;
  }
  bool has_turn = PyThread_acquire_lock(turns->lock, NOWAIT_LOCK);
  while (!has_turn) {
    PyThreadState *state = PyEval_SaveThread();
    has_turn = PyThread_acquire_lock_timed(turns->lock, -1, true) == PY_LOCK_ACQUIRED;
    PyEval_RestoreThread(state);
    if (!has_turn && PyErr_CheckSignals() != 0) return false;
  }
  atomic_store_explicit(&turns->holder, thread, memory_order_relaxed);
  return true;
}

static void end_turn(Turns *turns) {
  atomic_store_explicit(&turns->holder, 0, memory_order_relaxed);
  PyThread_release_lock(turns->lock);
}

// A new reference, or NULL with no exception.
static PyObject *find_ready_call(PyObject *ready, PyObject *records, PyObject *other_inputs) {
  if (!PyList_CheckExact(records) || PyDict_Size(other_inputs) != 0) return NULL;
  PyObject *count = PyLong_FromSsize_t(PyList_Size(records));
  PyObject *call = count ? Py_XNewRef(PyDict_GetItem(ready, count)) : NULL;
  if (!count) PyErr_Clear();
  Py_XDECREF(count);
  return call;
}

// (turns, a dict of SubgraphCalls by number of records, records, a dict of other inputs, a function
// of those two for when no call is ready) -> the outputs
PyObject *tp_py_call_in_turn(PyObject *const *arguments) {
  PyObject *ready = arguments[1], *records = arguments[2], *other_inputs = arguments[3];
  Turns *turns = PyCapsule_GetPointer(arguments[0], NULL);
  if (!turns || !wait_for_turn(turns)) return NULL;
  PyObject *call = find_ready_call(ready, records, other_inputs);
  PyObject *outputs = call
                          ? run_subgraph(call, records)
                          : PyObject_CallFunctionObjArgs(arguments[4], records, other_inputs, NULL);
  if (call && !outputs) PyDict_Clear(ready);  // the runtime may be half-way through preparing
  Py_XDECREF(call);
  end_turn(turns);
  return outputs;
}
