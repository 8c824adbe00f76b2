/* A file that does not include math.h may give its names another meaning. */
#include "support.h"

#include <stdio.h>

static FILE *log;

static __attribute__((noinline)) double tan(double x) { return x + 100; }

TEFF_KERNEL(add_tans, (i), reduce(sum, double, total)) {
  const double exp = 2;
  *total += exp * tan((double)i);
}

DEFINE_TEST(a_variable_may_be_called_log) {
  log = stdout;
  assert_int_equal(fflush(log), 0);
}

DEFINE_TEST(a_kernel_calls_the_function_of_its_own_file) {
  double total;
  add_tans(teff_range(0, 100), &total);
  assert_exactly(total, 2 * (4950 + 100 * 100));
}

RUN_TESTS(TEST(a_variable_may_be_called_log), TEST(a_kernel_calls_the_function_of_its_own_file))
