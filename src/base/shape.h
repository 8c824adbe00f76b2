/* Arithmetic on strided boxes of elements. */
#ifndef BASE_SHAPE_H
#define BASE_SHAPE_H

#include <stdbool.h>
#include <teff/any.h>

/* The most bytes, iterations or offset that Teff accepts. The margin lets sums of a few fit as well. */
#define MAX_COUNT (INT64_MAX / 32)

/* Points into a view or a span, typed or not. */
typedef struct {
  int rank;
  const teff_index *extent, *stride, *origin;
} shape;

/* The offsets of the lowest element and of the one past the highest, from the first element. */
typedef struct {
  teff_index low, high;
} footprint;

/* The length of each array in a typed view or span. */
static inline int packed_axes(int rank) { return rank > 0 ? rank : 1; }

static inline shape packed_shape(const teff_index *axes, int rank) {
  const ptrdiff_t length = packed_axes(rank);
  return (shape){rank, axes, axes + length, axes + 2 * length};
}

static inline shape shape_of(const teff_any_view *view) {
  return (shape){view->rank, view->extent, view->stride, view->origin};
}

static inline teff_index shape_count(shape box) {
  teff_index count = 1;
  for (int axis = 0; axis < box.rank; axis++) count *= box.extent[axis];
  return count;
}

static inline teff_tuple extents_of(shape box) {
  teff_tuple extents = {.rank = box.rank};
  for (int axis = 0; axis < box.rank; axis++) extents.at[axis] = box.extent[axis];
  return extents;
}

/* With no gaps. */
static inline bool is_row_major(shape box) {
  teff_index dense = 1;
  for (int axis = box.rank - 1; axis >= 0; dense *= box.extent[axis--])
    if (box.extent[axis] > 1 && box.stride[axis] != dense) return false;
  return true;
}

static inline teff_index magnitude(teff_index number) { return number < 0 ? -number : number; }
static inline teff_index divide_up(teff_index number, teff_index by) {
  return number / by + (number % by != 0);
}
static inline size_t round_up(size_t number, size_t to) { return (number + to - 1) / to * to; }
static inline teff_index common_divisor(teff_index a, teff_index b) {
  return b == 0 ? a : common_divisor(b, a % b);
}

/* The shape must have elements. */
footprint shape_footprint(shape box);

/* Lists the axes from the smallest stride to the largest. Axes of one element come last. */
void order_axes(shape box, uint8_t *order);

/* A typed span, whatever its type and rank. */
typedef struct {
  void *data;
  teff_index shift;
  uint64_t check;
  teff_index axes[]; /* extents, strides and origins */
} packed_span;

void pack_span(packed_span *span, void *data, shape box);

/* Two boxes with the same extents, reduced together to the fewest axes that cover the same pairs of elements.
 * The axes go from the first box's smallest stride to its largest, and those strides are positive. */
typedef struct {
  int rank;
  teff_index extent[TEFF_MAX_RANK + 1], stride[2][TEFF_MAX_RANK + 1];
  teff_index shift[2]; /* to the new first elements */
} shape_pair;

/* Adds a slower axis, unless it has one element or continues the last in both boxes. */
static inline void append_axis(shape_pair *pair, teff_index extent, teff_index first_stride,
                               teff_index second_stride) {
  const int last = pair->rank - 1;
  if (extent == 1) return;
  if (last >= 0 && first_stride == pair->stride[0][last] * pair->extent[last] &&
      second_stride == pair->stride[1][last] * pair->extent[last]) {
    pair->extent[last] *= extent;
    return;
  }
  pair->extent[pair->rank] = extent;
  pair->stride[0][pair->rank] = first_stride;
  pair->stride[1][pair->rank++] = second_stride;
}

/* Each element counts as `parts` consecutive ones. The result has at least one axis. */
shape_pair simplify_shapes(shape first, shape second, teff_index parts);

/* A box of elements in memory. `start` is the position of its first element, in bytes. */
typedef struct {
  shape box;
  teff_index start, element_size;
} region;

/* Exact, except that it says yes if the strides are so irregular that the search would take long. */
bool regions_overlap(region a, region b);

/* Whether two arrays of one shape differ in an element, whose indices it then gives. Gaps do not count. */
bool find_difference(shape box, size_t element_size, const char *a, const char *b, teff_index *indices);

/* Writes "2 x 3", or "rank 0". */
typedef struct {
  char text[TEFF_MAX_RANK * 24];
} numbers_text;
numbers_text describe_numbers(const teff_index *numbers, int count, const char *separator);
#define EXTENTS(box) describe_numbers((box).extent, (box).rank, " x ").text

#endif
