#include "support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#define FOR_STRATEGIES(strategy) \
  for (teff_scatter_strategy strategy = TEFF_SCATTER_AUTO; strategy <= TEFF_SCATTER_PLAIN; strategy++)

static teff_range forced(teff_range range, teff_scatter_strategy strategy) {
  return teff_with_threads(teff_with_scatter(range, strategy), strategy == TEFF_SCATTER_PLAIN);
}

static void add_row(teff_target(double, 2) f, teff_index row) {
  teff_scatter(f, row, 0, 4.2);
  teff_scatter(f, row, 1, 2);
  teff_scatter(f, row, 2, 1);
}

TEFF_KERNEL(neighbours, (i), value(int, n), scatter(sum, double, 2, f)) {
  for (int j = 0; j < 10; j++) add_row(f, ((int)i + j) % n);
}

TEFF_KERNEL(count_wrong, (i, c), each_in(double, f), reduce(sum, long, wrong)) {
  *wrong += !(fabs(f / (c == 0 ? 84 : c == 1 ? 40 : 20) - 1) <= 1e-15);
}

static void check_neighbours(int n, unsigned flags) {
  FOR_STRATEGIES(strategy) {
    TEFF_SCOPED teff_view(double, 2) f = teff_new_with(flags, double, "f", n, 3);
    neighbours(forced(teff_range(0, n), strategy), n, f);
    neighbours(forced(teff_range(0, n), strategy), n, f);
    long wrong;
    count_wrong(teff_over(f), f, &wrong);
    assert_int_equal(wrong, 0);
  }
}

DEFINE_TEST(ten_neighbours) {
  check_neighbours(10, 0);
  check_neighbours(20011, TEFF_COLUMN_MAJOR);
}

DEFINE_TEST(ten_neighbours_of_ten_million) {
  if (!can_be_large()) skip();
  check_neighbours(10000000, 0);
}

TEFF_KERNEL(one_cell, (i), scatter(sum, int, 2, f)) { teff_scatter(f, 1, 2, 1); }

DEFINE_TEST(padded_and_reversed_targets) {
  FOR_STRATEGIES(strategy) {
    for (int width = 7; width < 100000; width *= 1000) {
      TEFF_SCOPED teff_view(int, 2) padded = teff_new(int, "padded", 4, width);
      teff_fill(padded, 5);
      one_cell(forced(teff_range(0, 10000), strategy), teff_step(teff_slice(padded, 1, 1, 5), 0, -1));
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 7; j++) assert_int_equal(teff_get(padded, i, j), i == 2 && j == 3 ? 10005 : 5);
    }
  }
}

static long bin_of(teff_index i, long bins) { return i * 7919 % bins; }

TEFF_KERNEL(all_operations, (i), value(long, bins), scatter(prod, uint32_t, 1, product),
            scatter(min, float, 1, lowest), scatter(max, int16_t, 1, highest),
            scatter(sum, teff_complex, 1, total), reduce(sum, long, count)) {
  teff_scatter(product, bin_of(i, bins), 3);
  teff_scatter(lowest, bin_of(i, bins), (float)-i);
  teff_scatter(highest, bin_of(i, bins), (int16_t)(i % 1000 - 2000));
  teff_scatter(total, bin_of(i, bins), 1 + (double)i * I);
  ++*count;
}

DEFINE_TEST(every_operation_combines_with_the_contents) {
  enum { N = 60000 };
  for (long bins = 5; bins < N; bins *= 101) {
    struct {
      uint32_t product;
      float lowest;
      int16_t highest;
      teff_complex total;
    } *wanted = calloc((size_t)bins, sizeof *wanted);
    for (long k = 0; k < bins; k++)
      wanted[k].product = 7, wanted[k].lowest = -100, wanted[k].highest = -1500, wanted[k].total = 2;
    for (long i = 0; i < N; i++) {
      __typeof__(wanted) cell = &wanted[bin_of(i, bins)];
      cell->product *= 3;
      cell->lowest = teff_min(cell->lowest, (float)-i);
      cell->highest = teff_max(cell->highest, (int16_t)(i % 1000 - 2000));
      cell->total += 1 + (double)i * I;
    }
    FOR_STRATEGIES(strategy) {
      TEFF_SCOPED teff_view(uint32_t, 1) product = teff_new(uint32_t, "product", bins);
      TEFF_SCOPED teff_view(float, 1) lowest = teff_new(float, "lowest", bins);
      TEFF_SCOPED teff_view(int16_t, 1) highest = teff_new(int16_t, "highest", bins);
      TEFF_SCOPED teff_view(teff_complex, 1) total = teff_new(teff_complex, "total", bins);
      teff_fill(product, 7);
      teff_fill(lowest, -100);
      teff_fill(highest, -1500);
      teff_fill(total, 2);
      long count, wrong = 0;
      all_operations(forced(teff_range(0, N), strategy), bins, product, lowest, highest, total, &count);
      for (long k = 0; k < bins; k++)
        wrong += teff_get(product, k) != wanted[k].product || teff_get(lowest, k) != wanted[k].lowest ||
                 teff_get(highest, k) != wanted[k].highest || teff_get(total, k) != wanted[k].total;
      assert_int_equal(wrong, 0);
      assert_int_equal(count, N);
    }
    free(wanted);
  }
}

