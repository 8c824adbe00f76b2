#include "backend/footprints.h"

#include <string.h>
#include <teff/span.h>

/* Two numbers of less than this magnitude are equal if they are so modulo 2^32. */
enum { SMALL = 1 << 30 };

static bool is_small(teff_index number) { return number > -SMALL && number < SMALL; }

const launch_view *view_of_footprint(const launch *work, const teff_footprint_ *box) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->place == (size_t)box->place) return view;
  return NULL;
}

size_t bytes_of_integer(const teff_kernel_ *kernel, int32_t place) {
  for (const teff_role_ *role = kernel->roles; role->name; role++)
    if (role->kind == TEFF_VALUE_ && role->offset == (uint32_t)place && role->size == sizeof(int64_t))
      return role->size;
  return sizeof(int32_t);
}

bool names_elements(const launch_view *view, const teff_footprint_ *box) {
  return box->rank == (view->role->kind == TEFF_ARRAY_ ? TEFF_BY_POINTER_ : view->box.rank) &&
         box->element_size == (int32_t)view->role->size;
}

axis_reach reach_along(const launch *work, const launch_view *view, const teff_footprint_ *box, int axis) {
  const axis_reach whole = {0, 0, view->box.origin[axis],
                            view->box.origin[axis] + view->box.extent[axis] - 1};
  const teff_interval_ found = box->axes[axis];
  if (!names_elements(view, box) || found.index == TEFF_UNBOUNDED_ || !is_small(whole.low) ||
      !is_small(whole.high))
    return whole;
  int32_t value = 0;
  if (found.factor) memcpy(&value, work->arguments + found.value_place, sizeof value);
  const teff_index shift = (teff_index)found.factor * value;
  const axis_reach reach = {found.scale ? found.index : 0, found.scale, found.low + shift,
                            found.high + shift};
  const teff_index ends[] = {work->range.begin[reach.index], work->range.end[reach.index]};
  for (int k = 0; k < 2; k++)
    if (!is_small(ends[k]) || !is_small(ends[k] * reach.scale + reach.low) ||
        !is_small(ends[k] * reach.scale + reach.high))
      return whole;
  return reach;
}

index_bounds elements_along(const launch *work, axis_reach reach) {
  const teff_index first = work->range.begin[reach.index] * reach.scale,
                   last = (work->range.end[reach.index] - 1) * reach.scale;
  return (index_bounds){teff_min(first, last) + reach.low, teff_max(first, last) + reach.high};
}

static int matching_axis(shape whole, teff_index stride) {
  for (int axis = 0; axis < whole.rank; axis++)
    if (whole.stride[axis] == stride && whole.extent[axis] > 1) return axis;
  return -1;
}

bool place_view(const launch_view *view, view_placement *placement) {
  const shape whole = shape_of(&view->array->whole);
  for (int axis = 0; axis < whole.rank; axis++)
    placement->first[axis] =
        whole.extent[axis] > 1 ? view->handle.offset / whole.stride[axis] % whole.extent[axis] : 0;
  unsigned matched = 0;
  for (int own = 0; own < view->box.rank; own++) {
    placement->axis[own] = -1;
    if (view->box.extent[own] == 1) continue;
    const int axis = placement->axis[own] = matching_axis(whole, view->box.stride[own]);
    if (axis < 0 || (matched >> axis & 1) ||
        placement->first[axis] + view->box.extent[own] > whole.extent[axis])
      return false;
    matched |= 1U << axis;
  }
  return true;
}

bool reach_in_array(const launch *work, const launch_view *view, const teff_footprint_ *box,
                    axis_reach *axes) {
  view_placement placement;
  if (!place_view(view, &placement)) return false;
  for (int axis = 0; axis < view->array->whole.rank; axis++)
    axes[axis] = (axis_reach){0, 0, placement.first[axis], placement.first[axis]};
  for (int own = 0; own < view->box.rank; own++) {
    const int axis = placement.axis[own];
    if (axis < 0) continue;
    const teff_index shift = placement.first[axis] - view->box.origin[own];
    axes[axis] = reach_along(work, view, box, own);
    axes[axis].low += shift;
    axes[axis].high += shift;
  }
  return true;
}

bool is_in_footprints(const launch *work, const launch_view *view, const teff_index *point,
                      const teff_index *indices) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++) {
    bool is_inside = view->place == (size_t)box->place;
    for (int axis = 0; axis < view->box.rank && is_inside; axis++) {
      const axis_reach reach = reach_along(work, view, box, axis);
      const teff_index rest = indices[axis] - reach.scale * point[reach.index];
      is_inside = rest >= reach.low && rest <= reach.high;
    }
    if (is_inside) return true;
  }
  return false;
}
