#include "backend/gpu/call.h"

#include "backend/gpu/copies.h"
#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "backend/gpu/stream.h"
#include <string.h>
#include <teff/span.h>

enum { TEAM_THREADS = 128, MOST_ROWS = 65535, SHARED_TARGET_BYTES = 16 << 10 };

/* A kernel's own signal saves less than it costs past this many iterations, or blocks for each processor. */
enum { MOST_SIGNALLING_ITERATIONS = 1 << 20, COUNTED_BLOCKS = 4 };

enum { FEW_ROUNDS = 4 };

/* The most that any processor runs at once. */
enum { PROCESSOR_THREADS = 2048, PROCESSOR_BLOCKS = 32 };

/* Spilled scratch is cut to this, by running fewer teams at once. */
#define SPILL_BYTES ((size_t)1 << 30)

static teff_status resident_blocks(loaded_function *loaded, const gpu_call *call, uint64_t *blocks) {
  if (loaded->resident_for[0] != call->threads || loaded->resident_for[1] != call->shared_bytes) {
    TRY(checked(
        gpu.vendor->resident_blocks(&loaded->function, call->threads, call->shared_bytes, &loaded->resident),
        "sizing a launch"));
    loaded->resident_for[0] = call->threads;
    loaded->resident_for[1] = call->shared_bytes;
  }
  *blocks = (uint64_t)teff_max(loaded->resident, 1) * (uint64_t)gpu.properties.processors;
  return TEFF_OK;
}

/* The start of shared memory, where warps exchange partial results and collectives' values. */
static size_t slot_bytes(const teff_kernel_ *kernel, unsigned threads) {
  const size_t warps = (size_t)divide_up(threads, gpu.properties.warp_width);
  size_t bytes = kernel->traits & TEFF_TEAMS_ ? warps * TEFF_MAX_COLLECTIVE_ : 0;
  if (kernel->join)
    bytes =
        teff_max(bytes, (kernel->traits & TEFF_SCANS_ ? TEFF_GPU_SCAN_SLOTS_ : warps) * kernel->partial_size);
  return round_up(bytes, SCRATCH_ALIGNMENT);
}

static unsigned team_threads(const launch *work) {
  const int lanes = teff_max(work->range.lanes, 1);
  return (unsigned)(work->range.team_size ? work->range.team_size * lanes : TEAM_THREADS);
}

static bool spills(const launch *work) {
  return work->scratch_bytes &&
         slot_bytes(work->kernel, team_threads(work)) + work->scratch_bytes > gpu.properties.shared_memory;
}

/* Gives small targets a copy in shared memory, and says whether any got one. */
static bool route_targets(launch *work, gpu_call *call) {
  const teff_scatter_strategy asked = work->range.scatter;
  bool any = false;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (view->role->kind != TEFF_TARGET_) continue;
    teff_route_ *route = route_at(work->arguments, view->role);
    *route = (teff_route_){.strategy_ = TEFF_SCATTER_ATOMIC};
    if (!view->data || asked == TEFF_SCATTER_ATOMIC || view->role->size > 8 ||
        (work->kernel->traits & TEFF_SCANS_))
      continue;
    const footprint covered = shape_footprint(view->box);
    const teff_index count = covered.high - covered.low;
    const size_t bytes = round_up((size_t)count * view->role->size, SCRATCH_ALIGNMENT);
    if (call->shared_bytes + bytes > gpu.properties.shared_memory) continue;
    /* Each block clears and flushes its copy, which must be little beside its own iterations. */
    if (asked == TEFF_SCATTER_AUTO &&
        (bytes > SHARED_TARGET_BYTES || work->count < count * gpu.properties.processors))
      continue;
    *route = (teff_route_){
        0, TEFF_SCATTER_PRIVATE, NULL, (void *)(uintptr_t)call->shared_bytes, covered.low, count};
    call->shared_bytes += (unsigned)bytes;
    any = true;
  }
  return any;
}

/* A reduction's order follows its blocks, so their number must not follow the driver's use of registers. They
 * are fastest in a single round. Half of a processor's threads fit in one with up to 64 registers each. */
