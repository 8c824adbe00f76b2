/* Streams, and waiting for them.
 *
 * The driver takes about two microseconds longer to notice that a kernel has ended than the kernel takes to
 * say so in host memory. So a small kernel that the host waited for last time signals its own end. A large
 * one is followed by an empty one that does, if the GPU has programmatic dependent launch. */
#include "backend/gpu/stream.h"

#include "backend/gpu/device.h"
#include "backend/gpu/faults.h"
#include "base/spin.h"
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
  POLL_MICROSECONDS = 100,
  BLOCK_COUNTS = TEFF_GPU_SIGNALS_MOST_ + 1,
  OWN_BREADCRUMBS = 255,
  SIGNALLING_STREAMS = 16
};

static struct {
  signal_word signals[SIGNALLING_STREAMS][TEFF_GPU_SIGNALS_MOST_];
  struct {
    _Alignas(64) uint32_t id;
  } breadcrumbs[OWN_BREADCRUMBS + 1];
} *all_words;
static int stream_count;

teff_status start_streams(void) {
  void *memory;
  TRY(checked(gpu.vendor->allocate_mapped(sizeof *all_words, &memory), "starting the GPU"));
  all_words = memset(memory, 0, sizeof *all_words);
  return TEFF_OK;
}

void stop_streams(void) {
  for (backend_stream *stream; (stream = gpu.streams); free(stream)) gpu.streams = stream->next;
  if (all_words) gpu.vendor->free_mapped(all_words);
  all_words = NULL;
  stream_count = 0;
}

static backend_stream *take_record(void) {
  backend_stream *stream = gpu.streams;
  while (stream && stream->open) stream = stream->next;
  if (stream || !(stream = calloc(1, sizeof *stream))) return stream;
  stream->signals = stream_count < SIGNALLING_STREAMS ? all_words->signals[stream_count] : NULL;
  stream->breadcrumb =
      &all_words->breadcrumbs[stream_count < OWN_BREADCRUMBS ? stream_count++ : OWN_BREADCRUMBS].id;
  stream->next = gpu.streams;
  return gpu.streams = stream;
}

teff_status open_stream(void *const *native, backend_stream **result) {
  if (native && gpu.vendor->is_per_thread(*native))
    return fail(TEFF_ERROR_ARGUMENT,
                "teff_queue_wrap: the per-thread default stream is another stream on each "
                "thread, but any thread may wait for a queue; create a stream, and wrap that");
  backend_stream *stream = take_record();
  if (!stream) return out_of_memory();
  if (native)
    stream->native = *native;
  else
    TRY(checked(gpu.vendor->create_stream(&stream->native), "creating a stream"));
  stream->exposed = stream->borrowed = native != NULL;
  stream->open = true;
  *result = stream;
  return TEFF_OK;
}

/* Has the driver wait for the work that may so far be known to have ended only by its own signal. */
static int confirm_signals(backend_stream *stream) {
  return atomic_exchange_explicit(&stream->signalled, 0, memory_order_relaxed)
             ? gpu.vendor->wait(stream->native)
             : 0;
}

teff_status require_driver_waits(void) {
  gpu.needs_driver_wait = true;
  for (backend_stream *stream = gpu.streams; stream; stream = stream->next)
    TRY(checked(confirm_signals(stream), "waiting for the GPU"));
  return TEFF_OK;
}

void close_stream(backend_stream *stream) {
  /* Nothing can wait for the stream later. A fault stays in the driver, whose next call reports it. */
  (void)confirm_signals(stream);
  free_workspace(&stream->room);
  if (!stream->borrowed) gpu.vendor->destroy_stream(stream->native);
  note_finished(stream, stream->issued, 0);
  stream->exposed = stream->open = false;
}

void *expose_stream(backend_stream *stream) {
  stream->exposed = true;
  note_work(stream);
  return stream->native;
}

/* Work is counted once the driver has it, so that a wait covers all that it saw counted. */
static void count_work(backend_stream *stream, const gpu_call *call) {
  stream->writes = call ? call->writes : (address_range){0, UINTPTR_MAX};
  /* A kernel that is followed by more work was not waited for. */
  loaded_function *last = atomic_load_explicit(&stream->last, memory_order_relaxed);
  if (last) atomic_store_explicit(&last->awaited, false, memory_order_relaxed);
  atomic_store_explicit(&stream->last, call ? call->loaded : NULL, memory_order_relaxed);
  atomic_store_explicit(&stream->issued, stream->issued + 1, memory_order_release);
}

void note_work(backend_stream *stream) {
  trace_other_work(stream);
  count_work(stream, NULL);
}

/* Only the driver's own wait covers the user's work on the stream, flushes printf, and makes a kernel's
 * writes visible to the host's own loads and to a network card. */
