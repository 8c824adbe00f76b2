/* Cases unlike the rows that Teff was tuned on, each beside the same loop in plain OpenMP or CUDA. */
#ifndef WIDE_H
#define WIDE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What an array is made of. INDICES are random points of the case. */
typedef enum { DOUBLES, FLOATS, BYTES, INTEGERS, INDICES } number_kind;

/* The name; the rank; the kind of x and its numbers for each point; the same for y and for out, where 0 is a
 * few results; and the largest size that is run unless sizes are named. */
#define WIDE_CASES(X)                                              \
  X(float_axpy, 1, FLOATS, 1, FLOATS, 0, FLOATS, 1, LARGE)         \
  X(byte_blend, 1, BYTES, 1, BYTES, 1, BYTES, 1, HUGE_SIZE)        \
  X(int_hash, 1, INTEGERS, 1, INTEGERS, 0, INTEGERS, 1, LARGE)     \
  X(struct_move, 1, FLOATS, 0, FLOATS, 0, FLOATS, 6, LARGE)        \
  X(struct_cross, 1, DOUBLES, 3, DOUBLES, 3, DOUBLES, 3, LARGE)    \
  X(rank4_add, 4, DOUBLES, 1, DOUBLES, 1, DOUBLES, 1, LARGE)       \
  X(rank4_stencil, 4, DOUBLES, 1, DOUBLES, 0, DOUBLES, 1, LARGE)   \
  X(rank5_weigh, 5, FLOATS, 1, FLOATS, 1, FLOATS, 1, LARGE)        \
  X(rank6_sum, 6, DOUBLES, 1, DOUBLES, 0, DOUBLES, 0, LARGE)       \
  X(nx3_axpy, 1, DOUBLES, 3, DOUBLES, 0, DOUBLES, 3, LARGE)        \
  X(nx3_by_row, 1, DOUBLES, 3, DOUBLES, 1, DOUBLES, 3, LARGE)      \
  X(nx3_spans, 1, DOUBLES, 3, DOUBLES, 0, DOUBLES, 3, LARGE)       \
  X(nx3_norms, 1, DOUBLES, 3, DOUBLES, 0, DOUBLES, 1, LARGE)       \
  X(nx3_energy, 1, DOUBLES, 3, DOUBLES, 1, DOUBLES, 0, LARGE)      \
  X(nx2_spans, 1, DOUBLES, 2, DOUBLES, 0, DOUBLES, 2, LARGE)       \
  X(column_stencil, 2, FLOATS, 1, FLOATS, 0, FLOATS, 1, LARGE)     \
  X(inner_window, 2, DOUBLES, 1, DOUBLES, 1, DOUBLES, 1, LARGE)    \
  X(every_other, 1, FLOATS, 2, FLOATS, 0, FLOATS, 1, LARGE)        \
  X(one_column, 1, DOUBLES, 3, DOUBLES, 0, DOUBLES, 3, LARGE)      \
  X(mixed_layouts, 2, DOUBLES, 1, DOUBLES, 1, DOUBLES, 1, LARGE)   \
  X(same_view_twice, 1, DOUBLES, 1, DOUBLES, 0, DOUBLES, 1, LARGE) \
  X(four_reductions, 1, DOUBLES, 1, DOUBLES, 0, DOUBLES, 0, LARGE) \
  X(float_dot, 1, FLOATS, 1, FLOATS, 1, FLOATS, 0, LARGE)          \
  X(byte_count, 1, BYTES, 1, BYTES, 0, INTEGERS, 0, HUGE_SIZE)     \
  X(minloc, 1, DOUBLES, 1, DOUBLES, 0, INTEGERS, 0, LARGE)         \
  X(exp_sin, 1, DOUBLES, 1, DOUBLES, 0, DOUBLES, 1, MEDIUM)        \
  X(float_exp, 1, FLOATS, 1, FLOATS, 0, FLOATS, 1, MEDIUM)         \
  X(sum_log_cos, 1, DOUBLES, 1, DOUBLES, 0, DOUBLES, 0, MEDIUM)    \
  X(log_if, 1, DOUBLES, 1, DOUBLES, 0, DOUBLES, 1, MEDIUM)         \
  X(gather, 1, DOUBLES, 1, INDICES, 1, DOUBLES, 1, MEDIUM)         \
  X(gather_four, 1, FLOATS, 1, INDICES, 4, FLOATS, 1, MEDIUM)      \
  X(uneven_ramp, 1, INTEGERS, 1, INTEGERS, 0, INTEGERS, 1, MEDIUM) \
  X(uneven_spike, 1, INTEGERS, 1, INTEGERS, 0, INTEGERS, 1, MEDIUM)

enum { MEDIUM = 1000003, LARGE = 30000001, HUGE_SIZE = 1000000007, RESULT_NUMBERS = 4 };

/* A box of `count` points, with `side` along each axis. Both sides get the same arrays, on the device. */
typedef struct {
  int64_t count, side;
  void *x, *y, *out;
} problem;

/* A plain loop runs once. A Teff case launches for as long as `again` says. */
#define DECLARE_CASE(name, ...)        \
  void plain_##name(const problem *p); \
  void with_teff_##name(const problem *p);
WIDE_CASES(DECLARE_CASE)

bool again(void);

/* The rest is what the plain side offers besides its loops. */

extern const bool plain_is_cuda;

/* Gives NULL if there is no room. The memory lasts until the program ends. */
void *plain_allocate(size_t bytes);

void plain_fill(void *array, number_kind kind, int64_t count, int64_t points, uint64_t seed);

/* Whether the arrays agree: exactly, or for reals to within the relative `tolerance`. */
bool plain_agree(const void *a, const void *b, number_kind kind, int64_t count, double tolerance);

void plain_wait(void);

#ifdef __cplusplus
}
#endif

#endif
