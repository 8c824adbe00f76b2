/* The steps of a kernel that runs several launches in overlapped tiles, as jit/tile_plan.h describes them.
 * The compiler calls these with constant plans, so all but the tests of a cell's place fold away. */
#include "compiler/device/tiles.h"

#include <teff/detail/gpu/warp.h>

typedef struct {
  teff_index at[TILE_AXES];
} cell;

#define EACH_AXIS(axis) TEFF_UNROLL_ for (int axis = 0; axis < TILE_AXES; axis++)
#define EACH_ROW(row) TEFF_UNROLL_ for (int row = 0; row < shape->rows; row++)
#define EACH_COMPONENT(component) \
  TEFF_UNROLL_ for (int component = 0; component < array->components; component++)

TEFF_INLINE_ int corner_of(const tile_shape *shape, int axis) {
  if (axis >= shape->rank) return 0;
  uint32_t tile = teff_gpu_block_(0);
  if (axis > 0) tile /= (uint32_t)shape->count[0];
  if (axis > 1) tile /= (uint32_t)shape->count[1];
  return shape->first[axis] +
         (int)(axis < shape->rank - 1 ? tile % (uint32_t)shape->count[axis] : tile) * shape->core[axis];
}

/* A thread's cells are the same in all steps, so it needs no barrier to read what it has written. With two
 * axes they are neighbours, and share a stencil's loads. */
TEFF_INLINE_ cell own_cell(const tile_shape *shape, const tile_step *step, const tile_position *at,
                           teff_index row) {
  return (cell){{at->x + (shape->rank == 1 ? row * shape->threads : 0), at->y + (shape->rank == 1 ? 0 : row),
                 at->z - step->lag}};
}

TEFF_INLINE_ int is_within(int number, tile_bounds bounds) {
  return (number >= bounds.low) & (number <= bounds.high);
}

TEFF_INLINE_ uint32_t rows_from(int first) {
  return ~0U << __builtin_elementwise_min(__builtin_elementwise_max(first, 0), 31);
}

/* A bit for each of the thread's cells that is in the box's plane, if the first is at `x` and `y`. */
TEFF_INLINE_ uint32_t rows_in(const tile_shape *shape, const tile_box *box, int x, int y) {
  uint32_t rows = 0;
  if (shape->rank == 1) {
    EACH_ROW(row) rows |= (uint32_t)is_within(x + row * shape->threads, box->along[0]) << row;
  } else if (is_within(x, box->along[0])) {
    rows =
        rows_from(box->along[1].low - y) & ~rows_from(box->along[1].high + 1 - y) & ~rows_from(shape->rows);
  }
  return rows;
}

/* A march works the rows out once. They are hidden, or the optimizer would keep each test apart. */
TEFF_INLINE_ uint32_t rows_of(const tile_shape *shape, const tile_step *step, const tile_position *at,
                              const tile_box *except) {
  const int x = (int)at->x, y = (int)at->y, z = (int)at->z - step->lag;
  uint32_t rows =
      rows_in(shape, &step->local, at->local_x, at->local_y) & rows_in(shape, &step->inside, x, y);
  uint32_t fewer = rows & ~rows_in(shape, except, x, y);
  if (shape->rank < TILE_AXES) return fewer;
  rows = (uint32_t)teff_gpu_opaque_(rows);
  fewer = (uint32_t)teff_gpu_opaque_(fewer);
  const int has_plane = is_within(z - corner_of(shape, MARCHED_AXIS), step->local.along[MARCHED_AXIS]) &
                        is_within(z, step->inside.along[MARCHED_AXIS]);
  return !has_plane ? 0 : is_within(z, except->along[MARCHED_AXIS]) ? fewer : rows;
}

/* In elements, from the start of the array's slot. */
TEFF_INLINE_ teff_index place_in_slot(const tile_shape *shape, const tile_array *array, int x, int y, int z,
                                      int component) {
  const int plane = (int)((uint32_t)z % (uint32_t)array->planes), area = shape->size[0] * shape->size[1];
  return (teff_index)((y - corner_of(shape, 1)) * shape->size[0] + x - corner_of(shape, 0)) +
         (teff_index)(plane * array->components * area) + (teff_index)component * area;
}

char *slot_of_array(const tile_array *array) { return (char *)teff_gpu_shared_() + array->slot; }

TEFF_INLINE_ char *in_shared(const tile_shape *shape, const tile_array *array, cell one) {
  return slot_of_array(array) +
         place_in_slot(shape, array, (int)one.at[0], (int)one.at[1], (int)one.at[2], 0) * array->element_size;
}

