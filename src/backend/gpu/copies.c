#include "backend/gpu/copies.h"

#include "backend/gpu/device.h"
#include <math.h>
#include <teff/detail/abi/gpu_launch.h>
#include <teff/span.h>

/* A processor resets and joins about this many bytes of copies while one thread runs one iteration. */
enum { BYTES_PER_ITERATION = 2048 };

/* Copies with more bytes than this are spread over further blocks, since a block resets and joins its own. */
enum { BLOCK_BYTES = 64 << 10, PROCESSOR_BLOCKS = 4 };

/* With fewer threads in each block, shared memory would leave the processors idle. */
enum { FEWEST_SHARING_OWNERS = 64 };

/* Unless a single copy is larger, the copies take at most this part of the device's memory. */
enum { MEMORY_PARTS = 64 };

static teff_copies_ *copies_of(const launch *work, const launch_view *view) {
  return (teff_copies_ *)(work->arguments + view->place + sizeof(void *));
}

/* An odd number of elements puts the same element of neighbouring copies in different banks of memory. */
static size_t copy_bytes(const launch_view *view) {
  return (size_t)(view->box.extent[0] | 1) * view->role->size;
}

copy_plan plan_copies(const launch *work) {
  size_t bytes = 0, widest = 0;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!is_result_array(view)) continue;
    bytes += copy_bytes(view);
    widest = teff_max(widest, (size_t)view->role->size);
  }
  bytes = teff_max(bytes, 1U);
  const size_t processors = (size_t)gpu.properties.processors;
  /* More copies shorten each thread's run of iterations, but take longer to reset and join. The two times are
   * equal at this number, where their sum is least. */
  const double balanced =
      sqrt((double)work->count * (double)(processors * BYTES_PER_ITERATION) / (double)bytes);
  const size_t affordable = teff_min((size_t)work->count, gpu.properties.memory / MEMORY_PARTS / bytes);
  const size_t copies = teff_max(teff_min((size_t)balanced, affordable), 1U);

  /* The other half of shared memory is for partial results and scatter targets. */
  const size_t fitting = widest <= SCRATCH_ALIGNMENT ? gpu.properties.shared_memory / 2 / bytes : 0;
  const bool shares = fitting >= FEWEST_SHARING_OWNERS;
  const size_t most_owners = shares ? teff_min(fitting, (size_t)TEFF_GPU_THREADS_) : TEFF_GPU_THREADS_;
  const size_t wanted_blocks =
      teff_max((copies + most_owners - 1) / most_owners, copies * bytes / BLOCK_BYTES);
  const size_t most_blocks = teff_min(copies, processors * PROCESSOR_BLOCKS);
  const size_t blocks = teff_max(teff_min(wanted_blocks, most_blocks), 1U);
  return (copy_plan){(unsigned)blocks, (unsigned)teff_min(copies / blocks, most_owners), shares};
}

void lay_out_copies(launch *work, gpu_call *call) {
  const copy_plan plan = plan_copies(work);
  const unsigned flag_offset = call->shared_bytes;
  call->shared_bytes += SCRATCH_ALIGNMENT;
  if (plan.is_in_shared_memory) call->mode |= TEFF_GPU_SHARES_;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!is_result_array(view)) continue;
    const size_t bytes = copy_bytes(view), all_bytes = plan.owners * bytes;
    *copies_of(work, view) =
        (teff_copies_){.length_ = view->box.extent[0],
                       .stride_ = bytes,
                       .block_stride_ = plan.is_in_shared_memory ? bytes : all_bytes,
                       .owners_ = plan.owners,
                       .shared_offset_ = plan.is_in_shared_memory ? call->shared_bytes : 0,
                       .flag_offset_ = flag_offset};
    if (plan.is_in_shared_memory) call->shared_bytes += (unsigned)round_up(all_bytes, SCRATCH_ALIGNMENT);
  }
}

static size_t device_bytes(const teff_copies_ *copies, unsigned blocks) {
  return round_up(blocks * copies->block_stride_, TEFF_MAX_ALIGNMENT);
}

teff_status place_copies(launch *work, unsigned blocks, workspace *room, backend_stream *stream) {
  const launch_view *end = work->views + work->view_count;
  size_t bytes = 0, counters = 0;
  for (const launch_view *view = work->views; view < end; view++) {
    if (!is_result_array(view)) continue;
    bytes += device_bytes(copies_of(work, view), blocks);
    counters += blocks;
  }
  TRY(reserve(&room->spill, bytes, stream, work->kernel));
  TRY(reserve(&room->arrivals, counters * sizeof(uint32_t), stream, work->kernel));
  char *results = room->spill.memory;
  uint32_t *arrivals = room->arrivals.memory;
  for (const launch_view *view = work->views; view < end; view++) {
    if (!is_result_array(view)) continue;
    teff_copies_ *copies = copies_of(work, view);
    copies->results_ = results;
    copies->arrivals_ = arrivals;
    results += device_bytes(copies, blocks);
    arrivals += blocks;
  }
  return TEFF_OK;
}