static uint64_t reduction_blocks(const launch *work, const gpu_call *call) {
  const bool fills = is_light(work, call->function) || (work->kernel->traits & TEFF_TEAMS_);
  const unsigned threads = fills ? PROCESSOR_THREADS : PROCESSOR_THREADS / 2;
  return teff_min(threads / call->threads, (unsigned)PROCESSOR_BLOCKS) * (uint64_t)gpu.properties.processors;
}

static teff_status size_grid(launch *work, loaded_function *loaded, workspace *room, backend_stream *stream,
                             gpu_call *call) {
  const teff_kernel_ *kernel = work->kernel;
  teff_gpu_head_ *head = (teff_gpu_head_ *)work->block;
  uint64_t blocks = head->tiles, most = INT32_MAX;
  if (kernel->traits & TEFF_SCANS_) {
    blocks = (uint64_t)divide_up(work->count,
                                 (teff_index)TEFF_GPU_THREADS_ * TEFF_GPU_SCAN_ITEMS_(kernel->partial_size));
  } else if (kernel->traits & TEFF_REDUCES_ARRAYS_) {
    const copy_plan plan = plan_copies(work);
    TRY(place_copies(work, plan.blocks, room, stream));
    blocks = plan.blocks;
    head->owners = (uint16_t)plan.owners;
  } else if (kernel->traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) {
    /* These kernels loop over tiles, so that what a block does once is done few times. But the GPU evens out
     * a few rounds of slow tiles better by itself. */
    if (kernel->join) {
      most = reduction_blocks(work, call);
      if (!spills(work) && !kernel->gpu->is_straight && blocks <= FEW_ROUNDS * most) most = blocks;
    } else if (blocks > (uint64_t)gpu.properties.processors &&
               ((call->mode & TEFF_GPU_SHARES_) || spills(work))) {
      TRY(resident_blocks(loaded, call, &most));
      if (!spills(work) && !is_light(work, call->function) && blocks <= FEW_ROUNDS * most) most = blocks;
    }
    if (spills(work)) most = teff_min(most, teff_max(SPILL_BYTES / work->scratch_bytes, 1u));
    blocks = teff_max(teff_min(blocks, most), 1u);
  } else if (blocks > most) {
    call->grid[1] = (unsigned)teff_min(divide_up((teff_index)blocks, (teff_index)most), MOST_ROWS);
    blocks = (uint64_t)divide_up((teff_index)blocks, call->grid[1]);
  }
  if (blocks > INT32_MAX)
    return fail(TEFF_ERROR_ARGUMENT, "kernel %s: the range is too large for one GPU launch; split it",
                kernel->name);
  call->grid[0] = (unsigned)blocks;
  const bool signals =
      (call->mode & TEFF_GPU_SIGNALS_) && blocks <= (uint64_t)gpu.properties.processors * COUNTED_BLOCKS;
  const bool counts = signals && blocks > TEFF_GPU_SIGNALS_MOST_;
  call->signal_words = counts ? 1 : signals ? (unsigned)blocks : 0;

  /* Each block publishes a partial, which its tickets make twice as large. The upper levels of a scan's tree
   * add less than a sixteenth as many, and one for each level. Two counters come first. */
  const size_t published_bytes = kernel->join ? 2 * kernel->partial_size : 0;
  if (kernel->join || counts)
    TRY(reserve(&room->partials, 16 + published_bytes * (blocks + blocks / 16 + 16), stream, kernel));
  if (spills(work)) TRY(reserve(&room->spill, blocks * work->scratch_bytes, stream, kernel));
  head->workspace = room->partials.memory;
  head->spill = spills(work) ? room->spill.memory : NULL;
  return TEFF_OK;
}

void add_footprints(const launch *work, gpu_call *call) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!view->data) continue;
    address_range *range = view->access == TEFF_READ ? &call->reads : &call->writes;
    const footprint covered = shape_footprint(view->box);
    widen_range(range, (uintptr_t)view->data + (uintptr_t)(covered.low * view->role->size),
                (uintptr_t)view->data + (uintptr_t)(covered.high * view->role->size));
  }
}

