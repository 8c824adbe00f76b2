/* The GPU back end: one layer over a vendor's table. */
#include "backend/gpu/call.h"
#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "backend/gpu/graph.h"
#include "backend/gpu/mailbox.h"
#include "backend/gpu/plans.h"
#include "backend/gpu/stream.h"
#include "backend/gpu/window.h"
#include "jit/compiler.h"
#include <stdlib.h>

/* On a large GPU, this much for each thread makes a gigabyte. */
enum { LARGE_LOCAL_BYTES = 4096 };

gpu_state gpu;
static bool found;

bool gpu_was_found(void) { return found; }

static void stop(void) {
  stop_compiler();
  forget_plans();
  forget_tiled_kernels();
  unload_all();
  close_mailboxes();
  stop_streams();
  gpu.vendor->stop();
}

static teff_status start(const gpu_vendor *vendor, const backend_settings *settings) {
  gpu.vendor = vendor;
  gpu.session++;
  gpu.needs_driver_wait = false;
  gpu.signaller = NULL;
  TRY(vendor->start(settings, &gpu.properties, &found));
  teff_status status = start_streams();
  if (status == TEFF_OK) status = open_mailboxes();
  if (status != TEFF_OK) stop();
  return status;
}

static size_t capacity(void) { return gpu.properties.memory; }

/* Where the host may not touch managed memory while an unrelated kernel runs, host memory stands in for it.
 */
static bool is_mapped(memory_kind kind) {
  return kind == MEMORY_PINNED || (kind == MEMORY_MANAGED && !gpu.properties.shares_managed_memory);
}

static void *allocate(memory_kind kind, size_t bytes) {
  void *memory;
  gpu.needs_driver_wait |= kind != MEMORY_DEVICE;
  if (is_mapped(kind)) return gpu.vendor->allocate_mapped(bytes, &memory) == 0 ? memory : NULL;
  /* Managed memory could be promised past the card's size, and then hang it. */
  if (bytes > gpu.properties.memory) return NULL;
  return gpu.vendor->allocate(kind == MEMORY_MANAGED, bytes, &memory) == 0 ? memory : NULL;
}

static void free_memory(memory_kind kind, void *memory, size_t bytes) {
  (void)bytes;
  (is_mapped(kind) ? gpu.vendor->free_mapped : gpu.vendor->free)(memory);
}

static void adopt(void *memory) { gpu.needs_driver_wait |= gpu.vendor->host_may_reach(memory); }

/* Spilled scratch and private copies can be large. */
static bool free_work_space(void) {
  bool any = false;
  for (backend_stream *stream = gpu.streams; stream; stream = stream->next) {
    device_buffer *spill = &stream->room.spill;
    if (!spill->memory || gpu.vendor->wait(stream->native) != 0) continue;
    gpu.vendor->free(spill->memory);
    *spill = (device_buffer){0};
    any = true;
  }
  return any;
}

static bool pin(void *memory, size_t bytes) { return gpu.vendor->pin(memory, bytes) == 0; }
static void unpin(void *memory) { gpu.vendor->unpin(memory); }
static bool reads_pageable_memory(void) { return gpu.properties.reads_pageable_memory; }

static teff_status queued(backend_stream *stream, int error, const char *doing) {
  const teff_status status = checked(error, doing);
  note_work(stream);
  return status;
}

static teff_status order(backend_stream *later, backend_stream *earlier) {
  return queued(later, gpu.vendor->order(later->native, earlier->native), "ordering two queues");
}

static teff_status zero(backend_stream *stream, void *memory, size_t bytes) {
  return queued(stream, gpu.vendor->zero(stream->native, memory, bytes), "zeroing device memory");
}

static teff_status move_bytes(backend_stream *stream, const transfer *move) {
  return queued(stream, gpu.vendor->transfer(stream->native, move), "a transfer between host and device");
}

static bool can_run(const teff_kernel_ *kernel) { return ready_image(kernel); }

static teff_status launch_kernel(backend_stream *stream, launch *work) {
  gpu_call call;
  TRY(prepare_launch(work, true, &stream->room, stream, &call));
  if (work->kernel->join) TRY(count_use(&stream->room, stream));
  /* A scan's total can arrive while other blocks are still in their final pass. */
  const uint64_t number = work->kernel->traits & TEFF_SCANS_ ? 0 : stream->issued + 1;
  if (work->total) work->receipt = take_mailbox((teff_gpu_head_ *)work->block, number);
  const teff_status status = launch_on(stream, &call, work->kernel->name);
  if (status != TEFF_OK && work->total) return_mailbox(work->receipt);
  if (status == TEFF_ERROR_MEMORY && call.function->local_bytes > LARGE_LOCAL_BYTES)
    return fail(
        status,
        "kernel %s: the GPU has no room for its %d bytes of local variables, which it sets aside for every "
        "thread that it can hold; make them smaller, or use a scratch role or a view",
        work->kernel->name, call.function->local_bytes);
  return status;
}

static teff_status collect(backend_stream *stream, launch *work) {
  const teff_status status = await_mailbox(work->receipt, stream, work->total, work->kernel->partial_size);
  return_mailbox(work->receipt);
  return status;
}

static teff_status start_cuda(const backend_settings *settings) { return start(&cuda_vendor, settings); }

const backend cuda_backend = {
    .name = "cuda",
    .separate_memory = true,
    .device = &gpu.properties.info,
    .start = start_cuda,
    .stop = stop,
    .capacity = capacity,
    .allocate = allocate,
    .free = free_memory,
    .adopt = adopt,
    .trim = free_work_space,
    .pin = pin,
    .unpin = unpin,
    .reads_pageable_memory = reads_pageable_memory,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .native_stream = expose_stream,
    .wait = wait_for_stream,
    .order = order,
    .require_driver_waits = require_driver_waits,
    .zero = zero,
    .transfer = move_bytes,
    .can_run = can_run,
    .unload = unload_variants,
    .launch = launch_kernel,
    .collect = collect,
    .find_obstacle = gpu_find_obstacle,
    .run_together = gpu_run_together,
    .build_graph = gpu_build_graph,
    .run_graph = gpu_run_graph,
    .free_graph = gpu_free_graph,
};
