// Jacobi's iteration with 5 points and swapped buffers.
#include "timing.hpp"

#include <programs/jacobi.h>

using Field = Kokkos::View<double **>;

static void relax(const Loops<2> &loops, int n, const Kokkos::View<const double **> &u, const Field &next) {
  auto point = KOKKOS_LAMBDA(int i, int j) {
    next(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) / 4;
  };
  loops.run("relax", {1, 1}, {n - 1, n - 1}, point);
}

BENCH_ROW(jacobi, size) {
  const int n = size;
  const Field first("first", n, n), u("u", n, n), next("next", n, n);
  const Box<2> inside({1, 1}, {n - 1, n - 1});
  auto mode = KOKKOS_LAMBDA(int i, int j, double &squares) {
    first(i, j) = jacobi_mode(i, j, n);
    squares += first(i, j) * first(i, j);
  };
  double squares;
  Kokkos::parallel_reduce("start", inside, mode, squares);
  const double damping = jacobi_damping(n);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int64_t &count) {
    count += bench_is_near(u(i, j), damping * first(i, j));
  };
  time_variants<Loops<2>>(
      square_tiles(n), BENCH_STENCIL_STEPS, [&] { Kokkos::deep_copy(u, first); },
      [&](const Loops<2> &loops, int step) { relax(loops, n, step % 2 ? next : u, step % 2 ? u : next); },
      [&] { return jacobi_is_right(n, squares, count_over(inside, count_right)); });
}
