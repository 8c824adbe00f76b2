#include "halo_layout.h"

#include "base/cache.h"
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WHO "teff_halo_new"

/* The first reason that this rank has to refuse the halo, or "". */
typedef struct {
  char text[400];
} objection;

__attribute__((format(printf, 2, 3))) static void object(objection *reason, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (!reason->text[0]) vsnprintf(reason->text, sizeof reason->text, format, arguments);
  va_end(arguments);
}

/* All ranks report the lowest one's objection, so that none is left waiting for the others. */
static teff_status agree(objection *reason, MPI_Comm grid) {
  int objector;
  TRY(teff_mpi_lowest_rank_with_(reason->text[0], grid, &objector, WHO));
  if (objector == INT_MAX) return TEFF_OK;
  TRY(teff_mpi_checked_(MPI_Bcast(reason->text, sizeof reason->text, MPI_CHAR, objector, grid), WHO));
  return teff_raise(TEFF_ERROR_ARGUMENT, WHO ": on rank %d, %s", objector, reason->text);
}

static void check_block(const halo_layout *layout, unsigned flags, teff_tuple widths, const char *label,
                        objection *reason) {
  if (flags & ~(unsigned)TEFF_HALO_FACES_ONLY) object(reason, "%#x are unknown flags", flags);
  if (!layout->element.size) object(reason, "the view is {0} or stale; pass this rank's block");
  if (layout->dimensions < 1 || layout->dimensions > teff_min(layout->rank, TEFF_MAX_INDICES))
    object(
        reason,
        "the grid has %d dimensions, and \"%s\" has rank %d; a grid needs from 1 to 6, and an axis for each",
        layout->dimensions, label, layout->rank);
  if (widths.rank != layout->dimensions)
    object(reason, "%d widths are given for a grid of %d dimensions; give one for each", widths.rank,
           layout->dimensions);
  for (int axis = 0; axis < layout->rank; axis++)
    if (layout->width[axis] < 0 || layout->width[axis] > layout->extent[axis] / 3)
      object(reason,
             "axis %d of \"%s\" has %" PRId64 " cells, which cannot hold a halo of width %" PRId64
             "; it needs that many ghost cells at each end, and at least as many of its own between them",
             axis, label, layout->extent[axis], layout->width[axis]);
}

/* What must be equal on two ranks that share a face, but for the extent along the axis that joins them. */
typedef struct {
  int64_t kind, size, rank, flags, width[TEFF_MAX_RANK], extent[TEFF_MAX_RANK];
} block_facts;

static teff_status check_neighbours(const halo_layout *layout, unsigned flags, MPI_Comm grid,
                                    const char *label, objection *reason) {
  enum { FACTS = sizeof(block_facts) / sizeof(int64_t) };
  block_facts own = {layout->element.kind, (int64_t)layout->element.size, layout->rank, flags, {0}, {0}};
  memcpy(own.width, layout->width, sizeof own.width);
  memcpy(own.extent, layout->extent, sizeof own.extent);
  for (int along = 0; along < layout->dimensions; along++) {
    int below, above;
    block_facts other = own;
    MPI_Cart_shift(grid, along, 1, &below, &above);
    TRY(teff_mpi_checked_(MPI_Sendrecv(&own, FACTS, MPI_INT64_T, below, 0, &other, FACTS, MPI_INT64_T, above,
                                       0, grid, MPI_STATUS_IGNORE),
                          WHO));
    if (memcmp(&own, &other, offsetof(block_facts, extent)) != 0)
      object(
          reason,
          "the element type, rank, widths or flags of \"%s\" differ from rank %d's; give all ranks the same",
          label, above);
    for (int axis = 0; axis < layout->rank; axis++)
      if (axis != along && own.extent[axis] != other.extent[axis])
        object(reason,
               "axis %d of \"%s\" has %" PRId64 " cells, but %" PRId64
               " on rank %d, its neighbour along axis %d; "
               "the faces that meet must have the same extents",
               axis, label, own.extent[axis], other.extent[axis], above, along);
  }
  return TEFF_OK;
}

/* A direction has a digit in base 3 for each dimension, so the opposite ones come in the reverse order. */
static int step_along(int direction, int axis, int dimensions) {
  if (axis >= dimensions) return 0;
  while (axis-- > 0) direction /= 3;
  return direction % 3 - 1;
}

static int direction_count(int dimensions) { return dimensions ? 3 * direction_count(dimensions - 1) : 1; }

static teff_index border_extent(const halo_layout *layout, int axis, int step) {
  return step ? layout->width[axis] : layout->extent[axis] - 2 * layout->width[axis];
}

