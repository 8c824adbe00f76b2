#include "backend/cpu/scatter.h"

#include "backend/cpu/pool.h"
#include "backend/cpu/traversal.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <teff/scatter.h>

enum {
  BLOCK = 1 << TEFF_BLOCK_BITS_,
  WHOLE_COPY_BYTES = 32 << 10,
  MERGING_RATIO = 2,
  SPARSE_RATIO = 16,
  PARALLEL_MERGE = 16,
  PARALLEL_MERGE_BYTES = 128 << 10
};

/* Past this and twice the target's size, private blocks cost more than atomics would. */
#define WIDE_BYTES ((size_t)64 << 20)

typedef enum { WHOLE_COPIES, BLOCKS, ATOMICS } method;

typedef struct target target;

/* One worker's part of one target. */
typedef struct {
  _Alignas(CACHE_LINE) target *shared;
  char *whole;
  bool is_in_use; /* the worker has set `whole` to the identity, in its own cache */
  void **blocks;  /* from the target's first block */
  size_t private_blocks;
} portion;

struct target {
  const teff_kernel_ *kernel;
  const launch_view *view;
  method how;
  footprint covered;
  teff_index first_block, block_count;
  atomic_uchar *touched; /* per block: 1 once it has an owner, 2 once it also has private copies */
  portion *portions;
};

struct scatter_plan {
  int workers, target_count;
  target targets[];
};

static size_t element_size(const target *to) { return to->view->role->size; }

static char *in_place(const target *to, teff_index block) {
  return to->view->data + block * BLOCK * (teff_index)element_size(to);
}

/* The first worker scatters in place, since the target's contents count. */
static bool has_whole_copy(const target *to, int worker) {
  return to->how == WHOLE_COPIES && (worker > 0 || is_result_array(to->view));
}

static method choose_method(const launch *work, const target *to, int workers) {
  if (is_result_array(to->view)) return WHOLE_COPIES;
  const teff_index elements = to->covered.high - to->covered.low;
  if (work->range.scatter == TEFF_SCATTER_ATOMIC) return ATOMICS;
  if ((size_t)elements * element_size(to) <= WHOLE_COPY_BYTES) return WHOLE_COPIES;
  /* Merging all the copies must take much less time than one thread's share of the launch. */
  if (elements < work->count / workers / workers / MERGING_RATIO) return WHOLE_COPIES;
  if (work->range.scatter == TEFF_SCATTER_PRIVATE) return BLOCKS;
  const bool wide = __atomic_load_n(&work->kernel->memo->flags, __ATOMIC_RELAXED) & MEMO_SCATTERS_WIDELY;
  return wide || work->count < elements / SPARSE_RATIO ? ATOMICS : BLOCKS;
}

static bool prepare_target(const launch *work, target *to, int workers) {
  to->covered = shape_footprint(to->view->box);
  to->how = choose_method(work, to, workers);
  if (to->how == ATOMICS) return true;
  to->first_block = to->covered.low >> TEFF_BLOCK_BITS_;
  to->block_count = ((to->covered.high - 1) >> TEFF_BLOCK_BITS_) - to->first_block + 1;
  if (!(to->portions = aligned_alloc(CACHE_LINE, (size_t)workers * sizeof(portion)))) return false;
  const size_t whole_bytes =
      round_up((size_t)(to->covered.high - to->covered.low) * element_size(to), TEFF_MAX_ALIGNMENT);
  bool made = to->how == WHOLE_COPIES || (to->touched = calloc((size_t)to->block_count, 1));
  for (int k = 0; k < workers; k++) {
    portion *own = &to->portions[k];
    *own = (portion){.shared = to};
    if (to->how == BLOCKS)
      made &= (own->blocks = calloc((size_t)to->block_count, sizeof(void *))) != NULL;
    else if (has_whole_copy(to, k))
      made &= (own->whole = aligned_alloc(TEFF_MAX_ALIGNMENT, whole_bytes)) != NULL;
  }
  return made;
}

