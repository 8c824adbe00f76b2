/* Takes all of the GPU's memory, for real, and carries on. Other programs on the card would be disturbed. */
#include "common.h"

enum { MEBIBYTE = 1 << 20, MOST_BALLAST = 256, TEAMS = 4, SCRATCH_INTS = MEBIBYTE, SPARE = 32 * MEBIBYTE };

typedef teff_view(char, 1) bytes;

/* Its scratch is too large for shared memory, so a launch needs memory of its own. */
TEFF_TEAM_KERNEL(through_scratch, (team), inout(int, 1, cells), scratch(int, 1, room)) {
  teff_team_single {
    teff_at(room, SCRATCH_INTS - 1) = teff_at(cells, team) + 1;
    teff_at(cells, team) = teff_at(room, SCRATCH_INTS - 1);
  }
}

static teff_status add_one(ints cells) {
  return through_scratch(teff_over(cells), cells, teff_extents(SCRATCH_INTS));
}

static bool try_to_take(bytes *view, size_t size) {
  *view = teff_new_with(TEFF_UNINITIALIZED, char, "ballast", (teff_index)size);
  expect_error();
  if (teff_open_overwrite(*view, TEFF_DEVICE).data) return teff_close(*view) == TEFF_OK;
  check_error(TEFF_ERROR_MEMORY, (const char *const[]){"device has no room", "\"ballast\"", "release", NULL},
              __FILE__, __LINE__);
  teff_release(view);
  return false;
}

static bytes ballast[MOST_BALLAST], spare;
static ints cells;

static void fill_the_gpu(void) {
  if (!backend_is("cuda")) skip();
  restart_with_threads(0);
  cells = teff_new(int, "cells", TEAMS);
  count_up(cells);
  assert_true(try_to_take(&spare, SPARE));
  int taken = 0;
  for (size_t size = (size_t)1 << 34; size >= MEBIBYTE && taken < MOST_BALLAST;) {
    if (size <= teff_device().memory && try_to_take(&ballast[taken], size))
      taken++;
    else
      size /= 2;
  }
  assert_in_range(taken, 1, MOST_BALLAST - 1);
}

static void empty_the_gpu(int added) {
  for (int k = 0; k < MOST_BALLAST; k++) teff_release(&ballast[k]);
  teff_release(&spare);
  for (int k = 0; k < TEAMS; k++) assert_int_equal(teff_get(cells, k), k + added);
  teff_release(&cells);
  teff_pool_trim();
}

DEFINE_TEST(a_view_that_has_no_room_keeps_its_data_and_fits_after_a_release) {
  fill_the_gpu();
  enum { COUNT = 2 * MEBIBYTE };
  TEFF_SCOPED ints late = teff_new(int, "late", COUNT);
  teff_set(late, COUNT - 1, 7);
  assert_error(TEFF_ERROR_MEMORY, teff_fill(teff_slice(late, 0, 0, 1), 1), "no room", "\"late\"");
  assert_int_equal(sum_on_host(late), 7);
  teff_release(&spare);
  assert_int_equal(teff_fill(teff_slice(late, 0, 0, 1), 1), TEFF_OK);
  assert_int_equal(sum_on_host(late), 8);
  empty_the_gpu(0);
}

DEFINE_TEST(a_launch_takes_its_work_space_from_the_pool) {
  fill_the_gpu();
  assert_error(TEFF_ERROR_MEMORY, add_one(cells), "through_scratch", "release");
  teff_release(&spare);
  assert_int_equal(teff_memory(TEFF_DEVICE).pooled, SPARE);
  assert_int_equal(add_one(cells), TEFF_OK);
  assert_int_equal(teff_memory(TEFF_DEVICE).pooled, 0);
  empty_the_gpu(1);
}

DEFINE_TEST(a_view_takes_that_work_space_back) {
  fill_the_gpu();
  teff_release(&spare);
  assert_int_equal(add_one(cells), TEFF_OK);
  assert_true(try_to_take(&spare, SPARE / 2));
  empty_the_gpu(1);
}

static teff_graph *record_one(void) {
  teff_graph_begin();
  add_one(cells);
  add_to(cells, 1);
  return teff_graph_end();
}

DEFINE_TEST(a_graph_takes_its_work_space_from_the_pool) {
  fill_the_gpu();
  assert_error(TEFF_ERROR_MEMORY, assert_null(record_one()), "through_scratch", "release");
  teff_release(&spare);
  teff_graph *graph = record_one();
  assert_non_null(graph);
  teff_graph_run(graph);
  teff_graph_free(graph);
  empty_the_gpu(2);
}

RUN_TESTS(TEST(a_view_that_has_no_room_keeps_its_data_and_fits_after_a_release),
          TEST(a_launch_takes_its_work_space_from_the_pool), TEST(a_view_takes_that_work_space_back),
          TEST(a_graph_takes_its_work_space_from_the_pool))
