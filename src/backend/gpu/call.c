/* Turning a launch into a call of the driver: its grid, its shared memory and its work space. */
#include "backend/gpu/device.h"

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

static teff_status reserve(device_buffer *buffer, size_t bytes, backend_stream *stream,
                           const teff_kernel_ *kernel) {
  if (bytes <= buffer->bytes) return TEFF_OK;
  device_buffer larger = {NULL, round_up(bytes + bytes / 2, 64 << 10)};
  const teff_status status =
      checked(gpu.vendor->allocate(false, larger.bytes, &larger.memory), "allocating work space on the GPU");
  if (status == TEFF_ERROR_MEMORY) return fail(status, "kernel %s: %s", kernel->name, failure_message());
  TRY(status);
  int error = gpu.vendor->zero(stream->native, larger.memory, larger.bytes);
  /* The old buffer may be in use, and a graph may use the new one on another stream. */
  if (!error) error = gpu.vendor->wait(stream->native);
  void *unneeded = error ? larger.memory : buffer->memory;
  if (unneeded) gpu.vendor->free(unneeded);
  if (!error) *buffer = larger;
  return checked(error, "clearing work space on the GPU");
}

/* Starts the tickets afresh before they can come round to one that is still in a letter. */
teff_status count_use(workspace *room, backend_stream *stream) {
  if (!room->letters.memory || ++room->uses < INT32_MAX) return TEFF_OK;
  room->uses = 0;
  return checked(gpu.vendor->zero(stream->native, room->letters.memory, room->letters.bytes),
                 "clearing work space on the GPU");
}

void free_workspace(workspace *room) {
  if (room->letters.memory) gpu.vendor->free(room->letters.memory);
  if (room->spill.memory) gpu.vendor->free(room->spill.memory);
  *room = (workspace){0};
}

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
  } else if (kernel->traits & (TEFF_REDUCES_ | TEFF_SCATTERS_ | TEFF_TEAMS_)) {
    /* These kernels loop over tiles, so that what a block does once is done few times. */
    if (kernel->join) {
      most = reduction_blocks(work, call);
    } else if (blocks > (uint64_t)gpu.properties.processors &&
               ((call->mode & TEFF_GPU_SHARES_) || spills(work))) {
      TRY(resident_blocks(loaded, call, &most));
      /* The GPU evens out a few rounds of slow tiles better by itself. */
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

  /* A letter is twice a partial. A scan's upper levels add less than one for each block, and one for each
   * level. */
  const size_t letter_bytes = kernel->join ? 2 * kernel->partial_size : 0;
  if (kernel->join || counts)
    TRY(reserve(&room->letters, 16 + letter_bytes * (blocks + blocks / 16 + 16), stream, kernel));
  if (spills(work)) TRY(reserve(&room->spill, blocks * work->scratch_bytes, stream, kernel));
  head->workspace = room->letters.memory;
  head->spill = spills(work) ? room->spill.memory : NULL;
  return TEFF_OK;
}

void add_footprints(const launch *work, gpu_call *call) {
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!view->data) continue;
    address_range *range = view->access == TEFF_READ ? &call->reads : &call->writes;
    const footprint covered = shape_footprint(view->box);
    const uintptr_t low = (uintptr_t)view->data + (uintptr_t)(covered.low * view->role->size);
    range->low = range->high ? teff_min(range->low, low) : low;
    range->high = teff_max(range->high, (uintptr_t)view->data + (uintptr_t)(covered.high * view->role->size));
  }
}

void outline_call(launch *work, bool alone, gpu_call *call) {
  call->reads = call->writes = (address_range){0};
  add_footprints(work, call);
  const int traits = work->kernel->traits;
  call->threads = traits & TEFF_TEAMS_ ? team_threads(work) : TEFF_GPU_THREADS_;
  call->shared_bytes =
      (unsigned)(slot_bytes(work->kernel, call->threads) + (spills(work) ? 0 : work->scratch_bytes));
  call->mode = (unsigned)__builtin_ctz((unsigned)teff_max(work->range.lanes, 1));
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
  head->breadcrumb = stream->breadcrumb;
  call->loaded = loaded;
  call->function = &loaded->function;
  call->grid[1] = 1;
  call->block = work->block;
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
  } else {
    plan_tiles(work, call->mode, head);
  }
  return size_grid(work, loaded, room, stream, call);
}

teff_status prepare_launch(launch *work, bool alone, workspace *room, backend_stream *stream,
                           gpu_call *call) {
  const int variant = work->layout == TEFF_STRIDED_ || spills(work) ? TEFF_GPU_STRIDED_
                      : work->layout == TEFF_COLUMN_                ? TEFF_GPU_COLUMN_
                                                                    : TEFF_GPU_ROW_;
  loaded_function *loaded = NULL;
  outline_call(work, alone, call);
  if (should_merge(work)) call->mode |= TEFF_GPU_MERGED_;
  /* Only its compiled code shows whether a kernel is too heavy for groups. */
  static const gpu_function lightest = {.is_straight = true};
  if (!(work->kernel->traits & (TEFF_SCANS_ | TEFF_TEAMS_)) && should_repeat(work, call->mode, &lightest))
    TRY(load_variant(work->kernel, variant, call->mode | TEFF_GPU_GROUPS_, &loaded));
  if (loaded && should_repeat(work, call->mode, &loaded->function))
    call->mode |= TEFF_GPU_GROUPS_;
  else
    TRY(load_variant(work->kernel, variant, call->mode, &loaded));
  return prepare_call(work, loaded, room, stream, call);
}
