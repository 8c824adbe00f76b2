/* V(2,2) cycles for Poisson's equation in a cube of n cells a side, numbered from 1, whose walls are at zero.
 * The smoother is damped Jacobi, restriction averages 8 cells, and prolongation is constant. Each level's
 * right side includes the square of its spacing. The solution is one sine mode, and the cycles start from
 * zero. */
#ifndef BENCH_PROGRAMS_MULTIGRID_H
#define BENCH_PROGRAMS_MULTIGRID_H

#include "../answers.h"

#include <math.h>

enum { MULTIGRID_CYCLES = 4, MULTIGRID_COARSEST = 2, MULTIGRID_SMALLEST = 16 };

static inline int multigrid_side(int64_t at_least) {
  int side = MULTIGRID_SMALLEST;
  while (side < at_least) side *= 2;
  return side;
}

BENCH_INLINE double multigrid_solution(int64_t i, int64_t j, int64_t k, int64_t n) {
  const double angle = M_PI / (double)n;
  return sin(angle * ((double)i - 0.5)) * sin(2 * angle * ((double)j - 0.5)) *
         sin(3 * angle * ((double)k - 0.5));
}

/* The right side is this multiple of the solution. */
static inline double multigrid_eigenvalue(int64_t n) {
  double sum = 0;
  for (int waves = 1; waves <= 3; waves++) sum += 4 * pow(sin(waves * M_PI / 2 / (double)n), 2);
  return sum;
}

BENCH_INLINE double multigrid_residual(double right_side, double centre, double neighbours) {
  return right_side + neighbours - 6 * centre;
}

/* A damping of 6/7 smooths best in three dimensions, and the diagonal is 6. */
BENCH_INLINE double multigrid_relaxed(double centre, double residual) {
  return centre + residual * (1.0 / 7);
}

/* Takes the sum of the squares of the error. At the usual sizes it must equal a recorded
 * value, since cycles that lack a sweep would converge too. */
static inline bool multigrid_is_right(int64_t n, double squares) {
  static const double recorded[] = {0.00133409948878, 0.00281468814625, 0.00496629198995, 0.0078169162413,
                                    0.0113472309956};
  const double error = sqrt(8 * squares / pow((double)n, 3));
  const size_t doublings = (size_t)ilogb((double)n / (double)MULTIGRID_SMALLEST);
  if (doublings >= sizeof recorded / sizeof *recorded) return error > 0 && error < 0.05;
  return fabs(error / recorded[doublings] - 1) < 1e-7;
}

#endif
