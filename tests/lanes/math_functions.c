/* The accuracy of math functions in kernels. */
#include "support.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

/* X(name, arguments) */
/* clang-format off */
#define FUNCTIONS(X) \
  X(exp, (x)) X(expm1, (x)) X(log, (x)) X(log1p, (x)) X(log2, (x)) X(sin, (x)) X(cos, (x)) X(tan, (x)) \
  X(atan, (x)) X(tanh, (x)) X(erf, (x)) X(erfc, (x)) X(cbrt, (x)) X(sqrt, (x)) \
  X(pow, (x, y)) X(atan2, (x, y)) X(hypot, (x, y))
/* clang-format on */

#define NUMBER(name, arguments) at_##name,
enum { FUNCTIONS(NUMBER) FUNCTION_COUNT };

TEFF_KERNEL(apply_to_doubles, (i), each_in(double, x), each_in(double, y), inout(double, 2, table)){
#define APPLY_TO_DOUBLE(name, arguments) teff_at(table, at_##name, i) = name arguments;
    FUNCTIONS(APPLY_TO_DOUBLE)}

TEFF_KERNEL(apply_to_floats, (i), each_in(float, x), each_in(float, y), inout(float, 2, table)) {
#define APPLY_TO_FLOAT(name, arguments) teff_at(table, at_##name, i) = name##f arguments;
  FUNCTIONS(APPLY_TO_FLOAT)
}

static const double special[] = {0,    -0.0,  1,       -1,      2,       -2,      0.5,      3,         -3,
                                 8,    10,    1e-310,  -1e-310, 1e-42,   -1e-42,  -103,     -105,      88.5,
                                 89,   -745,  -747,    709.5,   710,     M_PI,    M_PI_2,   1e9,       -1e15,
                                 1e22, 1e300, FLT_MIN, FLT_MAX, DBL_MIN, DBL_MAX, INFINITY, -INFINITY, NAN};

enum {
  SPECIAL_COUNT = sizeof special / sizeof *special,
  PAIRS = SPECIAL_COUNT * SPECIAL_COUNT,
  N = 3 * PAIRS
};

static struct {
  double wide[2][N];
  float narrow[2][N];
} inputs;

typedef struct {
  double wide[FUNCTION_COUNT][N];
  float narrow[FUNCTION_COUNT][N];
} results;

static double ordinary(uint64_t *seed) {
  const double fraction = (double)random_below(seed, 1ull << 53) * 0x1p-53 - 0.25;
  return ldexp(fraction,
               random_below(seed, 8) ? (int)random_below(seed, 12) - 4 : (int)random_below(seed, 200) - 100);
}

/* Every pair of special values has ordinary neighbours, which must not feel them. */
static void make_inputs(void) {
  uint64_t seed = 1;
  for (int i = 0; i < N; i++) {
    inputs.wide[0][i] = i % 3 ? ordinary(&seed) : special[i / 3 / SPECIAL_COUNT];
    inputs.wide[1][i] = i % 3 ? ordinary(&seed) : special[i / 3 % SPECIAL_COUNT];
    for (int k = 0; k < 2; k++) inputs.narrow[k][i] = (float)inputs.wide[k][i];
  }
}

/* Runs the range in launches of `length` iterations. */
static void compute(results *into, teff_index length) {
  make_inputs();
  TEFF_SCOPED teff_view(double, 2) doubles = teff_wrap(double, "doubles", inputs.wide[0], 2, N);
  TEFF_SCOPED teff_view(float, 2) floats = teff_wrap(float, "floats", inputs.narrow[0], 2, N);
  double *wide_table = into->wide[0];
  float *narrow_table = into->narrow[0];
  TEFF_SCOPED teff_view(double, 2) wide = teff_wrap(double, "wide", wide_table, FUNCTION_COUNT, N);
  TEFF_SCOPED teff_view(float, 2) narrow = teff_wrap(float, "narrow", narrow_table, FUNCTION_COUNT, N);
  for (teff_index first = 0; first < N; first += length) {
    const teff_range range = teff_range(first, teff_min(first + length, N));
    apply_to_doubles(range, teff_pick(doubles, 0, 0), teff_pick(doubles, 0, 1), wide);
    apply_to_floats(range, teff_pick(floats, 0, 0), teff_pick(floats, 0, 1), narrow);
  }
}

