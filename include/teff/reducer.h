/* The operations of reduce, scan and the team collectives:
 *   sum prod min max      on T itself. A NaN makes min and max NaN
 *   fmin fmax             on T itself. They skip a NaN
 *   land lor band bor     logical and bitwise, on T itself
 *   minloc maxloc         on teff_located(T), updated by teff_minloc and teff_maxloc
 *   fminloc fmaxloc       the same, updated by teff_fminloc and teff_fmaxloc
 *   compensated           on teff_compensated(T), updated by teff_compensated_add; read `.sum`
 * In a role, those that work on T itself also take an array of numbers, and work on each. */
#ifndef TEFF_REDUCER_H
#define TEFF_REDUCER_H

#include "detail/lib/hide_macros.h"

#include "span.h"

/* Defines another operation. The body folds `const T *part` into `T *total`, and the last arguments
 * initialize the identity. It must be associative, and for reduce and teff_vector_reduce commutative.
 *
 *   TEFF_REDUCER(hull, interval, (total, part), {INFINITY, -INFINITY}) { ... } */
#define TEFF_REDUCER(op, T, names, ...)                         \
  typedef struct {                                              \
    T identity_;                                                \
  } teff_identity_of_##op;                                      \
  TEFF_INLINE_ teff_identity_of_##op teff_identity_##op(void) { \
    const teff_identity_of_##op teff_boxed_ = {__VA_ARGS__};    \
    return teff_boxed_;                                         \
  }                                                             \
  TEFF_INLINE_ void teff_join_##op(T *TEFF_FIRST_ names, const T *TEFF_SECOND_ names)

/* Ties take the lowest index. A NaN wins over every number. With no candidate, the index is INT64_MAX. */
#define teff_minloc(partial, value, index) TEFF_FRESH_(TEFF_LOCATE_, <, 1, partial, value, index)
#define teff_maxloc(partial, value, index) TEFF_FRESH_(TEFF_LOCATE_, >, 1, partial, value, index)

/* The same, but a NaN is no candidate. */
#define teff_fminloc(partial, value, index) TEFF_FRESH_(TEFF_LOCATE_, <, 0, partial, value, index)
#define teff_fmaxloc(partial, value, index) TEFF_FRESH_(TEFF_LOCATE_, >, 0, partial, value, index)

/* Adds to a sum that carries its own rounding error. */
#define teff_compensated_add(partial, value) TEFF_FRESH_(TEFF_COMPENSATE_, partial, value, 0)

