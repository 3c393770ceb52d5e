// Einsum, as a batch of matrix products between two transpositions.
#include "ops/numbers.h"
#include "ops/view.h"

// A label is an ASCII character. The dimensions of an ellipsis take the codes below any letter's,
// counted from the last, so that they line up as broadcasting has it.
#define LABELS 128
enum { LEFT, RIGHT, OUTPUT };

typedef struct {
  uint8_t labels[TP_MAX_RANK];
  size_t rank;
} Term;

typedef struct {
  Term terms[3];
  uint8_t users[LABELS];  // a bit for each term that has the label
  int64_t sizes[LABELS];
  int64_t strides[3][LABELS];
} Equation;

// An input's ellipsis covers the dimensions that its letters leave, and the output's the most that
// any input's did.
static bool read_term(tp_Span text, const tp_Tensor *input, size_t *widest, Term *term) {
  const uint8_t *dots = text.size ? memchr(text.data, '.', text.size) : NULL;
  size_t at = dots ? (size_t)(dots - text.data) : text.size, letters = text.size - (dots ? 3 : 0);
  if (dots && (text.size - at < 3 || memcmp(dots, "...", 3))) return false;
  if (letters > (input ? input->rank : TP_MAX_RANK)) return false;
  size_t width = !dots ? 0 : input ? input->rank - letters : *widest;
  term->rank = letters + width;
  if (input ? term->rank != input->rank : term->rank > TP_MAX_RANK || width < *widest) return false;
  *widest = TP_MAX(*widest, width);
  for (size_t d = 0; d < term->rank; d++) {
    bool is_letter = d < at || d >= at + width;
    uint8_t label = is_letter ? text.data[d < at ? d : d - width + 3] : (uint8_t)(at + width - d);
    if (is_letter && (label < 'A' || label >= LABELS)) return false;
    term->labels[d] = label;
  }
  return true;
}

static bool read_terms(tp_Node *node, tp_Span text, Equation *equation) {
  size_t widest = 0;
  for (size_t i = 0; i < node->input_count; i++) {
    const char *end = i + 1 < node->input_count ? "," : "->";
    const uint8_t *found = text.size ? memchr(text.data, *end, text.size) : NULL;
    size_t size = found ? (size_t)(found - text.data) : text.size, taken = size + strlen(end);
    if (taken > text.size || memcmp(found, end, strlen(end)) ||
        !read_term((tp_Span){text.data, size}, &node->inputs[i], &widest, &equation->terms[i])) {
      return false;
    }
    text = (tp_Span){text.data + taken, text.size - taken};
  }
  return read_term(text, NULL, &widest, &equation->terms[OUTPUT]);
}

// A label that a term repeats walks along a diagonal, so its strides add up.
static bool place_term(tp_Node *node, Equation *equation, size_t which, const int64_t *dims) {
  const Term *term = &equation->terms[which];
  tp_View whole;
  tp_View_whole(&whole, dims, term->rank);
  for (size_t d = 0; d < term->rank; d++) {
    uint8_t label = term->labels[d];
    int64_t *size = &equation->sizes[label];
    bool may_broadcast = label < 'A';
    if (!equation->users[label] || (may_broadcast && *size == 1)) *size = dims[d];
    if (dims[d] != *size && !(may_broadcast && dims[d] == 1))
      return tp_Node_fail(node, "dimension %zu of input %zu does not fit the others", d, which);
    equation->users[label] |= (uint8_t)(1 << which);
    equation->strides[which][label] += dims[d] == 1 ? 0 : whole.strides[d];
  }
  return true;
}

static bool read_equation(tp_Node *node, Equation *equation) {
  tp_Value text = {.kind = TP_VALUE_STRING};
  if (node->input_count < 1 || node->input_count > 2)
    return tp_Node_fail(node, "expected one or two inputs");
  if (!tp_Node_option(node, "equation", &text)) return false;
  if (!read_terms(node, text.bytes, equation))
    return tp_Node_fail(node, "the equation is malformed, or does not fit the inputs' ranks");
  for (size_t i = 0; i < node->input_count; i++) {
    int64_t dims[TP_MAX_RANK];
    tp_Tensor_copy_dims(&node->inputs[i], 0, dims);
    if (!tp_Node_expect(node, &node->inputs[i], "each input", node->inputs->type, TP_ANY_RANK) ||
        !place_term(node, equation, i, dims)) {
      return false;
    }
  }
  return tp_Node_expect_numbers(node, node->inputs, "the inputs", false);
}

// Adds to a term's view the labels that exactly these terms have. Returns how much they cover.
static size_t add_labels(const Equation *equation, size_t which, unsigned users, tp_View *view) {
  size_t first = view->rank;
  for (size_t label = 0; label < LABELS; label++) {
    if (equation->users[label] == users)
      tp_View_add(view, equation->sizes[label], equation->strides[which][label]);
  }
  return (size_t)tp_element_count(view->dims + first, view->rank - first);
}

