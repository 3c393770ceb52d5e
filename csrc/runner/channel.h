// The runner's messages. Each is a kind, a size and that many bytes. Numbers are little-endian
// 64-bit words or doubles, and a blob is a size and its bytes. harness/channel.py is the other end.
#ifndef TP_RUNNER_CHANNEL_H
#define TP_RUNNER_CHANNEL_H

#include <stdio.h>

#include "base/memory.h"

// The part of a request that is still to be read.
typedef tp_Span Request;

// Prints a line on standard error, and exits. For all that leaves no way to go on.
_Noreturn TP_PRINTF(1) void die(const char *format, ...);

// Reads the next request into `storage`. Returns false at the end of the input.
bool receive(tp_Buffer *storage, uint64_t *kind, Request *request);
uint64_t take_word(Request *request);
tp_Span take_blob(Request *request);

void put_word(tp_Buffer *reply, uint64_t word);
void put_double(tp_Buffer *reply, double value);
void put_blob(tp_Buffer *reply, tp_Span blob);
// Leaves the reply empty.
void send_reply(FILE *output, uint64_t kind, tp_Buffer *reply);

#endif
