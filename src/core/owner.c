/* Making, sharing and releasing allocations. */
#include "core/deferred_arrays.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/view.h>

enum { ALL_FLAGS = TEFF_COLUMN_MAJOR | TEFF_NATIVE_LAYOUT | TEFF_UNINITIALIZED | TEFF_MANAGED | TEFF_PINNED };

/* `axes` are the view's extents, strides and origins, `length` apart. */
static teff_status make(teff_handle_ *owner, teff_index *axes, ptrdiff_t length, unsigned flags,
                        teff_element element, const char *label, const teff_tuple *extents) {
  if (flags & ~(unsigned)ALL_FLAGS)
    return fail(TEFF_ERROR_ARGUMENT, "teff_new_with: \"%s\" has the unknown flags %#x", label, flags);
  const bool is_native = (flags & (TEFF_NATIVE_LAYOUT | TEFF_COLUMN_MAJOR)) == TEFF_NATIVE_LAYOUT;
  if (is_native && runtime.on[TEFF_DEVICE]->separate_memory) flags |= TEFF_COLUMN_MAJOR;
  TRY(lay_out_axes(axes, length, extents, element.size, flags & TEFF_COLUMN_MAJOR, label));
  const shape box = {extents->rank, axes, axes + length, axes + 2 * length};
  const size_t bytes = (size_t)shape_count(box) * element.size;
  if (bytes > runtime.largest_view)
    return fail(TEFF_ERROR_MEMORY,
                "\"%s\" has extents %s and needs %zu bytes, but no side has more than %zu; check the extents",
                label, EXTENTS(box), bytes, runtime.largest_view);
  TRY(DRAINING(create_allocation(owner, box, element, label, flags)));
  owner->allocation->has_native_layout = is_native;
  return TEFF_OK;
}

teff_any_view new_temporary(unsigned flags, teff_element element, const char *label, teff_tuple extents) {
  teff_any_view view = {.rank = extents.rank};
  if (LOCKED(make(&view.handle_, axes_of(&view), TEFF_MAX_RANK, flags, element, label ? label : "",
                  &extents)) != TEFF_OK)
    view = (teff_any_view){.rank = extents.rank};
  return view;
}

static teff_status check_may_allocate(const char *label) {
  if (!is_recording()) return TEFF_OK;
  const teff_status refusal = check_not_recording("teff_new");
  return report(fail(refusal, "\"%s\": %s", label ? label : "", failure_message()));
}

teff_any_view teff_any_new(unsigned flags, teff_element element, const char *label, teff_tuple extents) {
  if (check_may_allocate(label) != TEFF_OK) return (teff_any_view){.rank = extents.rank};
  return new_temporary(flags, element, label, extents);
}

void teff_new_(teff_handle_ *view, unsigned flags, teff_element element, const char *label,
               const teff_tuple *extents) {
  teff_index *axes = (teff_index *)(view + 1);
  const int length = packed_axes(extents->rank);
  axes[0] = axes[1] = axes[2] = 0;
  if (check_may_allocate(label) != TEFF_OK ||
      LOCKED(make(view, axes, length, flags, element, label ? label : "", extents)) != TEFF_OK)
    teff_pack_view_(view, extents->rank, (teff_any_view){0});
}

static teff_status retain(teff_any_view *view) {
  allocation *record;
  TRY(resolve(&view->handle_, "teff_retain", &record));
  if (record && !(view->handle_.owner = add_owner(&record->owners))) return out_of_memory();
  return TEFF_OK;
}

teff_any_view teff_any_retain(teff_any_view view) {
  lock_core();
  return leave(retain(&view)) == TEFF_OK ? view : (teff_any_view){.rank = view.rank};
}

static teff_status check_owner(const teff_handle_ *handle, const char *who, allocation **record) {
  TRY(resolve_existing(handle, who, record));
  if (!handle->owner)
    return fail(TEFF_ERROR_ARGUMENT,
                "%s: this view only borrows \"%s\"; pass the view that teff_new or teff_retain gave", who,
                (*record)->label);
  if (!is_owner(&(*record)->owners, handle->owner))
    return fail(TEFF_ERROR_STALE,
                "%s: this owner of \"%s\" was already released, through a copy of the view; make more owners "
                "with teff_retain",
                who, (*record)->label);
  return TEFF_OK;
}