TEFF_KERNEL(wave, (i), each_out(double, x)) { *x = (double)(i % 1009 - 504) / 7; }

/* A compiler could fuse either product with an addition, depending on the code between them. */
TEFF_KERNEL(deposit, (i), each_in(double, x), scatter(sum, double, 1, cells), reduce(sum, double, charge),
            reduce(sum, double, spread)) {
  const double share = 1.3 * x;
  teff_scatter(cells, i / 2, share);
  *charge += share;
  *spread += x * x - 1731.4;
}

DEFINE_TEST(a_reduction_beside_a_scatter_keeps_its_bits) {
  enum { N = 30000 };
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", N);
  wave(teff_over(x), x);
  /* Several threads take private blocks of the first target, and use atomics on the sparse second. */
  for (long size = N; size <= 20L * N; size *= 20) {
    TEFF_SCOPED teff_view(double, 1) cells = teff_new(double, "cells", size);
    double first[2], got[2];
    deposit(teff_with_threads(teff_over(x), 1), x, cells, &first[0], &first[1]);
    for (int threads = 2; threads <= 4; threads++) {
      deposit(teff_with_threads(teff_over(x), threads), x, cells, &got[0], &got[1]);
      assert_memory_equal(got, first, sizeof got);
    }
  }
}

void run_child(const char *scenario) {
  (void)scenario;
  enum { N = 2000000 };
  TEFF_SCOPED teff_view(double, 2) f = teff_new(double, "f", N, 3);
  struct rusage before, after;
  teff_fill(f, 1);
  getrusage(RUSAGE_SELF, &before);
  neighbours(teff_range(0, N), N, f);
  getrusage(RUSAGE_SELF, &after);
  exit((after.ru_maxrss - before.ru_maxrss) * 1024 > (long)sizeof(double[N][3]) / 10);
}

DEFINE_TEST(threads_copy_only_the_blocks_that_they_share) {
  if (!backend_is("threads") || !can_be_large()) skip();
  char output[1024];
  assert_int_equal(
      run_in_child("memory", (const char *const[]){"TEFF_THREADS=16", NULL}, output, sizeof output), 0);
}

TEFF_KERNEL(read_and_scatter, (i), in(int, 2, a), scatter(sum, int, 2, f)) {
  teff_scatter(f, 0, 0, teff_at(a, 0, 0));
}

DEFINE_TEST(refusals) {
  TEFF_SCOPED teff_view(int, 2) f = teff_new(int, "target", 2, 3);
  assert_error(TEFF_ERROR_ARGUMENT, one_cell(teff_with_scatter(teff_range(0, 100), TEFF_SCATTER_PLAIN), f),
               "one_cell", "would race");
  assert_error(TEFF_ERROR_ARGUMENT, read_and_scatter(teff_range(0, 100), f, f), "overlap");
  if (backend_is("debug"))
    assert_error(TEFF_ERROR_ARGUMENT, one_cell(teff_range(0, 100), teff_slice(f, 1, 0, 2)), "one_cell",
                 "index (1, 2)", "target");
  assert_int_equal(teff_get(f, 1, 2), 0);
}

double weight_of(long number);

TEFF_KERNEL(weigh, (i), value(long, count), scatter(sum, double, 1, sums), scatter(max, short, 1, peaks),
            reduce_array(sum, double, few), reduce(sum, double, total)) {
  const double weight = weight_of(i);
  teff_scatter(sums, i % count, weight);
  teff_scatter(peaks, i % 3, (short)(i % 1000));
  few[i % 2] += weight;
  *total += weight / 3;
}

DEFINE_TEST(helpers_may_lie_in_other_files) {
  const long rounds = 7, counts[] = {5, can_be_large() ? 300005 : 5004};
  for (int size = 0; size < 2; size++) {
    const long count = counts[size];
    double first_total = 0;
    FOR_STRATEGIES(strategy) {
      TEFF_SCOPED teff_view(double, 1) sums = teff_new(double, "sums", count),
                                       few = teff_new(double, "few", 2);
      TEFF_SCOPED teff_view(short, 1) peaks = teff_new(short, "peaks", 3);
      double total;
      for (int launch = 0; launch < 3; launch++)
        weigh(forced(teff_range(0, rounds * count), strategy), count, sums, peaks, few, &total);
      for (long k = 0; k < count; k += 1 + count / 20) assert_exactly(teff_get(sums, k), 3 * 5.25);
      assert_int_equal(teff_get(peaks, 1), size ? 999 : 34);
      assert_exactly(teff_get(few, 0) + teff_get(few, 1), 5.25 * (double)count);
      if (strategy == TEFF_SCATTER_AUTO) first_total = total;
      assert_near(total, first_total, backend_is("cuda") ? 1e-5 : 0);
      assert_near(total, 1.75 * (double)count, 1e-5);
    }
  }
}

RUN_TESTS(TEST(ten_neighbours), TEST(helpers_may_lie_in_other_files), TEST(ten_neighbours_of_ten_million),
          TEST(padded_and_reversed_targets), TEST(every_operation_combines_with_the_contents),
          TEST(threads_copy_only_the_blocks_that_they_share), TEST(refusals),
          TEST(a_reduction_beside_a_scatter_keeps_its_bits))
