/* Launches of the loops that teffcc has taken where they stand. */
#include "core/heap.h"
#include "core/launch.h"
#include <stdio.h>

static bool has_flag(const teff_kernel_ *kernel, unsigned flag) {
  return __atomic_load_n(&kernel->memo->flags, __ATOMIC_RELAXED) & flag;
}

static teff_status find_device(bool *has_device) {
  *has_device = runtime.on[TEFF_DEVICE]->separate_memory && current_queue()->side == TEFF_DEVICE;
  if (!runtime.on[TEFF_DEVICE]->separate_memory) stop_tracking();
  return TEFF_OK;
}

/* On the CPU, the program's own OpenMP threads already have the data in their caches. */
int teff_takes_loop_(const teff_kernel_ *kernel) {
  if (inside_kernel()) return false;
  if (!(kernel->traits & TEFF_OPTIONAL_)) return true;
  if (!kernel->gpu || has_flag(kernel, MEMO_STAYS_ON_HOST) || is_recording() || runtime.forked ||
      !may_have_device())
    return false;
  bool has_device = false;
  (void)LOCKED(find_device(&has_device));
  return has_device;
}

static teff_status launch_loop(const teff_kernel_ *kernel, const void *const *arguments,
                               const teff_loop_ *loop) {
  teff_range range = {.rank = kernel->rank,
                      .threads = (int)loop->numbers[TEFF_LOOP_THREADS_],
                      .grain = (int)loop->numbers[TEFF_LOOP_GRAIN_]};
  for (size_t axis = 0; axis < (size_t)kernel->rank; axis++) {
    range.begin[axis] = loop->numbers[2 * axis];
    range.end[axis] = loop->numbers[2 * axis + 1];
    if (range.end[axis] < range.begin[axis])
      return fail(TEFF_ERROR_ARGUMENT, "kernel %s: its step does not lead towards its limit", kernel->name);
  }
  return launch_kernel(kernel, &range, arguments, loop);
}

/* An OpenMP loop has ended when the next statement starts, which the program's own clocks rely on. */
static teff_loop_outcome_ offer_loop(const teff_kernel_ *kernel, teff_status status, const char *place) {
  if (status == TEFF_OK) return teff_wait() == TEFF_OK ? TEFF_LOOP_RAN_ : TEFF_LOOP_FAILED_;
  const unsigned flags = MEMO_WARNED | (status == TEFF_ERROR_MEMORY ? MEMO_STAYS_ON_HOST : 0);
  if (!(__atomic_fetch_or(&kernel->memo->flags, flags, __ATOMIC_RELAXED) & MEMO_WARNED))
    fprintf(stderr, "teff: warning: %s: the loop runs on the host (%s)\n", place, failure_message());
  return TEFF_LOOP_STAYS_;
}

teff_loop_outcome_ teff_launch_loop_(const teff_kernel_ *kernel, const void *const *arguments,
                                     const teff_loop_ *loop) {
  const teff_status status = launch_loop(kernel, arguments, loop);
  const bool may_have_begun = status == TEFF_ERROR_KERNEL || status == TEFF_ERROR_RACE;
  if ((kernel->traits & TEFF_OPTIONAL_) && !may_have_begun) return offer_loop(kernel, status, loop->place);
  if (status != TEFF_OK) {
    (void)teff_raise(status, "%s: %s", loop->place, failure_message());
    return TEFF_LOOP_FAILED_;
  }
  if (!runtime.on[TEFF_DEVICE]->separate_memory) stop_tracking();
  return TEFF_LOOP_RAN_;
}
