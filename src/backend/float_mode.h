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

#endif