static bool should_signal(const backend_stream *stream, const gpu_call *call) {
  return call->loaded->awaited && stream->last != call->loaded && stream->signals && !stream->exposed &&
         !gpu.needs_driver_wait;
}

/* With programmatic dependent launch, a kernel starts before the one ahead of it has ended, and then waits
 * for it. But it loads what it only reads through a cache that assumes that nothing writes there while it
 * lives. */
static bool may_overlap_previous(const backend_stream *stream, const gpu_call *call) {
  return gpu.properties.has_dependent_launch && !call->loaded->is_ready_code && !stream->exposed &&
         (atomic_load_explicit(&stream->settled, memory_order_relaxed) == stream->issued ||
          call->reads.high <= stream->writes.low || stream->writes.high <= call->reads.low);
}

/* If this fails, the driver's wait serves. */
static bool launch_signaller(backend_stream *stream, uint64_t value) {
  const teff_kernel_ *empty = signalling_kernel();
  if (!gpu.signaller) (void)load_specialized(empty, TEFF_ROW_, TEFF_GPU_SIGNALS_, &gpu.signaller);
  if (!gpu.signaller) return false;
  teff_gpu_head_ *head = memset(STACK_BYTES(empty->block_size), 0, empty->block_size);
  head->signal = &stream->signals->value;
  head->signal_value = value;
  const gpu_call call = {.function = &gpu.signaller->function, .grid = {1, 1}, .threads = 1, .block = head};
  return gpu.vendor->launch(stream->native, &call, true) == 0;
}

teff_status launch_on(backend_stream *stream, const gpu_call *call, const char *doing) {
  teff_gpu_head_ *head = call->block;
  trace_kernel(stream, call->loaded->id, head);
  const bool signals = should_signal(stream, call) && !head->mailbox;
  unsigned words = signals ? call->signal_words : 0;
  head->signal = words ? &stream->signals->value : NULL;
  head->signal_value = stream->issued + 1;
  TRY(checked(gpu.vendor->launch(stream->native, call, may_overlap_previous(stream, call)), doing));
  if (signals && !words && gpu.properties.has_dependent_launch)
    words = launch_signaller(stream, head->signal_value);
  if (words)
    atomic_store_explicit(&stream->signalled, head->signal_value * BLOCK_COUNTS + words,
                          memory_order_release);
  count_work(stream, call);
  return TEFF_OK;
}

teff_status launch_deferred(backend_stream *stream, const gpu_call *call) {
  return WITH_SECOND_TRY(stream, launch_on(stream, call, "starting a kernel"));
}

teff_status run_graph_on(backend_stream *stream, void *graph) {
  TRY(checked(gpu.vendor->run_graph(stream->native, graph), "running a graph"));
  count_work(stream, NULL);
  return TEFF_OK;
}

teff_status await_device(backend_stream *stream, bool (*arrived)(const void *context), const void *context) {
  for (uint64_t polled = ticks(); !arrived(context);) {
    if (microseconds_since(polled) < POLL_MICROSECONDS) continue;
    /* A kernel that has faulted will never write. */
    bool idle;
    TRY(checked(gpu.vendor->poll(stream->native, &idle), "waiting for a kernel"));
    if (idle && !arrived(context)) return fail(TEFF_ERROR_KERNEL, "a GPU kernel ended without its result");
    sched_yield();
    polled = ticks();
  }
  return TEFF_OK;
}

typedef struct {
  const signal_word *signals;
  uint64_t value, blocks;
} awaited_signal;

static bool has_signalled(const void *context) {
  const awaited_signal *wanted = context;
  bool all = true;
  for (uint64_t block = 0; block < wanted->blocks; block++)
    all &= __atomic_load_n(&wanted->signals[block].value, __ATOMIC_ACQUIRE) >= wanted->value;
  return all;
}

void note_finished(backend_stream *stream, uint64_t issued, uint32_t delivered) {
  atomic_store_explicit(&stream->delivered, delivered, memory_order_relaxed);
  atomic_store_explicit(&stream->finished, issued, memory_order_relaxed);
}

teff_status wait_for_stream(backend_stream *stream) {
  const uint64_t issued = atomic_load_explicit(&stream->issued, memory_order_acquire);
  loaded_function *last = atomic_exchange_explicit(&stream->last, NULL, memory_order_relaxed);
  if (last) atomic_store_explicit(&last->awaited, true, memory_order_relaxed);
  const uint64_t signalled = atomic_load_explicit(&stream->signalled, memory_order_acquire);
  if (issued > 0 && signalled / BLOCK_COUNTS == issued)
    TRY(await_device(stream, has_signalled,
                     &(awaited_signal){stream->signals, issued, signalled % BLOCK_COUNTS}));
  else
    TRY(checked(gpu.vendor->wait(stream->native), "waiting for the GPU"));
  note_finished(stream, issued, 0);
  atomic_store_explicit(&stream->settled, issued, memory_order_relaxed);
  return TEFF_OK;
}
