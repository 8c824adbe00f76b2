/* The contract between the core and a back end. The core has checked everything that it passes, and holds its
 * lock during every call unless a slot says otherwise. A call that fails has started nothing. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "backend/window.h"
#include "base/error.h"
#include "base/settings.h"
#include <teff/detail/abi/gpu_launch.h>
#include <teff/runtime.h>

typedef enum { MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_KINDS } memory_kind;

static inline teff_side side_holding(memory_kind kind) {
  return kind == MEMORY_HOST || kind == MEMORY_PINNED ? TEFF_HOST : TEFF_DEVICE;
}

enum { MAX_THREADS = 4096 };

/* Bytes of this value are NaN as floating-point numbers, and -1 as integers. */
enum { POISON = 0xFF };

/* Bits of teff_memo_.flags. */
enum { MEMO_WARNED = 1, MEMO_SCATTERS_WIDELY = 2, MEMO_STAYS_ON_HOST = 4 };

typedef struct {
  int threads; /* 0 for one per core */
  int device;  /* -1 to choose by `place` */
  node_rank place;
  const teff_thread_pool *pool; /* NULL for Teff's own threads */
} backend_settings;

/* One step of a graph: a chain of fused launches, its links, which share a range and a loop order and may run
 * element by element. It starts once the earlier steps in `after` have ended. */
typedef struct {
  launch *const *links;
  int link_count;
  const int *after;
  int after_count;
} graph_step;

typedef struct {
  const graph_step *steps;
  int step_count;
  void *built;
} graph_plan;

/* `rows` runs of `bytes` each, `pitch` apart on both sides. */
typedef struct {
  teff_side towards;
  void *to;
  const void *from;
  size_t bytes, rows, pitch;
} transfer;

typedef struct backend_stream backend_stream;

typedef struct {
  const char *name;
  bool separate_memory; /* else both sides share the host's memory, and `transfer` is never called */
  bool checks;          /* wants unused memory poisoned, and wrapped arrays and open spans watched */
  const teff_device_info *device; /* NULL on the CPU; `start` fills it */

  teff_status (*start)(const backend_settings *settings);
  void (*stop)(void);

  /* Memory is aligned to TEFF_MAX_ALIGNMENT. `allocate` gives NULL when there is none. */
  size_t (*capacity)(void);
  void *(*allocate)(memory_kind kind, size_t bytes);
  void (*free)(memory_kind kind, void *memory, size_t bytes);

  /* Optional. `adopt` announces that kernels will use device memory that the user allocated. `trim` frees the
   * memory that the back end keeps only for later launches, and says whether there was any. */
  void (*adopt)(void *memory);
  bool (*trim)(void);

  /* Optional: speeds up transfers of host memory, and makes those from it asynchronous. */
  bool (*pin)(void *memory, size_t bytes);
  void (*unpin)(void *memory);
  /* With streams: whether a transfer from memory that is not pinned is asynchronous too. */
  bool (*reads_pageable_memory)(void);

  /* A back end that has streams is asynchronous; one that has none gets NULL streams and leaves these NULL.
   * `wait` is called with or without the lock. After `order`, `later` waits for all that `earlier` holds now.
   */
  teff_status (*open_stream)(void *const *native, backend_stream **stream);
  void (*close_stream)(backend_stream *stream);
  void *(*native_stream)(backend_stream *stream);
  teff_status (*wait)(backend_stream *stream);
  teff_status (*order)(backend_stream *later, backend_stream *earlier);
  /* Optional. `wait` may learn of a kernel's end from the kernel itself, which orders its writes only for
   * this device. After this call, and until `stop`, all work that was or will be waited for is visible to
   * others. */
  teff_status (*require_driver_waits)(void);

  teff_status (*zero)(backend_stream *stream, void *memory, size_t bytes);
  teff_status (*transfer)(backend_stream *stream, const transfer *move);

  /* Optional: false if the kernel has no code for this back end. */
  bool (*can_run)(const teff_kernel_ *kernel);

  /* Optional: drops the code that was loaded for a kernel, none of whose launches is pending. */
  void (*unload)(teff_memo_ *memo);

  /* Without streams, `launch` and `run_graph` are called without the lock and finish the work. With them,
   * `collect` is called without the lock after a launch that has a `total`, and fills it. */
  teff_status (*launch)(backend_stream *stream, launch *work);
  teff_status (*collect)(backend_stream *stream, launch *work);

  /* Optional. `run_together` gives the bits of running the launches in order. They all have footprints, and
   * `find_obstacle` has accepted them. Without streams it is called without the lock, by one thread at a
   * time, and cannot fail. With them it may fail partway, but only if the driver refuses a launch. */
  break_reason (*find_obstacle)(const backend_stream *stream, const launch *work);
  teff_status (*run_together)(backend_stream *stream, const deferred_launches *window);

  /* `build_graph` and `free_graph` are optional. No run is pending when a graph is freed. */
  teff_status (*build_graph)(backend_stream *stream, graph_plan *plan);
  teff_status (*run_graph)(backend_stream *stream, const graph_plan *plan);
  void (*free_graph)(graph_plan *plan);

  /* With `checks`: makes teff_at check a span until `unwatch`, which also ends the tickets that `*ticket`
   * held before. If the span is not `reachable`, as one of device memory on the host, every access fails. */
  teff_status (*watch)(packed_span *span, int rank, size_t element_size, const char *label, bool reachable,
                       uint64_t *ticket);
  void (*unwatch)(uint64_t ticket);
} backend;

extern const backend serial_backend, threads_backend, openmp_backend, debug_backend, cuda_backend;

/* Facts about the CPU back ends, one of which always serves the host side. */
int cpu_thread_count(void);
bool inside_kernel(void);
bool exceeds_cache(double bytes);

/* Whether a failed start of the GPU back end found a GPU, or a driver that cannot say. */
bool gpu_was_found(void);

#endif
