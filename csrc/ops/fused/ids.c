// Steps that turn values into ids: hashes, vocabularies, buckets and crosses.
#include "ops/fingerprint.h"
#include "ops/fused/run.h"
#include "ops/table.h"

// With more boundaries than this, halving beats comparing with each.
#define MOST_COMPARED_BOUNDARIES 32

static bool compile_check(tp_Program *program, tp_Step *step) {
  (void)program;
  int64_t low = step->arguments[0].number, high = step->arguments[1].number;
  if (0 <= low && low <= high) step->id_limit = (uint64_t)high + 1;
  return true;
}

static bool run_check(tp_Run *run, const tp_Step *step) {
  int64_t low = step->arguments[0].number, high = step->arguments[1].number;
  return tp_Run_check_range(run, step->inputs[0], low, high) &&
         tp_Run_alias(run, step, tp_Run_input(run, step, 0));
}

// ---- Hashes ------------------------------------------------------------------------------------

// With no buckets a hash keeps all of its bits, as a cross needs.
typedef struct {
  uint64_t count;
  uint64_t reciprocal;  // times 2^64, rounded down
} Buckets;

static bool compile_hash(tp_Program *program, tp_Step *step) {
  uint64_t count = (uint64_t)step->arguments[0].number;
  Buckets *buckets = tp_Program_allocate(program, 1, sizeof *buckets);
  if (buckets) *buckets = (Buckets){count, count ? UINT64_MAX / count : 0};
  step->id_limit = count <= INT64_MAX ? count : 0;
  return (step->state = buckets);
}

// A multiplication finds the quotient, or one less, several times faster than a division.
TP_INLINE uint64_t remainder_of(uint64_t hash, Buckets buckets) {
#ifdef __SIZEOF_INT128__
  uint64_t rest = hash - (uint64_t)((__uint128_t)hash * buckets.reciprocal >> 64) * buckets.count;
  return rest - (buckets.count & -(uint64_t)(rest >= buckets.count));
#else
  return hash % buckets.count;
#endif
}

static bool put_in_buckets(const tp_Run *run, const tp_Step *step, uint64_t *hashes) {
  Buckets buckets = *(const Buckets *)step->state;
  for (size_t i = 0, end = buckets.count ? tp_Run_values(run, step) : 0; i < end; i++) {
    hashes[i] = remainder_of(hashes[i], buckets);
  }
  return true;
}

static bool run_hash(tp_Run *run, const tp_Step *step) {
  uint64_t *out = tp_Run_result(run, step);
  if (!out) return false;
  tp_fingerprint_all(tp_Run_input(run, step, 0), tp_Run_values(run, step), out);
  return put_in_buckets(run, step, out);
}

static bool run_strong_hash(tp_Run *run, const tp_Step *step) {
  const tp_Span *strings = tp_Run_input(run, step, 0);
  uint64_t key[2] = {(uint64_t)step->arguments[1].number, (uint64_t)step->arguments[2].number};
  uint64_t *out = tp_Run_result(run, step);
  for (size_t i = 0, end = out ? tp_Run_values(run, step) : 0; i < end; i++) {
    out[i] = tp_strong_hash(key, strings[i]);
  }
  return out && put_in_buckets(run, step, out);
}

// ---- Vocabularies ------------------------------------------------------------------------------

static bool compile_lookup(tp_Program *program, tp_Step *step) {
  const tp_Tensor *keys = step->arguments[0].tensor, *values = step->arguments[1].tensor;
  step->type = step->arguments[2].constants.type;
  if (keys->type != step->inputs[0]->type || keys->type == TP_FLOAT32 ||
      values->type != step->type || keys->count != values->count) {
    return tp_Program_refuse(program, step, "has keys and values that do not fit it");
  }
  const void **known = &program->tables[keys - program->node->inputs];
  if (!*known) {
    tp_Table *table = tp_Program_allocate(program, 1, sizeof *table);
    if (!table || !tp_Table_build(table, keys->type, keys->data, keys->count, &program->arena)) {
      return tp_fail_no_memory(&program->node->error);
    }
    *known = table;
  }
  step->state = *known;
  return tp_Program_expect_value(program, step, 2);
}

// Chooses by arithmetic, as a branch on whether a word is known would often miss.
TP_INLINE void copy_found(const tp_Step *step, const int32_t *positions, size_t count, void *out,
                          size_t size) {
  uintptr_t values = (uintptr_t)step->arguments[1].tensor->data;
  uintptr_t fallback = (uintptr_t)step->arguments[2].constants.data;
  for (size_t i = 0; i < count; i++) {
    const void *from =
        tp_choose(positions[i] != TP_ABSENT, values + (size_t)positions[i] * size, fallback);
    tp_copy_element(out, i, from, 0, size);
  }
}

static bool run_lookup(tp_Run *run, const tp_Step *step) {
  size_t count = tp_Run_values(run, step);
  void *out = tp_Run_result(run, step);
  int32_t *positions =
      out ? tp_Run_reserve(run, step, &run->scratch, count * sizeof(int32_t)) : NULL;
  if (!positions) return false;
  tp_Table_find_all(step->state, step->inputs[0]->type, tp_Run_input(run, step, 0), count,
                    positions);
  TP_WITH_VALUE_SIZE(step, copy_found, step, positions, count, out);
  return true;
}

// ---- Buckets -----------------------------------------------------------------------------------

static bool compile_buckets(tp_Program *program, tp_Step *step) {
  return step->arguments[0].constants.type == TP_FLOAT32 ||
         tp_Program_refuse(program, step, "needs boundaries that are floats");
}

