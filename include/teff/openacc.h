/* Sharing device memory with OpenACC regions. Compile with -fopenacc. */
#ifndef TEFF_OPENACC_H
#define TEFF_OPENACC_H

#include <openacc.h>

#include "detail/lib/hide_macros.h"

#include "runtime.h"

/* Makes the calling thread's OpenACC regions run where the device copies of views are: on Teff's GPU, or on
 * the host under a CPU back end. Call it before the first OpenACC construct, so that both use one CUDA
 * context. */
static inline teff_status teff_share_device_with_openacc(void) {
  const int gpu = teff_device().id;
  if (gpu < 0) {
    acc_set_device_type(acc_device_host);
    return TEFF_OK;
  }
  if (gpu >= acc_get_num_devices(acc_device_nvidia))
    return teff_raise(TEFF_ERROR_BACKEND,
                      "teff_share_device_with_openacc: Teff runs on GPU %d, but OpenACC sees %d; build with "
                      "offloading and install its runtime's plug-in, or set TEFF_BACKEND=threads",
                      gpu, acc_get_num_devices(acc_device_nvidia));
  acc_set_device_num(gpu, acc_device_nvidia);
  return TEFF_OK;
}

#include "detail/lib/restore_macros.h"
#endif
