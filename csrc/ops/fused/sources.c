// Steps that start a stream: a parsed feature, a constant, or a count.
#include "ops/fused/run.h"

// The arguments start with a key and a type's name.
static tp_Feature *add_feature(tp_Program *program, tp_Step *step, tp_Layout layout) {
  static const tp_Type kTypes[] = {TP_FLOAT32, TP_INT64, TP_STRING};
  for (size_t i = 0; i < TP_COUNT_OF(kTypes); i++) {
    tp_Span name = tp_Span_of(tp_Type_name(kTypes[i]));
    if (tp_Span_equals(step->arguments[1].text, name)) step->type = kTypes[i];
  }
  step->key = step->arguments[0].text;
  tp_Feature *feature = &program->features[program->feature_count++];
  *feature = (tp_Feature){.key = step->key, .type = step->type, .layout = layout};
  step->state = feature;
  step->rows = layout == TP_DENSE ? tp_Program_even_rows(program, 1) : tp_Program_new_rows(program);
  if (!step->type) tp_Program_refuse(program, step, "names no type that a feature can have");
  return step->type && step->rows ? feature : NULL;
}

static bool set_width(tp_Program *program, tp_Step *step, tp_Feature *feature) {
  feature->rank = 1;
  feature->shape = &step->arguments[2].number;
  return tp_Program_widen(program, step, step->arguments[2].number);
}

static const tp_Output *parsed(const tp_Run *run, const tp_Step *step) {
  size_t feature = (size_t)((const tp_Feature *)step->state - run->program->features);
  return &run->parsed[tp_Plan_first_output(run->program->plan, feature)];
}

static bool compile_dense(tp_Program *program, tp_Step *step) {
  tp_Feature *feature = add_feature(program, step, TP_DENSE);
  if (!feature || !set_width(program, step, feature)) return false;
  tp_Constants defaults = step->arguments[3].constants;
  feature->default_count = defaults.count;
  feature->defaults = defaults.data;
  return !defaults.count || defaults.type == step->type ||
         tp_Program_refuse(program, step, "has a default of another type");
}

static bool run_dense(tp_Run *run, const tp_Step *step) {
  return tp_Run_alias(run, step, parsed(run, step)->data);
}

static bool compile_list(tp_Program *program, tp_Step *step) {
  tp_Feature *feature = add_feature(program, step, TP_RAGGED);
  if (feature) feature->splits_type = TP_INT32;
  return feature;
}

static bool run_list(tp_Run *run, const tp_Step *step) {
  const tp_Output *outputs = parsed(run, step);
  run->splits[step->rows->index] = outputs[1].data;
  return tp_Run_alias(run, step, outputs[0].data);
}

void tp_read_as_scalar(tp_Step *list, tp_Constants fallback) {
  static const tp_StepKind kScalar = {.name = "", .run = run_dense};
  list->kind = &kScalar;
  *(tp_Feature *)list->state = (tp_Feature){.key = list->key,
                                            .type = list->type,
                                            .layout = TP_DENSE,
                                            .empty_is_absent = true,
                                            .default_count = 1,
                                            .defaults = fallback.data};
}

static bool compile_steps(tp_Program *program, tp_Step *step) {
  tp_Feature *feature = add_feature(program, step, TP_PADDED);
  if (!feature) return false;
  feature->in_feature_list = true;
  feature->allow_missing = step->arguments[3].number;
  return set_width(program, step, feature);
}

// The parser checks that each step fills its shape only where it pads, so the padding is cut again.
static bool run_steps(tp_Run *run, const tp_Step *step) {
  const tp_Output *outputs = parsed(run, step);
  const int64_t *lengths = outputs[1].data;
  int32_t *splits = tp_Run_new_splits(run, step);
  if (!splits) return false;
  for (size_t i = 0; i < run->records; i++) {
    if (lengths[i] > INT32_MAX - splits[i]) return tp_Run_fail_too_large(run, step, i);
    splits[i + 1] = splits[i] + (int32_t)lengths[i];
  }
  uint8_t *out = tp_Run_result(run, step);
  size_t size = step->width * tp_Step_value_size(step), stride = (size_t)outputs->dims[1] * size;
  for (size_t i = 0; out && i < run->records; i++) {
    tp_copy(out + (size_t)splits[i] * size, (const uint8_t *)outputs->data + i * stride,
            (size_t)lengths[i] * size);
  }
  return out;
}

static bool compile_constant(tp_Program *program, tp_Step *step) {
  step->type = step->arguments[0].constants.type;
  return tp_Program_widen(program, step, (int64_t)step->arguments[0].constants.count) &&
         tp_Program_widen(program, step, step->arguments[1].number);
}

static bool run_constant(tp_Run *run, const tp_Step *step) {
  tp_Stream *stream = &run->streams[step->index];
  size_t items = tp_Run_items(run, step);
  if (stream->kept_items && items <= stream->kept_items) {
    return tp_Run_alias(run, step, stream->storage.data);
  }
  tp_Constants constants = step->arguments[0].constants;
  size_t size = constants.count * tp_Step_value_size(step);
  uint64_t copies = (uint64_t)items * (uint64_t)step->arguments[1].number;
  void *out = tp_Run_reserve(run, step, &stream->storage, copies * size);
  if (!out) return false;
  tp_fill(out, constants.data, size, (size_t)copies);
  stream->kept_items = items;
  return tp_Run_alias(run, step, out);
}

static bool run_position(tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step);
  int64_t *out = tp_Run_result(run, step);
  for (size_t record = 0; out && record < run->records; record++) {
    for (int32_t i = splits[record]; i < splits[record + 1]; i++) out[i] = i - splits[record];
  }
  return out;
}

static bool compile_length(tp_Program *program, tp_Step *step) {
  step->state = step->rows;
  return (step->rows = tp_Program_even_rows(program, 1));
}

static bool run_length(tp_Run *run, const tp_Step *step) {
  const int32_t *splits = run->splits[((const tp_Rows *)step->state)->index];
  int64_t *out = tp_Run_result(run, step);
  for (size_t i = 0; out && i < run->records; i++) out[i] = splits[i + 1] - splits[i];
  return out;
}

const tp_StepKind tp_source_steps[] = {
    {"dense", "bbnv", TP_NO_TYPE, 0, compile_dense, run_dense},
    {"list", "bb", TP_NO_TYPE, 0, compile_list, run_list},
    {"steps", "bbnn", TP_NO_TYPE, 0, compile_steps, run_steps},
    {"constant", "rvn", TP_NO_TYPE, 0, compile_constant, run_constant},
    {"position", "r", TP_INT64, 0, NULL, run_position},
    {"length", "r", TP_INT64, 0, compile_length, run_length},
    {0},
};
