/* Cuts a window into the groups, and chooses the tiles, that should take the least time. */
#ifndef OVERLAP_PARTITION_H
#define OVERLAP_PARTITION_H

#include "backend/overlap/costs.h"

/* Some launches that run in tiles, or one that runs by itself. */
typedef struct {
  int count;
  tile_choice choice;
  double cost;
  break_reason ending; /* why the next launch is not among them */
} window_part;

double bytes_of_arrays(const deferred_launches *window);

/* `parts` has room for one for each launch, and gets each part at the place of its first. `cuts` has the
 * window's launches. Gives false if memory runs out. */
bool partition_window(const deferred_launches *window, const cut_launch *cuts, const gpu_capacity *capacity,
                      window_part *parts);

#endif
