/* Formulas in kernels and over whole views. */
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

typedef teff_view(double, 1) vector;

TEFF_KERNEL(tabulate, (i), in_bundle(teff_formula, f), each_out(double, y)) { *y = teff_eval(f, i); }
TEFF_KERNEL(apply, (i), in_bundle(teff_formula, f), each_in(double, x), each_in(double, y),
            each_out(double, z)) {
  *z = teff_eval(f, x, y);
}

TEFF_BUNDLE(boundary, bundle(teff_formula, profile), view(double, 1, values));
TEFF_KERNEL(impose, (i), inout_bundle(boundary, wall)) {
  teff_at(wall.values, i) = teff_eval(wall.profile, teff_eval(wall.profile, i));
}

DEFINE_TEST(a_formula_is_evaluated_in_a_kernel) {
  teff_formula f = teff_formula_new("2*x+2", "x");
  TEFF_SCOPED vector y = teff_new(double, "y", 3);
  tabulate(teff_over(y), f, y);
  for (int i = 0; i < 3; i++) assert_exactly(teff_get(y, i), 2 * i + 2);
  impose(teff_over(y), (boundary){f, y});
  assert_exactly(teff_get(y, 2), 14);
  teff_formula_free(&f);
}

static vector new_uniform(teff_index count, uint64_t stream, double low, double high) {
  vector numbers = teff_new(double, "numbers", count);
  teff_random generator = teff_random_stream(1, stream);
  teff_fill_uniform(numbers, &generator, low, high);
  return numbers;
}

/* A GPU interprets a formula at first, but compiles one that is in a graph. */
#define EVAL_IN_GRAPH(...)                \
  do {                                    \
    teff_graph_begin();                   \
    teff_eval_into(__VA_ARGS__);          \
    teff_graph *graph = teff_graph_end(); \
    teff_graph_run(graph);                \
    teff_graph_free(graph);               \
  } while (0)

static void assert_everywhere(const char *text, double (*wanted)(double x, double y)) {
  enum { COUNT = 600 };
  TEFF_SCOPED vector xs = new_uniform(COUNT, 0, -1, 1), ys = new_uniform(COUNT, 1, 0.1, 3);
  TEFF_SCOPED vector singly = teff_new(double, "singly", COUNT),
                     together = teff_new(double, "together", COUNT),
                     recorded = teff_new(double, "recorded", COUNT);
  teff_formula f = teff_formula_new(text, "x,y");
  apply(teff_over(xs), f, xs, ys, singly);
  teff_eval_into(together, f, xs, ys);
  EVAL_IN_GRAPH(recorded, f, xs, ys);
  for (int i = 0; i < COUNT; i++) {
    const double x = teff_get(xs, i), y = teff_get(ys, i), right = wanted(x, y),
                 tolerance = 1e-13 * (1 + fabs(right));
    assert_near(teff_eval(f, x, y), right, tolerance);
    assert_near(teff_get(singly, i), right, tolerance);
    assert_near(teff_get(together, i), right, tolerance);
    assert_exactly(teff_get(recorded, i), teff_get(together, i));
  }
  teff_formula_free(&f);
}

/* Each is both C and a formula. */
/* clang-format off */
#define EXPRESSIONS(X) \
  X(plain, y) \
  X(constant, 2 + sqrt(2)) \
  X(arithmetic, (1 - x) / y - 3 / y * (x - 2) + -x * (y * y - x / 4)) \
  X(order, (x < 0.5) + 2 * (0.3 > x * y) + 4 * (x * y <= y - 1) + 8 * (1 >= y + x)) \
  X(equality, (floor(y) == 1) + 2 * (floor(x) != 0)) \
  X(logic, (x > 0 && y > 1) || !(y < 2) ? x > 0.5 ? 1 : y + 1 : y < 1 ? x : 7) \
  X(circular, sin(x) + 2 * cos(y) + 3 * tan(x) + 4 * asin(x) + 5 * acos(x) + 6 * atan(y) + 7 * atan2(x, y)) \
  X(hyperbolic, sinh(x) + 2 * cosh(x) + 3 * tanh(y) + 4 * asinh(y) + 5 * acosh(1 + y) + 6 * atanh(x)) \
  X(exponential, exp(x) + 2 * exp2(x) + 3 * expm1(y)) \
  X(logarithmic, log(y) + 2 * log2(y) + 3 * log10(y) + 4 * log1p(y) + 5 * logb(y)) \
  X(powers, pow(y, x) + 2 * pow(x, 2) + 3 * pow(2, x) + 4 * sqrt(y) + 5 * cbrt(x) + 6 * hypot(x, y)) \
  X(special, erf(x) + 2 * erfc(y) + 3 * tgamma(y) + 4 * lgamma(y)) \
  X(rounding, floor(9 * x) + 2 * ceil(7 * x) + 3 * trunc(5 * x) + 4 * round(y) + 5 * rint(y) + nearbyint(x)) \
  X(remainders, fmod(9 * x, y) + 3 * remainder(y, 0.3)) \
  X(others, fabs(x) + 2 * fmin(x, y - 1) + 3 * fmax(1, y) + 4 * fdim(y, x) + copysign(y, x) + nextafter(x, y)) \
  X(guarded, x < 0 ? (y > 1 && sin(x) < -0.5 ? exp(x) : sin(x)) : y > 2 || log(x) > -1 ? pow(x, y) + exp(x) : cos(y)) \
  X(fused, fma(x, y, 2) + fma(2, 3, x) + fma(x + 1, y - 1, x * y))
