/* Runs consecutive launches tile by tile, in place, so that a tile's data stays in a core's cache from one
 * launch to the next. */
#ifndef CPU_SKEWED_TILES_H
#define CPU_SKEWED_TILES_H

#include "backend/cpu/distances.h"

typedef struct {
  int threads;
  bool is_tiny; /* tiles have a few iterations, whatever the cache holds */
} tiling_limits;

/* Runs as many of the first launches together as the limits allow, and gives their number. If that would be
 * only one, it runs nothing and gives zero. */
int run_skewed(const placed_launch *launches, int count, tiling_limits limits);

/* How many that would be, and why no more. */
int count_skewed(const placed_launch *launches, int count, tiling_limits limits, break_reason *ending);

#endif
