// Reads a program from a node's options.
#include "ops/fused/program.h"

#define MAX_EVEN_LENGTH (INT32_MAX / TP_CHUNK_RECORDS)
#define MAX_STEPS 65536

bool tp_Program_refuse(tp_Program *program, const tp_Step *step, const char *problem) {
  return tp_Node_fail(program->node, "malformed options: step %zu %s", step->index, problem);
}

void *tp_Program_allocate(tp_Program *program, size_t count, size_t size) {
  void *memory = tp_Arena_allocate(&program->arena, count, size);
  if (!memory) tp_fail_no_memory(&program->node->error);
  return memory;
}

static tp_Rows *add_rows(tp_Program *program) {
  tp_Rows *rows = tp_Program_allocate(program, 1, sizeof *rows);
  if (!rows) return NULL;
  rows->older = program->newest_rows;
  rows->index = rows->older ? rows->older->index + 1 : 0;
  program->newest_rows = rows;
  return rows;
}

const tp_Rows *tp_Program_new_rows(tp_Program *program) { return add_rows(program); }

const tp_Rows *tp_Program_even_rows(tp_Program *program, int64_t length) {
  if (length < 1 || length > MAX_EVEN_LENGTH) {
    tp_Node_fail(program->node, "malformed options: lists cannot have %" PRId64 " items", length);
    return NULL;
  }
  for (const tp_Rows *rows = program->newest_rows; rows; rows = rows->older) {
    if (rows->length == (size_t)length) return rows;
  }
  int32_t *splits = tp_Program_allocate(program, TP_CHUNK_RECORDS + 1, sizeof *splits);
  tp_Rows *rows = splits ? add_rows(program) : NULL;
  if (!rows) return NULL;
  for (int32_t i = 0; i <= TP_CHUNK_RECORDS; i++) splits[i] = i * (int32_t)length;
  rows->length = (size_t)length;
  rows->splits = splits;
  return rows;
}

bool tp_Program_widen(tp_Program *program, tp_Step *step, int64_t factor) {
  if (factor < 1 || tp_saturating_multiply(step->width, (uint64_t)factor) > TP_MAX_STREAM_WIDTH) {
    return tp_Program_refuse(program, step, "has a width that is out of range");
  }
  step->width *= (size_t)factor;
  return true;
}

bool tp_Program_expect_value(tp_Program *program, const tp_Step *step, size_t argument) {
  tp_Constants constants = step->arguments[argument].constants;
  return (constants.count == 1 && constants.type == step->type) ||
         tp_Program_refuse(program, step, "needs one value of its own type");
}

// ---- Arguments ---------------------------------------------------------------------------------

static bool is_below(const tp_Value *value, size_t end) {
  return value->kind == TP_VALUE_INT && (uint64_t)value->integer < end;
}

static tp_Type type_of(const tp_Value *value) {
  if (value->kind == TP_VALUE_INT) return TP_INT64;
  if (value->kind == TP_VALUE_FLOAT) return TP_FLOAT32;
  return value->kind == TP_VALUE_STRING ? TP_STRING : TP_NO_TYPE;
}

static bool are_constants(const tp_Value *list) {
  for (size_t i = 0; list->kind == TP_VALUE_LIST && i < list->count; i++) {
    if (!type_of(&list->items[i]) || list->items[i].kind != list->items[0].kind) return false;
  }
  return list->kind == TP_VALUE_LIST;
}

static bool is_stream_letter(char letter) { return strchr("fisx=", letter); }

static bool fits_stream(char letter, tp_Type type, tp_Type previous) {
  if (letter == '=') return type == previous;
  return letter == 'x' || type == (letter == 'f'   ? TP_FLOAT32
                                   : letter == 'i' ? TP_INT64
                                                   : TP_STRING);
}

static bool fits_argument(const tp_Program *program, size_t step, char letter,
                          const tp_Value *value) {
  const tp_Node *node = program->node;
  switch (letter) {
    case 'r':
      return is_below(value, step) || (value->kind == TP_VALUE_INT && value->integer < 0);
    case 'T':
      return is_below(value, node->input_count) && node->inputs[value->integer].is_constant;
    case 'n':
      return value->kind == TP_VALUE_INT;
    case 'b':
      return value->kind == TP_VALUE_STRING;
    case 'm':
      return value->kind == TP_VALUE_MAP;
    default:
      return are_constants(value);
  }
}

