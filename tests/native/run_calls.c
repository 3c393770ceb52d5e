// Runs the core on calls from standard input, for tests on machines that have no Python. Numbers
// are 64-bit words, and a span is its size and its bytes. tests/support/native.py is the other end.
//   run_calls VARIANT GAP
// Each record ends GAP bytes before an unmapped page, which sets its alignment and traps overreads.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "records/crc32c.h"

static tp_Arena arena;

static uint64_t read_word(void) {
  uint64_t word;
  if (fread(&word, sizeof word, 1, stdin) != 1) exit(feof(stdin) ? 0 : 1);
  return word;
}

static tp_Span read_into(uint8_t *data, size_t size) {
  if (fread(data, 1, size, stdin) != size) exit(1);
  return (tp_Span){data, size};
}

static tp_Span read_span(void) {
  size_t size = (size_t)read_word();
  return read_into(tp_Arena_allocate(&arena, size, 1), size);
}

static const tp_Span *read_spans(size_t count) {
  tp_Span *spans = tp_Arena_allocate(&arena, count, sizeof *spans);
  for (size_t i = 0; i < count; i++) spans[i] = read_span();
  return spans;
}

static tp_Span read_guarded_record(size_t gap) {
  size_t size = (size_t)read_word(), page = (size_t)sysconf(_SC_PAGESIZE);
  size_t room = (size + gap + page) / page * page;
  uint8_t *start =
      mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED || mprotect(start + room, page, PROT_NONE) != 0) exit(1);
  return read_into(start + room - gap - size, size);
}

static void read_feature(tp_Feature *feature) {
  feature->key = read_span();
  feature->type = (tp_Type)read_word();
  feature->layout = (tp_Layout)read_word();
  feature->in_feature_list = read_word();
  feature->allow_missing = read_word();
  feature->already_sorted = read_word();
  feature->splits_type = (tp_Type)read_word();
  tp_Span shape = read_span();
  feature->rank = shape.size / 8;
  feature->shape = (const void *)shape.data;
  feature->default_count = (size_t)read_word();
  feature->defaults = feature->type == TP_STRING ? (const void *)read_spans(feature->default_count)
                                                 : read_span().data;
  feature->partition_count = (size_t)read_word();
  tp_Partition *partitions =
      tp_Arena_allocate(&arena, feature->partition_count, sizeof *partitions);
  for (size_t i = 0; i < feature->partition_count; i++) {
    partitions[i].kind = (tp_PartitionKind)read_word();
    partitions[i].key = read_span();
    partitions[i].length = (int64_t)read_word();
  }
  feature->partitions = partitions;
  feature->index_keys = read_spans((size_t)read_word());
}

static void write_word(uint64_t word) { fwrite(&word, sizeof word, 1, stdout); }

static void write_span(const void *data, size_t size) {
  write_word(size);
  if (size) fwrite(data, 1, size, stdout);
}

static void write_output(const tp_Output *output) {
  write_word(output->type);
  write_span(output->dims, 8 * output->rank);
  if (output->type != TP_STRING)
    write_span(output->data, output->count * tp_Type_size(output->type));
  for (size_t i = 0; output->type == TP_STRING && i < output->count; i++) {
    write_span(((const tp_Span *)output->data)[i].data, ((const tp_Span *)output->data)[i].size);
  }
}

// Writes each record's checksum, and the status. After a success follow each feature's outputs.
static void run_call(size_t gap) {
  tp_Message message = (tp_Message)read_word();
  size_t count = (size_t)read_word();
  tp_Feature *features = tp_Arena_allocate(&arena, count, sizeof *features);
  for (size_t i = 0; i < count; i++) read_feature(&features[i]);
  tp_Batch batch = {.threads = 2};
  batch.single = read_word();
  batch.count = (size_t)read_word();
  tp_Span *records = tp_Arena_allocate(&arena, batch.count, sizeof *records);
  for (size_t i = 0; i < batch.count; i++) {
    records[i] = read_guarded_record(gap);
    write_word(tp_crc32c()(records[i].data, records[i].size));
  }
  batch.records = records;

  tp_Error error = {0};
  tp_Plan *plan = tp_Plan_new(message, features, count, &error);
  tp_Parser *parser = plan ? tp_Parser_new(plan) : NULL;
  bool ok = parser && tp_Parser_parse(parser, &batch, &error);
  write_word(error.status);
  for (size_t i = 0; ok && i < count; i++) {
    size_t first = tp_Plan_first_output(plan, i), end = tp_Plan_first_output(plan, i + 1);
    write_word(end - first);
    while (first < end) write_output(&tp_Parser_outputs(parser)[first++]);
  }
  tp_Parser_free(parser);
  tp_Plan_free(plan);
  tp_Arena_clear(&arena);
}

int main(int count, char **arguments) {
  if (count != 3 || !tp_cpu_select(arguments[1])) return 2;
  for (;;) run_call((size_t)atoi(arguments[2]));
}