static void free_plan(scatter_plan *plan) {
  for (target *to = plan->targets; to < plan->targets + plan->target_count; to++) {
    for (int k = 0; k < plan->workers && to->portions; k++) {
      free(to->portions[k].whole);
      free(to->portions[k].blocks);
    }
    free(to->portions);
    free(to->touched);
  }
  free(plan);
}

static void merge(const target *to, void *total, const void *part, teff_index count) {
  to->kernel->merge(to->view->place, total, part, count);
}

size_t result_array_bytes(const launch *work) {
  size_t bytes = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (is_result_array(view)) bytes += (size_t)view->box.extent[0] * view->role->size;
  return bytes;
}

void reset_result_arrays(const launch *work, char *arguments) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (is_result_array(view))
      work->kernel->merge(view->place, span_at(arguments, view->place)->data, NULL, view->box.extent[0]);
}

teff_status plan_scatter(const launch *work, int workers, scatter_plan **result) {
  *result = NULL;
  if (workers == 1 || !(work->kernel->traits & TEFF_SCATTERS_)) return TEFF_OK;
  scatter_plan *plan = calloc(1, sizeof *plan + (size_t)work->view_count * sizeof(target));
  if (!plan) return out_of_memory();
  plan->workers = workers;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if ((view->role->kind != TEFF_TARGET_ && !is_result_array(view)) || !view->data) continue;
    target *to = &plan->targets[plan->target_count++];
    *to = (target){.kernel = work->kernel, .view = view};
    if (!prepare_target(work, to, workers)) {
      free_plan(plan);
      return out_of_memory();
    }
  }
  *result = plan;
  return TEFF_OK;
}

int scatter_strategy(const launch *work, const scatter_plan *plan) {
  if (work->range.scatter == TEFF_SCATTER_ATOMIC) return TEFF_SCATTER_AUTO;
  int in_blocks = 0, whole = 0;
  for (int k = 0; plan && k < plan->target_count; k++) {
    in_blocks += plan->targets[k].how == BLOCKS;
    whole += plan->targets[k].how == WHOLE_COPIES;
  }
  if (!plan || whole == plan->target_count) return TEFF_SCATTER_PLAIN;
  return in_blocks == plan->target_count ? TEFF_SCATTER_PRIVATE : TEFF_SCATTER_AUTO;
}

void route_scatter(const launch *work, scatter_plan *plan, int worker, char *arguments) {
  const int alone = work->range.scatter == TEFF_SCATTER_ATOMIC ? TEFF_SCATTER_ATOMIC : TEFF_SCATTER_PLAIN;
  for (const teff_role_ *role = work->kernel->roles; role->name; role++)
    if (role->kind == TEFF_TARGET_) *route_at(arguments, role) = (teff_route_){.strategy_ = alone};
  for (int k = 0; plan && k < plan->target_count; k++) {
    const target *to = &plan->targets[k];
    if (to->how == ATOMICS) {
      route_at(arguments, to->view->role)->strategy_ = TEFF_SCATTER_ATOMIC;
    } else if (to->how == BLOCKS) {
      teff_route_ *route = route_at(arguments, to->view->role);
      route->strategy_ = TEFF_SCATTER_PRIVATE;
      route->state_ = &to->portions[worker];
      route->blocks_ = to->portions[worker].blocks - to->first_block;
    } else if (has_whole_copy(to, worker)) {
      portion *own = &to->portions[worker];
      if (!own->is_in_use) merge(to, own->whole, NULL, to->covered.high - to->covered.low);
      own->is_in_use = true;
      span_at(arguments, to->view->place)->data = own->whole - to->covered.low * (teff_index)element_size(to);
    }
  }
}

