// One thread's memory for running a program, and what a step does with it.
#ifndef TP_OPS_FUSED_RUN_H
#define TP_OPS_FUSED_RUN_H

#include "ops/fused/program.h"

typedef struct {
  const void *data;
  tp_Buffer storage;  // in bytes
  tp_Buffer text;
  size_t kept_items;  // of a constant, which later chunks need not write again
} tp_Stream;

struct tp_Run {
  const tp_Program *program;
  tp_Parser *parser;
  const tp_Output *parsed;
  tp_Stream *streams;         // by step
  const int32_t **splits;     // by rows
  tp_Buffer *splits_storage;  // by rows
  tp_Buffer scratch;          // in bytes, for one step
  tp_Arena arena;

  // For one chunk.
  uint8_t *const *outputs;  // of the whole batch
  size_t first, records;
  uint64_t room;  // bytes that streams may still take
  tp_Error error;
};

bool tp_Run_start(tp_Run *run, const tp_Program *program);
void tp_Run_release(tp_Run *run);

// Fills the outputs' rows for records `first` to `end`, or sets the run's error.
bool tp_Run_records(tp_Run *run, const tp_Span *records, size_t first, size_t end,
                    uint8_t *const *outputs);

TP_INLINE const int32_t *tp_Run_splits(const tp_Run *run, const tp_Step *step) {
  return run->splits[step->rows->index];
}

TP_INLINE size_t tp_Run_items(const tp_Run *run, const tp_Step *step) {
  return (size_t)tp_Run_splits(run, step)[run->records];
}

TP_INLINE size_t tp_Run_values(const tp_Run *run, const tp_Step *step) {
  return tp_Run_items(run, step) * step->width;
}

// Whether each record has one item or none, as most categorical features do, and some have one.
bool tp_Run_has_lone_items(const tp_Run *run, const tp_Step *step);

TP_INLINE const void *tp_Run_input(const tp_Run *run, const tp_Step *step, size_t input) {
  return run->streams[step->inputs[input]->index].data;
}

// Makes the step's stream another name for memory that is already there.
TP_INLINE bool tp_Run_alias(tp_Run *run, const tp_Step *step, const void *data) {
  run->streams[step->index].data = data;
  return true;
}

// The values from one of the step's items to the next. Only a TP_STEP_STRIDED kind must ask.
TP_INLINE size_t tp_Step_stride(const tp_Step *step) {
  return step->host ? step->host->width : step->width;
}

TP_INLINE size_t tp_Step_value_size(const tp_Step *step) {
  return step->type == TP_FLOAT32 ? sizeof(float)
         : step->type == TP_INT64 ? sizeof(int64_t)
                                  : sizeof(tp_Span);
}

// One of two addresses, with no branch.
TP_INLINE const void *tp_choose(bool condition, uintptr_t chosen, uintptr_t other) {
  return (const void *)(other ^ ((chosen ^ other) & -(uintptr_t)condition));
}

// Calls an inline function with the size of the step's values as a last, constant argument.
#define TP_WITH_VALUE_SIZE(step, function, ...)                        \
  ((step)->type == TP_FLOAT32 ? function(__VA_ARGS__, sizeof(float))   \
   : (step)->type == TP_INT64 ? function(__VA_ARGS__, sizeof(int64_t)) \
                              : function(__VA_ARGS__, sizeof(tp_Span)))

// Everything below that can fail sets the run's error, and returns false or NULL.

// Uninitialised memory for the step's items, whose splits must be known by now.
void *tp_Run_result(tp_Run *run, const tp_Step *step);
// Room for the splits of the step's own rows, with the first 0 written.
int32_t *tp_Run_new_splits(tp_Run *run, const tp_Step *step);
// Makes room for `bytes` in a buffer, counting them against the chunk's size limit.
void *tp_Run_reserve(tp_Run *run, const tp_Step *step, tp_Buffer *buffer, uint64_t bytes);

// Blames the record that holds an item of `stream`.
TP_COLD TP_PRINTF(4) bool tp_Run_fail_item(tp_Run *run, const tp_Step *stream, size_t item,
                                           const char *format, ...);
TP_COLD TP_PRINTF(4) bool tp_Run_fail(tp_Run *run, const tp_Step *step, size_t record,
                                      const char *format, ...);
TP_COLD bool tp_Run_fail_too_large(tp_Run *run, const tp_Step *step, size_t record);

// Checks that every value of a stream of ints is at least `low` and at most `high`.
bool tp_Run_check_range(tp_Run *run, const tp_Step *stream, int64_t low, int64_t high);

#endif
