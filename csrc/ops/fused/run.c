// Takes records through a program, a chunk at a time.
#include "ops/fused/run.h"

#include "base/strings.h"

#define KEPT_STREAM_BYTES (64 * 1024 * 1024)

static size_t rows_count(const tp_Program *program) {
  return program->newest_rows ? program->newest_rows->index + 1 : 0;
}

bool tp_Run_start(tp_Run *run, const tp_Program *program) {
  tp_Arena arena = {0};
  tp_Stream *streams = tp_Arena_allocate(&arena, program->step_count, sizeof *streams);
  const int32_t **splits = tp_Arena_allocate(&arena, rows_count(program), sizeof *splits);
  tp_Buffer *storage = tp_Arena_allocate(&arena, rows_count(program), sizeof *storage);
  tp_Parser *parser = streams && splits && storage ? tp_Parser_new(program->plan) : NULL;
  if (!parser) {
    tp_Arena_clear(&arena);
    return tp_fail_no_memory(&run->error);
  }
  for (const tp_Rows *rows = program->newest_rows; rows; rows = rows->older) {
    splits[rows->index] = rows->splits;
  }
  *run = (tp_Run){program, parser,        tp_Parser_outputs(parser), streams, splits,
                  storage, .arena = arena};
  return true;
}

static void release_streams(tp_Run *run) {
  for (tp_Stream *stream = run->streams; stream < run->streams + run->program->step_count;
       stream++) {
    tp_Buffer_release(&stream->storage);
    tp_Buffer_release(&stream->text);
    stream->kept_items = 0;
  }
  tp_Buffer_release(&run->scratch);
}

void tp_Run_release(tp_Run *run) {
  if (!run->parser) return;
  release_streams(run);
  for (size_t i = 0; i < rows_count(run->program); i++) tp_Buffer_release(&run->splits_storage[i]);
  tp_Parser_free(run->parser);
  tp_Arena_clear(&run->arena);
}

bool tp_Run_has_lone_items(const tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step);
  int32_t lengths = 0;
  for (size_t i = 0; i < run->records; i++) lengths |= splits[i + 1] - splits[i];
  return lengths == 1;
}

// ---- Errors ------------------------------------------------------------------------------------

bool tp_Run_fail(tp_Run *run, const tp_Step *step, size_t record, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tp_Error_vset(&run->error, TP_BAD_RECORD, (int64_t)record, step->key, format, arguments);
  va_end(arguments);
  return false;
}

bool tp_Run_fail_item(tp_Run *run, const tp_Step *stream, size_t item, const char *format, ...) {
  int64_t record = 0;
  while ((size_t)tp_Run_splits(run, stream)[record + 1] <= item) record++;
  va_list arguments;
  va_start(arguments, format);
  tp_Error_vset(&run->error, TP_BAD_RECORD, record, stream->key, format, arguments);
  va_end(arguments);
  return false;
}

bool tp_Run_fail_too_large(tp_Run *run, const tp_Step *step, size_t record) {
  return tp_Run_fail(run, step, record, "the values that are made from it are past the size limit");
}

static TP_COLD size_t longest_record(const tp_Run *run, const tp_Step *step) {
  const int32_t *splits = tp_Run_splits(run, step);
  size_t longest = 0;
  for (size_t i = 1; i < run->records; i++) {
    if (splits[i + 1] - splits[i] > splits[longest + 1] - splits[longest]) longest = i;
  }
  return longest;
}

bool tp_Run_check_range(tp_Run *run, const tp_Step *stream, int64_t low, int64_t high) {
  const int64_t *values = run->streams[stream->index].data;
  size_t count = tp_Run_values(run, stream);
  // Sign bits are what every vector unit can test.
  uint64_t signs = (uint64_t)(low | high);
  for (size_t i = 0; i < count; i++) {
    uint64_t value = (uint64_t)values[i];
    signs |= value | (value - (uint64_t)low) | ((uint64_t)high - value);
  }
  for (size_t i = 0; signs >> 63 && i < count; i++) {
    if (TP_LIKELY(values[i] >= low && values[i] <= high)) continue;
    return tp_Run_fail_item(run, stream, i / stream->width,
                            "the id %" PRId64 " is outside [%" PRId64 ", %" PRId64 "]", values[i],
                            low, high);
  }
  return true;
}

