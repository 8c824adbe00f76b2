/* Getting and setting single elements from the host.
 *
 * For a large view on the device, a call transfers only its own page or element. Once such transfers have
 * cost as much as transferring the whole view would, the whole view moves. So neither one call nor a loop of
 * them costs more than twice the best choice. */
#include "core/coherence.h"

#include "core/guard.h"
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* A small transfer takes as long as this many bytes of a large one. */
enum { LATENCY_BYTES = 128 << 10, PAGE_BYTES = 8 << 10 };

static teff_status find_element(const teff_any_view *view, const teff_tuple *indices, const char *who,
                                allocation **record, size_t *first) {
  TRY(check_not_recording(who));
  TRY(resolve_existing(&view->handle_, who, record));
  teff_index offset = view->handle_.offset;
  bool inside = indices->rank == view->rank;
  for (int axis = 0; axis < view->rank && inside; axis++) {
    const uint64_t distance = (uint64_t)indices->at[axis] - (uint64_t)view->origin[axis];
    inside = distance < (uint64_t)view->extent[axis];
    if (inside) offset += (teff_index)distance * view->stride[axis];
  }
  *first = (size_t)offset * (*record)->element.size;
  if (inside) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "%s: index (%s) is outside \"%s\", which has extents %s from (%s)", who,
              describe_numbers(indices->at, teff_min(indices->rank, (int)TEFF_MAX_RANK), ", ").text,
              (*record)->label, EXTENTS(shape_of(view)),
              describe_numbers(view->origin, view->rank, ", ").text);
}

/* The host may have changed a guard's ends. */
static bool moves_little(const allocation *record) {
  return !(record->guard && has_ends(record->guard)) && !has_one_copy(record) && !record->blank &&
         (record->current & side_bit(TEFF_DEVICE)) && record->element.size <= PAGE_BYTES &&
         (record->cache.small_transfers + 1) * LATENCY_BYTES < record->bytes;
}

static bool is_cached(const allocation *record, size_t first) {
  return first >= record->cache.first &&
         first + record->element.size <= record->cache.first + record->cache.count;
}

static teff_status move_little(allocation *record, const transfer *move) {
  block on_host = {.kind = MEMORY_HOST};
  record->cache.small_transfers++;
  return move_between(&on_host, record->copies[TEFF_DEVICE], NULL, move);
}

static teff_status fetch_page(allocation *record, size_t first) {
  element_cache *cache = &record->cache;
  TRY(order_after(NULL, &record->copies[TEFF_DEVICE]->past, TEFF_READ, true));
  if (!cache->bytes && !(cache->bytes = malloc(PAGE_BYTES))) return out_of_memory();
  const size_t page = PAGE_BYTES / record->element.size * record->element.size, start = first / page * page;
  const size_t count = teff_min(page, record->bytes - start);
  cache->count = 0;
  TRY(move_little(
      record, &(transfer){TEFF_HOST, cache->bytes, record->copies[TEFF_DEVICE]->data + start, count, 1, 0}));
  cache->first = start;
  cache->count = count;
  return TEFF_OK;
}

/* Skips the checks that take as long as the array when the host's copy is ready as it is. */
static teff_status prepare_on_host(const use *held, const char *who) {
  allocation *record = held->record;
  if (!(record->current & side_bit(TEFF_HOST))) return prepare_uses(held, 1, queue_on(TEFF_HOST), who);
  return order_after(NULL, &record->copies[TEFF_HOST]->past, held->access, true);
}

static teff_status read_held(const use *held, size_t first, void *value) {
  allocation *record = held->record;
  const size_t size = record->element.size;
  if (record->blank) {
    memset(value, (record->flags & TEFF_UNINITIALIZED) && runtime.on[TEFF_DEVICE]->checks ? POISON : 0, size);
  } else if (!is_current(record, TEFF_HOST) && (is_cached(record, first) || moves_little(record))) {
    if (!is_cached(record, first)) TRY(fetch_page(record, first));
    memcpy(value, record->cache.bytes + (first - record->cache.first), size);
  } else {
    TRY(prepare_on_host(held, "teff_get"));
    memcpy(value, record->copies[TEFF_HOST]->data + first, size);
  }
  return TEFF_OK;
}

static teff_status write_held(const use *held, size_t first, const void *value) {
  allocation *record = held->record;
  const size_t size = record->element.size;
  const bool both = !record->guard && moves_little(record), on_host = !both || is_current(record, TEFF_HOST);
  if (on_host) TRY(prepare_on_host(held, "teff_set"));
  if (both) {
    TRY(order_after(NULL, &record->copies[TEFF_DEVICE]->past, TEFF_WRITE, true));
    TRY(move_little(record,
                    &(transfer){TEFF_DEVICE, record->copies[TEFF_DEVICE]->data + first, value, size, 1, 0}));
    if (is_cached(record, first)) memcpy(record->cache.bytes + (first - record->cache.first), value, size);
  } else {
    mark_written(record, TEFF_HOST);
  }
  if (on_host) {
    memcpy(record->copies[TEFF_HOST]->data + first, value, size);
    seal_unguarded(record, first, size);
  }
  return TEFF_OK;
}

static teff_status access_element(const teff_any_view *view, const teff_tuple *indices, teff_access access,
                                  void *value) {
  const char *who = access == TEFF_WRITE ? "teff_set" : "teff_get";
  allocation *record;
  size_t first;
  TRY(find_element(view, indices, who, &record, &first));
  const use held = use_of(record, access);
  TRY(hold_uses(&held, 1, TEFF_HOST, who));
  const teff_status status =
      access == TEFF_WRITE ? write_held(&held, first, value) : read_held(&held, first, value);
  finish_uses(&held, 1, NULL);
  return status;
}

teff_status teff_any_get(teff_any_view view, teff_tuple indices, void *value) {
  return LOCKED(access_element(&view, &indices, TEFF_READ, value));
}

teff_status teff_any_set(teff_any_view view, teff_tuple indices, const void *value) {
  if (!value) return refuse_null_value("teff_set");
  return LOCKED(access_element(&view, &indices, TEFF_WRITE, (void *)value));
}
