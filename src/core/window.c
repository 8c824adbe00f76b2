/* Windows: other index spaces on the same elements. */
#include "core/allocation.h"

#include <inttypes.h>
#include <string.h>
#include <teff/view.h>

teff_any_view teff_unpack_view_(const void *view, int rank) {
  teff_any_view any = {.handle_ = *(const teff_handle_ *)view, .rank = rank};
  const shape box = packed_shape((const teff_index *)((const teff_handle_ *)view + 1), rank);
  for (int axis = 0; axis < rank; axis++) {
    any.extent[axis] = box.extent[axis];
    any.stride[axis] = box.stride[axis];
    any.origin[axis] = box.origin[axis];
  }
  return any;
}

void teff_pack_view_(void *view, int rank, teff_any_view any) {
  teff_index *axes = (teff_index *)((teff_handle_ *)view + 1);
  const int length = packed_axes(rank);
  *(teff_handle_ *)view = any.handle_;
  for (int axis = 0; axis < length; axis++) {
    axes[axis] = any.extent[axis];
    axes[length + axis] = any.stride[axis];
    axes[2 * length + axis] = any.origin[axis];
  }
}

typedef struct {
  teff_any_view view;
  const char *who, *label;
  bool column_major, has_native_layout;
} cutting;

static teff_status begin_cut(cutting *cut) {
  allocation *record;
  lock_core();
  TRY(resolve(&cut->view.handle_, cut->who, &record));
  cut->label = record ? record->label : "";
  cut->column_major = record && (record->flags & TEFF_COLUMN_MAJOR);
  cut->has_native_layout = record && record->has_native_layout;
  cut->view.handle_.owner = 0;
  return TEFF_OK;
}

#define CUT(name, view, result_rank, step)                                                  \
  cutting cut = {view, name, "", false, false};                                             \
  const teff_status begun = begin_cut(&cut);                                                \
  return leave(begun == TEFF_OK ? (step) : begun) == TEFF_OK ? cut.view : (teff_any_view) { \
    .rank = (result_rank)                                                                   \
  }

static teff_status check_axis(const cutting *cut, int axis) {
  if (axis >= 0 && axis < cut->view.rank) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "%s: \"%s\" has rank %d, so it has no axis %d; axes count from 0",
              cut->who, cut->label, cut->view.rank, axis);
}

static teff_status slice(cutting *cut, int axis, teff_index begin, teff_index end) {
  TRY(check_axis(cut, axis));
  teff_any_view *view = &cut->view;
  const teff_index first = view->origin[axis], last = first + view->extent[axis];
  if (begin > end || begin < first || end > last)
    return fail(TEFF_ERROR_ARGUMENT,
                "%s: [%" PRId64 ", %" PRId64 ") is %s axis %d of \"%s\", which is [%" PRId64 ", %" PRId64 ")",
                cut->who, begin, end, begin > end ? "reversed, on" : "outside", axis, cut->label, first,
                last);
  view->handle_.offset += (begin - first) * view->stride[axis];
  view->extent[axis] = end - begin;
  view->origin[axis] = 0;
  return TEFF_OK;
}

static void move_axis(teff_any_view *to, int to_axis, const teff_any_view *from, int from_axis) {
  to->extent[to_axis] = from->extent[from_axis];
  to->stride[to_axis] = from->stride[from_axis];
  to->origin[to_axis] = from->origin[from_axis];
}

static teff_status pick(cutting *cut, int axis, teff_index index) {
  TRY(slice(cut, axis, index, index < INT64_MAX ? index + 1 : index));
  teff_any_view *view = &cut->view;
  for (view->rank--; axis < view->rank; axis++) move_axis(view, axis, view, axis + 1);
  move_axis(view, view->rank, &(teff_any_view){0}, 0);
  return TEFF_OK;
}

static teff_status take_steps(cutting *cut, int axis, teff_index step) {
  TRY(check_axis(cut, axis));
  teff_any_view *view = &cut->view;
  if (step == 0 || step == INT64_MIN)
    return fail(TEFF_ERROR_ARGUMENT, "teff_step: %" PRId64 " is no step for axis %d of \"%s\"", step, axis,
                cut->label);
  if (step < 0 && view->extent[axis] > 0)
    view->handle_.offset += (view->extent[axis] - 1) * view->stride[axis];
  view->extent[axis] = divide_up(view->extent[axis], magnitude(step));
  if (view->extent[axis] > 1) view->stride[axis] *= step;
  view->origin[axis] = 0;
  return TEFF_OK;
}

