/* Mistakes in a body that compile, and that the debug back end reports. */
#include "support.h"

#include <assert.h>
#include <complex.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000 };

typedef teff_view(double, 1) reals;
typedef double real3[3];
TEFF_ELEMENT(real3);

static void skip_unless_debug(void) {
  if (!backend_is("debug")) skip();
}

/* qemu cannot start the process in which a launch is repeated. */
static void skip_unless_launches_repeat(void) {
  if (!backend_is("debug") || getenv("TEFF_TEST_EMULATOR")) skip();
}

static reals new_filled(const char *label, double value) {
  const reals made = teff_new(double, label, COUNT);
  teff_fill(made, value);
  return made;
}

static void assert_all_are(reals view, double value) {
  for (teff_index i = 0; i < view.extent[0]; i++) assert_exactly(teff_get(view, i), value);
}

/* An offset that is a value keeps the compiler from warning of these. */
TEFF_KERNEL(add_at, (i), value(int, step), value(int, offset), each_inout(double, y)) {
  y[i * step + offset] += 1;
}
TEFF_KERNEL(count_at, (i), reduce(sum, long, bins)) { bins[i % 4]++; }
TEFF_TEAM_KERNEL(add_in_teams, (i), each_inout(double, y)) { y[teff_this_team.rank] += 1; }
TEFF_KERNEL(read_at, (i), value(int, k), each_in(real3, f), each_out(double, y)) { *y = f[k]; }

DEFINE_TEST(an_index_on_a_single_value_is_reported) {
  skip_unless_debug();
  TEFF_SCOPED reals y = new_filled("y", 5);
  TEFF_SCOPED teff_view(real3, 1) f = teff_new(real3, "f", COUNT);
  long bins;
  assert_error(TEFF_ERROR_ARGUMENT, add_at(teff_over(y), 1, 0, y), "kernel add_at", "y[500]", "write *y");
  assert_error(TEFF_ERROR_ARGUMENT, add_at(teff_over(y), 0, 1, y), "y[1]");
  assert_error(TEFF_ERROR_ARGUMENT, count_at(teff_over(y), &bins), "bins[");
  assert_error(TEFF_ERROR_ARGUMENT, add_in_teams(teff_over(y), y), "y[");
  assert_error(TEFF_ERROR_ARGUMENT, read_at(teff_over(y), 3, f, y), "outside f");
  assert_all_are(y, 5);
}

TEFF_KERNEL(shift, (i), value(int, from), value(int, to), in_array(double, x), inout_array(double, y)) {
  y[i + to] = x[i + from] + 1;
}

DEFINE_TEST(an_index_past_an_array_is_reported) {
  skip_unless_debug();
  TEFF_SCOPED reals x = new_filled("x", 1), y = new_filled("y", 5);
  const reals part = teff_slice(y, 0, 10, 20);
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_over(x), 1, 0, x, y), "iteration (999)", "x[1000]",
               "1000 elements");
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_over(x), 0, 1, x, y), "y[1000]");
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_over(part), 0, 1, x, part), "y[10]");
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_over(y), 1, 0, y, y), "[1000]");
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_range(0, 1), 100000, 0, x, y), "x[100000]");
  assert_all_are(y, 5);
  shift(teff_over(y), 0, 0, y, y);
  assert_all_are(y, 6);
}

TEFF_KERNEL(look_back, (i), in_array(double, x), inout_array(double, y)) { y[i] = x[i - 1]; }
TEFF_KERNEL(add_before, (i), value(int, offset), each_inout(double, y)) { y[offset] += 1; }

DEFINE_TEST(a_negative_index_is_reported) {
  skip_unless_launches_repeat();
  TEFF_SCOPED reals x = new_filled("x", 1), y = new_filled("y", 5);
  assert_error(TEFF_ERROR_ARGUMENT, look_back(teff_over(x), x, y), "iteration (0)", "x[-1]");
  assert_error(TEFF_ERROR_ARGUMENT, add_before(teff_over(y), -1, y), "y[-1]");
  assert_all_are(y, 5);
}