/* Any NaN is as good as another. */
static bool is_same(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

static double ulp_of_double(double x) { return ldexp(DBL_EPSILON, ilogb(fmax(fabs(x), DBL_MIN))); }
static double ulp_of_float(double x) { return ldexp(FLT_EPSILON, ilogb(fmax(fabs(x), FLT_MIN))); }

static bool is_within(double got, double wanted, int ulps, double (*ulp_of)(double)) {
  if (is_same(got, wanted)) return true;
  return isfinite(wanted) && !signbit(got) == !signbit(wanted) && fabs(got - wanted) <= ulps * ulp_of(wanted);
}

/* The C library's own result always passes, though a few of its functions are further from the truth. */
static int count_errors(const char *name, double x, double y, double got, double library,
                        double rounded_truth, double (*ulp_of)(double)) {
  const int ulps = strncmp(name, "sqrt", 4) == 0 ? 0 : backend_is("cuda") ? 5 : 2;
  /* A GPU's error can carry the largest number over the edge. */
  if (backend_is("cuda") && isinf(got) && fabs(rounded_truth) == DBL_MAX) got = copysign(DBL_MAX, got);
  if (is_same(got, library) || is_within(got, rounded_truth, ulps, ulp_of)) return 0;
  print_error("%s with x = %a and y = %a gave %a, not %a\n", name, x, y, got, rounded_truth);
  return 1;
}

static int count_double_errors(const results *got, int i) {
  const double x = inputs.wide[0][i], y = inputs.wide[1][i];
  int errors = 0;
#define CHECK_DOUBLE(name, arguments)                                                                     \
  errors += count_errors(#name, x, y, got->wide[at_##name][i], name arguments, (double)name##l arguments, \
                         ulp_of_double);
  FUNCTIONS(CHECK_DOUBLE)
  return errors;
}

static int count_float_errors(const results *got, int i) {
  const float x = inputs.narrow[0][i], y = inputs.narrow[1][i];
  int errors = 0;
#define CHECK_FLOAT(name, arguments)                                                    \
  errors += count_errors(#name "f", x, y, got->narrow[at_##name][i], name##f arguments, \
                         (float)name##l arguments, ulp_of_float);
  FUNCTIONS(CHECK_FLOAT)
  return errors;
}

DEFINE_TEST(errors_are_within_two_units_in_the_last_place) {
  static results got;
  compute(&got, N);
  int errors = 0;
  for (int i = 0; i < N && errors < 200; i++)
    errors += count_double_errors(&got, i) + count_float_errors(&got, i);
  assert_int_equal(errors, 0);
}

static void assert_gives(const results *got, int function, double x, double y, double wanted) {
  int i = 0;
  while (i < N - 1 && (inputs.wide[0][i] != x || inputs.wide[1][i] != y)) i++;
  assert_exactly(got->wide[function][i], wanted);
  assert_exactly(got->narrow[function][i], wanted);
}

DEFINE_TEST(familiar_results_are_exact) {
  if (backend_is("cuda")) skip(); /* whose functions are NVIDIA's */
  static results got;
  compute(&got, N);
  assert_gives(&got, at_exp, 0, 0, 1);
  assert_gives(&got, at_cos, 0, 0, 1);
  assert_gives(&got, at_log, 1, 0, 0);
  assert_gives(&got, at_log2, 8, 0, 3);
  assert_gives(&got, at_pow, 2, 10, 1024);
  if (backend_is("cuda")) return;
  assert_gives(&got, at_pow, -3, 3, -27);
  assert_gives(&got, at_cbrt, 8, 0, 2);
}

DEFINE_TEST(bits_do_not_depend_on_where_an_element_stands) {
  static results whole, pieces;
  compute(&whole, N);
  static const int lengths[] = {1, 13, 47};
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
    compute(&pieces, lengths[k]);
#define COMPARE(name, arguments)                                                           \
  if (!is_same(whole.wide[at_##name][i], pieces.wide[at_##name][i]) ||                     \
      !is_same(whole.narrow[at_##name][i], pieces.narrow[at_##name][i]))                   \
    fail_msg(#name " with x = %a and y = %a changes in launches of %d", inputs.wide[0][i], \
             inputs.wide[1][i], lengths[k]);
    for (int i = 0; i < N; i++) {
      FUNCTIONS(COMPARE)
    }
  }
}

TEFF_KERNEL(count_above_one, (i), value(float, start), value(float, step), reduce(sum, int, count)) {
  const float angle = start + step * (float)i;
  *count += fabsf(sinf(angle)) > 1 || fabsf(cosf(angle)) > 1;
}

DEFINE_TEST(sines_and_cosines_stay_within_one) {
  enum { REACH = 8000 };
  for (int quarters = -4; quarters <= 8; quarters++) {
    const float peak = (float)(quarters * M_PI_2), step = (float)ulp_of_float(quarters ? peak : 1);
    int count;
    count_above_one(teff_range(-REACH, REACH), peak, step, &count);
    assert_int_equal(count, 0);
  }
}

static double error_in_ulps(float got, double truth) { return fabs(got - truth) / ulp_of_float(truth); }

TEFF_KERNEL(sweep_single_powers, (i), each_out(float, exponential), each_out(float, power)) {
  *exponential = expf((float)i * 0x1p-12F - 104);
  *power = powf((float)(i % 1009 + 1) * 0x1p-9F, (float)(i % 997) * 0x1p-6F - 7);
}

DEFINE_TEST(single_powers_err_by_under_one_unit) {
  enum { COUNT = 192 << 12 };
  if (backend_is("cuda") || backend_is("debug")) skip();
  TEFF_SCOPED teff_view(float, 1) exponentials = teff_new(float, "exponentials", COUNT),
                                  powers = teff_new(float, "powers", COUNT);
  sweep_single_powers(teff_over(powers), exponentials, powers);
  const float *exponential = teff_open_read(exponentials, TEFF_HOST).data,
              *power = teff_open_read(powers, TEFF_HOST).data;
  double worst = 0;
  for (int i = 0; i < COUNT; i++) {
    worst = teff_max(worst, error_in_ulps(exponential[i], exp(i * 0x1p-12 - 104)));
    worst = teff_max(worst, error_in_ulps(power[i], pow((i % 1009 + 1) * 0x1p-9, i % 997 * 0x1p-6 - 7)));
  }
  teff_close(exponentials);
  teff_close(powers);
  assert_true(worst < 1);
}

static double logarithm(double x) { return log(x); }

TEFF_HOST_KERNEL(count_domain_errors, (i), reduce(sum, int, errors)) {
  errno = 0;
  const volatile double result = logarithm((double)-i - 1);
  *errors += isnan(result) && errno == EDOM;
}

DEFINE_TEST(host_code_keeps_the_usual_functions) {
  const volatile double negative = -1;
  errno = 0;
  assert_true(isnan(logarithm(negative)));
  assert_int_equal(errno, EDOM);
  int errors;
  count_domain_errors(teff_range(0, 100), &errors);
  assert_int_equal(errors, 100);
}

RUN_TESTS(TEST(errors_are_within_two_units_in_the_last_place), TEST(familiar_results_are_exact),
          TEST(bits_do_not_depend_on_where_an_element_stands), TEST(sines_and_cosines_stay_within_one),
          TEST(single_powers_err_by_under_one_unit), TEST(host_code_keeps_the_usual_functions))
