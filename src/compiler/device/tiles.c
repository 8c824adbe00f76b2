/* The steps of a kernel that runs several launches in overlapped tiles, as jit/tile_plan.h describes them. The
 * compiler calls these with constant plans, so all but the tests of a cell's place fold away. */
#include "compiler/device/tiles.h"

#include <teff/detail/gpu/warp.h>

typedef struct {
  int at[TILE_AXES];
} cell;

#define EACH_AXIS(axis) TEFF_UNROLL_ for (int axis = 0; axis < TILE_AXES; axis++)
#define EACH_ROW(row) TEFF_UNROLL_ for (int row = 0; row < shape->rows; row++)

TEFF_INLINE_ cell corner_of(const tile_shape *shape) {
  const uint32_t tile = teff_gpu_block_(0), across = (uint32_t)shape->count[0], down = (uint32_t)shape->count[1];
  return (cell){{shape->first[0] + (int)(shape->rank > 1 ? tile % across : tile) * shape->core[0],
                 shape->rank > 1 ? shape->first[1] + (int)(tile / across % down) * shape->core[1] : 0,
                 shape->rank > 2 ? shape->first[2] + (int)(tile / across / down) * shape->core[2] : 0}};
}

/* A thread's cells are the same in all steps, so it needs no barrier to read what it has written. With two axes
 * they are neighbours, and share a stencil's loads. */
TEFF_INLINE_ cell own_cell(const tile_shape *shape, int row, int plane) {
  const uint32_t thread = teff_gpu_thread_(0), width = (uint32_t)shape->size[0];
  __builtin_assume(thread < (uint32_t)shape->threads);
  if (shape->rank == 1) return (cell){{(int)thread + row * shape->threads, 0, 0}};
  return (cell){{(int)(thread % width), (int)(thread / width) * shape->rows + row, plane}};
}

TEFF_INLINE_ cell global_of(const tile_shape *shape, cell local) {
  const cell corner = corner_of(shape);
  return (cell){{corner.at[0] + local.at[0], corner.at[1] + local.at[1], corner.at[2] + local.at[2]}};
}

TEFF_INLINE_ int is_within(int number, tile_bounds bounds) { return (number >= bounds.low) & (number <= bounds.high); }

TEFF_INLINE_ int is_in_box(cell one, const tile_box *box) {
  return is_within(one.at[0], box->along[0]) & is_within(one.at[1], box->along[1]) &
         is_within(one.at[2], box->along[2]);
}

TEFF_INLINE_ int has_cell(const tile_shape *shape, const tile_step *step, cell local) {
  const cell global = global_of(shape, local);
  return is_in_box(local, &step->local) & is_in_box(global, &step->inside) & !is_in_box(global, &step->except);
}

/* In elements, from the start of the array's slot. */
TEFF_INLINE_ int place_in_slot(const tile_shape *shape, const tile_array *array, cell local, int component) {
  const int plane = (int)((uint32_t)local.at[MARCHED_AXIS] % (uint32_t)array->planes);
  return ((plane * array->components + component) * shape->size[1] + local.at[1]) * shape->size[0] + local.at[0];
}

TEFF_INLINE_ char *in_shared(const tile_shape *shape, const tile_array *array, cell local, int component) {
  return (char *)teff_gpu_shared_() + array->slot +
         (teff_index)place_in_slot(shape, array, local, component) * array->element_size;
}

TEFF_INLINE_ teff_index bytes_into(const tile_array *array, cell global, int component) {
  return (global.at[0] * array->stride[0] + global.at[1] * array->stride[1] + global.at[2] * array->stride[2] +
          component * array->stride[COMPONENT_AXIS]) *
         array->element_size;
}

#define COPY_WORDS(Word)                                                   \
  TEFF_UNROLL_ for (int k = 0; k < size / (int)sizeof(Word); k++)((Word __attribute__((may_alias)) *)to)[k] = \
      ((const Word __attribute__((may_alias)) *)from)[k]

/* An element is aligned to the largest power of two that divides its size. */
TEFF_INLINE_ void copy_element(void *to, const void *from, int size) {
  if (size % 8 == 0)
    COPY_WORDS(uint64_t);
  else if (size % 4 == 0)
    COPY_WORDS(uint32_t);
  else
    COPY_WORDS(uint8_t);
}

#define EACH_COMPONENT(component) TEFF_UNROLL_ for (int component = 0; component < array->components; component++)

TEFF_INLINE_ char *in_registers(const tile_array *array, char *registers, int row, int component) {
  return registers + (teff_index)(row * array->components + component) * array->element_size;
}

void fetch_tile(const tile_shape *shape, const tile_step *step, int time, const tile_array *array,
                const tile_memory *memory, char *registers) {
  EACH_ROW(row) {
    const cell local = own_cell(shape, row, time - step->lag);
    if (!has_cell(shape, step, local)) continue;
    EACH_COMPONENT(component)
    copy_element(in_registers(array, registers, row, component),
                 memory->source + bytes_into(array, global_of(shape, local), component),
                 array->element_size);
  }
}

void put_tile(const tile_shape *shape, const tile_step *step, int time, const tile_array *array,
              const tile_memory *memory, char *registers) {
  (void)memory;
  EACH_ROW(row) {
    const cell local = own_cell(shape, row, time - step->lag);
    if (!has_cell(shape, step, local)) continue;
    EACH_COMPONENT(component)
    copy_element(in_shared(shape, array, local, component), in_registers(array, registers, row, component),
                 array->element_size);
  }
}