// ---- Memory ------------------------------------------------------------------------------------

void *tp_Run_reserve(tp_Run *run, const tp_Step *step, tp_Buffer *buffer, uint64_t bytes) {
  if (TP_UNLIKELY(bytes > run->room)) {
    tp_Run_fail_too_large(run, step,
                          longest_record(run, step->input_count ? step->inputs[0] : step));
    return NULL;
  }
  run->room -= bytes;
  if (TP_LIKELY(tp_Buffer_reserve(buffer, (size_t)bytes, 1))) return buffer->data;
  tp_fail_no_memory(&run->error);
  return NULL;
}

static void *own_result(tp_Run *run, const tp_Step *step) {
  size_t item_bytes = step->width * tp_Step_value_size(step);
  if (step->output) return run->outputs[step->output - 1] + run->first * item_bytes;
  tp_Stream *stream = &run->streams[step->index];
  uint64_t bytes = (uint64_t)tp_Run_items(run, step) * step->width * tp_Step_value_size(step);
  return tp_Run_reserve(run, step, &stream->storage, bytes);
}

void *tp_Run_result(tp_Run *run, const tp_Step *step) {
  const tp_Step *owner = step->host ? step->host : step;
  tp_Stream *stream = &run->streams[owner->index];
  if (!stream->data) stream->data = own_result(run, owner);
  uint8_t *data = (uint8_t *)stream->data;
  return step->host && data ? data + step->offset * tp_Step_value_size(step) : data;
}

int32_t *tp_Run_new_splits(tp_Run *run, const tp_Step *step) {
  tp_Buffer *storage = &run->splits_storage[step->rows->index];
  if (!tp_Buffer_reserve(storage, TP_CHUNK_RECORDS + 1, sizeof(int32_t))) {
    tp_fail_no_memory(&run->error);
    return NULL;
  }
  int32_t *splits = storage->data;
  splits[0] = 0;
  run->splits[step->rows->index] = splits;
  return splits;
}

// ---- Chunks ------------------------------------------------------------------------------------

// Most streams were written in place.
static void finish_output(tp_Run *run, size_t index) {
  const tp_Step *step = run->program->outputs[index];
  tp_Type type = run->program->node->outputs[index].type;
  const void *values = run->streams[step->index].data;
  size_t count = run->records * step->width, size = tp_Type_size(type);
  void *out = run->outputs[index] + run->first * step->width * size;
  if (type == TP_INT32) {
    for (size_t i = 0; i < count; i++) ((int32_t *)out)[i] = (int32_t)((const int64_t *)values)[i];
  } else if (type == TP_BOOL) {
    for (size_t i = 0; i < count; i++) ((bool *)out)[i] = ((const int64_t *)values)[i];
  } else if (out != values) {
    memcpy(out, values, count * size);
  }
}

static bool run_steps(tp_Run *run) {
  const tp_Program *program = run->program;
  for (size_t i = 0; i < program->step_count; i++) run->streams[i].data = NULL;
  for (const tp_Step *step = program->steps; step < program->steps + program->step_count; step++) {
    if (TP_UNLIKELY(!step->kind->run(run, step))) return false;
  }
  for (size_t i = 0; i < program->node->output_count; i++) finish_output(run, i);
  return true;
}

static bool run_chunk(tp_Run *run, const tp_Span *records) {
  tp_Batch batch = {.records = records, .count = run->records};
  uint64_t limit = run->room = tp_output_limit(tp_total_size(records, run->records));
  bool ok = tp_Parser_parse(run->parser, &batch, &run->error) && run_steps(run);
  tp_Parser_trim(run->parser);
  if (limit - run->room > KEPT_STREAM_BYTES) release_streams(run);
  return ok;
}

bool tp_Run_records(tp_Run *run, const tp_Span *records, size_t first, size_t end,
                    uint8_t *const *outputs) {
  run->outputs = outputs;
  for (run->first = first; run->first < end; run->first += run->records) {
    run->records = TP_MIN(end - run->first, TP_CHUNK_RECORDS);
    if (run_chunk(run, records + run->first)) continue;
    if (run->error.record >= 0) run->error.record += (int64_t)run->first;
    return false;
  }
  return true;
}
