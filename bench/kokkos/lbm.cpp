// The steps of examples/lbm, in the same layout: Kokkos' default for the device.
#include "support.hpp"

namespace {

constexpr int directions = 19;
using Populations = Kokkos::View<double ***[directions]>;
using ConstPopulations = Kokkos::View<const double ***[directions]>;

// Device code cannot reach a table outside a function.
KOKKOS_INLINE_FUNCTION int direction(int q, int axis) {
  static constexpr int table[directions][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},   {0, -1, 0},
                                               {0, 0, 1},  {0, 0, -1},  {1, 1, 0},   {-1, -1, 0}, {1, -1, 0},
                                               {-1, 1, 0}, {1, 0, 1},   {-1, 0, -1}, {1, 0, -1},  {-1, 0, 1},
                                               {0, 1, 1},  {0, -1, -1}, {0, 1, -1},  {0, -1, 1}};
  return table[q][axis];
}

KOKKOS_INLINE_FUNCTION double equilibrium(int q, bench_flow here) {
  const double weight = q == 0 ? 1.0 / 3 : q <= 6 ? 1.0 / 18 : 1.0 / 36;
  const double along = direction(q, 0) * here.x + direction(q, 1) * here.y + direction(q, 2) * here.z;
  const double squared = here.x * here.x + here.y * here.y + here.z * here.z;
  return weight * here.density * (1 + 3 * along + 4.5 * along * along - 1.5 * squared);
}

KOKKOS_INLINE_FUNCTION bench_flow flow_of(const double (&populations)[directions]) {
  bench_flow sum{};
  for (int q = 0; q < directions; q++) {
    sum.density += populations[q];
    sum.x += direction(q, 0) * populations[q];
    sum.y += direction(q, 1) * populations[q];
    sum.z += direction(q, 2) * populations[q];
  }
  return {sum.density, sum.x / sum.density, sum.y / sum.density, sum.z / sum.density};
}

KOKKOS_INLINE_FUNCTION int wrapped(int i, int n) { return i < 0 ? n - 1 : i == n ? 0 : i; }

void advance(const Box<3> &cells, const ConstPopulations &f, const Populations &next, double viscosity) {
  const double rate = 1 / (3 * viscosity + 0.5);
  auto stream_and_collide = KOKKOS_LAMBDA(int i, int j, int k) {
    double arrived[directions];
    for (int q = 0; q < directions; q++)
      arrived[q] =
          f(wrapped(i - direction(q, 0), f.extent_int(0)), wrapped(j - direction(q, 1), f.extent_int(1)),
            wrapped(k - direction(q, 2), f.extent_int(2)), q);
    const bench_flow here = flow_of(arrived);
    for (int q = 0; q < directions; q++)
      next(i, j, k, q) = arrived[q] + rate * (equilibrium(q, here) - arrived[q]);
  };
  Kokkos::parallel_for("stream and collide", cells, stream_and_collide);
}

} // namespace

BENCH_ROW(lbm, size) {
  using Tile = Box<3>::tile_type;
  const int n = bench_lbm_side(size), steps = bench_time_steps(n);
  const Populations f("f", n, n, n), next("next", n, n, n);
  const Box<3> box({0, 0, 0}, {n, n, n});
  auto start = KOKKOS_LAMBDA(int i, int j, int k) {
    const bench_flow first = bench_first_flow(i, j, k);
    for (int q = 0; q < directions; q++) f(i, j, k, q) = equilibrium(q, first);
  };

  const Kokkos::View<bench_flow *> answers("answers", BENCH_LBM_TILE_CELLS);
  const auto flows = Kokkos::create_mirror_view(answers);
  bench_lbm_answers(steps, flows.data());
  Kokkos::deep_copy(answers, flows);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int k, int64_t &count) {
    double populations[directions];
    for (int q = 0; q < directions; q++) populations[q] = f(i, j, k, q);
    count += bench_flow_is_right(flow_of(populations), answers.data(), i, j, k);
  };

  auto time_steps = [&](const Box<3> &cells) {
    while (bench_repeat_many(steps)) {
      Kokkos::parallel_for("start", box, start);
      wait_for_device();
      bench_restart_clock();
      for (int step = 0; step < steps; step += 2) {
        advance(cells, f, next, BENCH_LBM_VISCOSITY);
        advance(cells, next, f, BENCH_LBM_VISCOSITY);
      }
      wait_for_device();
    }
    return count_over(box, count_right) == int64_t(n) * n * n;
  };
  bench_report("MDRangePolicy", time_steps(box));

  // This kernel needs many registers, so small blocks fill a GPU best.
  std::vector<Tile> tiles =
      on_gpu ? std::vector<Tile>{{32, 4, 2}, {32, 4, 1}, {32, 2, 1}, {8, 4, 2}} : cube_tiles(n);
  auto tiled = [&](const Tile &tile) { return Box<3>({0, 0, 0}, {n, n, n}, tile); };
  const Tile tile =
      fastest(tiles, [&](const Tile &candidate) { advance(tiled(candidate), f, next, BENCH_LBM_VISCOSITY); });
  bench_report_tuned(tile_name(tile).c_str(), time_steps(tiled(tile)));
}
