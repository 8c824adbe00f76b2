/* Views of the user's own arrays. */
#include "core/coherence.h"

#include "base/pages.h"
#include "core/guard.h"
#include "core/mirrors.h"
#include "tools/hooks.h"
#include <inttypes.h>
#include <string.h>
#include <teff/span.h>

/* Each stride must be at least the whole reach of the axes with smaller strides, so that no two indices name
 * one element. */
static teff_status set_strides(teff_any_view *view, const teff_index *strides, size_t element_size,
                               const char *label) {
  uint8_t order[TEFF_MAX_RANK];
  const teff_index limit = MAX_COUNT / (teff_index)element_size;
  bool fits = true;
  for (int axis = 0; axis < view->rank; axis++) fits &= strides[axis] > -limit && strides[axis] < limit;
  memcpy(view->stride, strides, (size_t)view->rank * sizeof *strides);
  if (fits) order_axes(shape_of(view), order);
  teff_index covered = 1;
  for (int place = 0; place < view->rank && fits && shape_count(shape_of(view)); place++) {
    const teff_index stride = magnitude(strides[order[place]]), steps = view->extent[order[place]] - 1;
    fits = steps == 0 || (stride >= covered && steps < (limit - covered) / stride);
    if (fits) covered += steps * stride;
  }
  if (fits) return TEFF_OK;
  return fail(
      TEFF_ERROR_ARGUMENT,
      "teff_wrap: \"%s\" has extents %s and strides %s, which overflow or give two indices one element",
      label, EXTENTS(shape_of(view)), describe_numbers(strides, view->rank, ", ").text);
}

/* Two wraps of one element would have two device copies, and one would lose the other's writes. */
static teff_status check_unshared(region wanted, const char *label) {
  const allocation *other = find_allocation(wanted, true);
  if (!other) return TEFF_OK;
  return fail(
      TEFF_ERROR_CONFLICT,
      "teff_wrap: \"%s\" shares elements with \"%s\"; wrap the array once, and take windows of that view",
      label, other->label);
}

teff_status adopt_array(teff_handle_ *owner, teff_side side, shape box, teff_element element,
                        const char *label, char *data) {
  const bool column_major = box.rank > 1 && magnitude(box.stride[0]) < magnitude(box.stride[box.rank - 1]);
  TRY(create_allocation(owner, box, element, label, column_major ? TEFF_COLUMN_MAJOR : 0));
  allocation *record = owner->allocation;
  char *lowest = data ? data - owner->offset * (teff_index)element.size : NULL;
  block *array = *copy_on(record, side) =
      foreign_block(side == TEFF_HOST ? MEMORY_HOST : MEMORY_DEVICE, lowest, record->bytes, record);
  if (!array) {
    destroy_allocation(record);
    return out_of_memory();
  }
  array->has_gaps = (size_t)record->count * element.size != record->bytes;
  if (observing) observe_block(array, label, record->bytes);
  record->blank = false;
  record->wrapped = true;
  record->home = side;
  record->current = side_bit(side);
  /* The user's work on the current stream may still be writing it. */
  if (side == TEFF_DEVICE) add_to_history(&array->past, queue_on(side), TEFF_WRITE);
  if (side == TEFF_HOST && !has_one_copy(record)) {
    note_copy();
    record->is_on_stack =
        !watch_heap_block((uintptr_t)lowest, &(address_span){0}) && end_of_own_stack((uintptr_t)lowest);
  }
  advance_memory_epoch();
  return TEFF_OK;
}

static teff_status wrap(teff_any_view *view, teff_side side, teff_element element, const char *label,
                        char *data, teff_tuple extents, const teff_index *strides, bool is_const) {
  TRY(check_side(side, "teff_wrap"));
  TRY(check_not_recording("teff_wrap"));
  TRY(lay_out(view, extents, element.size, false, label));
  if (strides) TRY(set_strides(view, strides, element.size, label));
  const shape box = shape_of(view);
  if (!data && shape_count(box))
    return fail(TEFF_ERROR_ARGUMENT, "teff_wrap: \"%s\" has extents %s but a NULL pointer", label,
                EXTENTS(box));
  if (shape_count(box)) {
    const footprint covered = shape_footprint(box);
    TRY(end_mirrors((uintptr_t)data + (uintptr_t)covered.low * element.size,
                    (uintptr_t)data + (uintptr_t)covered.high * element.size));
  }
  TRY(check_unshared((region){box, (teff_index)data, (teff_index)element.size}, label));
  TRY(adopt_array(&view->handle_, side, box, element, label, data));
  view->handle_.allocation->is_const = is_const;
  return TEFF_OK;
}

static teff_status unguard(const teff_handle_ *handle) {
  allocation *record;
  TRY(resolve_existing(handle, "teff_unguard", &record));
  if (!record->wrapped)
    return fail(TEFF_ERROR_ARGUMENT, "teff_unguard: \"%s\" wraps no array, so it has no guard",
                record->label);
  if (record->guard) TRY(settle_on(record, TEFF_HOST, "teff_unguard"));
  end_guard(record);
  record->is_unguarded = true;
  if (!record->expected && !record->is_freed) seal_unguarded(record, 0, record->bytes);
  advance_memory_epoch();
  return TEFF_OK;
}

teff_status teff_any_unguard(teff_any_view view) { return LOCKED(unguard(&view.handle_)); }

static teff_any_view wrap_array(teff_side side, teff_element element, const char *label, void *data,
                                teff_tuple extents, const teff_index *strides, bool is_const) {
  teff_any_view view;
  if (LOCKED(wrap(&view, side, element, label ? label : "", data, extents, strides, is_const)) == TEFF_OK)
    return view;
  return (teff_any_view){.rank = extents.rank};
}

teff_any_view teff_any_wrap(teff_side side, teff_element element, const char *label, void *data,
                            teff_tuple extents, const teff_index *strides) {
  return wrap_array(side, element, label, data, extents, strides, false);
}

teff_any_view teff_any_wrap_const(teff_side side, teff_element element, const char *label, const void *data,
                                  teff_tuple extents, const teff_index *strides) {
  return wrap_array(side, element, label, (void *)data, extents, strides, true);
}
