/* Kernels fuse a multiplication with an addition only where the file's own options do. */
#include "support.h"

#include <math.h>

enum { N = 1500 };

#if defined(__x86_64__) && !defined(__FMA__) && !defined(__FMA4__)
enum { OPTIONS_MAY_FUSE = false };
#else
enum { OPTIONS_MAY_FUSE = true };
#endif

TEFF_KERNEL(make_sides, (i), each_out(double, side), each_out(double, copy), each_out(double, square)) {
  *side = *copy = 1 + (double)i / 7;
  *square = *side * *side;
}

/* With equal sides, fusing leaves a rounding error under the root, which is negative half of the time. */
TEFF_KERNEL(count_open_triangles, (i), each_in(double, hypotenuse), each_in(double, leg),
            reduce(sum, int, count)) {
  *count += sqrt(hypotenuse * hypotenuse - leg * leg) != 0;
}

DEFINE_TEST(nothing_fuses_by_default) {
  if (OPTIONS_MAY_FUSE || backend_is("cuda")) skip();
  TEFF_SCOPED teff_view(double, 1) side = teff_new(double, "side", N), copy = teff_new(double, "copy", N),
                                   square = teff_new(double, "square", N);
  make_sides(teff_over(side), side, copy, square);
  for (int step = 1; step <= 10; step += 9) {
    int count;
    count_open_triangles(teff_range(0, N / step), teff_step(side, 0, step), teff_step(copy, 0, step), &count);
    assert_int_equal(count, 0);
  }
}

TEFF_KERNEL(find_rounding_errors, (i), each_in(double, x), each_in(double, square), each_out(double, error)) {
  *error = fma(x, x, -square);
}

DEFINE_TEST(a_call_of_fma_always_fuses) {
  TEFF_SCOPED teff_view(double, 1) side = teff_new(double, "side", N), error = teff_new(double, "error", N),
                                   square = teff_new(double, "square", N);
  make_sides(teff_over(side), side, error, square);
  find_rounding_errors(teff_over(side), side, square, error);
  for (int i = 0; i < N; i++)
    assert_exactly(teff_get(error, i), fma(teff_get(side, i), teff_get(side, i), -teff_get(square, i)));
}

/* The test is of a rounding error, which is zero unless the multiplication and subtraction are fused. */
TEFF_KERNEL(select_inexact, (i), each_in(double, x), each_in(double, square), scan(sum, int, place),
            each_out(int, before), each_out(int, after)) {
  *before = *place;
  *place += x * x - square > 0;
  *after = *place;
}

DEFINE_TEST(both_passes_of_a_scan_round_alike) {
  TEFF_SCOPED teff_view(double, 1) side = teff_new(double, "side", N), copy = teff_new(double, "copy", N),
                                   square = teff_new(double, "square", N);
  TEFF_SCOPED teff_view(int, 1) before = teff_new(int, "before", N), after = teff_new(int, "after", N);
  make_sides(teff_over(side), side, copy, square);
  select_inexact(teff_over(side), side, square, NULL, before, after);
  for (int i = 1; i < N; i++) assert_int_equal(teff_get(before, i), teff_get(after, i - 1));
}

RUN_TESTS(TEST(nothing_fuses_by_default), TEST(a_call_of_fma_always_fuses),
          TEST(both_passes_of_a_scan_round_alike))
