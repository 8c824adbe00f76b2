/* A NaN makes a minimum or a maximum NaN, wherever it lies. The forms with an f skip it. */
#include "support.h"

#include <math.h>
#include <teff/algorithm.h>

enum { COUNT = 5003 };

typedef teff_view(double, 1) reals;

static const teff_index places[] = {0, 1, 31, 32, COUNT / 2, COUNT - 1};
enum { PLACES = sizeof places / sizeof *places };

TEFF_KERNEL(count_from_ten, (i), each_out(double, x)) { *x = (double)(i + 10); }

/* The least number is 1, and the greatest 1e6. A second NaN may follow the first. */
static reals with_nan_at(teff_index place) {
  const reals x = teff_new(double, "x", COUNT);
  count_from_ten(teff_over(x), x);
  teff_set(x, 7, 1);
  teff_set(x, 70, 1e6);
  teff_set(x, COUNT - 1, -NAN);
  teff_set(x, place, NAN);
  return x;
}

DEFINE_TEST(a_nan_on_either_side_decides) {
  volatile double nan = NAN;
  assert_true(isnan(teff_min(nan, 1)) && isnan(teff_min(1, nan)));
  assert_true(isnan(teff_max(nan, 1.0F)) && isnan(teff_max(1.0F, (float)nan)));
  assert_true(teff_fmin(nan, 1) == 1 && teff_fmin(1, nan) == 1 && teff_fmin(2, 1) == 1);
  assert_true(teff_fmax(nan, 1) == 1 && teff_fmax(1, nan) == 1 && teff_fmax(2, 1) == 2);
  assert_true(isnan(teff_fmax(nan, nan)));
}

TEFF_KERNEL(extremes, (i), each_in(double, x), reduce(min, double, low), reduce(max, float, high),
            reduce(max, double, swapped), reduce(fmin, double, low_number),
            reduce(fmax, float, high_number)) {
  *low = teff_min(*low, x);
  *high = teff_max(*high, (float)x);
  *swapped = teff_max(x, *swapped);
  *low_number = teff_fmin(x, *low_number);
  *high_number = teff_fmax(*high_number, (float)x);
}

TEFF_KERNEL(locate, (i), each_in(double, x), reduce(minloc, double, low), reduce(maxloc, double, high),
            reduce(fminloc, double, low_number), reduce(fmaxloc, double, high_number)) {
  teff_minloc(low, x, i);
  teff_maxloc(high, x, i);
  teff_fminloc(low_number, x, i);
  teff_fmaxloc(high_number, x, i);
}

DEFINE_TEST(reductions_keep_a_nan_or_skip_it) {
  for (int k = 0; k < PLACES; k++) {
    TEFF_SCOPED reals x = with_nan_at(places[k]);
    double low, swapped, low_number;
    float high, high_number;
    extremes(teff_over(x), x, &low, &high, &swapped, &low_number, &high_number);
    assert_true(isnan(low) && isnan(high) && isnan(swapped));
    assert_true(low_number == 1 && high_number == 1e6);
    teff_located(double) found[4];
    locate(teff_over(x), x, &found[0], &found[1], &found[2], &found[3]);
    assert_true(isnan(found[0].value) && isnan(found[1].value));
    assert_true(found[0].index == places[k] && found[1].index == places[k]);
    assert_true(found[2].value == 1 && found[2].index == 7 && found[3].value == 1e6 && found[3].index == 70);
  }
}

TEFF_KERNEL(running_peak, (i), each_inout(double, x), scan(max, double, peak)) {
  *x = *peak = teff_max(*peak, *x);
}

DEFINE_TEST(a_scan_keeps_a_nan_from_there_on) {
  TEFF_SCOPED reals x = with_nan_at(100);
  running_peak(teff_over(x), x, NULL);
  assert_exactly(teff_get(x, 99), 1e6);
  assert_true(isnan(teff_get(x, 100)) && isnan(teff_get(x, COUNT - 2)));
}

TEFF_KERNEL(by_atomics, (i), each_in(double, x), inout(double, 1, cells)) {
  teff_atomic_min(&teff_at(cells, 0), x);
  teff_atomic_max(&teff_at(cells, 1), x);
  teff_atomic_fmin(&teff_at(cells, 2), x);
  teff_atomic_fmax(&teff_at(cells, 3), x);
}

