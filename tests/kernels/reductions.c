#include "support.h"

#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const teff_index sizes[] = {1, 2, 31, 33, 255, 1000, 1025, 4099, 70001, 1300021};

static size_t size_count(void) { return sizeof sizes / sizeof *sizes - !can_be_large(); }

static long term(teff_index i) { return (i * 7919 + 13) % 1009 - 500; }

TEFF_KERNEL(arithmetic, (i), reduce(sum, double, total), reduce(prod, uint32_t, product),
            reduce(min, int16_t, lowest), reduce(max, float, highest), reduce(sum, teff_complex, spiral)) {
  *total += (double)term(i);
  *product *= (uint32_t)(2 * i + 1);
  *lowest = teff_min(*lowest, (int16_t)term(i));
  *highest = teff_max(*highest, (float)term(i) - 600);
  *spiral += (double)term(i) + I;
}

TEFF_KERNEL(logic, (i), reduce(land, bool, all), reduce(lor, int, any), reduce(band, uint8_t, common),
            reduce(bor, uint64_t, seen), reduce(minloc, double, valley), reduce(maxloc, int, peak)) {
  *all = *all && i != 1000;
  *any = *any || i == 32;
  *common &= (uint8_t)~(1u << i % 7);
  *seen |= 1ul << i % 61;
  teff_minloc(valley, (double)term(i), i);
  teff_maxloc(peak, (int)term(i), i);
}

DEFINE_TEST(every_operation_at_many_sizes) {
  for (size_t k = 0; k < size_count(); k++) {
    const teff_index n = sizes[k];
    long sum = 0, low = 0, high = 0;
    uint32_t odd_product = 1;
    for (teff_index i = 0; i < n; i++) {
      sum += term(i);
      odd_product *= (uint32_t)(2 * i + 1);
      low = term(i) < term(low) ? i : low;
      high = term(i) > term(high) ? i : high;
    }
    double total;
    uint32_t product;
    int16_t lowest;
    float highest;
    teff_complex spiral;
    arithmetic(teff_range(0, n), &total, &product, &lowest, &highest, &spiral);
    assert_exactly(total, (double)sum);
    assert_int_equal(product, odd_product);
    assert_int_equal(lowest, term(low));
    assert_exactly(highest, (double)term(high) - 600);
    assert_true(spiral == (double)sum + (double)n * I);

    bool all;
    int any;
    uint8_t common;
    uint64_t seen;
    teff_located(double) valley;
    teff_located(int) peak;
    logic(teff_range(0, n), &all, &any, &common, &seen, &valley, &peak);
    assert_int_equal(all, n <= 1000);
    assert_int_equal(any, n > 32);
    assert_int_equal(common, (uint8_t)(0xFF << teff_min(n, 7)));
    assert_int_equal(seen, (1ul << teff_min(n, 61)) - 1);
    assert_true(valley.value == (double)term(low) && valley.index == low);
    assert_true(peak.value == term(high) && peak.index == high);
  }
}

TEFF_KERNEL(dot, (i), each_in(double, x), each_in(double, y), reduce(sum, double, total)) { *total += x * y; }
TEFF_KERNEL(dot_into, (i), each_in(double, x), reduce_into(sum, double, total),
            reduce(max, double, largest)) {
  *total += x * x;
  *largest = teff_max(*largest, x);
}

DEFINE_TEST(no_indices_give_the_identity) {
  TEFF_SCOPED teff_view(double, 0) into = teff_new(double, "into");
  const teff_view(double, 1) none = {0};
  double total = 7, largest = 7;
  dot(teff_over(none), none, none, &total);
  assert_exactly(total, 0);
  teff_set(into, 7);
  dot_into(teff_over(none), none, into, &largest);
  assert_exactly(teff_get(into), 0);
  assert_exactly(largest, -INFINITY);
  assert_error(TEFF_ERROR_ARGUMENT, dot(teff_over(none), none, none, NULL), "total", "NULL");
}

DEFINE_TEST(into_a_view) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", 3), totals = teff_new(double, "totals", 3);
  teff_set(x, 0, -3);
  teff_set(x, 1, -1);
  teff_set(x, 2, -2);
  teff_fill(totals, 5);
  double largest;
  dot_into(teff_over(x), x, teff_pick(totals, 0, 1), &largest);
  assert_exactly(largest, -1);
  assert_exactly(teff_get(totals, 1), 14);
  assert_exactly(teff_get(totals, 0) + teff_get(totals, 2), 10);
  assert_error(TEFF_ERROR_ARGUMENT, dot_into(teff_over(x), x, teff_pick(x, 0, 1), &largest), "overlap");
}

TEFF_KERNEL(find_lowest, (i), reduce(minloc, unsigned, lowest)) { teff_minloc(lowest, UINT_MAX, i); }

DEFINE_TEST(ties_take_the_lowest_index) {
  teff_located(unsigned) lowest;
  find_lowest(teff_range(0, 5), &lowest);
  assert_true(lowest.value == UINT_MAX && lowest.index == 0);
  find_lowest(teff_range(-7, 50000), &lowest);
  assert_int_equal(lowest.index, -7);
}

typedef struct {
  double low, high;
} interval;

