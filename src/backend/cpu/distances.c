#include "backend/cpu/distances.h"

#include <stdlib.h>

static bounds range_along(const launch *work, int axis) {
  return (bounds){work->range.begin[axis], work->range.end[axis] - 1};
}

static touched_box box_of(const launch *work, const launch_view *view, const teff_footprint_ *found) {
  touched_box box = {.whole = &view->array->whole, .element_size = view->role->size, .writes = found->writes};
  if (!reach_in_array(work, view, found, box.axes))
    for (int axis = 0; axis < box.whole->rank; axis++)
      box.axes[axis] = (axis_reach){0, 0, 0, box.whole->extent[axis] - 1};
  return box;
}

static bool follows(axis_reach reach, int axis) { return reach.scale == 1 && reach.index == axis; }

/* Has `next` take its position from the axis of a shared allocation that gives `known` its own. */
static bool align_with(const placed_launch *known, placed_launch *next, int direction) {
  for (const touched_box *a = known->boxes; a < known->boxes + known->box_count; a++)
    for (const touched_box *b = next->boxes; b < next->boxes + next->box_count; b++)
      for (int axis = 0; a->whole == b->whole && axis < a->whole->rank; axis++) {
        if (!follows(a->axes[axis], known->axis[direction])) continue;
        next->axis[direction] = b->axes[axis].scale ? b->axes[axis].index : UNCUT;
        next->positions[direction] = (bounds){b->axes[axis].low, b->axes[axis].low};
        return true;
      }
  return false;
}

/* Axes that run as one loop must keep their whole length, except the slowest. */
static bool can_cut(const traversal *path, int axis) {
  for (int position = 0; position < path->merged - 1; position++)
    if (path->order[position] == axis) return false;
  return true;
}

static void choose_axes(const placed_launch *first, placed_launch *next) {
  const launch *work = next->job.last;
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    int *axis = &next->axis[direction];
    *axis = direction < work->range.rank ? work->order[work->range.rank - 1 - direction] : UNCUT;
    next->positions[direction] = (bounds){0, 0};
    for (const placed_launch *known = next; work->range.rank != first->job.last->range.rank && known > first;)
      if (align_with(--known, next, direction)) break;
    if (!can_cut(&next->job.path, *axis) || (direction == ACROSS && *axis == next->axis[DOWN])) *axis = UNCUT;
    if (*axis != UNCUT) next->positions[direction] = range_along(work, *axis);
  }
}

placed_launch *place_launches(launch *const *launches, int count) {
  size_t footprints = 0;
  for (int k = 0; k < count; k++) footprints += launches[k]->kernel->gpu->footprint_count;
  placed_launch *all = malloc((size_t)count * sizeof *all + footprints * sizeof(touched_box));
  if (!all) return NULL;
  touched_box *next = (touched_box *)(all + count);
  for (int k = 0; k < count; k++) {
    const teff_gpu_code_ *code = launches[k]->kernel->gpu;
    plan_job(&all[k].job, &launches[k], 1);
    all[k].boxes = next;
    for (const teff_footprint_ *found = code->footprints; found < code->footprints + code->footprint_count;
         found++) {
      const launch_view *view = view_of_footprint(launches[k], found);
      if (view->data) *next++ = box_of(launches[k], view, found);
    }
    all[k].box_count = (size_t)(next - all[k].boxes);
    choose_axes(all, &all[k]);
  }
  return all;
}

bounds folded(bounds indices, teff_index sum) {
  if (indices.high <= middle_of(sum) || length_of(indices) <= 0) return indices;
  if (indices.low > middle_of(sum)) return (bounds){sum - indices.high, sum - indices.low};
  return (bounds){teff_min(indices.low, sum - indices.high), middle_of(sum)};
}

/* Folding brings no two indices further apart, but may change their order. */
static bounds folded_distances(bounds distances, bounds from, bounds to, teff_index sum) {
  if (sum == UNFOLDED) return distances;
  const teff_index most = teff_max(-distances.low, distances.high);
  from = folded(from, sum);
  to = folded(to, sum);
  return common_bounds((bounds){-most, most}, (bounds){to.low - from.high, to.high - from.low});
}

/* Leaves the positions of those iterations that can touch `elements`. */
static void narrow(const placed_launch *one, axis_reach reach, bounds elements, bounds *positions) {
  for (int direction = 0; direction < DIRECTIONS; direction++)
    if (follows(reach, one->axis[direction]))
      positions[direction] =
          common_bounds(positions[direction], (bounds){elements.low - reach.high, elements.high - reach.low});
}

static bool find_box_distances(const placed_launch *earlier, const touched_box *a, const placed_launch *later,
                               const touched_box *b, folding folds, bounds *distances) {
  bounds from[] = {earlier->positions[DOWN], earlier->positions[ACROSS]},
         to[] = {later->positions[DOWN], later->positions[ACROSS]};
  distances[DOWN] = distances[ACROSS] = (bounds){INT64_MIN, INT64_MAX};
  for (int axis = 0; axis < a->whole->rank; axis++) {
    const axis_reach first = a->axes[axis], second = b->axes[axis];
    const bounds shared =
        common_bounds(elements_along(earlier->job.last, first), elements_along(later->job.last, second));
    if (length_of(shared) <= 0) return false;
    narrow(earlier, first, shared, from);
    narrow(later, second, shared, to);
    for (int direction = 0; direction < DIRECTIONS; direction++)
      if (follows(first, earlier->axis[direction]) && follows(second, later->axis[direction]))
        distances[direction] =
            common_bounds(distances[direction], (bounds){first.low - second.high, first.high - second.low});
  }
  for (int direction = 0; direction < DIRECTIONS; direction++) {
    distances[direction] =
        common_bounds(distances[direction], (bounds){to[direction].low - from[direction].high,
                                                     to[direction].high - from[direction].low});
    if (length_of(distances[direction]) <= 0 || length_of(from[direction]) <= 0 ||
        length_of(to[direction]) <= 0)
      return false;
    distances[direction] =
        folded_distances(distances[direction], from[direction], to[direction], folds.sum[direction]);
  }
  return true;
}

bool find_distances(const placed_launch *earlier, const placed_launch *later, folding folds,
                    bounds *distances) {
  bool depends = false;
  for (const touched_box *a = earlier->boxes; a < earlier->boxes + earlier->box_count; a++)
    for (const touched_box *b = later->boxes; b < later->boxes + later->box_count; b++) {
      bounds own[DIRECTIONS];
      if (a->whole != b->whole || !(a->writes || b->writes) ||
          !find_box_distances(earlier, a, later, b, folds, own))
        continue;
      for (int direction = 0; direction < DIRECTIONS; direction++)
        distances[direction] = depends ? joined_bounds(distances[direction], own[direction]) : own[direction];
      depends = true;
    }
  return depends;
}