// The letter for the next argument, or 0 if the signature has ended.
static char next_letter(const char **signature) {
  return **signature == '*' ? (*signature)[-1] : **signature ? *(*signature)++ : 0;
}

static bool fits_kind(const tp_Program *program, size_t step, const tp_Value *stored,
                      const tp_StepKind *kind) {
  if (!tp_Span_equals(stored->items[0].bytes, tp_Span_of(kind->name))) return false;
  const char *signature = kind->signature;
  tp_Type previous = TP_NO_TYPE;
  for (const tp_Value *value = stored->items + 1; value < stored->items + stored->count; value++) {
    char letter = next_letter(&signature);
    if (!letter) return false;
    if (!is_stream_letter(letter)) {
      if (!fits_argument(program, step, letter, value)) return false;
    } else if (is_below(value, step) &&
               fits_stream(letter, program->steps[value->integer].type, previous)) {
      previous = program->steps[value->integer].type;
    } else {
      return false;
    }
  }
  return !*signature || *signature == '*';
}

static const tp_StepKind *find_kind(const tp_Program *program, size_t step,
                                    const tp_Value *stored) {
  static const tp_StepKind *const kLists[] = {tp_source_steps,     tp_layout_steps, tp_list_steps,
                                              tp_arithmetic_steps, tp_id_steps,     tp_text_steps,
                                              tp_embedding_steps};
  for (size_t i = 0; stored->count && i < TP_COUNT_OF(kLists); i++) {
    for (const tp_StepKind *kind = kLists[i]; kind->name; kind++) {
      if (fits_kind(program, step, stored, kind)) return kind;
    }
  }
  return NULL;
}

static bool read_constants(tp_Program *program, const tp_Value *list, tp_Constants *constants) {
  tp_Type type = list->count ? type_of(&list->items[0]) : TP_NO_TYPE;
  void *data = tp_Program_allocate(program, list->count, tp_Type_size(type));
  for (size_t i = 0; data && i < list->count; i++) {
    if (type == TP_INT64) ((int64_t *)data)[i] = list->items[i].integer;
    if (type == TP_FLOAT32) ((float *)data)[i] = (float)list->items[i].real;
    if (type == TP_STRING) ((tp_Span *)data)[i] = list->items[i].bytes;
  }
  *constants = (tp_Constants){type, list->count, data};
  return data;
}

// The arguments fit the step's kind.
static bool read_arguments(tp_Program *program, tp_Step *step, const tp_Value *stored) {
  const char *signature = step->kind->signature;
  tp_Argument *argument = step->arguments;
  if (!(step->inputs = tp_Program_allocate(program, stored->count, sizeof(tp_Step *))))
    return false;
  for (const tp_Value *value = stored->items + 1; value < stored->items + stored->count; value++) {
    char letter = next_letter(&signature);
    if (is_stream_letter(letter)) {
      (step->inputs[step->input_count++] = &program->steps[value->integer])->uses++;
    } else if (letter == 'r') {
      step->rows = value->integer >= 0
                       ? program->steps[value->integer].rows
                       : tp_Program_even_rows(program, -TP_MAX(value->integer, -INT64_MAX));
      if (!step->rows) return false;
      if (value->integer >= 0) program->steps[value->integer].uses++;
    } else if (letter == 'T') {
      argument++->tensor = &program->node->inputs[value->integer];
    } else if (letter == 'n') {
      argument++->number = value->integer;
    } else if (letter == 'm') {
      argument++->map = value;
    } else if (letter == 'b') {
      argument++->text = value->bytes;
    } else if (!read_constants(program, value, &argument++->constants)) {
      return false;
    }
  }
  return true;
}

// ---- Steps -------------------------------------------------------------------------------------

static bool check_inputs(tp_Program *program, tp_Step *step) {
  unsigned flags = step->kind->flags;
  for (size_t i = 0; i < step->input_count; i++) {
    const tp_Step *first = step->inputs[0], *input = step->inputs[i];
    if ((flags & TP_STEP_ALIGNED && input->rows != first->rows) ||
        ((flags & TP_STEP_MAPS) == TP_STEP_MAPS && input->width != first->width) ||
        (flags & TP_STEP_SCALAR && input->width != 1)) {
      return tp_Program_refuse(program, step, "has inputs that do not line up");
    }
    step->has_new_text |= input->has_new_text;
    if (!step->key.data) step->key = input->key;
  }
  return true;
}

