/* Each launch's tiles lag behind the first launch's, just enough that all it depends on lies in the same tile
 * or an earlier one.
 *
 * Each thread has a slab of positions DOWN. First it runs the trapezoid that needs nothing from the other
 * slabs, which narrows from launch to launch. Once all have done so, it runs the triangle between its slab
 * and the one before. So no iteration runs twice, and threads wait for each other only twice. */
#include "backend/cpu/skewed_tiles.h"

#include "backend/cpu/pool.h"
#include "backend/cpu/topology.h"
#include <teff/span.h>

/* Shorter rows or smaller tiles spend too much of their time on starting a loop. */
enum { SHORTEST_ROW = 512, FEWEST_ITERATIONS = 4096 };

/* Besides its lag, a tile keeps the positions on both sides of its own in the cache. */
enum { MARGIN = 3 };

/* A longer lag saves little more traffic, and narrows the tiles. */
enum { LONGEST_LAG = 32 };

enum { TINY_HEIGHT = 2, TINY_WIDTH = 5 };

/* Above every position and lag. */
#define FAR (INT64_MAX / 4)

typedef struct {
  teff_index lag[DIRECTIONS];
  teff_index lead; /* how far from the start of a slab its trapezoid begins */
} skew;

/* What decides the tiles, over all the launches so far. */
typedef struct {
  teff_index iterations; /* of the largest launch, and its positions */
  bounds largest[DIRECTIONS];
  bounds positions[DIRECTIONS];
  skew most;
  double bytes;
} chain_summary;

typedef struct {
  const placed_launch *launches;
  int count, threads;
  folding folds;
  skew skews[MAX_DEFERRED];
  bounds slabs;
  teff_index tile[DIRECTIONS];
  bool in_triangles;
} skewed_chain;

static bounds positions_of(const skewed_chain *chain, int k, int direction) {
  return folded(chain->launches[k].positions[direction], chain->folds.sum[direction]);
}

static skew find_skew(const skewed_chain *chain) {
  skew own = {{0, 0}, 0};
  for (int k = 0; k < chain->count; k++) {
    bounds distances[DIRECTIONS];
    if (!find_distances(&chain->launches[k], &chain->launches[chain->count], chain->folds, distances))
      continue;
    for (int direction = 0; direction < DIRECTIONS; direction++)
      own.lag[direction] =
          teff_max(own.lag[direction], chain->skews[k].lag[direction] - distances[direction].low);
    own.lead = teff_max(own.lead, chain->skews[k].lead + distances[DOWN].high);
  }
  return own;
}

/* Whether a box before `box` is on the same allocation. The boxes of all launches are one array. */
static bool is_counted(const skewed_chain *chain, const touched_box *box) {
  for (const touched_box *other = box; other > chain->launches->boxes;)
    if ((--other)->whole == box->whole) return true;
  return false;
}

static chain_summary with_next(const skewed_chain *chain, chain_summary all, skew own) {
  const placed_launch *next = &chain->launches[chain->count];
  const bool is_largest = next->job.last->count > all.iterations;
  if (is_largest) all.iterations = next->job.last->count;
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    const bounds positions = positions_of(chain, chain->count, direction);
    if (is_largest) all.largest[direction] = positions;
    all.positions[direction] = joined_bounds(all.positions[direction], positions);
    all.most.lag[direction] = teff_max(all.most.lag[direction], own.lag[direction]);
  }
  all.most.lead = teff_max(all.most.lead, own.lead);
  for (const touched_box *box = next->boxes; box < next->boxes + next->box_count; box++)
    if (!is_counted(chain, box))
      all.bytes += (double)shape_count(shape_of(box->whole)) * (double)box->element_size;
  return all;
}

