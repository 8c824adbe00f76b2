/* The shallow water equations by Lax and Friedrichs' scheme, between reflecting walls. The cells are numbered
 * from 1 to n. As in a Fortran code, the state is a column-major array q(component, i, j). */
#ifndef BENCH_PROGRAMS_SHALLOW_WATER_H
#define BENCH_PROGRAMS_SHALLOW_WATER_H

#include "pattern.h"

#include <string.h>

enum { WATER_DEPTH, WATER_X_FLOW, WATER_Y_FLOW, WATER_COMPONENTS };

typedef struct {
  double q[WATER_COMPONENTS];
} water_cell;

/* The water starts at rest. */
BENCH_INLINE double water_first_depth(int64_t i, int64_t j) {
  return 1 + (bench_mirrored_phase(i - 1) < 3) + bench_mirrored_noise(i - 1, j - 1) / 2;
}

/* `flow` is the component along the flux's axis. Gravity is 1. */
BENCH_INLINE double water_flux(water_cell cell, int flow, int component) {
  const double depth = cell.q[WATER_DEPTH], speed = cell.q[flow] / depth;
  return speed * cell.q[component] + (component == flow ? depth * depth / 2 : 0);
}

BENCH_INLINE double water_next(water_cell west, water_cell east, water_cell south, water_cell north,
                               int component) {
  const double dt = 0.25;
  const double outflow =
      water_flux(east, WATER_X_FLOW, component) - water_flux(west, WATER_X_FLOW, component) +
      water_flux(north, WATER_Y_FLOW, component) - water_flux(south, WATER_Y_FLOW, component);
  return (west.q[component] + east.q[component] + south.q[component] + north.q[component]) / 4 -
         dt / 2 * outflow;
}

/* Gives the last state of each cell of the pattern, which is periodic and needs no walls. */
static inline void water_solve(water_cell now[BENCH_PATTERN_CELLS]) {
  water_cell next[BENCH_PATTERN_CELLS];
  memset(now, 0, sizeof next);
  for (int cell = 0; cell < BENCH_PATTERN_CELLS; cell++)
    now[cell].q[WATER_DEPTH] = water_first_depth(cell / BENCH_PERIOD, cell);
  for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
    for (int cell = 0; cell < BENCH_PATTERN_CELLS; cell++) {
      const int i = cell / BENCH_PERIOD, j = cell % BENCH_PERIOD;
      for (int c = 0; c < WATER_COMPONENTS; c++)
        next[cell].q[c] = water_next(now[bench_pattern_cell(i - 1, j)], now[bench_pattern_cell(i + 1, j)],
                                     now[bench_pattern_cell(i, j - 1)], now[bench_pattern_cell(i, j + 1)], c);
    }
    memcpy(now, next, sizeof next);
  }
}

BENCH_INLINE bool water_is_near(water_cell cell, water_cell answer) {
  bool near = true;
  for (int c = 0; c < WATER_COMPONENTS; c++) near &= bench_is_near(cell.q[c], answer.q[c]);
  return near;
}

#endif
