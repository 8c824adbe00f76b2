/* Jacobi's iteration for Laplace's equation, on n × n points whose edges stay at zero. It starts from one
 * sine mode, which each step shrinks by a known factor. */
#ifndef BENCH_PROGRAMS_JACOBI_H
#define BENCH_PROGRAMS_JACOBI_H

#include "../answers.h"

#include <math.h>

BENCH_INLINE double jacobi_mode(int64_t i, int64_t j, int64_t n) {
  const double angle = M_PI / (double)(n - 1);
  return sin(2 * angle * (double)i) * sin(3 * angle * (double)j);
}

static inline double jacobi_damping(int64_t n) {
  const double angle = M_PI / (double)(n - 1);
  return pow((cos(2 * angle) + cos(3 * angle)) / 2, BENCH_STENCIL_STEPS);
}

/* Takes the sum of the squares of the mode, and the number of inner points that shrank by the factor. */
static inline bool jacobi_is_right(int64_t n, double first_squares, int64_t right_points) {
  return fabs(4 * first_squares / (double)((n - 1) * (n - 1)) - 1) < 1e-9 &&
         right_points == (n - 2) * (n - 2);
}

#endif
