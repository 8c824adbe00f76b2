/* What the GPU back end tells the device loops. It precedes the kernel's arguments in the launch's block. */
#ifndef TEFF_DETAIL_GPU_ABI_H
#define TEFF_DETAIL_GPU_ABI_H

#include "abi.h"

enum {
  TEFF_GPU_THREADS_ = 256, /* in a block, unless the kernel has teams */
  TEFF_GPU_REPEAT_ = 4,    /* iterations per thread and tile, in a large launch */
  TEFF_GPU_LOCKS_ = 1 << 16,
  TEFF_GPU_SCAN_SLOTS_ = 16,  /* partials that a scan keeps in shared memory */
  TEFF_GPU_CHAIN_BYTES_ = 256 /* the largest element that a fused chain keeps in registers */
};

/* A launch's mode. An image is compiled once for each that it is used in. */
enum {
  TEFF_GPU_LANE_BITS_ = 7, /* the logarithm of a team thread's lanes */
  TEFF_GPU_SMALL_ = 8,     /* one iteration for each thread, and the blocks may have to signal their end */
  TEFF_GPU_SHARES_ = 16    /* some scatter target has a copy in shared memory */
};

/* The position in the loop nest along which a thread repeats. Neighbours along it share stencil loads. */
#define TEFF_GPU_REPEATED_(rank) ((rank) > 3 ? 2 : (rank) - 1)

/* Iterations per thread in a scan.  */
#define TEFF_GPU_SCAN_ITEMS_(partial_size) \
  ((partial_size) <= 8 ? 16 : (partial_size) <= 16 ? 8 : (partial_size) <= 48 ? 2 : 1)

/* The register names of an each_ role in a fused chain come from its offset in the arguments. */
#define TEFF_GPU_CHAIN_WORD_(offset, word) ((offset) * 8 + (word))
enum { TEFF_CHAIN_TAKE_ = 1, TEFF_CHAIN_STORE_ = 2 };

/* `magic` is 2^64 / value + 1, which turns a division into a multiplication. */
typedef struct {
  uint64_t value, magic;
} teff_divisor_;

typedef struct {
  /* By position in the loop nest, fastest first. The repeated position counts groups of `repeat`. */
  teff_index begin[TEFF_MAX_INDICES];
  teff_divisor_ extent[TEFF_MAX_INDICES];
  uint8_t order[TEFF_MAX_INDICES + 2];

  /* A tile is `width` threads along position 0 by `height` rows; a row is a point of the other positions. */
  teff_divisor_ width, tiles_across;
  uint64_t rows, tiles, repeated_extent;
  uint32_t height, repeat;
  uint32_t lead; /* idle threads before each row, which align warps with memory */

  uint32_t scratch_offset;
  uint64_t scratch_bytes;
  char *spill; /* the blocks' scratch, where shared memory is too small */

  /* Partial results travel as 64-bit words of 32 bits of data and a ticket, so they need no fence and no
   * reset. workspace[0] is the last ticket used between blocks. The mailbox is host memory, or NULL. */
  uint64_t *workspace, *mailbox;
  uint32_t ticket;

  /* Host memory, or NULL. The kernel leaves `id` in the first as it starts, so that a fault can be traced to
   * it, and each block leaves `signal_value` in its own word of the second as it ends. */
  uint32_t id, *breadcrumb;
  uint64_t *signal, signal_value;
} teff_gpu_head_;

#endif
