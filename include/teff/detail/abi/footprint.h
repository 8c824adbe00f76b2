/* Which elements an iteration of a kernel may touch, as the compiler has worked it out. */
#ifndef TEFF_DETAIL_ABI_FOOTPRINT_H
#define TEFF_DETAIL_ABI_FOOTPRINT_H

#include "../../element.h"
#include <stdint.h>

enum { TEFF_NO_TERM_ = -1, TEFF_UNBOUNDED_ = -2 };

/* The numbers from `low` to `high`, plus `scale` times one of the iteration's indices, plus `factor` times
 * the integer at `value_place` in the kernel's arguments. `index` and `value_place` may be TEFF_NO_TERM_. An
 * `index` of TEFF_UNBOUNDED_ stands for any number. The body may compute in any type of 32 bits or more, so
 * all this holds only modulo 2^32. */
typedef struct {
  int32_t index, scale, value_place, factor, low, high;
} teff_interval_;

/* A box of elements of the view whose span or pointer is at `place` in the arguments. An array role has the
 * rank TEFF_BY_POINTER_ and one axis. If the rank or the size is not the role's, any element may be touched.
 */
enum { TEFF_BY_POINTER_ = -1 };
typedef struct {
  int32_t place, rank, element_size, writes;
  int32_t accesses;   /* the loads or stores in the iteration's code */
  int32_t is_certain; /* every iteration stores all of the box */
  uint64_t sources;   /* of a box that is written: the footprints whose elements may decide what is stored */
  teff_interval_ axes[TEFF_MAX_RANK];
} teff_footprint_;

/* A kernel's footprint in a set of them. The later ones share a bit. */
#define TEFF_FOOTPRINT_BIT_(number) ((uint64_t)1 << ((number) < 63 ? (number) : 63))

#endif
