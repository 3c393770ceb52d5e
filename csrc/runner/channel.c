#include "runner/channel.h"

#include <stdarg.h>
#include <stdlib.h>

#define READ_STEP_BYTES (1024 * 1024)

void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("tflite-parse-runner: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  exit(2);
}

bool receive(tp_Buffer *storage, uint64_t *kind, Request *request) {
  uint64_t header[2];
  size_t found = fread(header, 1, sizeof header, stdin);
  if (found == 0) return false;
  if (found < sizeof header) die("a request is cut short");
  storage->count = 0;
  // In steps, so that a wrong size takes no more memory than the bytes that really come.
  for (uint64_t left = header[1]; left > 0; left -= found) {
    found = (size_t)TP_MIN(left, READ_STEP_BYTES);
    void *to = tp_Buffer_extend(storage, found, 1);
    if (!to) die("out of memory");
    if (fread(to, 1, found, stdin) != found) die("a request is cut short");
  }
  *kind = header[0];
  *request = (Request){storage->data, storage->count};
  return true;
}

static tp_Span take(Request *request, uint64_t size) {
  if (size > request->size) die("a request is malformed");
  tp_Span taken = {request->data, (size_t)size};
  *request = (Request){request->data + taken.size, request->size - taken.size};
  return taken;
}

uint64_t take_word(Request *request) { return tp_load64(take(request, 8).data); }
tp_Span take_blob(Request *request) { return take(request, take_word(request)); }

static void put(tp_Buffer *reply, const void *data, size_t size) {
  if (size && !tp_Buffer_append(reply, data, size, 1)) die("out of memory");
}

void put_word(tp_Buffer *reply, uint64_t word) { put(reply, &word, sizeof word); }
void put_double(tp_Buffer *reply, double value) { put(reply, &value, sizeof value); }

void put_blob(tp_Buffer *reply, tp_Span blob) {
  put_word(reply, blob.size);
  put(reply, blob.data, blob.size);
}

void send_reply(FILE *output, uint64_t kind, tp_Buffer *reply) {
  uint64_t header[2] = {kind, reply->count};
  fwrite(header, 1, sizeof header, output);
  if (reply->count) fwrite(reply->data, 1, reply->count, output);
  if (fflush(output) != 0 || ferror(output)) die("the host has gone");
  reply->count = 0;
}
