// The steps of examples/heat.
#include "support.hpp"

using Field = Kokkos::View<double ***>;

static void advance(const Box<3> &cells, const Kokkos::View<const double ***> &u, const Field &next) {
  auto step = KOKKOS_LAMBDA(int i, int j, int k) {
    const double neighbours =
        u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1);
    next(i, j, k) = u(i, j, k) + BENCH_HEAT_COURANT * (neighbours - 6 * u(i, j, k));
  };
  Kokkos::parallel_for("advance", cells, step);
}

BENCH_ROW(heat, size) {
  using Tile = Box<3>::tile_type;
  constexpr double pi = Kokkos::numbers::pi;
  const int n = size, steps = bench_time_steps(n);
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

  auto time_steps = [&](const Box<3> &cells) {
    while (bench_repeat_many(steps)) {
      Kokkos::deep_copy(u, first);
      bench_restart_clock();
      for (int step = 0; step < steps; step += 2) {
        advance(cells, u, next);
        advance(cells, next, u);
      }
      wait_for_device();
    }
    return bench_heat_is_right(n, squares, count_over(inside, count_right));
  };
  bench_report("MDRangePolicy", time_steps(inside));

  auto tiled = [&](const Tile &tile) { return Box<3>({1, 1, 1}, {n, n, n}, tile); };
  const Tile tile =
      fastest(cube_tiles(n), [&](const Tile &candidate) { advance(tiled(candidate), u, next); });
  bench_report_tuned(tile_name(tile).c_str(), time_steps(tiled(tile)));
}