void outline_call(launch *work, bool alone, gpu_call *call) {
  call->reads = call->writes = (address_range){0};
  add_footprints(work, call);
  if (reach_of(work->kernel)) call->reads = call->writes = (address_range){0, UINTPTR_MAX};
  const int traits = work->kernel->traits;
  call->threads = traits & TEFF_TEAMS_ ? team_threads(work) : TEFF_GPU_THREADS_;
  call->shared_bytes =
      (unsigned)(slot_bytes(work->kernel, call->threads) + (spills(work) ? 0 : work->scratch_bytes));
  call->mode = (unsigned)__builtin_ctz((unsigned)teff_max(work->range.lanes, 1));
  if (traits & TEFF_REDUCES_ARRAYS_) lay_out_copies(work, call);
  if ((traits & TEFF_SCATTERS_) && route_targets(work, call)) call->mode |= TEFF_GPU_SHARES_;
  if (alone && !(traits & TEFF_SCANS_) && !work->total && work->count <= MOST_SIGNALLING_ITERATIONS)
    call->mode |= TEFF_GPU_SIGNALS_;
  if (is_huge(work)) call->mode |= TEFF_GPU_HUGE_;
}

teff_status prepare_call(launch *work, loaded_function *loaded, workspace *room, backend_stream *stream,
                         gpu_call *call) {
  const teff_kernel_ *kernel = work->kernel;
  teff_gpu_head_ *head = memset(work->block, 0, sizeof *head);
  head->id = loaded->id;
  head->mode = (uint16_t)call->mode;
  head->breadcrumb = stream->breadcrumb;
  call->loaded = loaded;
  call->function = &loaded->function;
  call->grid[1] = 1;
  call->block = work->block;
  call->block_size = kernel->block_size;
  if (call->threads > (unsigned)loaded->function.most_threads ||
      call->shared_bytes > gpu.properties.shared_memory)
    return fail(
        TEFF_ERROR_ARGUMENT,
        "kernel %s: %u threads and lanes in a team need more registers or shared memory than this GPU "
        "has; lower the team size",
        kernel->name, call->threads);
  if (kernel->traits & TEFF_TEAMS_) {
    plan_league(work, head);
    head->scratch_offset = (uint32_t)slot_bytes(kernel, call->threads);
    head->scratch_bytes = work->scratch_bytes;
  } else if (kernel->traits & TEFF_REDUCES_ARRAYS_) {
    plan_league(work, head);
  } else {
    plan_tiles(work, head);
  }
  return size_grid(work, loaded, room, stream, call);
}

/* Keeps what fixes a reduction's order, and drops what only specialized code can do. */
static unsigned mode_for_ready_code(int traits, unsigned mode) {
  const unsigned kept = TEFF_GPU_LANE_BITS_ | TEFF_GPU_SHARES_ |
                        (traits & TEFF_REDUCES_ ? TEFF_GPU_GROUPS_ | TEFF_GPU_MERGED_ : 0);
  return (mode & kept) | TEFF_GPU_HUGE_;
}

teff_status prepare_launch(launch *work, bool alone, workspace *room, backend_stream *stream,
                           gpu_call *call) {
  const teff_kernel_ *kernel = work->kernel;
  const int layout = spills(work) ? TEFF_STRIDED_ : work->layout;
  loaded_function *loaded;
  outline_call(work, alone, call);
  call->mode |= should_spread(work) ? TEFF_GPU_SPREAD_ : tiling_mode(work);
  TRY(load_specialized(kernel, layout, call->mode, &loaded));
  /* Only its compiled code shows whether a scatter is too heavy for groups. */
  if (loaded && (kernel->traits & TEFF_SCATTERS_) && (call->mode & TEFF_GPU_GROUPS_) &&
      !should_repeat(work, call->mode, &loaded->function)) {
    call->mode &= ~(unsigned)TEFF_GPU_GROUPS_;
    TRY(load_specialized(kernel, layout, call->mode, &loaded));
  }
  if (!loaded) {
    call->mode = mode_for_ready_code(kernel->traits, call->mode);
    TRY(load_ready(kernel, call->threads, &loaded));
  }
  if (call->mode & TEFF_GPU_SPREAD_) call->threads = threads_in_block(work, call->mode);
  return prepare_call(work, loaded, room, stream, call);
}
