// Changes to a whole program, once it has been checked, that give the same results sooner.
#include "ops/fused/program.h"

// A step that only a concat uses writes straight into it.
static void place_in_concats(tp_Program *program) {
  for (tp_Step *step = program->steps; step < program->steps + program->step_count; step++) {
    if (step->host && step->uses > 1) step->host = NULL;
  }
}

static bool only_feeds_one(const tp_Step *step, const char *kind) {
  return step->uses == 1 && strcmp(step->kind->name, kind) == 0;
}

// TFX models read a scalar as a list, check that it has one value at most, and pad it to one. The
// parser does all that faster as a dense feature, so the other two steps just pass its values on.
static void parse_lone_values(tp_Program *program) {
  for (tp_Step *pad = program->steps; pad < program->steps + program->step_count; pad++) {
    if (strcmp(pad->kind->name, "pad") != 0 || pad->width != 1) continue;
    tp_Step *check = pad->inputs[0];
    if (!only_feeds_one(check, "at_most") || check->arguments[0].number != 1 ||
        !only_feeds_one(check->inputs[0], "list")) {
      continue;
    }
    tp_read_as_scalar(check->inputs[0], pad->arguments[0].constants);
    check->inputs[0]->rows = check->rows = pad->rows;
    check->kind = pad->kind = &tp_passing_step;
    pad->host = NULL;
  }
}

void tp_Program_take_shortcuts(tp_Program *program) {
  place_in_concats(program);
  parse_lone_values(program);
}
