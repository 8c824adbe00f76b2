#include "algorithms/sequence.h"

#include "algorithms/ordering.h"
#include "base/shape.h"
#include <inttypes.h>
#include <stdlib.h>

void end_sequence(sequence *items) {
  if (items->view.handle_.owner) teff_any_release(&items->view);
}

const char *sequence_label(const sequence *items) { return teff_any_label(items->view); }

static teff_status take_element(const char *who, teff_any_view view, unsigned kinds, sequence *items) {
  *items = (sequence){.view = view, .element = teff_element_of(uint8_t), .who = who};
  items->view.handle_.owner = 0;
  if (!view.handle_.allocation) return TEFF_OK;
  items->element = teff_any_element(view);
  if (items->element.size == 0) return TEFF_ERROR_STALE;
  if (kinds >> items->element.kind & 1) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT, "%s: \"%s\" must hold %s", who, sequence_label(items),
                    kinds == INTEGERS  ? "integers"
                    : kinds == NUMBERS ? "numbers; for another type, write a kernel with a reducer"
                                       : "integers or reals; other types have no order of their own, so "
                                         "sort them with TEFF_SORTER or compare them in a kernel");
}

static void set_axis(sequence *items, teff_index count, teff_index stride) {
  items->view =
      (teff_any_view){.handle_ = items->view.handle_, .rank = 1, .extent = {count}, .stride = {stride}};
  items->count = count;
}

teff_status take_sequence(const char *who, teff_any_view view, unsigned kinds, sequence *items) {
  TRY(take_element(who, view, kinds, items));
  if (view.handle_.allocation && view.rank != 1)
    return teff_raise(TEFF_ERROR_ARGUMENT,
                      "%s: \"%s\" has rank %d; make it rank 1 with teff_pick or teff_reshape", who,
                      sequence_label(items), view.rank);
  items->origin = view.origin[0];
  set_axis(items, view.extent[0], view.stride[0]);
  return TEFF_OK;
}

teff_status new_sequence(const char *who, teff_element element, teff_index count, sequence *items) {
  *items =
      (sequence){teff_any_new(TEFF_UNINITIALIZED, element, who, teff_extents(count)), element, count, 0, who};
  return items->view.handle_.allocation ? TEFF_OK : TEFF_ERROR_MEMORY;
}

/* Replaces the borrowed `items` by a contiguous copy of `source`, which has as many elements. */
static teff_status replace_by_copy(sequence *items, teff_any_view source) {
  const teff_index origin = items->origin;
  TRY(new_sequence(items->who, items->element, items->count, items));
  items->origin = origin;
  return teff_any_copy(teff_any_reshape(items->view, extents_of(shape_of(&source))), source);
}

teff_status take_flattened(const char *who, teff_any_view view, unsigned kinds, sequence *items) {
  TRY(take_element(who, view, kinds, items));
  teff_index count = view.handle_.allocation != NULL, stride = 1;
  bool evenly_spaced = true;
  for (int axis = view.rank - 1; axis >= 0; count *= view.extent[axis--]) {
    if (view.extent[axis] == 1) continue;
    if (count == 1) stride = view.stride[axis];
    evenly_spaced &= view.stride[axis] == stride * count;
  }
  set_axis(items, count, stride);
  return evenly_spaced || count == 0 ? TEFF_OK : replace_by_copy(items, view);
}

teff_any_view in_memory_order(teff_any_view view) {
  for (int done = 1; done < view.rank; done++)
    for (int axis = done; axis > 0 && labs(view.stride[axis - 1]) < labs(view.stride[axis]); axis--) {
      const teff_any_view before = view;
      for (int k = 0; k < 2; k++) {
        view.extent[axis - k] = before.extent[axis - 1 + k];
        view.stride[axis - k] = before.stride[axis - 1 + k];
      }
    }
  return view;
}

teff_status keep_apart(sequence *input, const sequence *output) {
  if (input->count == 0 || input->view.handle_.allocation != output->view.handle_.allocation) return TEFF_OK;
  return replace_by_copy(input, input->view);
}

teff_status expect_count(const sequence *items, teff_index count, const char *reason) {
  if (items->count == count) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: \"%s\" has %" PRId64 " elements, but needs %" PRId64 ", %s; resize or slice it",
                    items->who, sequence_label(items), items->count, count, reason);
}

teff_status expect_same_type(const sequence *a, const sequence *b) {
  if (a->count == 0 || b->count == 0 ||
      (a->element.kind == b->element.kind && a->element.size == b->element.size))
    return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: \"%s\" and \"%s\" hold different types; convert one in a kernel", a->who,
                    sequence_label(a), sequence_label(b));
}

teff_status expect_to_hold(const sequence *integers, teff_index least, teff_index most) {
  const teff_index highest = highest_integer(integers->element), lowest = lowest_integer(integers->element);
  if (integers->count == 0 || (least >= lowest && most <= highest)) return TEFF_OK;
  return teff_raise(TEFF_ERROR_ARGUMENT,
                    "%s: the type of \"%s\" cannot hold %" PRId64 "; use a view of teff_index", integers->who,
                    sequence_label(integers), least < lowest ? least : most);
}

/* A window's offset and strides count in the elements of the role that receives it. */
static teff_any_view in_parts(const sequence *items, teff_index parts) {
  teff_any_view view = items->view;
  view.handle_.owner = 0;
  view.handle_.offset *= parts;
  view.stride[0] *= parts;
  return view;
}

teff_view(uint8_t, 2) item_bytes(const sequence *items) {
  teff_any_view bytes = in_parts(items, (teff_index)items->element.size);
  bytes.rank = 2;
  bytes.extent[1] = (teff_index)items->element.size;
  bytes.stride[1] = 1;
  return TEFF_TYPED_(teff_view(uint8_t, 2), bytes);
}

sequence complex_part(const sequence *items, int part) {
  sequence parts = *items;
  parts.view = in_parts(items, 2);
  parts.view.handle_.offset += part;
  parts.element = (teff_element){TEFF_REAL, items->element.size / 2};
  return parts;
}
