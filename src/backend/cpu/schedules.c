#include "backend/cpu/schedules.h"

#include "backend/cpu/borrowed_pool.h"
#include "backend/cpu/pool.h"
#include "backend/cpu/skewed_tiles.h"
#include "base/spin.h"
#include <stdlib.h>
#include <teff/span.h>

typedef enum { IN_TILES, ONE_BY_ONE, SCHEDULES } schedule;

/* The slower schedule gets another trial now and then, since other programs may have disturbed its last. */
enum { REMEMBERED_KINDS = 32, WINDOWS_BETWEEN_TRIALS = 16 };

/* A window that takes longer than this finds nothing in the caches, so a part of it is trial enough. */
enum { LONG_WINDOW = 20000 * TICKS_PER_MICROSECOND, PARTS = 8 };

/* The schedule in use is timed more often, so its best time flatters it. */
#define LEAST_GAIN 1.2

/* Positions that are further from zero could overflow in sums. */
#define FARTHEST_POSITION (1L << 40)

/* Windows of one kind have the same kernels, and about as many launches and iterations. */
typedef struct {
  uint64_t key;
  uint64_t windows;
  double ticks[SCHEDULES]; /* the fewest for each iteration; zero before the first trial */
} window_kind;

break_reason find_obstacle(const backend_stream *stream, const launch *work) {
  (void)stream;
  const teff_range *range = &work->range;
  /* A program's own pool may be gone by the time that the window runs. */
  bool suits = !borrowed.threads.run && !range->threads && !range->grain;
  for (int axis = 0; axis < range->rank; axis++)
    suits &=
        !range->tile[axis] && range->begin[axis] > -FARTHEST_POSITION && range->end[axis] < FARTHEST_POSITION;
  return suits ? NO_BREAK : BREAK_SCHEDULE;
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

static double iterations_of(launch *const *launches, int count) {
  double iterations = 0;
  for (int k = 0; k < count; k++) iterations += (double)launches[k]->count;
  return iterations;
}

/* The first launches, in a number that has the same mix of kernels as the whole window. */
static int sample_size(launch *const *launches, int count) {
  const int period = period_of(launches, count);
  return (int)teff_min(divide_up(teff_max(count / PARTS, 2), period) * period, (teff_index)count);
}

/* The launch has been accepted, so it runs on this thread if no others can be had. */
static void run_alone(launch *work) {
  if (cpu_run(&work, 1) == TEFF_OK) return;
  work->range.threads = 1;
  (void)cpu_run(&work, 1);
}

static void run_schedule(const deferred_launches *window, launch *const *launches, int count,
                         schedule chosen) {
  const window_observer *observer = window->observer;
  const tiling_limits limits = {pool_size(), window->forces_tiles};
  placed_launch *placed = chosen == IN_TILES && count > 1 ? place_launches(launches, count) : NULL;
  for (int done = 0; done < count;) {
    break_reason ending = BREAK_NO_GAIN;
    if (observer)
      observer->begin(launches + done,
                      placed ? count_skewed(placed + done, count - done, limits, &ending) : 1);
    const int together = placed ? run_skewed(placed + done, count - done, limits) : 0;
    for (int k = done; k < done + together; k++) hide_exceptions(&placed[k].job);
    if (!together) run_alone(launches[done]);
    done += teff_max(together, 1);
    if (observer) observer->end();
    if (observer && done < count) observer->note_break(launches[done], ending);
  }
  free(placed);
}

static void run_timed(const deferred_launches *window, int count, schedule chosen, window_kind *kind) {
  launch *const *launches = window->launches;
  const uint64_t start = ticks();
  run_schedule(window, launches, count, chosen);
  const double each = (double)(ticks() - start + 1) / iterations_of(launches, count);
  if (kind->ticks[chosen] == 0 || each < kind->ticks[chosen]) kind->ticks[chosen] = each;
}

teff_status run_together(backend_stream *stream, const deferred_launches *window) {
  (void)stream;
  launch *const *launches = window->launches;
  const int count = window->count;
  if (count == 1 || window->forces_tiles) {
    run_schedule(window, launches, count, IN_TILES);
    return TEFF_OK;
  }
  window_kind *kind = kind_of(launches, count);
  /* A schedule's first window may also pay for page faults or for finding its threads, so each gets two. */
  const uint64_t number = kind->windows++;
  const bool tiles_pay = LEAST_GAIN * kind->ticks[IN_TILES] < kind->ticks[ONE_BY_ONE];
  const schedule best = number < 4 || tiles_pay ? IN_TILES : ONE_BY_ONE;
  int tried = 0;
  if (number == 2 || number % WINDOWS_BETWEEN_TRIALS == 3) {
    const bool is_long = kind->ticks[best] * iterations_of(launches, count) > LONG_WINDOW;
    tried = is_long && best == IN_TILES ? sample_size(launches, count) : count;
    run_timed(window, tried, best == IN_TILES ? ONE_BY_ONE : IN_TILES, kind);
  }
  if (tried == 0)
    run_timed(window, count, best, kind);
  else
    run_schedule(window, launches + tried, count - tried, best);
  return TEFF_OK;
}
