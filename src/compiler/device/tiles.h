/* The functions of device/tiles.c, from which compose/tiles.c builds a kernel. */
#ifndef COMPILER_DEVICE_TILES_H
#define COMPILER_DEVICE_TILES_H

#include "jit/tile_plan.h"

/* The compiler defines the first, and replaces the call of the second by the plan's steps. */
#define TILE_SHAPE_NAME "teff.tiles.shape"
#define TILE_STEPS_NAME "teff.tiles.steps"

#define TILE_FUNCTION(name) "teff.tiles." name

#ifdef TEFF_DEVICE_PASS
typedef struct {
  int local_x, local_y; /* of the thread's first cell */
  teff_index x, y, z;   /* its global coordinates, in the plane that the march has reached */
} tile_position;

extern const tile_shape marching_shape __asm__(TILE_SHAPE_NAME);
void run_steps(const tile_position *at) __asm__(TILE_STEPS_NAME);

typedef void tile_iteration(const teff_gpu_head_ *head, const teff_point_ *point);

/* One for each kind of step. */
void fetch_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
                const tile_array *array, const tile_memory *memory,
                char *registers) __asm__(TILE_FUNCTION("fetch"));
void put_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const tile_array *array, const tile_memory *memory,
              char *registers) __asm__(TILE_FUNCTION("put"));
void store_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
                const tile_array *array, const tile_memory *memory) __asm__(TILE_FUNCTION("store"));
void run_tile(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const teff_gpu_head_ *head, tile_iteration *iterate) __asm__(TILE_FUNCTION("run"));
void run_wall(const tile_shape *shape, const tile_step *step, const tile_position *at,
              const teff_gpu_head_ *head, tile_iteration *iterate) __asm__(TILE_FUNCTION("wall"));

/* What a staged view's teff_at adds to its data, given the element's global coordinates. Constant
 * parts of the first two come apart, so that they end up in the instruction. */
teff_index offset_in_tile(const tile_shape *shape, const tile_step *step, const tile_array *array, int x,
                          int y, int z, int component, int dx, int dy) __asm__(TILE_FUNCTION("offset"));

/* The data of a staged span, of a staged array role whose index 0 is at `x`, and of any other view. */
char *slot_of_array(const tile_array *array) __asm__(TILE_FUNCTION("slot"));
char *pointer_into_tile(const tile_shape *shape, const tile_array *array,
                        int x) __asm__(TILE_FUNCTION("pointer"));
const char *source_of_array(const tile_memory *memory, teff_index bytes) __asm__(TILE_FUNCTION("source"));

void teff_tile_entry(const teff_gpu_head_ *head);
#endif

#endif
