/* What a kernel's footprints come to in one launch. */
#ifndef BACKEND_FOOTPRINTS_H
#define BACKEND_FOOTPRINTS_H

#include "backend/window.h"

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

/* The bytes at `place` in the arguments that a footprint's integer is known to have: all of a value role's,
 * or else the low 4. */
size_t bytes_of_integer(const teff_kernel_ *kernel, int32_t place);

/* Whether the footprint is of a teff_at, or of a subscript of an array role. */
bool names_elements(const launch_view *view, const teff_footprint_ *box);

/* In the view's own indices. It is the whole axis where no more is known. */
axis_reach reach_along(const launch *work, const launch_view *view, const teff_footprint_ *box, int axis);

/* Both ends count, so it is empty if `low` is above `high`. */
typedef struct {
  teff_index low, high;
} index_bounds;

/* What all the launch's iterations reach. */
index_bounds elements_along(const launch *work, axis_reach reach);

/* Where a deferred launch's view lies in its array, whose indices start at zero. */
typedef struct {
  int axis[TEFF_MAX_RANK];         /* the array's for each of the view's, or -1 if that has one element */
  teff_index first[TEFF_MAX_RANK]; /* the array's indices of the view's first element */
} view_placement;

/* These give false unless the view is a box of its array, with the same steps. The second gives a reach for
 * each of the array's axes. */
bool place_view(const launch_view *view, view_placement *placement);
bool reach_in_array(const launch *work, const launch_view *view, const teff_footprint_ *box,
                    axis_reach *axes);

/* Whether the iteration at `point` may touch that element of the view. */
bool is_in_footprints(const launch *work, const launch_view *view, const teff_index *point,
                      const teff_index *indices);

#endif