/* Gives false if the launches cannot run together within the limits, or would not stay in the cache. */
static bool choose_tile(const chain_summary *all, tiling_limits limits, double cache_bytes,
                        teff_index *tile) {
  const teff_index height = length_of(all->largest[DOWN]), width = length_of(all->largest[ACROSS]);
  const teff_index lag = all->most.lag[DOWN], slab = height / limits.threads;
  /* The triangles must not meet, and the search for tiles must not cross much empty space. */
  if (lag > LONGEST_LAG || (limits.threads > 1 && teff_max(lag + all->most.lead, 1) > slab) ||
      length_of(all->positions[DOWN]) > 2 * height + MARGIN)
    return false;
  const bool cuts_across = all->most.lag[ACROSS] <= width / (limits.is_tiny ? 1 : 4) &&
                           length_of(all->positions[ACROSS]) <= 2 * width + MARGIN;
  if (limits.is_tiny) {
    tile[DOWN] = TINY_HEIGHT;
    tile[ACROSS] = cuts_across ? TINY_WIDTH : FAR;
    return true;
  }
  /* A cell is a position in both directions. */
  const teff_index cells =
      (teff_index)(teff_min(cache_bytes / teff_max(all->bytes, 1.0), 16.0) * (double)height * (double)width);
  const teff_index depth = teff_max(all->iterations / (height * width), 1);
  const teff_index narrowest =
      !cuts_across ? width : teff_min(width, teff_max(divide_up(SHORTEST_ROW, depth), lag));
  if ((lag + MARGIN) * narrowest > cells) return false;
  tile[DOWN] = teff_min(divide_up(FEWEST_ITERATIONS, teff_min(width, cells / (lag + MARGIN)) * depth),
                        teff_max(cells / width / 2, lag / 4 + 1));
  const teff_index widest = teff_max(cells / (lag + MARGIN - 1 + tile[DOWN]), narrowest),
                   total = width + all->most.lag[ACROSS];
  tile[ACROSS] = widest >= width ? FAR : divide_up(total, divide_up(total, widest));
  return true;
}

static void run_box(const placed_launch *one, const bounds *box) {
  cpu_job part = one->job;
  part.path.count = 1;
  for (int position = 0; position < part.path.rank; position++) {
    for (int direction = 0; direction < DIRECTIONS; direction++) {
      if (one->axis[direction] != part.path.order[position]) continue;
      part.path.position[position].begin = box[direction].low;
      part.path.position[position].extent = length_of(box[direction]);
    }
    part.path.count *= part.path.position[position].extent;
  }
  cpu_worker worker;
  open_worker(&worker, &part, 0, NULL);
  run_tiles(&worker, 0, part.path.count, NULL);
}

/* Positions stand for up to two boxes of indices in each folded direction. */
static void run_positions(const skewed_chain *chain, int k, const bounds *positions) {
  for (int sides = 0; sides < 1 << DIRECTIONS; sides++) {
    bounds box[DIRECTIONS];
    bool is_empty = false;
    for (int direction = 0; direction < DIRECTIONS && !is_empty; direction++) {
      const teff_index sum = chain->folds.sum[direction];
      const bounds own = positions[direction],
                   mirrored = {teff_max(sum - own.high, middle_of(sum) + 1), sum - own.low};
      box[direction] =
          common_bounds(sides >> direction & 1 ? mirrored : own, chain->launches[k].positions[direction]);
      is_empty = length_of(box[direction]) <= 0;
    }
    if (!is_empty) run_box(&chain->launches[k], box);
  }
}

static teff_index slab_start(const skewed_chain *chain, int slab) {
  const teff_index height = length_of(chain->slabs);
  return chain->slabs.low + height / chain->threads * slab +
         teff_min(height % chain->threads, (teff_index)slab);
}

/* The positions DOWN that a thread runs of launch `k`, in its trapezoid or its triangle. */
static bounds own_part(const skewed_chain *chain, int slab, int k) {
  const skew own = chain->skews[k];
  const teff_index start = slab_start(chain, slab);
  const bounds part =
      chain->in_triangles
          ? (bounds){start - own.lag[DOWN], start + own.lead - 1}
          : (bounds){slab == 0 ? -FAR : start + own.lead,
                     slab == chain->threads - 1 ? FAR : slab_start(chain, slab + 1) - own.lag[DOWN] - 1};
  return common_bounds(part, positions_of(chain, k, DOWN));
}

