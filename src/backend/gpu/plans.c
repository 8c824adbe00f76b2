#include "backend/gpu/plans.h"

#include "jit/process.h"
#include <stdlib.h>
#include <teff/span.h>

enum { REMEMBERED_WINDOWS = 128 };

/* In the GPU's cycles: a few milliseconds. */
#define HOT_COST 5e6

/* While some of its code is being made, a window is planned again at intervals of this many times what that
 * takes, and of at most this many seconds. */
#define PLANNING_PAUSE 20
#define LONGEST_PAUSE 0.25

/* A window whose last launch comes this often in it is a loop, even if it is itself new. */
enum { FEWEST_TURNS = 8 };

enum { MOST_NEW_IN_A_ROW = 32, SKIPPED_LAUNCHES = 16384 };

static int new_in_a_row, launches_to_skip;
static uint64_t keys[REMEMBERED_WINDOWS], windows_run;
static window_plan plans[REMEMBERED_WINDOWS];

static void free_parts(window_plan *plan) {
  for (int k = 0; k < plan->part_count; k++) free(plan->parts[k].dead);
  free(plan->parts);
  plan->parts = NULL;
  plan->part_count = 0;
}

static void clear_plan(window_plan *plan) {
  free_parts(plan);
  for (int k = 0; k < REPLAYS; k++) free_replay(&plan->replays[k]);
  free_contest(&plan->race);
  *plan = (window_plan){0};
}

bool skips_launch(void) { return launches_to_skip > 0 && launches_to_skip--; }

void forget_plans(void) {
  new_in_a_row = launches_to_skip = 0;
  for (int k = 0; k < REMEMBERED_WINDOWS; k++) {
    clear_plan(&plans[k]);
    keys[k] = 0;
  }
}

static uint64_t key_of(const deferred_launches *window) {
  array_numbering numbering = {0};
  uint64_t key = 0;
  for (int k = 0; k < window->count; k++) key = add_launch_to_hash(key, window->launches[k], &numbering);
  for (int k = 0; k < window->array_count; k++)
    if (window->arrays[k].is_released) key = add_to_hash(key, (uint64_t)k);
  return key;
}

static window_plan *find_plan(const deferred_launches *window) {
  const uint64_t key = key_of(window);
  for (int k = 0; k < REMEMBERED_WINDOWS; k++)
    if (keys[k] == key) return &plans[k];
  int oldest = 0;
  for (int k = 1; k < REMEMBERED_WINDOWS; k++)
    if (plans[k].last_run < plans[oldest].last_run) oldest = k;
  window_plan *plan = &plans[oldest];
  clear_plan(plan);
  keys[oldest] = key;
  const gpu_capacity capacity = capacity_of_gpu();
  const double bytes = bytes_of_arrays(window);
  for (int k = 0; k < window->count; k++) plan->cost += cost_alone(window->launches[k], bytes, &capacity);
  return plan;
}

static bool is_hot(const window_plan *plan, const deferred_launches *window) {
  if ((double)plan->runs * plan->cost < HOT_COST) return false;
  int turns = 0;
  for (int k = 0; k < window->count; k++)
    turns += window->launches[k]->signature == window->launches[window->count - 1]->signature;
  return plan->runs > 1 || turns >= FEWEST_TURNS;
}

static planned_part realize(window_part part, const cut_launch *first, const cut_launch *end, bool waits,
                            bool *should_ask_again) {
  planned_part made = {part.count, part.ending, NULL, NULL};
  if (part.count == 1) return made;
  tile_group group;
  start_group(&group, first);
  while (group.count < part.count) extend_group(&group);
  if (!(made.dead = calloc((size_t)group.numbering.count, sizeof *made.dead))) return made;
  for (int place = 0; place < group.numbering.count; place++)
    made.dead[place] = dead_after(&group, &group.arrays[place], end);
  made.kernel = find_tiled_kernel(&group, part.choice, waits, should_ask_again);
  return made;
}

/* If memory is short, the plan stays as it is. */
static void make_parts(window_plan *plan, const deferred_launches *window) {
  const gpu_capacity capacity = capacity_of_gpu();
  window_part parts[MAX_DEFERRED];
  cut_launch *cuts = malloc((size_t)window->count * sizeof *cuts);
  planned_part *made = calloc((size_t)window->count, sizeof *made);
  for (int k = 0; cuts && k < window->count; k++) cut_into_pieces(window->launches[k], &cuts[k]);
  if (cuts && made && partition_window(window, cuts, &capacity, parts)) {
    free_parts(plan);
    free_contest(&plan->race);
    plan->parts = made;
    plan->planned_cost = 0;
    plan->should_ask_again = false;
    for (int first = 0; first < window->count; first += parts[first].count) {
      made[plan->part_count++] = realize(parts[first], cuts + first, cuts + window->count,
                                         window->forces_tiles, &plan->should_ask_again);
      plan->planned_cost += parts[first].cost;
    }
  } else {
    free(made);
  }
  free(cuts);
}

window_plan *plan_for(const deferred_launches *window) {
  window_plan *plan = find_plan(window);
  new_in_a_row = plan->runs++ || window->forces_tiles ? 0 : new_in_a_row + 1;
  if (new_in_a_row == MOST_NEW_IN_A_ROW) {
    new_in_a_row = 0;
    launches_to_skip = SKIPPED_LAUNCHES;
  }
  plan->last_run = ++windows_run;
  if (plan->parts ? plan->should_ask_again && monotonic_seconds() >= plan->next_asking
                  : window->forces_tiles || is_hot(plan, window)) {
    const double start = monotonic_seconds();
    make_parts(plan, window);
    plan->next_asking = start + teff_min(PLANNING_PAUSE * (monotonic_seconds() - start), LONGEST_PAUSE);
  }
  return plan;
}
