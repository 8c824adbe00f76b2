/* Reaction and diffusion in float, with indices that wrap around the edges. */
#include "../support.h"

#include <programs/gray_scott.h>

TEFF_ELEMENT(gray_scott_cell);

TEFF_KERNEL(seed_species, (i, j), each_out(float, u), each_out(float, v)) {
  const gray_scott_cell cell = gray_scott_first(i, j);
  *u = cell.u;
  *v = cell.v;
}

static inline float around(teff_const_span(float, 2) f, teff_index i, teff_index j, teff_index n) {
  return teff_at(f, i == 0 ? n - 1 : i - 1, j) + teff_at(f, i == n - 1 ? 0 : i + 1, j) +
         teff_at(f, i, j == 0 ? n - 1 : j - 1) + teff_at(f, i, j == n - 1 ? 0 : j + 1);
}

TEFF_KERNEL(react, (i, j), value(teff_index, n), in(float, 2, u), in(float, 2, v), each_out(float, next_u),
            each_out(float, next_v)) {
  const gray_scott_cell cell =
      gray_scott_next(teff_at(u, i, j), teff_at(v, i, j), around(u, i, j, n), around(v, i, j, n));
  *next_u = cell.u;
  *next_v = cell.v;
}

TEFF_KERNEL(check_species, (i, j), each_in(float, u), each_in(float, v), in_array(gray_scott_cell, answers),
            reduce(sum, teff_index, right)) {
  *right += gray_scott_is_near(u, v, answers[bench_pattern_cell(i, j)]);
}

BENCH_ROW(gray_scott, size) {
  const teff_index n = bench_whole_periods(size);
  TEFF_SCOPED teff_view(float, 2) u = teff_new(float, "u", n, n), next_u = teff_new(float, "next u", n, n);
  TEFF_SCOPED teff_view(float, 2) v = teff_new(float, "v", n, n), next_v = teff_new(float, "next v", n, n);
  const teff_range cells = teff_over(u);
  while (bench_repeat_many(BENCH_STENCIL_STEPS)) {
    seed_species(cells, u, v);
    start_clock_when_idle();
    for (int step = 0; step < BENCH_STENCIL_STEPS; step += 2) {
      react(cells, n, u, v, next_u, next_v);
      react(cells, n, next_u, next_v, u, v);
    }
    teff_wait();
  }
  gray_scott_cell pattern[BENCH_PATTERN_CELLS];
  gray_scott_solve(pattern);
  TEFF_SCOPED teff_view(gray_scott_cell, 1) answers =
      teff_wrap(gray_scott_cell, "answers", pattern, BENCH_PATTERN_CELLS);
  teff_index right;
  check_species(cells, u, v, answers, &right);
  bench_report("launches", right == n * n);
}
