/* The steps of a batch that call a function. These are inlined into the code for each instruction set. */
#ifndef FORMULA_BATCH_CALLS_H
#define FORMULA_BATCH_CALLS_H

#include "backend/cpu/sleef.h"
#include "backend/float_mode.h"
#include "formula/batch.h"
#include "jit/cpu_image.h"

#include <stdatomic.h>
#include <teff/span.h>

enum { LARGEST_BATCH = 128, WORD_BITS = 64, CALLED_LANES = 4 };

#ifdef __x86_64__
typedef double called_lanes
    __attribute__((vector_size(CALLED_LANES * sizeof(double)), aligned(sizeof(double)), may_alias));

/* The functions of one argument that SLEEF has for all numbers, and their accuracy. */
#define WIDE_FUNCTIONS(X) \
  X(exp, u10)             \
  X(exp2, u10)            \
  X(expm1, u10)           \
  X(log, u10)             \
  X(log2, u10)            \
  X(log10, u10)           \
  X(sin, u10)             \
  X(cos, u10) X(tan, u10) X(asin, u10) X(acos, u10) X(atan, u10) X(tanh, u10) X(erf, u10) X(erfc, u15)
#define WIDE_NAME(name, accuracy) [teff_do_##name##_] = SLEEF_PREFIX "finz_" #name "d4_" #accuracy "avx2",

static any_function *find_wide(int operation) {
  static const char *const names[TEFF_OPERATION_COUNT_] = {WIDE_FUNCTIONS(WIDE_NAME)};
  static _Atomic(any_function *) found[TEFF_OPERATION_COUNT_];
  static atomic_bool is_known[TEFF_OPERATION_COUNT_];
  if (names[operation] && !is_known[operation]) {
    found[operation] = find_in_sleef(names[operation]);
    is_known[operation] = true;
  }
  return found[operation];
}

/* Uses the function that a kernel would, if there is one. SLEEF's would set off traps that the C library's do
 * not. */
__attribute__((target("avx2"), noinline)) static bool call_wide(int operation, double *values, int count) {
  called_lanes (*const wide)(called_lanes) = (called_lanes(*)(called_lanes))find_wide(operation);
  if (!wide || has_traps()) return false;
  for (int k = count; k % CALLED_LANES; k++) values[k] = values[0];
  for (int k = 0; k < count; k += CALLED_LANES)
    *(called_lanes *)(values + k) = wide(*(called_lanes *)(values + k));
  return true;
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
