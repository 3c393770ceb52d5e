// The n-grams of one row of tokens, as StringNGrams makes them. The padded row is joined once, and
// each n-gram is a stretch of that text.
#ifndef TP_OPS_NGRAMS_H
#define TP_OPS_NGRAMS_H

#include "ops/op.h"

#define TP_MAX_NGRAM_WIDTHS 64
#define TP_MAX_NGRAM_WIDTH 4096  // and the most padding

typedef struct {
  tp_Span separator, left_pad, right_pad;
  bool preserves_short;
  size_t width_count;
  size_t widths[TP_MAX_NGRAM_WIDTHS];
  size_t pad_width;  // on each side, though an n-gram always has less than its width
} tp_NGrams;

// From StringNGrams's attributes in `node->options`, which the result points into.
bool tp_NGrams_read(tp_NGrams *ngrams, tp_Node *node);

// How many n-grams a row of `count` tokens has, and how much text they need.
uint64_t tp_NGrams_count(const tp_NGrams *ngrams, size_t count);
uint64_t tp_NGrams_text_size(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count);

// Fills that much of `text` and of `out`, and returns the address after the text.
uint8_t *tp_NGrams_write(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count,
                         uint8_t *text, tp_Span *out);

#endif
