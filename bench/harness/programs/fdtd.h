/* Yee's scheme for Maxwell's equations, in a conducting box of n × n cells. Hz is at the cells' centres, and
 * Ex and Ey are on their faces. A source drives the first row of Ey.
 *
 * The scheme is linear, so the answer is the sum of two parts: the standing mode that Hz starts with, and the
 * plane wave from the source, which advances by at most one row a step. */
#ifndef BENCH_PROGRAMS_FDTD_H
#define BENCH_PROGRAMS_FDTD_H

#include "../answers.h"

#include <math.h>

#define FDTD_COURANT 0.5

typedef struct {
  double amplitude, wave[BENCH_STENCIL_STEPS];
} fdtd_answer;

static inline double fdtd_source(int step) { return sin(0.4 * (step + 1)); }

BENCH_INLINE double fdtd_mode(int64_t i, int64_t j, int64_t n) {
  const double angle = M_PI / (double)n;
  return cos(2 * angle * ((double)i + 0.5)) * cos(3 * angle * ((double)j + 0.5));
}

static inline fdtd_answer fdtd_solve(int64_t n) {
  const double half_angle = M_PI / 2 / (double)n;
  const double eigenvalue = 4 * (pow(sin(2 * half_angle), 2) + pow(sin(3 * half_angle), 2));
  const int rows = n < BENCH_STENCIL_STEPS ? (int)n : (int)BENCH_STENCIL_STEPS;
  fdtd_answer answer = {1, {0}};
  double change = 0, ey[BENCH_STENCIL_STEPS + 1] = {0};
  for (int step = 0; step < BENCH_STENCIL_STEPS; step++) {
    change -= FDTD_COURANT * FDTD_COURANT * eigenvalue * answer.amplitude;
    answer.amplitude += change;
    ey[0] = fdtd_source(step);
    for (int i = 1; i < rows; i++) ey[i] -= FDTD_COURANT * (answer.wave[i] - answer.wave[i - 1]);
    for (int i = 0; i < rows; i++) answer.wave[i] -= FDTD_COURANT * (ey[i + 1] - ey[i]);
  }
  return answer;
}

/* Takes Hz in one cell of row i, before and after the steps. */
BENCH_INLINE bool fdtd_cell_is_right(const fdtd_answer *answer, int64_t i, double first, double last) {
  return bench_is_near(last, answer->amplitude * first + (i < BENCH_STENCIL_STEPS ? answer->wave[i] : 0));
}

/* Takes the sum of the squares of the mode, and the number of right cells. */
static inline bool fdtd_is_right(int64_t n, double first_squares, int64_t right_cells) {
  return fabs(4 * first_squares / (double)(n * n) - 1) < 1e-9 && right_cells == n * n;
}

#endif
