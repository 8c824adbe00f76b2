/* The D3Q19 method on one periodic tile. It shares nothing with the timed kernels, and pushes where they
 * pull. */
#include "answers.h"

#include <string.h>

enum { CELLS = BENCH_LBM_TILE_CELLS, TILE = BENCH_LBM_TILE, NEIGHBOURS = 27 };

static int offset(int neighbour, int axis) {
  return (axis == 0 ? neighbour / 9 : axis == 1 ? neighbour / 3 : neighbour) % 3 - 1;
}

/* Nothing goes to the eight corners. */
static double equilibrium(bench_flow flow, int neighbour) {
  static const double weights[] = {12.0 / 36, 2.0 / 36, 1.0 / 36, 0};
  const int x = offset(neighbour, 0), y = offset(neighbour, 1), z = offset(neighbour, 2);
  const double along = 3 * (x * flow.x + y * flow.y + z * flow.z);
  const double energy = (flow.x * flow.x + flow.y * flow.y + flow.z * flow.z) / 2;
  return weights[x * x + y * y + z * z] * flow.density * (1 + along + along * along / 2 - 3 * energy);
}

static bench_flow moments(const double populations[NEIGHBOURS]) {
  double mass = 0, momentum[3] = {0};
  for (int neighbour = 0; neighbour < NEIGHBOURS; neighbour++) {
    mass += populations[neighbour];
    for (int axis = 0; axis < 3; axis++) momentum[axis] += offset(neighbour, axis) * populations[neighbour];
  }
  return (bench_flow){mass, momentum[0] / mass, momentum[1] / mass, momentum[2] / mass};
}

void bench_lbm_answers(int steps, bench_flow answers[CELLS]) {
  static double now[CELLS][NEIGHBOURS], next[CELLS][NEIGHBOURS];
  const double relaxation_time = 3 * BENCH_LBM_VISCOSITY + 0.5;
  for (int step = 0; step < steps; step++) {
    for (int cell = 0; cell < CELLS; cell++) {
      const int i = cell / TILE / TILE, j = cell / TILE % TILE, k = cell % TILE;
      const bench_flow flow = step == 0 ? bench_first_flow(i, j, k) : moments(now[cell]);
      for (int to = 0; to < NEIGHBOURS; to++) {
        const double rest = equilibrium(flow, to), excess = step == 0 ? 0 : now[cell][to] - rest;
        next[bench_lbm_cell(i + offset(to, 0), j + offset(to, 1), k + offset(to, 2))][to] =
            rest + excess * (1 - 1 / relaxation_time);
      }
    }
    memcpy(now, next, sizeof now);
  }
  for (int cell = 0; cell < CELLS; cell++) answers[cell] = moments(now[cell]);
}
