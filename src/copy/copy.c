/* teff_fill and teff_copy: their checks, and the choice of the side that does the work. A copy runs where its
 * windows are current, and between the sides it moves only those windows. */
#include "copy/shaped.h"
#include "copy/words.h"
#include "core/deferral.h"
#include <string.h>

typedef struct {
  teff_element element;
  teff_side to_side, from_side;
  bool empty, overlaps, on_gpu, keeps_shape;
} copy_plan;

static bool would_join(void) { return has_deferred() && !is_recording(); }

/* Refuses what a launch would, but in the caller's own name. */
static teff_status check_usable(allocation *record, teff_access access, const char *who) {
  const use one = use_of(record, access);
  if (!(record->opens || record->is_const) || is_recording()) return TEFF_OK;
  TRY(hold_uses(&one, 1, NOT_AN_OPEN, who));
  finish_uses(&one, 1, NULL);
  return TEFF_OK;
}

static teff_status plan_fill(const teff_any_view *view, size_t *element_size, bool *keeps_shape) {
  allocation *record;
  TRY(check_may_launch("teff_fill"));
  TRY(resolve(&view->handle_, "teff_fill", &record));
  *element_size = record && shape_count(shape_of(view)) ? record->element.size : 0;
  *keeps_shape = would_join() && can_keep_shape(view, view, *element_size);
  return *element_size ? check_usable(record, TEFF_WRITE, "teff_fill") : TEFF_OK;
}

teff_status teff_any_fill(teff_any_view view, const void *value) {
  size_t element_size;
  bool keeps_shape;
  if (!value) return refuse_null_value("teff_fill");
  TRY(LOCKED(plan_fill(&view, &element_size, &keeps_shape)));
  return element_size ? (keeps_shape ? fill_shaped : fill_words)(&view, value, element_size) : TEFF_OK;
}

static region region_of(const teff_any_view *view, size_t element_size) {
  return (region){shape_of(view), view->handle_.offset * (teff_index)element_size, (teff_index)element_size};
}

static void choose_sides(copy_plan *plan, const teff_any_view *to, allocation *target, allocation *source) {
  const teff_side here = current_queue()->side, there = other_side(here);
  plan->to_side = plan->from_side = here;
  if (is_recording() || !runtime.on[TEFF_DEVICE]->separate_memory) return;
  /* A target that is current only on the other side is written there. The exception is one that is replaced
   * as a whole, wraps no array, and already has memory on this side. */
  const bool replaced = covers(target, shape_count(shape_of(to)), plan->element.size);
  if (!has_one_copy(target) && !is_current(target, here) &&
      (!replaced || target->wrapped || !target->copies[here]))
    plan->to_side = there;
  const bool reachable = has_one_copy(source) || is_current(source, plan->to_side);
  plan->from_side = reachable ? plan->to_side : other_side(plan->to_side);
}

static teff_status plan_copy(const teff_any_view *to, const teff_any_view *from, copy_plan *plan) {
  allocation *target, *source;
  TRY(check_may_launch("teff_copy"));
  TRY(resolve(&to->handle_, "teff_copy", &target));
  TRY(resolve(&from->handle_, "teff_copy", &source));
  if (to->rank != from->rank ||
      memcmp(to->extent, from->extent, (size_t)to->rank * sizeof *to->extent) != 0 ||
      (to->rank == 0 && !target != !source))
    return fail(
        TEFF_ERROR_ARGUMENT,
        "teff_copy: the target \"%s\" has extents %s, but the source \"%s\" has %s; slice one to match",
        target ? target->label : "", EXTENTS(shape_of(to)), source ? source->label : "",
        EXTENTS(shape_of(from)));
  *plan = (copy_plan){.empty = !target || !source || shape_count(shape_of(to)) == 0};
  if (plan->empty) return TEFF_OK;
  if (target->element.size != source->element.size)
    return fail(TEFF_ERROR_ARGUMENT,
                "teff_copy: \"%s\" has elements of %zu bytes, but \"%s\" of %zu; convert them in a kernel",
                target->label, target->element.size, source->label, source->element.size);
  TRY(check_usable(target, TEFF_WRITE, "teff_copy"));
  TRY(check_usable(source, TEFF_READ, "teff_copy"));
  plan->element = target->element;
  plan->overlaps = target == source &&
                   regions_overlap(region_of(to, plan->element.size), region_of(from, plan->element.size));
  plan->empty = plan->overlaps && to->handle_.offset == from->handle_.offset &&
                memcmp(to->stride, from->stride, (size_t)to->rank * sizeof *to->stride) == 0;
  plan->on_gpu = runtime.on[TEFF_DEVICE]->open_stream != NULL;
  choose_sides(plan, to, target, source);
  plan->keeps_shape = would_join() && plan->to_side == current_queue()->side &&
                      plan->from_side == plan->to_side && can_keep_shape(to, from, plan->element.size);
  return TEFF_OK;
}

