/* A launch, from the caller's arguments to the back end. */
#ifndef CORE_LAUNCH_H
#define CORE_LAUNCH_H

#include "core/coherence.h"

enum { MAX_LAUNCH_VIEWS = 256 };

/* Checks the range and the arguments, and fills in `work`, whose kernel, block and views the caller supplies.
 * The views' shapes still point into the caller's arguments. */
teff_status describe_launch(launch *work, const teff_range *range, const void *const *arguments);

/* Whether two views of launches over `range` touch a common element. */
bool views_overlap(const launch_view *a, const launch_view *b, const teff_range *range);

/* What the launch does to each allocation as a whole. `uses` has room for one for each view. Gives the count.
 */
size_t list_uses(const launch *work, use *uses);

/* Points the launch's spans at the copies on `side`, which must exist. */
void bind_views(launch *work, teff_side side);

/* One piece of memory with the launch, its views and its block, which `free` takes; or NULL. */
launch *copy_launch(const launch *work);

/* Has the queue's back end run a launch or a plan between the holding and the finishing of `uses`. */
teff_status run_on(teff_queue *queue, const use *uses, int use_count, launch *work, const graph_plan *plan,
                   const char *who);

/* All of a launch but the report of its error. It takes the lock itself. `loop` may be NULL. */
teff_status launch_kernel(const teff_kernel_ *kernel, const teff_range *range, const void *const *arguments,
                          const teff_loop_ *loop);

/* Takes a checked launch in place of the back end, with the lock held. `work` lies on the caller's stack, so
 * a recorder must copy it. */
typedef teff_status (*launch_recorder)(const launch *work, teff_queue *queue);

/* Sends this thread's launches to `recorder`, or with NULL lets them run again. Needs no lock. */
void set_recorder(launch_recorder recorder);

static inline bool is_used(const launch *work, const launch_view *view) {
  if (!view->handle.allocation) return false;
  if (is_result_array(view)) return shape_count(view->box) > 0;
  return view->role->kind == TEFF_RESULT_VIEW_ || (work->count > 0 && shape_count(view->box) > 0);
}

#endif