/* Waits until no other thread is using the allocation, and gives a wrapped array its data back. */
static teff_status quiesce(allocation *record, const char *who) {
  if (record->wrapped && record->graphs)
    return fail(TEFF_ERROR_CONFLICT,
                "%s: a graph still uses the array that \"%s\" wraps; call teff_graph_free first", who,
                record->label);
  if (record->wrapped && runtime.on[TEFF_DEVICE] && !runtime.forked)
    return settle_on(record, record->home, who);
  const use whole = use_of(record, TEFF_WRITE);
  TRY(hold_uses(&whole, 1, ONLY_MOVING, who));
  finish_uses(&whole, 1, NULL);
  return TEFF_OK;
}

static teff_status release(const teff_handle_ *handle, callback **callbacks) {
  allocation *record;
  TRY(check_owner(handle, "teff_release", &record));
  if (record->owners.count == 1 && (record->wrapped || record->opens || record->readers || record->written ||
                                    (record->deferred && !keep_released(record)))) {
    TRY(quiesce(record, "teff_release"));
    TRY(check_owner(handle, "teff_release", &record)); /* the lock may have been dropped */
  }
  remove_owner(&record->owners, handle->owner);
  if (record->owners.count == 0 && record->graphs == 0) *callbacks = destroy_allocation(record);
  return TEFF_OK;
}

teff_status teff_release_(const teff_handle_ *handle) {
  if (!handle->allocation || interrupts_call()) return TEFF_OK;
  callback *callbacks = NULL;
  lock_core();
  const teff_status status = leave(release(handle, &callbacks));
  run_callbacks(callbacks);
  return status;
}

teff_status teff_any_release(teff_any_view *view) {
  TRY(teff_release_(&view->handle_));
  *view = (teff_any_view){.rank = view->rank};
  return TEFF_OK;
}

void teff_release_scoped_(void *view) { teff_release_(view); }

static teff_status add_callback(const teff_handle_ *handle, callback wanted) {
  allocation *record;
  TRY(resolve_existing(handle, "teff_on_destroy", &record));
  if (!wanted.function)
    return fail(TEFF_ERROR_ARGUMENT, "teff_on_destroy: the function for \"%s\" is NULL", record->label);
  callback *added = malloc(sizeof *added);
  if (!added) return out_of_memory();
  *added = (callback){wanted.function, wanted.context, record->callbacks};
  record->callbacks = added;
  return TEFF_OK;
}

teff_status teff_any_on_destroy(teff_any_view view, void (*function)(void *context), void *context) {
  lock_core();
  return leave(add_callback(&view.handle_, (callback){function, context, NULL}));
}

teff_status begin_resize(const teff_any_view *view, const teff_tuple *extents, const char *who,
                         teff_any_view *fresh) {
  allocation *record;
  TRY(check_may_launch(who));
  TRY(check_not_recording(who));
  TRY(check_owner(&view->handle_, who, &record));
  const char *obstacle = record->wrapped  ? "wraps an array that Teff does not own; copy it into a new view"
                         : record->graphs ? "is held by a graph; call teff_graph_free first"
                         : record->owners.count > 1    ? "has other owners; release them first"
                         : extents->rank != view->rank ? "cannot change its rank; use teff_reshape"
                         : !covers(record, shape_count(shape_of(view)), record->element.size)
                             ? "is more than this window; pass the whole view"
                             : NULL;
  if (obstacle) return fail(TEFF_ERROR_CONFLICT, "%s: \"%s\" %s", who, record->label, obstacle);
  TRY(quiesce(record, who));
  *fresh = (teff_any_view){.rank = view->rank};
  TRY(make(&fresh->handle_, axes_of(fresh), TEFF_MAX_RANK, record->flags & ~(unsigned)TEFF_UNINITIALIZED,
           record->element, record->label, extents));
  fresh->handle_.allocation->has_native_layout = record->has_native_layout;
  memcpy(fresh->origin, view->origin, sizeof fresh->origin);
  return TEFF_OK;
}
