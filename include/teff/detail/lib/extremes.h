/* How minima and maxima treat NaN. `beats` is < or >. Nothing here branches, so that loops vectorize. */
#ifndef TEFF_DETAIL_LIB_EXTREMES_H
#define TEFF_DETAIL_LIB_EXTREMES_H

#include "macros.h"
#include <stdint.h>

/* Whether `next` replaces `best`: in min and max, which keep a NaN, and in fmin and fmax, which skip it. */
#define TEFF_REPLACES_(beats, best, next) (TEFF_BEATS_(beats, best, next) | TEFF_IS_NAN_(next))
#define TEFF_REPLACES_NUMBER_(beats, best, next) (TEFF_BEATS_(beats, best, next) | TEFF_IS_NAN_(best))

#if __FINITE_MATH_ONLY__ && !defined __cplusplus
/* Under -ffast-math a comparison with a NaN may give anything, so only the bits can show one. */
TEFF_INLINE_ int teff_float_is_nan_(const float *number) {
  uint32_t bits;
  __builtin_memcpy(&bits, number, sizeof bits);
  return bits << 1 > UINT32_C(0xFF) << 24;
}

TEFF_INLINE_ int teff_double_is_nan_(const double *number) {
  uint64_t bits;
  __builtin_memcpy(&bits, number, sizeof bits);
  return bits << 1 > UINT64_C(0x7FF) << 53;
}

#define TEFF_REAL_OR_ZERO_(x) __builtin_choose_expr(__builtin_classify_type(x) == TEFF_CLASS_REAL_, x, 0)
#define TEFF_IS_NAN_(x)                                                             \
  (sizeof(x) <= sizeof(float) ? teff_float_is_nan_(&(float){TEFF_REAL_OR_ZERO_(x)}) \
                              : teff_double_is_nan_(&(double){TEFF_REAL_OR_ZERO_(x)}))
#define TEFF_BEATS_(beats, best, next) (((next)beats(best)) & !TEFF_IS_NAN_(best) & !TEFF_IS_NAN_(next))
#else
#define TEFF_IS_NAN_(x) ((x) != (x)) /* NOLINT(misc-redundant-expression) */
#define TEFF_BEATS_(beats, best, next) ((next)beats(best))
#endif

#endif