TEFF_KERNEL(by_scatter, (i), each_in(double, x), scatter(min, double, 0, low), scatter(max, double, 0, high),
            scatter(fmin, double, 0, low_number), scatter(fmax, double, 0, high_number)) {
  teff_scatter(low, x);
  teff_scatter(high, x);
  teff_scatter(low_number, x);
  teff_scatter(high_number, x);
}

TEFF_TEAM_KERNEL(by_teams, (team), in(double, 1, x), inout(double, 1, cells)) {
  const teff_index count = teff_this_team.rank == 1 ? x.extent[0] : 0;
  const double low = teff_team_reduce(min, double, teff_vector_fold(min, double, k, 0, count, teff_at(x, k)));
  const double high =
      teff_team_reduce(max, double, teff_vector_fold(max, double, k, 0, count, teff_at(x, k)));
  const double least =
      teff_team_reduce(fmin, double, teff_vector_fold(fmin, double, k, 0, count, teff_at(x, k)));
  const double most =
      teff_team_reduce(fmax, double, teff_vector_fold(fmax, double, k, 0, count, teff_at(x, k)));
  teff_team_single teff_at(cells, 0) = low, teff_at(cells, 1) = high, teff_at(cells, 2) = least,
                                  teff_at(cells, 3) = most;
}

static void assert_cells_and_reset(reals cells) {
  assert_true(isnan(teff_get(cells, 0)) && isnan(teff_get(cells, 1)));
  assert_true(teff_get(cells, 2) == 1 && teff_get(cells, 3) == 1e6);
  teff_fill(cells, 50);
  teff_set(cells, 2, NAN);
}

DEFINE_TEST(atomics_scatters_and_teams_keep_a_nan_or_skip_it) {
  TEFF_SCOPED reals x = with_nan_at(33), cells = teff_new(double, "cells", 4);
  teff_fill(cells, 50);
  by_atomics(teff_over(x), x, cells);
  assert_cells_and_reset(cells);
  for (teff_scatter_strategy how = TEFF_SCATTER_AUTO; how <= TEFF_SCATTER_ATOMIC; how++) {
    by_scatter(teff_with_scatter(teff_over(x), how), x, teff_pick(cells, 0, 0), teff_pick(cells, 0, 1),
               teff_pick(cells, 0, 2), teff_pick(cells, 0, 3));
    assert_cells_and_reset(cells);
  }
  by_teams(teff_with_lanes(teff_with_team_size(teff_range(0, 1), 3), 4), x, cells);
  assert_cells_and_reset(cells);
}

DEFINE_TEST(algorithms_keep_a_nan_or_skip_it) {
  TEFF_SCOPED reals x = with_nan_at(40);
  teff_set(x, 2, -INFINITY);
  teff_set(x, 3, INFINITY);
  assert_true(isnan(teff_minimum(x)) && isnan(teff_maximum(x)));
  assert_true(teff_minimum_index(x) == 40 && teff_maximum_index(x) == 40);
  assert_true(teff_minimum_number(x) == -INFINITY && teff_maximum_number(x) == INFINITY);
  assert_true(teff_minimum_number_index(x) == 2 && teff_maximum_number_index(x) == 3);
}

DEFINE_TEST(formulas_keep_a_nan_or_skip_it) {
  static const char *const texts[] = {"min(x, 5)", "min(5, x)",  "max(x, 5)",
                                      "5 $ x",     "fmin(x, 5)", "fmax(5, x)"};
  TEFF_SCOPED reals x = with_nan_at(1), result = teff_new(double, "result", COUNT);
  for (int k = 0; k < 6; k++) {
    teff_formula formula = teff_formula_new(texts[k], "x");
    teff_eval_into(result, formula, x);
    const double one = teff_eval(formula, NAN), among_all = teff_get(result, 1);
    assert_true(k < 4 ? isnan(one) && isnan(among_all) : one == 5 && among_all == 5);
    teff_formula_free(&formula);
  }
}

RUN_TESTS(TEST(a_nan_on_either_side_decides), TEST(reductions_keep_a_nan_or_skip_it),
          TEST(a_scan_keeps_a_nan_from_there_on), TEST(atomics_scatters_and_teams_keep_a_nan_or_skip_it),
          TEST(algorithms_keep_a_nan_or_skip_it), TEST(formulas_keep_a_nan_or_skip_it))