TEFF_INLINE_ teff_index bytes_in_slot(const tile_shape *shape, const tile_array *array, teff_index row,
                                      teff_index component) {
  return (row * (shape->rank == 1 ? shape->threads : shape->size[0]) +
          component * shape->size[0] * shape->size[1]) *
         array->element_size;
}

/* In global memory. */
TEFF_INLINE_ teff_index bytes_to_cell(const tile_array *array, cell first) {
  return (first.at[0] * array->stride[0] + first.at[1] * array->stride[1] + first.at[2] * array->stride[2]) *
         array->element_size;
}

TEFF_INLINE_ teff_index bytes_to_row(const tile_shape *shape, const tile_array *array, int row,
                                     int component) {
  const teff_index pace = shape->rank == 1 ? shape->threads * array->stride[0] : array->stride[1];
  return (row * pace + component * array->stride[COMPONENT_AXIS]) * array->element_size;
}

TEFF_INLINE_ char *in_registers(const tile_array *array, char *registers, int row, int component) {
  return registers + (teff_index)(row * array->components + component) * array->element_size;
}

#define COPY_WORDS(Word)                                           \
  TEFF_UNROLL_ for (int k = 0; k < size / (int)sizeof(Word); k++)( \
      (Word __attribute__((may_alias)) *)to)[k] = ((const Word __attribute__((may_alias)) *)from)[k]

/* An element is aligned to the largest power of two that divides its size. */
TEFF_INLINE_ void copy_element(void *to, const void *from, int size) {
  if (size % 8 == 0)
    COPY_WORDS(uint64_t);
  else if (size % 4 == 0)
    COPY_WORDS(uint32_t);
  else
    COPY_WORDS(uint8_t);
}

#define COPY_ROWS(rows, to, from)                                                                   \
  if (rows) {                                                                                       \
    EACH_ROW(row) {                                                                                 \
      if ((rows) >> row & 1) EACH_COMPONENT(component) copy_element(to, from, array->element_size); \
    }                                                                                               \
  }

void fetch_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
                const tile_array *array, const tile_memory *memory, char *registers) {
  const uint32_t rows = rows_of(shape, step, at, &step->except);
  const char *first = memory->source + bytes_to_cell(array, own_cell(shape, step, at, 0));
  COPY_ROWS(rows, in_registers(array, registers, row, component),
            first + bytes_to_row(shape, array, row, component))
}

void put_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const tile_array *array, const tile_memory *memory, char *registers) {
  (void)memory;
  const uint32_t rows = rows_of(shape, step, at, &step->except);
  char *staged = in_shared(shape, array, own_cell(shape, step, at, 0));
  COPY_ROWS(rows, staged + bytes_in_slot(shape, array, row, component),
            in_registers(array, registers, row, component))
}

void store_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
                const tile_array *array, const tile_memory *memory) {
  const uint32_t rows = rows_of(shape, step, at, &memory->dead);
  const cell own = own_cell(shape, step, at, 0);
  char *first = memory->destination + bytes_to_cell(array, own);
  const char *staged = in_shared(shape, array, own);
  COPY_ROWS(rows, first + bytes_to_row(shape, array, row, component),
            staged + bytes_in_slot(shape, array, row, component))
}

TEFF_INLINE_ void run_cell(const teff_gpu_head_ *head, const tile_step *step, cell one,
                           tile_iteration *iterate) {
  uint32_t count = 1;
  TEFF_UNROLL_ for (int index = 0; index < TEFF_MAX_INDICES; index++) count *= (uint32_t)step->extent[index];
  for (uint32_t number = 0; number < count; number++) {
    teff_point_ point;
    uint32_t rest = number;
    TEFF_UNROLL_ for (int index = 0; index < TEFF_MAX_INDICES; index++) {
      point.at_[index] = step->begin[index] + (int)(rest % (uint32_t)step->extent[index]);
      rest /= (uint32_t)step->extent[index];
    }
    EACH_AXIS(axis) {
      if (step->index[axis] != NO_AXIS) point.at_[step->index[axis]] = one.at[axis] - step->shift[axis];
    }
    iterate(head, &point);
  }
}