static bool compile_step(tp_Program *program, size_t index, const tp_Value *stored) {
  tp_Step *step = &program->steps[index];
  *step = (tp_Step){.index = index, .width = 1, .kind = find_kind(program, index, stored)};
  if (!step->kind) return tp_Program_refuse(program, step, "is of no known kind");
  if (!read_arguments(program, step, stored) || !check_inputs(program, step)) return false;
  if (step->input_count) {
    step->type = step->inputs[0]->type;
    step->width = step->inputs[0]->width;
    if (!step->rows) step->rows = step->inputs[0]->rows;
  }
  if (step->kind->type) step->type = step->kind->type;
  if (step->kind->compile && !step->kind->compile(program, step)) return false;
  step->has_new_text |= (step->kind->flags & TP_STEP_NEW_TEXT) != 0;
  step->has_new_text &= step->type == TP_STRING;
  return true;
}

static bool holds_stream(const tp_Declaration *output, const tp_Step *step) {
  uint64_t width = output->rank > 0 && output->rank <= TP_MAX_RANK;
  for (size_t i = 1; i < output->rank; i++) {
    width = tp_saturating_multiply(width, (uint64_t)TP_MAX(output->dims[i], 0));
  }
  bool is_narrowed =
      step->type == TP_INT64 && (output->type == TP_INT32 || output->type == TP_BOOL);
  return step->rows->length == 1 && step->width == width && !step->has_new_text &&
         (output->type == step->type || is_narrowed);
}

static bool read_outputs(tp_Program *program) {
  tp_Node *node = program->node;
  tp_Value stored;
  if (!tp_Node_list_option(node, "outputs", TP_VALUE_INT, &stored)) return false;
  if (stored.count != node->output_count) {
    return tp_Node_fail(node, "malformed options: they list %zu outputs, but the node has %zu",
                        stored.count, node->output_count);
  }
  program->outputs = tp_Program_allocate(program, stored.count, sizeof(tp_Step *));
  for (size_t i = 0; program->outputs && i < stored.count; i++) {
    if (!is_below(&stored.items[i], program->step_count) ||
        !holds_stream(&node->outputs[i], &program->steps[stored.items[i].integer])) {
      return tp_Node_fail(node, "malformed options: output %zu does not fit its step", i);
    }
    tp_Step *step = &program->steps[stored.items[i].integer];
    program->outputs[i] = step;
    step->uses++;
    if (node->outputs[i].type == step->type) step->output = i + 1;
  }
  return program->outputs;
}

static bool read_header(tp_Program *program, tp_Message *message, tp_Value *steps) {
  tp_Node *node = program->node;
  int64_t version = 0;
  bool reads_sequences = false;
  if (!tp_Node_int_option(node, "version", &version)) return false;
  if (version < 1 || version > TP_PROGRAM_VERSION) {
    return tp_Node_fail(node, "its program has version %" PRId64 ", but this release runs 1 to %d",
                        version, TP_PROGRAM_VERSION);
  }
  if (!tp_Node_bool_option(node, "reads_sequences", &reads_sequences) ||
      !tp_Node_bool_option(node, "needs_records", &program->needs_records) ||
      !tp_Node_list_option(node, "steps", TP_VALUE_LIST, steps)) {
    return false;
  }
  *message = reads_sequences ? TP_SEQUENCE_EXAMPLE : TP_EXAMPLE;
  return steps->count <= MAX_STEPS ||
         tp_Node_fail(node, "its program is past the limit of %d steps", MAX_STEPS);
}

bool tp_Program_compile(tp_Program *program, tp_Node *node) {
  *program = (tp_Program){.node = node};
  tp_Message message = TP_EXAMPLE;
  tp_Value steps;
  if (!read_header(program, &message, &steps) ||
      !(program->steps = tp_Program_allocate(program, steps.count, sizeof(tp_Step))) ||
      !(program->features = tp_Program_allocate(program, steps.count, sizeof(tp_Feature))) ||
      !(program->tables = tp_Program_allocate(program, node->input_count, sizeof(void *)))) {
    return false;
  }
  for (size_t i = 0; i < steps.count; i++) {
    if (!compile_step(program, i, &steps.items[i])) return false;
  }
  program->step_count = steps.count;
  if (!read_outputs(program)) return false;
  tp_Program_take_shortcuts(program);
  program->plan = tp_Plan_new(message, program->features, program->feature_count, &node->error);
  return program->plan;
}

void tp_Program_release(tp_Program *program) {
  tp_Plan_free(program->plan);
  tp_Arena_clear(&program->arena);
}