// The bits of the terms that share each kind of label.
enum { INNER = 3, ROWS = 5, COLUMNS = 6, BATCH = 7 };

// An input as [batch, its own, inner], summed over the labels that nothing else has.
static const tp_Number *read_operand(tp_Node *node, const Equation *equation, size_t which) {
  tp_Type type = node->inputs->type;
  tp_View view = {.rank = 0};
  const unsigned kinds[] = {BATCH, which == LEFT ? ROWS : COLUMNS, INNER};
  for (size_t i = 0; i < 3; i++) add_labels(equation, which, kinds[i], &view);
  uint64_t count = tp_element_count(view.dims, view.rank);
  size_t terms = add_labels(equation, which, 1u << which, &view), parts = tp_parts(type);
  if (tp_saturating_multiply(count, TP_MAX(terms, 1)) > INT32_MAX) {
    tp_Node_fail(node, "an input is past the size limit once it is broadcast");
    return NULL;
  }
  tp_Number *numbers = tp_Node_scratch(node, (size_t)count, parts * sizeof *numbers);
  void *packed = tp_Node_scratch(node, (size_t)count * terms, tp_Type_size(type));
  if (!numbers || !packed) return NULL;
  if (which == node->input_count) {  // a lone input is multiplied by 1
    tp_start_totals(type, TP_PRODUCT, numbers, parts);
    return numbers;
  }
  tp_View_read(&view, node->inputs[which].data, tp_Type_size(type), packed);
  if (terms == 1) tp_widen(type, packed, 0, (size_t)count * parts, numbers);
  for (size_t i = 0; terms > 1 && i < count; i++)
    tp_reduce_rows(type, TP_SUM, numbers + i * parts, parts, packed, i * terms, (i + 1) * terms);
  return numbers;
}

static void dot(tp_Type type, const tp_Number *x, const tp_Number *y, size_t count,
                tp_Number *sum) {
  if (tp_is_complex(type)) {
    for (size_t i = 0; i < 2 * count; i += 2) {
      sum[0].real += x[i].real * y[i].real - x[i + 1].real * y[i + 1].real;
      sum[1].real += x[i].real * y[i + 1].real + x[i + 1].real * y[i].real;
    }
  } else if (tp_is_floating(type)) {
    double lanes[4] = {0};  // apart, so that no addition waits for the one before
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
      for (size_t j = 0; j < 4; j++) lanes[j] += x[i + j].real * y[i + j].real;
    }
    for (; i < count; i++) lanes[0] += x[i].real * y[i].real;
    sum->real = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  } else {
    for (size_t i = 0; i < count; i++) sum->bits += x[i].bits * y[i].bits;
  }
}

static bool multiply(tp_Node *node, const Equation *equation, void *out) {
  tp_Type type = node->inputs->type;
  tp_View view = {.rank = 0};
  size_t batch = add_labels(equation, OUTPUT, BATCH, &view), parts = tp_parts(type);
  size_t rows = add_labels(equation, OUTPUT, ROWS, &view);
  size_t columns = add_labels(equation, OUTPUT, COLUMNS, &view), count = batch * rows * columns;
  size_t inner = add_labels(equation, LEFT, INNER, &(tp_View){.rank = 0});
  const tp_Number *left = read_operand(node, equation, LEFT);
  const tp_Number *right = left ? read_operand(node, equation, RIGHT) : NULL;
  tp_Number *sums = right ? tp_Node_scratch(node, count, parts * sizeof *sums) : NULL;
  void *packed = sums ? tp_Node_scratch(node, count, tp_Type_size(type)) : NULL;
  if (!packed) return false;
  for (size_t row = 0; row < batch * rows; row++) {
    const tp_Number *matrix = right + row / rows * columns * inner * parts;
    for (size_t j = 0; j < columns; j++) {
      dot(type, left + row * inner * parts, matrix + j * inner * parts, inner,
          sums + (row * columns + j) * parts);
    }
  }
  tp_narrow(type, sums, count * parts, packed, 0);
  tp_View_write(&view, out, tp_Type_size(type), packed);
  return true;
}

static bool run(tp_Node *node) {
  Equation equation = {.users = {0}};
  if (!read_equation(node, &equation)) return false;
  const Term *term = &equation.terms[OUTPUT];
  int64_t dims[TP_MAX_RANK];
  for (size_t d = 0; d < term->rank; d++) {
    if (!equation.users[term->labels[d]])
      return tp_Node_fail(node, "the output has a label that no input has");
    dims[d] = equation.sizes[term->labels[d]];
  }
  void *out = tp_Node_output(node, 0, node->inputs->type, dims, term->rank);
  size_t count = (size_t)tp_element_count(dims, term->rank);
  if (!out || count == 0) return out;
  memset(out, 0, count * tp_Type_size(node->inputs->type));  // off a diagonal, it stays so
  return place_term(node, &equation, OUTPUT, dims) && multiply(node, &equation, out);
}

const tp_Op tp_op_Einsum = {TP_PLANNED_OP(TP_ANY_COUNT, 1, run)};
