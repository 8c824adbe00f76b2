/* Nothing that a program may do shows that a launch has waited, except the clock and the floating-point
 * flags. */
#include "settings.h"
#include <dlfcn.h>
#include <fenv.h>
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 100 };
#define ALL teff_range(0, COUNT)

TEFF_KERNEL(add, (i), value(double, term), each_inout(double, x)) { *x += term; }
TEFF_KERNEL(add_view, (i), each_in(double, term), each_inout(double, x)) { *x += term; }
TEFF_KERNEL(invert, (i), each_inout(double, x)) { *x = 1 / *x; }

static teff_view(double, 1) start_with_zeroes(int threads) {
  restart_to_run(IN_TINY_TILES, threads);
  return teff_new(double, "x", COUNT);
}

/* On one thread and in the plain loop, the flag of a division by zero tells when the kernel has run. */
DEFINE_TEST(a_launch_waits_unless_that_is_turned_off) {
  if (!DEFERS(invert) || backend_is("cuda")) skip();
  setenv("TEFF_VECTORS", "plain", 1);
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(1), y = teff_new(double, "y", COUNT);
  feclearexcept(FE_ALL_EXCEPT);
  invert(ALL, x);
  assert_false(fetestexcept(FE_DIVBYZERO));
  teff_wait();
  assert_true(fetestexcept(FE_DIVBYZERO));

  setenv("TEFF_DEFER", "0", 1);
  restart_with_threads(1);
  feclearexcept(FE_ALL_EXCEPT);
  invert(ALL, y);
  assert_true(fetestexcept(FE_DIVBYZERO));
  unsetenv("TEFF_VECTORS");
}

DEFINE_TEST(a_launch_keeps_the_rounding_of_its_call) {
  if (!DEFERS(add) || backend_is("cuda")) skip();
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  add(ALL, 1, x);
  fesetround(FE_UPWARD);
  add(ALL, 0x1p-80, x);
  teff_wait();
  add(ALL, 0x1p-80, x);
  fesetround(FE_TONEAREST);
  assert_exactly(teff_get(x, COUNT - 1), 1 + 0x1p-51);
  assert_int_equal(fegetround(), FE_TONEAREST);
}

DEFINE_TEST(memory_that_the_program_can_reach_is_up_to_date) {
  if (!DEFERS(add) || backend_is("cuda")) skip();
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  double array[COUNT] = {0};
  TEFF_SCOPED teff_view(double, 1) wrapped = teff_wrap(double, "wrapped", array, COUNT);
  add(ALL, 3, x);
  add_view(ALL, x, wrapped);
  assert_exactly(array[COUNT - 1], 3);
  add_view(ALL, wrapped, x);
  array[0] = 100;
  assert_exactly(teff_get(x, 0), 6);
}

DEFINE_TEST(errors_come_from_the_launch_that_made_them) {
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  add(ALL, 1, x);
  assert_error(TEFF_ERROR_ARGUMENT, add(teff_range(0, COUNT + 1), 1, x), "outside");
  (void)teff_open_read(x, TEFF_HOST);
  assert_error(TEFF_ERROR_CONFLICT, add(ALL, 1, x), "is open");
  teff_close(x);
  assert_exactly(teff_get(x, 0), 1);
}

DEFINE_TEST(a_view_may_be_released_resized_or_recorded_meanwhile) {
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  for (int round = 0; round < 3; round++) {
    TEFF_SCOPED teff_view(double, 1) term = teff_new(double, "term", COUNT);
    add(ALL, 1, term);
    add_view(ALL, term, x);
  }
  add(ALL, 1, x);
  teff_resize(&x, 2L * COUNT);
  add(ALL, 1, x);
  teff_graph_begin();
  invert(ALL, x);
  teff_graph *graph = teff_graph_end();
  teff_graph_run(graph);
  teff_graph_free(graph);
  assert_exactly(teff_get(x, 0), 0.2);
}

static void *add_often(void *shared) {
  const teff_view(double, 1) x = *(teff_view(double, 1) *)shared;
  TEFF_SCOPED teff_view(double, 1) own = teff_new(double, "own", COUNT);
  for (int round = 1; round <= 300; round++) {
    add(ALL, 1, x);
    add(ALL, 1, own);
    if (round % 70 == 0) teff_wait();
    if (round % 90 == 0 && teff_get(own, 5) != round) return shared;
  }
  return NULL;
}

DEFINE_TEST(threads_share_the_window) {
  if (!DEFERS(add)) skip();
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  pthread_t threads[4];
  for (int k = 0; k < 4; k++) assert_int_equal(pthread_create(&threads[k], NULL, add_often, &x), 0);
  for (int k = 0; k < 4; k++) {
    void *wrong;
    pthread_join(threads[k], &wrong);
    assert_null(wrong);
  }
  assert_exactly(teff_get(x, COUNT - 1), 1200);
}

DEFINE_TEST(both_sides_of_a_fork_get_the_results) {
  if (!DEFERS(add) || backend_is("cuda")) skip();
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(1);
  add(ALL, 2, x);
  add(ALL, 3, x);
  const pid_t child = fork();
  if (child == 0) _exit((int)teff_get(x, 0));
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(WEXITSTATUS(status), 5);
  assert_exactly(teff_get(x, 0), 5);
}

DEFINE_TEST(a_library_may_be_unloaded_after_its_launch) {
  if (!DEFERS(add)) skip();
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(0);
  char own[PATH_MAX], path[PATH_MAX];
  assert_non_null(realpath("/proc/self/exe", own));
  snprintf(path, sizeof path, "%.*s/libtest-deferred-plugin.so", PATH_MAX - 32, dirname(own));
  void *library = dlopen(path, RTLD_NOW);
  assert_non_null(library);
  void (*launch)(teff_view(double, 1));
  *(void **)&launch = dlsym(library, "launch_from_plugin");
  launch(x);
  assert_int_equal(dlclose(library), 0);
  assert_exactly(teff_get(x, 0), 2);
}

DEFINE_TEST(memory_stays_flat_when_no_sequence_repeats) {
  if (!DEFERS(add) || !can_be_large()) skip();
  enum { LAUNCHES = 1000000 };
  TEFF_SCOPED teff_view(double, 1) x = start_with_zeroes(1);
  /* Forced tiles would have a GPU's code compiled for each window. */
  if (backend_is("cuda")) restart_to_run(AS_TIMED, 1);
  uint64_t seed = 1;
  size_t early = 0;
  for (int k = 0; k < LAUNCHES; k++) {
    add(teff_range(0, 1 + (teff_index)random_below(&seed, 8)), 1, x);
    if (k == 1000) early = mallinfo2().uordblks;
  }
  assert_true(mallinfo2().uordblks < early + (1 << 20));
  assert_exactly(teff_get(x, 0), LAUNCHES);
}

RUN_TESTS(TEST(a_launch_waits_unless_that_is_turned_off), TEST(a_launch_keeps_the_rounding_of_its_call),
          TEST(memory_that_the_program_can_reach_is_up_to_date),
          TEST(errors_come_from_the_launch_that_made_them),
          TEST(a_view_may_be_released_resized_or_recorded_meanwhile), TEST(threads_share_the_window),
          TEST(both_sides_of_a_fork_get_the_results), TEST(a_library_may_be_unloaded_after_its_launch),
          TEST(memory_stays_flat_when_no_sequence_repeats))
