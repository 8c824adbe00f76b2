/* Steps of examples/lbm, with its own kernel. Every repeat starts from the same flow. */
#include "support.h"

#include <lbm/lattice.h>

TEFF_KERNEL(start_flow, (i, j, k), inout(double, 4, f)) {
  const bench_flow first = bench_first_flow(i, j, k);
  for (int q = 0; q < DIRECTIONS; q++)
    teff_at(f, i, j, k, q) = equilibrium(q, (flow){first.density, first.x, first.y, first.z});
}

TEFF_ELEMENT(bench_flow);

TEFF_KERNEL(check_flow, (i, j, k), in(double, 4, f), in_array(bench_flow, answers),
            reduce(sum, teff_index, right)) {
  const flow got = flow_at(f, i, j, k);
  *right += bench_flow_is_right((bench_flow){got.density, got.x, got.y, got.z}, answers, i, j, k);
}

BENCH_ROW(lbm, size) {
  const teff_index n = bench_lbm_side(size);
  const int steps = bench_time_steps(n);
  lattice box = new_lattice(n);
  while (bench_repeat_many(steps)) {
    start_flow(box.cells, box.f);
    start_clock_when_idle();
    for (int step = 0; step < steps; step++) advance(&box, BENCH_LBM_VISCOSITY);
    teff_wait();
  }
  bench_flow flows[BENCH_LBM_TILE_CELLS];
  bench_lbm_answers(steps, flows);
  TEFF_SCOPED teff_view(bench_flow, 1) answers =
      teff_wrap(bench_flow, "answers", flows, BENCH_LBM_TILE_CELLS);
  teff_index right;
  check_flow(box.cells, box.f, answers, &right);
  bench_report("kernel", right == n * n * n);
  free_lattice(&box);
}