/* clang-format on */

#define DEFINE_FUNCTION(name, ...)                                                         \
  static double name(double x __attribute__((unused)), double y __attribute__((unused))) { \
    return __VA_ARGS__;                                                                    \
  }
EXPRESSIONS(DEFINE_FUNCTION)

static double trusts(double x, double y) {
  return fmax(x, y - 1) + 2 * fmin(x, 0.2) + 4 * copysign(1, x) + fmod(trunc(9 * y), 4);
}

DEFINE_TEST(every_operation_agrees_with_c_on_the_host_in_kernels_and_over_views) {
#define CHECK(name, ...) assert_everywhere(#__VA_ARGS__, name);
  EXPRESSIONS(CHECK)
  assert_everywhere("(x$y-1) + 2*min(x, 0.2) + 4*sgn(x) + (9*y_MOD_4)", trusts);
}

DEFINE_TEST(operands_are_numbers_scalars_or_views_of_any_layout) {
  const teff_index shapes[][3] = {{1, 1, 1}, {2, 3, 700}, {130, 3, 2}, {5, 40, 33}, {1, 9001, 1}, {4, 0, 2}};
  teff_formula f = teff_formula_new("a + 2*b + 3*c + 4*d + 5*t", "unused,a,b,c,d,t");
  teff_random generator = teff_random_stream(2, 0);
  TEFF_SCOPED teff_view(double, 0) d = teff_new(double, "d");
  teff_set(d, 0.5);
  for (int round = 0; round < 28; round++) {
    const teff_index *n = shapes[round / 2 % 6];
    TEFF_SCOPED teff_view(double, 3) padded =
        teff_new_with(round % 2 ? TEFF_COLUMN_MAJOR : 0, double, "padded", n[0], n[1], n[2] + 1);
    TEFF_SCOPED teff_view(double, 3) a = teff_new(double, "a", n[0], n[1], n[2]),
                                     c = teff_new(double, "c", 1, n[1], 1);
    TEFF_SCOPED teff_view(double, 3) wide =
        teff_new_with(TEFF_COLUMN_MAJOR, double, "wide", 2 * n[0], n[1], n[2]);
    const teff_view(double, 3) b = teff_step(wide, 0, -2), result = teff_slice(padded, 2, 0, n[2]);
    teff_fill_uniform(a, &generator, 0, 1);
    teff_fill_uniform(wide, &generator, 0, 1);
    teff_fill_uniform(c, &generator, 0, 1);
    assert_int_equal(teff_eval_into(result, f, a, a, b, c, d, round), TEFF_OK);
    for (teff_index number = 0; number < n[0] * n[1] * n[2]; number++) {
      const teff_index i = number / n[2] / n[1], j = number / n[2] % n[1], k = number % n[2];
      assert_near(teff_get(result, i, j, k),
                  teff_get(a, i, j, k) + 2 * teff_get(b, i, j, k) + 3 * teff_get(c, 0, j, 0) + 2 + 5 * round,
                  1e-13);
      assert_exactly(teff_get(padded, i, j, n[2]), 0);
    }
  }
  teff_eval_into(d, f, 0, 1, 1.0F, 1L, d, 1);
  assert_exactly(teff_get(d), 13);
  teff_formula_free(&f);
}

