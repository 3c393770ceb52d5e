// Steps that make or cut strings.
#include "ops/text.h"

#include "base/strings.h"
#include "ops/fused/run.h"
#include "ops/ngrams.h"
#include "ops/pattern.h"

#define TOKENS_AT_A_TIME 256

static tp_Buffer *empty_text(tp_Run *run, const tp_Step *step) {
  tp_Buffer *text = &run->streams[step->index].text;
  text->count = 0;
  return text;
}

static bool run_decimal(tp_Run *run, const tp_Step *step) {
  const int64_t *numbers = tp_Run_input(run, step, 0);
  size_t count = tp_Run_values(run, step);
  tp_Span *out = tp_Run_result(run, step);
  uint64_t room = (uint64_t)count * TP_MAX_DECIMAL_BYTES;
  uint8_t *text = out ? tp_Run_reserve(run, step, empty_text(run, step), room) : NULL;
  for (size_t i = 0; text && i < count; text += out[i++].size) {
    out[i] = (tp_Span){text, tp_format_int64(numbers[i], text)};
  }
  return text;
}

static bool run_lower(tp_Run *run, const tp_Step *step) {
  const tp_Span *strings = tp_Run_input(run, step, 0);
  size_t count = tp_Run_values(run, step);
  tp_Span *out = tp_Run_result(run, step);
  uint64_t room = tp_total_size(strings, count);
  uint8_t *text = out ? tp_Run_reserve(run, step, empty_text(run, step), room) : NULL;
  for (size_t i = 0; text && i < count; text += strings[i++].size) {
    tp_lower_ascii(strings[i], text);
    out[i] = (tp_Span){text, strings[i].size};
  }
  return text;
}

static bool run_strip(tp_Run *run, const tp_Step *step) {
  const tp_Span *strings = tp_Run_input(run, step, 0);
  tp_Span *out = tp_Run_result(run, step);
  for (size_t i = 0, end = out ? tp_Run_values(run, step) : 0; i < end; i++) {
    out[i] = tp_strip(strings[i]);
  }
  return out;
}

static bool compile_replace(tp_Program *program, tp_Step *step) {
  const tp_Argument *arguments = step->arguments;
  tp_Replacer *replacer = tp_Program_allocate(program, 1, sizeof *replacer);
  step->state = replacer;
  return replacer && (tp_Replacer_compile(replacer, arguments[0].text, arguments[1].text,
                                          arguments[2].number) ||
                      tp_Program_refuse(program, step, "has a pattern that needs a regex engine"));
}

// For strings whose sizes alone were noted, while their text could still move.
static bool link_text(tp_Run *run, const tp_Step *step, tp_Span *strings) {
  tp_Buffer *text = &run->streams[step->index].text;
  if (!tp_Run_reserve(run, step, text, 0)) return false;
  run->room -= text->count;
  const uint8_t *at = text->data;
  for (size_t i = 0, end = tp_Run_values(run, step); i < end; at += strings[i++].size) {
    strings[i].data = at;
  }
  return true;
}

static bool run_replace(tp_Run *run, const tp_Step *step) {
  const tp_Span *strings = tp_Run_input(run, step, 0);
  tp_Buffer *text = empty_text(run, step);
  tp_Span *out = tp_Run_result(run, step);
  if (!out) return false;
  for (size_t i = 0, end = tp_Run_values(run, step); i < end; i++) {
    size_t start = text->count;
    if (!tp_Replacer_apply(step->state, strings[i], text)) return tp_fail_no_memory(&run->error);
    if (text->count > run->room) {
      return tp_Run_fail_item(run, step, i / step->width, "the new text is past the size limit");
    }
    out[i].size = text->count - start;
  }
  return link_text(run, step, out);
}

static bool compile_split(tp_Program *program, tp_Step *step) {
  return (step->rows = tp_Program_new_rows(program));
}

// `tokens` counts in bytes, as all of a stream's storage does.
static bool append_tokens(tp_Run *run, const tp_Step *step, size_t record, tp_Span text,
                          tp_Buffer *tokens) {
  tp_Splitter splitter = tp_Splitter_over(text, step->arguments[0].text, step->arguments[1].number);
  for (size_t read = TOKENS_AT_A_TIME; read == TOKENS_AT_A_TIME;) {
    if (!tp_Buffer_reserve(tokens, TOKENS_AT_A_TIME * sizeof(tp_Span), 1)) {
      return tp_fail_no_memory(&run->error);
    }
    read = tp_Splitter_read(&splitter, tp_Buffer_end(tokens, 1), TOKENS_AT_A_TIME);
    tokens->count += read * sizeof(tp_Span);
    if (tokens->count > TP_MIN(run->room, (uint64_t)INT32_MAX * sizeof(tp_Span))) {
      return tp_Run_fail_too_large(run, step, record);
    }
  }
  return true;
}

