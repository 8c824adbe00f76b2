#include "backend/overlap/steps.h"

#include <string.h>

enum { SLOT_ALIGNMENT = 128 };

typedef struct {
  const tile_group *group;
  tile_steps *made;
  tile_regions regions;
  int tenant_of[MOST_TILED_ARRAYS]; /* the first array in each one's slot */
} planner;

static bool is_launch_step(const tile_step *step) {
  return step->kind == TILE_RUN || step->kind == TILE_WALL;
}

static bool marches(const planner *state) { return state->group->rank == TILE_AXES; }

static bool is_fetched(const planner *state, int place) {
  const group_array *one = &state->group->arrays[place];
  return is_staged(state->group, one) && !is_empty_box(state->regions.of_arrays[place]) &&
         !box_holds(one->overwritten, one->form.elements);
}

/* Arrays share a slot if one is used only after the other, and their threads have the same bytes of it. */
static void share_slots(planner *state) {
  const tile_group *group = state->group;
  int busy_until[MOST_TILED_ARRAYS];
  for (int place = 0; place < group->numbering.count; place++) {
    const group_array *one = &group->arrays[place];
    int first = marches(state) ? place : 0;
    for (; first < place; first++) {
      const group_array *other = &group->arrays[first];
      if (state->tenant_of[first] == first && is_staged(group, other) && busy_until[first] < one->first_use &&
          other->form.layout.element_size == one->form.layout.element_size &&
          other->form.layout.components == one->form.layout.components)
        break;
    }
    if (!is_staged(group, one)) first = place;
    state->tenant_of[place] = first;
    busy_until[first] = one->last_use;
  }
}

/* Past the last there is room for, this only counts. */
static void add_step(planner *state, tile_step step, const piece *part) {
  const int number = state->made->step_count++;
  if (number >= MOST_TILE_STEPS) return;
  state->made->steps[number] = step;
  state->made->pieces[number] = part;
}

/* All fetches that can are issued at the start, so that their waits overlap. A march fetches one plane ahead.
 */
static void add_fetches(planner *state, int launch_number) {
  const tile_step_kind kinds[] = {marches(state) ? TILE_PUT : TILE_FETCH,
                                  marches(state) ? TILE_FETCH : TILE_PUT};
  for (int k = 0; k < 2; k++)
    for (int place = 0; place < state->group->numbering.count; place++) {
      const group_array *one = &state->group->arrays[place];
      if (!is_fetched(state, place) ||
          launch_number != (state->tenant_of[place] == place ? 0 : one->first_use))
        continue;
      add_step(state,
               (tile_step){.kind = kinds[k],
                           .subject = place,
                           .local = state->regions.of_arrays[place],
                           .inside = one->form.elements,
                           .except = one->overwritten},
               NULL);
    }
}

static void add_stores(planner *state, int launch_number) {
  for (int place = 0; place < state->group->numbering.count; place++) {
    const group_array *one = &state->group->arrays[place];
    if (one->last_write != launch_number) continue;
    const bool moves = !box_holds(state->regions.core, state->regions.of_arrays[place]) &&
                       !box_holds(one->overwritten, one->written);
    state->made->moved |= (uint32_t)moves << place;
    add_step(state,
             (tile_step){.kind = TILE_STORE,
                         .subject = place,
                         .local = state->regions.core,
                         .inside = moves ? one->form.elements : one->written,
                         .except = NO_BOX},
             NULL);
  }
}

static void list_steps(planner *state) {
  const tile_box *cells = state->regions.of_pieces;
  for (int number = 0; number < state->group->count; number++) {
    const cut_launch *cut = &state->group->launches[number];
    add_fetches(state, number);
    for (const piece *part = cut->pieces; part < cut->pieces + cut->piece_count; part++, cells++) {
      tile_step step = part->step;
      step.subject = number;
      step.local = *cells;
      if (!is_empty_box(*cells)) add_step(state, step, part);
    }
    add_stores(state, number);
  }
}

/* What a step does to one staged array. */
typedef struct {
  int place;
  bool writes;
  bool is_own;        /* a thread touches only its own cells, in whichever plane */
  tile_bounds planes; /* from the step's */
} shared_access;

static int list_accesses(const planner *state, int number, shared_access *found) {
  const tile_step *step = &state->made->steps[number];
  const piece *part = state->made->pieces[number];
  *found = (shared_access){step->subject, step->kind == TILE_PUT, true, {0, 0}};
  if (!part) return step->kind != TILE_FETCH;
  int count = 0;
  for (const piece_access *access = part->accesses; access < part->accesses + part->access_count; access++) {
    const int place = place_in_group(state->group, access->array);
    const tile_bounds *along = access->offsets.along;
    const bool is_own =
        step->kind == TILE_RUN && !(along[0].low | along[0].high | along[1].low | along[1].high);
    if (is_staged(state->group, &state->group->arrays[place]))
      found[count++] = (shared_access){place, access->writes, is_own, along[MARCHED_AXIS]};
  }
  return count;
}

/* The pieces of one launch are independent, so they are ordered only after what came before them all. */
static int end_of_launch(const tile_steps *made, int first) {
  int end = first + 1;
  while (is_launch_step(&made->steps[first]) && end < made->step_count && is_launch_step(&made->steps[end]) &&
         made->steps[end].subject == made->steps[first].subject)
    end++;
  return end;
}

