// Conjugate gradients with 5 points, its scalars on the host, and reflecting halos.
#include "timing.hpp"

#include <programs/conduction.h>

using Field = Kokkos::View<double **>;
using Values = Kokkos::View<const double **>;

// Sets q to the matrix times p, and returns their dot product.
static double multiply(const Loops<2> &loops, int n, const Values &kx, const Values &ky, const Field &p,
                       const Field &q) {
  auto reflect_rows = KOKKOS_LAMBDA(int j) {
    p(0, j) = p(1, j);
    p(n + 1, j) = p(n, j);
  };
  auto reflect_columns = KOKKOS_LAMBDA(int i) {
    p(i, 0) = p(i, 1);
    p(i, n + 1) = p(i, n);
  };
  auto apply_matrix = KOKKOS_LAMBDA(int i, int j, double &pq) {
    const double centre = p(i, j);
    const double product = centre + kx(i, j) * (centre - p(i - 1, j)) +
                           kx(i + 1, j) * (centre - p(i + 1, j)) + ky(i, j) * (centre - p(i, j - 1)) +
                           ky(i, j + 1) * (centre - p(i, j + 1));
    q(i, j) = product;
    pq += centre * product;
  };
  Kokkos::parallel_for("reflect rows", Range(1, n + 1), reflect_rows);
  Kokkos::parallel_for("reflect columns", Range(1, n + 1), reflect_columns);
  return loops.reduce("matrix", {1, 1}, {n + 1, n + 1}, apply_matrix);
}

// Returns the squared norm of the new residual.
static double descend(const Loops<2> &loops, int n, double alpha, const Values &p, const Values &q,
                      const Field &x, const Field &r) {
  auto cell = KOKKOS_LAMBDA(int i, int j, double &norm) {
    const double residual = r(i, j) - alpha * q(i, j);
    x(i, j) += alpha * p(i, j);
    r(i, j) = residual;
    norm += residual * residual;
  };
  return loops.reduce("descend", {1, 1}, {n + 1, n + 1}, cell);
}

static void update_direction(const Loops<2> &loops, int n, double beta, const Values &r, const Field &p) {
  auto cell = KOKKOS_LAMBDA(int i, int j) { p(i, j) = r(i, j) + beta * p(i, j); };
  loops.run("direction", {1, 1}, {n + 1, n + 1}, cell);
}

BENCH_ROW(conduction, size) {
  const int n = bench_whole_periods(size), side = n + 2;
  const Field kx("kx", side, side), ky("ky", side, side), x("x", side, side), r("r", side, side),
      p("p", side, side), q("q", side, side);
  const Box<2> cells({1, 1}, {n + 1, n + 1});
  auto conductances = KOKKOS_LAMBDA(int i, int j) {
    kx(i, j) = conduction_conductance(i, j, i - 1, j);
    ky(i, j) = conduction_conductance(i, j, i, j - 1);
  };
  Kokkos::parallel_for("conductances", Box<2>({0, 0}, {side, side}), conductances);
  auto start_from_zero = KOKKOS_LAMBDA(int i, int j, double &sum) {
    x(i, j) = 0;
    r(i, j) = p(i, j) = conduction_right_side(i, j);
    sum += r(i, j) * r(i, j);
  };
  auto measure_residual = KOKKOS_LAMBDA(int i, int j, double &sum) {
    const double residual = conduction_right_side(i, j) - q(i, j);
    sum += residual * residual;
  };

  double initial = 0, norm = 0;
  auto start = [&] {
    Kokkos::parallel_reduce("start", cells, start_from_zero, initial);
    norm = initial;
  };
  auto iterate = [&](const Loops<2> &loops, int) {
    const double last_norm = norm, alpha = norm / multiply(loops, n, kx, ky, p, q);
    norm = descend(loops, n, alpha, p, q, x, r);
    update_direction(loops, n, norm / last_norm, r, p);
  };
  auto is_right = [&] {
    double actual;
    multiply({}, n, kx, ky, x, q);
    Kokkos::parallel_reduce("residual", cells, measure_residual, actual);
    return conduction_is_right(initial, norm, actual);
  };
  time_variants<Loops<2>>(square_tiles(n), CONDUCTION_ITERATIONS, start, iterate, is_right);
}
