/* Streams, and waiting for them. */
#ifndef BACKEND_GPU_STREAM_H
#define BACKEND_GPU_STREAM_H

#include "backend/gpu/code.h"
#include "backend/gpu/workspace.h"

/* Host memory that a kernel writes. The host's polling delays further writes to the same cache line. */
typedef struct {
  _Alignas(8 * TEFF_GPU_SIGNAL_STEP_) uint64_t value;
} signal_word;

/* A wait reads and writes the atomic members without the core's lock. So that it can name a fault, a record
 * is reused but not freed until the back end stops. */
struct backend_stream {
  void *native;
  bool open, borrowed;
  atomic_bool exposed;  /* the user may have put work on it */
  uint32_t *breadcrumb; /* host memory: the id of the kernel that started last. Very many streams share one */
  signal_word *signals; /* one for each block; NULL in all but the first streams */
  workspace room;
  _Atomic uint64_t issued, finished; /* counts of work */
  _Atomic uint64_t settled;          /* the work whose writes are known to be done */
  address_range writes;              /* of the last work */
  _Atomic uint64_t signalled;        /* the last work that signals, times 64, plus its blocks */
  _Atomic(loaded_function *) last;   /* the last work, if it is a kernel that no wait has followed */

  /* Which kernels may be to blame for a fault: see faults.c. */
  uint32_t only_kernel;
  _Atomic uint32_t delivered;
  _Atomic uint64_t graphs;
  _Atomic(const uint32_t *) borrowed_breadcrumb;

  backend_stream *next;
};

teff_status start_streams(void);
void stop_streams(void);
teff_status open_stream(void *const *native, backend_stream **result);
void close_stream(backend_stream *stream);
void *expose_stream(backend_stream *stream);
teff_status wait_for_stream(backend_stream *stream);
teff_status require_driver_waits(void);

/* Everything that is put on a stream goes through one of the first two, or is followed by the third. */
teff_status launch_on(backend_stream *stream, const gpu_call *call, const char *doing);
teff_status run_graph_on(backend_stream *stream, void *graph);
void note_work(backend_stream *stream);

/* For a deferred launch, whose call can no longer report a failure. Evaluates `attempt` once more if that was
 * refused, after the work that may have held the driver's resources. */
#define WITH_SECOND_TRY(stream, attempt)                      \
  __extension__({                                             \
    teff_status outcome = (attempt);                          \
    if (outcome != TEFF_OK && outcome != TEFF_ERROR_KERNEL && \
        (outcome = wait_for_stream(stream)) == TEFF_OK)       \
      outcome = (attempt);                                    \
    outcome;                                                  \
  })

teff_status launch_deferred(backend_stream *stream, const gpu_call *call);

/* Spins until a kernel has written to host memory, or has failed. */
teff_status await_device(backend_stream *stream, bool (*arrived)(const void *context), const void *context);

/* `delivered` is the id of the last kernel, if only its result has shown that it has finished, or else 0. */
void note_finished(backend_stream *stream, uint64_t issued, uint32_t delivered);

/* An empty kernel, which signals the end of the one before it. */
const teff_kernel_ *signalling_kernel(void);

#endif
