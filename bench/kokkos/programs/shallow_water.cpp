// Shallow water on column-major data, with its three components on the first axis.
#include "timing.hpp"

#include <programs/shallow_water.h>

using State = Kokkos::View<double ***, Kokkos::LayoutLeft>;
using ColumnLoops = Loops<2, true>;

static KOKKOS_INLINE_FUNCTION water_cell cell_at(const State &q, int i, int j) {
  return {{q(0, i, j), q(1, i, j), q(2, i, j)}};
}

static void advance(const ColumnLoops &loops, int n, const State &q, const State &next) {
  auto reflect_at_walls = KOKKOS_LAMBDA(int along) {
    for (int c = 0; c < WATER_COMPONENTS; c++) {
      const double x_sign = c == WATER_X_FLOW ? -1 : 1, y_sign = c == WATER_Y_FLOW ? -1 : 1;
      q(c, 0, along) = x_sign * q(c, 1, along);
      q(c, n + 1, along) = x_sign * q(c, n, along);
      q(c, along, 0) = y_sign * q(c, along, 1);
      q(c, along, n + 1) = y_sign * q(c, along, n);
    }
  };
  auto flow = KOKKOS_LAMBDA(int i, int j) {
    const water_cell west = cell_at(q, i - 1, j), east = cell_at(q, i + 1, j);
    const water_cell south = cell_at(q, i, j - 1), north = cell_at(q, i, j + 1);
    for (int c = 0; c < WATER_COMPONENTS; c++) next(c, i, j) = water_next(west, east, south, north, c);
  };
  Kokkos::parallel_for("walls", Range(1, n + 1), reflect_at_walls);
  loops.run("flow", {1, 1}, {n + 1, n + 1}, flow);
}

BENCH_ROW(shallow_water, size) {
  const int n = bench_whole_periods(size), components = WATER_COMPONENTS;
  const State q("q", components, n + 2, n + 2), next("next", components, n + 2, n + 2);
  const ColumnLoops::Policy cells({1, 1}, {n + 1, n + 1});
  auto pour = KOKKOS_LAMBDA(int i, int j) {
    for (int c = 0; c < WATER_COMPONENTS; c++) q(c, i, j) = c == WATER_DEPTH ? water_first_depth(i, j) : 0;
  };
  const auto answers = solved<water_cell>(BENCH_PATTERN_CELLS, water_solve);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int64_t &count) {
    count += water_is_near(cell_at(q, i, j), answers(bench_pattern_cell(i, j)));
  };
  // The CPU's tiles are meant for rows, so they are transposed.
  auto tiles = square_tiles(n);
  if (!on_gpu)
    for (Point<2> &tile : tiles) std::swap(tile[0], tile[1]);
  time_variants<ColumnLoops>(
      tiles, BENCH_STENCIL_STEPS, [&] { Kokkos::parallel_for("pour", cells, pour); },
      [&](const ColumnLoops &loops, int step) {
        advance(loops, n, step % 2 ? next : q, step % 2 ? q : next);
      },
      [&] { return count_over(cells, count_right) == int64_t(n) * n; });
}
