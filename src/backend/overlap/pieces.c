#include "backend/overlap/pieces.h"

#include "backend/footprints.h"

enum { THICKEST_WALL = 16, MOST_ITERATIONS_IN_CELL = 64, LARGEST_ELEMENT = 64, LONGEST_AXIS = 1 << 28 };

array_form form_of(const deferred_array *array) {
  const shape whole = shape_of(&array->whole);
  array_form form = {.layout = {.element_size = (int32_t)array->element_size, .components = 1}};
  uint8_t order[TEFF_MAX_RANK];
  order_axes(whole, order);
  for (int position = 0; position < whole.rank; position++) {
    const int own = order[position];
    const teff_index extent = whole.extent[own];
    const int axis = form.axis[own] = extent == 1                 ? NO_AXIS
                                      : extent <= MOST_COMPONENTS ? COMPONENT_AXIS
                                                                  : form.rank++;
    if (axis == NO_AXIS) continue;
    if (form.rank > TILE_AXES || extent > LONGEST_AXIS || form.layout.stride[axis]) return (array_form){0};
    form.layout.stride[axis] = whole.stride[own];
    if (axis == COMPONENT_AXIS)
      form.layout.components = (int32_t)extent;
    else
      form.elements.along[axis].high = (int32_t)extent - 1;
  }
  return array->element_size <= LARGEST_ELEMENT ? form : (array_form){0};
}

/* A footprint along a tile's axes. */
typedef struct {
  const teff_footprint_ *found;
  const launch_view *view;
  int rank;             /* 0 if it has no such form */
  int index[TILE_AXES]; /* that it follows, or NO_AXIS */
  tile_box offsets;     /* from those indices; the elements themselves where there is none */
  tile_box elements;    /* of the whole launch */
  bool has_all_components;
  int piece; /* of a box that is written */
} reach;

static bool is_thin(const launch *work, int index) {
  return work->range.end[index] - work->range.begin[index] <= MOST_COMPONENTS;
}

static reach reach_of_view(const launch *work, const launch_view *view, const teff_footprint_ *found) {
  const array_form form = form_of(view->array);
  reach made = {found, view, 0, {NO_AXIS, NO_AXIS, NO_AXIS}, .has_all_components = true};
  axis_reach axes[TEFF_MAX_RANK];
  if (!form.rank || !names_elements(view, found) || !reach_in_array(work, view, found, axes)) return made;
  for (int own = 0; own < view->array->whole.rank; own++) {
    const int axis = form.axis[own];
    const axis_reach one = axes[own];
    const index_bounds all = elements_along(work, one);
    if (magnitude(all.low) > LONGEST_AXIS || magnitude(all.high) > LONGEST_AXIS) return made;
    if (axis == COMPONENT_AXIS)
      made.has_all_components =
          magnitude(one.scale) <= 1 && all.low <= 0 && all.high >= form.layout.components - 1;
    if (axis == COMPONENT_AXIS || axis == NO_AXIS) continue;
    made.elements.along[axis] = made.offsets.along[axis] = (tile_bounds){(int32_t)all.low, (int32_t)all.high};
    if (one.scale != 1 || is_thin(work, one.index)) continue;
    made.index[axis] = one.index;
    made.offsets.along[axis] = (tile_bounds){(int32_t)one.low, (int32_t)one.high};
  }
  made.rank = form.rank;
  return made;
}

static bool lies_alike(const reach *a, const reach *b) {
  return a->rank == b->rank && a->index[0] == b->index[0] && a->index[1] == b->index[1] &&
         a->index[2] == b->index[2];
}

static bool is_beside(const reach *a, const reach *b) {
  bool is_close = lies_alike(a, b);
  for (int axis = 0; axis < TILE_AXES; axis++)
    is_close &= width_of(hull_of_bounds(a->offsets.along[axis], b->offsets.along[axis])) <= THICKEST_WALL;
  return is_close;
}

typedef struct {
  const launch *work;
  reach boxes[MOST_ACCESSES];
  int count, piece_count;
} launch_reach;

static bool belongs_to(const launch_reach *all, const reach *box, int number) {
  if (box->found->writes) return box->piece == number;
  bool is_source = all->piece_count == 1;
  const uint64_t bit = TEFF_FOOTPRINT_BIT_(box->found - all->work->kernel->gpu->footprints);
  for (const reach *store = all->boxes; store < all->boxes + all->count; store++)
    is_source |= store->found->writes && store->piece == number && (store->found->sources & bit);
  return is_source;
}

/* Gives the first box that is written in each piece. */
static bool find_pieces(launch_reach *all, const reach **leaders) {
  for (reach *box = all->boxes; box < all->boxes + all->count; box++) {
    if (!box->found->writes) continue;
    if (!is_beside(box, box)) return false;
    while (box->piece < all->piece_count && !is_beside(leaders[box->piece], box)) box->piece++;
    if (box->piece == MOST_PIECES) return false;
    if (box->piece == all->piece_count) leaders[all->piece_count++] = box;
  }
  return true;
}

