/* Contributions to a view from many iterations, with sum, prod, min or max. */
#ifndef TEFF_SCATTER_H
#define TEFF_SCATTER_H

#include "atomic.h"
#include "range.h"

TEFF_BEGIN_C_

/* teff_scatter(target, indices..., value) combines `value` into an element. The view holds the result when
 * the kernel ends. */
#define teff_scatter(target, ...) TEFF_FRESH_(TEFF_SCATTER_, target, TEFF_SPLIT_LAST_(__VA_ARGS__))

enum { teff_scatter_sum_, teff_scatter_prod_, teff_scatter_min_, teff_scatter_max_ };

#define TEFF_SCATTER_(f, target, value, ...)                           \
  __extension__({                                                      \
    const TEFF_AUTO_ f = &(target);                                    \
    TEFF_CHECK_INDICES_(f->span_, TEFF_COUNT_REST_(__VA_ARGS__));      \
    const __typeof__(*f->span_.data) f##term_ = (value);               \
    const teff_index f##offset_ = TEFF_OFFSET_(f->span_, __VA_ARGS__); \
    TEFF_ROUTE_(f, f->span_.data, f##offset_, f##term_)                \
    (void)0;                                                           \
  })

/* `op` is a constant once the body is inlined. __real__ lets the comparisons compile for complex types. */
#define TEFF_COMBINED_(op, old, value)                                                               \
  ((op) == teff_scatter_sum_    ? (old) + (value)                                                    \
   : (op) == teff_scatter_prod_ ? (old) * (value)                                                    \
   : ((op) == teff_scatter_min_ ? __real__(value) < __real__(old) : __real__(value) > __real__(old)) \
       ? (value)                                                                                     \
       : (old))

#define TEFF_SCATTER_ATOMICALLY_(op, pointer, value) TEFF_SCATTER_TO_(teff_into_, op, pointer, value)
#define TEFF_SCATTER_TO_(p, op, pointer, value)               \
  {                                                           \
    TEFF_OPERANDS_(p, pointer, value);                        \
    if ((op) == teff_scatter_sum_) {                          \
      TEFF_ADD_QUIETLY_(p)                                    \
    } else {                                                  \
      TEFF_UPDATE_(p, TEFF_COMBINED_(op, p##old_, p##value_)) \
    }                                                         \
  }

#ifdef TEFF_DEVICE_PASS
/* `state` arrives as an offset into shared memory. */
TEFF_INLINE_ void *teff_shared_copy_(const teff_route_ *route) {
  return (char *)teff_gpu_shared_() + (uintptr_t)route->state;
}

#define TEFF_ROUTE_(f, data, offset, value)                                                                  \
  if ((teff_gpu_mode_() & TEFF_GPU_SHARES_) && f->route_.strategy == TEFF_SCATTER_PRIVATE) {                 \
    const TEFF_AUTO_ f##element_ =                                                                           \
        (__typeof__(data))teff_shared_copy_(&f->route_) + (offset - f->route_.first);                        \
    /* Shared memory itself combines the lanes that add to one 32-bit integer. */                            \
    if (f->route_.op == teff_scatter_sum_ && TEFF_IS_KIND_(__typeof__(*data), INTEGER) && sizeof *data == 4) \
      (void)teff_on_word4_(TEFF_ADD_, f##element_, &value, &(uint32_t){0});                                  \
    else                                                                                                     \
      TEFF_SCATTER_ATOMICALLY_(f->route_.op, f##element_, value)                                             \
  } else                                                                                                     \
    TEFF_SCATTER_ATOMICALLY_(f->route_.op, data + offset, value)
#else
enum { TEFF_BLOCK_BITS_ = 10 };

/* Finds this thread a place for one block of the target: the target itself, if no other thread has it. */
TEFF_API_ void *teff_claim_block_(void *state, teff_index block) __attribute__((__cold__));

#define TEFF_ROUTE_(f, data, offset, value)                                                                \
  if (f->route_.strategy == TEFF_SCATTER_PLAIN) {                                                          \
    data[offset] = TEFF_COMBINED_(f->route_.op, data[offset], value);                                      \
  } else if (__builtin_expect(f->route_.strategy == TEFF_SCATTER_PRIVATE, 1)) {                            \
    void *f##block_ = f->route_.blocks[offset >> TEFF_BLOCK_BITS_];                                        \
    if (TEFF_RARELY_(!f##block_))                                                                          \
      f##block_ = teff_claim_block_(f->route_.state, offset >> TEFF_BLOCK_BITS_);                          \
    const TEFF_AUTO_ f##element_ = (__typeof__(data))f##block_ + (offset & ((1 << TEFF_BLOCK_BITS_) - 1)); \
    *f##element_ = TEFF_COMBINED_(f->route_.op, *f##element_, value);                                      \
  } else                                                                                                   \
    TEFF_SCATTER_ATOMICALLY_(f->route_.op, data + offset, value)
#endif

TEFF_END_C_
#endif
