/* What a kernel's footprints come to in one launch. */
#ifndef BACKEND_FOOTPRINTS_H
#define BACKEND_FOOTPRINTS_H

#include "backend/launch.h"

/* The indices of an axis from `low` to `high`, plus `scale` times one of the iteration's indices. */
typedef struct {
  int index; /* any index, if `scale` is zero */
  teff_index scale, low, high;
} axis_reach;

/* Whether the compiler knows all that the kernel does. It then has no effect but on its views and results. */
static inline bool has_footprints(const teff_kernel_ *kernel) {
  return kernel->gpu && kernel->gpu->footprint_count > 0;
}

/* The view that a footprint is about, or NULL if no view is at its place. */
const launch_view *view_of_footprint(const launch *work, const teff_footprint_ *box);

/* In the view's own indices. It is the whole axis where no more is known. */
axis_reach reach_along(const launch *work, const launch_view *view, const teff_footprint_ *box, int axis);

/* Whether the iteration at `point` may touch that element of the view. */
bool is_in_footprints(const launch *work, const launch_view *view, const teff_index *point,
                      const teff_index *indices);

#endif