#define TEFF_LOCATE_(r, beats, nan_wins, partial, candidate, position)                                   \
  __extension__({                                                                                        \
    TEFF_AUTO_ r = (partial);                                                                            \
    const __typeof__(r->value) r##value_ = (candidate);                                                  \
    const teff_index r##index_ = (position);                                                             \
    const int r##earlier_ = r##index_ < r->index;                                                        \
    const int r##wins_ = TEFF_BEATS_(beats, r->value, r##value_) |                                       \
                         (TEFF_BEATS_(==, r->value, r##value_) & r##earlier_) |                          \
                         (nan_wins & TEFF_IS_NAN_(r##value_) & (r##earlier_ | !TEFF_IS_NAN_(r->value))); \
    r->value = r##wins_ ? r##value_ : r->value;                                                          \
    r->index = r##wins_ ? r##index_ : r->index;                                                          \
    (void)0;                                                                                             \
  })

/* A compiler that may reassociate, as under -ffast-math, would find that a sum's error is always zero. */
#ifdef __clang__
#define TEFF_AS_WRITTEN_ _Pragma("clang fp reassociate(off)")
#else
#define TEFF_AS_WRITTEN_
#endif
#if defined __GCC_IEC_559 && __GCC_IEC_559 == 0
#define TEFF_ROUNDED_ const volatile
#else
#define TEFF_ROUNDED_ const
#endif

/* Knuth's two-sum, then a renormalization so that `sum` alone is the best answer. An infinite sum has no
 * error, where the formula would give NaN. */
#define TEFF_COMPENSATE_(r, partial, term, term_error)                                               \
  __extension__({                                                                                    \
    TEFF_AS_WRITTEN_                                                                                 \
    TEFF_AUTO_ r = (partial);                                                                        \
    TEFF_ROUNDED_ __typeof__(r->sum) r##term_ = (term), r##sum_ = r->sum + r##term_,                 \
                                     r##kept_ = r##sum_ - r->sum, r##rest_ = r##sum_ - r##kept_,     \
                                     r##lost_of_sum_ = r->sum - r##rest_,                            \
                                     r##lost_of_term_ = r##term_ - r##kept_;                         \
    const int r##finite_ = r##sum_ - r##sum_ == 0;                                                   \
    TEFF_ROUNDED_ __typeof__(r->sum) r##error_ =                                                     \
        r##finite_ ? (r##lost_of_sum_ + r##lost_of_term_) + (r->error + (term_error)) : 0,           \
                                     r##best_ = r##sum_ + r##error_, r##moved_ = r##best_ - r##sum_; \
    r->sum = r##best_;                                                                               \
    r->error = r##finite_ ? r##error_ - r##moved_ : 0;                                               \
    (void)0;                                                                                         \
  })

#define TEFF_INTEGER_MAX_(T) ((T) - 1 < (T)1 ? ~0ull >> ((65 - 8 * sizeof(T)) & 63) : ~0ull)
#define TEFF_HIGHEST_(T) \
  __builtin_choose_expr(TEFF_IS_KIND_(T, REAL), (T)__builtin_inf(), (T)TEFF_INTEGER_MAX_(T))
#define TEFF_LOWEST_(T) \
  __builtin_choose_expr(TEFF_IS_KIND_(T, REAL), (T) - __builtin_inf(), (T)~TEFF_INTEGER_MAX_(T))

/* Each operation, as: the type of its partial result, its identity, how `b` joins into `a`, and whether it
 * works on each scalar of a T, on a built-in pair, or as a TEFF_REDUCER says. */
/* clang-format off */
#define TEFF_OP_sum(T, a, b)     ~, (T, (T)0, (a) += (b), SCALARS_)
#define TEFF_OP_prod(T, a, b)    ~, (T, (T)1, (a) *= (b), SCALARS_)
#define TEFF_OP_min(T, a, b)     ~, (T, TEFF_HIGHEST_(T), (a) = TEFF_REPLACES_(<, a, b) ? (b) : (a), SCALARS_)
#define TEFF_OP_max(T, a, b)     ~, (T, TEFF_LOWEST_(T), (a) = TEFF_REPLACES_(>, a, b) ? (b) : (a), SCALARS_)
#define TEFF_OP_fmin(T, a, b)    ~, (T, TEFF_HIGHEST_(T), (a) = TEFF_REPLACES_NUMBER_(<, a, b) ? (b) : (a), SCALARS_)
#define TEFF_OP_fmax(T, a, b)    ~, (T, TEFF_LOWEST_(T), (a) = TEFF_REPLACES_NUMBER_(>, a, b) ? (b) : (a), SCALARS_)
#define TEFF_OP_land(T, a, b)    ~, (T, (T)1, (a) = (a) && (b), SCALARS_)
#define TEFF_OP_lor(T, a, b)     ~, (T, (T)0, (a) = (a) || (b), SCALARS_)
#define TEFF_OP_band(T, a, b)    ~, (T, (T)~0ull, (a) &= (b), SCALARS_)
#define TEFF_OP_bor(T, a, b)     ~, (T, (T)0, (a) |= (b), SCALARS_)
#define TEFF_OP_minloc(T, a, b)  ~, TEFF_LOCATING_OP_(T, a, b, TEFF_HIGHEST_, <, 1)
#define TEFF_OP_maxloc(T, a, b)  ~, TEFF_LOCATING_OP_(T, a, b, TEFF_LOWEST_, >, 1)
#define TEFF_OP_fminloc(T, a, b) ~, TEFF_LOCATING_OP_(T, a, b, TEFF_HIGHEST_, <, 0)
#define TEFF_OP_fmaxloc(T, a, b) ~, TEFF_LOCATING_OP_(T, a, b, TEFF_LOWEST_, >, 0)
#define TEFF_OP_compensated(T, a, b) ~, (teff_compensated(T), ((teff_compensated(T)){0, 0}), \
                                         TEFF_COMPENSATE_(teff_joined_, &(a), (b).sum, (b).error), PAIR_)
#define TEFF_LOCATING_OP_(T, a, b, worst, beats, nan_wins) \
  (teff_located(T), ((teff_located(T)){worst(T), INT64_MAX}), \
   TEFF_LOCATE_(teff_joined_, beats, nan_wins, &(a), (b).value, (b).index), PAIR_)
#define TEFF_OP_(part, op, T, a, b) \
  TEFF_OP_PART_(part, TEFF_SECOND_(TEFF_OP_##op(T, a, b), \
                (T, teff_identity_##op().identity_, teff_join_##op(&(a), (const T *)&(b)), CUSTOM_)))
/* clang-format on */

#define TEFF_OP_PART_(part, tuple) part tuple
#define TEFF_OP_TYPE_(type, identity, join, form) type
#define TEFF_OP_IDENTITY_(type, identity, join, form) identity
#define TEFF_OP_JOIN_(type, identity, join, form) join
#define TEFF_OP_FORM_(type, identity, join, form) form

#define TEFF_PARTIAL_(op, T) TEFF_OP_(TEFF_OP_TYPE_, op, T, ~, ~)
#define TEFF_IDENTITY_(op, T) TEFF_OP_(TEFF_OP_IDENTITY_, op, T, ~, ~)
#define TEFF_JOIN_(op, T, total, part) TEFF_OP_(TEFF_OP_JOIN_, op, T, total, part)

/* The last two as statements, for a T that may be an array. */
#define TEFF_RESET_ALL_(op, T, total) TEFF_CAT_(TEFF_RESET_, TEFF_FORM_(op))(op, T, total)
#define TEFF_JOIN_ALL_(op, T, total, part) TEFF_CAT_(TEFF_JOIN_, TEFF_FORM_(op))(op, T, total, part)

#define TEFF_FORM_(op) TEFF_OP_(TEFF_OP_FORM_, op, int, ~, ~)
#define TEFF_RESET_SCALARS_(op, T, total) \
  TEFF_FOR_SCALARS_(T, TEFF_SCALAR_AT_(&(total)) = TEFF_IDENTITY_(op, teff_scalar_);)
#define TEFF_JOIN_SCALARS_(op, T, total, part) \
  TEFF_FOR_SCALARS_(                           \
      T, TEFF_JOIN_(op, teff_scalar_, TEFF_SCALAR_AT_(&(total)), TEFF_CONST_SCALAR_AT_(&(part)));)
#define TEFF_RESET_PAIR_(op, T, total) (total) = TEFF_IDENTITY_(op, T);
#define TEFF_JOIN_PAIR_(op, T, total, part) TEFF_JOIN_(op, T, total, part);
#define TEFF_RESET_CUSTOM_(op, T, total)                            \
  {                                                                 \
    const teff_identity_of_##op teff_fresh_ = teff_identity_##op(); \
    TEFF_ASSIGN_(total, teff_fresh_.identity_);                     \
  }
#define TEFF_JOIN_CUSTOM_ TEFF_JOIN_PAIR_

/* Built-in operations commute; a user's may not. */
#define TEFF_COMMUTES_(op) TEFF_THIRD_(TEFF_OP_##op(int, ~, ~), 1, 0, ~)
#define TEFF_THIRD_(...) TEFF_THIRD_OF_(__VA_ARGS__)
#define TEFF_THIRD_OF_(first, second, third, ...) third

#include "detail/lib/restore_macros.h"
#endif