typedef struct {
  int count[37];
} tally;

TEFF_REDUCER(hull, interval, (total, part), {INFINITY, -INFINITY}) {
  *total = (interval){teff_min(total->low, part->low), teff_max(total->high, part->high)};
}

TEFF_REDUCER(add_tallies, tally, (total, part), {{0}}) {
  for (int k = 0; k < 37; k++) total->count[k] += part->count[k];
}

TEFF_KERNEL(survey, (i, j), reduce(hull, interval, extent), reduce(add_tallies, tally, residues)) {
  *extent = (interval){teff_min(extent->low, (double)(i - j)), teff_max(extent->high, (double)(i - j))};
  residues->count[j % 37]++;
}

DEFINE_TEST(reducers_of_the_user) {
  interval extent;
  tally residues;
  survey(teff_range(0, 300, 0, 75), &extent, &residues);
  assert_true(extent.low == -74 && extent.high == 299);
  for (int k = 0; k < 37; k++) assert_int_equal(residues.count[k], k == 0 ? 900 : 600);
}

TEFF_KERNEL(careful_sum, (i), value(double, big), reduce(compensated, double, total)) {
  teff_compensated_add(total, i % 3 == 0 ? big : i % 3 == 1 ? 0.25 : -1e17);
}

DEFINE_TEST(compensated_sums_keep_small_terms) {
  teff_compensated(double) total;
  careful_sum(teff_range(0, 30000), 1e17, &total);
  assert_exactly(total.sum, 2500);
  careful_sum(teff_range(0, 30000), INFINITY, &total);
  assert_exactly(total.sum, INFINITY);
}

TEFF_KERNEL(ragged, (i), each_out(double, x)) { *x = sin((double)i) * exp((double)(i % 40)); }
TEFF_KERNEL(running_sum, (i), each_in(double, x), each_out(double, y), scan(sum, double, total)) {
  *y = *total += x;
}

DEFINE_TEST(bits_repeat_on_any_number_of_threads) {
  const int threads[] = {1, 2, 3, 4, 7};
  for (size_t k = 5; k < size_count(); k += 2) {
    TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", sizes[k]), y = teff_new(double, "y", sizes[k]);
    ragged(teff_over(x), x);
    double first[2] = {0};
    for (size_t round = 0; round < 4 * sizeof threads / sizeof *threads; round++) {
      if (round % 4 == 0 && backend_is("threads")) restart_with_threads(threads[round / 4]);
      double got[2];
      running_sum(teff_over(x), x, y, &got[0]);
      dot(teff_over(x), x, y, &got[1]);
      if (round == 0) first[0] = got[0], first[1] = got[1];
      assert_memory_equal(got, first, sizeof got);
    }
  }
  restart_with_threads(0);
}

TEFF_KERNEL(sum_rows, (i, j), in(double, 1, x), reduce(sum, double, total)) {
  *total += teff_at(x, i * 100 + j);
}

void run_child(const char *scenario) {
  (void)scenario;
  for (teff_index rows = 3; rows < 1000; rows *= 4) {
    TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", rows * 100);
    double flat, by_rows;
    ragged(teff_over(x), x);
    dot(teff_over(x), x, x, &flat);
    sum_rows(teff_range(0, rows, 0, 100), x, &by_rows);
    printf("%a %a\n", flat, by_rows);
  }
}

/* Only the emulated GPU heeds the setting. */
DEFINE_TEST(bits_do_not_follow_the_drivers_registers) {
  if (!backend_is("cuda")) skip();
  char few[512], many[512];
  assert_int_equal(run_in_child("sums", (const char *[]){"TEFF_EMULATE_REGISTERS=24", NULL}, few, sizeof few),
                   0);
  assert_int_equal(
      run_in_child("sums", (const char *[]){"TEFF_EMULATE_REGISTERS=96", NULL}, many, sizeof many), 0);
  assert_non_null(strstr(few, "0x"));
  assert_string_equal(few, many);
}

TEFF_KERNEL(write_and_sum, (i), each_out(double, y), reduce(sum, double, total)) {
  *total += *y = (double)(i % 1009 - 504) / 7;
}

/* An output this large streams on the CPU. */
DEFINE_TEST(bits_repeat_wherever_a_wrapped_output_lies) {
  if (!can_be_large()) skip();
  enum { N = 16000000, PLACES = 3 };
  double *array = malloc(sizeof(double[N + PLACES])), totals[PLACES];
  for (int place = 0; place < PLACES; place++) {
    TEFF_SCOPED teff_view(double, 1) y = teff_wrap(double, "y", array + place, N);
    write_and_sum(teff_over(y), y, &totals[place]);
    assert_exactly(totals[place], totals[0]);
  }
  free(array);
}

RUN_TESTS(TEST(every_operation_at_many_sizes), TEST(no_indices_give_the_identity), TEST(into_a_view),
          TEST(ties_take_the_lowest_index), TEST(reducers_of_the_user),
          TEST(compensated_sums_keep_small_terms), TEST(bits_repeat_on_any_number_of_threads),
          TEST(bits_do_not_follow_the_drivers_registers), TEST(bits_repeat_wherever_a_wrapped_output_lies))
