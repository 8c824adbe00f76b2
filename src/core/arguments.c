/* Checking a launch, and choosing the loop that its views allow. */
#include "core/launch.h"

#include <inttypes.h>
#include <string.h>
#include <teff/span.h>

#define MAX_SCRATCH_BYTES ((size_t)1 << 30)

#define refuse(work, code, format, ...) fail(code, "kernel %s: " format, (work)->kernel->name, __VA_ARGS__)

teff_range teff_with_tiles_(teff_range range, teff_tuple extents) {
  /* A negative extent is refused at the launch, which knows the kernel's name. */
  for (int axis = 0; axis < range.rank; axis++)
    range.tile[axis] =
        extents.rank != range.rank || extents.at[axis] < 0 ? -1 : (int)teff_min(extents.at[axis], INT32_MAX);
  return range;
}

static teff_status check_options(const launch *work) {
  const teff_range *range = &work->range;
  if (range->threads < 0 || range->grain < 0 || range->team_size < 0 || range->scatter > TEFF_SCATTER_PLAIN)
    return refuse(work, TEFF_ERROR_ARGUMENT, "%s",
                  "a thread count, grain, team size or scatter strategy is negative or unknown");
  if ((range->team_size || range->lanes) && !(work->kernel->traits & TEFF_TEAMS_))
    return refuse(work, TEFF_ERROR_ARGUMENT, "%s",
                  "the range sets a team size or lanes; define the kernel with TEFF_TEAM_KERNEL");
  if (range->lanes < 0 || range->lanes > MAX_LANES || (range->lanes & (range->lanes - 1)))
    return refuse(work, TEFF_ERROR_ARGUMENT, "%d lanes were asked for; use a power of two up to %d",
                  range->lanes, MAX_LANES);
  if (range->team_size > MAX_TEAM_THREADS / teff_max(range->lanes, 1))
    return refuse(
        work, TEFF_ERROR_ARGUMENT,
        "a team of %d threads with %d lanes each is past the limit of %d in all; lower the team size",
        range->team_size, teff_max(range->lanes, 1), MAX_TEAM_THREADS);
  if (range->scatter == TEFF_SCATTER_PLAIN && range->threads != 1)
    return refuse(work, TEFF_ERROR_ARGUMENT, "%s",
                  "TEFF_SCATTER_PLAIN would race on several threads; add teff_with_threads(range, 1), or use "
                  "another strategy");
  return TEFF_OK;
}

static teff_status check_range(launch *work) {
  const teff_range *range = &work->range;
  if (range->rank != work->kernel->rank)
    return refuse(work, TEFF_ERROR_ARGUMENT,
                  "it has %d indices, but the range has %d; give a begin and an end for each",
                  work->kernel->rank, range->rank);
  teff_index count = 1;
  bool overflows = false, empty = false;
  for (int axis = 0; axis < range->rank; axis++) {
    teff_index extent;
    if (range->end[axis] < range->begin[axis])
      return refuse(work, TEFF_ERROR_ARGUMENT,
                    "index %d has the reversed range [%" PRId64 ", %" PRId64
                    "); the order is begin0, end0, begin1, end1, ...",
                    axis, range->begin[axis], range->end[axis]);
    if (range->tile[axis] < 0)
      return refuse(work, TEFF_ERROR_ARGUMENT, "teff_with_tiles needs %d extents, none of them negative",
                    range->rank);
    empty |= range->end[axis] == range->begin[axis];
    overflows |= __builtin_sub_overflow(range->end[axis], range->begin[axis], &extent) ||
                 __builtin_mul_overflow(count, extent, &count);
  }
  work->count = empty ? 0 : count;
  if (!empty && (overflows || count > MAX_COUNT))
    return refuse(work, TEFF_ERROR_ARGUMENT,
                  "the number of iterations from (%s) to (%s) overflows; check the range",
                  describe_numbers(range->begin, range->rank, ", ").text,
                  describe_numbers(range->end, range->rank, ", ").text);
  const bool has_options =
      range->threads | range->grain | range->team_size | range->lanes | (int)range->scatter;
  return has_options ? check_options(work) : TEFF_OK;
}

