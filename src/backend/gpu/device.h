/* The state of the GPU layer, shared by its files. */
#ifndef GPU_DEVICE_H
#define GPU_DEVICE_H

#include "backend/gpu/vendor.h"
#include <stdatomic.h>

typedef struct {
  void *memory;
  size_t bytes;
} device_buffer;

/* The device memory that a sequence of launches needs for itself. */
typedef struct {
  device_buffer letters, spill;
  uint32_t uses;
} workspace;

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

typedef struct {
  const gpu_vendor *vendor;
  gpu_properties properties;
  bool needs_driver_wait; /* once a kernel prints, or the host or MPI can reach what it writes */
  _Atomic(backend_stream *) streams;
  loaded_function *signaller; /* signals the end of the kernel before it; NULL until it is needed */
  uint64_t session;           /* tells a kernel's memo whether what it loaded is still there */
} gpu_state;

extern gpu_state gpu;

/* Turns a driver's code into a status. A fault is blamed on the kernels that were running. */
teff_status checked(int error, const char *doing);

/* Each is called before its work is counted. A graph's kernels sign in at the stream that it was built on,
 * its `home`. They have `mark` among their `graphs`, and `in_turn` says that they run one after another. */
void trace_other_work(backend_stream *stream);
void trace_kernel(backend_stream *stream, uint32_t id, teff_gpu_head_ *head);
void trace_graph(backend_stream *stream, backend_stream *home, uint64_t mark, bool in_turn);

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

/* Spins until a kernel has written to host memory, or has failed. */
teff_status await_device(backend_stream *stream, bool (*arrived)(const void *context), const void *context);

/* `delivered` is the id of the last kernel, if only its result has shown that it has finished, or else 0. */
void note_finished(backend_stream *stream, uint64_t issued, uint32_t delivered);

/* Where a reduction's result reaches the host with no wait for the stream. */
typedef struct mailbox mailbox;
teff_status open_mailboxes(void);
void close_mailboxes(void);
mailbox *take_mailbox(teff_gpu_head_ *head, uint64_t work);
void return_mailbox(mailbox *box);
teff_status await_mailbox(mailbox *box, backend_stream *stream, void *total, size_t bytes);

struct loaded_function {
  gpu_function function;
  atomic_bool awaited; /* the host waited right after its last launch */
  uint32_t id;
  _Atomic uint64_t graphs;  /* the marks of those that it is in */
  unsigned resident_for[2]; /* the threads and shared bytes that `resident` was found for */
  int resident;
};

/* Images are loaded at their first use, and stay until the back end stops. */
teff_status load_variant(const teff_kernel_ *kernel, int variant, unsigned mode, loaded_function **loaded);
teff_status load_fused(const char *image, const char *entry, const char *name, unsigned mode,
                       loaded_function **loaded);
void unload_variants(teff_memo_ *memo);
void unload_all(void);

/* These need no lock. The second visits the kernels that have any of the marks. */
const char *name_of_id(uint32_t id);
void each_in_graphs(uint64_t marks, void (*visit)(uint32_t id, void *context), void *context);

/* The first half of preparing a call: its threads, its shared memory, and the mode to load its image in.
 * `alone` says that it is not part of a native graph. */
void outline_call(launch *work, bool alone, gpu_call *call);

/* Fills the launch's head and the rest of `call`, making room in `room`. `stream` is the one that has been
 * using that. */
teff_status prepare_call(launch *work, loaded_function *loaded, workspace *room, backend_stream *stream,
                         gpu_call *call);
teff_status prepare_launch(launch *work, bool alone, workspace *room, backend_stream *stream, gpu_call *call);

/* Widens the call's `reads` and `writes` to cover a launch's views. */
void add_footprints(const launch *work, gpu_call *call);

teff_status count_use(workspace *room, backend_stream *stream);
void free_workspace(workspace *room);

bool is_huge(const launch *work);

/* Whether a launch's threads are taken to need few registers. */
bool is_light(const launch *work, const gpu_function *function);

/* Whether a launch that is not a chain should have the merged mode. */
bool should_merge(const launch *work);

/* Whether threads should run groups of iterations, if `function` is the code for that. */
bool should_repeat(const launch *work, unsigned mode, const gpu_function *function);

/* Lays tiles over the range of a kernel with no teams. */
void plan_tiles(const launch *work, unsigned mode, teff_gpu_head_ *head);
void plan_league(const launch *work, teff_gpu_head_ *head);

/* The kernel with no body whose loop runs a chain that has no reduction to run it. */
const teff_kernel_ *chain_end(int rank);

teff_status gpu_build_graph(backend_stream *stream, graph_plan *plan);
teff_status gpu_run_graph(backend_stream *stream, const graph_plan *plan);
void gpu_free_graph(graph_plan *plan);

#endif
