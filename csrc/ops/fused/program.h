// The fused op's program: steps that each make a stream of items from earlier ones.
// schema/fused.md defines the stored form and what each step means.
#ifndef TP_OPS_FUSED_PROGRAM_H
#define TP_OPS_FUSED_PROGRAM_H

#include "ops/op.h"

#define TP_PROGRAM_VERSION 1
// Records go through all steps this many at a time, so that streams stay in the cache.
#define TP_CHUNK_RECORDS 128
#define TP_MAX_STEP_ARGUMENTS 6
#define TP_MAX_STREAM_WIDTH (1 << 28)

// How many items each record has. Streams that share a tp_Rows line up item by item.
typedef struct tp_Rows {
  size_t index;
  size_t length;          // of every record's list, or 0 if they vary
  const int32_t *splits;  // of a whole chunk, if they don't vary
  const struct tp_Rows *filled;
  const struct tp_Rows *older;
} tp_Rows;

// A list of values from the options, or a constant input.
typedef struct {
  tp_Type type;  // TP_NO_TYPE if there are none
  size_t count;
  const void *data;
} tp_Constants;

// An argument that is not a stream.
typedef union {
  int64_t number;
  tp_Span text;
  tp_Constants constants;
  const tp_Tensor *tensor;
  const tp_Value *map;
} tp_Argument;

typedef struct tp_Step {
  const struct tp_StepKind *kind;
  size_t index;
  size_t input_count;
  struct tp_Step **inputs;
  tp_Argument arguments[TP_MAX_STEP_ARGUMENTS];
  const void *state;  // what the kind's `compile` worked out

  // The stream: each item is `width` values of TP_FLOAT32, TP_INT64 or TP_STRING.
  tp_Type type;
  size_t width;
  const tp_Rows *rows;
  tp_Span key;          // of the feature that an error here is blamed on
  bool has_new_text;    // its strings last only as long as their chunk
  uint64_t id_limit;    // unless it is 0, every value is known to be in [0, id_limit)
  const tp_Rows *kept;  // of the items that pass, once it has been used as a mask

  // Where it is written, if not to memory of its own.
  size_t uses;
  const struct tp_Step *host;  // a concat, in whose items it starts at `offset`
  size_t offset;
  size_t output;  // counting from 1
} tp_Step;

typedef struct {
  tp_Arena arena;
  bool needs_records;
  size_t step_count;
  tp_Step *steps;
  size_t feature_count;
  tp_Feature *features;
  tp_Plan *plan;
  const tp_Rows *newest_rows;
  const tp_Step **outputs;
  const void **tables;  // by input: the index over its keys, once one is built
  tp_Node *node;
} tp_Program;

typedef struct tp_Run tp_Run;

enum {
  TP_STEP_ALIGNED = 1,    // all of its inputs have the same rows
  TP_STEP_MAPS = 2 | 1,   // and the same width
  TP_STEP_SCALAR = 4,     // its inputs have a width of 1
  TP_STEP_STRIDED = 8,    // it can write into a concat
  TP_STEP_NEW_TEXT = 16,  // it makes strings of its own
};

// A signature has a letter for each argument:
//   f, i, s   a stream of floats, ints or strings     x   any stream
//   =         a stream of the last one's type         *   more of the last, to the end
//   r         the rows of the result                  T   a constant input
//   n         an int           b   bytes              v   a list of values     m   a map
// The result has its first input's type, rows and width, unless `type` or `compile` says otherwise.
typedef struct tp_StepKind {
  const char *name;
  const char *signature;
  tp_Type type;
  unsigned flags;
  bool (*compile)(tp_Program *program, tp_Step *step);  // optional
  bool (*run)(tp_Run *run, const tp_Step *step);
} tp_StepKind;

// Each ends with a kind that has no name. Kinds may share a name if their signatures differ.
extern const tp_StepKind tp_source_steps[], tp_layout_steps[], tp_arithmetic_steps[], tp_id_steps[],
    tp_list_steps[], tp_text_steps[], tp_embedding_steps[];

// A step whose stream is its first input's.
extern const tp_StepKind tp_passing_step;
// Turns a `list` step into one that gives each record's one value, or else `fallback`.
void tp_read_as_scalar(tp_Step *list, tp_Constants fallback);

// Checks all of a node's options, trusting none. Release the program whether or not this succeeds.
bool tp_Program_compile(tp_Program *program, tp_Node *node);
void tp_Program_release(tp_Program *program);
void tp_Program_take_shortcuts(tp_Program *program);

// For a kind's `compile`. Those that can fail set the node's error, and return false or NULL.
TP_COLD bool tp_Program_refuse(tp_Program *program, const tp_Step *step, const char *problem);
void *tp_Program_allocate(tp_Program *program, size_t count, size_t size);
const tp_Rows *tp_Program_new_rows(tp_Program *program);
const tp_Rows *tp_Program_even_rows(tp_Program *program, int64_t length);
// Multiplies the step's width.
bool tp_Program_widen(tp_Program *program, tp_Step *step, int64_t factor);
// Checks that an argument is one value of the step's type.
bool tp_Program_expect_value(tp_Program *program, const tp_Step *step, size_t argument);

#endif
