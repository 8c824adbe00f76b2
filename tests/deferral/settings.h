#ifndef TESTS_DEFERRAL_SETTINGS_H
#define TESTS_DEFERRAL_SETTINGS_H

#include "support.h"
#include <stdlib.h>

typedef enum { ONE_BY_ONE, AS_TIMED, IN_TINY_TILES } launch_manner;

static inline void restart_to_run(launch_manner manner, int threads) {
  setenv("TEFF_DEFER", manner == ONE_BY_ONE ? "0" : "1", 1);
  setenv("TEFF_FORCE_TILES", manner == IN_TINY_TILES ? "1" : "0", 1);
  restart_with_threads(threads);
}

/* Only these back ends defer, and only the kernels that the compiler has seen. */
#define DEFERS(name) \
  ((backend_is("serial") || backend_is("threads") || backend_is("cuda")) && teff_kernel_of_##name.gpu)

#endif
