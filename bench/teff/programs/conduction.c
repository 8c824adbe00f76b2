/* Conjugate gradients with 5 points, its scalars on the host, and reflecting halos. */
#include "../support.h"

#include <programs/conduction.h>

typedef teff_view(double, 2) field;

TEFF_KERNEL(write_conductances, (i, j), each_out(double, kx), each_out(double, ky)) {
  *kx = conduction_conductance(i, j, i - 1, j);
  *ky = conduction_conductance(i, j, i, j - 1);
}

TEFF_KERNEL(start_from_zero, (i, j), each_out(double, x), each_out(double, r), each_out(double, p),
            reduce(sum, double, norm)) {
  *x = 0;
  *r = *p = conduction_right_side(i, j);
  *norm += *r * *r;
}

TEFF_KERNEL(reflect_rows, (j), value(teff_index, n), inout(double, 2, p)) {
  teff_at(p, 0, j) = teff_at(p, 1, j);
  teff_at(p, n + 1, j) = teff_at(p, n, j);
}

TEFF_KERNEL(reflect_columns, (i), value(teff_index, n), inout(double, 2, p)) {
  teff_at(p, i, 0) = teff_at(p, i, 1);
  teff_at(p, i, n + 1) = teff_at(p, i, n);
}

TEFF_KERNEL(apply_matrix, (i, j), in(double, 2, kx), in(double, 2, ky), in(double, 2, p), each_out(double, q),
            reduce(sum, double, pq)) {
  const double centre = teff_at(p, i, j);
  *q = centre + teff_at(kx, i, j) * (centre - teff_at(p, i - 1, j)) +
       teff_at(kx, i + 1, j) * (centre - teff_at(p, i + 1, j)) +
       teff_at(ky, i, j) * (centre - teff_at(p, i, j - 1)) +
       teff_at(ky, i, j + 1) * (centre - teff_at(p, i, j + 1));
  *pq += centre * *q;
}

TEFF_KERNEL(descend, (i, j), value(double, alpha), each_in(double, p), each_in(double, q),
            each_inout(double, x), each_inout(double, r), reduce(sum, double, norm)) {
  *x += alpha * p;
  *r -= alpha * q;
  *norm += *r * *r;
}

TEFF_KERNEL(update_direction, (i, j), value(double, beta), each_in(double, r), each_inout(double, p)) {
  *p = r + beta * *p;
}

TEFF_KERNEL(measure_residual, (i, j), each_in(double, product), reduce(sum, double, norm)) {
  const double residual = conduction_right_side(i, j) - product;
  *norm += residual * residual;
}

/* Sets q to the matrix times p, and returns their dot product. */
static double multiply(teff_index n, field kx, field ky, field p, field q) {
  double pq;
  reflect_rows(teff_range(1, n + 1), n, p);
  reflect_columns(teff_range(1, n + 1), n, p);
  apply_matrix(teff_range(1, n + 1, 1, n + 1), kx, ky, p, q, &pq);
  return pq;
}

BENCH_ROW(conduction, size) {
  const teff_index n = bench_whole_periods(size), side = n + 2;
  TEFF_SCOPED field kx = teff_new(double, "kx", side, side), ky = teff_new(double, "ky", side, side);
  TEFF_SCOPED field x = teff_new(double, "x", side, side), r = teff_new(double, "r", side, side);
  TEFF_SCOPED field p = teff_new(double, "p", side, side), q = teff_new(double, "q", side, side);
  const teff_range cells = teff_range(1, n + 1, 1, n + 1);
  write_conductances(teff_over(kx), kx, ky);
  double initial = 0, norm = 0, actual;
  while (bench_repeat_many(CONDUCTION_ITERATIONS)) {
    start_from_zero(cells, x, r, p, &initial);
    norm = initial;
    start_clock_when_idle();
    for (int iteration = 0; iteration < CONDUCTION_ITERATIONS; iteration++) {
      const double last_norm = norm, alpha = norm / multiply(n, kx, ky, p, q);
      descend(cells, alpha, p, q, x, r, &norm);
      update_direction(cells, norm / last_norm, r, p);
    }
    teff_wait();
  }
  multiply(n, kx, ky, x, q);
  measure_residual(cells, q, &actual);
  bench_report("launches", conduction_is_right(initial, norm, actual));
}
