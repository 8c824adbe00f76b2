/* Cuts a tile into batches for the machine of batch_machine.h. A full batch of neighbouring elements is read
 * and written where it lies. Any other goes through the slots. */
#include "formula/batch.h"

#include <math.h>
#include <teff/kernel.h>

#ifndef TEFF_DEVICE_PASS
#include "formula/batch_calls.h"

typedef struct {
  const batch_plan *plan;
  double *slots, *spare;
  int view_count, view_slots[TEFF_FORMULA_MAX_VARIABLES]; /* of the variables that change along a row */
  const double *contents[TEFF_FORMULA_SLOTS_];            /* of each slot */
} batch;

/* These keep the accumulator in registers, but would take a minute to compile under a sanitizer. */
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define UNROLLED _Pragma("GCC unroll 1")
#define INLINED static __attribute__((noinline))
#else
#define UNROLLED _Pragma("GCC unroll 16")
#define INLINED TEFF_INLINE_
#endif

enum { SHORT_ROW = 8, LONGEST_RUN = 1 << 20 };

/* Some rows of a view, or a part of one. */
typedef struct {
  double *first;
  teff_index stride, pitch;
} patch;

typedef struct {
  teff_point_ start;
  int rank, inner, outer, rows, length;
} placed_rectangle;

TEFF_INLINE_ const packed_span *span_of(const formula_arguments *given, int rank, int variable) {
  return (const packed_span *)((const char *)given + place_of_span(rank, variable));
}

TEFF_INLINE_ patch patch_of(const packed_span *span, const placed_rectangle *area) {
  const teff_index *strides = span->axes + area->rank;
  teff_index offset = span->shift;
  for (int axis = 0; axis < area->rank; axis++) offset += area->start.at_[axis] * strides[axis];
  return (patch){(double *)span->data + offset, strides[area->inner], strides[area->outer]};
}

TEFF_INLINE_ bool has_whole_batches(patch place, const placed_rectangle *area, int size) {
  return area->length >= size && place.stride == 1;
}

TEFF_INLINE_ void copy_patch(patch to, patch from, const placed_rectangle *area) {
  if (area->length < SHORT_ROW) {
    for (int k = 0; k < area->length; k++)
      _Pragma("GCC unroll 4") for (int row = 0; row < area->rows; row++)
          to.first[row * to.pitch + k * to.stride] = from.first[row * from.pitch + k * from.stride];
    return;
  }
  for (int row = 0; row < area->rows; row++) {
    double *restrict target = to.first + row * to.pitch;
    const double *restrict source = from.first + row * from.pitch;
    if (to.stride == 1 && from.stride == 1)
      for (int k = 0; k < area->length; k++) target[k] = source[k];
    else if (to.stride == 1 && from.stride == 0)
      for (int k = 0; k < area->length; k++) target[k] = *source;
    else
      for (int k = 0; k < area->length; k++) target[k * to.stride] = source[k * from.stride];
  }
}

/* The lanes that are left over repeat a real value, since a stray subnormal number would be slow. */
TEFF_INLINE_ const double *gather(patch from, const placed_rectangle *area, int size, double *slot) {
  if (has_whole_batches(from, area, size)) return from.first;
  if (area->rows * area->length < size)
    for (int k = 0; k < size; k++) slot[k] = *from.first;
  copy_patch((patch){slot, 1, area->length}, from, area);
  return slot;
}

static __attribute__((noinline)) double evaluate_part(const schedule *part, const double *values, int count) {
  return teff_run_steps_(part->steps, part->count, values, count);
}

TEFF_INLINE_ void fill_slot(const batch *part, int slot, int size, double value) {
  for (int k = 0; k < size; k++) part->slots[slot * size + k] = value;
}

/* Fills the slots whose values are the same throughout a row. */
TEFF_INLINE_ void fill_fixed_slots(const formula_arguments *given, const batch *part,
                                   const placed_rectangle *area, int size) {
  const batch_plan *plan = part->plan;
  const int variables = given->values.variables;
  double fixed[TEFF_FORMULA_MAX_VARIABLES];
  for (int slot = 0; slot < variables; slot++) {
    const source_kind source = source_of(given->values.sources, slot);
    const packed_span *span = span_of(given, area->rank, slot);
    fixed[slot] = source == FROM_SCALAR          ? *(const double *)span->data
                  : plan->key.by_row >> slot & 1 ? *patch_of(span, area).first
                                                 : given->values.numbers[slot];
    if (!varies(plan->key, slot) && plan->body.read >> slot & 1) fill_slot(part, slot, size, fixed[slot]);
  }
  for (int k = 0; k < plan->hoisted_count; k++)
    fill_slot(part, variables + k, size, evaluate_part(&plan->hoisted[k], fixed, variables));
}

