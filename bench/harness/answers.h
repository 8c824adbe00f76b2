/* What each row must compute. The inline functions are for kernels that count the right elements. */
#ifndef BENCH_ANSWERS_H
#define BENCH_ANSWERS_H

#include "inputs.h"

BENCH_INLINE bool bench_is_near(double result, double answer) {
  return result > answer - 1e-12 && result < answer + 1e-12;
}

BENCH_INLINE double bench_triad_answer(int64_t i) { return bench_stream_x(i) + 3 * bench_stream_y(i); }

/* After `repeats` bursts of launches that each add 2 x. */
BENCH_INLINE double bench_burst_answer(int64_t i, int64_t repeats) {
  return 2 * bench_stream_x(i) * (double)(repeats * BENCH_LAUNCHES_PER_WAIT);
}

/* The inclusive scan of bench_stream_x. */
BENCH_INLINE double bench_scan_answer(int64_t i) {
  int64_t periods = (i + 1) / BENCH_X_PERIOD, rest = (i + 1) % BENCH_X_PERIOD;
  return (double)(periods * BENCH_X_PERIOD * (BENCH_X_PERIOD + 1) + rest * (rest + 1)) / 2;
}

BENCH_INLINE bool bench_is_interior(int64_t i, int64_t side) { return i > 0 && i < side - 1; }

BENCH_INLINE double bench_stencil5_answer(int64_t i, int64_t j, int64_t side) {
  if (!bench_is_interior(i, side) || !bench_is_interior(j, side)) return 0;
  double sum = -4 * bench_square_cell(i, j, side);
  for (int d = -1; d <= 1; d += 2)
    sum += bench_square_cell(i + d, j, side) + bench_square_cell(i, j + d, side);
  return sum;
}

BENCH_INLINE double bench_stencil7_answer(int64_t i, int64_t j, int64_t k, int64_t side) {
  if (!bench_is_interior(i, side) || !bench_is_interior(j, side) || !bench_is_interior(k, side)) return 0;
  double sum = -6 * bench_cube_cell(i, j, k, side);
  for (int d = -1; d <= 1; d += 2)
    sum += bench_cube_cell(i + d, j, k, side) + bench_cube_cell(i, j + d, k, side) +
           bench_cube_cell(i, j, k + d, side);
  return sum;
}

/* In each round trip, the host adds 1 to the first of n digits and the device adds 1 to the last. */
BENCH_INLINE double bench_round_trip_answer(int64_t i, int64_t n, int64_t trips) {
  return bench_digit(i) + (double)(trips * ((i == 0) + (i == n - 1)));
}

BENCH_INLINE double bench_scatter_answer(int row, int column, int n) {
  double sum = 0;
  for (int j = 0; j < BENCH_SCATTER_NEIGHBOURS; j++) sum += bench_scatter_value((row - j + n) % n, column);
  return sum;
}

BENCH_INLINE bool bench_chain_is_right(int64_t i, double result) {
  double y = bench_chain_y(i);
  for (int step = 0; step < BENCH_CHAIN_STEPS; step++) y = bench_chain_factor(step) * y + bench_chain_x(i);
  return bench_is_near(result, y);
}

/* The matrix times bench_digit. */
BENCH_INLINE double bench_spmv_answer(int row, int side) {
  int i = row / (side * side), j = row / side % side, k = row % side;
  double sum = 27 * bench_digit(row);
  for (int a = bench_first_neighbour(i); a <= bench_last_neighbour(i, side); a++)
    for (int b = bench_first_neighbour(j); b <= bench_last_neighbour(j, side); b++)
      for (int c = bench_first_neighbour(k); c <= bench_last_neighbour(k, side); c++)
        sum -= bench_cube_cell(a, b, c, side);
  return sum;
}

/* `answers` are those of bench_lbm_answers. */
BENCH_INLINE bool bench_flow_is_right(bench_flow result, const bench_flow *answers, int64_t i, int64_t j,
                                      int64_t k) {
  const bench_flow answer = answers[bench_lbm_cell(i, j, k)];
  return bench_is_near(result.density, answer.density) && bench_is_near(result.x, answer.x) &&
         bench_is_near(result.y, answer.y) && bench_is_near(result.z, answer.z);
}

#ifdef __cplusplus
extern "C" {
#endif

double bench_dot_answer(int64_t n);
bool bench_histogram_is_right(const int *bins, int64_t n);
bool bench_complex_sum_is_right(double real, double imaginary, int64_t n);
bool bench_moments_are_normal(double sum, double sum_of_squares, int64_t n);

/* Takes the squared norms of the right side, of the residual that CG tracked, and of b - A x. */
bool bench_cg_is_right(double initial, double tracked, double actual);

/* Takes the potential energy before and after BENCH_MD_STEPS, and the kinetic energy after. */
bool bench_md_is_right(int64_t atoms, double first_potential, double last_potential, double last_kinetic);

/* The factor by which bench_heat_steps shrink the mode (1, 2, 3) in a cube of n cells a side. */
double bench_heat_damping(int64_t n);

/* Takes the sum of the squares of that mode, and the number of inner cells that shrank by the factor. */
bool bench_heat_is_right(int64_t n, double first_squares, int64_t right_cells);

/* Gives the flow in each cell of the tile, after steps from equilibrium at bench_first_flow. */
void bench_lbm_answers(int steps, bench_flow answers[BENCH_LBM_TILE_CELLS]);

#ifdef __cplusplus
}
#endif

#endif
