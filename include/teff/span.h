/* Touching the elements of a span, in kernels and on the host. */
#ifndef TEFF_SPAN_H
#define TEFF_SPAN_H

#include "detail/lib/hide_macros.h"

#include "detail/lib/extremes.h"
#include "element.h"

TEFF_BEGIN_C_

/* teff_at(span, indices...) is an lvalue. Each argument is evaluated once. The debug back end checks it. */
#define teff_at(...) TEFF_FRESH_(TEFF_AT_, __VA_ARGS__, 0)

/* The same span, read-only. */
#define teff_const(span) TEFF_FRESH_(TEFF_CONST_, span)

/* The smaller and the larger of two numbers, or NaN if either is NaN. */
#define teff_min(a, b) TEFF_FRESH_(TEFF_EXTREME_, TEFF_REPLACES_, <, a, b)
#define teff_max(a, b) TEFF_FRESH_(TEFF_EXTREME_, TEFF_REPLACES_, >, a, b)

/* The same, but they skip a NaN, as C's fmin and fmax do. Unlike those, they vectorize. */
#define teff_fmin(a, b) TEFF_FRESH_(TEFF_EXTREME_, TEFF_REPLACES_NUMBER_, <, a, b)
#define teff_fmax(a, b) TEFF_FRESH_(TEFF_EXTREME_, TEFF_REPLACES_NUMBER_, >, a, b)

#define TEFF_EXTREME_(v, replaces, beats, a, b)    \
  __extension__({                                  \
    const TEFF_AUTO_ v##a_ = (a);                  \
    const TEFF_AUTO_ v##b_ = (b);                  \
    replaces(beats, v##a_, v##b_) ? v##b_ : v##a_; \
  })

#define TEFF_CONST_(s, span)                    \
  __extension__({                               \
    const TEFF_AUTO_ s = (span);                \
    __typeof__(*s.const_span_) s##const_;       \
    __builtin_memcpy(&s##const_, &s, sizeof s); \
    s##const_;                                  \
  })

/* Lists of indices end in a dummy, so that rank 0 needs no empty macro argument. */
#define TEFF_CHECK_INDICES_(v, count) \
  TEFF_ASSERT_(TEFF_RANK_(v) == (count), "the number of indices or extents must equal the rank")

/* Before teffcc has made a loop into a kernel, its body names views. This form has the right type for those
 * too. It is never run. */
#ifdef TEFF_OUTLINING_
#define TEFF_AT_(s, span, ...) ((span).element_[teff_any_offset_(0, __VA_ARGS__)])
teff_index teff_any_offset_(int teff_dummy_, ...);
#else
#define TEFF_AT_(s, span, ...)                             \
  (*__extension__({                                        \
    TEFF_AUTO_ s = &(span);                                \
    TEFF_CHECK_INDICES_(*s, TEFF_COUNT_(__VA_ARGS__) - 1); \
    s->data_ + TEFF_OFFSET_(*s, __VA_ARGS__);              \
  }))
#endif

#define TEFF_OFFSET_(s, ...) \
  TEFF_CAT_(teff_offset_, TEFF_COUNT_(__VA_ARGS__))((s).check_, (s).shift_, (s).stride_, __VA_ARGS__)

/* The debug back end's form of an offset. It takes as many indices as the span has axes. */
TEFF_API_ teff_index teff_checked_offset_(uint64_t check, ...) __attribute__((__cold__));

#ifdef TEFF_DEVICE_PASS
#define TEFF_IF_CHECKED_(...)
#else
#define TEFF_IF_CHECKED_(...) \
  if (TEFF_RARELY_(teff_check_)) return teff_checked_offset_(teff_check_ __VA_ARGS__);
#endif

#define TEFF_OFFSET_PARAMETER_(unused, axis) teff_index teff_i##axis##_,
#define TEFF_OFFSET_ARGUMENT_(unused, axis) , teff_i##axis##_
#define TEFF_OFFSET_TERM_(unused, axis) +teff_i##axis##_ *teff_stride_[axis]
#define TEFF_DEFINE_OFFSET_(...)                                                        \
  TEFF_INLINE_ teff_index TEFF_CAT_(teff_offset_, TEFF_COUNT_(__VA_ARGS__))(            \
      uint64_t teff_check_ TEFF_UNUSED_, teff_index teff_shift_,                        \
      const teff_index *teff_stride_ TEFF_UNUSED_,                                      \
      TEFF_MAP_(TEFF_OFFSET_PARAMETER_, ~, __VA_ARGS__) int teff_dummy_ TEFF_UNUSED_) { \
    TEFF_IF_CHECKED_(TEFF_MAP_(TEFF_OFFSET_ARGUMENT_, ~, __VA_ARGS__))                  \
    return teff_shift_ TEFF_MAP_(TEFF_OFFSET_TERM_, ~, __VA_ARGS__);                    \
  }

TEFF_DEFINE_OFFSET_(~)
TEFF_DEFINE_OFFSET_(~, 0)
TEFF_DEFINE_OFFSET_(~, 0, 1)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2, 3)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2, 3, 4)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2, 3, 4, 5)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2, 3, 4, 5, 6)
TEFF_DEFINE_OFFSET_(~, 0, 1, 2, 3, 4, 5, 6, 7)

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
