#include "support.h"

TEFF_KERNEL(add_odd_numbers, (i), reduce(sum, teff_index, sum)) { *sum += 2 * i + 1; }

/* It has no timing loop, since `start_up` times the whole process. */
BENCH_ROW(first_result, n) {
  teff_index sum;
  add_odd_numbers(teff_range(0, n), &sum);
  bench_report("kernel", sum == n * n);
}
