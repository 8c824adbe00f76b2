#include "backend/gpu/tiles.h"

#include "backend/gpu/device.h"
#include <teff/span.h>

enum { MEMORY_LINE = 128, LIGHT_REGISTERS = 32, LIGHT_PARTIAL = 16 };

/* The blocks for each processor that keep it busy though they are slow, and though they are uneven. */
enum { FULL_BLOCKS = 8, PLENTY_OF_BLOCKS = 64 };

/* The number of registers differs between drivers, and must not decide a reduction's order. There the roles
 * stand in for it. */
bool is_light(const launch *work, const gpu_function *function) {
  const teff_kernel_ *kernel = work->kernel;
  if (!kernel->join) return !function || function->registers <= LIGHT_REGISTERS;
  return kernel->partial_size <= LIGHT_PARTIAL &&
         !(kernel->traits & (TEFF_HAS_SPANS_ | TEFF_SCATTERS_ | TEFF_TEAMS_));
}

/* The margin is for the idle threads of the last tile. */
bool is_huge(const launch *work) { return work->count > INT32_MAX - UINT16_MAX; }

static teff_divisor_ divisor(const teff_gpu_head_ *head, teff_index number) {
  const uint64_t value = (uint64_t)teff_max(number, 1);
  if (head->mode & TEFF_GPU_HUGE_) return (teff_divisor_){(uint64_t)number, UINT64_MAX / value + 1};
  /* Exact for dividends under 2^31, since the rounding adds less than `value` to 2^shift. */
  const uint64_t shift = 31 + (uint64_t)(63 - __builtin_clzll(2 * value - 1));
  return (teff_divisor_){(uint64_t)number, shift << 32 | (((uint64_t)1 << shift) + value - 1) / value};
}

/* Gives the number of rows. The groups stand for `grouped` more iterations than their number. */
static teff_index set_positions(const launch *work, teff_index grouped, teff_gpu_head_ *head) {
  const teff_range *range = &work->range;
  teff_index rows = 1;
  for (int position = 0; position < range->rank; position++) {
    const int axis = head->order[position] = work->order[position];
    teff_index extent = work->count ? range->end[axis] - range->begin[axis] : 0;
    if (position > 0 && position == TEFF_GPU_REPEATED_(range->rank)) extent -= grouped;
    head->position[position].begin = range->begin[axis];
    head->position[position].extent =
        position < range->rank - 1 ? divisor(head, extent) : (teff_divisor_){(uint64_t)extent, 0};
    if (position > 0) rows *= extent;
  }
  return rows;
}

void plan_league(const launch *work, teff_gpu_head_ *head) {
  set_positions(work, 0, head);
  head->tiles = (uint64_t)work->count;
}

/* How far the first row starts into a line of memory, in elements, if every row starts alike. */
static teff_index misalignment(const launch *work) {
  const launch_view *lead = work->lead;
  if (!lead || !lead->data || lead->box.stride[work->order[0]] != 1) return 0;
  const teff_index size = lead->role->size;
  for (int position = 1; position < lead->box.rank; position++)
    if (lead->box.extent[work->order[position]] > 1 &&
        lead->box.stride[work->order[position]] * size % MEMORY_LINE != 0)
      return 0;
  const uintptr_t first = (uintptr_t)lead->data - start_of_lines(lead, work->kernel->traits) +
                          (uintptr_t)offset_of_range(lead->box, &work->range) * (uintptr_t)size;
  return MEMORY_LINE % size == 0 ? (teff_index)(first % MEMORY_LINE) / size % 32 : 0;
}

static teff_index tiles_of_width(teff_index width, teff_index columns, teff_index rows) {
  return divide_up(columns, width) * divide_up(rows, TEFF_GPU_THREADS_ / width);
}

/* The first of these widths that leaves few threads idle, or else 0. A flat tile reuses more of a 2-D
 * stencil's rows, since threads repeat downwards; in 3-D they repeat in depth, so the tile should be tall. */
static teff_index choose_width(int rank, teff_index columns, teff_index rows) {
  const teff_index widths[] = {rank == 2 ? 128 : 32, 64, 32, TEFF_GPU_THREADS_};
  const teff_index fewest = divide_up(columns * rows, TEFF_GPU_THREADS_);
  for (size_t k = 0; k < sizeof widths / sizeof *widths; k++)
    if (tiles_of_width(widths[k], columns, rows) <= fewest + fewest / 8) return widths[k];
  return 0;
}

static bool has_short_rows(const launch *work) {
  return work->range.rank == 2 && extent_at(work, 0) < gpu.properties.warp_width;
}

static bool writes_views(const launch *work) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->access != TEFF_READ && view->box.rank > 0) return true;
  return false;
}

static bool has_structs(const launch *work) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->role->kind == TEFF_EACH_ && view->role->size > sizeof(teff_complex)) return true;
  return false;
}

static bool should_merge(const launch *work) {
  if (!TEFF_GPU_CAN_MERGE_(work->kernel->traits, work->range.rank) || work->layout == TEFF_STRIDED_ ||
      work->count == 0)
    return false;
  const launch_view *each = NULL;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (view->role->kind == TEFF_EACH_) {
      if (contiguous_positions(work, view->box) < work->range.rank ||
          (each && offset_of_range(view->box, &work->range) != offset_of_range(each->box, &work->range)))
        return false;
      each = view;
    } else if (!has_short_rows(work) && 2 * shape_count(view->box) > work->count) {
      return false; /* it may be a stencil's, which gains from tiles */
    }
  }
  return true;
}