/* The peer is MPI_PROC_NULL if nothing goes that way. */
static border border_towards(const halo_layout *layout, unsigned flags, MPI_Comm grid, int direction) {
  int sizes[TEFF_MAX_INDICES], periodic[TEFF_MAX_INDICES], place[TEFF_MAX_INDICES], moves = 0;
  MPI_Cart_get(grid, layout->dimensions, sizes, periodic, place);
  border found = {MPI_PROC_NULL, direction, 1, 0};
  for (int axis = 0; axis < layout->rank; axis++) {
    const int step = step_along(direction, axis, layout->dimensions);
    found.elements *= border_extent(layout, axis, step);
    if (!step) continue;
    moves++;
    place[axis] += step;
    if (!periodic[axis] && (place[axis] < 0 || place[axis] >= sizes[axis])) return found;
  }
  if (found.elements && moves >= 1 && (moves == 1 || !(flags & TEFF_HALO_FACES_ONLY)))
    MPI_Cart_rank(grid, place, &found.peer);
  return found;
}

static int compare_borders(const void *first, const void *second) {
  const border *a = first, *b = second;
  return a->peer != b->peer ? a->peer - b->peer : a->direction - b->direction;
}

static void give_slots(halo_layout *layout, objection *reason) {
  const teff_index page = sysconf(_SC_PAGESIZE);
  neighbour *last = NULL;
  for (border *one = layout->borders; one < layout->borders + layout->border_count; one++) {
    if (one->peer == layout->own_rank) continue;
    if (!last || last->rank != one->peer) {
      last = &layout->neighbours[layout->neighbour_count++];
      *last = (neighbour){.rank = one->peer, .slot = layout->buffer_bytes};
    }
    one->offset = last->slot + SLOT_HEAD_BYTES + last->bytes;
    last->bytes += one->elements * (teff_index)layout->element.size;
    last->slot_bytes = (SLOT_HEAD_BYTES + last->bytes + page - 1) / page * page;
    layout->buffer_bytes = last->slot + last->slot_bytes;
    if (last->bytes > INT_MAX)
      object(reason, "more than %d bytes would go to rank %d; exchange the view in slices", INT_MAX,
             one->peer);
  }
}

static void find_borders(halo_layout *layout, unsigned flags, MPI_Comm grid, objection *reason) {
  const int directions = direction_count(layout->dimensions);
  layout->borders = malloc((size_t)directions * sizeof(border));
  layout->neighbours = malloc((size_t)directions * sizeof(neighbour));
  if (!layout->borders || !layout->neighbours) {
    object(reason, "the host is out of memory; release some views");
    return;
  }
  for (int direction = 0; direction < directions; direction++) {
    const border found = border_towards(layout, flags, grid, direction);
    if (found.peer != MPI_PROC_NULL) layout->borders[layout->border_count++] = found;
  }
  qsort(layout->borders, (size_t)layout->border_count, sizeof(border), compare_borders);
  give_slots(layout, reason);
}

/* Splits the block into a core and rims. The core loses a rim at each end where there is a neighbouring rank.
 */
static void split_block(halo_layout *layout, MPI_Comm grid) {
  teff_range *core = &layout->core;
  *core = (teff_range){.rank = layout->dimensions};
  for (int axis = 0; axis < core->rank; axis++) {
    core->begin[axis] = layout->origin[axis] + layout->width[axis];
    core->end[axis] = layout->origin[axis] + layout->extent[axis] - layout->width[axis];
  }
  layout->owned = *core;
  for (int axis = 0; axis < core->rank; axis++) {
    int peers[2];
    MPI_Cart_shift(grid, axis, 1, &peers[0], &peers[1]);
    for (int upper = 0; upper < 2; upper++) {
      const teff_index depth = teff_min(layout->width[axis], core->end[axis] - core->begin[axis]);
      if (peers[upper] == MPI_PROC_NULL || peers[upper] == layout->own_rank || depth == 0) continue;
      teff_range *rim = &layout->rims[layout->rim_count++];
      *rim = *core;
      if (upper)
        rim->begin[axis] = core->end[axis] -= depth;
      else
        rim->end[axis] = core->begin[axis] += depth;
    }
  }
}

static void sort_axes(const teff_any_view *view, int *order) {
  for (int axis = 0; axis < view->rank; axis++) {
    int place = axis;
    for (; place > 0 && imaxabs(view->stride[order[place - 1]]) >= imaxabs(view->stride[axis]); place--)
      order[place] = order[place - 1];
    order[place] = axis;
  }
}

