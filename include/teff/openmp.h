/* Sharing device memory with OpenMP's target regions. Compile with -fopenmp. */
#ifndef TEFF_OPENMP_H
#define TEFF_OPENMP_H

#include <omp.h>

#include "detail/lib/hide_macros.h"

#include "runtime.h"

/* Makes the calling thread's target regions run where the device copies of views are: on Teff's GPU, or on
 * the host under a CPU back end. Call it before the first target construct, so that both use one CUDA
 * context. */
static inline teff_status teff_share_device_with_openmp(void) {
  const int gpu = teff_device().id;
  if (gpu >= omp_get_num_devices())
    return teff_raise(
        TEFF_ERROR_BACKEND,
        "teff_share_device_with_openmp: Teff runs on GPU %d, but OpenMP sees %d devices; build with "
        "offloading and install its runtime's plug-in, or set TEFF_BACKEND=openmp",
        gpu, omp_get_num_devices());
  omp_set_default_device(gpu >= 0 ? gpu : omp_get_initial_device());
  return TEFF_OK;
}

#include "detail/lib/restore_macros.h"
#endif
