/* Arithmetic on the bounds and boxes of a plan of tiles. Their numbers stay under 2^30. */
#ifndef OVERLAP_BOXES_H
#define OVERLAP_BOXES_H

#include "jit/tile_plan.h"
#include <stdbool.h>
#include <teff/span.h>

enum { FAR_CELL = 1 << 29 };

#define NO_BOX ((tile_box){{{FAR_CELL, -FAR_CELL}, {FAR_CELL, -FAR_CELL}, {FAR_CELL, -FAR_CELL}}})
#define ENDLESS_BOX ((tile_box){{{-FAR_CELL, FAR_CELL}, {-FAR_CELL, FAR_CELL}, {-FAR_CELL, FAR_CELL}}})

static inline int32_t width_of(tile_bounds span) { return teff_max(span.high - span.low + 1, 0); }

static inline tile_bounds hull_of_bounds(tile_bounds a, tile_bounds b) {
  return (tile_bounds){teff_min(a.low, b.low), teff_max(a.high, b.high)};
}

static inline tile_bounds overlap_of_bounds(tile_bounds a, tile_bounds b) {
  return (tile_bounds){teff_max(a.low, b.low), teff_min(a.high, b.high)};
}

static inline bool is_empty_box(tile_box box) {
  return !width_of(box.along[0]) || !width_of(box.along[1]) || !width_of(box.along[2]);
}

static inline double cells_in(tile_box box) {
  return (double)width_of(box.along[0]) * width_of(box.along[1]) * width_of(box.along[2]);
}

static inline tile_box hull_of(tile_box a, tile_box b) {
  if (is_empty_box(a) || is_empty_box(b)) return is_empty_box(a) ? b : a;
  for (int axis = 0; axis < TILE_AXES; axis++) a.along[axis] = hull_of_bounds(a.along[axis], b.along[axis]);
  return a;
}

static inline tile_box overlap_of(tile_box a, tile_box b) {
  for (int axis = 0; axis < TILE_AXES; axis++)
    a.along[axis] = overlap_of_bounds(a.along[axis], b.along[axis]);
  return is_empty_box(a) ? NO_BOX : a;
}

static inline bool box_holds(tile_box outer, tile_box inner) {
  bool holds = true;
  for (int axis = 0; axis < TILE_AXES; axis++)
    holds &=
        outer.along[axis].low <= inner.along[axis].low && inner.along[axis].high <= outer.along[axis].high;
  return holds || is_empty_box(inner);
}

/* All sums of a cell and an offset. */
static inline tile_box spread(tile_box cells, tile_box offsets) {
  if (is_empty_box(cells)) return NO_BOX;
  for (int axis = 0; axis < TILE_AXES; axis++) {
    cells.along[axis].low += offsets.along[axis].low;
    cells.along[axis].high += offsets.along[axis].high;
  }
  return cells;
}

static inline tile_box negated(tile_box box) {
  for (int axis = 0; axis < TILE_AXES; axis++)
    box.along[axis] = (tile_bounds){-box.along[axis].high, -box.along[axis].low};
  return box;
}

#endif
