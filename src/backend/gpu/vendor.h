/* What the GPU layer needs from a vendor's driver. Each call gives 0 or the driver's own error code. */
#ifndef GPU_VENDOR_H
#define GPU_VENDOR_H

#include "backend/backend.h"

typedef struct {
  int processors, warp_width;
  size_t memory, cache_bytes;
  size_t shared_memory, most_shared_memory; /* per block: without, and with a hint that asks for it */
  bool shares_managed_memory;               /* the host may touch it while any kernel runs */
  bool reads_pageable_memory; /* through the host's page tables, so a transfer needs no copy of it */
  bool has_dependent_launch;  /* a kernel may start before the one ahead of it has ended, and wait for it by
                                 itself */
  teff_device_info info;
} gpu_properties;

typedef struct {
  void *module, *function;
  int most_threads, registers, local_bytes;
} gpu_function;

typedef struct loaded_function loaded_function;

typedef struct {
  uintptr_t low, high; /* both are 0 if it is empty */
} address_range;

static inline void widen_range(address_range *range, uintptr_t low, uintptr_t high) {
  if (!range->high || low < range->low) range->low = low;
  if (high > range->high) range->high = high;
}

typedef struct {
  const gpu_function *function;
  loaded_function *loaded;     /* the GPU layer's record of that function */
  unsigned signal_words;       /* that it would write to say that it has ended; 0 if it cannot */
  address_range reads, writes; /* around the views that it only reads, and around the others */
  unsigned mode, grid[2], threads, shared_bytes;
  void *block;
  size_t block_size;
} gpu_call;

/* What a driver's compiler should know of the launches that some code is for. */
typedef struct {
  int lanes;   /* of a team's thread */
  int threads; /* that a processor must be able to run at once, or 0 to leave that to the compiler */
  unsigned shared_bytes; /* that a block must be able to have, or 0 for the usual limit */
} launch_hints;

typedef struct {
  uint32_t target; /* of the images that it loads */
  /* Stores the reason if it fails. `*found` says whether the machine seems to have such a GPU. */
  teff_status (*start)(const backend_settings *settings, gpu_properties *properties, bool *found);
  void (*stop)(void);
  const char *(*describe)(int error);
  /* TEFF_ERROR_KERNEL for an error that a faulting kernel causes, or after which queued work may be lost. */
  teff_status (*classify)(int error);

  int (*allocate)(bool managed, size_t bytes, void **memory);
  int (*free)(void *memory);
  /* Host memory that the device reaches at the same address. */
  int (*allocate_mapped)(size_t bytes, void **memory);
  int (*free_mapped)(void *memory);
  int (*pin)(void *memory, size_t bytes);
  int (*unpin)(void *memory);
  bool (*host_may_reach)(void *memory); /* false only for plain device memory */
  int (*zero)(void *stream, void *memory, size_t bytes);
  int (*transfer)(void *stream, const transfer *move);

  int (*create_stream)(void **stream);
  bool (*is_per_thread)(void *stream); /* the handle names another stream on each thread */
  int (*destroy_stream)(void *stream);
  int (*wait)(void *stream);
  int (*poll)(void *stream, bool *idle);
  int (*order)(void *later, void *earlier);

  /* `*locks` gets the address of the module's pointer to the lock table, or NULL. */
  int (*load)(const teff_gpu_image_ *image, launch_hints hints, gpu_function *function, void **locks);
  int (*unload)(gpu_function *function);
  int (*resident_blocks)(const gpu_function *function, unsigned threads, unsigned shared_bytes,
                         int *per_processor);
  int (*launch)(void *stream, const gpu_call *call, bool overlaps_previous);

  int (*build_graph)(const gpu_call *calls, const graph_step *steps, int count, void **graph);
  /* Changes a kernel's block in later runs. */
  int (*update_graph)(void *graph, int number, const gpu_call *call);
  int (*run_graph)(void *stream, void *graph);
  int (*free_graph)(void *graph); /* a run may be pending */

  /* Times the work that is put on the stream between the first two. `*timer` starts as NULL, and can be used
   * again. The time stays at 0 until that work has ended. */
  int (*start_timer)(void *stream, void **timer);
  int (*stop_timer)(void *stream, void *timer);
  int (*read_timer)(void *timer, float *milliseconds);
  void (*free_timer)(void *timer);
} gpu_vendor;

extern const gpu_vendor cuda_vendor;

#endif
