/* The reduce_array role, against plain serial loops. The terms are small integers, so no order of joins
 * rounds. */
#include "support.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t mixed(teff_index i) {
  const uint64_t product = (uint64_t)(i + 77) * 0x9E3779B97F4A7C15U;
  return (uint32_t)((product ^ product >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

static teff_index bin_of(teff_index i, teff_index bins) { return mixed(i) % bins; }
static int term_of(teff_index i) { return (int)(mixed(~i) % 201) - 100; }

typedef struct {
  teff_index bins, begin, end;
} problem;

/* The lengths lie on both sides of what fits a GPU's shared memory, and a fifth of the ranges are empty. */
static problem random_problem(uint64_t *seed) {
  const uint64_t longest[] = {3, 40, 300, can_be_large() ? 50000 : 1500};
  const teff_index bins = 1 + (teff_index)random_below(seed, longest[random_below(seed, 4)]);
  const uint64_t most[] = {1, 10, 700, 3000, can_be_large() ? 300000 : 3000};
  const teff_index begin = (teff_index)random_below(seed, 100) - 50;
  return (problem){bins, begin, begin + (teff_index)random_below(seed, most[random_below(seed, 5)])};
}

/* `update` folds `x` into r[k]. The result goes to a window, whose neighbours must keep their bytes. */
#define OPERATION_TEST(name, op, T, identity, update)                                                \
  static void update_##name(T *r, teff_index i, teff_index bins) {                                   \
    const teff_index k = bin_of(i, bins);                                                            \
    const int x = term_of(i);                                                                        \
    update;                                                                                          \
  }                                                                                                  \
  TEFF_KERNEL(fold_##name, (i), value(teff_index, bins), reduce_array(op, T, r)) {                   \
    update_##name(r, i, bins);                                                                       \
  }                                                                                                  \
  DEFINE_TEST(name) {                                                                                \
    uint64_t seed = __LINE__;                                                                        \
    for (int round = 0; round < (can_be_large() ? 40 : 8); round++) {                                \
      const problem one = random_problem(&seed);                                                     \
      const size_t bytes = (size_t)(one.bins + 2) * sizeof(T);                                       \
      T *wanted = memset(test_malloc(bytes), 1, bytes);                                              \
      TEFF_SCOPED teff_view(T, 1) padded = teff_new(T, "padded", one.bins + 2);                      \
      teff_span(T, 1) before = teff_open_overwrite(padded, TEFF_HOST);                               \
      memset(before.data, 1, bytes);                                                                 \
      teff_close(padded);                                                                            \
      for (teff_index k = 1; k <= one.bins; k++) memcpy(&wanted[k], (T[]){identity}, sizeof(T));     \
      for (teff_index i = one.begin; i < one.end; i++) update_##name(wanted + 1, i, one.bins);       \
      fold_##name(teff_range(one.begin, one.end), one.bins, teff_slice(padded, 0, 1, one.bins + 1)); \
      assert_memory_equal(teff_open_read(padded, TEFF_HOST).data, wanted, bytes);                    \
      teff_close(padded);                                                                            \
      test_free(wanted);                                                                             \
    }                                                                                                \
  }

typedef struct {
  int low, high, count;
} summary;
TEFF_ELEMENT(summary);

#define NOTHING_SEEN {1000, -1000, 0}
TEFF_REDUCER(summarize, summary, (total, part), NOTHING_SEEN) {
  *total = (summary){teff_min(total->low, part->low), teff_max(total->high, part->high),
                     total->count + part->count};
}

TEFF_REDUCER(exclusive_or, uint16_t, (total, part), 0) { *total ^= *part; }

typedef float triple[3];
TEFF_ELEMENT(triple);

TEFF_ELEMENT(teff_located_double);

OPERATION_TEST(sums, sum, double, 0, r[k] += x)
OPERATION_TEST(complex_sums, sum, teff_complex, 0, r[k] += x + 2 * I)
OPERATION_TEST(sums_of_arrays, sum, triple, {0}, r[k][i & 1 ? 0 : 2] += (float)x)
OPERATION_TEST(products, prod, uint32_t, 1, r[k] *= (uint32_t)x | 1)
OPERATION_TEST(minima, min, float, INFINITY, r[k] = teff_min(r[k], x == 7 ? NAN : (float)x))
OPERATION_TEST(maxima, max, int8_t, INT8_MIN, r[k] = teff_max(r[k], (int8_t)x))
OPERATION_TEST(minima_of_numbers, fmin, double, INFINITY, r[k] = teff_fmin(r[k], x == 7 ? (double)NAN : x))
OPERATION_TEST(maxima_of_numbers, fmax, float, -INFINITY, r[k] = teff_fmax(r[k], x == 7 ? NAN : (float)x))
OPERATION_TEST(conjunctions, land, bool, true, r[k] = r[k] && x > -95)
OPERATION_TEST(disjunctions, lor, int, 0, r[k] = r[k] || x > 95)
OPERATION_TEST(common_bits, band, uint64_t, UINT64_MAX, r[k] &= ~(UINT64_C(1) << (x & 63)))
OPERATION_TEST(any_bits, bor, uint8_t, 0, r[k] |= (uint8_t)(x > 80 ? 1 << (x & 7) : 0))
OPERATION_TEST(a_reducer_of_numbers, exclusive_or, uint16_t, 0, r[k] ^= (uint16_t)x)
OPERATION_TEST(a_reducer_of_structs, summarize, summary, NOTHING_SEEN,
               r[k] = ((summary){teff_min(r[k].low, x), teff_max(r[k].high, x), r[k].count + 1}))

TEFF_KERNEL(locate_minima, (i), value(teff_index, bins), reduce_array(minloc, double, r)) {
  teff_minloc(&r[i % bins], fabs((double)i - 500), i);
}

DEFINE_TEST(located_minima) {
  TEFF_SCOPED teff_view(teff_located_double, 1) found = teff_new(teff_located_double, "found", 5);
  locate_minima(teff_range(0, 2000), 5, found);
  for (int k = 0; k < 5; k++) assert_int_equal(teff_get(found, k).index, k < 3 ? 500 + k : 495 + k);
}

TEFF_KERNEL(histogram, (i), value(teff_index, bins), reduce_array(sum, long, r)) {
  if (bins) r[bin_of(i, bins)] += term_of(i);
}

static void check_histogram(teff_view(long, 1) result, teff_index count) {
  const teff_index bins = result.extent[0];
  long *wanted = test_calloc((size_t)bins, sizeof *wanted);
  for (teff_index i = 0; i < count; i++) wanted[bin_of(i, bins)] += term_of(i);
  assert_memory_equal(teff_open_read(result, TEFF_HOST).data, wanted, (size_t)bins * sizeof *wanted);
  teff_close(result);
  test_free(wanted);
}

DEFINE_TEST(long_arrays_and_empty_ones) {
  const teff_index bins = can_be_large() ? 3000017 : 20011,
                   counts[] = {can_be_large() ? 9000000 : 2000, 5, 0};
  TEFF_SCOPED teff_view(long, 1) result = teff_new(long, "result", bins);
  for (int k = 0; k < 3; k++) {
    histogram(teff_range(0, counts[k]), bins, result);
    check_histogram(result, counts[k]);
    assert_int_equal(histogram(teff_range(0, counts[k]), 0, teff_slice(result, 0, 0, 0)), TEFF_OK);
    assert_int_equal(histogram(teff_range(0, counts[k]), 0, (teff_view(long, 1)){0}), TEFF_OK);
  }
}

DEFINE_TEST(range_options_change_nothing) {
  const teff_range all = teff_range(0, 5000);
  const teff_range ranges[] = {teff_with_dynamic(all, 7), teff_with_threads(all, 2),
                               teff_with_scatter(all, TEFF_SCATTER_ATOMIC),
                               teff_with_threads(teff_with_scatter(all, TEFF_SCATTER_PLAIN), 1)};
  TEFF_SCOPED teff_view(long, 1) result = teff_new(long, "result", 13);
  for (size_t k = 0; k < sizeof ranges / sizeof *ranges; k++) {
    teff_fill(result, 9);
    histogram(ranges[k], 13, result);
    check_histogram(result, 5000);
  }
}

DEFINE_TEST(the_shortest_arrays) {
  for (teff_index bins = 1; bins <= 2; bins++) {
    TEFF_SCOPED teff_view(long, 1) result = teff_new(long, "result", bins);
    const teff_index counts[] = {20000, 0, 1, 257};
    for (int k = 0; k < 4; k++) {
      histogram(teff_range(0, counts[k]), bins, result);
      check_histogram(result, counts[k]);
    }
  }
}

TEFF_KERNEL(add_fractions, (i), value(teff_index, bins), reduce_array(sum, float, r)) {
  r[bin_of(i, bins)] += (float)term_of(i) / 7;
}

/* These terms do round, so another order of joins would show. */
DEFINE_TEST(bits_repeat_without_cpu_threads) {
  const teff_range all = teff_range(0, can_be_large() ? 1000000 : 6000);
  const teff_range range = backend_is("cuda") ? all : teff_with_threads(all, 1);
  for (teff_index bins = 3; bins <= 300; bins *= 100) {
    TEFF_SCOPED teff_view(float, 1) first = teff_new(float, "first", bins);
    TEFF_SCOPED teff_view(float, 1) again = teff_new(float, "again", bins);
    add_fractions(range, bins, first);
    for (int run = 0; run < 3; run++) {
      add_fractions(range, bins, again);
      assert_memory_equal(teff_open_read(first, TEFF_HOST).data, teff_open_read(again, TEFF_HOST).data,
                          (size_t)bins * sizeof(float));
      teff_close(first);
      teff_close(again);
    }
  }
}

TEFF_HOST_KERNEL(histogram_on_host, (i), reduce_array(sum, long, r)) { r[bin_of(i, 13)] += term_of(i); }

DEFINE_TEST(in_a_host_kernel) {
  TEFF_SCOPED teff_view(long, 1) result = teff_new(long, "result", 13);
  teff_fill(result, 9);
  histogram_on_host(teff_range(0, 5000), result);
  check_histogram(result, 5000);
}

TEFF_KERNEL(margins, (i, j), each_out(long, cell), reduce_array(sum, long, rows),
            reduce_array(max, int, columns), scatter(sum, int, 1, parities), reduce(sum, long, total)) {
  *cell = 3 * i + j;
  rows[i] += *cell;
  columns[j] = teff_max(columns[j], (int)*cell);
  teff_scatter(parities, j % 2, 1);
  *total += *cell;
}

DEFINE_TEST(beside_other_roles) {
  uint64_t seed = 1;
  for (int round = 0; round < 8; round++) {
    const long height = 1 + (long)random_below(&seed, round & 2 ? 20 : 150),
               width = 1 + (long)random_below(&seed, 40);
    TEFF_SCOPED teff_view(long, 2) cells =
        teff_new_with(round & 1 ? TEFF_COLUMN_MAJOR : 0, long, "cells", height, width);
    TEFF_SCOPED teff_view(long, 1) rows = teff_new(long, "rows", height);
    TEFF_SCOPED teff_view(int, 1) columns = teff_new(int, "columns", width);
    TEFF_SCOPED teff_view(int, 1) parities = teff_new(int, "parities", 2);
    long total;
    margins(teff_over(cells), cells, rows, columns, parities, &total);
    for (long i = 0; i < height; i++) {
      assert_int_equal(teff_get(rows, i), 3 * i * width + width * (width - 1) / 2);
      total -= teff_get(rows, i);
    }
    for (long j = 0; j < width; j++) assert_int_equal(teff_get(columns, j), 3 * (height - 1) + j);
    assert_int_equal(total, 0);
    assert_int_equal(teff_get(parities, 1), height * (width / 2));
    assert_int_equal(teff_get(cells, height - 1, 0), 3 * (height - 1));

    margins(teff_range(0, height, 0, 0), cells, rows, columns, parities, &total);
    assert_true(total == 0 && teff_get(rows, height - 1) == 0 && teff_get(columns, 0) == INT32_MIN);
  }
}

TEFF_ELEMENT(teff_compensated_double);

/* These are so wide that a GPU keeps the copies in device memory. */
typedef struct {
  _Alignas(64) long counts[40];
} tally;
TEFF_ELEMENT(tally);
TEFF_REDUCER(add_tallies, tally, (total, part), {{0}}) {
  for (int k = 0; k < 40; k++) total->counts[k] += part->counts[k];
}

TEFF_KERNEL(survey, (i, j, k), reduce_array(compensated, double, planes),
            reduce_array(add_tallies, tally, tallies), reduce_into(sum, long, points)) {
  teff_compensated_add(&planes[i + 1], (double)j);
  tallies[j % 2].counts[k]++;
  ++*points;
}

DEFINE_TEST(wide_elements_over_three_indices) {
  TEFF_SCOPED teff_view(teff_compensated_double, 1) planes = teff_new(teff_compensated_double, "planes", 5);
  TEFF_SCOPED teff_view(tally, 1) tallies = teff_new(tally, "tallies", 2);
  TEFF_SCOPED teff_view(long, 0) points = teff_new(long, "points");
  survey(teff_range(-1, 4, 2, 9, 0, 40), planes, tallies, points);
  for (int i = 0; i < 5; i++) assert_true(teff_get(planes, i).sum == 35 * 40);
  for (int k = 0; k < 40; k++)
    assert_true(teff_get(tallies, 0).counts[k] == 20 && teff_get(tallies, 1).counts[k] == 15);
  assert_int_equal(teff_get(points), 5 * 7 * 40);
}

TEFF_KERNEL(add_to, (i), each_inout(long, total), each_in(long, part)) { *total += part; }

DEFINE_TEST(in_graphs) {
  for (teff_index bins = 5; bins <= 500; bins *= 100) {
    TEFF_SCOPED teff_view(long, 1) part = teff_new(long, "part", bins);
    TEFF_SCOPED teff_view(long, 1) total = teff_new(long, "total", bins);
    TEFF_SCOPED teff_view(long, 1) cleared = teff_new(long, "cleared", bins);
    teff_graph_begin();
    histogram(teff_range(0, 3000), bins, part);
    add_to(teff_over(total), total, part);
    histogram(teff_range(0, 0), bins, cleared);
    teff_graph *graph = teff_graph_end();
    for (int run = 1; run <= 3; run++) {
      teff_fill(cleared, 9);
      teff_graph_run(graph);
      check_histogram(part, 3000);
      check_histogram(cleared, 0);
      assert_int_equal(teff_get(total, bins - 1), run * teff_get(part, bins - 1));
    }
    teff_graph_free(graph);
  }
}

TEFF_KERNEL(read_and_reduce, (i), in_array(long, a), reduce_array(sum, long, r)) { r[0] += a[0]; }
TEFF_KERNEL(add_at, (i), value(int, k), reduce_array(sum, long, r)) { r[k]++; }

DEFINE_TEST(refusals_change_nothing) {
  TEFF_SCOPED teff_view(long, 1) result = teff_new(long, "result", 6);
  teff_fill(result, 9);
  const teff_range range = teff_range(0, 100);
  assert_error(TEFF_ERROR_ARGUMENT, add_at(range, 0, teff_step(result, 0, 2)), "add_at", "stride 2");
  assert_error(TEFF_ERROR_ARGUMENT, add_at(range, 1, teff_origin(result, 1)), "add_at", "origin 1");
  assert_error(TEFF_ERROR_ARGUMENT, add_at(teff_range(1, 0), 0, result), "reversed");
  assert_error(TEFF_ERROR_ARGUMENT, read_and_reduce(range, result, result), "overlap");
  if (backend_is("debug")) assert_error(TEFF_ERROR_ARGUMENT, add_at(range, 6, result), "r[6] is outside");
  /* QEMU cannot start the child process in which debug looks for negative indices. */
  if (backend_is("debug") && !getenv("TEFF_TEST_EMULATOR"))
    assert_error(TEFF_ERROR_ARGUMENT, add_at(range, -1, result), "r[-1] is outside");
  for (int k = 0; k < 6; k++) assert_int_equal(teff_get(result, k), 9);
}

RUN_TESTS(TEST(sums), TEST(complex_sums), TEST(sums_of_arrays), TEST(products), TEST(minima), TEST(maxima),
          TEST(minima_of_numbers), TEST(maxima_of_numbers), TEST(conjunctions), TEST(disjunctions),
          TEST(common_bits), TEST(any_bits), TEST(a_reducer_of_numbers), TEST(a_reducer_of_structs),
          TEST(located_minima), TEST(long_arrays_and_empty_ones), TEST(range_options_change_nothing),
          TEST(the_shortest_arrays), TEST(bits_repeat_without_cpu_threads), TEST(in_a_host_kernel),
          TEST(beside_other_roles), TEST(wide_elements_over_three_indices), TEST(in_graphs),
          TEST(refusals_change_nothing))
