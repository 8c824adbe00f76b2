/* Multigrid V(2,2) cycles, with a wall kernel before each sweep. */
#include "../support.h"

#include <programs/multigrid.h>

enum { MOST_LEVELS = 16 };

typedef teff_view(double, 3) cube;

typedef struct {
  teff_index n;
  teff_range cells;
  cube u, spare, right_side;
} level;

TEFF_KERNEL(write_right_side, (i, j, k), value(teff_index, n), value(double, eigenvalue),
            each_out(double, f)) {
  *f = eigenvalue * multigrid_solution(i, j, k, n);
}

TEFF_KERNEL(set_walls, (a, b), value(teff_index, n), inout(double, 3, u)) {
  teff_at(u, 0, a, b) = -teff_at(u, 1, a, b);
  teff_at(u, n + 1, a, b) = -teff_at(u, n, a, b);
  teff_at(u, a, 0, b) = -teff_at(u, a, 1, b);
  teff_at(u, a, n + 1, b) = -teff_at(u, a, n, b);
  teff_at(u, a, b, 0) = -teff_at(u, a, b, 1);
  teff_at(u, a, b, n + 1) = -teff_at(u, a, b, n);
}

static inline double residual_at(teff_const_span(double, 3) u, double f, teff_index i, teff_index j,
                                 teff_index k) {
  return multigrid_residual(f, teff_at(u, i, j, k),
                            teff_at(u, i - 1, j, k) + teff_at(u, i + 1, j, k) + teff_at(u, i, j - 1, k) +
                                teff_at(u, i, j + 1, k) + teff_at(u, i, j, k - 1) + teff_at(u, i, j, k + 1));
}

TEFF_KERNEL(sweep, (i, j, k), in(double, 3, u), each_in(double, f), each_out(double, next)) {
  *next = multigrid_relaxed(teff_at(u, i, j, k), residual_at(u, f, i, j, k));
}

TEFF_KERNEL(find_residual, (i, j, k), in(double, 3, u), each_in(double, f), each_out(double, residual)) {
  *residual = residual_at(u, f, i, j, k);
}

/* The mean of 8 cells is multiplied by 4, as the spacing doubles. */
TEFF_KERNEL(restrict_residual, (i, j, k), in(double, 3, fine), each_out(double, f), each_out(double, u)) {
  double sum = 0;
  for (int child = 0; child < 8; child++)
    sum += teff_at(fine, 2 * i - child / 4, 2 * j - child / 2 % 2, 2 * k - child % 2);
  *f = sum / 2;
  *u = 0;
}

TEFF_KERNEL(prolong, (i, j, k), in(double, 3, coarse), each_inout(double, u)) {
  *u += teff_at(coarse, (i + 1) / 2, (j + 1) / 2, (k + 1) / 2);
}

TEFF_KERNEL(measure_error, (i, j, k), value(double, eigenvalue), each_in(double, f), each_in(double, u),
            reduce(sum, double, squares)) {
  const double error = u - f / eigenvalue;
  *squares += error * error;
}

static void fill_walls(const level *grid, cube u) {
  set_walls(teff_range(1, grid->n + 1, 1, grid->n + 1), grid->n, u);
}

static void smooth_twice(const level *grid) {
  fill_walls(grid, grid->u);
  sweep(grid->cells, grid->u, grid->right_side, grid->spare);
  fill_walls(grid, grid->spare);
  sweep(grid->cells, grid->spare, grid->right_side, grid->u);
}

static void cycle(const level *grid) {
  smooth_twice(grid);
  if (grid->n > MULTIGRID_COARSEST) {
    const level *coarse = grid + 1;
    fill_walls(grid, grid->u);
    find_residual(grid->cells, grid->u, grid->right_side, grid->spare);
    restrict_residual(coarse->cells, grid->spare, coarse->right_side, coarse->u);
    cycle(coarse);
    prolong(grid->cells, coarse->u, grid->u);
  }
  smooth_twice(grid);
}

static cube new_cube(const char *label, teff_index n) { return teff_new(double, label, n + 2, n + 2, n + 2); }

BENCH_ROW(multigrid, size) {
  level levels[MOST_LEVELS] = {0};
  int count = 0;
  for (teff_index n = multigrid_side(size); n >= MULTIGRID_COARSEST; n /= 2)
    levels[count++] = (level){n, teff_range(1, n + 1, 1, n + 1, 1, n + 1), new_cube("u", n),
                              new_cube("spare", n), new_cube("right side", n)};
  const level *finest = levels;
  const double eigenvalue = multigrid_eigenvalue(finest->n);
  write_right_side(finest->cells, finest->n, eigenvalue, finest->right_side);
  while (bench_repeat_many(MULTIGRID_CYCLES)) {
    teff_fill(finest->u, 0);
    start_clock_when_idle();
    for (int step = 0; step < MULTIGRID_CYCLES; step++) cycle(finest);
    teff_wait();
  }
  double squares;
  measure_error(finest->cells, eigenvalue, finest->right_side, finest->u, &squares);
  bench_report("launches", multigrid_is_right(finest->n, squares));
  for (level *grid = levels; grid < levels + count; grid++) {
    teff_release(&grid->u);
    teff_release(&grid->spare);
    teff_release(&grid->right_side);
  }
}
