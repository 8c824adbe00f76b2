#include "backend/cpu/traversal.h"

#include <teff/span.h>

/* A stencil in three dimensions is tiled into strips of rows, so that the planes of a strip that it reads
 * stay in a core's own cache. */
enum { STRIP_BYTES = 128 << 10, STRIP_PLANES = 32 };

/* When an input is transposed relative to the output, a tile fills two cache lines of each output row, and
 * reads few enough input rows for the prefetchers to follow. */
enum { CROSSED_ROW_BYTES = 128, CROSSED_ROWS = 512 };

/* A row of LONG_ROW elements pays for a loop of its own. Shorter ones merge into one loop, which finds its
 * indices by multiplying with reciprocals. That is exact only for loops and periods of up to MERGED_RUN
 * iterations. */
enum { LONG_ROW = 256, MERGED_RUN = 1 << (TEFF_MERGED_BITS_ - 1) };

/* The position, after the first, along which some view of the kernel's rank is contiguous; or 0. */
static int crossed_position(const launch *work) {
  for (int k = 0; k < work->view_count && work->layout == TEFF_STRIDED_; k++) {
    const shape box = work->views[k].box;
    if (box.rank != work->range.rank ||
        magnitude(box.stride[work->order[0]]) * work->views[k].role->size < 64)
      continue;
    for (int position = 1; position < box.rank; position++)
      if (magnitude(box.stride[work->order[position]]) == 1 && box.extent[work->order[position]] > 1)
        return position;
  }
  return 0;
}

/* What the widest view that a stencil could index holds for one iteration, or 0. A view with more axes than
 * the range has several components for each. */
static teff_index stencil_bytes(const launch *work) {
  teff_index most = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (view->role->kind != TEFF_SPAN_ || view->box.rank < 3) continue;
    const teff_index components =
        view->box.rank > work->range.rank ? shape_count(view->box) / teff_max(work->count, 1) : 1;
    most = teff_max(most, teff_max(components, 1) * view->role->size);
  }
  return most;
}

static void choose_tiles(traversal *path, const launch *work, bool packed) {
  const teff_index row_bytes = path->position[0].extent * stencil_bytes(work);
  const int crossed = work->lead && !packed ? crossed_position(work) : 0;
  if (crossed) {
    for (int position = 1; position < path->rank; position++) path->position[position].tile = 1;
    path->position[0].tile = divide_up(CROSSED_ROW_BYTES, work->lead->role->size);
    path->position[crossed].tile = CROSSED_ROWS;
  } else if (path->rank >= 3 && row_bytes * path->position[1].extent > 2L * STRIP_BYTES) {
    path->position[1].tile = teff_max(STRIP_BYTES / row_bytes, 8);
    path->position[2].tile = STRIP_PLANES;
    for (int position = 3; position < path->rank; position++) path->position[position].tile = 1;
  }
}

void plan_traversal(traversal *path, const launch *work, bool packed) {
  const teff_range *range = &work->range;
  bool told = false;
  path->rank = range->rank;
  path->count = work->count;
  path->tiled = false;
  path->merged = 0;
  path->granule = 1;
  for (int position = 0; position < range->rank; position++) {
    const int axis = path->order[position] = work->order[position];
    path->position[position].begin = range->begin[axis];
    path->position[position].extent = range->end[axis] - range->begin[axis];
    path->position[position].tile = range->tile[axis] ? range->tile[axis] : INT64_MAX;
    told |= range->tile[axis] != 0;
  }
  if (range->rank == 1) return;
  if (!told) choose_tiles(path, work, packed);
  for (int position = 0; position < range->rank; position++)
    path->tiled |= path->position[position].tile < path->position[position].extent;
}

/* How many positions a launch could run as one loop; 0 if that would still be short. */
static int mergeable_positions(const traversal *path, const launch *work) {
  int most = path->rank, merged = 1;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->role->kind == TEFF_EACH_) most = teff_min(most, contiguous_positions(work, view->box));
  teff_index run = path->position[0].extent;
  for (; merged < most && run < MERGED_RUN; merged++) run *= path->position[merged].extent;
  return merged > 1 && (run >= LONG_ROW || merged == path->rank) ? merged : 0;
}

static bool has_rows_of(teff_index width, const launch *work) {
  const teff_range *range = &work->range;
  if (work->layout != TEFF_ROW_ || (range->rank == 2 && (range->begin[1] != 0 || range->end[1] != width)))
    return false;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->box.rank == 2 &&
        (view->box.extent[1] != width || view->box.stride[0] != width || view->box.extent[0] < 2))
      return false;
  return true;
}

