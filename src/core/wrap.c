/* Views of the user's own arrays. */
#include "core/coherence.h"

#include "tools/hooks.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

static bool is_guarded(const allocation *record) {
  return record->wrapped && record->home == TEFF_HOST && runtime.on[TEFF_DEVICE]->checks && record->count;
}

void seal_guard(allocation *record, size_t first, size_t bytes) {
  if (!is_guarded(record)) return;
  const char *array = record->copies[TEFF_HOST]->data;
  if (record->guard_copy) memcpy(record->guard_copy + first, array + first, bytes);
  /* Without the memory the array just goes unwatched. */
  else if ((record->guard_copy = malloc(record->bytes)))
    memcpy(record->guard_copy, array, record->bytes);
}

teff_status check_guard(allocation *record, const char *who) {
  if (!record->guard_copy || (record->opens && record->open_for_writing)) return TEFF_OK;
  const char *array = record->copies[TEFF_HOST]->data;
  if (memcmp(array, record->guard_copy, record->bytes) == 0) return TEFF_OK;
  /* The difference may be in the gaps, which are the user's. */
  const teff_any_view *whole = &record->whole;
  const size_t size = record->element.size, first = (size_t)whole->handle_.offset * size;
  teff_index indices[TEFF_MAX_RANK];
  if (!find_difference(shape_of(whole), size, array + first, record->guard_copy + first, indices))
    return TEFF_OK;
  seal_guard(record, 0, record->bytes);
  return fail(TEFF_ERROR_CONFLICT,
              "%s: element (%s) of the array that \"%s\" wraps was written behind Teff's back, which a GPU "
              "would never see; write it between teff_open_write and teff_close",
              who, describe_numbers(indices, whole->rank, ", ").text, record->label);
}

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
  TRY(check_unshared((region){box, (teff_index)data, (teff_index)element.size}, label));
  const bool column_major =
      view->rank > 1 && magnitude(view->stride[0]) < magnitude(view->stride[view->rank - 1]);
  TRY(create_allocation(&view->handle_, box, element, label, column_major ? TEFF_COLUMN_MAJOR : 0));

  allocation *record = view->handle_.allocation;
  char *lowest = data ? data - view->handle_.offset * (teff_index)element.size : NULL;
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
  record->is_const = is_const;
  record->home = side;
  record->current = side_bit(side);
  /* The user's work on the current stream may still be writing it. */
  if (side == TEFF_DEVICE) add_to_history(&array->past, queue_on(side), TEFF_WRITE);
  seal_guard(record, 0, record->bytes);
  return TEFF_OK;
}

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
