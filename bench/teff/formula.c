/* Formulas against the same expressions compiled. Kokkos has nothing like them, so these rows are not in
 * rows.csv: run them as `teff-bench formula_wave 30000000`. */
#include "support.h"

#include <math.h>

TEFF_KERNEL(evaluate_each, (i), in_bundle(teff_formula, f), each_in(double, x), each_in(double, y),
            each_in(double, z), value(double, t), each_out(double, result)) {
  *result = teff_eval(f, x, y, z, t);
}

TEFF_KERNEL(count_close, (i), each_in(double, got), each_in(double, wanted), reduce(sum, teff_index, right)) {
  *right += fabs(got - wanted) <= 1e-12 * (1 + fabs(wanted));
}

enum { USES_UNTIL_COMPILED = 16 };

typedef teff_status compiled_kernel(teff_range range, vector x, vector y, vector z, double t, vector result);

static bool agree(vector got, vector wanted) {
  teff_index right;
  count_close(teff_over(got), got, wanted, &right);
  teff_fill(got, NAN);
  return right == got.extent[0];
}

static vector new_coordinates(teff_index n, uint64_t axis) {
  vector coordinates = teff_new(double, "coordinates", n);
  teff_random generator = teff_random_stream(BENCH_RANDOM_SEED, axis);
  teff_fill_uniform(coordinates, &generator, 0, 1);
  return coordinates;
}

static void compare(teff_index n, const char *text, compiled_kernel *compiled) {
  TEFF_SCOPED vector x = new_coordinates(n, 0), y = new_coordinates(n, 1), z = new_coordinates(n, 2);
  TEFF_SCOPED vector wanted = teff_new(double, "wanted", n), got = teff_new(double, "got", n);
  teff_formula f = teff_formula_new(text, "x,y,z,t");
  const double t = 0.25;
  while (bench_repeat()) {
    compiled(teff_over(x), x, y, z, t, wanted);
    teff_wait();
  }
  bench_report("compiled", true);
  for (int use = 0; use < USES_UNTIL_COMPILED; use++) teff_eval_into(got, f, x, y, z, t);
  while (bench_repeat()) {
    teff_eval_into(got, f, x, y, z, t);
    teff_wait();
  }
  bench_report("teff_eval_into", agree(got, wanted));
  while (bench_repeat()) {
    evaluate_each(teff_over(x), f, x, y, z, t, got);
    teff_wait();
  }
  bench_report("teff_eval in a kernel", agree(got, wanted));
  teff_formula_free(&f);
}

/* The same text is compiled and parsed. */
#define FORMULA_ROW(name, ...)                                                                  \
  TEFF_KERNEL(name##_compiled, (i), each_in(double, x), each_in(double, y), each_in(double, z), \
              value(double, t), each_out(double, result)) {                                     \
    const double pi TEFF_UNUSED_ = 3.14159265358979323846;                                      \
    *result = __VA_ARGS__;                                                                      \
  }                                                                                             \
  BENCH_ROW(name, n) { compare(n, #__VA_ARGS__, name##_compiled); }

FORMULA_ROW(formula_line, 2 * x + 2)
FORMULA_ROW(formula_profile, 1.5 * (1 - pow(2 * y - 1, 2)) * (1 - pow(2 * z - 1, 2)) + 0.1 * x * t)
FORMULA_ROW(formula_step, x < 0.5 && y > 0.25 ? 300 + 20 * z : 273.15 - x / (1 + y))
FORMULA_ROW(formula_wave, sin(pi *x) * cos(2 * pi * y) * exp(-z * t) + sqrt(x * x + y * y))
FORMULA_ROW(formula_sum, x + y)
FORMULA_ROW(formula_horner,
            1 + x * (0.5 + x * (0.16 + x * (0.04 + x * (0.008 + x * (0.001 + x * (2e-4 + x * 2e-5)))))))
FORMULA_ROW(formula_cubic, 3 * x * x * y - y * y * y + 2 * x * y * z - 0.5 * z * z * (x - y) +
                               (x + z) * (y - t) * (z + 0.3) - 7 * (1 - x) * (1 - y) * (1 - z) + x / 4)
FORMULA_ROW(formula_rational, (1 + 2 * x + 3 * x * x) / (4 + y + y * y) - z / (1 + x * y))
FORMULA_ROW(formula_pulse, 4 * y * (1 - y) * (1 + 0.1 * sin(2 * pi * t)) * (1 - exp(-t / 0.3)))
FORMULA_ROW(formula_gaussian, exp(-(pow(x - 0.5, 2) + pow(y - 0.5, 2)) / 0.02) *
                                  (1 - (pow(x - 0.5, 2) + pow(y - 0.5, 2)) / 0.02))
FORMULA_ROW(formula_front, 0.5 * (1 + tanh((hypot(x - 0.5, y - 0.5) - 0.2) / 0.05)))
FORMULA_ROW(formula_wall, pow(y + 0.01, 1. / 7) * log(1 + 9 * z) + atan2(x, y))
FORMULA_ROW(formula_pieces, x < 0.2   ? sin(9 * y)
                            : x < 0.4 ? exp(-y)
                            : x < 0.6 ? pow(y, z)
                            : x < 0.8 ? erf(z)
                                      : log(1 + y))
FORMULA_ROW(formula_spot,
            fabs(x - 0.5) < 0.05 && fabs(y - 0.5) < 0.05 ? exp(z) * cos(20 * x) * cos(20 * y) : 0)
FORMULA_ROW(formula_ramp, (x > 0.2) * (x < 0.7) * (2 * x - 0.4) + (x >= 0.7) * (y > z ? y : z))
FORMULA_ROW(formula_board, floor(8 * x) + floor(8 * y) - 2 * floor((floor(8 * x) + floor(8 * y)) / 2))
FORMULA_ROW(formula_series, sin(pi *x) * exp(-t) + sin(3 * pi * x) * exp(-9 * t) / 3 +
                                sin(5 * pi * x) * exp(-25 * t) / 5 + sin(7 * pi * x) * exp(-49 * t) / 7 +
                                sin(9 * pi * x) * exp(-81 * t) / 9)