static teff_status check_view(const launch *work, const launch_view *view) {
  const shape box = view->box;
  const teff_range *range = &work->range;
  const char *name = view->role->name;
  const int kind = view->role->kind;
  if (!view->handle.allocation && box.rank == 0 && (work->count || kind == TEFF_RESULT_VIEW_))
    return refuse(work, TEFF_ERROR_ARGUMENT,
                  "the view for %s is empty: it is {0}, or was released; make one with teff_new", name);
  if (is_array_role(view->role) && ((box.extent[0] > 1 && box.stride[0] != 1) || box.origin[0] != 0))
    return refuse(work, TEFF_ERROR_ARGUMENT,
                  "%s is an array role, but \"%s\" has stride %" PRId64 " and origin %" PRId64 "; %s", name,
                  view->label, box.stride[0], box.origin[0],
                  kind == TEFF_ARRAY_ ? "use in or inout"
                                      : "reduce into a contiguous view with origin 0, and copy that");
  for (int axis = 0; axis < box.rank && kind == TEFF_EACH_ && work->count; axis++)
    if (range->begin[axis] < box.origin[axis] || range->end[axis] > box.origin[axis] + box.extent[axis])
      return refuse(work, TEFF_ERROR_ARGUMENT,
                    "index %d runs over [%" PRId64 ", %" PRId64 "), outside [%" PRId64 ", %" PRId64
                    ") of \"%s\", the view for %s",
                    axis, range->begin[axis], range->end[axis], box.origin[axis],
                    box.origin[axis] + box.extent[axis], view->label, name);
  return TEFF_OK;
}

static teff_status add_views(launch *work, const teff_role_ *role, teff_access access, const char *given,
                             size_t place) {
  const size_t axes_bytes = 3 * sizeof(teff_index) * (size_t)packed_axes(role->rank);
  for (uint32_t k = 0; k < role->count;
       k++, given += sizeof(teff_handle_) + axes_bytes, place += sizeof(packed_span) + axes_bytes) {
    if (work->view_count == MAX_LAUNCH_VIEWS)
      return refuse(work, TEFF_ERROR_ARGUMENT, "it takes more than %d views; split it", MAX_LAUNCH_VIEWS);
    const teff_handle_ *handle = (const teff_handle_ *)given;
    allocation *record;
    if (resolve(handle, role->name, &record) != TEFF_OK)
      return refuse(work, TEFF_ERROR_STALE, "argument %s", failure_message());
    launch_view *view = &work->views[work->view_count++];
    *view = (launch_view){role,
                          access,
                          place,
                          *handle,
                          packed_shape((const teff_index *)(handle + 1), role->rank),
                          record ? record->label : "",
                          NULL,
                          NULL};
    /* The unused entries of an array may be {0} at any rank. */
    if (role->count == 1) TRY(check_view(work, view));
  }
  return TEFF_OK;
}

static teff_status add_bundle(launch *work, const teff_role_ *fields, teff_access access, const char *given,
                              size_t place) {
  for (const teff_role_ *field = fields; field->name; field++) {
    if (field->kind == TEFF_VALUE_)
      memcpy(work->arguments + place + field->offset, given + field->source, field->size);
    else if (field->kind == TEFF_BUNDLE_)
      TRY(add_bundle(work, field->fields, access, given + field->source, place + field->offset));
    else
      TRY(add_views(work, field, access, given + field->source, place + field->offset));
  }
  return TEFF_OK;
}

static teff_status add_scratch(launch *work, const teff_role_ *role, const teff_tuple *extents) {
  teff_any_view laid_out;
  if (extents->rank != role->rank)
    return refuse(work, TEFF_ERROR_ARGUMENT, "scratch %s has rank %d, but got %d extents", role->name,
                  role->rank, extents->rank);
  if (lay_out(&laid_out, *extents, role->size, false, role->name) != TEFF_OK)
    return refuse(work, TEFF_ERROR_ARGUMENT, "scratch %s", failure_message());
  const size_t bytes = (size_t)shape_count(shape_of(&laid_out)) * role->size;
  pack_span(span_at(work->arguments, role->offset), (void *)work->scratch_bytes, shape_of(&laid_out));
  work->scratch_bytes += round_up(bytes, SCRATCH_ALIGNMENT);
  if (work->scratch_bytes <= MAX_SCRATCH_BYTES) return TEFF_OK;
  return refuse(work, TEFF_ERROR_ARGUMENT,
                "with %s, a team's scratch takes %zu bytes, past the limit of %zu; use a view instead",
                role->name, work->scratch_bytes, MAX_SCRATCH_BYTES);
}

static teff_status add_role(launch *work, const teff_role_ *role, const void *given) {
  switch (role->kind) {
  case TEFF_VALUE_: memcpy(work->arguments + role->offset, given, role->size); return TEFF_OK;
  case TEFF_BUNDLE_: return add_bundle(work, role->fields, role->access, given, role->offset);
  case TEFF_SCRATCH_: return add_scratch(work, role, given);
  case TEFF_RESULT_:
    if (!given)
      return refuse(work, TEFF_ERROR_ARGUMENT,
                    "the result %s takes %" PRIu32
                    " bytes, but its variable is smaller; pass the address of one that has the role's type",
                    role->name, role->size);
    if (*(void *const *)given || (work->kernel->traits & TEFF_SCANS_)) return TEFF_OK;
    return refuse(work, TEFF_ERROR_ARGUMENT, "the pointer for the result %s is NULL", role->name);
  default: return add_views(work, role, role->access, given, role->offset);
  }
}

