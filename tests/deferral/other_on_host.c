/* A kernel whose host code reads other elements than the code that the compiler sees. */
#include "other_on_host.h"

TEFF_KERNEL(shift, (i), in(double, 1, u), each_out(double, v)) {
#ifdef TEFF_DEVICE_PASS
  *v = teff_at(u, i);
#else
  *v = teff_at(u, i + 1);
#endif
}

const teff_kernel_ *kernel_with_other_host_code(void) { return &teff_kernel_of_shift; }