static teff_status copy_on_side(const teff_any_view *to, const teff_any_view *from, const copy_plan *plan,
                                teff_side side) {
  teff_queue *before = use_side(side);
  const teff_status status = copy_words(to, from, plan->element.size, plan->on_gpu && side == TEFF_DEVICE);
  teff_use(before);
  return status;
}

/* One transfer between two allocations, for windows that are both a single run. */
static teff_status move_run(const teff_any_view *to, const teff_any_view *from, const copy_plan *plan,
                            const shape_pair *run) {
  allocation *target = to->handle_.allocation, *source = from->handle_.allocation;
  const size_t size = plan->element.size;
  const use uses[] = {
      {target, to->handle_.generation, covers(target, run->extent[0], size) ? TEFF_OVERWRITE : TEFF_WRITE},
      {source, from->handle_.generation, TEFF_READ}};
  teff_queue *to_queue = queue_on(plan->to_side);
  TRY(hold_uses(uses, 2, NOT_AN_OPEN, "teff_copy"));
  teff_status status = prepare_uses(&uses[0], 1, to_queue, "teff_copy");
  if (status == TEFF_OK) status = prepare_uses(&uses[1], 1, queue_on(plan->from_side), "teff_copy");
  if (status == TEFF_OK) {
    const transfer move = {
        plan->to_side,
        element_address(target, plan->to_side, to->handle_.offset + run->shift[0], size),
        element_address(source, plan->from_side, from->handle_.offset + run->shift[1], size),
        (size_t)run->extent[0] * size,
        1,
        0};
    const bool up = plan->to_side == TEFF_DEVICE;
    status = move_between(*copy_on(up ? source : target, TEFF_HOST),
                          *copy_on(up ? target : source, TEFF_DEVICE), to_queue, &move);
  }
  finish_uses(&uses[0], 1, status == TEFF_OK ? to_queue : NULL);
  finish_uses(&uses[1], 1, NULL);
  return status;
}

static teff_status copy_through_temporary(const teff_any_view *to, const teff_any_view *from,
                                          const copy_plan *plan) {
  /* The temporary has the layout of the window that is on the host, so that the device makes any change of
   * layout. */
  const teff_any_view *model = plan->to_side == TEFF_HOST ? to : from;
  const bool by_columns =
      to->rank > 1 && magnitude(model->stride[0]) < magnitude(model->stride[to->rank - 1]);
  teff_any_view temporary = new_temporary(TEFF_UNINITIALIZED | (by_columns ? TEFF_COLUMN_MAJOR : 0),
                                          plan->element, "teff_copy's temporary", extents_of(shape_of(to)));
  if (!temporary.handle_.allocation) return TEFF_ERROR_MEMORY;
  teff_status status = copy_on_side(&temporary, from, plan, plan->from_side);
  if (status == TEFF_OK) status = copy_on_side(to, &temporary, plan, plan->to_side);
  teff_any_release(&temporary);
  return status;
}

teff_status teff_any_copy(teff_any_view to, teff_any_view from) {
  copy_plan plan;
  TRY(LOCKED(plan_copy(&to, &from, &plan)));
  if (plan.empty) return TEFF_OK;
  if (plan.overlaps) return copy_through_temporary(&to, &from, &plan);
  if (plan.keeps_shape) return copy_shaped(&to, &from, plan.element.size);
  if (plan.to_side == plan.from_side) return copy_on_side(&to, &from, &plan, plan.to_side);
  const shape_pair run = simplify_shapes(shape_of(&to), shape_of(&from), 1);
  const bool one_run = run.rank == 1 && run.stride[0][0] == 1 && run.stride[1][0] == 1;
  if (one_run && to.handle_.allocation != from.handle_.allocation)
    return LOCKED(move_run(&to, &from, &plan, &run));
  return copy_through_temporary(&to, &from, &plan);
}
