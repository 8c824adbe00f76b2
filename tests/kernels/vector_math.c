/* Math functions in kernels, which under gcc are the C library's vector forms. */
#include "support.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#define FUNCTIONS(X) \
  X(exp) X(expm1) X(log) X(log1p) X(sin) X(cos) X(tan) X(atan) X(tanh) X(erf) X(erfc) X(sqrt)

#define NUMBER(name) at_##name,
enum { FUNCTIONS(NUMBER) FUNCTION_COUNT, N = 1500 };

#define OUTPUT(name) , each_out(double, of_##name), each_out(float, of_##name##f)
#define ASSIGN(name) *of_##name = name(x), *of_##name##f = name##f((float)x);
#define ROW(name) , teff_pick(wide, 0, at_##name), teff_pick(narrow, 0, at_##name)
#define KERNEL(...) TEFF_KERNEL(__VA_ARGS__)

KERNEL(apply_all, (i), each_in(double, x) FUNCTIONS(OUTPUT)) { FUNCTIONS(ASSIGN) }

typedef struct {
  double wide[FUNCTION_COUNT][N];
  float narrow[FUNCTION_COUNT][N];
} results;

static double inputs[N];

/* Runs the range in launches of `length` iterations. */
static void compute(results *into, teff_index length) {
  static const double special[] = {0,    -0.0, 1,    -1,   INFINITY, -INFINITY, NAN,
                                   -103, -105, -745, -747, 710,      1e22,      1e-310};
  uint64_t seed = 1;
  for (int i = 0; i < N; i++)
    inputs[i] = i % 50 == 0 ? special[i / 50 % (sizeof special / sizeof *special)]
                            : ldexp((double)random_below(&seed, 1 << 30) - (1 << 28), i % 12 - 34);
  TEFF_SCOPED teff_view(double, 1) x = teff_wrap(double, "x", inputs, N);
  TEFF_SCOPED teff_view(double, 2) wide = teff_wrap(double, "wide", into -> wide[0], FUNCTION_COUNT, N);
  TEFF_SCOPED teff_view(float, 2) narrow = teff_wrap(float, "narrow", into -> narrow[0], FUNCTION_COUNT, N);
  for (teff_index first = 0; first < N; first += length)
    apply_all(teff_range(first, teff_min(first + length, N)), x FUNCTIONS(ROW));
}

static bool is_close(long double got, long double wanted, long double epsilon, long double least,
                     long double most) {
  if (isnan(wanted)) return isnan(got);
  if (fabsl(wanted) > most) return got == copysignl(INFINITY, wanted);
  return fabsl(got - wanted) <= 4 * epsilon * fmaxl(fabsl(wanted), least);
}

DEFINE_TEST(errors_are_within_four_units_in_the_last_place) {
  static results got;
  compute(&got, N);
#define CHECK(name)                                                                                  \
  if (!is_close(got.wide[at_##name][i], name##l(inputs[i]), DBL_EPSILON, DBL_MIN, DBL_MAX) ||        \
      !is_close(got.narrow[at_##name][i], name##l((float)inputs[i]), FLT_EPSILON, FLT_MIN, FLT_MAX)) \
    fail_msg(#name "(%a) gave %a and %a", inputs[i], got.wide[at_##name][i], got.narrow[at_##name][i]);
  for (int i = 0; i < N; i++) {
    FUNCTIONS(CHECK)
  }
  assert_exactly(got.wide[at_exp][0], 1);
  assert_exactly(got.wide[at_cos][0], 1);
  assert_exactly(got.wide[at_log][100], 0);
}

DEFINE_TEST(bits_do_not_depend_on_where_a_loop_begins) {
  static results whole, pieces;
  compute(&whole, N);
  static const int lengths[] = {1, 13, 47};
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
    compute(&pieces, lengths[k]);
    assert_memory_equal(&whole, &pieces, sizeof whole);
  }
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

/* The test is of a rounding error, which is zero unless the multiplication and subtraction are fused. */
TEFF_KERNEL(select_inexact, (i), each_in(double, x), each_in(double, square), scan(sum, int, place),
            each_out(int, before), each_out(int, after)) {
  *before = *place;
  *place += x * x - square > 0;
  *after = *place;
}

DEFINE_TEST(both_passes_of_a_scan_round_alike) {
  static double x[N], squares[N];
  static int before[N], after[N];
  for (int i = 0; i < N; i++) squares[i] = (x[i] = 1 + i / 7.0, x[i] * x[i]);
  {
    TEFF_SCOPED teff_view(double, 1) a = teff_wrap(double, "x", x, N),
                                     b = teff_wrap(double, "squares", squares, N);
    TEFF_SCOPED teff_view(int, 1) c = teff_wrap(int, "before", before, N),
                                  d = teff_wrap(int, "after", after, N);
    select_inexact(teff_over(a), a, b, NULL, c, d);
  }
  for (int i = 1; i < N; i++) assert_int_equal(before[i], after[i - 1]);
}

RUN_TESTS(TEST(errors_are_within_four_units_in_the_last_place),
          TEST(bits_do_not_depend_on_where_a_loop_begins), TEST(host_code_keeps_the_usual_functions),
          TEST(both_passes_of_a_scan_round_alike))
