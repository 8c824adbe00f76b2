// The steps of examples/heat.
#include "programs/timing.hpp"

using Field = Kokkos::View<double ***>;

static void advance(const Loops<3> &loops, int n, const Kokkos::View<const double ***> &u,
                    const Field &next) {
  auto step = KOKKOS_LAMBDA(int i, int j, int k) {
    const double neighbours =
        u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1);
    next(i, j, k) = u(i, j, k) + BENCH_HEAT_COURANT * (neighbours - 6 * u(i, j, k));
  };
  loops.run("advance", {1, 1, 1}, {n, n, n}, step);
}

BENCH_ROW(heat, size) {
  constexpr double pi = Kokkos::numbers::pi;
  const int n = size;
  const Field first("first", n + 1, n + 1, n + 1), u("u", n + 1, n + 1, n + 1),
      next("next", n + 1, n + 1, n + 1);
  const Box<3> inside({1, 1, 1}, {n, n, n});
  const double h = 1.0 / n, damping = bench_heat_damping(n);
  auto mode = KOKKOS_LAMBDA(int i, int j, int k, double &squares) {
    first(i, j, k) = Kokkos::sin(pi * i * h) * Kokkos::sin(2 * pi * j * h) * Kokkos::sin(3 * pi * k * h);
    squares += first(i, j, k) * first(i, j, k);
  };
  double squares;
  Kokkos::parallel_reduce("start", inside, mode, squares);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int k, int64_t &count) {
    count += bench_is_near(u(i, j, k), damping * first(i, j, k));
  };
  time_variants<Loops<3>>(
      cube_tiles(n), bench_heat_steps(n), [&] { Kokkos::deep_copy(u, first); },
      [&](const Loops<3> &loops, int step) { advance(loops, n, step % 2 ? next : u, step % 2 ? u : next); },
      [&] { return bench_heat_is_right(n, squares, count_over(inside, count_right)); });
}
