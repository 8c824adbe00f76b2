// Finite differences in the time domain: a source row, then three kernels in place over unequal ranges.
#include "timing.hpp"

#include <programs/fdtd.h>

using Field = Kokkos::View<double **>;

static void advance(const Loops<2> &loops, int n, double source, const Field &ex, const Field &ey,
                    const Field &hz) {
  auto drive = KOKKOS_LAMBDA(int j) { ey(0, j) = source; };
  auto advance_ey = KOKKOS_LAMBDA(int i, int j) { ey(i, j) -= FDTD_COURANT * (hz(i, j) - hz(i - 1, j)); };
  auto advance_ex = KOKKOS_LAMBDA(int i, int j) { ex(i, j) -= FDTD_COURANT * (hz(i, j) - hz(i, j - 1)); };
  auto advance_hz = KOKKOS_LAMBDA(int i, int j) {
    hz(i, j) -= FDTD_COURANT * (ex(i, j + 1) - ex(i, j) + ey(i + 1, j) - ey(i, j));
  };
  Kokkos::parallel_for("drive", Range(0, n), drive);
  loops.run("ey", {1, 0}, {n, n}, advance_ey);
  loops.run("ex", {0, 1}, {n, n}, advance_ex);
  loops.run("hz", {0, 0}, {n, n}, advance_hz);
}

BENCH_ROW(fdtd, size) {
  const int n = size;
  const Field first("first", n, n), hz("hz", n, n), ex("ex", n, n + 1), ey("ey", n + 1, n);
  const Box<2> cells({0, 0}, {n, n});
  auto mode = KOKKOS_LAMBDA(int i, int j, double &squares) {
    first(i, j) = fdtd_mode(i, j, n);
    squares += first(i, j) * first(i, j);
  };
  double squares;
  Kokkos::parallel_reduce("start", cells, mode, squares);
  const fdtd_answer answer = fdtd_solve(n);
  auto count_right = KOKKOS_LAMBDA(int i, int j, int64_t &count) {
    count += fdtd_cell_is_right(&answer, i, first(i, j), hz(i, j));
  };
  auto start = [&] {
    Kokkos::deep_copy(hz, first);
    Kokkos::deep_copy(ex, 0.0);
    Kokkos::deep_copy(ey, 0.0);
  };
  time_variants<Loops<2>>(
      square_tiles(n), BENCH_STENCIL_STEPS, start,
      [&](const Loops<2> &loops, int step) { advance(loops, n, fdtd_source(step), ex, ey, hz); },
      [&] { return fdtd_is_right(n, squares, count_over(cells, count_right)); });
}
