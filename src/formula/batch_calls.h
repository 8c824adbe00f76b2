/* The steps of a batch that call a function. These are inlined into the code for each instruction set. */
#ifndef FORMULA_BATCH_CALLS_H
#define FORMULA_BATCH_CALLS_H

#include "formula/batch.h"

#include <teff/detail/cpu/vector_math.h>
#include <teff/span.h>

enum { LARGEST_BATCH = 128, WORD_BITS = 64, CALLED_LANES = 4 };

#ifdef __x86_64__
typedef double called_lanes
    __attribute__((vector_size(CALLED_LANES * sizeof(double)), aligned(sizeof(double)), may_alias));

#define DECLARE_WIDE(name) \
  __attribute__((target("avx2"))) called_lanes wide_##name(called_lanes) __asm__("_ZGVdN4v_teff_" #name "_");
TEFF_VECTOR_FUNCTIONS_(DECLARE_WIDE)

#define WIDE_CASE(name)                                                           \
  case teff_do_##name##_:                                                         \
    for (int k = 0; k < count; k += CALLED_LANES)                                 \
      *(called_lanes *)(values + k) = wide_##name(*(called_lanes *)(values + k)); \
    return true;

/* Uses the function that a kernel's vector loop would, if there is one. */
__attribute__((target("avx2"), noinline)) static bool call_wide(int operation, double *values, int count) {
  for (int k = count; k % CALLED_LANES; k++) values[k] = values[0];
  switch (operation) {
    TEFF_VECTOR_FUNCTIONS_(WIDE_CASE)
  default: return false;
  }
}
#else
static bool call_wide(int operation TEFF_UNUSED_, double *values TEFF_UNUSED_, int count TEFF_UNUSED_) {
  return false;
}
#endif

#define CALL_CASE(name, operands, value)                                          \
  case teff_do_##name##_:                                                         \
    for (int k = 0; k < count; k++) {                                             \
      const double a = values[k],                                                 \
                   b TEFF_UNUSED_ = operands < 2 ? 0                              \
                                    : second     ? second[k]                      \
                                                 : step->b,                           \
                   c TEFF_UNUSED_ = operands < 3 ? 0 : contents[step->head.c][k]; \
      values[k] = value;                                                          \
    }                                                                             \
    break;

/* Lists the places where the guard is not zero, and gives their number. Most of the cost is for those alone.
 */
TEFF_INLINE_ int list_needed(const double *guard, int count, int *places) {
  int needed = 0;
  for (int first = 0; first < count; first += WORD_BITS) {
    uint64_t bits = 0;
    for (uint64_t k = 0, length = (uint64_t)teff_min(count - first, (int)WORD_BITS); k < length; k++)
      bits |= (uint64_t)(guard[(uint64_t)first + k] != 0) << k;
    for (; bits; bits &= bits - 1) places[needed++] = first + __builtin_ctzll(bits);
  }
  return needed;
}

/* Applies a step's function to those of the first `count` results that its guard allows. */
TEFF_INLINE_ void call_function(const batch_step *step, const double *const *contents, double *results,
                                int count, bool has_avx2) {
  const double *second = step->head.b == TEFF_NO_SLOT_ ? NULL : contents[step->head.b];
  const bool guarded = step->head.guard != TEFF_NO_SLOT_;
  double packed[LARGEST_BATCH], packed_second[LARGEST_BATCH], *const values = guarded ? packed : results;
  int places[LARGEST_BATCH];
  if (guarded) {
    if (!(count = list_needed(contents[step->head.guard], count, places))) return;
    for (int k = 0; k < count; k++) packed[k] = results[places[k]];
    for (int k = 0; k < count && second; k++) packed_second[k] = second[places[k]];
    if (second) second = packed_second;
  }
  if (!has_avx2 || !call_wide(step->head.kind, values, count)) {
    switch (step->head.kind) {
      TEFF_COMMON_FUNCTIONS_(CALL_CASE)
      TEFF_OTHER_FUNCTIONS_(CALL_CASE)
    default: break;
    }
  }
  for (int k = 0; k < count && guarded; k++) results[places[k]] = packed[k];
}

#endif
