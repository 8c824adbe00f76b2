#include "backend/overlap/costs.h"

#include "backend/footprints.h"
#include <math.h>

/* For each processor and cycle: the bytes from memory, from the second-level cache and from shared memory,
 * and the instructions. */
#define MEMORY_BYTES 13.0
#define CACHE_BYTES 24.0
#define SHARED_BYTES 128.0
#define INSTRUCTIONS 120.0

/* The cycles that a lone thread waits. */
enum {
  MEMORY_DELAY = 900,
  CACHE_DELAY = 450,
  BARRIER_DELAY = 60,
  CELL_DELAY = 50,
  INSTRUCTION_DELAY = 4,
  WALL_DELAY = 500
};

enum {
  LIGHT_WORK = 24,
  LIGHT_THREADS = 1536,
  MIDDLING_THREADS = 1024,
  HEAVY_THREADS = 768,
  WARP = 32,
  RESERVED_SHARED_BYTES = 1024
};

/* Neither of two things that overlap quite hides the other. */
static double overlapped(double a, double b, double exposed) { return fmax(a, b) + exposed * fmin(a, b); }

static double bytes_each_cycle(double window_bytes, const gpu_capacity *capacity) {
  return (2 * window_bytes < 1.2 * (double)capacity->cache_bytes ? CACHE_BYTES : MEMORY_BYTES) *
         capacity->processors;
}

/* A load from a view that the iteration also writes must wait for the store before it. */
static int chained_loads(const launch *work) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  int loads = 0;
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++) {
    const launch_view *view = view_of_footprint(work, box);
    if (!box->writes && view->role->kind != TEFF_EACH_ && view->access != TEFF_READ) loads += box->accesses;
  }
  return loads;
}

double cost_alone(const launch *work, double window_bytes, const gpu_capacity *capacity) {
  double bytes = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    const double all = (double)shape_count(view->box), count = (double)work->count;
    /* A view that is not much larger than the range is taken to be swept whole, with its components. */
    const double touched =
        view->role->kind != TEFF_EACH_ && all <= MOST_COMPONENTS * count ? all : fmin(all, count);
    bytes +=
        touched * view->role->size * (view->role->kind == TEFF_EACH_ && view->access == TEFF_WRITE ? 2 : 1);
  }
  const double instructions = (double)work->count * work->kernel->gpu->work;
  const double busy = overlapped(bytes / bytes_each_cycle(window_bytes, capacity),
                                 instructions / INSTRUCTIONS / capacity->processors, 0.25);
  return LAUNCH_CYCLES + fmax(busy, chained_loads(work) * CACHE_DELAY);
}

static int resident_blocks(const tile_group *group, const tile_steps *made, const gpu_capacity *capacity) {
  uint32_t heaviest = 0;
  for (int k = 0; k < group->count; k++)
    if (group->launches[k].pieces->step.kind == TILE_RUN)
      heaviest = teff_max(heaviest, group->launches[k].work->kernel->gpu->work);
  /* Its rows are unrolled, and would not fit the registers. */
  if (heaviest > 2 * LIGHT_WORK && made->shape.rows > 4) return 0;
  const int wanted = heaviest > LIGHT_WORK  ? HEAVY_THREADS
                     : made->shape.rows > 4 ? MIDDLING_THREADS
                                            : LIGHT_THREADS;
  const int threads = teff_max(wanted, teff_min(2 * made->shape.threads, (int)MIDDLING_THREADS));
  return teff_min(threads / made->shape.threads, (int)((capacity->shared_bytes + RESERVED_SHARED_BYTES) /
                                                       (made->shared_bytes + RESERVED_SHARED_BYTES)));
}

int resident_threads(const tile_group *group, const tile_steps *made, const gpu_capacity *capacity) {
  return teff_max(resident_blocks(group, made, capacity), 1) * made->shape.threads;
}

/* Of one block. */
typedef struct {
  double busy;  /* the cycles for which it has its processor to itself */
  double delay; /* those that it takes if nothing else runs */
} block_cost;

static double whole_warps(tile_box cells) {
  return cells_in(cells) / width_of(cells.along[0]) *
         (double)round_up((size_t)width_of(cells.along[0]), WARP);
}

