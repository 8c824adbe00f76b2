/* How one GPU kernel runs several launches in overlapped tiles. libteff works the plan out, and the compiler
 * makes code in which all of it is constant.
 *
 * A block holds a tile of each staged array in shared memory. The tile is a core, which the block stores in
 * the end, and a halo that it computes as well, so that it never needs another block's results. Axis 0 is the
 * fastest in memory. With three axes, a block marches along the last, and holds only a ring of planes.
 *
 * Local coordinates count from the tile's corner, and global ones from the array's first element. Keys are
 * made from the bytes of these structs, so they have no padding, and what is not used is zero. */
#ifndef JIT_TILE_PLAN_H
#define JIT_TILE_PLAN_H

#include <teff/detail/abi/gpu_launch.h>

enum { TILE_AXES = 3, MARCHED_AXIS = 2, COMPONENT_AXIS = 3, NO_AXIS = -1 };
enum { MOST_TILED_LAUNCHES = 32, MOST_TILED_ARRAYS = 32, MOST_TILE_STEPS = 128, MOST_TILE_PATCHES = 256 };
enum { MOST_TILED_ARGUMENT_BYTES = 16384, MOST_FETCHED_BYTES = 128 };

/* The threads that run a wall. */
enum { WALL_THREADS = 128 };

/* Both ends count, so it is empty if `low` is above `high`. */
typedef struct {
  int32_t low, high;
} tile_bounds;

typedef struct {
  tile_bounds along[TILE_AXES];
} tile_box;

typedef struct {
  int32_t rank, threads;
  int32_t rows; /* the cells of each thread in a plane */
  int32_t size[TILE_AXES], core[TILE_AXES], count[TILE_AXES];
  int32_t first[TILE_AXES]; /* the corner of the first tile */
  tile_bounds march;
  int32_t discard; /* the place in shared memory where a wall's accesses go that are not for this tile */
} tile_shape;

typedef struct {
  int64_t stride[TILE_AXES + 1]; /* in global memory; the last is that of the components */
  int32_t element_size, components;
  int32_t slot, planes; /* its place in shared memory, and the length of its ring; 0 if it is not staged */
} tile_array;

typedef enum {
  TILE_FETCH, /* from global memory to registers */
  TILE_PUT,   /* from those to shared memory */
  TILE_RUN,   /* a launch, with an iteration for each cell */
  TILE_WALL,  /* a launch, or a piece of one, that is thin along some axis */
  TILE_STORE  /* from shared to global memory */
} tile_step_kind;

typedef struct {
  int32_t kind, follows_barrier;
  int32_t subject; /* the number of an array or a launch */
  int32_t lag;     /* in planes, behind the march */

  /* Its cells are those in `local` and in `inside`, but not in `except`. The last two are global. */
  tile_box local, inside, except;

  /* The index of the range that each axis gives, as the cell less the shift, or NO_AXIS. A cell has an
   * iteration for each value of the other indices. */
  int32_t index[TILE_AXES], shift[TILE_AXES];
  int32_t begin[TEFF_MAX_INDICES], extent[TEFF_MAX_INDICES];

  /* A piece runs the launch's whole body, but touches no staged element outside `reach`. */
  int32_t is_piece;
  tile_box reach;
} tile_step;

typedef enum {
  PATCH_VALUE,  /* `size` bytes from `offset` in the block */
  PATCH_GLOBAL, /* a pointer to `offset` bytes into the array */
  PATCH_STAGED, /* a span of a staged array */
  PATCH_POINTER /* an array role of a staged array */
} tile_patch_kind;

/* A part of a launch's arguments that is not constant. */
typedef struct {
  int64_t offset;
  int32_t kind, place, size, array;
  int32_t axis[TEFF_MAX_RANK]; /* that each of a span's own runs along, or NO_AXIS */
  int32_t at[TILE_AXES + 1];   /* the global coordinates that go with indices of zero */
} tile_patch;

typedef struct {
  int32_t link;            /* of the request, which has each kernel once */
  int32_t arguments, size; /* in the plan's bytes */
  int32_t first_patch, patch_count, unused;
} tile_launch;

typedef struct {
  tile_shape shape;
  int32_t step_count, unused;
  tile_array arrays[MOST_TILED_ARRAYS];
  tile_step steps[MOST_TILE_STEPS];
  tile_launch launches[MOST_TILED_LAUNCHES];
  tile_patch patches[MOST_TILE_PATCHES];
  char arguments[MOST_TILED_ARGUMENT_BYTES];
} tile_plan;

/* The kernel's block is a teff_gpu_head_, one of these for each array, and the launches' values. */
typedef struct {
  const char *source;
  char *destination;
  tile_box dead; /* elements that nothing will read */
} tile_memory;

#endif
