/* Every form of loop that OpenMP allows, and what a body may name, against the same loop on the host. */
#ifdef __clang_analyzer__ /* which must take teff_at of a view, as teffcc's first look at the file does */
#define TEFF_OUTLINING_
#endif
#include "common.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 64 };

#define PRAGMA(words) _Pragma(#words)

/* Counts the visits of each cell, in place and in a plain loop. */
#define assert_same_visits(clauses, cell, ...)    \
  do {                                            \
    int got[CELLS] = {0}, wanted[CELLS] = {0};    \
    PRAGMA(teff parallel for clauses)             \
    __VA_ARGS__ got[cell] += 1;                   \
    __VA_ARGS__ wanted[cell] += 1;                \
    assert_memory_equal(got, wanted, sizeof got); \
  } while (0)

static int unknown(int number) { return *(volatile int *)&number; }

DEFINE_TEST(a_loop_may_count_in_any_direction_and_step) {
  const int n = unknown(41), step = unknown(3);
  int k;
  assert_same_visits(, i, for (int i = 0; i < n; i++));
  assert_same_visits(, i, for (int i = 2; i <= n; ++i));
  assert_same_visits(, i, for (int i = n; i > 0; i--));
  assert_same_visits(, i, for (int i = n; i >= 0; --i));
  assert_same_visits(, i, for (int i = 1; n > i; i += step));
  assert_same_visits(, i, for (int i = n; 2 <= i; i -= step));
  assert_same_visits(, i, for (int i = n; i > 5; i += -step));
  assert_same_visits(, i, for (int i = 0; i < n - 1; i = i + 2 * step));
  assert_same_visits(, i, for (int i = 0; i < n; i = step + i));
  assert_same_visits(, i, for (int i = n; i >= step; i = i - step));
  assert_same_visits(, i, for (int i = 3; i != n; i++));
  assert_same_visits(, i, for (int i = n; i != 3; i--));
  assert_same_visits(, k + 9, for (k = -9; k < (n >> 1); k++));
  assert_same_visits(, i, for (int i = n; i < 4; i++));
}

DEFINE_TEST(a_loop_may_count_with_any_integer_or_a_pointer) {
  const size_t n = (size_t)unknown(41);
  const short numbers[CELLS] = {0};
  assert_same_visits(, i, for (size_t i = 0; i < n; i++));
  assert_same_visits(, i, for (size_t i = n; i > 0; i--));
  assert_same_visits(, i - 200, for (unsigned char i = 200; i < 255; i++));
  assert_same_visits(, INT_MAX - i, for (int i = INT_MAX - 20; i < INT_MAX; i++));
  assert_same_visits(, UINT_MAX - i, for (unsigned i = UINT_MAX; i > UINT_MAX - 30; i -= 2));
  assert_same_visits(, i >> 40, for (long i = 0; i < 50L << 40; i += 1L << 40));
  assert_same_visits(, SIZE_MAX - i, for (size_t i = SIZE_MAX - 9; i < SIZE_MAX; i++));
  assert_same_visits(, i - (size_t)LONG_MAX + 9,
                     for (size_t i = (size_t)LONG_MAX - 9; i < (size_t)LONG_MAX + 9; i++));
  assert_same_visits(, p - numbers, for (const short *p = numbers + 1; p < numbers + n; p += 2));
  assert_same_visits(, p - numbers, for (const short *p = numbers + n; p != numbers; p--));
}

DEFINE_TEST(nests_collapse_whatever_their_shape) {
  const int n = unknown(7);
  int i, j;
  assert_same_visits(collapse(2), 8 * i + j, for (i = 0; i < n; i++) for (j = n; j > 1; j -= 2));
  assert_same_visits(collapse(2), 8 * i + j, for (i = 0; i < n; i++) for (j = i; j < n; j++));
  assert_same_visits(collapse(3), 16 * i + 4 * j + k,
                     for (i = 0; i < 4; i++) for (j = 1; j < 4; j++) for (int k = 0; k < j; k++));
  assert_same_visits(collapse(2), 8 * i + j, for (i = 0; i < n; i++) for (j = n; j < 3; j++));
}

static void smooth(int rows, int columns, double from[rows][columns], double to[][columns]) {
  typedef double row[columns];
  row *const out = to;
#pragma teff parallel for collapse(2)
  for (int i = 0; i < rows; i++) {
    for (int j = 1; j < columns - 1; j++) {
      const double *in = from[i];
      out[i][j] = in[j - 1] + in[j + 1] + (double)sizeof(row);
    }
  }
}

