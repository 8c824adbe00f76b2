// Reaction and diffusion in float, with indices that wrap around the edges.
#include "timing.hpp"

#include <programs/gray_scott.h>

using Field = Kokkos::View<float **>;
using Values = Kokkos::View<const float **>;

static KOKKOS_INLINE_FUNCTION float around(const Values &f, int i, int j, int n) {
  return f(i == 0 ? n - 1 : i - 1, j) + f(i == n - 1 ? 0 : i + 1, j) + f(i, j == 0 ? n - 1 : j - 1) +
         f(i, j == n - 1 ? 0 : j + 1);
}

static void react(const Loops<2> &loops, int n, const Values &u, const Values &v, const Field &next_u,
                  const Field &next_v) {
  auto point = KOKKOS_LAMBDA(int i, int j) {
    const gray_scott_cell cell = gray_scott_next(u(i, j), v(i, j), around(u, i, j, n), around(v, i, j, n));
    next_u(i, j) = cell.u;
    next_v(i, j) = cell.v;
  };
  loops.run("react", {0, 0}, {n, n}, point);
}

BENCH_ROW(gray_scott, size) {
  const int n = bench_whole_periods(size);
  const Field u("u", n, n), v("v", n, n), next_u("next u", n, n), next_v("next v", n, n);
  const Box<2> cells({0, 0}, {n, n});
  auto seed = KOKKOS_LAMBDA(int i, int j) {
    const gray_scott_cell cell = gray_scott_first(i, j);
    u(i, j) = cell.u;
    v(i, j) = cell.v;
  };
  auto advance = [&](const Loops<2> &loops, int step) {
    if (step % 2)
      react(loops, n, next_u, next_v, u, v);
    else
      react(loops, n, u, v, next_u, next_v);
  };
  const auto answers = solved<gray_scott_cell>(BENCH_PATTERN_CELLS, gray_scott_solve);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int64_t &count) {
    count += gray_scott_is_near(u(i, j), v(i, j), answers(bench_pattern_cell(i, j)));
  };
  time_variants<Loops<2>>(
      square_tiles(n), BENCH_STENCIL_STEPS, [&] { Kokkos::parallel_for("seed", cells, seed); }, advance,
      [&] { return count_over(cells, count_right) == int64_t(n) * n; });
}
