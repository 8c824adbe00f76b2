#include "core/coherence.h"

#include "core/deferral.h"
#include "core/guard.h"
#include "tools/hooks.h"
#include <stdlib.h>
#include <string.h>

static teff_status check_open(const use *one, int open_side, const char *who) {
  const allocation *record = one->record;
  if (!record->opens || (one->access == TEFF_READ && !record->open_for_writing)) return TEFF_OK;
  if (open_side >= 0 && record->open_sides == side_bit((teff_side)open_side)) return TEFF_OK;
  static const char *const places[] = {"", "the host", "the device", "both sides"};
  return fail(TEFF_ERROR_CONFLICT, "%s: \"%s\" is open for %s on %s; call teff_close first", who,
              record->label, record->open_for_writing ? "writing" : "reading", places[record->open_sides]);
}

static bool is_busy(const use *one) {
  return one->record->written || (one->access != TEFF_READ && one->record->readers);
}

void take_holds(const use *uses, int count) {
  for (int k = 0; k < count; k++) {
    if (uses[k].access == TEFF_READ)
      uses[k].record->readers++;
    else
      uses[k].record->written = true;
  }
}

teff_status hold_uses(const use *uses, int count, int open_side, const char *who) {
  /* All are taken at once or none, so two calls never wait for each other. */
  for (int k = 0; k < count; k++) {
    allocation *record = uses[k].record;
    if (record->generation != uses[k].generation)
      return resolve(&(teff_handle_){record, uses[k].generation, 0, 0}, who, &record);
    TRY(check_open(&uses[k], open_side, who));
    if (record->is_const && uses[k].access != TEFF_READ && open_side != ONLY_MOVING)
      return fail(
          TEFF_ERROR_ARGUMENT,
          "%s: \"%s\" wraps a const array, so it cannot be written; only read it, or copy it into a new view",
          who, record->label);
    if (record->is_freed && open_side != ONLY_MOVING)
      return fail(TEFF_ERROR_STALE,
                  "%s: the array that \"%s\" wraps was freed or moved; release the view first", who,
                  record->label);
    if (record->deferred) {
      run_deferred(BREAK_OBSERVED);
      k = -1;
      continue;
    }
    if (!is_busy(&uses[k])) continue;
    if (record->torn)
      return fail(TEFF_ERROR_CONFLICT,
                  "%s: another thread was writing \"%s\" when the process forked, so the child has only part "
                  "of that work; fork between launches",
                  who, record->label);
    /* A kernel must not wait for a launch, which may be its own or may be waiting for its threads. Any other
     * holder waits only for the GPU, and so will end. */
    if (inside_kernel() && record->launches)
      return fail(TEFF_ERROR_CONFLICT,
                  "%s: \"%s\" is in use by a running kernel; inside a kernel, reach it through its role", who,
                  record->label);
    await_change();
    k = -1;
  }
  take_holds(uses, count);
  return TEFF_OK;
}

teff_status make_copy(allocation *record, teff_side side, const char *who) {
  block **copy = copy_on(record, side);
  if (*copy) return TEFF_OK;
  const backend *device = runtime.on[TEFF_DEVICE];
  const memory_kind kind = !has_one_copy(record)         ? (side == TEFF_HOST ? MEMORY_HOST : MEMORY_DEVICE)
                           : !device->separate_memory    ? MEMORY_HOST
                           : record->flags & TEFF_PINNED ? MEMORY_PINNED
                                                         : MEMORY_MANAGED;
  if (!(*copy = take_block(kind, record->bytes, record))) {
    /* A fault on the GPU also makes allocations fail, and is the real cause. */
    TRY(finish_all_queues());
    return fail(TEFF_ERROR_MEMORY,
                "%s: the %s has no room for the %zu bytes of \"%s\"; release or evict other views", who,
                side_name(side_holding(kind)), record->bytes, record->label);
  }
  if (observing) observe_block(*copy, record->label, record->bytes);
  if (device->checks) memset((*copy)->data, POISON, record->bytes);
  return TEFF_OK;
}

teff_status visit_runs(allocation *record, teff_side towards,
                       teff_status (*visit)(allocation *record, const transfer *run, void *context),
                       void *context) {
  const shape box = shape_of(&record->whole);
  const shape_pair runs = simplify_shapes(box, box, (teff_index)record->element.size);
  const int row_axis = runs.stride[0][0] == 1, first_outer = row_axis + 1;
  transfer move = {.towards = towards, .bytes = row_axis ? (size_t)runs.extent[0] : 1, .rows = 1};
  if (row_axis < runs.rank) {
    move.rows = (size_t)runs.extent[row_axis];
    move.pitch = (size_t)runs.stride[0][row_axis];
  }
  teff_index outer = 1;
  for (int axis = first_outer; axis < runs.rank; axis++) outer *= runs.extent[axis];
  for (teff_index number = 0; number < outer; number++) {
    teff_index offset = 0, rest = number;
    for (int axis = first_outer; axis < runs.rank; rest /= runs.extent[axis++])
      offset += rest % runs.extent[axis] * runs.stride[0][axis];
    move.to = record->copies[towards]->data + offset;
    move.from = record->copies[other_side(towards)]->data + offset;
    TRY(visit(record, &move, context));
  }
  return TEFF_OK;
}

static teff_status move_run(allocation *record, const transfer *run, void *queue) {
  return move_between(record->copies[TEFF_HOST], record->copies[TEFF_DEVICE], queue, run);
}

teff_status move_all(allocation *record, teff_side towards, teff_queue *queue) {
  TRY(visit_runs(record, towards, move_run, queue));
  if (towards == TEFF_HOST) seal_unguarded(record, 0, record->bytes);
  return TEFF_OK;
}

