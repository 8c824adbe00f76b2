/* What libteff asks of the compiler, and what it gets back.
 *
 * A request is its key, a code_request, and then that request's links, its formula's steps, its plan of
 * tiles, and each link's bitcode. The reply is an image_header, the entry's name and the code, followed by a
 * seal. */
#ifndef JIT_REQUEST_H
#define JIT_REQUEST_H

#include "jit/digest.h"
#include "jit/tile_plan.h"
#include <teff/detail/abi/formula_steps.h>
#include <teff/detail/abi/gpu_launch.h>

enum { MOST_LINK_CELLS = 32, REQUEST_NAME_SIZE = 256 };

/* One kernel of a fused chain, or the only one. Keys are made from the bytes of these structs, so they have
 * no padding, and what is not used is zero. */
typedef struct {
  digest code;
  uint32_t bitcode_size;
  uint32_t arguments_offset; /* in the block */
  uint32_t cell_count;
  uint32_t unused;
  struct {
    uint32_t place, use; /* an each_ role's offset in the arguments, and its TEFF_CELL_ bits. For the CPU,
                            the offset of a stride and its value */
  } cells[MOST_LINK_CELLS];
} request_link;

typedef struct {
  uint32_t abi; /* TEFF_ABI_ */
  uint32_t target;
  uint32_t waits_for_previous; /* the kernel may be started before the one ahead of it has ended */
  uint32_t layout, mode;
  uint32_t traits, rank, partial_size; /* of the last link, whose loops run the others too */
  uint32_t block_size, block_alignment;
  uint32_t link_count, cell_count;
  uint32_t has_formula, formula_sources, step_count;
  uint32_t has_tiles;
  uint8_t order[8];             /* of the axes in a TEFF_STRIDED_ loop on the CPU */
  char name[REQUEST_NAME_SIZE]; /* for profilers and debuggers */
} code_request;

/* A whole request in memory. */
typedef struct {
  code_request fixed;
  const request_link *links;
  const teff_step_ *steps;
  const void *const *bitcode; /* by link */
  const tile_plan *tiles;
} code_order;

typedef struct {
  uint32_t target, flags;
  uint32_t entry_size, code_size; /* the first counts the name's zero byte */
} image_header;

/* Gives an image that points into the packed form, and moves `*packed` past it. */
static inline teff_gpu_image_ unpack_image(const char **packed) {
  image_header header;
  __builtin_memcpy(&header, *packed, sizeof header);
  const char *entry = *packed + sizeof header, *code = entry + header.entry_size;
  *packed = code + header.code_size;
  return (teff_gpu_image_){header.target, header.flags, entry, code, header.code_size};
}

#endif
