/* Floating-point traps, and whether a test can rely on them. */
#ifndef TESTS_LANES_TRAPS_H
#define TESTS_LANES_TRAPS_H

#include "support.h"

#include <fenv.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRAPPED = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

static inline bool enable_traps(void) {
  feclearexcept(FE_ALL_EXCEPT);
  return feenableexcept(TRAPPED) != -1;
}

static inline void disable_traps(void) { fedisableexcept(TRAPPED); }

/* Whether kernels run in the loops that gcc or clang made, which may take an operation out of its guard. */
static inline bool runs_plain_loops(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
  return true;
#else
  const char *compiler = teff_compiler().path;
  return backend_is("debug") || (!getenv("TEFF_COMPILER") && (!compiler || access(compiler, X_OK) != 0));
#endif
}

static inline void skip_without_traps(void) {
  const bool can_trap = enable_traps();
  disable_traps();
  if (!can_trap || backend_is("cuda") || runs_plain_loops()) skip();
}

#endif