// A NaN is past every boundary, as it is for std::upper_bound.
TP_INLINE size_t boundaries_passed(const float *boundaries, size_t count, float value) {
  size_t first = 0;
  for (; count > 1; count -= count / 2) {
    first += value < boundaries[first + count / 2] ? 0 : count / 2;
  }
  return first + !(value < boundaries[first]);
}

static bool run_buckets(tp_Run *run, const tp_Step *step) {
  const float *values = tp_Run_input(run, step, 0);
  tp_Constants boundaries = step->arguments[0].constants;
  size_t done = 0, count = tp_Run_values(run, step);
  int64_t *out = tp_Run_result(run, step);
  if (!out) return false;
  for (; boundaries.count <= MOST_COMPARED_BOUNDARIES && done + 8 <= count; done += 8) {
    int32_t passed[8] = {0};  // eight values at a time become vector code
    for (size_t i = 0; i < boundaries.count; i++) {
      float boundary = ((const float *)boundaries.data)[i];
      for (size_t j = 0; j < 8; j++) passed[j] += !(values[done + j] < boundary);
    }
    for (size_t j = 0; j < 8; j++) out[done + j] = passed[j];
  }
  for (; done < count; done++)
    out[done] = (int64_t)boundaries_passed(boundaries.data, boundaries.count, values[done]);
  return true;
}

// ---- Crosses -----------------------------------------------------------------------------------

static bool compile_cross(tp_Program *program, tp_Step *step) {
  uint64_t length = 1;
  for (size_t i = 0; i < step->input_count; i++) {
    length = tp_saturating_multiply(length, step->inputs[i]->rows->length);
  }
  step->rows =
      length ? tp_Program_even_rows(program, (int64_t)length) : tp_Program_new_rows(program);
  return step->rows && compile_hash(program, step);
}

static bool count_combinations(tp_Run *run, const tp_Step *step) {
  int32_t *splits = tp_Run_new_splits(run, step);
  for (size_t record = 0; splits && record < run->records; record++) {
    uint64_t count = 1;
    for (size_t i = 0; i < step->input_count; i++) {
      const int32_t *ends = tp_Run_splits(run, step->inputs[i]) + record;
      count = tp_saturating_multiply(count, (uint64_t)(ends[1] - ends[0]));
    }
    if (count > (uint64_t)(INT32_MAX - splits[record])) {
      return tp_Run_fail_too_large(run, step, record);
    }
    splits[record + 1] = splits[record] + (int32_t)count;
  }
  return splits;
}

// Grows the hashes of a record's combinations by one column at a time. It works from the back, so
// that each is read before its place is needed.
static void hash_combinations(const tp_Run *run, const tp_Step *step, size_t record,
                              uint64_t *out) {
  out[0] = (uint64_t)step->arguments[1].number;
  for (size_t i = 0, count = 1; i < step->input_count; i++) {
    const int32_t *ends = tp_Run_splits(run, step->inputs[i]) + record;
    const uint64_t *values = (const uint64_t *)tp_Run_input(run, step, i) + ends[0];
    size_t length = (size_t)(ends[1] - ends[0]);
    for (size_t from = count; from-- > 0;) {
      uint64_t hash = out[from];
      for (size_t j = 0; j < length; j++)
        out[from * length + j] = tp_fingerprint_join(hash, values[j]);
    }
    count *= length;
  }
}

// Where no record has more than one combination, those that have one are hashed column by column.
static bool hash_lone_combinations(tp_Run *run, const tp_Step *step, uint64_t *out) {
  const int32_t *splits = tp_Run_splits(run, step);
  size_t count = tp_Run_items(run, step);
  uint64_t *column = tp_Run_reserve(run, step, &run->scratch, count * sizeof *column);
  if (!column) return false;
  for (size_t i = 0; i < count; i++) out[i] = (uint64_t)step->arguments[1].number;
  for (size_t i = 0; i < step->input_count; i++) {
    const int32_t *starts = tp_Run_splits(run, step->inputs[i]);
    const uint64_t *values = tp_Run_input(run, step, i);
    // What a record with no combination writes, a later one writes over.
    for (size_t record = 0; (size_t)splits[record] < count; record++) {
      column[splits[record]] = values[starts[record]];
    }
    tp_fingerprint_join_all(out, column, count);
  }
  return true;
}

static bool run_cross(tp_Run *run, const tp_Step *step) {
  if (!step->rows->length && !count_combinations(run, step)) return false;
  const int32_t *splits = tp_Run_splits(run, step);
  uint64_t *out = tp_Run_result(run, step);
  if (!out) return false;
  if (tp_Run_has_lone_items(run, step)) {
    return hash_lone_combinations(run, step, out) && put_in_buckets(run, step, out);
  }
  for (size_t i = 0; i < run->records; i++) {
    if (splits[i + 1] > splits[i]) hash_combinations(run, step, i, out + splits[i]);
  }
  return put_in_buckets(run, step, out);
}

const tp_StepKind tp_id_steps[] = {
    {"check", "inn", TP_INT64, 0, compile_check, run_check},
    {"hash", "sn", TP_INT64, 0, compile_hash, run_hash},
    {"strong_hash", "snnn", TP_INT64, 0, compile_hash, run_strong_hash},
    {"lookup", "xTTv", TP_NO_TYPE, 0, compile_lookup, run_lookup},
    {"buckets", "fv", TP_INT64, 0, compile_buckets, run_buckets},
    {"cross", "nni*", TP_INT64, TP_STEP_SCALAR, compile_cross, run_cross},
    {0},
};