DEFINE_TEST(eight_axes_and_sixteen_variables) {
  TEFF_SCOPED teff_view(double, 8) rows = teff_new(double, "rows", 2, 2, 2, 2, 2, 2, 2, 2);
  TEFF_SCOPED teff_view(double, 8) v = teff_new_with(TEFF_COLUMN_MAJOR, double, "v", 2, 2, 2, 2, 2, 2, 2, 2);
  teff_set(v, 1, 0, 0, 0, 0, 0, 1, 1, 1);
  teff_formula f =
      teff_formula_new("(a+b)*(c+d)+(e+f)*(g+h)+(i+j)*(k+l)+m+n+o+p", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p");
  teff_eval_into(rows, f, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v);
  for (int k = 0; k < 256; k++) assert_exactly(teff_get(teff_reshape(rows, 256), k), k == 131 ? 16 : 0);
  EVAL_IN_GRAPH(rows, f, v, v, v, v, v, v, v, v, v, v, v, v, v, v, rows, 2);
  for (int k = 0; k < 256; k++) assert_exactly(teff_get(teff_reshape(rows, 256), k), k == 131 ? 32 : 2);
  teff_formula_free(&f);
}

DEFINE_TEST(a_graph_updates_a_view_in_place) {
  TEFF_SCOPED teff_view(double, 2) table = teff_new(double, "table", 1000, 2);
  TEFF_SCOPED teff_view(double, 0) t = teff_new(double, "t");
  teff_formula f = teff_formula_new("t + 2*u + v", "u,v,t");
  teff_fill(teff_pick(table, 1, 1), 10);
  teff_graph_begin();
  teff_eval_into(teff_pick(table, 1, 0), f, teff_pick(table, 1, 0), teff_pick(table, 1, 1), t);
  teff_graph *graph = teff_graph_end();
  teff_formula_free(&f);
  for (int step = 1; step <= 2; step++) {
    teff_set(t, step);
    teff_graph_run(graph);
  }
  for (int i = 0; i < 1000; i++) assert_exactly(teff_get(table, i, 0), 34);
  teff_graph_free(graph);
}

TEFF_KERNEL(count_different, (i), in_bundle(teff_formula, f), each_in(double, x), value(double, t),
            each_in(double, got), reduce(sum, int, different)) {
  *different += fabs(got - teff_eval(f, x, t)) > 1e-12 * (1 + fabs(got));
}

static void assert_agrees_with_kernel(const char *text, teff_index count) {
  TEFF_SCOPED vector xs = new_uniform(count, 0, -1, 1), got = teff_new(double, "got", count);
  teff_formula f = teff_formula_new(text, "x,t");
  int different;
  teff_eval_into(got, f, xs, 0.5);
  count_different(teff_over(xs), f, xs, 0.5, got, &different);
  assert_int_equal(different, 0);
  /* Freeing must wait for this. */
  teff_eval_into(got, f, xs, 0.5);
  teff_formula_free(&f);
}

DEFINE_TEST(large_views_are_evaluated_by_one_formula_after_another) {
  const teff_index count = can_be_large() ? 6000001 : 2001;
  assert_agrees_with_kernel("2*x + sin(t)", count);
  assert_agrees_with_kernel("x < t ? 1 - x : exp(x)", count);
}

/* Each term is used twice or is the same for all elements, so it would be kept if there were slots enough. */
DEFINE_TEST(a_formula_may_have_more_parts_worth_keeping_than_slots) {
  static char text[TEFF_FORMULA_MAX_LENGTH];
  const int counts[] = {20, 50, 61, 100, 800};
  for (size_t round = 0; round < sizeof counts / sizeof *counts; round++) {
    int length = sprintf(text, "0");
    double wanted = 0;
    for (int k = 0; k < 2 * counts[round]; k++) {
      length += sprintf(text + length, "+(x+%d)*(t+%d)", k % counts[round], k);
      wanted += (3 + k % counts[round]) * (4 + k);
    }
    teff_formula f = teff_formula_new(text, "x,t");
    assert_exactly(teff_eval(f, 3, 4), wanted);
    teff_formula_free(&f);
    assert_agrees_with_kernel(text, 200);
  }
}

enum { THREADS = 4 };

typedef struct {
  teff_formula f;
  int number, right;
} sharer;

/* Each thread supplies the variables in another way, through the calls that take arrays. */
static void *share_formula(void *context) {
  sharer *own = context;
  TEFF_SCOPED vector x = teff_new(double, "x", 300), result = teff_new(double, "result", 300);
  teff_fill(x, 2);
  const teff_operand operands[] = {{own->number & 1, 2, teff_any(x)}, {own->number & 2, 2, teff_any(x)}};
  for (int round = 0; round < 10; round++) {
    teff_any_eval_into(teff_any(result), own->f, operands, 2);
    own->right +=
        teff_get(result, 299) == 5 && teff_eval_array(own->f, (const double[]){round, 3}, 2) == 3 * round + 1;
  }
  return NULL;
}

DEFINE_TEST(threads_share_a_formula) {
  teff_formula f = teff_formula_new("x*y + 1", "x,y");
  pthread_t threads[THREADS];
  sharer sharers[THREADS];
  for (int k = 0; k < THREADS; k++) {
    sharers[k] = (sharer){f, k, 0};
    assert_int_equal(pthread_create(&threads[k], NULL, share_formula, &sharers[k]), 0);
  }
  for (int k = 0; k < THREADS; k++) pthread_join(threads[k], NULL);
  for (int k = 0; k < THREADS; k++) assert_int_equal(sharers[k].right, 10);
  teff_formula_free(&f);
}

DEFINE_TEST(a_formula_outlives_a_restart) {
  teff_formula f = teff_formula_new("x + 1", "x");
  for (int round = 0; round < 2; round++) {
    vector y = teff_new(double, "y", 3);
    EVAL_IN_GRAPH(y, f, round);
    assert_exactly(teff_get(y, 2), round + 1);
    teff_release(&y);
    restart_with_threads(0);
  }
  teff_formula_free(&f);
}

DEFINE_TEST(wrong_operands_are_refused) {
  TEFF_SCOPED vector y = teff_new(double, "y", 4), x = teff_new(double, "x", 5);
  TEFF_SCOPED teff_view(int64_t, 1) whole = teff_new(int64_t, "whole", 4);
  teff_formula f = teff_formula_new("x+1", "x");
  const teff_formula copy = f;
  assert_error(TEFF_ERROR_ARGUMENT, assert_true(isnan(teff_eval(f, 1, 2))), "1 variables", "2 values");
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval_into(y, f), "0 values");
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval_into(y, f, x), "\"y\"", "\"x\"", "5");
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval_into(whole, f, y), "\"whole\"", "doubles");
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval_into(y, f, teff_step(y, 0, -1)), "overlaps", "\"y\"");
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval_into(y, f, teff_pick(y, 0, 0)), "overlaps");
  teff_formula_free(&f);
  assert_error(TEFF_ERROR_ARGUMENT, teff_eval(f, 1), "freed");
  assert_error(TEFF_ERROR_STALE, teff_eval(copy, 1), "\"formula\"");
  assert_error(TEFF_ERROR_STALE, teff_eval_into(y, copy, 1), "\"formula\"");
  assert_error(TEFF_ERROR_STALE, tabulate(teff_over(y), copy, y), "\"formula\"");
  assert_exactly(teff_get(y, 0), 0);
}

void run_child(const char *scenario) {
  const vector y = teff_new(double, "y", 1);
  tabulate(teff_over(y), teff_formula_new("x", scenario), y);
  teff_wait();
}

DEFINE_TEST(too_few_values_in_a_kernel_are_fatal) {
  char output[2048];
  assert_int_equal(run_in_child("x,y", NULL, output, sizeof output), 128 + SIGABRT);
  assert_non_null(strstr(output, "teff_eval"));
}

RUN_TESTS(TEST(a_formula_is_evaluated_in_a_kernel),
          TEST(every_operation_agrees_with_c_on_the_host_in_kernels_and_over_views),
          TEST(operands_are_numbers_scalars_or_views_of_any_layout), TEST(eight_axes_and_sixteen_variables),
          TEST(a_graph_updates_a_view_in_place), TEST(large_views_are_evaluated_by_one_formula_after_another),
          TEST(a_formula_may_have_more_parts_worth_keeping_than_slots), TEST(threads_share_a_formula),
          TEST(a_formula_outlives_a_restart), TEST(wrong_operands_are_refused),
          TEST(too_few_values_in_a_kernel_are_fatal))
