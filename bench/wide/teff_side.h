#ifndef WIDE_TEFF_SIDE_H
#define WIDE_TEFF_SIDE_H

#include "arithmetic.h"
#include "wide.h"

#include <teff.h>

/* An owner of one of the arrays of the problem `p`, with the given extents. */
#define ARRAY(T, member, ...) teff_wrap_device(T, #member, p->member, __VA_ARGS__)

#endif
