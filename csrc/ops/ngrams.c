#include "ops/ngrams.h"

#include "base/strings.h"
#include "ops/string_op.h"

bool tp_NGrams_read(tp_NGrams *ngrams, tp_Node *node) {
  tp_Value widths;
  int64_t pad_width = 0;
  *ngrams = (tp_NGrams){0};
  if (!tp_Node_string_option(node, "separator", &ngrams->separator) ||
      !tp_Node_string_option(node, "left_pad", &ngrams->left_pad) ||
      !tp_Node_string_option(node, "right_pad", &ngrams->right_pad) ||
      !tp_Node_bool_option(node, "preserve_short_sequences", &ngrams->preserves_short) ||
      !tp_Node_int_option(node, "pad_width", &pad_width) ||
      !tp_Node_list_option(node, "ngram_widths", TP_VALUE_INT, &widths)) {
    return false;
  }
  if (widths.count > TP_MAX_NGRAM_WIDTHS || pad_width > TP_MAX_NGRAM_WIDTH) {
    return tp_Node_fail(node, "the limits are %d ngram_widths and a pad_width of %d",
                        TP_MAX_NGRAM_WIDTHS, TP_MAX_NGRAM_WIDTH);
  }
  if (pad_width < 0 && ngrams->preserves_short && !widths.count) {
    return tp_Node_fail(node, "a negative pad_width needs ngram_widths");
  }
  ngrams->pad_width = (size_t)TP_MAX(pad_width, 0);
  for (; ngrams->width_count < widths.count; ngrams->width_count++) {
    int64_t width = widths.items[ngrams->width_count].integer;
    if (width < 1 || width > TP_MAX_NGRAM_WIDTH) {
      return tp_Node_fail(node, "ngram_widths must be from 1 to %d", TP_MAX_NGRAM_WIDTH);
    }
    ngrams->widths[ngrams->width_count] = (size_t)width;
    if (pad_width < 0) ngrams->pad_width = TP_MAX(ngrams->pad_width, (size_t)width - 1);
  }
  return true;
}

static size_t count_of_width(const tp_NGrams *ngrams, size_t count, size_t width) {
  size_t length = count + 2 * TP_MIN(ngrams->pad_width, width - 1);
  return length < width ? 0 : length - width + 1;
}

uint64_t tp_NGrams_count(const tp_NGrams *ngrams, size_t count) {
  uint64_t total = 0;
  for (size_t i = 0; i < ngrams->width_count; i++) {
    total += count_of_width(ngrams, count, ngrams->widths[i]);
  }
  return total ? total : ngrams->preserves_short && count;
}

uint64_t tp_NGrams_text_size(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count) {
  uint64_t pads = ngrams->pad_width;
  return tp_total_size(tokens, count) + pads * ngrams->left_pad.size +
         pads * ngrams->right_pad.size + (count + 2 * pads) * ngrams->separator.size;
}

// Item `at` of the padded row.
TP_INLINE tp_Span item(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count, size_t at) {
  if (at < ngrams->pad_width) return ngrams->left_pad;
  return at - ngrams->pad_width < count ? tokens[at - ngrams->pad_width] : ngrams->right_pad;
}

// Slides a window of `width` items over the row's text, and returns the address after the n-grams.
static tp_Span *slide(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count,
                      const uint8_t *text, size_t width, tp_Span *out) {
  size_t total = count_of_width(ngrams, count, width), gap = ngrams->separator.size;
  size_t first = ngrams->pad_width - TP_MIN(ngrams->pad_width, width - 1), next = first;
  const uint8_t *start = text + first * (ngrams->left_pad.size + gap), *end = start;
  for (size_t i = first; i < first + total; i++) {
    while (next < i + width) end += item(ngrams, tokens, count, next++).size + gap;
    *out++ = (tp_Span){start, (size_t)(end - start) - gap};
    start += item(ngrams, tokens, count, i).size + gap;
  }
  return out;
}

uint8_t *tp_NGrams_write(const tp_NGrams *ngrams, const tp_Span *tokens, size_t count,
                         uint8_t *text, tp_Span *out) {
  uint8_t *end = text;
  for (size_t i = 0; i < count + 2 * ngrams->pad_width; i++) {
    end = tp_put_text(tp_put_text(end, item(ngrams, tokens, count, i)), ngrams->separator);
  }
  tp_Span *next = out;
  for (size_t i = 0; i < ngrams->width_count; i++) {
    next = slide(ngrams, tokens, count, text, ngrams->widths[i], next);
  }
  if (next == out && ngrams->preserves_short && count) {
    *out = (tp_Span){text, (size_t)(end - text) - ngrams->separator.size};
  }
  return end;
}
