/* The machinery of atomic.h. An element of 1, 2, 4 or 8 aligned bytes uses the processor's atomics. Every
 * other element is guarded by a lock that its address selects, whatever the operation, so kinds can mix.
 * A GPU thread's local variable needs neither. */
#ifndef TEFF_DETAIL_LIB_ATOMIC_WORDS_H
#define TEFF_DETAIL_LIB_ATOMIC_WORDS_H

#include "../../reducer.h"

#ifdef TEFF_DEVICE_PASS
#include "../gpu/warp.h"

/* The top bit of a lock is exclusive. The rest count additions to complex numbers, which commute part by
 * part and so need not exclude one another. */
#define TEFF_EXCLUSIVE_ 0x80000000u

TEFF_INLINE_ uint32_t *teff_lock_of_(const void *element) {
  return teff_gpu_locks_() + (uintptr_t)element / 16 % TEFF_GPU_LOCKS_;
}

TEFF_INLINE_ void teff_lock_(const void *element) {
  if (teff_gpu_is_local_(element)) return;
  uint32_t *lock = teff_lock_of_(element);
  while (__atomic_fetch_or(lock, TEFF_EXCLUSIVE_, __ATOMIC_RELAXED) & TEFF_EXCLUSIVE_) teff_gpu_pause_();
  while (__atomic_load_n(lock, __ATOMIC_RELAXED) != TEFF_EXCLUSIVE_) teff_gpu_pause_();
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

TEFF_INLINE_ void teff_unlock_(const void *element) {
  if (teff_gpu_is_local_(element)) return;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __atomic_fetch_and(teff_lock_of_(element), ~TEFF_EXCLUSIVE_, __ATOMIC_RELAXED);
}

TEFF_INLINE_ void teff_add_real_(void *element, const void *value, void *old, size_t size) {
  if (size == 4)
    *(float *)old = __atomic_fetch_add((float *)element, *(const float *)value, __ATOMIC_RELAXED);
  else
    *(double *)old = __atomic_fetch_add((double *)element, *(const double *)value, __ATOMIC_RELAXED);
}

TEFF_INLINE_ void teff_add_complex_(void *element, const void *value, size_t size) {
  uint32_t *lock = teff_lock_of_(element);
  while (__atomic_fetch_add(lock, 1, __ATOMIC_RELAXED) & TEFF_EXCLUSIVE_) {
    __atomic_fetch_sub(lock, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(lock, __ATOMIC_RELAXED) & TEFF_EXCLUSIVE_) teff_gpu_pause_();
  }
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  union {
    float single;
    double twice;
  } old;
  teff_add_real_(element, value, &old, size / 2);
  teff_add_real_((char *)element + size / 2, (const char *)value + size / 2, &old, size / 2);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __atomic_fetch_sub(lock, 1, __ATOMIC_RELAXED);
}

TEFF_INLINE_ void teff_back_off_(unsigned attempt) {
  if (attempt > 2) teff_gpu_pause_();
}

TEFF_INLINE_ void teff_note_atomic_(const void *element TEFF_UNUSED_) {}

#define TEFF_ON_DEVICE_(...) __VA_ARGS__
#else
TEFF_BEGIN_C_
TEFF_API_ void teff_lock_(const void *element);
TEFF_API_ void teff_unlock_(const void *element);
TEFF_API_ void teff_back_off_(unsigned attempt);

/* The debug back end must tell atomic changes from races. A NULL element stands for a fence. */
TEFF_API_ extern int teff_debugging_;
TEFF_API_ void teff_debug_atomic_(const void *element);
TEFF_END_C_

TEFF_INLINE_ void teff_note_atomic_(const void *element) {
  if (TEFF_RARELY_(__atomic_load_n(&teff_debugging_, __ATOMIC_RELAXED))) teff_debug_atomic_(element);
}

#define TEFF_ON_DEVICE_(...)
#endif

#define TEFF_IS_WORD_(p)                                                                                \
  (sizeof *(p) <= 8 && (sizeof *(p) & (sizeof *(p) - 1)) == 0 &&                                        \
   (__alignof__(__typeof__(*(p))) >= sizeof *(p) || (uintptr_t)(p) % sizeof *(p) == 0) TEFF_ON_DEVICE_( \
       &&!TEFF_IS_KIND_(__typeof__(*(p)), COMPLEX) && !teff_gpu_is_local_((const void *)(p))))

typedef uint8_t __attribute__((__may_alias__)) teff_word1_;
typedef uint16_t __attribute__((__may_alias__)) teff_word2_;
typedef uint32_t __attribute__((__may_alias__)) teff_word4_;
typedef uint64_t __attribute__((__may_alias__)) teff_word8_;

enum { TEFF_LOAD_, TEFF_STORE_, TEFF_EXCHANGE_, TEFF_COMPARE_, TEFF_ADD_, TEFF_AND_, TEFF_OR_, TEFF_XOR_ };

#define TEFF_DEFINE_WORD_(size)                                                                             \
  TEFF_INLINE_ int teff_on_word##size##_(int operation, void *element, const void *value, void *old) {      \
    teff_word##size##_ *word = (teff_word##size##_ *)element, given = 0, seen = 0;                          \
    int done = 1;                                                                                           \
    if (operation != TEFF_LOAD_) __builtin_memcpy(&given, value, size);                                     \
    if (operation == TEFF_COMPARE_) __builtin_memcpy(&seen, old, size);                                     \
    switch (operation) {                                                                                    \
    case TEFF_LOAD_: seen = __atomic_load_n(word, __ATOMIC_RELAXED); break;                                 \
    case TEFF_STORE_: __atomic_store_n(word, given, __ATOMIC_RELAXED); break;                               \
    case TEFF_EXCHANGE_: seen = __atomic_exchange_n(word, given, __ATOMIC_RELAXED); break;                  \
    case TEFF_ADD_: seen = __atomic_fetch_add(word, given, __ATOMIC_RELAXED); break;                        \
    case TEFF_AND_: seen = __atomic_fetch_and(word, given, __ATOMIC_RELAXED); break;                        \
    case TEFF_OR_: seen = __atomic_fetch_or(word, given, __ATOMIC_RELAXED); break;                          \
    case TEFF_XOR_: seen = __atomic_fetch_xor(word, given, __ATOMIC_RELAXED); break;                        \
    default: done = __atomic_compare_exchange_n(word, &seen, given, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    }                                                                                                       \
    __builtin_memcpy(old, &seen, size);                                                                     \
    return done;                                                                                            \
  }
TEFF_DEFINE_WORD_(1)
TEFF_DEFINE_WORD_(2)
TEFF_DEFINE_WORD_(4)
TEFF_DEFINE_WORD_(8)

/* Chooses by the size before inlining, so the compiler never sees a copy of the wrong length. */
#define TEFF_ON_WORD_(operation, p, value, old)                                       \
  (sizeof *(p) == 1   ? teff_on_word1_(operation, (void *)(uintptr_t)(p), value, old) \
   : sizeof *(p) == 2 ? teff_on_word2_(operation, (void *)(uintptr_t)(p), value, old) \
   : sizeof *(p) == 4 ? teff_on_word4_(operation, (void *)(uintptr_t)(p), value, old) \
   : sizeof *(p) == 8 ? teff_on_word8_(operation, (void *)(uintptr_t)(p), value, old) \
                      : 0)

/* Load, store, exchange and compare-exchange under the lock. */
TEFF_INLINE_ int teff_on_locked_(int operation, void *element, const void *value, void *old, size_t size) {
  teff_lock_(element);
  const int done = operation != TEFF_COMPARE_ || __builtin_memcmp(element, old, size) == 0;
  __builtin_memcpy(old, element, size);
  if (done && operation != TEFF_LOAD_) __builtin_memcpy(element, value, size);
  teff_unlock_(element);
  return done;
}

#define TEFF_MOVE_(operation, p, value, old)                  \
  (TEFF_IS_WORD_(p) ? TEFF_ON_WORD_(operation, p, value, old) \
                    : teff_on_locked_(operation, (void *)(uintptr_t)(p), value, old, sizeof *(p)))

/* Declares `p`, and `p##value_` and `p##old_` of the element's type. */
#define TEFF_OPERANDS_(p, pointer, value)             \
  const TEFF_AUTO_ p = (pointer);                     \
  TEFF_UNQUALIFIED_(*p) p##value_ = (value), p##old_; \
  teff_note_atomic_(p)

/* Replaces the element by `next`, an expression of `p##old_`. An update that changes nothing writes nothing.
 */
#define TEFF_UPDATE_(p, next)                                                \
  if (TEFF_IS_WORD_(p)) {                                                    \
    (void)TEFF_ON_WORD_(TEFF_LOAD_, p, 0, &p##old_);                         \
    for (unsigned p##attempt_ = 0;; teff_back_off_(p##attempt_++)) {         \
      const __typeof__(p##old_) p##next_ = (next);                           \
      if (__builtin_memcmp(&p##next_, &p##old_, sizeof p##old_) == 0) break; \
      if (TEFF_ON_WORD_(TEFF_COMPARE_, p, &p##next_, &p##old_)) break;       \
    }                                                                        \
  } else {                                                                   \
    teff_lock_(p);                                                           \
    p##old_ = *p;                                                            \
    *p = (next);                                                             \
    teff_unlock_(p);                                                         \
  }

/* An operation that integers have an instruction for. */
#define TEFF_ARITHMETIC_(p, operation, sign)                                                     \
  if (TEFF_IS_KIND_(__typeof__(p##old_), INTEGER) && TEFF_IS_WORD_(p))                           \
    (void)TEFF_ON_WORD_(operation, p, &p##value_, &p##old_);                                     \
  TEFF_ON_DEVICE_(else if (operation == TEFF_ADD_ && TEFF_IS_KIND_(__typeof__(p##old_), REAL) && \
                           sizeof *p >= 4 && TEFF_IS_WORD_(p))                                   \
                      teff_add_real_(p, &p##value_, &p##old_, sizeof *p);)                       \
  else TEFF_UPDATE_(p, p##old_ sign p##value_)

#ifdef TEFF_DEVICE_PASS
/* When a whole warp adds to one element, one lane adds the warp's sum. */
#define TEFF_ADD_QUIETLY_(p)                                                                                 \
  const int p##local_ = teff_gpu_is_local_((const void *)p);                                                 \
  const int p##combined_ =                                                                                   \
      !p##local_ && teff_gpu_active_lanes_() == teff_all_lanes_() && teff_gpu_all_agree_((uintptr_t)p);      \
  if (TEFF_RARELY_(p##combined_))                                                                            \
    TEFF_ROLLED_ for (uint32_t p##distance_ = 1; p##distance_ < teff_gpu_warp_width_(); p##distance_ *= 2) { \
      teff_shuffle_(teff_all_lanes_(), &p##old_, &p##value_, sizeof *p, teff_gpu_lane_() ^ p##distance_);    \
      p##value_ += p##old_;                                                                                  \
    }                                                                                                        \
  if (!p##combined_ || teff_gpu_lane_() == 0) {                                                              \
    if (TEFF_IS_KIND_(__typeof__(p##old_), COMPLEX) && !p##local_)                                           \
      teff_add_complex_(p, &p##value_, sizeof *p);                                                           \
    else                                                                                                     \
      TEFF_ARITHMETIC_(p, TEFF_ADD_, +)                                                                      \
  }
#else
#define TEFF_ADD_QUIETLY_(p) TEFF_ARITHMETIC_(p, TEFF_ADD_, +)
#endif

#endif
