/* Atomic operations on elements of any size, in kernels and on the host. They are relaxed: they order
 * nothing else. No update is lost when different operations meet on one element. */
#ifndef TEFF_ATOMIC_H
#define TEFF_ATOMIC_H

#include "detail/lib/hide_macros.h"

#include "detail/lib/atomic_words.h"

/* These give the old value. A NaN makes min and max NaN, while fmin and fmax skip it. */
#define teff_atomic_fetch_add(pointer, value) TEFF_FRESH_(TEFF_FETCH_, pointer, value, TEFF_ADD_, +)
#define teff_atomic_fetch_and(pointer, value) TEFF_FRESH_(TEFF_FETCH_, pointer, value, TEFF_AND_, &)
#define teff_atomic_fetch_or(pointer, value) TEFF_FRESH_(TEFF_FETCH_, pointer, value, TEFF_OR_, |)
#define teff_atomic_fetch_xor(pointer, value) TEFF_FRESH_(TEFF_FETCH_, pointer, value, TEFF_XOR_, ^)
#define teff_atomic_fetch_min(pointer, value) \
  TEFF_FRESH_(TEFF_FETCH_EXTREME_, pointer, value, TEFF_REPLACES_, <)
#define teff_atomic_fetch_max(pointer, value) \
  TEFF_FRESH_(TEFF_FETCH_EXTREME_, pointer, value, TEFF_REPLACES_, >)
#define teff_atomic_fetch_fmin(pointer, value) \
  TEFF_FRESH_(TEFF_FETCH_EXTREME_, pointer, value, TEFF_REPLACES_NUMBER_, <)
#define teff_atomic_fetch_fmax(pointer, value) \
  TEFF_FRESH_(TEFF_FETCH_EXTREME_, pointer, value, TEFF_REPLACES_NUMBER_, >)
#define teff_atomic_exchange(pointer, ...) TEFF_FRESH_(TEFF_REPLACE_, pointer, (__VA_ARGS__), TEFF_EXCHANGE_)
#define teff_atomic_load(pointer) TEFF_FRESH_(TEFF_ATOMIC_LOAD_, pointer)

/* These give nothing, which lets a GPU combine the additions of a warp. */
#define teff_atomic_add(pointer, value) TEFF_FRESH_(TEFF_ATOMIC_ADD_, pointer, value)
#define teff_atomic_and(pointer, value) ((void)teff_atomic_fetch_and(pointer, value))
#define teff_atomic_or(pointer, value) ((void)teff_atomic_fetch_or(pointer, value))
#define teff_atomic_xor(pointer, value) ((void)teff_atomic_fetch_xor(pointer, value))
#define teff_atomic_min(pointer, value) ((void)teff_atomic_fetch_min(pointer, value))
#define teff_atomic_max(pointer, value) ((void)teff_atomic_fetch_max(pointer, value))
#define teff_atomic_fmin(pointer, value) ((void)teff_atomic_fetch_fmin(pointer, value))
#define teff_atomic_fmax(pointer, value) ((void)teff_atomic_fetch_fmax(pointer, value))
#define teff_atomic_store(pointer, ...) \
  ((void)TEFF_FRESH_(TEFF_REPLACE_, pointer, (__VA_ARGS__), TEFF_STORE_))

/* If the element has the bytes of `*expected`, replaces it and gives 1. If not, copies it into `*expected`
 * and gives 0. It never fails spuriously. */
#define teff_atomic_compare_exchange(pointer, expected, ...) \
  TEFF_FRESH_(TEFF_COMPARE_EXCHANGE_, pointer, expected, (__VA_ARGS__))

/* Orders this iteration's accesses before the call ahead of those after it, for hand-made protocols. The
 * debug back end trusts an iteration that calls it, and reports no race for it. */
TEFF_INLINE_ void teff_atomic_fence(void) {
  teff_note_atomic_(0);
#if defined __SANITIZE_THREAD__ || (defined __clang__ && !defined TEFF_DEVICE_PASS)
  /* ThreadSanitizer cannot see a fence, but it sees a lock, which orders at least as much. */
  extern void __tsan_init(void) __attribute__((__weak__)); /* NOLINT(bugprone-reserved-identifier) */
  if (__tsan_init) {
    teff_lock_(0);
    teff_unlock_(0);
    return;
  }
#endif
#ifndef __SANITIZE_THREAD__
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

/* For each turn of a loop that waits for another iteration. `attempt` counts the turns so far. */
#define teff_pause(attempt) teff_back_off_(attempt)

#define TEFF_FETCH_(p, pointer, value, operation, sign) \
  __extension__({                                       \
    TEFF_OPERANDS_(p, pointer, value);                  \
    TEFF_ARITHMETIC_(p, operation, sign)                \
    p##old_;                                            \
  })

#define TEFF_FETCH_EXTREME_(p, pointer, value, replaces, beats)                \
  __extension__({                                                              \
    TEFF_OPERANDS_(p, pointer, value);                                         \
    TEFF_UPDATE_(p, replaces(beats, p##old_, p##value_) ? p##value_ : p##old_) \
    p##old_;                                                                   \
  })

#define TEFF_ATOMIC_ADD_(p, pointer, value) \
  __extension__({                           \
    TEFF_OPERANDS_(p, pointer, value);      \
    TEFF_ADD_QUIETLY_(p)                    \
    (void)0;                                \
  })

#define TEFF_REPLACE_(p, pointer, value, operation)       \
  __extension__({                                         \
    TEFF_OPERANDS_(p, pointer, value);                    \
    (void)sizeof(*p = p##value_);                         \
    (void)TEFF_MOVE_(operation, p, &p##value_, &p##old_); \
    p##old_;                                              \
  })

#define TEFF_ATOMIC_LOAD_(p, pointer)                                                         \
  __extension__({                                                                             \
    const TEFF_AUTO_ p = (pointer);                                                           \
    TEFF_REFUSE_ARRAY_(__typeof__(*p), "an atomic cannot give an array: put it in a struct"); \
    TEFF_UNQUALIFIED_(*p) p##old_;                                                            \
    teff_note_atomic_(p);                                                                     \
    (void)TEFF_MOVE_(TEFF_LOAD_, p, &p##old_, &p##old_);                                      \
    p##old_;                                                                                  \
  })

#define TEFF_COMPARE_EXCHANGE_(p, pointer, expected, value)          \
  __extension__({                                                    \
    const TEFF_AUTO_ p = (pointer);                                  \
    TEFF_UNQUALIFIED_(*p) p##value_ = value;                         \
    TEFF_POINTER_TO_(__typeof__(p##value_), p##expected_, expected); \
    (void)sizeof(*p = p##value_);                                    \
    teff_note_atomic_(p);                                            \
    TEFF_MOVE_(TEFF_COMPARE_, p, &p##value_, p##expected_);          \
  })

#include "detail/lib/restore_macros.h"
#endif