static bool place_cells(const launch *work, const reach *leader, tile_step *step) {
  *step = (tile_step){.kind = TILE_RUN, .except = NO_BOX};
  for (int index = 0; index < TEFF_MAX_INDICES; index++) {
    const teff_index begin = index < work->range.rank ? work->range.begin[index] : 0,
                     end = index < work->range.rank ? work->range.end[index] : 1;
    if (magnitude(begin) > LONGEST_AXIS || magnitude(end) > LONGEST_AXIS) return false;
    step->begin[index] = (int32_t)begin;
    step->extent[index] = (int32_t)(end - begin);
  }
  for (int axis = 0; axis < TILE_AXES; axis++) {
    const int index = step->index[axis] = leader->index[axis];
    const int32_t first = leader->elements.along[axis].low;
    step->inside.along[axis] = (tile_bounds){first, first};
    if (index == NO_AXIS && axis < leader->rank) step->kind = TILE_WALL;
    if (index == NO_AXIS) continue;
    if (step->extent[index] == 1) return false; /* another axis has taken it */
    step->shift[axis] = leader->offsets.along[axis].low;
    step->inside.along[axis].high += step->extent[index] - 1;
    step->begin[index] = 0;
    step->extent[index] = 1;
  }
  double iterations = 1;
  for (int index = 0; index < TEFF_MAX_INDICES; index++) iterations *= step->extent[index];
  return iterations <= MOST_ITERATIONS_IN_CELL;
}

static piece_access access_of(const reach *box, const reach *leader, const tile_step *step) {
  piece_access made = {
      box->view->array, box->found->writes, lies_alike(box, leader), false, box->found->accesses, NO_BOX};
  if (!made.is_near) return made;
  for (int axis = 0; axis < TILE_AXES; axis++) {
    const int32_t cell = leader->offsets.along[axis].low;
    made.offsets.along[axis] =
        (tile_bounds){box->offsets.along[axis].low - cell, box->offsets.along[axis].high - cell};
    made.is_near &=
        made.offsets.along[axis].low >= -THICKEST_WALL && made.offsets.along[axis].high <= THICKEST_WALL;
  }
  made.is_certain = made.writes && step->kind == TILE_RUN && box->has_all_components &&
                    (box->found->is_certain || box->view->role->kind == TEFF_EACH_);
  return made;
}

/* A piece tells its own accesses from the others' by their place alone. */
static bool are_independent(const launch_reach *all, const cut_launch *cut) {
  for (const reach *box = all->boxes; box < all->boxes + all->count; box++)
    for (int number = 0; box->found->writes && number < cut->piece_count; number++)
      if (number != box->piece && !is_empty_box(overlap_of(box->elements, cut->pieces[number].step.reach)))
        return false;
  return true;
}

static bool add_piece(const launch_reach *all, const reach *leader, cut_launch *cut, piece_access **next) {
  const int number = cut->piece_count++;
  piece *added = &cut->pieces[number];
  *added = (piece){.accesses = *next};
  if (!place_cells(all->work, leader, &added->step)) return false;
  added->step.is_piece = all->piece_count > 1;
  added->step.reach = NO_BOX;
  for (const reach *box = all->boxes; box < all->boxes + all->count; box++) {
    if (!belongs_to(all, box, number)) continue;
    if (*next == cut->accesses + MOST_ACCESSES) return false;
    const piece_access access = *(*next)++ = access_of(box, leader, &added->step);
    added->access_count++;
    if (access.is_near) added->step.reach = hull_of(added->step.reach, box->elements);
  }
  return !added->step.is_piece || added->step.kind == TILE_WALL;
}

static break_reason try_cutting(const launch *work, cut_launch *cut) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  if (code->footprint_count > MOST_ACCESSES) return BREAK_NO_ROOM;
  launch_reach all = {.work = work};
  for (const teff_footprint_ *found = code->footprints; found < code->footprints + code->footprint_count;
       found++) {
    const launch_view *view = view_of_footprint(work, found);
    if (!view->array) continue;
    reach *box = &all.boxes[all.count++];
    *box = reach_of_view(work, view, found);
    if (!found->writes) continue;
    if (!box->rank || (cut->rank && cut->rank != box->rank)) return BREAK_SHAPE;
    cut->rank = box->rank;
  }
  const reach *leaders[MOST_PIECES];
  if (!cut->rank) return BREAK_SHAPE;
  if (!find_pieces(&all, leaders)) return BREAK_FAR;
  piece_access *next = cut->accesses;
  for (int number = 0; number < all.piece_count; number++)
    if (!add_piece(&all, leaders[number], cut, &next)) return BREAK_FAR;
  return are_independent(&all, cut) ? NO_BREAK : BREAK_FAR;
}

void cut_into_pieces(const launch *work, cut_launch *cut) {
  cut->work = work;
  cut->rank = cut->piece_count = 0;
  cut->obstacle = try_cutting(work, cut);
}

bool uses_array(const launch *work, const deferred_array *array) {
  for (int k = 0; k < work->view_count; k++)
    if (work->views[k].array == array) return true;
  return false;
}

tile_box overwritten_by(const cut_launch *cut, const deferred_array *array) {
  if (cut->obstacle || cut->piece_count > 1) return NO_BOX;
  const piece *only = cut->pieces;
  tile_box found = NO_BOX;
  for (const piece_access *access = only->accesses; access < only->accesses + only->access_count; access++) {
    if (access->array != array) continue;
    if (!access->writes) return NO_BOX;
    if (access->is_certain) found = spread(only->step.inside, access->offsets);
  }
  return found;
}

bool can_stage(const cut_launch *cut, const launch_view *view) {
  const teff_gpu_code_ *code = cut->work->kernel->gpu;
  view_placement placement;
  bool can = place_view(view, &placement);
  for (const teff_footprint_ *found = code->footprints; found < code->footprints + code->footprint_count;
       found++)
    can &= (size_t)found->place != view->place || names_elements(view, found);
  if (view->role->kind != TEFF_ARRAY_) return can;
  /* A pointer has no teff_at, at which a piece could stop an access. */
  return can && cut->rank == 1 && cut->piece_count == 1 &&
         form_of(view->array).axis[teff_max(placement.axis[0], 0)] == 0;
}
