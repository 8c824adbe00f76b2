/* Spans for the host and for other libraries, and freeing one side's copy. */
#include "core/coherence.h"

#include "core/guard.h"
#include <string.h>
#include <teff/detail/abi/layers.h>
#include <teff/view.h>

static teff_status open_view(const teff_handle_ *handle, shape box, teff_side side, teff_access access,
                             packed_span *span) {
  const char *who = access == TEFF_READ    ? "teff_open_read"
                    : access == TEFF_WRITE ? "teff_open_write"
                                           : "teff_open_overwrite";
  allocation *record;
  TRY(check_side(side, who));
  TRY(check_not_recording(who));
  TRY(resolve(handle, who, &record));
  if (!record) {
    pack_span(span, NULL, box);
    return TEFF_OK;
  }
  const teff_index count = shape_count(box);
  const bool needs_old = access != TEFF_OVERWRITE || !covers(record, count, record->element.size);
  const use whole = use_of(record, !count ? TEFF_READ : needs_old ? access | TEFF_READ : access);
  teff_queue *queue = queue_on(side);
  TRY(count ? begin_uses(&whole, 1, queue, (int)side, who) : hold_uses(&whole, 1, (int)side, who));

  /* While the lock was dropped, another reader may have opened it, but no writer. */
  pack_span(span, count ? element_address(record, side, handle->offset, record->element.size) : NULL, box);
  const teff_status status =
      queue->runs->watch
          ? queue->runs->watch(span, box.rank, record->element.size, record->label,
                               side == TEFF_HOST || has_one_copy(record), &record->watch_ticket)
          : TEFF_OK;
  finish_uses(&whole, 1, status == TEFF_OK && count ? queue : NULL);
  TRY(status);
  record->opens++;
  record->open_sides |= side_bit(side);
  record->open_for_writing |= whole.access != TEFF_READ;
  if (!count || !queue->stream) return TEFF_OK;
  record->open_on_many_queues |= record->open_queue && record->open_queue != queue;
  record->open_queue = queue;
  return TEFF_OK;
}

static teff_status open_or_empty(const teff_handle_ *handle, shape box, teff_side side, teff_access access,
                                 packed_span *span) {
  static const teff_index zeroes[TEFF_MAX_RANK];
  const teff_status status = LOCKED(open_view(handle, box, side, access, span));
  if (status != TEFF_OK) pack_span(span, NULL, (shape){box.rank, zeroes, zeroes, zeroes});
  return status;
}

void teff_open_(const teff_handle_ *view, int rank, teff_side side, teff_access access, void *span) {
  open_or_empty(view, packed_shape((const teff_index *)(view + 1), rank), side, access, span);
}

teff_status teff_any_open(teff_any_view view, teff_side side, teff_access access, teff_any_span *span) {
  packed_span *packed = (packed_span *)STACK_BYTES(sizeof *span);
  const teff_status status = open_or_empty(&view.handle_, shape_of(&view), side, access, packed);
  const shape box = packed_shape(packed->axes, view.rank);
  const size_t bytes = (size_t)view.rank * sizeof(teff_index);
  *span = (teff_any_span){
      .data = packed->data, .shift_ = packed->shift, .check_ = packed->check, .rank = view.rank};
  memcpy(span->extent, box.extent, bytes);
  memcpy(span->stride, box.stride, bytes);
  memcpy(span->origin, box.origin, bytes);
  return status;
}

static teff_status write_on_host(const teff_word_row_ *words, size_t word_size,
                                 void (*work)(void *data, void *context), void *context, const char *who) {
  allocation *record;
  TRY(resolve_existing(&words->handle_, who, &record));
  const use whole = use_of(record, TEFF_WRITE);
  teff_queue *queue = queue_on(TEFF_HOST);
  TRY(begin_uses(&whole, 1, queue, NOT_AN_OPEN, who));
  void *data = element_address(record, TEFF_HOST, words->handle_.offset, word_size);
  unlock_core();
  work(data, context);
  lock_core();
  finish_uses(&whole, 1, queue);
  return TEFF_OK;
}

teff_status teff_write_on_host_(const teff_word_row_ *words, size_t word_size,
                                void (*work)(void *data, void *context), void *context, const char *who) {
  return LOCKED(write_on_host(words, word_size, work, context, who));
}

/* The user's own work is on the queue of the open, or perhaps on the one that is current now. */
static teff_status note_device_work(allocation *record) {
  const teff_access access = record->open_for_writing ? TEFF_WRITE : TEFF_READ;
  history *past = &(*copy_on(record, TEFF_DEVICE))->past;
  for (teff_queue *queue = first_queue(); queue; queue = queue->next) {
    if (!queue->stream) continue;
    if (!record->open_on_many_queues && queue != record->open_queue && queue != queue_on(TEFF_DEVICE))
      continue;
    TRY(order_after(queue, past, access, false));
    add_to_history(past, queue, access);
  }
  return TEFF_OK;
}

static teff_status close_view(const teff_handle_ *handle) {
  allocation *record;
  TRY(resolve(handle, "teff_close", &record));
  if (!record) return TEFF_OK;
  if (!record->opens)
    return fail(TEFF_ERROR_CONFLICT, "teff_close: \"%s\" is not open; close it once for each open",
                record->label);
  if (record->open_queue) TRY(note_device_work(record));
  if (--record->opens > 0) return TEFF_OK;
  if (record->open_for_writing && (record->open_sides & side_bit(TEFF_HOST)))
    seal_unguarded(record, 0, record->bytes);
  if (record->open_for_writing && record->guard && (record->open_sides & side_bit(TEFF_DEVICE)))
    fetch_ends(record);
  if (record->watch_ticket) runtime.on[TEFF_DEVICE]->unwatch(record->watch_ticket);
  record->watch_ticket = 0;
  record->open_sides = 0;
  record->open_for_writing = false;
  record->open_queue = NULL;
  record->open_on_many_queues = false;
  return TEFF_OK;
}

teff_status teff_close_(const teff_handle_ *view) { return LOCKED(close_view(view)); }
teff_status teff_any_close(teff_any_view view) { return teff_close_(&view.handle_); }

static teff_status evict(const teff_handle_ *handle, teff_side side) {
  allocation *record;
  TRY(check_side(side, "teff_evict"));
  TRY(check_not_recording("teff_evict"));
  TRY(resolve(handle, "teff_evict", &record));
  if (!record) return TEFF_OK;
  if (record->graphs)
    return fail(TEFF_ERROR_CONFLICT, "teff_evict: \"%s\" is held by a graph; call teff_graph_free first",
                record->label);
  if (record->wrapped && record->home == side)
    return fail(TEFF_ERROR_ARGUMENT,
                "teff_evict: the %s copy of \"%s\" is the array that it wraps; release the view instead",
                side_name(side), record->label);
  TRY(settle_on(record, other_side(side), "teff_evict"));
  if (has_one_copy(record)) return TEFF_OK;
  discard_block(record->copies[side]);
  record->copies[side] = NULL;
  return TEFF_OK;
}

teff_status teff_any_evict(teff_any_view view, teff_side side) { return LOCKED(evict(&view.handle_, side)); }
