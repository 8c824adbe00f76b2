/* Burgers' equation by finite volumes, on a ring of cells numbered from 1 to n with a ghost cell at each end.
 * Face i lies between cells i and i + 1. */
#ifndef BENCH_PROGRAMS_BURGERS_H
#define BENCH_PROGRAMS_BURGERS_H

#include "pattern.h"

#define BURGERS_DT 0.4

BENCH_INLINE double burgers_first(int64_t i) { return 2 * bench_uniform(bench_phase(i)) - 0.75; }

/* Engquist and Osher's. */
BENCH_INLINE double burgers_flux(double left, double right) {
  const double rightward = left > 0 ? left : 0, leftward = right < 0 ? right : 0;
  return (rightward * rightward + leftward * leftward) / 2;
}

/* Gives the last value of each cell of the pattern. */
static inline void burgers_solve(double u[BENCH_PERIOD]) {
  double flux[BENCH_PERIOD];
  for (int i = 0; i < BENCH_PERIOD; i++) u[i] = burgers_first(i);
  for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
    for (int i = 0; i < BENCH_PERIOD; i++) flux[i] = burgers_flux(u[i], u[bench_phase(i + 1)]);
    for (int i = 0; i < BENCH_PERIOD; i++) u[i] -= BURGERS_DT * (flux[i] - flux[bench_phase(i - 1)]);
  }
}

#endif