DEFINE_TEST(a_body_may_use_variable_length_arrays) {
  const int rows = unknown(30), columns = unknown(50);
  double from[rows][columns], (*to)[columns] = calloc((size_t)rows, sizeof *to);
#pragma teff parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) from[i][j] = 100 * i + j;
  smooth(rows, columns, from, to);
  for (int k = 0; k < rows * columns; k++) {
    const int i = k / columns, j = k % columns;
    assert_exactly(to[i][j], j == 0 || j == columns - 1 ? 0 : 2 * (100 * i + j) + 400);
  }
  free(to);
}

DEFINE_TEST(a_body_may_use_the_functions_own_macros_and_types) {
  typedef struct {
    float low, high;
  } interval;
  enum { WIDTH = 3 };
  struct weights {
    int by_parity[2];
  } weights = {{10, 20}};
  static const int bonus[] = {1, 2, 3};
  const int length = 2 * WIDTH;
  interval all[20];
#define WEIGHT(k) (weights.by_parity[(k) % 2] + bonus[(k) % WIDTH])
#pragma teff parallel for
  for (int i = 0; i < 20; i++) {
    float work[length];
    for (int k = 0; k < length; k++) work[k] = (float)(i + k);
    all[i] = (interval){work[0], work[length - 1] + (float)(WEIGHT(i) + (int)sizeof __func__)};
  }
  for (int i = 0; i < 20; i++) {
    assert_exactly(all[i].low, i);
    assert_exactly(all[i].high, i + 5 + WEIGHT(i) + (int)sizeof __func__);
  }
#undef WEIGHT
}

DEFINE_TEST(a_body_may_jump_within_itself_and_reuse_a_name) {
  int got[30], value = unknown(5);
  struct {
    int got;
  } same = {2};
#pragma teff parallel for
  for (int i = 0; i < 30; i++) {
    got[i] = -1;
    if (i % 3 == 0) continue;
    int root = 0;
    for (;; root++)
      if (root * root >= i) break;
    switch (i % 3) {
    case 1: break;
    default: goto store;
    }
    root += value * same.got;
  store:
    got[i] = root;
  }
  for (int i = 0, root = 0; i < 30; root += root * root < ++i)
    assert_int_equal(got[i], i % 3 == 0 ? -1 : root + (i % 3 == 1) * 10);
}

DEFINE_TEST(views_work_through_teff_at) {
  struct {
    teff_view(double, 2) u;
  } grid = {teff_new(double, "u", 9, 12)};
  teff_view(double, 1) sums = teff_new(double, "sums", 9);
  double total = 0;
#pragma teff parallel for collapse(2)
  for (int i = 0; i < 9; i++)
    for (int j = 0; j < 12; j++) teff_at(grid.u, i, j) = i + j;
#pragma teff parallel for reduction(+ : total)
  for (teff_index i = 0; i < sums.extent[0]; i++) {
    for (teff_index j = 0; j < grid.u.extent[1]; j++) teff_at(sums, i) += teff_at(grid.u, i, j);
    total += teff_at(sums, i);
  }
  assert_exactly(teff_get(sums, 4), 12 * 4 + 66);
  assert_exactly(total, 12 * 36 + 9 * 66);
  teff_release(&grid.u);
  teff_release(&sums);
}

static int row_sum(const int *row, int count) {
  int sum = 0;
#pragma teff parallel for reduction(+ : sum)
  for (int j = 0; j < count; j++) sum += row[j];
  return sum;
}

DEFINE_TEST(a_loop_that_a_kernel_reaches_runs_within_its_iteration) {
  int table[5][4], sums[5];
  for (int k = 0; k < 20; k++) table[k / 4][k % 4] = k;
#pragma teff parallel for
  for (int i = 0; i < 5; i++) sums[i] = row_sum(table[i], 4);
  for (int i = 0; i < 5; i++) assert_int_equal(sums[i], row_sum(table[i], 4));
  assert_int_equal(sums[4], 70);
}

DEFINE_TEST(a_step_that_leads_away_from_the_limit_is_refused) {
  int cells[4] = {0};
  const int step = unknown(0);
  expect_error();
#pragma teff parallel for
  for (int i = 0; i < 4; i += step) cells[i] = 1;
  check_error(TEFF_ERROR_ARGUMENT, (const char *const[]){"forms.c:", "does not lead towards its limit", NULL},
              __FILE__, __LINE__);
  assert_int_equal(cells[0], 0);
}

RUN_TESTS(TEST(a_loop_may_count_in_any_direction_and_step),
          TEST(a_loop_may_count_with_any_integer_or_a_pointer), TEST(nests_collapse_whatever_their_shape),
          TEST(a_body_may_use_variable_length_arrays),
          TEST(a_body_may_use_the_functions_own_macros_and_types),
          TEST(a_body_may_jump_within_itself_and_reuse_a_name), TEST(views_work_through_teff_at),
          TEST(a_loop_that_a_kernel_reaches_runs_within_its_iteration),
          TEST(a_step_that_leads_away_from_the_limit_is_refused))
