/* The cases as plain loops. A C compiler builds this file with OpenMP, and nvcc builds it as CUDA. Where a
 * box is contiguous and its indices are not needed, the loop is flat, which is the fastest way to write it.
 */
#ifdef __CUDACC__
#include "plain_cuda.h"
#else
#include "plain_openmp.h"
#endif

#define ARRAYS(X, Y, Out)                                                \
  const X *const __restrict x __attribute__((unused)) = (const X *)p->x; \
  const Y *const __restrict y __attribute__((unused)) = (const Y *)p->y; \
  Out *const __restrict out = (Out *)p->out;                             \
  const int64_t n __attribute__((unused)) = p->count, s __attribute__((unused)) = p->side

void plain_float_axpy(const problem *p) {
  ARRAYS(float, float, float);
  FOR_EACH(i, n, out[i] += 0.5f * x[i]);
}

void plain_byte_blend(const problem *p) {
  ARRAYS(uint8_t, uint8_t, uint8_t);
  FOR_EACH(i, n, out[i] = blend(x[i], y[i]));
}

void plain_int_hash(const problem *p) {
  ARRAYS(uint32_t, uint32_t, uint32_t);
  FOR_EACH(i, n, out[i] = scramble(scramble(x[i])));
}

void plain_struct_move(const problem *p) {
  ARRAYS(particle, particle, particle);
  FOR_EACH(i, n, move(&out[i], 0.25f));
}

void plain_struct_cross(const problem *p) {
  ARRAYS(triple, triple, triple);
  FOR_EACH(i, n, out[i] = cross(x[i], y[i]));
}

void plain_rank4_add(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[i] = x[i] + y[i]);
}

void plain_rank4_stencil(const problem *p) {
  ARRAYS(double, double, double);
  const int64_t s2 = s * s, s3 = s2 * s;
  FOR_INSIDE_4D(at, s,
                out[at] = x[at - s3] + x[at + s3] + x[at - s2] + x[at + s2] + x[at - s] + x[at + s] +
                          x[at - 1] + x[at + 1]);
}

void plain_rank5_weigh(const problem *p) {
  ARRAYS(float, float, float);
  FOR_SHORT_ROWS(row, n / s, m, s, out[row * s + m] = x[row * s + m] * y[m]);
}

void plain_rank6_sum(const problem *p) {
  ARRAYS(double, double, double);
  SUM(double, out, i, n, x[i]);
}

void plain_nx3_axpy(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, 3 * n, out[i] += 0.5 * x[i]);
}

void plain_nx3_by_row(const problem *p) {
  ARRAYS(double, double, double);
  FOR_SHORT_ROWS(i, n, c, 3, out[3 * i + c] = y[i] * x[3 * i + c]);
}

void plain_nx3_spans(const problem *p) {
  ARRAYS(double, double, double);
  FOR_SHORT_ROWS(i, n, c, 3, out[3 * i + c] += 0.5 * x[3 * i + c]);
}

BENCH_INLINE double norm_of(const double *v) { return v[0] * v[0] + v[1] * v[1] + v[2] * v[2]; }

void plain_nx3_norms(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[i] = norm_of(x + 3 * i));
}

void plain_nx3_energy(const problem *p) {
  ARRAYS(double, double, double);
  SUM(double, out, i, n,
      y[i] * x[3 * i] * x[3 * i] + y[i] * x[3 * i + 1] * x[3 * i + 1] + y[i] * x[3 * i + 2] * x[3 * i + 2]);
}

void plain_nx2_spans(const problem *p) {
  ARRAYS(double, double, double);
  FOR_SHORT_ROWS(i, n, c, 2, out[2 * i + c] += 0.5 * x[2 * i + c]);
}

void plain_column_stencil(const problem *p) {
  ARRAYS(float, float, float);
  FOR_SQUARE(j, i, 1, s - 1,
             out[j * s + i] = x[j * s + i - 1] + x[j * s + i + 1] + x[(j - 1) * s + i] + x[(j + 1) * s + i]);
}

void plain_inner_window(const problem *p) {
  ARRAYS(double, double, double);
  FOR_SQUARE(i, j, 1, s - 1, out[i * s + j] = x[i * s + j] + y[i * s + j]);
}

void plain_every_other(const problem *p) {
  ARRAYS(float, float, float);
  FOR_EACH(i, n, out[i] = x[2 * i] * x[2 * i] + 1);
}

