/* How far apart the dependent iterations of two launches can be.
 *
 * Tiles have two directions: DOWN is the slowest axis in memory, and ACROSS is the next. An iteration's
 * position in a direction is one of its indices. A launch that has no such index, like one over a boundary,
 * has a fixed position. The bounds hold for any such choice, and only their size depends on a good one.
 *
 * A direction may be folded in the middle, so that opposite walls have the same position. A kernel that sets
 * both, or copies one to the other, then depends only on nearby positions. */
#ifndef CPU_DISTANCES_H
#define CPU_DISTANCES_H

#include "backend/cpu/job.h"
#include "backend/footprints.h"
#include <teff/span.h>

enum { DOWN, ACROSS, DIRECTIONS };
enum { UNCUT = -1 };

typedef index_bounds bounds;

/* A footprint in the indices of its whole allocation, which start at zero. */
typedef struct {
  const teff_any_view *whole;
  size_t element_size;
  bool writes;
  axis_reach axes[TEFF_MAX_RANK];
} touched_box;

typedef struct {
  cpu_job job;
  const touched_box *boxes;
  size_t box_count;
  int axis[DIRECTIONS];         /* of the range, or UNCUT */
  bounds positions[DIRECTIONS]; /* before any folding */
} placed_launch;

/* The result is one piece of memory, which `free` takes; or NULL. It points into `launches`. */
placed_launch *place_launches(launch *const *launches, int count);

/* In each direction, an index past the middle has the position `sum` less itself. */
typedef struct {
  teff_index sum[DIRECTIONS];
} folding;

/* Above twice every position. */
#define UNFOLDED (INT64_MAX / 2)

static inline teff_index middle_of(teff_index sum) { return sum >> 1; }

bounds folded(bounds indices, teff_index sum);

/* Bounds, by direction, the position of an iteration of `later` less that of one of `earlier` that it must
 * follow. Gives false if there are no such two. */
bool find_distances(const placed_launch *earlier, const placed_launch *later, folding folds,
                    bounds *distances);

static inline teff_index length_of(bounds span) { return span.high - span.low + 1; }
static inline bounds common_bounds(bounds a, bounds b) {
  return (bounds){teff_max(a.low, b.low), teff_min(a.high, b.high)};
}
static inline bounds joined_bounds(bounds a, bounds b) {
  return (bounds){teff_min(a.low, b.low), teff_max(a.high, b.high)};
}

#endif
