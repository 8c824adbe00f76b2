/* Shallow water on column-major data, with its three components on the first axis. */
#include "../support.h"

#include <programs/shallow_water.h>

typedef teff_view(double, 3) state;

TEFF_ELEMENT(water_cell);

static inline water_cell cell_at(teff_const_span(double, 3) q, teff_index i, teff_index j) {
  return (water_cell){
      {teff_at(q, WATER_DEPTH, i, j), teff_at(q, WATER_X_FLOW, i, j), teff_at(q, WATER_Y_FLOW, i, j)}};
}

TEFF_KERNEL(pour, (i, j), inout(double, 3, q)) {
  teff_at(q, WATER_DEPTH, i, j) = water_first_depth(i, j);
  teff_at(q, WATER_X_FLOW, i, j) = teff_at(q, WATER_Y_FLOW, i, j) = 0;
}

TEFF_KERNEL(reflect_at_walls, (along), value(teff_index, n), inout(double, 3, q)) {
  for (int c = 0; c < WATER_COMPONENTS; c++) {
    const double x_sign = c == WATER_X_FLOW ? -1 : 1, y_sign = c == WATER_Y_FLOW ? -1 : 1;
    teff_at(q, c, 0, along) = x_sign * teff_at(q, c, 1, along);
    teff_at(q, c, n + 1, along) = x_sign * teff_at(q, c, n, along);
    teff_at(q, c, along, 0) = y_sign * teff_at(q, c, along, 1);
    teff_at(q, c, along, n + 1) = y_sign * teff_at(q, c, along, n);
  }
}

TEFF_KERNEL(flow, (i, j), in(double, 3, q), inout(double, 3, next)) {
  const water_cell west = cell_at(q, i - 1, j), east = cell_at(q, i + 1, j);
  const water_cell south = cell_at(q, i, j - 1), north = cell_at(q, i, j + 1);
  teff_at(next, WATER_DEPTH, i, j) = water_next(west, east, south, north, WATER_DEPTH);
  teff_at(next, WATER_X_FLOW, i, j) = water_next(west, east, south, north, WATER_X_FLOW);
  teff_at(next, WATER_Y_FLOW, i, j) = water_next(west, east, south, north, WATER_Y_FLOW);
}

TEFF_KERNEL(check_water, (i, j), in(double, 3, q), in_array(water_cell, answers),
            reduce(sum, teff_index, right)) {
  *right += water_is_near(cell_at(q, i, j), answers[bench_pattern_cell(i, j)]);
}

static void advance(teff_index n, state q, state next) {
  reflect_at_walls(teff_range(1, n + 1), n, q);
  flow(teff_range(1, n + 1, 1, n + 1), q, next);
}

BENCH_ROW(shallow_water, size) {
  const teff_index n = bench_whole_periods(size);
  TEFF_SCOPED state q = teff_new_with(TEFF_COLUMN_MAJOR, double, "q", WATER_COMPONENTS, n + 2, n + 2);
  TEFF_SCOPED state next = teff_new_with(TEFF_COLUMN_MAJOR, double, "next", WATER_COMPONENTS, n + 2, n + 2);
  const teff_range cells = teff_range(1, n + 1, 1, n + 1);
  while (bench_repeat_many(BENCH_STENCIL_STEPS)) {
    pour(cells, q);
    start_clock_when_idle();
    for (int step = 0; step < BENCH_STENCIL_STEPS; step += 2) {
      advance(n, q, next);
      advance(n, next, q);
    }
    teff_wait();
  }
  water_cell pattern[BENCH_PATTERN_CELLS];
  water_solve(pattern);
  TEFF_SCOPED teff_view(water_cell, 1) answers =
      teff_wrap(water_cell, "answers", pattern, BENCH_PATTERN_CELLS);
  teff_index right;
  check_water(cells, q, answers, &right);
  bench_report("launches", right == n * n);
}