static bool run_split(tp_Run *run, const tp_Step *step) {
  const int32_t *before = tp_Run_splits(run, step->inputs[0]);
  const tp_Span *strings = tp_Run_input(run, step, 0);
  tp_Buffer *tokens = &run->streams[step->index].storage;
  int32_t *splits = tp_Run_new_splits(run, step);
  tokens->count = 0;
  if (!splits || !tp_Run_reserve(run, step, tokens, 0)) return false;
  for (size_t record = 0; record < run->records; record++) {
    for (int32_t i = before[record]; i < before[record + 1]; i++) {
      if (!append_tokens(run, step, record, strings[i], tokens)) return false;
    }
    splits[record + 1] = (int32_t)(tokens->count / sizeof(tp_Span));
  }
  run->room -= tokens->count;
  return tp_Run_alias(run, step, tokens->data);
}

static bool run_join(tp_Run *run, const tp_Step *step) {
  tp_Span separator = step->arguments[0].text, *out = tp_Run_result(run, step);
  size_t count = tp_Run_values(run, step);
  uint64_t room = (uint64_t)count * (step->input_count - 1) * separator.size;
  for (size_t i = 0; i < step->input_count; i++)
    room += tp_total_size(tp_Run_input(run, step, i), count);
  uint8_t *text = out ? tp_Run_reserve(run, step, empty_text(run, step), room) : NULL;
  for (size_t at = 0; text && at < count; at++) {
    out[at].data = text;
    for (size_t i = 0; i < 2 * step->input_count - 1; i++) {
      tp_Span piece = i % 2 ? separator : ((const tp_Span *)tp_Run_input(run, step, i / 2))[at];
      tp_copy(text, piece.data, piece.size);
      text += piece.size;
    }
    out[at].size = (size_t)(text - out[at].data);
  }
  return text;
}

// The argument holds StringNGrams's own attributes.
static bool compile_ngrams(tp_Program *program, tp_Step *step) {
  tp_NGrams *ngrams = tp_Program_allocate(program, 1, sizeof *ngrams);
  tp_Node attributes = {.options = *step->arguments[0].map};
  if (!(step->state = ngrams)) return false;
  if (tp_NGrams_read(ngrams, &attributes)) return compile_split(program, step);
  program->node->error = attributes.error;
  return false;
}

static bool run_ngrams(tp_Run *run, const tp_Step *step) {
  const int32_t *before = tp_Run_splits(run, step->inputs[0]);
  const tp_Span *tokens = tp_Run_input(run, step, 0);
  int32_t *splits = tp_Run_new_splits(run, step);
  uint64_t room = 0;
  for (size_t i = 0; splits && i < run->records; i++) {
    size_t length = (size_t)(before[i + 1] - before[i]);
    uint64_t count = tp_NGrams_count(step->state, length);
    if (count > (uint64_t)(INT32_MAX - splits[i])) return tp_Run_fail_too_large(run, step, i);
    splits[i + 1] = splits[i] + (int32_t)count;
    room += tp_NGrams_text_size(step->state, tokens + before[i], length);
  }
  tp_Span *out = splits ? tp_Run_result(run, step) : NULL;
  uint8_t *text = out ? tp_Run_reserve(run, step, empty_text(run, step), room) : NULL;
  for (size_t i = 0; text && i < run->records; i++) {
    text = tp_NGrams_write(step->state, tokens + before[i], (size_t)(before[i + 1] - before[i]),
                           text, out + splits[i]);
  }
  return text;
}

const tp_StepKind tp_text_steps[] = {
    {"decimal", "i", TP_STRING, TP_STEP_NEW_TEXT, NULL, run_decimal},
    {"lower", "s", TP_STRING, TP_STEP_NEW_TEXT, NULL, run_lower},
    {"strip", "s", TP_STRING, 0, NULL, run_strip},
    {"replace", "sbbn", TP_STRING, TP_STEP_NEW_TEXT, compile_replace, run_replace},
    {"split", "sbn", TP_STRING, TP_STEP_SCALAR, compile_split, run_split},
    {"join", "bs*", TP_STRING, TP_STEP_MAPS | TP_STEP_NEW_TEXT, NULL, run_join},
    {"ngrams", "sm", TP_STRING, TP_STEP_SCALAR | TP_STEP_NEW_TEXT, compile_ngrams, run_ngrams},
    {0},
};
