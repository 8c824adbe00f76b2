/* The cells that each launch of a group must compute in a tile, so that the tile's core comes out right. */
#ifndef OVERLAP_REGIONS_H
#define OVERLAP_REGIONS_H

#include "backend/overlap/group.h"

/* In local coordinates. Every element that a region's iterations depend on is itself computed or fetched. */
typedef struct {
  tile_box core;
  tile_box of_pieces[MOST_TILE_STEPS]; /* in the group's order */
  tile_box of_arrays[MOST_TILED_ARRAYS];
} tile_regions;

/* Takes a shape with its rank, its threads, its rows and its first two sizes, and fills in where the tiles
 * lie. `chunks` is their number along the march. Gives false if the halo leaves too little for a core. */
bool find_regions(const tile_group *group, int chunks, tile_shape *tile, tile_regions *regions);

#endif
