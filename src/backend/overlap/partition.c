#include "backend/overlap/partition.h"

#include <math.h>
#include <stdlib.h>

/* Tiles must promise this much, since each kind costs a compilation. */
#define LEAST_GAIN 1.05

/* A group stops growing once this many more launches have not lowered its cost for each. */
enum { PATIENCE = 12, REMEMBERED_GROUPS = 1024 };

/* By rank, up to one with no width. */
static const tile_choice choices[TILE_AXES][12] = {{{256, 1, 1, 1}, {1024, 1, 4, 1}, {2048, 1, 8, 1}},
                                                   {{32, 8, 1, 1},
                                                    {32, 16, 2, 1},
                                                    {32, 32, 2, 1},
                                                    {32, 32, 4, 1},
                                                    {64, 16, 4, 1},
                                                    {64, 32, 2, 1},
                                                    {64, 32, 4, 1},
                                                    {64, 32, 8, 1},
                                                    {64, 48, 6, 1},
                                                    {64, 64, 8, 1}},
                                                   {{32, 16, 2, 1},
                                                    {32, 16, 4, 1},
                                                    {32, 32, 4, 1},
                                                    {64, 16, 4, 1},
                                                    {64, 24, 4, 1},
                                                    {64, 32, 2, 1},
                                                    {64, 32, 4, 1}}};
static const tile_choice tiny_choices[TILE_AXES] = {{256, 1, 2, 1}, {16, 16, 2, 1}, {16, 16, 2, 2}};

typedef struct {
  uint64_t hash;
  tile_choice choice;
  double cost;
} known_group;

typedef struct {
  const deferred_launches *window;
  const cut_launch *cuts;
  const gpu_capacity *capacity;
  double window_bytes;
  int period; /* groups hold whole turns of this many launches */
  tile_group group;
  tile_steps steps;
  known_group known[REMEMBERED_GROUPS];
} search;

double bytes_of_arrays(const deferred_launches *window) {
  double bytes = 0;
  for (const deferred_array *array = window->arrays; array < window->arrays + window->array_count; array++)
    if (!array->is_released) bytes += (double)bytes_of_array(array);
  return bytes;
}

static bool try_choice(search *state, tile_choice choice, const tile_box *dead, known_group *best) {
  if (!order_steps(&state->group, choice, &state->steps)) return false;
  const double cost = cost_in_tiles(&state->group, &state->steps, dead, state->window_bytes, state->capacity);
  if (cost < best->cost) *best = (known_group){best->hash, choice, cost};
  return isfinite(cost);
}

/* A march is cut into as many chunks as fill the processors once, twice and so on. */
static void try_chunks(search *state, tile_choice choice, const tile_box *dead, known_group *best) {
  if (!try_choice(state, choice, dead, best) || state->group.rank < TILE_AXES) return;
  const tile_shape whole = state->steps.shape;
  static const int fillings[] = {1, 2, 3, 4, 6, 8, 12};
  for (size_t k = 0; k < sizeof fillings / sizeof *fillings; k++) {
    const int chunks = teff_min(fillings[k] * state->capacity->processors / (whole.count[0] * whole.count[1]),
                                whole.core[MARCHED_AXIS]);
    if (chunks <= choice.chunks) continue;
    choice.chunks = chunks;
    try_choice(state, choice, dead, best);
  }
}

/* A window mostly repeats itself, so each kind of group is worked out once. */
static known_group best_tiles(search *state) {
  const tile_group *group = &state->group;
  known_group *best = &state->known[group->hash % REMEMBERED_GROUPS];
  if (best->hash == group->hash) return *best;
  *best = (known_group){group->hash, .cost = INFINITY};
  tile_box dead[MOST_TILED_ARRAYS];
  for (int place = 0; place < group->numbering.count; place++)
    dead[place] = dead_after(group, &group->arrays[place], state->cuts + state->window->count);
  if (state->window->forces_tiles) {
    if (try_choice(state, tiny_choices[group->rank - 1], dead, best)) best->cost = 0;
    return *best;
  }
  for (const tile_choice *choice = choices[group->rank - 1]; choice->width; choice++)
    try_chunks(state, *choice, dead, best);
  return *best;
}

/* The cheapest way to run a window's first launches, and its last part. */
typedef struct {
  double cost;
  window_part last;
} route;

static void offer(route *routes, int first, window_part part, double cost) {
  if (routes[first].cost + cost < routes[first + part.count].cost)
    routes[first + part.count] = (route){routes[first].cost + cost, part};
}

/* Offers the parts that start at `first`. Gives the launches in the longest, and why it ends. */
static window_part offer_parts(search *state, int first, route *routes) {
  const double alone = cost_alone(state->cuts[first].work, state->window_bytes, state->capacity);
  offer(routes, first, (window_part){.count = 1, .cost = alone}, alone);
  if (first % state->period) return (window_part){.count = 1, .ending = BREAK_NO_GAIN};
  start_group(&state->group, state->cuts + first);
  double plain = 0, best_share = INFINITY;
  for (int count = 1, best_count = 1; first + count <= state->window->count; count++) {
    const break_reason obstacle =
        count > best_count + PATIENCE + state->period ? BREAK_NO_GAIN : extend_group(&state->group);
    if (obstacle) return (window_part){.count = teff_max(count - 1, 1), .ending = obstacle};
    plain += cost_alone(state->cuts[first + count - 1].work, state->window_bytes, state->capacity);
    if (count == 1 || (count % state->period && first + count < state->window->count)) continue;
    const known_group found = best_tiles(state);
    if (!isfinite(found.cost)) return (window_part){.count = count - 1, .ending = BREAK_NO_ROOM};
    /* The constant makes forced tiles as long as they can be. */
    offer(routes, first, (window_part){count, found.choice, found.cost, NO_BREAK},
          LEAST_GAIN * found.cost + 1);
    if (found.cost / plain > best_share) continue;
    best_share = found.cost / plain;
    best_count = count;
  }
  return (window_part){0};
}

/* If a loop's turn can be one group, groups that start in mid-turn would only be more kinds to compile. */
static int find_turn(search *state) {
  const int period = period_of(state->window->launches, state->window->count);
  if (2 * period > teff_min(state->window->count, (int)MOST_TILED_LAUNCHES)) return 1;
  start_group(&state->group, state->cuts);
  while (state->group.count < 2 * period)
    if (extend_group(&state->group)) return 1;
  return isfinite(best_tiles(state).cost) ? period : 1;
}

bool partition_window(const deferred_launches *window, const cut_launch *cuts, const gpu_capacity *capacity,
                      window_part *parts) {
  search *state = calloc(1, sizeof *state);
  if (!state) return false;
  state->window = window;
  state->cuts = cuts;
  state->capacity = capacity;
  state->window_bytes = bytes_of_arrays(window);
  state->period = find_turn(state);
  route routes[MAX_DEFERRED + 1] = {0};
  for (int end = 1; end <= window->count; end++) routes[end].cost = INFINITY;
  for (int first = 0; first < window->count; first++) parts[first] = offer_parts(state, first, routes);
  free(state);
  for (int end = window->count; end > 0;) {
    window_part part = routes[end].last;
    end -= part.count;
    part.ending = parts[end].count == part.count ? parts[end].ending : BREAK_NO_GAIN;
    parts[end] = part;
  }
  return true;
}