static void clamp(double *number) { *number = fmin(*number, 7); }

TEFF_BUNDLE(holder, view(double, 1, x));
TEFF_KERNEL(clamp_span, (i), in(double, 1, x)) { clamp((double *)&teff_at(x, i)); }
TEFF_HOST_KERNEL(clamp_raw, (i), in(double, 1, x)) { clamp((double *)x.data + i); }
TEFF_KERNEL(clamp_array, (i), in_array(double, x)) { clamp((double *)x + i); }
TEFF_KERNEL(clamp_field, (i), in_bundle(holder, h)) { clamp((double *)&teff_at(h.x, i)); }
TEFF_KERNEL(clamp_value, (i), value(real3, limits)) { clamp((double *)limits); }

DEFINE_TEST(a_write_through_a_read_only_role_is_reported) {
  skip_unless_debug();
  TEFF_SCOPED reals x = new_filled("numbers", 9);
  assert_error(TEFF_ERROR_ARGUMENT, clamp_span(teff_range(3, 5), x), "element (3) of \"numbers\"",
               "read-only");
  assert_error(TEFF_ERROR_ARGUMENT, clamp_raw(teff_over(x), x), "kernel clamp_raw", "read-only");
  assert_error(TEFF_ERROR_ARGUMENT, clamp_array(teff_over(x), x), "through x", "read-only");
  assert_error(TEFF_ERROR_ARGUMENT, clamp_field(teff_over(x), (holder){x}), "read-only");
  assert_error(TEFF_ERROR_ARGUMENT, clamp_value(teff_over(x), (real3){9, 9, 9}), "through limits");
  assert_all_are(x, 9);
}

typedef struct {
  double low, high;
} interval;

TEFF_REDUCER(hull, interval, (total, part), {INFINITY, -INFINITY}) {
  *total = (interval){teff_min(total->low, part->low), teff_max(total->high, part->high)};
}

/* X(name, role, operation, type, body). In the bodies, x is i + 1. */
/* clang-format off */
#define WRONG_FOLDS(X) \
  X(sets_flag, reduce, sum, int, if (x > 0) *r = 1) \
  X(sets_rarely, reduce, sum, long, if (i % 400 == 7) *r = 1) \
  X(sets_real, reduce, sum, float, *r = (float)x) \
  X(sets_complex, reduce, sum, teff_complex, *r = x) \
  X(sets_truth, reduce, lor, bool, *r = x > 500) \
  X(sets_peak, reduce, max, double, *r = x) \
  X(sets_one_number, reduce, sum, real3, (*r)[0] += x; (*r)[2] = x) \
  X(sets_hull, reduce, hull, interval, *r = ((interval){x, x})) \
  X(sets_prefix, scan, sum, long, *r = i) \
  X(maximum_for_sum, reduce, sum, double, if (x > *r) *r = x) \
  X(minimum_for_sum, reduce, sum, int, *r = teff_min(*r, (int)i)) \
  X(product_for_sum, reduce, sum, double, *r *= x) \
  X(sum_for_product, reduce, prod, double, *r += 1 / x + 1) \
  X(sum_for_maximum, reduce, max, double, *r += x) \
  X(maximum_for_minimum, reduce, min, int, *r = teff_max(*r, (int)i)) \
  X(xor_for_or, reduce, bor, unsigned, *r ^= (unsigned)i) \
  X(maxloc_for_minloc, reduce, minloc, double, teff_maxloc(r, x, i))
#define RIGHT_FOLDS(X) \
  X(cancelling_terms, reduce, sum, float, *r += 1e20F; *r -= 1e20F; *r += (float)x) \
  X(huge_terms, reduce, sum, double, *r += 1e308; *r += 1e308) \
  X(fractions_cut_off, reduce, sum, long, *r += x / 3) \
  X(tiny_factors, reduce, prod, double, *r *= 1e-200; *r *= 1e-200 * x) \
  X(turning, reduce, prod, teff_complex, *r *= x * I) \
  X(any_true_value, reduce, lor, int, *r |= (int)i & 4) \
  X(leaves_early, reduce, land, bool, if (!*r) return; *r = x < 700) \
  X(compares, reduce, max, double, if (x > *r) *r = x) \
  X(expects_its_range, reduce, min, double, assert(*r >= 1); *r = fmin(*r, x)) \
  X(skips_nan, reduce, hull, interval, *r = ((interval){fmin(r->low, x), fmax(r->high, x)})) \
  X(carries_error, reduce, compensated, float, teff_compensated_add(r, (float)(1 / x)))