void join_short_rows(traversal *path, launch *const *links, int link_count, uint8_t *layouts) {
  if (path->tiled || (path->rank > 1 && path->position[0].extent >= LONG_ROW)) return;
  for (int k = 0; k < link_count; k++) {
    const int traits = links[k]->kernel->traits;
    int merged = 0;
    if (TEFF_TAKES_TRIPLES_(traits, path->rank) && has_rows_of(3, links[k])) layouts[k] = TEFF_TRIPLES_;
    if (TEFF_TAKES_COUPLES_(traits, path->rank) && has_rows_of(2, links[k])) layouts[k] = TEFF_COUPLES_;
    if (path->rank == 2 && TEFF_WIDTH_OF_(layouts[k])) {
      merged = 2;
      path->granule = TEFF_WIDTH_OF_(layouts[k]);
    } else if (TEFF_CAN_MERGE_(traits, path->rank) && links[k]->layout != TEFF_STRIDED_) {
      if ((merged = mergeable_positions(path, links[k]))) layouts[k] = TEFF_MERGED_;
    }
    if (merged && (!path->merged || merged < path->merged)) path->merged = (uint8_t)merged;
  }
}

static uint64_t reciprocal(teff_index period) {
  return (((uint64_t)1 << TEFF_RECIPROCAL_BITS_) - 1) / (uint64_t)period + 1;
}

void prepare_merged(const traversal *path, teff_tile_ *tile) {
  teff_index period = 1;
  uint64_t per_period = reciprocal(1);
  for (int position = 0; position < path->rank; position++) {
    const teff_index extent = path->position[position].extent;
    const uint64_t per_next_period = position + 1 < path->merged ? reciprocal(period *= extent) : 0;
    tile->merged[path->order[position]] =
        (teff_merged_axis_){path->position[position].begin, extent, per_period, per_next_period};
    per_period = per_next_period;
  }
}

/* Iterations are numbered from the last change of the slowest merged index, and end with its range. */
static void locate_merged(const traversal *path, teff_tile_ *tile) {
  const int slowest = path->order[path->merged - 1];
  teff_index period = 1;
  tile->number = 0;
  for (int position = 0; position < path->rank; position++) {
    const int axis = path->order[position];
    if (position < path->merged - 1) {
      tile->number += (tile->start_.at_[axis] - tile->begin_.at_[axis]) * period;
      period *= path->position[position].extent;
    } else {
      tile->merged[axis].base = tile->start_.at_[axis];
    }
  }
  const teff_index end = (tile->end_.at_[slowest] - tile->start_.at_[slowest]) * period;
  tile->count_ = teff_min(tile->count_, teff_min(end - tile->number, MERGED_RUN / 4L * 3));
}

void locate(const traversal *path, teff_index first, teff_index last, teff_tile_ *tile) {
  teff_index inside = first, size = path->count;
  for (int position = path->rank - 1; position >= 0; position--) {
    const int axis = tile->order_[position] = path->order[position];
    const teff_index extent = path->position[position].extent, width = path->position[position].tile;
    teff_index skipped = 0, taken = extent;
    if (path->tiled && width < extent) {
      const teff_index layer = size / extent;
      skipped = inside / (layer * width) * width;
      taken = teff_min(width, extent - skipped);
      inside -= skipped * layer;
      size = layer * taken;
    }
    tile->begin_.at_[axis] = path->position[position].begin + skipped;
    tile->end_.at_[axis] = tile->begin_.at_[axis] + taken;
  }
  tile->count_ = teff_min(last - first, size - inside);
  for (int position = 0; position < path->rank; position++) {
    const int axis = path->order[position];
    const teff_index extent = tile->end_.at_[axis] - tile->begin_.at_[axis];
    const teff_index outer = inside < extent ? 0 : inside / extent;
    tile->start_.at_[axis] = tile->begin_.at_[axis] + inside - outer * extent;
    inside = outer;
  }
  if (path->merged) locate_merged(path, tile);
}

void point_at_buffer(packed_span *span, const teff_tile_ *tile, int rank, void *buffer) {
  span->data = buffer;
  span->shift = 0;
  teff_index stride = 1;
  for (int position = 0; position < rank; position++) {
    const int axis = tile->order_[position];
    span->axes[rank + axis] = stride;
    span->shift -= tile->start_.at_[axis] * stride;
    stride *= tile->end_.at_[axis] - tile->begin_.at_[axis];
  }
}
