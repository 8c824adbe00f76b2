/* The contract between the core and a back end. The core has checked everything that it passes, and holds its
 * lock during every call unless a slot says otherwise. A call that fails has started nothing. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "base/error.h"
#include "base/settings.h"
#include "base/shape.h"
#include <teff/detail/abi/gpu_launch.h>
#include <teff/runtime.h>

typedef enum { MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED, MEMORY_PINNED, MEMORY_KINDS } memory_kind;

static inline teff_side side_holding(memory_kind kind) {
  return kind == MEMORY_HOST || kind == MEMORY_PINNED ? TEFF_HOST : TEFF_DEVICE;
}

enum { MAX_THREADS = 4096, MAX_TEAM_THREADS = 1024, MAX_LANES = 32 };
enum { MAX_ROLES = 32, MAX_CHAIN = 16, MAX_CHAIN_BYTES = 4000 };

/* The most that every GPU's shared memory is aligned to. */
enum { SCRATCH_ALIGNMENT = 128 };

/* Bytes of this value are NaN as floating-point numbers, and -1 as integers. */
enum { POISON = 0xFF };

/* Bits of teff_memo_.flags. */
enum { MEMO_WARNED = 1, MEMO_SCATTERS_WIDELY = 2 };

typedef struct {
  int threads; /* 0 for one per core */
  int device;  /* -1 to choose by `place` */
  node_rank place;
  const teff_thread_pool *pool; /* NULL for Teff's own threads */
} backend_settings;

/* One view that a launch uses, with bundles taken apart. */
typedef struct {
  const teff_role_ *role;
  teff_access access;
  size_t place; /* of its span or pointer in the arguments */
  teff_handle_ handle;
  shape box;
  const char *label;
  char *data; /* its first element on the side that runs; NULL if it is empty */
} launch_view;

typedef struct {
  const teff_kernel_ *kernel;
  teff_range range;
  teff_index count; /* zero only if the launch must store an identity in a view */
  uint8_t layout, order[TEFF_MAX_INDICES];
  bool whole_views_overlap; /* in, inout or array roles, of which one is written */
  char *block, *arguments;  /* a scratch span's `data` holds its offset in the team's scratch */
  launch_view *views;
  int view_count;
  const launch_view *lead; /* the view that `order` follows, or NULL */
  size_t scratch_bytes;
  void *total;   /* where the host wants the results, or NULL */
  void *receipt; /* the back end's, between `launch` and `collect` */
} launch;

/* Launches with one range and order, which may run element by element, after some earlier steps. */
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

/* Runs the one image of `piece`, unless the cell `from` holds zero. With no piece, sets the cell `to` to that
 * cell, or to the constant if there is none. */
typedef struct {
  const teff_gpu_code_ *piece;
  int to, from;
  double constant;
} splice_step;

enum { NO_CELL = -1 };

/* GPU code that is put together at run time, to stand where a kernel calls teff_gpu_chain_run_. The kernel
 * and the pieces meet in cells, each of which is two of a chain's words. */
typedef struct {
  const splice_step *steps;
  int step_count, cell_count;
  uint32_t flags; /* what teff_gpu_chain_flags_(0) gives */
} splice_plan;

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

  /* Optional. `adopt` says that kernels will use device memory of the user's. `trim` gives back what the back
   * end only keeps for later launches, and says whether there was any. */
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

  /* Optional, and both or neither. `splice` gives a new image, which the caller frees, or NULL if memory runs
   * out. `unload` drops the code that was loaded for a kernel, none of whose launches is pending. */
  char *(*splice)(const char *image, const splice_plan *plan);
  void (*unload)(teff_memo_ *memo);

  /* Without streams, `launch` and `run_graph` are called without the lock and finish the work. With them,
   * `collect` is called without the lock after a launch that has a `total`, and fills it. */
  teff_status (*launch)(backend_stream *stream, launch *work);
  teff_status (*collect)(backend_stream *stream, launch *work);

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

/* The address from which to count the lines of memory in a view, where those decide how a range is cut. A
 * reduction's bits depend on the cuts, so they must not follow the address of a wrapped array. */
static inline uintptr_t start_of_lines(const launch_view *view, int traits) {
  return traits & TEFF_REDUCES_ ? (uintptr_t)view->data - (uintptr_t)view->handle.offset * view->role->size
                                : 0;
}

static inline packed_span *span_at(char *arguments, size_t place) {
  return (packed_span *)(arguments + place);
}

static inline size_t arguments_size(const teff_kernel_ *kernel) {
  return kernel->block_size - kernel->arguments_offset;
}

static inline bool is_unit_axis(shape box, int axis) {
  return box.extent[axis] <= 1 || box.stride[axis] == 1;
}

/* A scatter role's route follows its span. */
static inline teff_route_ *route_at(char *arguments, const teff_role_ *role) {
  return (teff_route_ *)(span_at(arguments, role->offset)->axes + 3 * (ptrdiff_t)packed_axes(role->rank));
}

static inline teff_index extent_at(const launch *work, int position) {
  return work->range.end[work->order[position]] - work->range.begin[work->order[position]];
}

/* The element of an each_ view at the range's first indices, counted from the view's first element. */
static inline teff_index offset_of_range(shape box, const teff_range *range) {
  teff_index offset = 0;
  for (int axis = 0; axis < box.rank; axis++)
    offset += (range->begin[axis] - box.origin[axis]) * box.stride[axis];
  return offset;
}

/* The number of positions in the loop nest, from the fastest, along which a view's elements follow one
 * another. */
static inline int contiguous_positions(const launch *work, shape box) {
  int position = 0;
  for (teff_index run = 1; position < work->range.rank; run *= extent_at(work, position++))
    if (extent_at(work, position) > 1 && box.stride[work->order[position]] != run) break;
  return position;
}

/* Whether two each_ views give every iteration of the range the same element. */
static inline bool same_elements(const launch_view *a, const launch_view *b, const teff_range *range) {
  if (a->role->kind != TEFF_EACH_ || b->role->kind != TEFF_EACH_) return false;
  if (a->handle.allocation != b->handle.allocation || a->role->size != b->role->size) return false;
  for (int axis = 0; axis < range->rank; axis++)
    if (range->end[axis] - range->begin[axis] > 1 && a->box.stride[axis] != b->box.stride[axis]) return false;
  return a->handle.offset + offset_of_range(a->box, range) ==
         b->handle.offset + offset_of_range(b->box, range);
}

/* Stack memory for a block, arguments or a partial. */
#define STACK_BYTES(bytes) ((char *)__builtin_alloca_with_align(bytes, 8UL * TEFF_MAX_ALIGNMENT))

#endif
