/* A launch as the core describes it to a back end, and the questions that can be asked about one. */
#ifndef BACKEND_LAUNCH_H
#define BACKEND_LAUNCH_H

#include "base/shape.h"
#include <teff/detail/abi/kernel.h>

enum { MAX_TEAM_THREADS = 1024, MAX_LANES = 32 };
enum { MAX_ROLES = 32, MAX_CHAIN = 16, MAX_CHAIN_BYTES = 4000 };

/* The most that every GPU's shared memory is aligned to. */
enum { SCRATCH_ALIGNMENT = 128 };

typedef struct deferred_array deferred_array;

/* One view that a launch uses, with bundles taken apart. */
typedef struct {
  const teff_role_ *role;
  teff_access access;
  size_t place; /* of its span or pointer in the arguments */
  teff_handle_ handle;
  shape box;
  const char *label;
  char *data;            /* its first element on the side that runs; NULL if it is empty */
  deferred_array *array; /* set only in a deferred launch; NULL if it is empty */
} launch_view;

typedef struct {
  const teff_kernel_ *kernel;
  teff_range range;
  teff_index count; /* zero only if the launch must store an identity in a view */
  uint8_t layout, order[TEFF_MAX_INDICES];
  bool whole_views_overlap; /* in, inout or array roles, of which one is written */
  char *block, *arguments;  /* a scratch span's `data` holds its offset in the team's scratch */
  launch_view *views;
  int view_count;
  const launch_view *lead; /* the view that `order` follows, or NULL */
  size_t scratch_bytes;
  uint64_t signature; /* set only in a launch that is deferred on a stream */
  void *total;        /* where the host wants the results, or NULL */
  void *receipt;      /* the back end's, between `launch` and `collect` */
} launch;

/* Where the boundaries of cache lines decide how a range is cut, this is the address that lines are counted
 * from. A reduction's bits depend on the cuts, so for one it is the allocation's start: the bits then do not
 * change with the address of a wrapped array. */
static inline uintptr_t start_of_lines(const launch_view *view, int traits) {
  return traits & TEFF_REDUCES_ ? (uintptr_t)view->data - (uintptr_t)view->handle.offset * view->role->size
                                : 0;
}

/* Whether the body sees the role's whole view through a plain pointer. */
static inline bool is_array_role(const teff_role_ *role) {
  return role->kind == TEFF_ARRAY_ || role->kind == TEFF_RESULT_ARRAY_;
}

static inline bool is_result_array(const launch_view *view) { return view->role->kind == TEFF_RESULT_ARRAY_; }

static inline packed_span *span_at(char *arguments, size_t place) {
  return (packed_span *)(arguments + place);
}

static inline const teff_reach_ *reach_of(const teff_kernel_ *kernel) {
  return kernel->gpu ? kernel->gpu->reach : NULL;
}

static inline size_t arguments_size(const teff_kernel_ *kernel) {
  return kernel->block_size - kernel->arguments_offset;
}

/* Whether the loop for TEFF_ROW_ or TEFF_COLUMN_ can take a view of this shape, whose rank is at least 1.
 * Each assumes a stride of 1 on its fastest axis. */
static inline bool suits_layout(shape box, uint8_t layout) {
  const int axis = layout == TEFF_ROW_ ? box.rank - 1 : 0;
  return box.extent[axis] <= 1 || box.stride[axis] == 1;
}

/* A scatter role's route, which says where its updates go, lies just after its span in the arguments. */
static inline teff_route_ *route_at(char *arguments, const teff_role_ *role) {
  return (teff_route_ *)(span_at(arguments, role->offset)->axes + 3 * (ptrdiff_t)packed_axes(role->rank));
}

static inline teff_index extent_at(const launch *work, int position) {
  return work->range.end[work->order[position]] - work->range.begin[work->order[position]];
}

/* The element of an each_ view at the range's first indices, counted from the view's first element. */
static inline teff_index offset_of_range(shape box, const teff_range *range) {
  teff_index offset = 0;
  for (int axis = 0; axis < box.rank; axis++)
    offset += (range->begin[axis] - box.origin[axis]) * box.stride[axis];
  return offset;
}

/* The number of loops in the nest, counted from the innermost, over which a view's elements are contiguous.
 */
static inline int contiguous_positions(const launch *work, shape box) {
  int position = 0;
  for (teff_index run = 1; position < work->range.rank; run *= extent_at(work, position++))
    if (extent_at(work, position) > 1 && box.stride[work->order[position]] != run) break;
  return position;
}

/* Whether two each_ views give every iteration of the range the same element. */
static inline bool same_elements(const launch_view *a, const launch_view *b, const teff_range *range) {
  if (a->role->kind != TEFF_EACH_ || b->role->kind != TEFF_EACH_) return false;
  if (a->handle.allocation != b->handle.allocation || a->role->size != b->role->size) return false;
  for (int axis = 0; axis < range->rank; axis++)
    if (range->end[axis] - range->begin[axis] > 1 && a->box.stride[axis] != b->box.stride[axis]) return false;
  return a->handle.offset + offset_of_range(a->box, range) ==
         b->handle.offset + offset_of_range(b->box, range);
}

/* Aligned stack memory for a kernel's block, its arguments or a partial result. */
#define STACK_BYTES(bytes) ((char *)__builtin_alloca_with_align(bytes, 8UL * TEFF_MAX_ALIGNMENT))

#endif