/* Several whole rows if they are short, or else a part of one. It has at most `left` elements. */
TEFF_INLINE_ void choose_rectangle(placed_rectangle *area, const teff_tile_ *tile, teff_index left, int size,
                                   bool one_row) {
  const teff_index in_row = tile->end_.at_[area->inner] - area->start.at_[area->inner];
  const teff_rectangle_ cut = one_row || 2 * in_row > size
                                  ? (teff_rectangle_){1, teff_min(left, in_row)}
                                  : teff_rectangle_at_(tile, TEFF_STRIDED_, area->rank, &area->start,
                                                       teff_min(left, (teff_index)size));
  area->rows = (int)cut.rows_;
  area->length = (int)cut.length_;
  if (area->length > size) area->length -= area->length % size;
  if (area->rows * area->length < 1) __builtin_unreachable();
}

/* Runs one batch of up to its size, or several whole ones whose operands and results lie one after another.
 */
typedef void machine(batch *part, double *results, int count);

TEFF_INLINE_ void walk(const formula_arguments *given, const teff_tile_ *tile, int rank, batch *part,
                       int size, machine *take_steps) {
  const batch_plan *plan = part->plan;
  placed_rectangle area = {.start = tile->start_, .rank = rank};
  if (rank > 1) area.inner = tile->order_[0], area.outer = tile->order_[1];
  const packed_span *result = span_of(given, rank, RESULT_SPAN), *spans[TEFF_FORMULA_MAX_VARIABLES];
  bool contiguous = patch_of(result, &area).stride == 1;
  part->view_count = 0;
  for (int slot = 0; slot < given->values.variables; slot++) {
    if (!varies(plan->key, slot)) continue;
    const packed_span *span =
        source_of(given->values.sources, slot) == FROM_RESULT ? result : span_of(given, rank, slot);
    contiguous &= patch_of(span, &area).stride == 1;
    spans[part->view_count] = span;
    part->view_slots[part->view_count++] = slot;
  }
  for (teff_index left = tile->count_; left > 0; left -= (teff_index)area.rows * area.length) {
    const bool starts_row = area.start.at_[area.inner] == tile->begin_.at_[area.inner],
               follows_whole = area.length >= size && !starts_row;
    if (left == tile->count_ || (starts_row && plan->key.by_row)) fill_fixed_slots(given, part, &area, size);
    choose_rectangle(&area, tile, teff_min(left, contiguous ? (teff_index)LONGEST_RUN : size), size,
                     plan->key.by_row);
    if (follows_whole && area.length < size && plan->may_repeat) {
      area.start.at_[area.inner] -= size - area.length;
      left += size - area.length;
      area.length = size;
    }
    for (int k = 0; k < part->view_count; k++) {
      const int slot = part->view_slots[k];
      part->contents[slot] =
          gather(patch_of(spans[k], &area), &area, size, part->slots + (ptrdiff_t)slot * size);
    }
    const patch target = patch_of(result, &area);
    const bool in_place = has_whole_batches(target, &area, size);
    take_steps(part, in_place ? target.first : part->spare, area.rows * area.length);
    if (!in_place) copy_patch(target, (patch){part->spare, 1, area.length}, &area);
    teff_pass_rectangle_(tile, TEFF_STRIDED_, rank, &area.start, (teff_rectangle_){area.rows, area.length});
  }
}

TEFF_INLINE_ void run_tile(const formula_arguments *given, const teff_tile_ *tile, int size,
                           machine *take_steps) {
  const batch_plan *plan = (const batch_plan *)given->values.batch_plan;
  batch part;
  part.plan = plan;
  part.spare =
      __builtin_alloca_with_align((size_t)(plan->body.slots + 1) * (size_t)size * sizeof(double), 8UL * 64);
  part.slots = part.spare + size;
  for (int slot = 0; slot < plan->body.slots; slot++)
    part.contents[slot] = part.slots + (ptrdiff_t)slot * size;
  if (plan->key.rank == 1)
    walk(given, tile, 1, &part, size, take_steps);
  else if (plan->key.rank == 2)
    walk(given, tile, 2, &part, size, take_steps);
  else
    walk(given, tile, plan->key.rank, &part, size, take_steps);
}

#define FOR_X86(features) __attribute__((target("avx2,fma,bmi,bmi2,f16c,popcnt" features)))

#define SET baseline
#define TARGET
#define LANES 2
#define REGISTERS 12
#include "formula/batch_machine.h"

#ifdef __x86_64__
#define SET avx2
#define TARGET FOR_X86("")
#define LANES 4
#define REGISTERS 12
#include "formula/batch_machine.h"

#define SET avx512
#define TARGET FOR_X86(",avx512f,avx512vl,avx512dq,avx512bw,avx512cd")
#define LANES 8
#define REGISTERS 16
#include "formula/batch_machine.h"
#endif

void run_batches(const void *arguments, const teff_tile_ *tile, void *partial) {
  (void)partial;
#ifdef __x86_64__
  if (tile->instructions_ == TEFF_AVX512_)
    avx512_run(arguments, tile);
  else if (tile->instructions_ == TEFF_AVX2_)
    avx2_run(arguments, tile);
  else
#endif
    baseline_run(arguments, tile);
}
#endif
