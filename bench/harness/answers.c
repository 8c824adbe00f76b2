#include "answers.h"

#include <math.h>
#include <string.h>

static double sum_periodic(double (*term)(int64_t), int64_t period, int64_t n) {
  double sum = 0;
  const int64_t whole_periods = n / period;
  for (int64_t i = 0; i < period; i++) sum += term(i) * (double)(whole_periods + (i < n % period));
  return sum;
}

static double dot_term(int64_t i) { return bench_stream_x(i) * bench_stream_y(i); }

double bench_dot_answer(int64_t n) {
  return sum_periodic(dot_term, (int64_t)BENCH_X_PERIOD * BENCH_Y_PERIOD, n);
}

bool bench_histogram_is_right(const int *bins, int64_t n) {
  int expected[BENCH_HISTOGRAM_BINS] = {0};
  for (int64_t i = 0; i < n; i++) expected[bench_histogram_key(i)]++;
  return memcmp(bins, expected, sizeof expected) == 0;
}

bool bench_complex_sum_is_right(double real, double imaginary, int64_t n) {
  return real == (double)n && imaginary == sum_periodic(bench_imaginary_term, BENCH_IMAGINARY_PERIOD, n);
}

bool bench_moments_are_normal(double sum, double sum_of_squares, int64_t n) {
  double count = (double)n, six_standard_errors = 6 / sqrt(count);
  return fabs(sum / count) < six_standard_errors &&
         fabs(sum_of_squares / count - 1) < sqrt(2) * six_standard_errors;
}

bool bench_cg_is_right(double initial, double tracked, double actual) {
  /* The second term allows for a small system that has converged to rounding error. */
  double tolerance = 1e-6 * tracked + 1e-18 * initial;
  return tracked < initial / 10 && fabs(actual - tracked) <= tolerance;
}

/* Per atom, from the four shells of neighbours that lie within the cutoff of 2.5. */
static double crystal_energy(void) {
  static const int in_shell[] = {12, 6, 24, 12};
  const double nearest = pow(4 / BENCH_MD_DENSITY, 2.0 / 3) / 2, edge = 2.5 * 2.5;
  const double at_edge = pow(edge, -6) - pow(edge, -3), slope = 3 * pow(edge, -4) - 6 * pow(edge, -7);
  double sum = 0;
  for (int shell = 0; shell < 4; shell++) {
    double squared = (shell + 1) * nearest;
    sum += 2 * in_shell[shell] * (pow(squared, -6) - pow(squared, -3) - at_edge - slope * (squared - edge));
  }
  return sum;
}

bool bench_md_is_right(int64_t atoms, double first_potential, double last_potential, double last_kinetic) {
  double count = (double)atoms, total = first_potential + 1.5 * BENCH_MD_TEMPERATURE * count;
  bool has_moved = last_potential - first_potential > 0.25 * count;
  return fabs(first_potential / count - crystal_energy()) < 1e-9 && has_moved &&
         fabs((last_potential + last_kinetic) / total - 1) < 1e-4;
}

double bench_heat_damping(int64_t n) {
  const double half_angle = acos(0) / (double)n;
  double loss = 0;
  for (int waves = 1; waves <= 3; waves++) loss += 4 * BENCH_HEAT_COURANT * pow(sin(waves * half_angle), 2);
  return pow(1 - loss, bench_heat_steps(n));
}

bool bench_heat_is_right(int64_t n, double first_squares, int64_t right_cells) {
  return fabs(8 * first_squares / pow((double)n, 3) - 1) < 1e-9 && right_cells == (n - 1) * (n - 1) * (n - 1);
}