/* A step lags so far that it comes to a plane only after the earlier steps have left it. */
static void find_lags(const planner *state) {
  tile_steps *made = state->made;
  int32_t delays[MOST_TILED_ARRAYS][2]; /* after which a plane has been read, and written */
  for (int place = 0; place < MOST_TILED_ARRAYS; place++) delays[place][0] = delays[place][1] = -FAR_CELL;
  shared_access found[MOST_ACCESSES];
  for (int first = 0, end; first < made->step_count; first = end) {
    end = end_of_launch(made, first);
    if (made->steps[first].kind == TILE_PUT) continue;
    for (int number = first; number < end; number++)
      for (int k = list_accesses(state, number, found); k-- > 0;) {
        const int32_t *delay = delays[found[k].place],
                      last = found[k].writes ? teff_max(delay[0], delay[1]) : delay[1];
        made->steps[number].lag = teff_max(made->steps[number].lag, last + found[k].planes.high);
      }
    for (int number = first; number < end; number++)
      for (int k = list_accesses(state, number, found); k-- > 0;) {
        int32_t *delay = &delays[found[k].place][found[k].writes];
        *delay = teff_max(*delay, made->steps[number].lag - found[k].planes.low);
      }
  }
}

/* A plane is put into its ring just before its first use, and stays until its last. */
static void size_rings(const planner *state) {
  tile_steps *made = state->made;
  tile_bounds held[MOST_TILED_ARRAYS]; /* from the march's plane */
  for (int place = 0; place < MOST_TILED_ARRAYS; place++) held[place] = NO_BOX.along[0];
  shared_access found[MOST_ACCESSES];
  for (int number = 0; number < made->step_count; number++) {
    const tile_step *step = &made->steps[number];
    for (int k = step->kind == TILE_PUT ? 0 : list_accesses(state, number, found); k-- > 0;)
      held[found[k].place] =
          hull_of_bounds(held[found[k].place],
                         (tile_bounds){found[k].planes.low - step->lag, found[k].planes.high - step->lag});
  }
  made->shape.march = NO_BOX.along[0];
  for (tile_step *step = made->steps; step < made->steps + made->step_count; step++) {
    if (marches(state) && (step->kind == TILE_PUT || step->kind == TILE_FETCH))
      step->lag = -held[step->subject].high - (step->kind == TILE_FETCH);
    const tile_bounds own = step->local.along[MARCHED_AXIS];
    made->shape.march =
        hull_of_bounds(made->shape.march, (tile_bounds){own.low + step->lag, own.high + step->lag});
  }
  for (int place = 0; place < state->group->numbering.count; place++)
    if (is_staged(state->group, &state->group->arrays[place]))
      made->arrays[place].planes = teff_max(width_of(held[place]), 1);
}

/* Sets of slots, by their first tenants. */
typedef struct {
  uint32_t read, written, read_by_others, written_by_others;
} slot_traffic;

static bool must_wait(slot_traffic a, slot_traffic b) {
  return (a.written_by_others & (b.read | b.written)) ||
         (a.written & (b.read_by_others | b.written_by_others)) || (a.read_by_others & b.written) ||
         (a.read & b.written_by_others);
}

static slot_traffic add_traffic(const planner *state, slot_traffic all, int first, int end) {
  shared_access found[MOST_ACCESSES];
  for (int number = first; number < end; number++)
    for (int k = list_accesses(state, number, found); k-- > 0;) {
      const uint32_t slot = 1U << state->tenant_of[found[k].place];
      *(found[k].writes ? &all.written : &all.read) |= slot;
      if (!found[k].is_own) *(found[k].writes ? &all.written_by_others : &all.read_by_others) |= slot;
    }
  return all;
}

/* A march goes round twice, since a plane's first steps follow the last steps of the one before. */
static void place_barriers(const planner *state) {
  tile_steps *made = state->made;
  slot_traffic pending = {0};
  for (int round = 0; round < 1 + marches(state); round++)
    for (int first = 0, end; first < made->step_count; first = end) {
      end = end_of_launch(made, first);
      const slot_traffic own = add_traffic(state, (slot_traffic){0}, first, end);
      made->steps[first].follows_barrier |= must_wait(pending, own);
      pending = made->steps[first].follows_barrier ? own : add_traffic(state, pending, first, end);
    }
}

static bool place_slots(const planner *state) {
  tile_steps *made = state->made;
  size_t used = 0, largest = 0;
  for (int place = 0; place < state->group->numbering.count; place++) {
    tile_array *array = &made->arrays[place];
    const size_t cell_bytes = (size_t)array->element_size * (size_t)array->components;
    if (!array->planes) continue;
    if (cell_bytes * (size_t)made->shape.rows > MOST_FETCHED_BYTES) return false;
    largest = teff_max(largest, (size_t)array->element_size);
    const int tenant = state->tenant_of[place];
    array->slot = tenant == place ? (int32_t)used : made->arrays[tenant].slot;
    if (tenant == place)
      used += round_up(cell_bytes * (size_t)(array->planes * made->shape.size[0] * made->shape.size[1]),
                       SLOT_ALIGNMENT);
  }
  made->shape.discard = (int32_t)used;
  made->shared_bytes =
      used + (state->group->piece_count > state->group->count ? (WALL_THREADS + 1) * largest : 0);
  return true;
}

bool order_steps(const tile_group *group, tile_choice choice, tile_steps *made) {
  planner state;
  state.group = group;
  state.made = made;
  made->shape = (tile_shape){group->rank, choice.width * choice.height / choice.rows, choice.rows,
                             .size = {choice.width, choice.height}};
  made->step_count = 0;
  made->moved = 0;
  if (!find_regions(group, choice.chunks, &made->shape, &state.regions)) return false;
  for (int place = 0; place < group->numbering.count; place++)
    made->arrays[place] = group->arrays[place].form.layout;
  share_slots(&state);
  list_steps(&state);
  if (made->step_count > MOST_TILE_STEPS) return false;
  if (marches(&state)) find_lags(&state);
  size_rings(&state);
  place_barriers(&state);
  return place_slots(&state);
}
