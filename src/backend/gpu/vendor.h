/* What the GPU layer needs from a vendor's driver. Each call gives 0 or the driver's own error code. */
#ifndef GPU_VENDOR_H
#define GPU_VENDOR_H

#include "backend/backend.h"

typedef struct {
  int processors, warp_width;
  size_t memory, shared_memory; /* the latter per block */
  bool shares_managed_memory;   /* the host may touch it while any kernel runs */
  bool reads_pageable_memory;   /* through the host's page tables, so a transfer needs no copy of it */
  bool overlaps_launches;       /* a kernel may start early, and wait by itself for the one before it */
  teff_device_info info;
} gpu_properties;

typedef struct {
  void *module, *function;
  int most_threads, registers, local_bytes;
  bool prints, is_straight;
} gpu_function;

typedef struct loaded_function loaded_function;

typedef struct {
  uintptr_t low, high; /* both are 0 if it is empty */
} address_range;

typedef struct {
  const gpu_function *function;
  loaded_function *loaded;     /* the GPU layer's record of that function */
  unsigned signal_words;       /* that it would write to say that it has ended; 0 if it cannot */
  address_range reads, writes; /* around the views that it only reads, and around the others */
  unsigned mode, grid[2], threads, shared_bytes;
  void *block;
} gpu_call;

/* Beside the TEFF_CHAIN_ flags: the role changes its element. */
enum { CHAIN_WRITES = 4 };

/* One kernel of a fused chain. */
typedef struct {
  const char *image;
  size_t offset; /* of its block within the fused kernel's */
  int cell_count;
  /* Its each_ roles. Roles of any link that have the same `slot` hold the same element. */
  struct {
    size_t place, size;
    int slot, flags;
  } cells[MAX_ROLES];
} chain_link;

typedef struct {
  uint64_t format;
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

  /* `mode` is the value of teff_gpu_mode_. `*locks` gets the address of the module's pointer to the lock
   * table, or NULL. */
  int (*load)(const char *image, const char *entry, unsigned mode, gpu_function *function, void **locks);
  int (*unload)(gpu_function *function);
  int (*resident_blocks)(const gpu_function *function, unsigned threads, unsigned shared_bytes,
                         int *per_processor);
  int (*launch)(void *stream, const gpu_call *call, bool early);

  /* One image that runs the links in order inside the loop of the last. Its block has that size and
   * alignment. The caller frees it. NULL if memory runs out. */
  char *(*fuse)(const chain_link *links, int count, size_t block_size, size_t alignment);
  char *(*splice)(const char *image, const splice_plan *plan); /* as in backend.h */

  int (*build_graph)(const gpu_call *calls, const graph_step *steps, int count, void **graph);
  int (*run_graph)(void *stream, void *graph);
  int (*free_graph)(void *graph);
} gpu_vendor;

extern const gpu_vendor cuda_vendor;

#endif
