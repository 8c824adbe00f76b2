/* Right results at ten times the usual sizes. bench/scale has the work, and times it. */
#include "support.h"
#include "workloads.h"

static void ignore_phase(const char *phase) { (void)phase; }

static void run_all(const workload *work, long divisor) {
  for (; work->name; work++)
    if (!work->run(work->size / divisor, ignore_phase)) fail_msg("%s gave a wrong result", work->name);
}

/* The CPU back ends share the code that keeps views, so one of them takes the full size. */
DEFINE_TEST(a_million_views_and_wraps_are_used_found_and_released) {
  run_all(view_workloads, can_be_large() && backend_is("threads") ? 1 : 100);
}

DEFINE_TEST(graphs_of_ten_thousand_nodes_run_and_print) { run_all(graph_workloads, can_be_large() ? 1 : 10); }

/* Wraps of random lengths and steps come and go in one array, so that many lie in each other's gaps. */
DEFINE_TEST(wraps_are_told_apart_as_a_map_of_their_elements_tells_them) {
  enum { CELLS = 4000, WRAPS = 300, LONGEST = 6, WIDEST_STEP = 100 };
  static int array[CELLS], holder[CELLS];
  static teff_view(int, 1) wraps[WRAPS + 1];
  uint64_t seed = 1;
  for (int round = 0; round < 3000; round++) {
    const int number = 1 + (int)random_below(&seed, WRAPS), count = 1 + (int)random_below(&seed, LONGEST),
              first = (int)random_below(&seed, CELLS - LONGEST * WIDEST_STEP);
    const teff_index step[] = {1 + (teff_index)random_below(&seed, WIDEST_STEP)};
    teff_release(&wraps[number]);
    for (int cell = 0; cell < CELLS; cell++) holder[cell] *= holder[cell] != number;
    bool is_free = true;
    for (int k = 0; k < count; k++) is_free &= !holder[first + k * step[0]];
    if (is_free) {
      wraps[number] = teff_wrap_strided(int, "part", TEFF_HOST, step, array + first, count);
      for (int k = 0; k < count; k++) holder[first + k * step[0]] = number;
    } else {
      assert_error(TEFF_ERROR_CONFLICT, teff_wrap_strided(int, "part", TEFF_HOST, step, array + first, count),
                   "shares elements");
    }
    const uint64_t cell = random_below(&seed, CELLS);
    assert_ptr_equal(teff_find(array + cell).handle_.allocation, wraps[holder[cell]].handle_.allocation);
  }
  for (int number = 1; number <= WRAPS; number++) teff_release(&wraps[number]);
}

RUN_TESTS(TEST(a_million_views_and_wraps_are_used_found_and_released),
          TEST(graphs_of_ten_thousand_nodes_run_and_print),
          TEST(wraps_are_told_apart_as_a_map_of_their_elements_tells_them))