void run_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const teff_gpu_head_ *head, tile_iteration *iterate) {
  const uint32_t rows = rows_of(shape, step, at, &step->except);
  if (rows == ~rows_from(shape->rows)) {
    EACH_ROW(row) run_cell(head, step, own_cell(shape, step, at, row), iterate);
    /* Otherwise the optimizer shares the last of these with the loop below. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  } else if (shape->rows > 1 && rows) {
    /* A box leaves no gap among the rows. */
    const int first = __builtin_ctz(rows), end = first + __builtin_popcount(rows);
    TEFF_ROLLED_ for (int row = first; row < end; row++)
        run_cell(head, step, own_cell(shape, step, at, row), iterate);
  }
}

void run_wall(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const teff_gpu_head_ *head, tile_iteration *iterate) {
  const int z = (int)at->z - step->lag;
  int first[MARCHED_AXIS],
      is_here = is_within(z, step->inside.along[MARCHED_AXIS]) &
                is_within(z - corner_of(shape, MARCHED_AXIS), step->local.along[MARCHED_AXIS]);
  uint32_t lengths[MARCHED_AXIS];
  TEFF_UNROLL_ for (int axis = 0; axis < MARCHED_AXIS; axis++) {
    const tile_bounds local = step->local.along[axis];
    const int is_thin = step->index[axis] == NO_AXIS;
    first[axis] = is_thin ? step->inside.along[axis].low : corner_of(shape, axis) + local.low;
    lengths[axis] = is_thin ? 1 : (uint32_t)(local.high - local.low + 1);
    is_here &= is_within(first[axis] - corner_of(shape, axis), local);
  }
  if (!is_here || teff_gpu_thread_(0) >= WALL_THREADS) return;
  TEFF_ROLLED_ for (uint32_t k = teff_gpu_thread_(0); k < lengths[0] * lengths[1]; k += WALL_THREADS) {
    const int x = first[0] + (int)(k % lengths[0]), y = first[1] + (int)(k / lengths[0]);
    if (is_within(x, step->inside.along[0]) & is_within(y, step->inside.along[1]))
      run_cell(head, step, (cell){{x, y, z}}, iterate);
  }
}

teff_index offset_in_tile(const tile_shape *shape, const tile_step *step, const tile_array *array, int x,
                          int y, int z, int component, int dx, int dy) {
  const teff_index place =
      place_in_slot(shape, array, x, y, z, component) + ((teff_index)dy * shape->size[0] + dx);
  if (!step->is_piece) return place;
  const tile_bounds *reach = step->reach.along;
  const int is_own = is_within(x + dx, reach[0]) & is_within(y + dy, reach[1]) & is_within(z, reach[2]) &
                     is_within(x + dx - corner_of(shape, 0), (tile_bounds){0, shape->size[0] - 1}) &
                     is_within(y + dy - corner_of(shape, 1), (tile_bounds){0, shape->size[1] - 1});
  const int discard = (shape->discard - array->slot + array->element_size - 1) / array->element_size;
  return is_own ? (int)place : discard + (int)teff_gpu_thread_(0);
}

char *pointer_into_tile(const tile_shape *shape, const tile_array *array, int x) {
  return in_shared(shape, array, (cell){{x, 0, 0}});
}

const char *source_of_array(const tile_memory *memory, teff_index bytes) {
  return (const char *)teff_gpu_read_only_(memory->source) + bytes;
}

/* An optimizer that saw how a coordinate is made would regroup the constants that steps add to it, and so
 * lose both the loads that they share and the offsets that instructions can hold. */
TEFF_INLINE_ teff_index hidden(int coordinate) {
  return (teff_index)teff_gpu_opaque_((uint64_t)(teff_index)coordinate);
}

void teff_tile_entry(const teff_gpu_head_ *head) {
  if (head->breadcrumb && (teff_gpu_thread_(0) | teff_gpu_block_(0)) == 0)
    __atomic_store_n(head->breadcrumb, head->id, __ATOMIC_RELAXED);
  const tile_shape *shape = &marching_shape;
  const uint32_t thread = teff_gpu_thread_(0), width = (uint32_t)shape->size[0];
  tile_position at = {(int)(thread % width), (int)(thread / width) * shape->rows, 0, 0, 0};
  at.x = hidden(corner_of(shape, 0) + at.local_x);
  if (shape->rank > 1) at.y = hidden(corner_of(shape, 1) + at.local_y);
  TEFF_ROLLED_ for (int time = shape->march.low; time <= shape->march.high; time++) {
    if (shape->rank > 2) at.z = hidden(corner_of(shape, MARCHED_AXIS) + time);
    run_steps(&at);
  }
}
