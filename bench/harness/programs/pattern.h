/* Several programs start from one small square that repeats. The whole grid then behaves as that square does,
 * so its answer is cheap to find and the same at every size. */
#ifndef BENCH_PROGRAMS_PATTERN_H
#define BENCH_PROGRAMS_PATTERN_H

#include "../answers.h"

#include <math.h>

enum { BENCH_PERIOD = 16, BENCH_PATTERN_CELLS = BENCH_PERIOD * BENCH_PERIOD };

BENCH_INLINE int64_t bench_whole_periods(int64_t at_least) {
  return (at_least + BENCH_PERIOD - 1) / BENCH_PERIOD * BENCH_PERIOD;
}

/* The place of index i in its period. The index may be negative. */
BENCH_INLINE int bench_phase(int64_t i) { return (int)(i & (BENCH_PERIOD - 1)); }

BENCH_INLINE int bench_pattern_cell(int64_t i, int64_t j) {
  return bench_phase(i) * BENCH_PERIOD + bench_phase(j);
}

/* A pattern whose second half mirrors its first also repeats between reflecting walls. */
BENCH_INLINE int bench_mirrored_phase(int64_t i) {
  const int phase = bench_phase(i);
  return phase < BENCH_PERIOD / 2 ? phase : BENCH_PERIOD - 1 - phase;
}

/* In [0, 1), and mirrored along both axes. */
BENCH_INLINE double bench_mirrored_noise(int64_t i, int64_t j) {
  return bench_uniform(bench_pattern_cell(bench_mirrored_phase(i), bench_mirrored_phase(j)));
}

#endif