/* clang-format on */

#define DEFINE_FOLD(name, role, operation, T, ...)          \
  TEFF_KERNEL(name, (i), role(operation, T, r)) {           \
    const double x __attribute__((unused)) = (double)i + 1; \
    __VA_ARGS__;                                            \
  }
WRONG_FOLDS(DEFINE_FOLD)
RIGHT_FOLDS(DEFINE_FOLD)

TEFF_TEAM_KERNEL(sets_in_teams, (i), reduce_into(sum, double, r)) { teff_team_single *r = (double)i; }
TEFF_KERNEL(relabel, (i), reduce(sum, long, seen), each_inout(double, x), reduce(sum, int, changed)) {
  ++*seen;
  if (*x != 1) *x = 1, *changed = 1;
}

DEFINE_TEST(a_result_that_is_assigned_or_wrongly_folded_is_reported) {
  skip_unless_launches_repeat();
  _Alignas(16) char result[32];
#define ASSERT_WRONG(name, ...) \
  assert_error(TEFF_ERROR_RACE, name(teff_range(0, COUNT), (void *)result), "kernel " #name, "assigns *r");
  WRONG_FOLDS(ASSERT_WRONG)
  TEFF_SCOPED reals x = new_filled("x", 2);
  assert_error(TEFF_ERROR_RACE, sets_in_teams(teff_range(0, 5), teff_pick(x, 0, 0)), "assigns *r");
  assert_error(TEFF_ERROR_RACE, relabel(teff_over(x), (void *)result, x, (void *)(result + 8)), "*changed");
  assert_all_are(x, 2);
}

DEFINE_TEST(right_folds_pass) {
  skip_unless_debug();
  _Alignas(16) char result[32];
#define ASSERT_RIGHT(name, ...) assert_int_equal(name(teff_range(0, COUNT), (void *)result), TEFF_OK);
  RIGHT_FOLDS(ASSERT_RIGHT)
}

TEFF_KERNEL(greet, (i), reduce(sum, int, count)) { *count += printf("hello\n") > 0; }
TEFF_HOST_KERNEL(crash, (i), each_out(double, y)) { *y = *(volatile double *)(uintptr_t)(8 * i + 8); }

static void on_crash(int number) { _Exit(number + 1); }

void run_child(const char *scenario) {
  const reals y = new_filled("y", 0);
  int count;
  signal(SIGSEGV, on_crash);
  setvbuf(stdout, NULL, _IONBF, 0);
  greet(teff_range(0, 2), &count);
  if (strcmp(scenario, "index") == 0) add_at(teff_over(y), 0, 2, y);
  crash(teff_over(y), y);
}

DEFINE_TEST(the_checks_leave_output_and_other_faults_alone) {
  skip_unless_debug();
  char output[1024];
  assert_int_equal(run_in_child("crash", NULL, output, sizeof output), SIGSEGV + 1);
  assert_string_equal(output, "hello\nhello\n");
  assert_int_equal(run_in_child("index", NULL, output, sizeof output), 128 + SIGABRT);
  assert_non_null(strstr(output, "teff: kernel add_at, iteration (500): it reaches y[2]"));
}

RUN_TESTS(TEST(an_index_on_a_single_value_is_reported), TEST(an_index_past_an_array_is_reported),
          TEST(a_negative_index_is_reported), TEST(a_write_through_a_read_only_role_is_reported),
          TEST(a_result_that_is_assigned_or_wrongly_folded_is_reported), TEST(right_folds_pass),
          TEST(the_checks_leave_output_and_other_faults_alone))