teff_status teff_halo_lay_out_(halo_layout *layout, unsigned flags, MPI_Comm grid, teff_any_view view,
                               teff_tuple widths) {
  *layout = (halo_layout){.element = teff_any_element(view), .rank = view.rank};
  MPI_Comm_rank(grid, &layout->own_rank);
  MPI_Cartdim_get(grid, &layout->dimensions);
  for (int axis = 0; axis < view.rank; axis++) {
    layout->extent[axis] = view.extent[axis];
    layout->origin[axis] = view.origin[axis];
    layout->width[axis] = axis < widths.rank ? widths.at[axis] : 0;
  }
  const char *label = layout->element.size ? teff_any_label(view) : "";
  objection reason = {""};
  check_block(layout, flags, widths, label, &reason);
  TRY(agree(&reason, grid));
  TRY(check_neighbours(layout, flags, grid, label, &reason));
  find_borders(layout, flags, grid, &reason);
  TRY(agree(&reason, grid));
  split_block(layout, grid);
  /* Messages follow the first rank's memory, which is most likely how all the others lie. */
  sort_axes(&view, layout->order);
  return teff_mpi_checked_(MPI_Bcast(layout->order, TEFF_MAX_RANK, MPI_INT, 0, grid), WHO);
}

void teff_halo_free_layout_(halo_layout *layout) {
  free(layout->borders);
  free(layout->neighbours);
}

teff_index teff_halo_cache_bytes_(const halo_layout *layout) {
  const int fastest = layout->order[0];
  teff_index bytes = 0;
  for (const border *one = layout->borders; one < layout->borders + layout->border_count; one++) {
    const teff_index row =
        border_extent(layout, fastest, step_along(one->direction, fastest, layout->dimensions));
    bytes += one->elements / row * teff_max(row * (teff_index)layout->element.size, CACHE_LINE);
  }
  return bytes;
}

/* The ghost cells in a direction, or the owned cells next to them. The first axis is an element's words. */
static box_place place_in_field(const halo_layout *layout, const teff_any_view *view, teff_index words,
                                int direction, bool ghosts) {
  box_place box = {.in_field = true, .stride = {1}};
  for (int place = 0; place < layout->rank; place++) {
    const int axis = layout->order[place], step = step_along(direction, axis, layout->dimensions);
    const teff_index width = layout->width[axis], extent = layout->extent[axis];
    const teff_index owned = step > 0 ? extent - 2 * width : width, stride = view->stride[axis] * words;
    box.stride[place + 1] = stride;
    box.first += (owned + (ghosts ? step * width : 0)) * stride - teff_min(stride, 0) * (extent - 1);
  }
  return box;
}

/* The border that a peer packs in the place where this rank packs `own`: it sees the opposite directions. */
static const border *peer_border_at(const halo_layout *layout, const border *own) {
  const border *first = own, *last = own;
  while (first > layout->borders && first[-1].peer == own->peer) first--;
  while (last + 1 < layout->borders + layout->border_count && last[1].peer == own->peer) last++;
  return last - (own - first);
}

teff_status teff_halo_plan_(const halo_layout *layout, const teff_any_view *view, size_t word_size,
                            bool outgoing, patch_list *patches) {
  box_copy *copies = malloc(((size_t)layout->border_count + 1) * sizeof *copies), *copy = copies;
  if (!copies) return teff_mpi_out_of_memory_("a halo exchange");
  const teff_index words = (teff_index)(layout->element.size / word_size);
  for (const border *one = layout->borders; one < layout->borders + layout->border_count; one++) {
    const bool wraps = one->peer == layout->own_rank;
    if (wraps && !outgoing) continue;
    const int direction = outgoing ? one->direction : peer_border_at(layout, one)->direction;
    box_place other = {.first = one->offset / (teff_index)word_size, .stride = {1}};
    *copy = (box_copy){.rank = layout->rank + 1, .extent = {words}};
    for (int place = 0; place < layout->rank; place++) {
      const int axis = layout->order[place];
      copy->extent[place + 1] = border_extent(layout, axis, step_along(direction, axis, layout->dimensions));
      other.stride[place + 1] = other.stride[place] * copy->extent[place];
    }
    if (wraps)
      other = place_in_field(layout, view, words, direction_count(layout->dimensions) - 1 - direction, true);
    const box_place own = place_in_field(layout, view, words, direction, !outgoing);
    copy->to = outgoing ? other : own;
    copy++->from = outgoing ? own : other;
  }
  const teff_status status = teff_mpi_cut_patches_(patches, copies, (int)(copy - copies), word_size);
  free(copies);
  return status;
}
