/* What the GPU back end tells the device loops. It precedes the kernel's arguments in the launch's block. */
#ifndef TEFF_DETAIL_ABI_GPU_LAUNCH_H
#define TEFF_DETAIL_ABI_GPU_LAUNCH_H

#include "kernel.h"

enum {
  TEFF_GPU_THREADS_ = 256,     /* in a block, unless the kernel has teams or is spread */
  TEFF_GPU_SIGNALS_MOST_ = 63, /* the blocks that signal their end one by one; more count themselves off */
  TEFF_GPU_SIGNAL_STEP_ = 8,   /* words between their signals */
  TEFF_GPU_LOCKS_ = 1 << 16,
  TEFF_GPU_SCAN_SLOTS_ = 16,  /* partials that a scan keeps in shared memory */
  TEFF_GPU_CHAIN_BYTES_ = 256 /* the largest element that a fused chain keeps in registers */
};

/* A launch's mode. The compiler makes a kernel's code for each mode and layout that it is launched in. */
enum {
  TEFF_GPU_LANE_BITS_ = 7, /* the logarithm of a team thread's lanes */
  TEFF_GPU_SIGNALS_ = 8,   /* the blocks may have to signal their end */
  TEFF_GPU_SHARES_ = 16,   /* some scatter target or reduced array may have copies in shared memory */
  TEFF_GPU_GROUPS_ = 32,   /* threads may run groups of iterations */
  TEFF_GPU_HUGE_ = 64,     /* the numbers of tiles, rows or threads may need more than 31 bits */
  TEFF_GPU_MERGED_ = 128,  /* a range of several indices is tiled as if it had one */
  TEFF_GPU_SPREAD_ = 512,  /* a few slow iterations of rank 1 run in small blocks, on many processors */
  TEFF_GPU_READY_ = 256    /* the code is the ready one, and reads its lanes and merging from the head */
};

/* The mode of a kernel's ready code. Groups and merging fix a reduction's order, so it has both for those. */
#define TEFF_GPU_READY_MODE_(traits)                                                       \
  (TEFF_GPU_READY_ | TEFF_GPU_HUGE_ | ((traits) & TEFF_SCATTERS_ ? TEFF_GPU_SHARES_ : 0) | \
   ((traits) & TEFF_REDUCES_ ? TEFF_GPU_GROUPS_ : 0))

/* Iterations per thread and tile, in a large launch. Narrow elements need more to keep the memory busy. */
#define TEFF_GPU_REPEAT_(traits, rank) \
  ((rank) == 1 && ((traits) & (TEFF_HAS_EACH_ | TEFF_HAS_WORDS_)) == TEFF_HAS_EACH_ ? 16u : 4u)

/* Which kernels can have the merged mode. A stencil over a box has no use for it. */
#define TEFF_GPU_CAN_MERGE_(traits, rank) ((rank) > 1 && !((traits) & (TEFF_HAS_BOX_ | TEFF_TEAMS_)))

/* The position in the loop nest along which a thread repeats. Neighbours along it share stencil loads. */
#define TEFF_GPU_REPEATED_(rank) ((rank) > 3 ? 2 : (rank) - 1)

/* Iterations per thread in a scan.  */
#define TEFF_GPU_SCAN_ITEMS_(partial_size) \
  ((partial_size) <= 8 ? 16 : (partial_size) <= 16 ? 8 : (partial_size) <= 48 ? 2 : 1)

/* What an each_ role does in a fused chain. Its links hand elements on in cells, which end up in registers.
 */
enum {
  TEFF_CELL_TAKEN_ = 1,       /* the element comes from its cell, and not from memory */
  TEFF_CELL_GIVEN_ = 2,       /* it goes to its cell afterwards */
  TEFF_CELL_UNSTORED_ = 4,    /* it does not go to memory, since a later link overwrites it */
  TEFF_CELL_NUMBER_SHIFT_ = 3 /* the higher bits are the cell's number */
};

/* Turns a division into a multiplication. In a huge launch `magic` is 2^64 / value + 1. Otherwise its low
 * half is 2^shift / value, rounded up, and its high half the shift. */
typedef struct {
  uint64_t value, magic;
} teff_divisor_;

/* What a launch of rank 1 reads comes first, since each cache line of this delays its start. */
typedef struct {
  /* Host memory, or NULL. The kernel leaves `id` in the first as it starts, so that a fault can be traced to
   * it, and the blocks leave `signal_value` in the second as they end. */
  uint32_t *breadcrumb;
  uint64_t *signal, signal_value;
  uint32_t id, ticket;

  /* The repeated position starts with this many groups of iterations, which one thread runs, and goes on with
   * single ones. */
  uint64_t groups, tiles;

  /* Partial results travel as 64-bit words of 32 bits of data and a ticket, so they need no fence and no
   * reset. workspace[0] is the last ticket used between blocks, and workspace[1] counts the blocks that have
   * ended. The mailbox is host memory that awaits `ticket`, or NULL. */
  uint64_t *workspace, *mailbox;

  /* By position in the loop nest, fastest first. A group counts once, except at rank 1 or when merged. */
  struct {
    teff_index begin;
    teff_divisor_ extent;
  } position[TEFF_MAX_INDICES];
  uint8_t order[TEFF_MAX_INDICES];

  uint16_t mode;

  /* A row is a point of all positions but the first. A tile is either `width` threads by `height` rows, or a
   * `run` of threads that take consecutive iterations, from the end of one row on into the next. The other of
   * `height` and `run` is 0. */
  uint16_t height, run;
  uint16_t lead;   /* idle threads before each row, which align warps with memory */
  uint16_t owners; /* with reduce_array roles, the threads of a block that run iterations */
  teff_divisor_ width, tiles_across;
  uint64_t rows;    /* when merged, the iterations */
  teff_index first; /* when merged, the first iteration's offset in every each_ role */

  uint64_t scratch_offset, scratch_bytes;
  char *spill; /* the blocks' scratch, where shared memory is too small */
} teff_gpu_head_;

/* The private copies of a reduce_array role. In the arguments, this follows the pointer to the role's view.
 */
typedef struct {
  teff_index length_;
  uint64_t stride_,
      block_stride_;   /* in bytes: between two threads' copies, and between two blocks' results */
  char *results_;      /* a block's copies start at its result, unless they are in shared memory */
  uint32_t *arrivals_; /* a counter for each block, which is 0 between launches */
  uint32_t owners_;
  uint32_t shared_offset_; /* of the copies, or 0 if they are not in shared memory */
  uint32_t flag_offset_;   /* of a word of shared memory */
} teff_copies_;

#endif
