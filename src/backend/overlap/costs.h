/* Estimates of a GPU's time, in its clock's cycles. They only have to rank the ways of running a window,
 * since the winner is then timed against plain launches. */
#ifndef OVERLAP_COSTS_H
#define OVERLAP_COSTS_H

#include "backend/overlap/steps.h"

typedef struct {
  int processors;
  size_t cache_bytes;
  size_t shared_bytes; /* that a block may have, and about what a processor has */
} gpu_capacity;

/* What any launch costs, even in a graph. */
enum { LAUNCH_CYCLES = 2600 };

/* `window_bytes` is the size of the arrays that the program is cycling through. */
double cost_alone(const launch *work, double window_bytes, const gpu_capacity *capacity);

/* `dead` has a box for each of the group's arrays. Gives INFINITY if the tiles do not fit the GPU. */
double cost_in_tiles(const tile_group *group, const tile_steps *made, const tile_box *dead,
                     double window_bytes, const gpu_capacity *capacity);

/* The threads that should fit a processor, which limits their registers. */
int resident_threads(const tile_group *group, const tile_steps *made, const gpu_capacity *capacity);

#endif
