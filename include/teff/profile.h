/* Named regions, for the profile, the trace, NVTX and Kokkos Tools. docs/profiling.md has the settings. */
#ifndef TEFF_PROFILE_H
#define TEFF_PROFILE_H

#include "detail/lib/hide_macros.h"

#include "error.h"

TEFF_BEGIN_C_

/* Regions nest, and belong to the calling thread. The name is copied. Neither call waits for the GPU or
 * starts a back end. Ending a region when none is open is an error. */
TEFF_API_ teff_status teff_region_begin(const char *name);
TEFF_API_ teff_status teff_region_end(void);

/* TEFF_REGION(name); is a declaration, which begins a region that ends with its block. */
#define TEFF_REGION(name)                                \
  const teff_status TEFF_CAT_(teff_region_, __COUNTER__) \
  TEFF_UNUSED_                                           \
  __attribute__((__cleanup__(teff_end_scoped_region_))) = teff_region_begin(name)

TEFF_INLINE_ void teff_end_scoped_region_(const teff_status *begun) {
  if (*begun == TEFF_OK) teff_region_end();
}

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