static void run_slab(void *context, int slab, void *note) {
  (void)note;
  const skewed_chain *chain = context;
  if (slab >= chain->threads || (slab == 0 && chain->in_triangles)) return;
  /* With their lags added, the parts of all launches lie in `all`. */
  bounds parts[MAX_DEFERRED][DIRECTIONS], all[] = {{FAR, -FAR}, {FAR, -FAR}};
  for (int k = 0; k < chain->count; k++) {
    parts[k][DOWN] = own_part(chain, slab, k);
    parts[k][ACROSS] = positions_of(chain, k, ACROSS);
    for (int direction = 0; direction < DIRECTIONS && length_of(parts[k][DOWN]) > 0; direction++) {
      const teff_index lag = chain->skews[k].lag[direction];
      all[direction] = joined_bounds(all[direction],
                                     (bounds){parts[k][direction].low + lag, parts[k][direction].high + lag});
    }
  }
  teff_index at[DIRECTIONS];
  for (at[ACROSS] = all[ACROSS].low; at[ACROSS] <= all[ACROSS].high; at[ACROSS] += chain->tile[ACROSS])
    for (at[DOWN] = all[DOWN].low; at[DOWN] <= all[DOWN].high; at[DOWN] += chain->tile[DOWN])
      for (int k = 0; k < chain->count; k++) {
        bounds box[DIRECTIONS];
        for (int direction = 0; direction < DIRECTIONS; direction++) {
          const teff_index low = at[direction] - chain->skews[k].lag[direction];
          box[direction] =
              common_bounds(parts[k][direction], (bounds){low, low + chain->tile[direction] - 1});
        }
        if (length_of(box[DOWN]) > 0 && length_of(box[ACROSS]) > 0) run_positions(chain, k, box);
      }
}

/* The launches have been accepted, so they run on this thread if no others can be had. */
static void run_slabs(skewed_chain *chain) {
  const pool_task task = {.share = run_slab, .job = chain, .shares = chain->threads};
  if (chain->threads > 1 && pool_run(&task, true) == TEFF_OK) return;
  const bool was_inside = set_inside_kernel(true);
  for (int slab = 0; slab < chain->threads; slab++) run_slab(chain, slab, NULL);
  set_inside_kernel(was_inside);
}

static chain_summary lengthen(skewed_chain *chain, int count, tiling_limits limits) {
  /* The cache also holds other things, and keeps not quite the lines that were used last. */
  const double cache_bytes = 0.45 * (double)core_cache_bytes();
  chain_summary all = {.positions = {{FAR, -FAR}, {FAR, -FAR}}};
  for (; chain->count < count; chain->count++) {
    chain->skews[chain->count] = find_skew(chain);
    const chain_summary longer = with_next(chain, all, chain->skews[chain->count]);
    if (!choose_tile(&longer, limits, cache_bytes, chain->tile)) break;
    all = longer;
  }
  return all;
}

/* Folds only pay where a wall would end the chain, since each doubles the rows that a tile touches. */
static chain_summary plan_chain(skewed_chain *chain, const placed_launch *launches, int count,
                                tiling_limits limits) {
  const skewed_chain empty = {
      .launches = launches, .threads = limits.threads, .folds = {{UNFOLDED, UNFOLDED}}};
  *chain = empty;
  chain_summary best = lengthen(chain, count, limits);
  const placed_launch *largest = launches;
  bool has_wall = false;
  for (const placed_launch *one = launches; one < launches + teff_min(chain->count + 1, count); one++) {
    if (one->job.last->count > largest->job.last->count) largest = one;
    has_wall |= one->job.last->range.rank != launches->job.last->range.rank;
  }
  folding folds = empty.folds;
  for (int direction = 0; direction < DIRECTIONS && has_wall && chain->count < count; direction++) {
    skewed_chain other = empty;
    folds.sum[direction] = largest->positions[direction].low + largest->positions[direction].high;
    other.folds = folds;
    const chain_summary all = lengthen(&other, count, limits);
    if (other.count <= chain->count + 1) continue;
    *chain = other;
    best = all;
  }
  return best;
}

int count_skewed(const placed_launch *launches, int count, tiling_limits limits, break_reason *ending) {
  skewed_chain chain;
  const skew most = plan_chain(&chain, launches, count, limits).most,
             next = chain.skews[teff_min(chain.count, count - 1)];
  *ending = next.lag[DOWN] + next.lead > most.lag[DOWN] + most.lead + LONGEST_LAG ? BREAK_FAR : BREAK_NO_ROOM;
  return teff_max(chain.count, 1);
}

int run_skewed(const placed_launch *launches, int count, tiling_limits limits) {
  skewed_chain chain;
  const chain_summary all = plan_chain(&chain, launches, count, limits);
  if (chain.count < 2) return 0;
  chain.slabs = all.largest[DOWN];
  run_slabs(&chain);
  chain.in_triangles = true;
  if (chain.threads > 1 && all.most.lag[DOWN] + all.most.lead > 0) run_slabs(&chain);
  return chain.count;
}
