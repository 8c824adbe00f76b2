/* A thread's floating-point mode: its rounding, its traps, and whether it flushes subnormal numbers to zero.
 * Every share of a job runs in the mode of the thread that made the call. */
#ifndef BACKEND_FLOAT_MODE_H
#define BACKEND_FLOAT_MODE_H

#include <fenv.h>
#include <stdbool.h>
#include <string.h>

static inline femode_t current_float_mode(void) {
  femode_t mode = {0};
  fegetmode(&mode);
#ifdef __x86_64__
  /* These bits are the exceptions that have been raised, which would make equal modes differ. */
  mode.__mxcsr &= ~0x3Fu;
#endif
  return mode;
}

static inline bool is_in_float_mode(const femode_t *mode) {
  const femode_t own = current_float_mode();
  return memcmp(&own, mode, sizeof own) == 0;
}

/* An exception from earlier work must not set off a trap that the mode enables. */
static inline void enter_float_mode(const femode_t *mode) {
  feclearexcept(FE_ALL_EXCEPT);
  fesetmode(mode);
}

#ifdef __x86_64__
/* Kernels compute with SSE and AVX, whose state is in one register. fenv.h would also visit the x87's,
 * slowly. */
typedef unsigned exception_state;
enum { RAISED_BITS = 0x3F, MASKED_BITS = 0x1F80 };

static inline exception_state current_exceptions(void) { return __builtin_ia32_stmxcsr(); }
static inline bool enables_traps(exception_state state) { return (state & MASKED_BITS) != MASKED_BITS; }
static inline void resume_traps(exception_state before) { __builtin_ia32_ldmxcsr(before); }

static inline exception_state suspend_traps(void) {
  const exception_state before = current_exceptions();
  __builtin_ia32_ldmxcsr(before | MASKED_BITS);
  return before;
}

/* "Inexact" is left as it is, since nearly every launch would have to clear it. */
static inline void forget_new_exceptions(exception_state before) {
  const exception_state now = current_exceptions(),
                        added = now & ~before & RAISED_BITS & ~(unsigned)FE_INEXACT;
  if (added) __builtin_ia32_ldmxcsr(now & ~added);
}
#else
typedef struct {
  int raised, trapped;
} exception_state;

static inline exception_state current_exceptions(void) {
  return (exception_state){fetestexcept(FE_ALL_EXCEPT), fegetexcept()};
}
static inline bool enables_traps(exception_state state) { return state.trapped > 0; }

static inline void forget_new_exceptions(exception_state before) {
  feclearexcept(FE_ALL_EXCEPT & ~FE_INEXACT & ~before.raised);
}

static inline exception_state suspend_traps(void) {
  const exception_state before = current_exceptions();
  fedisableexcept(FE_ALL_EXCEPT);
  return before;
}

static inline void resume_traps(exception_state before) {
  forget_new_exceptions(before);
  feenableexcept(before.trapped);
}
#endif

static inline bool has_traps(void) { return enables_traps(current_exceptions()); }

#endif
