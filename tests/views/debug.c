/* Each mistake that the debug back end catches. On the others these programs have no defined result. */
#include "common.h"

#include <math.h>

static void skip_unless_debug(void) {
  if (!backend_is("debug")) skip();
}

TEFF_KERNEL(write_next, (i), inout(int, 1, to)) { teff_at(to, i + 1) = 7; }
TEFF_KERNEL(read_across, (i), in(int, 2, table), reduce(sum, int, total)) { *total += teff_at(table, 0, i); }
TEFF_KERNEL(scatter_far, (i), scatter(sum, int, 1, bins)) { teff_scatter(bins, 2 * i, 1); }

DEFINE_TEST(an_index_out_of_bounds_is_reported_and_the_launch_undone) {
  skip_unless_debug();
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", 10);
  count_up(numbers);
  assert_error(TEFF_ERROR_ARGUMENT, write_next(teff_over(numbers), numbers), "kernel write_next",
               "iteration (9)", "index (10)", "\"numbers\"");
  int total = -1;
  assert_error(TEFF_ERROR_ARGUMENT, read_across(teff_range(0, 6), teff_reshape(numbers, 2, 5), &total),
               "(0, 5)", "2 x 5");
  assert_int_equal(total, -1);
  assert_error(TEFF_ERROR_ARGUMENT, scatter_far(teff_range(0, 6), numbers), "index (10)");
  const teff_span(int, 1) span = teff_open_write(teff_slice(numbers, 0, 2, 4), TEFF_HOST);
  assert_error(TEFF_ERROR_ARGUMENT, teff_at(span, -1) = 100, "(-1)", "\"numbers\"");
  teff_close(numbers);
  assert_int_equal(sum_on_host(numbers), 45);
}

DEFINE_TEST(a_span_kept_after_close_is_reported) {
  skip_unless_debug();
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", 10);
  count_up(numbers);
  for (teff_side side = TEFF_HOST; side <= TEFF_DEVICE; side++) {
    const teff_span(int, 1) kept = teff_open_write(numbers, side);
    teff_close(numbers);
    move_to(numbers, TEFF_HOST);
    assert_error(TEFF_ERROR_STALE, teff_at(kept, 0) = 100, "\"numbers\"", "after teff_close");
  }
  assert_int_equal(sum_on_host(numbers), 45);
}

DEFINE_TEST(a_device_span_indexed_on_the_host_is_reported) {
  skip_unless_debug();
  TEFF_SCOPED ints numbers = teff_new(int, "numbers", 10);
  const teff_span(int, 1) span = teff_open_write(numbers, TEFF_DEVICE);
  assert_error(TEFF_ERROR_ARGUMENT, teff_at(span, 0) = 100, "device span", "\"numbers\"", "TEFF_HOST");
  teff_close(numbers);
  assert_int_equal(sum_on_host(numbers), 0);
}

DEFINE_TEST(uninitialized_and_stale_memory_is_poisoned) {
  skip_unless_debug();
  TEFF_SCOPED teff_view(double, 1) reals = teff_new_with(TEFF_UNINITIALIZED, double, "reals", 4);
  assert_true(isnan(teff_get(reals, 0)));
  teff_fill(teff_slice(reals, 0, 0, 3), 1);
  assert_true(isnan(teff_get(reals, 3)));
  const double *kept = teff_open_read(reals, TEFF_HOST).data;
  teff_close(reals);
  assert_exactly(kept[0], 1);
  move_to(reals, TEFF_DEVICE);
  assert_true(isnan(kept[0]));
}

DEFINE_TEST(an_undeclared_write_to_an_array_with_no_guard_is_reported) {
  skip_unless_debug();
  int array[2][3] = {{0}};
  teff_view(int, 2) wrapped = teff_wrap(int, "wrapped", array[0], 2, 3);
  teff_unguard(wrapped);
  assert_int_equal(sum_in_kernel(teff_reshape(wrapped, 6)), 0);
  array[1][2] = 5;
  assert_error(TEFF_ERROR_CONFLICT, add_to(teff_reshape(wrapped, 6), 1), "(1, 2)", "\"wrapped\"",
               "teff_open_write");
  add_to(teff_reshape(wrapped, 6), 1);
  array[0][1] = 5;
  assert_error(TEFF_ERROR_CONFLICT, teff_release(&wrapped), "(0, 1)");
  assert_int_equal(teff_release(&wrapped), TEFF_OK);
}

