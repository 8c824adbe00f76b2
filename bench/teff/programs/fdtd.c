/* Finite differences in the time domain: a source row, then three kernels in place over unequal ranges. */
#include "../support.h"

#include <programs/fdtd.h>

TEFF_KERNEL(write_cavity_mode, (i, j), value(teff_index, n), each_out(double, hz)) {
  *hz = fdtd_mode(i, j, n);
}

TEFF_KERNEL(drive, (j), value(double, source), inout(double, 2, ey)) { teff_at(ey, 0, j) = source; }

TEFF_KERNEL(advance_ey, (i, j), in(double, 2, hz), each_inout(double, ey)) {
  *ey -= FDTD_COURANT * (teff_at(hz, i, j) - teff_at(hz, i - 1, j));
}

TEFF_KERNEL(advance_ex, (i, j), in(double, 2, hz), each_inout(double, ex)) {
  *ex -= FDTD_COURANT * (teff_at(hz, i, j) - teff_at(hz, i, j - 1));
}

TEFF_KERNEL(advance_hz, (i, j), in(double, 2, ex), in(double, 2, ey), each_inout(double, hz)) {
  *hz -=
      FDTD_COURANT * (teff_at(ex, i, j + 1) - teff_at(ex, i, j) + teff_at(ey, i + 1, j) - teff_at(ey, i, j));
}

TEFF_KERNEL(check_fdtd, (i, j), value(fdtd_answer, answer), each_in(double, first), each_in(double, last),
            reduce(sum, double, squares), reduce(sum, teff_index, right)) {
  *squares += first * first;
  *right += fdtd_cell_is_right(&answer, i, first, last);
}

BENCH_ROW(fdtd, n) {
  TEFF_SCOPED teff_view(double, 2) first = teff_new(double, "first", n, n), hz = teff_new(double, "hz", n, n);
  TEFF_SCOPED teff_view(double, 2) ex = teff_new(double, "ex", n, n + 1),
                                   ey = teff_new(double, "ey", n + 1, n);
  write_cavity_mode(teff_over(first), n, first);
  while (bench_repeat_many(BENCH_STENCIL_STEPS)) {
    teff_copy(hz, first);
    teff_fill(ex, 0);
    teff_fill(ey, 0);
    start_clock_when_idle();
    for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
      drive(teff_range(0, n), fdtd_source(step), ey);
      advance_ey(teff_range(1, n, 0, n), hz, ey);
      advance_ex(teff_range(0, n, 1, n), hz, ex);
      advance_hz(teff_over(hz), ex, ey, hz);
    }
    teff_wait();
  }
  double squares;
  teff_index right;
  check_fdtd(teff_over(hz), fdtd_solve(n), first, hz, &squares, &right);
  bench_report("launches", fdtd_is_right(n, squares, right));
}
