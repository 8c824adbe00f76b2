// Multigrid V(2,2) cycles, with a wall kernel before each sweep.
#include "timing.hpp"

#include <programs/multigrid.h>

namespace {

using Cube = Kokkos::View<double ***>;
using ConstCube = Kokkos::View<const double ***>;

struct Level {
  int n;
  Cube u, spare, right_side;
};

template <class Body> void over_cells(const char *label, const Loops<3> &loops, int n, const Body &body) {
  loops.run(label, {1, 1, 1}, {n + 1, n + 1, n + 1}, body);
}

// A cube's tile does not fit its walls, so both tuned variants run them flat.
void fill_walls(const Loops<3> &loops, int n, const Cube &u) {
  auto point = KOKKOS_LAMBDA(int a, int b) {
    u(0, a, b) = -u(1, a, b);
    u(n + 1, a, b) = -u(n, a, b);
    u(a, 0, b) = -u(a, 1, b);
    u(a, n + 1, b) = -u(a, n, b);
    u(a, b, 0) = -u(a, b, 1);
    u(a, b, n + 1) = -u(a, b, n);
  };
  Loops<2>{.flat = loops.flat || loops.tile[0]}.run("walls", {1, 1}, {n + 1, n + 1}, point);
}

KOKKOS_INLINE_FUNCTION double residual_at(const ConstCube &u, double f, int i, int j, int k) {
  return multigrid_residual(f, u(i, j, k),
                            u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) +
                                u(i, j, k - 1) + u(i, j, k + 1));
}

void sweep(const Loops<3> &loops, int n, const ConstCube &u, const ConstCube &f, const Cube &next) {
  auto cell = KOKKOS_LAMBDA(int i, int j, int k) {
    next(i, j, k) = multigrid_relaxed(u(i, j, k), residual_at(u, f(i, j, k), i, j, k));
  };
  over_cells("sweep", loops, n, cell);
}

void find_residual(const Loops<3> &loops, int n, const ConstCube &u, const ConstCube &f,
                   const Cube &residual) {
  auto cell = KOKKOS_LAMBDA(int i, int j, int k) { residual(i, j, k) = residual_at(u, f(i, j, k), i, j, k); };
  over_cells("residual", loops, n, cell);
}

// The mean of 8 cells is multiplied by 4, as the spacing doubles.
void restrict_residual(const Loops<3> &loops, int n, const ConstCube &fine, const Cube &f, const Cube &u) {
  auto cell = KOKKOS_LAMBDA(int i, int j, int k) {
    double sum = 0;
    for (int child = 0; child < 8; child++)
      sum += fine(2 * i - child / 4, 2 * j - child / 2 % 2, 2 * k - child % 2);
    f(i, j, k) = sum / 2;
    u(i, j, k) = 0;
  };
  over_cells("restrict", loops, n, cell);
}

void prolong(const Loops<3> &loops, int n, const ConstCube &coarse, const Cube &u) {
  auto cell = KOKKOS_LAMBDA(int i, int j, int k) {
    u(i, j, k) += coarse((i + 1) / 2, (j + 1) / 2, (k + 1) / 2);
  };
  over_cells("prolong", loops, n, cell);
}

void smooth_twice(const Loops<3> &loops, const Level *grid) {
  fill_walls(loops, grid->n, grid->u);
  sweep(loops, grid->n, grid->u, grid->right_side, grid->spare);
  fill_walls(loops, grid->n, grid->spare);
  sweep(loops, grid->n, grid->spare, grid->right_side, grid->u);
}

void cycle(const Loops<3> &loops, const Level *grid) {
  smooth_twice(loops, grid);
  if (grid->n > MULTIGRID_COARSEST) {
    const Level *coarse = grid + 1;
    fill_walls(loops, grid->n, grid->u);
    find_residual(loops, grid->n, grid->u, grid->right_side, grid->spare);
    restrict_residual(loops, coarse->n, grid->spare, coarse->right_side, coarse->u);
    cycle(loops, coarse);
    prolong(loops, grid->n, coarse->u, grid->u);
  }
  smooth_twice(loops, grid);
}

Cube new_cube(const std::string &label, int n) { return Cube(label, n + 2, n + 2, n + 2); }

} // namespace

BENCH_ROW(multigrid, size) {
  const int n = multigrid_side(size);
  std::vector<Level> levels;
  for (int side = n; side >= MULTIGRID_COARSEST; side /= 2)
    levels.push_back({side, new_cube("u", side), new_cube("spare", side), new_cube("right side", side)});
  const Cube u = levels[0].u, f = levels[0].right_side;
  const Box<3> cells({1, 1, 1}, {n + 1, n + 1, n + 1});
  const double eigenvalue = multigrid_eigenvalue(n);
  auto right_side = KOKKOS_LAMBDA(int i, int j, int k) {
    f(i, j, k) = eigenvalue * multigrid_solution(i, j, k, n);
  };
  Kokkos::parallel_for("right side", cells, right_side);
  auto add_error = KOKKOS_LAMBDA(int i, int j, int k, double &squares) {
    const double error = u(i, j, k) - f(i, j, k) / eigenvalue;
    squares += error * error;
  };
  auto is_right = [&] {
    double squares;
    Kokkos::parallel_reduce("error", cells, add_error, squares);
    return multigrid_is_right(n, squares);
  };
  time_variants<Loops<3>>(
      cube_tiles(n), MULTIGRID_CYCLES, [&] { Kokkos::deep_copy(u, 0.0); },
      [&](const Loops<3> &loops, int) { cycle(loops, levels.data()); }, is_right);
}
