/* Conjugate gradients for one implicit step of heat conduction between insulating walls. The cells are
 * numbered from 1 to n. The matrix has 5 points, and is given by the conductance of each cell's two lower
 * faces. */
#ifndef BENCH_PROGRAMS_CONDUCTION_H
#define BENCH_PROGRAMS_CONDUCTION_H

#include "pattern.h"

enum { CONDUCTION_ITERATIONS = 12 };

/* Of the face between two cells. */
BENCH_INLINE double conduction_conductance(int64_t i, int64_t j, int64_t other_i, int64_t other_j) {
  return 2 + 2 * (bench_mirrored_noise(i - 1, j - 1) + bench_mirrored_noise(other_i - 1, other_j - 1));
}

BENCH_INLINE double conduction_right_side(int64_t i, int64_t j) {
  return bench_mirrored_noise(j - 1, i - 1) - 0.5;
}

/* Takes the squared norms of the right side, of the residual that CG tracked, and of b - A x. The repeating
 * pattern makes the residual fall by the same recorded factor at every size. */
static inline bool conduction_is_right(double initial, double tracked, double actual) {
  return bench_cg_is_right(initial, tracked, actual) && fabs(tracked / initial / 2.44659536444e-5 - 1) < 1e-6;
}

#endif
