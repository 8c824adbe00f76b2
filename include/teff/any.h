/* Views whose type and rank are known only at run time, for libraries that serve them all. The macros of
 * view.h are these calls with types added, and state their contracts. */
#ifndef TEFF_ANY_H
#define TEFF_ANY_H

#include "detail/lib/hide_macros.h"

#include "element.h"
#include "error.h"

TEFF_BEGIN_C_

/* Extents, strides or indices. */
typedef struct {
  int rank;
  teff_index at[TEFF_MAX_RANK];
} teff_tuple;

typedef struct {
  teff_handle_ handle_;
  int rank;
  teff_index extent[TEFF_MAX_RANK], stride[TEFF_MAX_RANK], origin[TEFF_MAX_RANK];
} teff_any_view;

typedef struct {
  void *data;
  teff_index shift_;
  uint64_t check_;
  int rank;
  teff_index extent[TEFF_MAX_RANK], stride[TEFF_MAX_RANK], origin[TEFF_MAX_RANK];
} teff_any_span;

typedef enum { TEFF_READ = 1, TEFF_OVERWRITE = 2, TEFF_WRITE = TEFF_READ | TEFF_OVERWRITE } teff_access;

enum {
  TEFF_COLUMN_MAJOR = 1,
  TEFF_NATIVE_LAYOUT = 2, /* column-major on a GPU and under debug, row-major on the CPU */
  TEFF_UNINITIALIZED = 4,
  TEFF_MANAGED = 8, /* one copy that both sides reach */
  TEFF_PINNED = 16  /* the same, but it stays in page-locked host memory, which a GPU reaches over the bus */
};

/* Up to 8 numbers as a teff_tuple. */
#define teff_extents(...) TEFF_TUPLE_(~, __VA_ARGS__)

/* A typed view as a teff_any_view, and back. The way back checks the rank and the element's size. Both
 * keep ownership, as a copy of the struct does. */
#define teff_any(view) TEFF_FRESH_(TEFF_ANY_, view)
#define teff_as(T, rank, any) TEFF_TYPED_(teff_view(T, rank), teff_any_expect(any, rank, sizeof(T)))

TEFF_API_ teff_any_view teff_any_expect(teff_any_view view, int rank, size_t element_size);
TEFF_API_ teff_any_view teff_any_new(unsigned flags, teff_element element, const char *label,
                                     teff_tuple extents);
/* `strides` may be NULL, for row-major. */
TEFF_API_ teff_any_view teff_any_wrap(teff_side side, teff_element element, const char *label, void *data,
                                      teff_tuple extents, const teff_index *strides);
/* The same for an array that must not change. A call that would write to the view is an error. */
TEFF_API_ teff_any_view teff_any_wrap_const(teff_side side, teff_element element, const char *label,
                                            const void *data, teff_tuple extents, const teff_index *strides);
TEFF_API_ teff_any_view teff_any_retain(teff_any_view view);
TEFF_API_ teff_status teff_any_release(teff_any_view *view);
TEFF_API_ teff_status teff_any_resize(teff_any_view *view, teff_tuple extents, int keep);
TEFF_API_ teff_status teff_any_on_destroy(teff_any_view view, void (*function)(void *context), void *context);
TEFF_API_ long teff_any_use_count(teff_any_view view);
TEFF_API_ const char *teff_any_label(teff_any_view view);
/* All zero for a {0} view. */
TEFF_API_ teff_element teff_any_element(teff_any_view view);

TEFF_API_ teff_any_view teff_any_slice(teff_any_view view, int axis, teff_index begin, teff_index end);
TEFF_API_ teff_any_view teff_any_pick(teff_any_view view, int axis, teff_index index);
TEFF_API_ teff_any_view teff_any_step(teff_any_view view, int axis, teff_index step);
TEFF_API_ teff_any_view teff_any_transpose(teff_any_view view, int axis, int other_axis);
TEFF_API_ teff_any_view teff_any_reshape(teff_any_view view, teff_tuple extents);
TEFF_API_ teff_any_view teff_any_origin(teff_any_view view, teff_tuple origins);

TEFF_API_ teff_status teff_any_get(teff_any_view view, teff_tuple indices, void *value);
TEFF_API_ teff_status teff_any_set(teff_any_view view, teff_tuple indices, const void *value);
TEFF_API_ teff_status teff_any_open(teff_any_view view, teff_side side, teff_access access,
                                    teff_any_span *span);
TEFF_API_ teff_status teff_any_close(teff_any_view view);
TEFF_API_ int teff_any_is_current(teff_any_view view, teff_side side);
TEFF_API_ teff_status teff_any_unguard(teff_any_view view);
TEFF_API_ teff_status teff_any_evict(teff_any_view view, teff_side side);
TEFF_API_ teff_status teff_any_fill(teff_any_view view, const void *value);
TEFF_API_ teff_status teff_any_copy(teff_any_view to, teff_any_view from);
TEFF_API_ teff_status teff_any_print(teff_any_view view);

/* The whole allocation that holds `pointer` on either side, borrowed; a {0} view if there is none. */
TEFF_API_ teff_any_view teff_find(const void *pointer);

typedef struct {
  teff_any_view view; /* the whole allocation, borrowed */
  const char *label;
  size_t bytes;
  long use_count;
} teff_allocation_info;

/* Calls `visit` for each live allocation, oldest first, and gives their number. `visit` may be NULL. */
TEFF_API_ size_t teff_each_allocation(void (*visit)(const teff_allocation_info *info, void *context),
                                      void *context);

/* Lists the live allocations on stderr and gives their number. TEFF_LEAKS=1 calls it at exit. */
TEFF_API_ size_t teff_report_leaks(void);

/* The tuple of the arguments after the first. */
#define TEFF_TUPLE_(...) TEFF_PAD_TUPLE_(TEFF_COUNT_(__VA_ARGS__) - 1, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, ~)
#define TEFF_PAD_TUPLE_(count, skip, a, b, c, d, e, f, g, h, ...) teff_tuple_(count, a, b, c, d, e, f, g, h)

TEFF_INLINE_ teff_tuple teff_tuple_(int rank, teff_index a, teff_index b, teff_index c, teff_index d,
                                    teff_index e, teff_index f, teff_index g, teff_index h) {
  teff_tuple tuple = {rank, {a, b, c, d, e, f, g, h}};
  return tuple;
}

/* A typed view or span has arrays as long as its rank. These convert between the two forms. */
TEFF_API_ teff_any_view teff_unpack_view_(const void *view, int rank);
TEFF_API_ void teff_pack_view_(void *view, int rank, teff_any_view any);

#define TEFF_ANY_(v, view)       \
  __extension__({                \
    const TEFF_AUTO_ v = (view); \
    TEFF_UNPACK_(v);             \
  })
#define TEFF_UNPACK_(v) teff_unpack_view_(&(v).handle_, TEFF_RANK_(v))

#define TEFF_TYPED_(View, any) TEFF_FRESH_(TEFF_TYPED_AS_, View, any)
#define TEFF_TYPED_AS_(v, View, any)         \
  __extension__({                            \
    View v;                                  \
    teff_pack_view_(&v, TEFF_RANK_(v), any); \
    v;                                       \
  })

TEFF_END_C_
#include "detail/lib/restore_macros.h"
#endif
