#include "backend/cpu/sleef.h"

#include "backend/cpu/topology.h"
#include "backend/float_mode.h"
#include "jit/cpu_image.h"
#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <teff/detail/abi/kernel.h>

static void *library;

/* A fully static program has no loader, and must not get a second C library. */
static void open_library(void) {
  if (getauxval(AT_BASE)) library = dlopen("libsleef.so.3", RTLD_NOW | RTLD_LOCAL);
}

any_function *find_in_sleef(const char *name) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, open_library);
  char full[sizeof(cpu_fixup) + sizeof SLEEF_PREFIX "finz_purecfma"];
  const size_t prefix = strlen(SCALAR_SLEEF_PREFIX);
  if (strncmp(name, SCALAR_SLEEF_PREFIX, prefix) == 0) {
    const bool has_fma = has_vector_unit(best_instructions());
    snprintf(full, sizeof full, SLEEF_PREFIX "%s_%spurec%s", has_fma ? "finz" : "cinz", name + prefix,
             has_fma ? "fma" : "");
    name = full;
  }
  const void *address = library ? dlsym(library, name) : NULL;
  any_function *found;
  memcpy((void *)&found, (const void *)&address, sizeof found);
  return found;
}

/* SLEEF computes every case and then selects one, so it raises exceptions that the function does not. */
#define DEFINE_CALL(T)                                                    \
  T call_sleef_##T(T x, T y, any_function *own, any_function *standard) { \
    if (!has_traps()) return ((T(*)(T, T))own)(x, y);                     \
    const exception_state before = suspend_traps();                       \
    const T result = ((T(*)(T, T))own)(x, y);                             \
    resume_traps(before);                                                 \
    if (!isfinite(result)) (void)((T(*)(T, T))standard)(x, y);            \
    return result;                                                        \
  }

DEFINE_CALL(double)
DEFINE_CALL(float)
