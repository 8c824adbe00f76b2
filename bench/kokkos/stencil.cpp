#include "support.hpp"

// Without tiles, the best loop on a GPU is one 32-bit index in memory order, and on a CPU a plain nest.
using FlatRange = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;

BENCH_ROW(stencil5, size) {
  const int side = size, end = side - 1;
  Kokkos::View<double **> u("u", side, side), v("v", side, side);
  Box<2> whole({0, 0}, {side, side});
  Kokkos::parallel_for(
      "input", whole, KOKKOS_LAMBDA(int i, int j) { u(i, j) = bench_square_cell(i, j, side); });
  auto count_right = KOKKOS_LAMBDA(int i, int j, int64_t &count) {
    count += v(i, j) == bench_stencil5_answer(i, j, side);
  };
  auto is_right = [&] { return count_over(whole, count_right) == size * size; };

  auto stencil = KOKKOS_LAMBDA(int i, int j) {
    v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - 4 * u(i, j);
  };
  time_until_done([&] { Kokkos::parallel_for("stencil", Box<2>({1, 1}, {end, end}), stencil); });
  bench_report("MDRangePolicy", is_right());

  using Tiles = std::vector<Box<2>::tile_type>;
  Tiles tiles = on_gpu ? Tiles{{32, 8}, {64, 4}, {128, 2}, {256, 1}, {64, 8}} : Tiles{{16, side}, {64, 1024}};
  time_best_tile<2>({1, 1}, {end, end}, tiles, v, stencil, is_right);

  Kokkos::deep_copy(v, 0.0);
  if (on_gpu) {
    auto point = KOKKOS_LAMBDA(int p) {
      int i = p % side, j = p / side;
      if (i > 0 && j > 0 && i < end && j < end) stencil(i, j);
    };
    time_until_done([&] { Kokkos::parallel_for("stencil", FlatRange(0, side * side), point); });
  } else {
    auto line = KOKKOS_LAMBDA(int i) {
      for (int j = 1; j < end; j++) stencil(i, j);
    };
    time_until_done([&] { Kokkos::parallel_for("stencil", Range(1, end), line); });
  }
  bench_report_tuned("RangePolicy", is_right());
}

BENCH_ROW(stencil7, size) {
  const int side = size, end = side - 1;
  Kokkos::View<double ***> u("u", side, side, side), v("v", side, side, side);
  Box<3> whole({0, 0, 0}, {side, side, side});
  Kokkos::parallel_for(
      "input", whole, KOKKOS_LAMBDA(int i, int j, int k) { u(i, j, k) = bench_cube_cell(i, j, k, side); });
  auto count_right = KOKKOS_LAMBDA(int i, int j, int k, int64_t &count) {
    count += v(i, j, k) == bench_stencil7_answer(i, j, k, side);
  };
  auto is_right = [&] { return count_over(whole, count_right) == size * size * size; };

  auto stencil = KOKKOS_LAMBDA(int i, int j, int k) {
    v(i, j, k) = u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) +
                 u(i, j, k + 1) - 6 * u(i, j, k);
  };
  time_until_done([&] { Kokkos::parallel_for("stencil", Box<3>({1, 1, 1}, {end, end, end}), stencil); });
  bench_report("MDRangePolicy", is_right());

  time_best_tile<3>({1, 1, 1}, {end, end, end}, cube_tiles(side), v, stencil, is_right);

  Kokkos::deep_copy(v, 0.0);
  if (on_gpu) {
    auto point = KOKKOS_LAMBDA(int p) {
      int line = p / side, i = p % side, j = line % side, k = line / side;
      if (i > 0 && j > 0 && k > 0 && i < end && j < end && k < end) stencil(i, j, k);
    };
    time_until_done([&] { Kokkos::parallel_for("stencil", FlatRange(0, side * side * side), point); });
  } else {
    auto plane = KOKKOS_LAMBDA(int i) {
      for (int j = 1; j < end; j++)
        for (int k = 1; k < end; k++) stencil(i, j, k);
    };
    time_until_done([&] { Kokkos::parallel_for("stencil", Range(1, end), plane); });
  }
  bench_report_tuned("RangePolicy", is_right());
}