void plain_one_column(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[3 * i + 1] = (x[3 * i] + x[3 * i + 2]) / 2);
}

void plain_mixed_layouts(const problem *p) {
  ARRAYS(double, double, double);
  FOR_SQUARE(i, j, 0, s, out[i * s + j] = x[i * s + j] + y[j * s + i]);
}

void plain_same_view_twice(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[i] = (x[i] + out[i]) / 2);
}

void plain_four_reductions(const problem *p) {
  ARRAYS(double, double, double);
  find_sums_and_extremes(x, n, out);
}

void plain_float_dot(const problem *p) {
  ARRAYS(float, float, float);
  SUM(float, out, i, n, x[i] * y[i]);
}

void plain_byte_count(const problem *p) {
  ARRAYS(uint8_t, uint8_t, int);
  SUM(int, out, i, n, x[i] < 100);
}

void plain_minloc(const problem *p) {
  ARRAYS(double, double, located);
  find_least(x, n, out);
}

void plain_exp_sin(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[i] = damped_wave(x[i]));
}

void plain_float_exp(const problem *p) {
  ARRAYS(float, float, float);
  FOR_EACH(i, n, out[i] = logistic(x[i]));
}

void plain_sum_log_cos(const problem *p) {
  ARRAYS(double, double, double);
  SUM(double, out, i, n, log_cos(x[i]));
}

void plain_log_if(const problem *p) {
  ARRAYS(double, double, double);
  FOR_EACH(i, n, out[i] = entropy(x[i]));
}

void plain_gather(const problem *p) {
  ARRAYS(double, int, double);
  FOR_EACH(i, n, out[i] = x[y[i]]);
}

void plain_gather_four(const problem *p) {
  ARRAYS(float, int, float);
  FOR_EACH(i, n, out[i] = x[y[4 * i]] + x[y[4 * i + 1]] + x[y[4 * i + 2]] + x[y[4 * i + 3]]);
}

void plain_uneven_ramp(const problem *p) {
  ARRAYS(uint32_t, uint32_t, uint32_t);
  const double slope = ramp_slope(n);
  FOR_UNEVEN(i, n, out[i] = scramble_often(x[i], ramp_steps(i, slope)));
}

void plain_uneven_spike(const problem *p) {
  ARRAYS(uint32_t, uint32_t, uint32_t);
  FOR_UNEVEN(i, n, out[i] = scramble_often(x[i], spike_steps(i, n)));
}

/* Making and comparing arrays. */

void plain_fill(void *array, number_kind kind, int64_t count, int64_t points, uint64_t seed) {
  const int64_t first = (int64_t)(seed << 40);
  if (kind == DOUBLES) FOR_EACH(i, count, ((double *)array)[i] = bench_uniform(first + i));
  if (kind == FLOATS) FOR_EACH(i, count, ((float *)array)[i] = (float)bench_uniform(first + i));
  if (kind == BYTES) FOR_EACH(i, count, ((uint8_t *)array)[i] = (uint8_t)scramble((uint32_t)(seed + 5 * i)));
  if (kind == INTEGERS) FOR_EACH(i, count, ((uint32_t *)array)[i] = (uint32_t)bench_hash(first + i));
  if (kind == INDICES) FOR_EACH(i, count, ((int *)array)[i] = (int)(bench_uniform(first + i) * points));
  plain_wait();
}

BENCH_INLINE int is_near(double a, double b, double tolerance) {
  return fabs(a - b) <= tolerance * (1 + fabs(b));
}

bool plain_agree(const void *a, const void *b, number_kind kind, int64_t count, double tolerance) {
  int64_t *const right = shared_number();
  if (kind == DOUBLES)
    SUM(int64_t, right, i, count, is_near(((const double *)a)[i], ((const double *)b)[i], tolerance));
  else if (kind == FLOATS)
    SUM(int64_t, right, i, count, is_near(((const float *)a)[i], ((const float *)b)[i], tolerance));
  else if (kind == BYTES)
    SUM(int64_t, right, i, count, ((const uint8_t *)a)[i] == ((const uint8_t *)b)[i]);
  else
    SUM(int64_t, right, i, count, ((const int *)a)[i] == ((const int *)b)[i]);
  plain_wait();
  return *right == count;
}
