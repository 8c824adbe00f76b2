/* Jacobi's iteration with 5 points and swapped buffers. */
#include "../support.h"

#include <programs/jacobi.h>

TEFF_KERNEL(write_mode, (i, j), value(teff_index, n), each_out(double, u)) { *u = jacobi_mode(i, j, n); }

TEFF_KERNEL(relax, (i, j), in(double, 2, u), each_out(double, next)) {
  *next = (teff_at(u, i - 1, j) + teff_at(u, i + 1, j) + teff_at(u, i, j - 1) + teff_at(u, i, j + 1)) / 4;
}

TEFF_KERNEL(check_jacobi, (i, j), value(double, damping), each_in(double, first), each_in(double, last),
            reduce(sum, double, squares), reduce(sum, teff_index, right)) {
  *squares += first * first;
  *right += bench_is_near(last, damping * first);
}

BENCH_ROW(jacobi, n) {
  TEFF_SCOPED teff_view(double, 2) first = teff_new(double, "first", n, n);
  TEFF_SCOPED teff_view(double, 2) u = teff_new(double, "u", n, n), next = teff_new(double, "next", n, n);
  const teff_range inside = teff_range(1, n - 1, 1, n - 1);
  write_mode(inside, n, first);
  while (bench_repeat_many(BENCH_STENCIL_STEPS)) {
    teff_copy(u, first);
    start_clock_when_idle();
    for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
      relax(inside, u, next);
      const teff_view(double, 2) old = u;
      u = next;
      next = old;
    }
    teff_wait();
  }
  double squares;
  teff_index right;
  check_jacobi(inside, jacobi_damping(n), first, u, &squares, &right);
  bench_report("launches", jacobi_is_right(n, squares, right));
}
