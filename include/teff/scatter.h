/* Contributions to a view from many iterations, with sum, prod, min, max, fmin or fmax. */
#ifndef TEFF_SCATTER_H
#define TEFF_SCATTER_H

#include "detail/lib/hide_macros.h"

#include "atomic.h"
#include "range.h"

TEFF_BEGIN_C_

/* teff_scatter(target, indices..., value) combines `value` into an element. The view holds the result when
 * the kernel ends. */
#define teff_scatter(target, ...) TEFF_FRESH_(TEFF_SCATTER_, target, TEFF_SPLIT_LAST_(__VA_ARGS__))

enum {
  teff_scatter_sum_,
  teff_scatter_prod_,
  teff_scatter_min_,
  teff_scatter_max_,
  teff_scatter_fmin_,
  teff_scatter_fmax_
};

#define TEFF_SCATTER_(f, target, value, ...)                                             \
  __extension__({                                                                        \
    const TEFF_AUTO_ f = &(target);                                                      \
    TEFF_CHECK_INDICES_(f->span_, TEFF_COUNT_REST_(__VA_ARGS__));                        \
    typedef __typeof__(*f->span_.data_) f##type_;                                        \
    TEFF_HOLD_(f##term_, f##type_, value);                                               \
    const teff_index f##offset_ = TEFF_OFFSET_(f->span_, __VA_ARGS__);                   \
    TEFF_ROUTE_(f, f##type_, f->span_.data_, f##offset_, TEFF_HELD_(f##term_, f##type_)) \
    (void)0;                                                                             \
  })

/* `op` is a constant once the body is inlined. __real__ lets the comparisons compile for complex types. */
#define TEFF_COMBINED_(op, old, value)                                            \
  ((op) == teff_scatter_sum_                                    ? (old) + (value) \
   : (op) == teff_scatter_prod_                                 ? (old) * (value) \
   : TEFF_SCATTER_REPLACES_(op, __real__(old), __real__(value)) ? (value)         \
                                                                : (old))
#define TEFF_SCATTER_REPLACES_(op, old, value)                         \
  ((op) == teff_scatter_min_    ? TEFF_REPLACES_(<, old, value)        \
   : (op) == teff_scatter_max_  ? TEFF_REPLACES_(>, old, value)        \
   : (op) == teff_scatter_fmin_ ? TEFF_REPLACES_NUMBER_(<, old, value) \
                                : TEFF_REPLACES_NUMBER_(>, old, value))

/* Whether a scalar of a private copy must be combined into the target. */
#define TEFF_CONTRIBUTES_(op, part) (TEFF_IS_NAN_(part) || (part) != TEFF_IDENTITY_(op, teff_scalar_))

/* These combine the T at the address `term` into the one at `element`. */
#define TEFF_SCATTER_PLAINLY_(op, T, element, term)                                \
  TEFF_FOR_SCALARS_(T, teff_scalar_ *const teff_into_ = &TEFF_SCALAR_AT_(element); \
                    const teff_scalar_ teff_term_ = TEFF_CONST_SCALAR_AT_(term);   \
                    *teff_into_ = TEFF_COMBINED_(op, *teff_into_, teff_term_);)
#define TEFF_SCATTER_ATOMICALLY_(op, T, element, term) \
  TEFF_FOR_SCALARS_(                                   \
      T, TEFF_SCATTER_TO_(teff_into_, op, &TEFF_SCALAR_AT_(element), TEFF_CONST_SCALAR_AT_(term)))
#define TEFF_SCATTER_TO_(p, op, pointer, value)               \
  {                                                           \
    TEFF_OPERANDS_(p, pointer, value);                        \
    if ((op) == teff_scatter_sum_) {                          \
      TEFF_ADD_QUIETLY_(p)                                    \
    } else {                                                  \
      TEFF_UPDATE_(p, TEFF_COMBINED_(op, p##old_, p##value_)) \
    }                                                         \
  }

enum { TEFF_BLOCK_BITS_ = 10 };

/* Finds this thread a place for one block of the target: the target itself, if no other thread has it. */
TEFF_API_ void *teff_claim_block_(void *state, teff_index block) __attribute__((__cold__));

#define TEFF_ROUTE_ON_CPU_(f, T, elements, offset, term, ATOMICALLY)                          \
  if (f->route_.strategy_ == TEFF_SCATTER_PLAIN) {                                            \
    TEFF_SCATTER_PLAINLY_(f->route_.op_, T, elements + offset, term)                          \
  } else if (__builtin_expect(f->route_.strategy_ == TEFF_SCATTER_PRIVATE, 1)) {              \
    void *f##block_ = f->route_.blocks_[offset >> TEFF_BLOCK_BITS_];                          \
    if (TEFF_RARELY_(!f##block_))                                                             \
      f##block_ = teff_claim_block_(f->route_.state_, offset >> TEFF_BLOCK_BITS_);            \
    const TEFF_AUTO_ f##element_ = (T *)f##block_ + (offset & ((1 << TEFF_BLOCK_BITS_) - 1)); \
    TEFF_SCATTER_PLAINLY_(f->route_.op_, T, f##element_, term)                                \
  } else                                                                                      \
    ATOMICALLY(f->route_.op_, T, elements + offset, term)

#ifdef TEFF_DEVICE_PASS
/* `state` arrives as an offset into shared memory. */
TEFF_INLINE_ void *teff_shared_copy_(const teff_route_ *route) {
  return (char *)teff_gpu_shared_() + (uintptr_t)route->state_;
}

/* In this pass Teff's atomics are the GPU's, but the compiler makes code for the CPU from it too. */
#define TEFF_SCATTER_BY_EXCHANGE_(op, T, element, term)                                        \
  TEFF_FOR_SCALARS_(T, teff_scalar_ *const teff_into_ = &TEFF_SCALAR_AT_(element);             \
                    teff_scalar_ teff_old_, teff_new_;                                         \
                    __atomic_load(teff_into_, &teff_old_, __ATOMIC_RELAXED);                   \
                    do teff_new_ = TEFF_COMBINED_(op, teff_old_, TEFF_CONST_SCALAR_AT_(term)); \
                    while (!__atomic_compare_exchange(teff_into_, &teff_old_, &teff_new_, 1,   \
                                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED));)

#define TEFF_ROUTE_(f, T, elements, offset, term)                                                    \
  if (teff_is_for_cpu_()) {                                                                          \
    TEFF_ROUTE_ON_CPU_(f, T, elements, offset, term, TEFF_SCATTER_BY_EXCHANGE_)                      \
  } else if ((teff_gpu_mode_() & TEFF_GPU_SHARES_) && f->route_.strategy_ == TEFF_SCATTER_PRIVATE) { \
    const TEFF_AUTO_ f##element_ = (T *)teff_shared_copy_(&f->route_) + (offset - f->route_.first_); \
    /* Shared memory itself combines the lanes that add to one 32-bit integer. */                    \
    if (f->route_.op_ == teff_scatter_sum_ && TEFF_IS_KIND_(T, INTEGER) && sizeof(T) == 4)           \
      (void)teff_on_word4_(TEFF_ADD_, f##element_, term, &(uint32_t){0});                            \
    else                                                                                             \
      TEFF_SCATTER_ATOMICALLY_(f->route_.op_, T, f##element_, term)                                  \
  } else                                                                                             \
    TEFF_SCATTER_ATOMICALLY_(f->route_.op_, T, elements + offset, term)
#else
#define TEFF_ROUTE_(...) TEFF_ROUTE_ON_CPU_(__VA_ARGS__, TEFF_SCATTER_ATOMICALLY_)
#endif

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