static void add_launch(const tile_group *group, const tile_steps *made, int number, block_cost *cost) {
  const tile_step *step = &made->steps[number];
  const piece *part = made->pieces[number];
  double iterations = 1, shared = 0, accesses = 0;
  for (int index = 0; index < TEFF_MAX_INDICES; index++) iterations *= step->extent[index];
  const double planes = width_of(step->local.along[MARCHED_AXIS]);
  if (step->kind == TILE_WALL) {
    double tiles = 1;
    for (int axis = 0; axis < group->rank; axis++)
      tiles *= step->index[axis] == NO_AXIS ? made->shape.count[axis] : 1;
    cost->busy += planes * made->shape.threads * 4 / INSTRUCTIONS;
    cost->delay += WALL_DELAY * (step->index[MARCHED_AXIS] == NO_AXIS ? 1 : planes) / sqrt(2 * tiles);
    return;
  }
  bool is_direct = false;
  for (const piece_access *access = part->accesses; access < part->accesses + part->access_count; access++) {
    const tile_array *array = &made->arrays[place_in_group(group, access->array)];
    /* A thread's rows share the loads that are above one another. */
    const double again = access->is_near && group->rank > 1
                             ? (width_of(access->offsets.along[1]) - 1) * (1 - 1.0 / made->shape.rows)
                             : 0;
    const double count = fmax(access->count - again, access->count > 0);
    accesses += count;
    shared += count * teff_max(array->element_size, 4) * (array->planes ? 1 : 1.5);
    is_direct |= !array->planes;
  }
  const double work = group->launches[step->subject].work->kernel->gpu->work;
  cost->busy +=
      whole_warps(step->local) * iterations *
      overlapped(shared / SHARED_BYTES, (work + accesses + 12.0 / made->shape.rows) / INSTRUCTIONS, 0.1);
  cost->delay += planes * (made->shape.rows * iterations * (CELL_DELAY + INSTRUCTION_DELAY * work) +
                           (is_direct ? MEMORY_DELAY : 0));
}

static double cell_bytes(const tile_array *array) { return (double)array->element_size * array->components; }

static double share_outside(tile_box all, tile_box left_out) {
  return 1 - cells_in(overlap_of(all, left_out)) / fmax(cells_in(all), 1);
}

static void add_copy(const tile_steps *made, const tile_step *step, const tile_box *dead, block_cost *cost) {
  const double share =
      share_outside(step->inside, step->kind == TILE_STORE ? dead[step->subject] : step->except);
  const double bytes = share * cell_bytes(&made->arrays[step->subject]);
  cost->busy +=
      whole_warps(step->local) *
      overlapped((step->kind == TILE_STORE ? 2.5 : 1.25) * bytes / SHARED_BYTES, 4 / INSTRUCTIONS, 0.1);
}

/* A halo comes from the cache, since a neighbouring block fetches it at about the same time. */
static double bytes_moved(const tile_group *group, const tile_steps *made, const tile_box *dead) {
  const tile_shape *tile = &made->shape;
  const double with_halo =
      (double)tile->size[0] * tile->size[1] * tile->size[2] / tile->core[0] / tile->core[1] / tile->core[2];
  double bytes = 0;
  for (int place = 0; place < group->numbering.count; place++) {
    const group_array *one = &group->arrays[place];
    const double all = (double)bytes_of_array(one->array);
    bytes += all * share_outside(one->form.elements, one->overwritten) * (1 + 0.25 * (with_halo - 1));
    const tile_box stored = made->moved >> place & 1 ? one->form.elements : one->written;
    if (!box_holds(dead[place], one->written))
      bytes += cells_in(stored) * share_outside(stored, dead[place]) * cell_bytes(&one->form.layout);
  }
  /* A row of a core starts and ends within a sector of memory. */
  return bytes * (1 + 4.0 / tile->core[0]);
}

double cost_in_tiles(const tile_group *group, const tile_steps *made, const tile_box *dead,
                     double window_bytes, const gpu_capacity *capacity) {
  const int resident = resident_blocks(group, made, capacity);
  if (resident < 1) return INFINITY;
  const double turns = width_of(made->shape.march);
  block_cost cost = {0, 2 * MEMORY_DELAY};
  for (int number = 0; number < made->step_count; number++) {
    const tile_step *step = &made->steps[number];
    cost.delay += step->follows_barrier * turns * BARRIER_DELAY;
    if (made->pieces[number])
      add_launch(group, made, number, &cost);
    else
      add_copy(made, step, dead, &cost);
  }
  const tile_shape *tile = &made->shape;
  const double each = ceil((double)tile->count[0] * tile->count[1] * tile->count[2] / capacity->processors);
  const double together = fmin(each, resident);
  const double computing = overlapped(each * cost.busy, ceil(each / resident) * cost.delay, 0.45 / together);
  const double moving = bytes_moved(group, made, dead) / bytes_each_cycle(window_bytes, capacity);
  return LAUNCH_CYCLES + overlapped(computing, moving, group->rank == TILE_AXES ? 0.1 : 0.35 / together);
}