void store_tile(const tile_shape *shape, const tile_step *step, int time, const tile_array *array,
                const tile_memory *memory) {
  EACH_ROW(row) {
    const cell local = own_cell(shape, row, time - step->lag), global = global_of(shape, local);
    if (!(has_cell(shape, step, local) & !is_in_box(global, &memory->dead))) continue;
    EACH_COMPONENT(component)
    copy_element(memory->destination + bytes_into(array, global, component),
                 in_shared(shape, array, local, component), array->element_size);
  }
}

TEFF_INLINE_ void run_cell(const teff_gpu_head_ *head, const tile_step *step, cell global, tile_iteration *iterate) {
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
      if (step->index[axis] != NO_AXIS) point.at_[step->index[axis]] = (teff_index)global.at[axis] - step->shift[axis];
    }
    iterate(head, &point);
  }
}

void run_tile(const tile_shape *shape, const tile_step *step, int time, const teff_gpu_head_ *head,
              tile_iteration *iterate) {
  const cell first = own_cell(shape, 0, time - step->lag), last = own_cell(shape, shape->rows - 1, time - step->lag);
  if (has_cell(shape, step, first) & has_cell(shape, step, last)) {
    EACH_ROW(row) run_cell(head, step, global_of(shape, own_cell(shape, row, time - step->lag)), iterate);
    /* Otherwise the optimizer shares the last of these with the loop below. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  } else if (shape->rows > 1) {
    const int axis = shape->rank > 1, pace = shape->rank > 1 ? 1 : shape->threads;
    const int corner = corner_of(shape).at[axis], start = first.at[axis];
    cell local = first;
    local.at[axis] = __builtin_elementwise_max(
        start, shape->rank > 1 ? __builtin_elementwise_max(step->local.along[1].low, step->inside.along[1].low - corner)
                               : start);
    TEFF_ROLLED_ for (; local.at[axis] <= last.at[axis]; local.at[axis] += pace) {
      if (has_cell(shape, step, local))
        run_cell(head, step, global_of(shape, local), iterate);
      else if (shape->rank > 1)
        break;
    }
  }
}

void run_wall(const tile_shape *shape, const tile_step *step, int time, const teff_gpu_head_ *head,
              tile_iteration *iterate) {
  const cell corner = corner_of(shape);
  cell first = {{0, 0, time - step->lag}};
  uint32_t lengths[MARCHED_AXIS];
  int is_here = teff_gpu_thread_(0) < WALL_THREADS;
  TEFF_UNROLL_ for (int axis = 0; axis < MARCHED_AXIS; axis++) {
    const tile_bounds local = step->local.along[axis];
    const int is_thin = step->index[axis] == NO_AXIS;
    first.at[axis] = is_thin ? step->inside.along[axis].low - corner.at[axis] : local.low;
    lengths[axis] = is_thin ? 1 : (uint32_t)(local.high - local.low + 1);
    is_here &= is_within(first.at[axis], local);
  }
  if (!(is_here & is_within(corner.at[MARCHED_AXIS] + first.at[MARCHED_AXIS], step->inside.along[MARCHED_AXIS]))) return;
  TEFF_ROLLED_ for (uint32_t k = teff_gpu_thread_(0); k < lengths[0] * lengths[1]; k += WALL_THREADS) {
    const cell local = {{first.at[0] + (int)(k % lengths[0]), first.at[1] + (int)(k / lengths[0]), first.at[2]}};
    if (has_cell(shape, step, local)) run_cell(head, step, global_of(shape, local), iterate);
  }
}

teff_index offset_in_tile(const tile_shape *shape, const tile_step *step, const tile_array *array, int x, int y,
                          int z, int component) {
  const cell corner = corner_of(shape), local = {{x - corner.at[0], y - corner.at[1], z - corner.at[2]}};
  const int place = place_in_slot(shape, array, local, component);
  if (!step->is_piece) return place;
  const int is_own = is_in_box((cell){{x, y, z}}, &step->reach) & is_within(local.at[0], (tile_bounds){0, shape->size[0] - 1}) &
                     is_within(local.at[1], (tile_bounds){0, shape->size[1] - 1});
  const int discard = (shape->discard - array->slot + array->element_size - 1) / array->element_size;
  return is_own ? place : discard + (int)teff_gpu_thread_(0);
}

char *slot_of_array(const tile_array *array) { return (char *)teff_gpu_shared_() + array->slot; }

char *pointer_into_tile(const tile_shape *shape, const tile_array *array, int x) {
  return in_shared(shape, array, (cell){{x - corner_of(shape).at[0], 0, 0}}, 0);
}

const char *source_of_array(const tile_memory *memory, teff_index bytes) {
  return (const char *)teff_gpu_read_only_(memory->source) + bytes;
}

void teff_tile_entry(const teff_gpu_head_ *head) {
  if (head->breadcrumb && (teff_gpu_thread_(0) | teff_gpu_block_(0)) == 0)
    __atomic_store_n(head->breadcrumb, head->id, __ATOMIC_RELAXED);
  TEFF_ROLLED_ for (int time = marching_shape.march.low; time <= marching_shape.march.high; time++) run_steps(time);
}
