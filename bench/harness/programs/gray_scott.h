/* Gray and Scott's reaction and diffusion of two species, in float, on a periodic square. */
#ifndef BENCH_PROGRAMS_GRAY_SCOTT_H
#define BENCH_PROGRAMS_GRAY_SCOTT_H

#include "pattern.h"

#include <string.h>

typedef struct {
  float u, v;
} gray_scott_cell;

BENCH_INLINE gray_scott_cell gray_scott_first(int64_t i, int64_t j) {
  const int64_t seed = bench_pattern_cell(i, j);
  const gray_scott_cell cell = {(float)(1 - bench_uniform(2 * seed) / 2),
                                (float)(bench_uniform(2 * seed + 1) / 2)};
  return cell;
}

/* Takes a cell's two concentrations, and the sum of each over its four neighbours. */
BENCH_INLINE gray_scott_cell gray_scott_next(float u, float v, float u_around, float v_around) {
  const float feed = 0.04f, decay = 0.1f, reaction = u * v * v;
  const gray_scott_cell cell = {u + 0.16f * (u_around - 4 * u) - reaction + feed * (1 - u),
                                v + 0.08f * (v_around - 4 * v) + reaction - decay * v};
  return cell;
}

/* Gives the last state of each cell of the pattern. */
static inline void gray_scott_solve(gray_scott_cell now[BENCH_PATTERN_CELLS]) {
  gray_scott_cell next[BENCH_PATTERN_CELLS];
  for (int cell = 0; cell < BENCH_PATTERN_CELLS; cell++)
    now[cell] = gray_scott_first(cell / BENCH_PERIOD, cell);
  for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
    for (int cell = 0; cell < BENCH_PATTERN_CELLS; cell++) {
      const int i = cell / BENCH_PERIOD, j = cell % BENCH_PERIOD;
      const gray_scott_cell a = now[bench_pattern_cell(i - 1, j)], b = now[bench_pattern_cell(i + 1, j)],
                            c = now[bench_pattern_cell(i, j - 1)], d = now[bench_pattern_cell(i, j + 1)];
      next[cell] = gray_scott_next(now[cell].u, now[cell].v, a.u + b.u + c.u + d.u, a.v + b.v + c.v + d.v);
    }
    memcpy(now, next, sizeof next);
  }
}

BENCH_INLINE bool gray_scott_is_near(float u, float v, gray_scott_cell answer) {
  return fabsf(u - answer.u) < 1e-5f && fabsf(v - answer.v) < 1e-5f;
}

#endif
