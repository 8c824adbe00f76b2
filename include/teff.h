/* Teff: parallel kernels in C, for CPU cores and GPUs. Each header below states its calls' contracts. */
#ifndef TEFF_H
#define TEFF_H

#include "teff/detail/lib/hide_macros.h"

#include "teff/atomic.h"
#include "teff/bundle.h"
#include "teff/formula.h"
#include "teff/graph.h"
#include "teff/kernel.h"
#include "teff/profile.h"
#include "teff/random.h"
#include "teff/runtime.h"
#include "teff/token.h"
#include "teff/view.h"

#include "teff/detail/lib/restore_macros.h"
#endif
