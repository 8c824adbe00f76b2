#include "backend/cpu/tiling/schedules.h"

#include "backend/cpu/borrowed_pool.h"
#include "backend/cpu/pool.h"
#include "backend/cpu/tiling/skewed.h"
#include "base/spin.h"
#include <stdlib.h>
#include <teff/span.h>

/* In the order in which they are tried. */
enum { DEEP_TILES, LAUNCH_BY_LAUNCH, SHALLOW_TILES, SCHEDULES };
static const teff_index most_lag[] = {[DEEP_TILES] = 32, [SHALLOW_TILES] = 6};

enum { REMEMBERED_KINDS = 32, TRIALS = 2 };

/* A schedule that takes this much longer than the best gets no second trial. */
#define CLEARLY_SLOWER 1.25

/* Positions that are further from zero could overflow in sums. */
#define FARTHEST_POSITION (1L << 40)

/* Windows of one kind have the same kernels, and about as many launches and iterations. */
typedef struct {
  uint64_t key;
  bool is_warm; /* its first window also pays for page faults, and so is no trial */
  int trials[SCHEDULES];
  double ticks[SCHEDULES]; /* the fewest for each iteration */
} window_kind;

bool can_defer(const launch *work) {
  const teff_range *range = &work->range;
  /* A program's own pool may be gone by the time that the window runs. */
  bool suits = !borrowed.threads.run && !range->threads && !range->grain;
  for (int axis = 0; axis < range->rank; axis++)
    suits &=
        !range->tile[axis] && range->begin[axis] > -FARTHEST_POSITION && range->end[axis] < FARTHEST_POSITION;
  return suits;
}

static int magnitude_of(teff_index number) { return 64 - __builtin_clzll((uint64_t)number); }

static window_kind *kind_of(launch *const *launches, int count) {
  static window_kind kinds[REMEMBERED_KINDS];
  static unsigned oldest;
  const uint64_t mixer = 0x9E3779B97F4A7C15;
  uint64_t kernels = 0;
  teff_index most = 1;
  for (int k = 0; k < count; k++) {
    kernels |= 1ULL << ((uintptr_t)launches[k]->kernel * mixer >> 58);
    most = teff_max(most, launches[k]->count);
  }
  const uint64_t key =
      (kernels * mixer + (uint64_t)magnitude_of(most)) * mixer + (uint64_t)magnitude_of(count);
  for (int k = 0; k < REMEMBERED_KINDS; k++)
    if (kinds[k].key == key) return &kinds[k];
  window_kind *added = &kinds[oldest++ % REMEMBERED_KINDS];
  *added = (window_kind){.key = key};
  return added;
}

static int choose_schedule(const window_kind *kind) {
  int best = 0;
  for (int schedule = 0; schedule < SCHEDULES; schedule++) {
    if (!kind->trials[schedule]) return schedule;
    if (kind->ticks[schedule] < kind->ticks[best]) best = schedule;
  }
  for (int schedule = 0; schedule < SCHEDULES; schedule++)
    if (kind->trials[schedule] < TRIALS && kind->ticks[schedule] < CLEARLY_SLOWER * kind->ticks[best])
      return schedule;
  return best;
}

/* The launch has been accepted, so it runs on this thread if no others can be had. */
static void run_alone(launch *work) {
  if (cpu_run(&work, 1) == TEFF_OK) return;
  work->range.threads = 1;
  (void)cpu_run(&work, 1);
}

static void run_schedule(launch *const *launches, int count, int schedule, bool is_tiny) {
  placed_launch *placed = schedule == LAUNCH_BY_LAUNCH ? NULL : place_launches(launches, count);
  const tiling_limits limits = {pool_size(), most_lag[schedule], is_tiny};
  for (int done = 0; done < count;) {
    const int together = placed ? run_skewed(placed + done, count - done, limits) : 0;
    if (!together) run_alone(launches[done]);
    done += teff_max(together, 1);
  }
  free(placed);
}

void run_together(launch *const *launches, int count, bool forces_tiles) {
  if (count == 1 || forces_tiles) {
    run_schedule(launches, count, count == 1 ? LAUNCH_BY_LAUNCH : DEEP_TILES, forces_tiles);
    return;
  }
  window_kind *kind = kind_of(launches, count);
  const int schedule = choose_schedule(kind);
  const uint64_t start = ticks();
  run_schedule(launches, count, schedule, false);
  double iterations = 0;
  for (int k = 0; k < count; k++) iterations += (double)launches[k]->count;
  const double each = (double)(ticks() - start) / iterations;
  if (!kind->trials[schedule] || each < kind->ticks[schedule]) kind->ticks[schedule] = each;
  if (kind->is_warm && kind->trials[schedule] < TRIALS) kind->trials[schedule]++;
  kind->is_warm = true;
}
