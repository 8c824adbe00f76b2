/* Kernels with inner loops and branches, each in Teff, in ISPC and as a plain scalar loop. */
#ifndef BENCH_LANES_H
#define BENCH_LANES_H

#include <stdbool.h>

/* The input and the output are row-major tables, with a column for each iteration. */
typedef struct {
  int n;
  void *in, *out;
  bool is_uneven; /* whether OpenMP should balance the blocks */
} problem;

/* X(name, element type, rows of input, rows of output) */
#define KERNELS(X)           \
  X(nbody, float, 3, 3)      \
  X(fractal, float, 2, 1)    \
  X(options, float, 4, 2)    \
  X(chemistry, double, 2, 5) \
  X(riemann, float, 6, 3)    \
  X(paths, float, 2, 1)

/* The Teff side runs a whole timing loop. The others run the iterations from begin to end once. */
#define DECLARE_SIDES(name, T, inputs, outputs)                        \
  void name##_in_teff(const problem *p);                               \
  void name##_in_ispc(int begin, int end, int n, const T *in, T *out); \
  void name##_in_c(int begin, int end, int n, const T *in, T *out);
KERNELS(DECLARE_SIDES)

typedef void block_function(const problem *p, int begin, int end);

void run_in_blocks(block_function *function, const problem *p);

#endif
