/* Puts a group's work in a tile into order: its steps, their places in shared memory, and their barriers. */
#ifndef OVERLAP_STEPS_H
#define OVERLAP_STEPS_H

#include "backend/overlap/regions.h"

/* The plane of a tile, its cells for each thread, and the number of tiles along the march. */
typedef struct {
  int32_t width, height, rows, chunks;
} tile_choice;

typedef struct {
  tile_shape shape;
  int step_count;
  size_t shared_bytes;
  uint32_t
      moved; /* a bit for each array whose old elements other blocks fetch, so that it needs new memory */
  tile_array arrays[MOST_TILED_ARRAYS];
  tile_step steps[MOST_TILE_STEPS];
  const piece *pieces[MOST_TILE_STEPS]; /* of the steps that run launches */
} tile_steps;

/* Gives false if the group does not fit such tiles. */
bool order_steps(const tile_group *group, tile_choice choice, tile_steps *made);

#endif
