#include "base/error.h"
#include <inttypes.h>
#include <string.h>
#include <teff/list.h>

enum { LEAST_GROWTH = 16 };

/* Every type of list has these members. The items are not really bytes. */
TEFF_LIST(list_bundle, uint8_t);

typedef struct {
  list_bundle held;
  void *given;
  teff_index size, capacity, refusals;
} list_call;

static teff_status look_at_list(const char *who, void *list, list_call *call) {
  *call = (list_call){.given = list};
  memcpy(&call->held, list, sizeof call->held);
  if (!call->held.items_.handle_.allocation)
    return teff_raise(TEFF_ERROR_ARGUMENT, "%s: the list is {0}, or was freed; make one with teff_list_new",
                      who);
  if (teff_any_element(teff_any(call->held.items_)).size == 0) return TEFF_ERROR_STALE;
  teff_index count;
  TRY(teff_any_get(teff_any(call->held.count_), teff_extents(0), &count));
  call->capacity = teff_list_capacity(call->held);
  call->size = teff_min(count, call->capacity);
  call->refusals = count - call->size;
  return TEFF_OK;
}

static teff_status take_list(const char *who, void *list, list_call *call) {
  TRY(look_at_list(who, list, call));
  return call->refusals ? teff_set(call->held.count_, 0, call->size) : TEFF_OK;
}

static teff_status check_refusals(const char *who, const list_call *call) {
  if (call->refusals == 0) return TEFF_OK;
  return teff_raise(TEFF_ERROR_MEMORY,
                    "%s: %" PRId64 " appends found \"%s\" full, at a capacity of %" PRId64
                    "; give it more, or call teff_list_grow and repeat the kernel",
                    who, call->refusals, teff_label(call->held.items_), call->capacity);
}

static teff_status begin_call(const char *who, void *list, list_call *call) {
  TRY(take_list(who, list, call));
  return check_refusals(who, call);
}

static teff_status enlarge(list_call *call, teff_index capacity) {
  if (capacity <= call->capacity) return TEFF_OK;
  TRY(teff_resize(&call->held.items_, capacity));
  memcpy(call->given, &call->held, sizeof call->held);
  return TEFF_OK;
}

void teff_list_new_(void *list, teff_element element, const char *label, teff_index capacity) {
  list_bundle made = {
      .items_ = TEFF_TYPED_(teff_view(uint8_t, 1), teff_any_new(0, element, label, teff_extents(capacity)))};
  if (made.items_.handle_.allocation) made.count_ = teff_new(teff_index, label, 1);
  if (!made.count_.handle_.allocation) teff_release(&made.items_);
  memcpy(list, &made, sizeof made);
}

teff_status teff_list_free_(void *list) {
  list_call call;
  memcpy(&call.held, list, sizeof call.held);
  if (!call.held.items_.handle_.allocation) return TEFF_OK;
  TRY(take_list("teff_list_free", list, &call));
  const teff_status noticed = check_refusals("teff_list_free", &call);
  TRY(teff_release(&call.held.items_));
  TRY(teff_release(&call.held.count_));
  memcpy(list, &call.held, sizeof call.held);
  return noticed;
}

teff_index teff_list_size_(void *list) {
  list_call call;
  return begin_call("teff_list_size", list, &call) == TEFF_OK ? call.size : -1;
}

teff_any_view teff_list_items_(void *list) {
  list_call call;
  if (begin_call("teff_list_items", list, &call) != TEFF_OK) return (teff_any_view){.rank = 1};
  return teff_any_slice(teff_any(call.held.items_), 0, 0, call.size);
}

teff_status teff_list_truncate_(void *list, teff_index size) {
  list_call call;
  TRY(begin_call("teff_list_truncate", list, &call));
  if (size >= 0 && size <= call.size) return teff_set(call.held.count_, 0, size);
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "teff_list_truncate: \"%s\" has %" PRId64 " items, so it cannot keep %" PRId64,
                    teff_label(call.held.items_), call.size, size);
}

teff_index teff_list_refusals_(void *list) {
  list_call call;
  return take_list("teff_list_refusals", list, &call) == TEFF_OK ? call.refusals : -1;
}

/* The refusals are forgotten only once there is room for them. */
int teff_list_grow_(void *list) {
  list_call call;
  if (look_at_list("teff_list_grow", list, &call) != TEFF_OK || call.refusals == 0) return 0;
  teff_index *count = teff_open_write(call.held.count_, TEFF_HOST).data;
  if (!count) return 0;
  const bool grown = enlarge(&call, call.size + teff_max(call.refusals, call.size / 4)) == TEFF_OK;
  if (grown) *count = call.size;
  teff_close(call.held.count_);
  return grown;
}

teff_status teff_list_reserve_(void *list, teff_index capacity) {
  list_call call;
  TRY(begin_call("teff_list_reserve", list, &call));
  return enlarge(&call, capacity);
}

teff_status teff_list_push_(void *list, const void *item) {
  list_call call;
  TRY(begin_call("teff_list_push", list, &call));
  if (call.size == call.capacity) TRY(enlarge(&call, 2 * call.size + LEAST_GROWTH));
  TRY(teff_any_set(teff_any(call.held.items_), teff_extents(call.size), item));
  return teff_set(call.held.count_, 0, call.size + 1);
}