static teff_status transpose(cutting *cut, int axis, int other) {
  TRY(check_axis(cut, axis));
  TRY(check_axis(cut, other));
  const teff_any_view before = cut->view;
  move_axis(&cut->view, axis, &before, other);
  move_axis(&cut->view, other, &before, axis);
  return TEFF_OK;
}

/* Walks both lists of axes from the fastest. A new axis may run on into the next old one only if that one
 * continues where the last ended. */
static bool restride(const teff_any_view *old, teff_any_view *new, bool column_major) {
  int next_old = 0;
  teff_index left = 1, stride = 1;
  for (int place = 0; place < new->rank; place++) {
    const int axis = column_major ? place : new->rank - 1 - place;
    while (left % new->extent[axis] != 0) {
      const int from = column_major ? next_old++ : old->rank - 1 - next_old++;
      if (old->extent[from] == 1) continue;
      if (left == 1)
        stride = old->stride[from];
      else if (old->stride[from] != stride * left)
        return false;
      left *= old->extent[from];
    }
    new->stride[axis] = stride;
    stride *= new->extent[axis];
    left /= new->extent[axis];
  }
  return true;
}

/* Between such shapes, row-major and column-major order pair the same elements. Both shapes must have the
 * same number of elements. */
static bool differ_only_in_unit_axes(const teff_any_view *a, const teff_any_view *b) {
  for (int axis = 0, other = 0; axis < a->rank; axis++) {
    if (a->extent[axis] == 1) continue;
    while (b->extent[other] == 1) other++;
    if (a->extent[axis] != b->extent[other++]) return false;
  }
  return true;
}

static teff_status reshape(cutting *cut, teff_tuple extents) {
  const teff_any_view old = cut->view;
  TRY(lay_out(&cut->view, extents, 1, cut->column_major, cut->label));
  cut->view.handle_ = old.handle_;
  const teff_index count = old.handle_.allocation ? shape_count(shape_of(&old)) : 0;
  const bool fits = count == shape_count(shape_of(&cut->view));
  const bool is_ambiguous =
      fits && count > 0 && cut->has_native_layout && !differ_only_in_unit_axes(&old, &cut->view);
  if (fits && !is_ambiguous && (count == 0 || restride(&old, &cut->view, cut->column_major))) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "teff_reshape: this %s window of \"%s\" cannot become %s: %s",
              EXTENTS(shape_of(&old)), cut->label, EXTENTS(shape_of(&cut->view)),
              is_ambiguous ? "with TEFF_NATIVE_LAYOUT the order of its elements follows the back end; make "
                             "it row-major or TEFF_COLUMN_MAJOR"
              : fits       ? "its elements are not evenly spaced in that order; copy it first"
                           : "the numbers of elements differ");
}

static teff_status set_origins(cutting *cut, teff_tuple origins) {
  teff_any_view *view = &cut->view;
  bool fits = origins.rank == view->rank;
  for (int axis = 0; axis < view->rank && fits; axis++) {
    const teff_index limit = MAX_COUNT / teff_max(magnitude(view->stride[axis]), 1);
    view->origin[axis] = origins.at[axis];
    fits = origins.at[axis] >= -limit && origins.at[axis] <= limit;
  }
  if (fits) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT,
              "teff_origin: \"%s\" needs one origin for each of its %d axes, small enough that offsets do "
              "not overflow",
              cut->label, view->rank);
}

teff_any_view teff_any_slice(teff_any_view view, int axis, teff_index begin, teff_index end) {
  CUT("teff_slice", view, view.rank, slice(&cut, axis, begin, end));
}

teff_any_view teff_any_pick(teff_any_view view, int axis, teff_index index) {
  CUT("teff_pick", view, view.rank - (view.rank > 0), pick(&cut, axis, index));
}

teff_any_view teff_any_step(teff_any_view view, int axis, teff_index step) {
  CUT("teff_step", view, view.rank, take_steps(&cut, axis, step));
}

teff_any_view teff_any_transpose(teff_any_view view, int axis, int other_axis) {
  CUT("teff_transpose", view, view.rank, transpose(&cut, axis, other_axis));
}

teff_any_view teff_any_reshape(teff_any_view view, teff_tuple extents) {
  CUT("teff_reshape", view, extents.rank, reshape(&cut, extents));
}

teff_any_view teff_any_origin(teff_any_view view, teff_tuple origins) {
  CUT("teff_origin", view, view.rank, set_origins(&cut, origins));
}