/* An each_ role touches only the range's part of its view. `extents` is room for that part's. */
static region touched_region(const launch_view *view, const teff_range *range, teff_index *extents) {
  region touched = {view->box, view->handle.offset, view->role->size};
  if (view->role->kind == TEFF_EACH_) {
    for (int axis = 0; axis < range->rank; axis++) extents[axis] = range->end[axis] - range->begin[axis];
    touched.box.extent = extents;
    touched.start += offset_of_range(view->box, range);
  }
  touched.start *= touched.element_size;
  return touched;
}

bool views_overlap(const launch_view *a, const launch_view *b, const teff_range *range) {
  teff_index extents[2][TEFF_MAX_INDICES];
  return a->handle.allocation && a->handle.allocation == b->handle.allocation &&
         regions_overlap(touched_region(a, range, extents[0]), touched_region(b, range, extents[1]));
}

static bool is_whole_role(const launch_view *view) {
  return view->role->kind == TEFF_SPAN_ || view->role->kind == TEFF_ARRAY_;
}

static teff_status check_aliasing(launch *work, bool *aliased) {
  const launch_view *end = work->views + work->view_count;
  for (const launch_view *a = work->views; a < end && work->count; a++) {
    for (const launch_view *b = a + 1; b < end; b++) {
      if (a->handle.allocation != b->handle.allocation || (a->access == TEFF_READ && b->access == TEFF_READ))
        continue;
      const bool same = same_elements(a, b, &work->range);
      if (!same && !views_overlap(a, b, &work->range)) continue;
      *aliased = true;
      work->whole_views_overlap |= !same;
      /* Each of the two roles works on its own copy of the element, so one would undo the other's write. */
      if (same && a->access != TEFF_READ && b->access != TEFF_READ)
        return refuse(work, TEFF_ERROR_ARGUMENT,
                      "%s and %s both write the same elements of \"%s\", so one write would be lost; pass "
                      "two views, or use inout roles",
                      a->role->name, b->role->name, a->label);
      if (same || (is_whole_role(a) && is_whole_role(b))) continue;
      return refuse(
          work, TEFF_ERROR_ARGUMENT,
          "%s and %s overlap in \"%s\", and one is written. That is allowed only for two "
          "in or inout roles, or an each_in and another each_ role on the same window; write to another view",
          a->role->name, b->role->name, a->label);
    }
  }
  return TEFF_OK;
}

/* The loops follow the memory order of the view that scores highest here. Written views matter most, and
 * each_ roles come next, since they are known to be indexed by the loop's indices. */
static int lead_rank(const launch_view *view) {
  return 1 + (view->role->kind == TEFF_EACH_) + 2 * (view->access != TEFF_READ);
}

static void choose_layout(launch *work, bool aliased) {
  const int rank = work->range.rank;
  bool by_rows = !aliased, by_columns = !aliased && (work->kernel->traits & TEFF_HAS_COLUMNS_);
  work->lead = NULL;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (view->box.rank == 0) continue;
    by_rows &= suits_layout(view->box, TEFF_ROW_);
    by_columns &= suits_layout(view->box, TEFF_COLUMN_);
    if (view->box.rank == rank && (!work->lead || lead_rank(view) > lead_rank(work->lead))) work->lead = view;
  }
  /* An n x 1 view suits both, and should be walked along its long axis. */
  if (by_columns && rank > 1 && work->range.end[rank - 1] - 1 <= work->range.begin[rank - 1]) by_rows = false;
  work->layout = by_rows ? TEFF_ROW_ : by_columns ? TEFF_COLUMN_ : TEFF_STRIDED_;
  for (int position = 0; position < rank; position++)
    work->order[position] = (uint8_t)(work->layout == TEFF_COLUMN_ ? position : rank - 1 - position);
  if (work->layout == TEFF_STRIDED_ && work->lead) order_axes(work->lead->box, work->order);
}

teff_status describe_launch(launch *work, const teff_range *range, const void *const *arguments) {
  work->range = *range;
  work->arguments = work->block + work->kernel->arguments_offset;
  work->view_count = 0;
  work->scratch_bytes = 0;
  work->whole_views_overlap = false;
  work->total = work->receipt = NULL;
  TRY(check_range(work));
  for (const teff_role_ *role = work->kernel->roles; role->name; role++)
    TRY(add_role(work, role, *arguments++));
  bool aliased = false;
  TRY(check_aliasing(work, &aliased));
  choose_layout(work, aliased);
  return TEFF_OK;
}