static int tiled_rank(const launch *work, unsigned mode) {
  return mode & TEFF_GPU_MERGED_ ? 1 : work->range.rank;
}

bool should_repeat(const launch *work, unsigned mode, const gpu_function *function) {
  const int traits = work->kernel->traits, rank = tiled_rank(work, mode),
            processors = gpu.properties.processors;
  const teff_index blocks =
      divide_up(work->count, (teff_index)TEFF_GPU_THREADS_ * TEFF_GPU_REPEAT_(traits, rank));
  /* A light reduction pays mostly for its blocks, so it takes fewer if one will do, or if they still fill
   * most processors. */
  if (rank == 1 && (traits & TEFF_REDUCES_) && is_light(work, function) &&
      (blocks == 1 || 2 * blocks > processors))
    return true;
  /* Otherwise the threads that run several slow iterations would finish long after the rest. */
  const int fewest = traits & (TEFF_REDUCES_ | TEFF_SCATTERS_) ? (is_light(work, function) ? 1
                                                                  : traits & TEFF_REDUCES_ ? FULL_BLOCKS / 2
                                                                                           : FULL_BLOCKS)
                     : work->kernel->gpu->is_straight          ? 1
                                                               : PLENTY_OF_BLOCKS;
  if (blocks < (teff_index)processors * fewest) return false;

  /* A warp would move structs and short rows in pieces. The cache gathers the pieces of loads, but not of
   * stores. */
  return !writes_views(work) || !(has_structs(work) || (rank > 1 && has_short_rows(work)));
}

unsigned tiling_mode(const launch *work) {
  if (work->kernel->traits & TEFF_REDUCES_ARRAYS_) return 0;
  const unsigned mode = should_merge(work) ? TEFF_GPU_MERGED_ : 0;
  const bool repeats =
      !(work->kernel->traits & (TEFF_SCANS_ | TEFF_TEAMS_)) && should_repeat(work, mode, NULL);
  return mode | (repeats ? TEFF_GPU_GROUPS_ : 0);
}

bool should_spread(const launch *work) {
  const int traits = work->kernel->traits;
  return work->range.rank == 1 && TEFF_IS_PLAIN_(traits) && !(traits & TEFF_REDUCES_) &&
         !work->kernel->gpu->is_straight &&
         work->count <= (teff_index)gpu.properties.processors * TEFF_GPU_THREADS_;
}

unsigned threads_in_block(const launch *work, unsigned mode) {
  teff_index threads = TEFF_GPU_THREADS_;
  while ((mode & TEFF_GPU_SPREAD_) && threads > gpu.properties.warp_width &&
         divide_up(work->count, threads / 2) <= gpu.properties.processors)
    threads /= 2;
  return (unsigned)threads;
}

static void plan_stretches(const launch *work, bool repeats, teff_gpu_head_ *head) {
  const int traits = work->kernel->traits;
  const teff_index group = (teff_index)TEFF_GPU_REPEAT_(traits, 1) * TEFF_GPU_THREADS_;
  const teff_index groups = !repeats                 ? 0
                            : traits & TEFF_REDUCES_ ? divide_up(work->count, group)
                                                     : work->count / group;
  set_positions(work, 0, head);
  head->groups = (uint64_t)groups;
  head->tiles = (uint64_t)(groups + divide_up(teff_max(work->count - groups * group, 0),
                                              threads_in_block(work, head->mode)));
  head->rows = (uint64_t)work->count;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->role->kind == TEFF_EACH_) head->first = offset_of_range(view->box, &work->range);
}

static void plan_rows(const launch *work, bool repeats, teff_gpu_head_ *head) {
  const teff_index repeat = TEFF_GPU_REPEAT_(work->kernel->traits, work->range.rank);
  const teff_index groups = repeats ? extent_at(work, TEFF_GPU_REPEATED_(work->range.rank)) / repeat : 0;
  const teff_index rows = set_positions(work, groups * (repeat - 1), head);
  head->groups = (uint64_t)groups;
  const teff_index columns = (teff_index)head->position[0].extent.value;
  const teff_index lead = columns >= TEFF_GPU_THREADS_ / 2 ? misalignment(work) : 0;
  const teff_index width = choose_width(work->range.rank, columns + lead, rows);
  head->rows = (uint64_t)rows;
  head->width = divisor(head, width ? width : columns);
  head->tiles_across = divisor(head, width ? divide_up(columns + lead, width) : 1);
  if (width) {
    head->lead = (uint16_t)lead;
    head->height = (uint16_t)(TEFF_GPU_THREADS_ / width);
    head->tiles = (uint64_t)tiles_of_width(width, columns + lead, rows);
  } else {
    head->run = TEFF_GPU_THREADS_;
    head->tiles = (uint64_t)divide_up(columns * rows, TEFF_GPU_THREADS_);
  }
}

void plan_tiles(const launch *work, teff_gpu_head_ *head) {
  if (work->count > 0)
    (tiled_rank(work, head->mode) == 1 ? plan_stretches : plan_rows)(work, head->mode & TEFF_GPU_GROUPS_,
                                                                     head);
}