TEFF_KERNEL(collide, (i), inout(int, 1, bins)) { teff_at(bins, i == 7 ? 3 : i) += 1; }
TEFF_KERNEL(shift, (i), in(int, 1, from), inout(int, 1, to)) { teff_at(to, i) = teff_at(from, i + 1); }
TEFF_KERNEL(count_atomically, (i), inout(int, 1, bins), value(int, plain)) {
  if (i == plain)
    teff_at(bins, 0) += 1;
  else
    teff_atomic_add(&teff_at(bins, 0), 1);
}
TEFF_KERNEL(read_one_write_own, (i), inout(int, 1, cells)) { teff_at(cells, i) = teff_at(cells, 0) + 1; }

DEFINE_TEST(a_data_race_names_the_kernel_view_element_and_iterations) {
  skip_unless_debug();
  TEFF_SCOPED ints cells = teff_new(int, "cells", 10);
  count_up(cells);
  assert_error(TEFF_ERROR_RACE, collide(teff_over(cells), cells), "kernel collide",
               "element (3) of \"cells\"", "iteration (3)", "iteration (7)");
  assert_error(TEFF_ERROR_RACE, shift(teff_range(0, 9), cells, cells), "kernel shift", "\"cells\"");
  for (int plain = 0; plain < 4; plain++)
    assert_error(TEFF_ERROR_RACE, count_atomically(teff_range(0, 4), cells, plain), "element (0)");
  assert_int_equal(sum_on_host(cells), 45);
}

DEFINE_TEST(atomics_and_shared_reads_are_no_race) {
  TEFF_SCOPED ints cells = teff_new(int, "cells", 10);
  count_atomically(teff_range(0, 100), cells, -1);
  read_one_write_own(teff_range(1, 10), cells);
  assert_int_equal(sum_on_host(cells), 100 + 9 * 101);
}

TEFF_KERNEL(take_ticket, (i), inout(int, 1, next), each_out(int, ticket)) {
  *ticket = teff_atomic_fetch_add(&teff_at(next, 0), 1);
}
TEFF_KERNEL(count_passes, (i), inout(int, 1, passes), scan(sum, int, before)) {
  teff_atomic_add(&teff_at(passes, 0), 1);
  *before += 1;
}
TEFF_TEAM_KERNEL(count_members, (i), inout(int, 1, members)) { teff_atomic_add(&teff_at(members, 0), 1); }

DEFINE_TEST(iterations_are_shuffled_scans_run_twice_and_teams_have_several_threads) {
  skip_unless_debug();
  TEFF_SCOPED ints counter = teff_new(int, "counter", 1);
  TEFF_SCOPED ints tickets = teff_new(int, "tickets", 100);
  take_ticket(teff_over(tickets), counter, tickets);
  int descents = 0;
  for (int i = 1; i < 100; i++) descents += teff_get(tickets, i) < teff_get(tickets, i - 1);
  assert_in_range(descents, 1, 98);
  count_passes(teff_range(0, 10), counter, NULL);
  assert_int_equal(teff_get(counter, 0), 120);
  count_members(teff_range(0, 1), counter);
  assert_int_equal(teff_get(counter, 0), 123);
}

RUN_TESTS(TEST(an_index_out_of_bounds_is_reported_and_the_launch_undone),
          TEST(a_span_kept_after_close_is_reported), TEST(a_device_span_indexed_on_the_host_is_reported),
          TEST(uninitialized_and_stale_memory_is_poisoned),
          TEST(an_undeclared_write_to_an_array_with_no_guard_is_reported),
          TEST(a_data_race_names_the_kernel_view_element_and_iterations),
          TEST(atomics_and_shared_reads_are_no_race),
          TEST(iterations_are_shuffled_scans_run_twice_and_teams_have_several_threads))