void *teff_claim_block_(void *state, teff_index block) {
  portion *own = state;
  const target *to = own->shared;
  const teff_index number = block - to->first_block;
  unsigned char untouched = 0;
  if (atomic_compare_exchange_strong(&to->touched[number], &untouched, 1))
    return own->blocks[number] = in_place(to, block);
  atomic_store_explicit(&to->touched[number], 2, memory_order_relaxed);
  void *copy = malloc(BLOCK * element_size(to));
  if (!copy) {
    set_failure("kernel %s ran out of memory while scattering into \"%s\"; use TEFF_SCATTER_ATOMIC",
                to->kernel->name, to->view->label);
    report_fatal();
  }
  merge(to, copy, NULL, BLOCK);
  own->private_blocks++;
  return own->blocks[number] = copy;
}

typedef struct {
  const target *to;
  int workers, parts;
} merging;

static void run_merging(void (*share)(void *job, int part, void *note), const target *to, int workers,
                        bool is_large) {
  merging all = {to, workers, pool_size()};
  if (is_large && pool_run(&(pool_task){.share = share, .job = &all}, true) == TEFF_OK) return;
  all.parts = 1;
  share(&all, 0, NULL);
}

static void merge_share(void *job, int part, void *note) {
  (void)note;
  const merging *all = job;
  const target *to = all->to;
  const partition blocks = partition_of(to->block_count, all->parts);
  for (teff_index number = part_start(&blocks, part); number < part_start(&blocks, part + 1); number++) {
    if (atomic_load_explicit(&to->touched[number], memory_order_relaxed) != 2) continue;
    char *total = in_place(to, to->first_block + number);
    for (int k = 0; k < all->workers; k++) {
      void *copy = to->portions[k].blocks[number];
      if (!copy || copy == total) continue;
      /* Elements beyond the view's footprint still hold the identity, so they are not touched. */
      merge(to, total, copy, BLOCK);
      free(copy);
    }
  }
}

static void merge_blocks(const target *to, int workers) {
  size_t copies = 0;
  for (int k = 0; k < workers; k++) copies += to->portions[k].private_blocks;
  if (copies > 2 * (size_t)to->block_count && copies * BLOCK * element_size(to) > WIDE_BYTES)
    __atomic_fetch_or(&to->kernel->memo->flags, MEMO_SCATTERS_WIDELY, __ATOMIC_RELAXED);
  run_merging(merge_share, to, workers, copies >= PARALLEL_MERGE);
}

/* Only a copy that was in use overwrites a result array, so a launch that never starts leaves it alone. */
static void merge_whole_share(void *job, int part, void *note) {
  (void)note;
  const merging *all = job;
  const target *to = all->to;
  const partition elements = partition_of(to->covered.high - to->covered.low, all->parts);
  const teff_index first = part_start(&elements, part), count = part_start(&elements, part + 1) - first;
  const teff_index size = (teff_index)element_size(to);
  char *total = to->view->data + (to->covered.low + first) * size;
  bool overwrites = is_result_array(to->view);
  for (const portion *own = to->portions; own < to->portions + all->workers; own++) {
    if (!own->is_in_use) continue;
    if (overwrites)
      memcpy(total, own->whole + first * size, (size_t)(count * size));
    else
      merge(to, total, own->whole + first * size, count);
    overwrites = false;
  }
}

static void merge_whole_copies(const target *to, int workers) {
  const size_t bytes = (size_t)(to->covered.high - to->covered.low) * element_size(to);
  run_merging(merge_whole_share, to, workers, (size_t)(workers - 1) * bytes >= PARALLEL_MERGE_BYTES);
}

void finish_scatter(scatter_plan *plan) {
  if (!plan) return;
  for (const target *to = plan->targets; to < plan->targets + plan->target_count; to++) {
    if (to->how == BLOCKS) merge_blocks(to, plan->workers);
    if (to->how == WHOLE_COPIES) merge_whole_copies(to, plan->workers);
  }
  free_plan(plan);
}
