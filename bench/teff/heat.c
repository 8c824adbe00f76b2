/* Steps of examples/heat, with its own kernels. Every repeat starts from one mode of the cube. */
#include "support.h"

#include <heat/scheme.h>

TEFF_KERNEL(check_heat, (i, j, k), value(double, damping), each_in(double, first), each_in(double, last),
            reduce(sum, double, squares), reduce(sum, teff_index, right)) {
  *squares += first * first;
  *right += bench_is_near(last, damping * first);
}

BENCH_ROW(heat, n) {
  TEFF_SCOPED teff_view(double, 3) first = teff_new(double, "first", n + 1, n + 1, n + 1);
  TEFF_SCOPED teff_view(double, 3) u = teff_new(double, "u", n + 1, n + 1, n + 1);
  TEFF_SCOPED teff_view(double, 3) next = teff_new(double, "next", n + 1, n + 1, n + 1);
  const teff_range inside = teff_range(1, n, 1, n, 1, n);
  const int steps = bench_heat_steps(n);
  start(inside, "sin(pi*x) * sin(2*pi*y) * sin(3*pi*z)", 1 / (double)n, first);
  while (bench_repeat_many(steps)) {
    teff_copy(u, first);
    start_clock_when_idle();
    for (int step = 0; step < steps; step += 2) {
      advance(inside, u, next);
      advance(inside, next, u);
    }
    teff_wait();
  }
  double squares;
  teff_index right;
  check_heat(inside, bench_heat_damping(n), first, u, &squares, &right);
  bench_report("kernel", bench_heat_is_right(n, squares, right));
}
