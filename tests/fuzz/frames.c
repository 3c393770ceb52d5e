// TFRecord framing: any bytes as a file, and then as the records of a file that is cut or changed.
#include "base/cpu.h"
#include "input.h"
#include "records/crc32c.h"
#include "records/tfrecord.h"

#define MOST_RECORDS 8

static tp_Frames read_exact(const uint8_t *data, size_t size, const tp_Span *expected) {
  uint8_t *copy = malloc(size);
  tp_copy(copy, data, size);
  tp_Span records[MOST_RECORDS];
  tp_Frames frames =
      tp_read_frames(copy, size, (tp_FrameRules){true, TP_MAX_RECORD_BYTES}, records, MOST_RECORDS);
  REQUIRE(frames.consumed <= size && frames.count <= MOST_RECORDS);
  for (size_t i = 0; expected && i < frames.count; i++)
    REQUIRE(tp_Span_equals(records[i], expected[i]));
  size_t header = tp_find_frame_header(copy, size);
  REQUIRE(header == size || header + TP_FRAME_HEADER_BYTES <= size);
  REQUIRE(header == 0 || frames.count == 0);
  free(copy);
  return frames;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  read_exact(data, size, NULL);
  for (size_t i = 0; tp_cpu_variant(i); i++) {
    tp_cpu_select(tp_cpu_variant(i)->name);
    REQUIRE(tp_crc32c()(data, size) == tp_crc32c_portable(data, size));
  }
  Input input = {.rest = {data, size}};
  size_t place = take_byte(&input), count = 0, total = 0;
  uint8_t change = take_byte(&input);
  tp_Span records[MOST_RECORDS];
  for (; input.rest.size && count < MOST_RECORDS; total += records[count++].size + TP_FRAME_BYTES) {
    records[count] = take_span(&input);
  }
  uint8_t *file = allocate(&input, total);
  tp_write_frames(records, count, file);
  REQUIRE(read_exact(file, total, records).count == count);
  if (count && change) {
    place = place * total / 256;
    tp_Frames cut = read_exact(file, place, records);
    REQUIRE(!cut.fault && cut.consumed + cut.next_bytes > place);
    file[place] ^= change;
    REQUIRE(read_exact(file, total, records).fault);
  }
  release(&input);
  return 0;
}
