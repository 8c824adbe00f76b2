#include "backend/cpu/scatter.h"

#include "backend/cpu/pool.h"
#include "backend/cpu/traversal.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <teff/scatter.h>

enum {
  BLOCK = 1 << TEFF_BLOCK_BITS_,
  WHOLE_COPY_BYTES = 32 << 10,
  MERGING_RATIO = 2,
  SPARSE_RATIO = 16,
  PARALLEL_MERGE = 16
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

static method choose_method(const launch *work, const target *to, int workers) {
  const teff_index elements = to->covered.high - to->covered.low;
  if (work->range.scatter == TEFF_SCATTER_ATOMIC) return ATOMICS;
  if ((size_t)elements * element_size(to) <= WHOLE_COPY_BYTES) return WHOLE_COPIES;
  /* One thread merges all the copies, which must take much less time than its share of the launch. */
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
      round_up((size_t)(to->covered.high - to->covered.low) * element_size(to), LINE_PAIR);
  bool made = to->how == WHOLE_COPIES || (to->touched = calloc((size_t)to->block_count, 1));
  for (int k = 0; k < workers; k++) {
    portion *own = &to->portions[k];
    *own = (portion){.shared = to};
    if (to->how == BLOCKS)
      made &= (own->blocks = calloc((size_t)to->block_count, sizeof(void *))) != NULL;
    else if (k > 0)
      made &= (own->whole = aligned_alloc(LINE_PAIR, whole_bytes)) != NULL;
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

teff_status plan_scatter(const launch *work, int workers, scatter_plan **result) {
  *result = NULL;
  if (workers == 1 || !(work->kernel->traits & TEFF_SCATTERS_)) return TEFF_OK;
  scatter_plan *plan = calloc(1, sizeof *plan + (size_t)work->view_count * sizeof(target));
  if (!plan) return out_of_memory();
  plan->workers = workers;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (view->role->kind != TEFF_TARGET_ || !view->data) continue;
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
    teff_route_ *route = route_at(arguments, to->view->role);
    if (to->how == ATOMICS) {
      route->strategy_ = TEFF_SCATTER_ATOMIC;
    } else if (to->how == BLOCKS) {
      route->strategy_ = TEFF_SCATTER_PRIVATE;
      route->state_ = &to->portions[worker];
      route->blocks_ = to->portions[worker].blocks - to->first_block;
    } else if (worker > 0) {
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
  merging all = {to, workers, pool_size()};
  if (copies >= PARALLEL_MERGE && pool_run(&(pool_task){.share = merge_share, .job = &all}, true) == TEFF_OK)
    return;
  all.parts = 1;
  merge_share(&all, 0, NULL);
}

void finish_scatter(scatter_plan *plan) {
  if (!plan) return;
  for (const target *to = plan->targets; to < plan->targets + plan->target_count; to++) {
    if (to->how == BLOCKS) merge_blocks(to, plan->workers);
    for (int k = 1; k < plan->workers && to->how == WHOLE_COPIES; k++)
      if (to->portions[k].is_in_use)
        merge(to, to->view->data + to->covered.low * (teff_index)element_size(to), to->portions[k].whole,
              to->covered.high - to->covered.low);
  }
  free_plan(plan);
}
