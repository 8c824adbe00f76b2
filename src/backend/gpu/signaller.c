#include "backend/gpu/stream.h"

#include <teff/kernel.h>

TEFF_KERNEL(teff_signal, (i)) {}

const teff_kernel_ *signalling_kernel(void) { return &TEFF_OWN_(kernel, teff_signal); }