static teff_status bring(allocation *record, teff_queue *queue) {
  const teff_side side = queue->side;
  block *copy = *copy_on(record, side);
  if (has_one_copy(record) && record->current) {
    /* The bytes are already there. */
  } else if (!record->blank) {
    /* The long wait is done without the lock. Another reader may bring the data meanwhile. */
    if (side == TEFF_HOST) TRY(order_after(NULL, &record->copies[TEFF_DEVICE]->past, TEFF_READ, true));
    if (!(record->current & side_bit(side))) TRY(move_all(record, side, queue));
  } else if (!(record->flags & TEFF_UNINITIALIZED)) {
    TRY(order_after(queue, &copy->past, TEFF_WRITE, false));
    TRY(queue->runs->zero(queue->stream, copy->data, record->bytes));
    add_to_history(&copy->past, queue, TEFF_WRITE);
  }
  record->current |= side_bit(side);
  return TEFF_OK;
}

teff_status prepare_uses(const use *uses, int count, teff_queue *queue, const char *who) {
  for (const use *one = uses; one < uses + count; one++) {
    allocation *record = one->record;
    if (record->wrapped && wants_guard(record, queue->side)) {
      TRY(prepare_guarded(record, queue, one->access, who));
    } else {
      if (record->wrapped) TRY(check_unguarded(record, who));
      TRY(make_copy(record, queue->side, who));
      if ((one->access & TEFF_READ) && !(record->current & side_bit(queue->side))) TRY(bring(record, queue));
    }
    TRY(order_after(queue, &(*copy_on(record, queue->side))->past, one->access, true));
  }
  return TEFF_OK;
}

void mark_written(allocation *record, teff_side side) {
  const block *stale = record->copies[other_side(side)];
  if (runtime.on[TEFF_DEVICE]->checks && !has_one_copy(record) && (record->current & ~side_bit(side)) &&
      stale && !stale->foreign)
    memset(stale->data, POISON, record->bytes);
  record->current = side_bit(side);
  record->blank = false;
  record->cache.count = 0;
  record->rewrites++;
  if (record->guard) refresh_guard(record);
}

void finish_uses(const use *uses, int count, teff_queue *queue) {
  for (const use *one = uses; one < uses + count; one++) {
    allocation *record = one->record;
    if (one->access == TEFF_READ)
      record->readers--;
    else
      record->written = false;
    if (record->guard && (!queue || one->access == TEFF_READ)) refresh_guard(record);
    if (!queue) continue;
    if (one->access != TEFF_READ) mark_written(record, queue->side);
    if (one->access != TEFF_READ && record->wrapped && queue->side == TEFF_HOST)
      seal_unguarded(record, 0, record->bytes);
    if (queue->side == TEFF_DEVICE) record->cache.small_transfers = 0;
    add_to_history(&(*copy_on(record, queue->side))->past, queue, one->access);
    if (record->guard && one->access != TEFF_READ && queue->side == TEFF_DEVICE) fetch_ends(record);
  }
  announce_change();
}

teff_status begin_uses(const use *uses, int count, teff_queue *queue, int open_side, const char *who) {
  TRY(hold_uses(uses, count, open_side, who));
  const teff_status status = prepare_uses(uses, count, queue, who);
  if (status != TEFF_OK) finish_uses(uses, count, NULL);
  return status;
}

teff_status settle_on(allocation *record, teff_side side, const char *who) {
  const use whole = use_of(record, TEFF_WRITE);
  TRY(hold_uses(&whole, 1, ONLY_MOVING, who));
  teff_status status = record->blank || !record->count || record->is_freed
                           ? TEFF_OK
                           : prepare_uses(&whole, 1, queue_on(side), who);
  for (int k = 0; k < 2 && status == TEFF_OK; k++)
    if (record->copies[k]) status = order_after(NULL, &record->copies[k]->past, TEFF_WRITE, true);
  if (status == TEFF_OK) record->current &= record->blank && has_one_copy(record) ? ~0u : side_bit(side);
  finish_uses(&whole, 1, NULL);
  return status;
}

static teff_status bring_home(allocation *record) {
  TRY(settle_on(record, TEFF_HOST, "teff_shutdown"));
  block *host = record->copies[TEFF_HOST];
  if (host && host->kind != MEMORY_HOST) {
    if (!(record->copies[TEFF_HOST] = take_block(MEMORY_HOST, record->bytes, record))) {
      record->copies[TEFF_HOST] = host;
      return out_of_memory();
    }
    if (observing) observe_block(record->copies[TEFF_HOST], record->label, record->bytes);
    unpin_block(record->copies[TEFF_HOST]);
    memcpy(record->copies[TEFF_HOST]->data, host->data, record->bytes);
    give_block(host);
  } else if (host) {
    unpin_block(host);
  }
  /* The next back end may keep the sides apart, and this memory is then only the host's. */
  record->flags &= ~(unsigned)(TEFF_MANAGED | TEFF_PINNED);
  record->current = record->current && host ? side_bit(TEFF_HOST) : 0;
  give_block(record->copies[TEFF_DEVICE]);
  record->copies[TEFF_DEVICE] = NULL;
  end_guard(record);
  free(record->expected);
  record->expected = NULL;
  return TEFF_OK;
}

teff_status bring_all_home(void) {
  for (allocation *record = first_allocation(); record; record = next_allocation(record)) {
    if (record->wrapped && record->home == TEFF_DEVICE)
      return fail(TEFF_ERROR_CONFLICT, "teff_shutdown: \"%s\" wraps device memory; release it first",
                  record->label);
    TRY(check_open(&(use){record, 0, TEFF_WRITE}, NOT_AN_OPEN, "teff_shutdown"));
  }
  for (allocation *record = first_allocation(); record; record = next_allocation(record))
    TRY(bring_home(record));
  return TEFF_OK;
}
