/* Faults that the sweep cannot bring about. */
#include "common.h"
#include "intercept.h"

#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MANY = 1000, FIRST_RUNS = 20, CROWD = 100 };

DEFINE_TEST(a_kernel_from_other_headers_is_refused) {
  const teff_kernel_ foreign = {.name = "foreign", .abi = TEFF_ABI_ ^ 1};
  const teff_range range = teff_range(0, 1);
  assert_error(TEFF_ERROR_BACKEND, teff_launch_(&foreign, &range, NULL), "kernel foreign",
               "compile it again");
}

DEFINE_TEST(the_per_thread_stream_cannot_be_wrapped) {
  if (!backend_is("cuda")) skip();
  assert_error(TEFF_ERROR_ARGUMENT, assert_null(teff_queue_wrap((void *)2)), "per-thread", "create a stream");
}

static int make_until_refused(ints views[MANY]) {
  for (int made = 0; made < MANY; made++) {
    views[made] = teff_new(int, "one", 1);
    if (!views[made].extent[0]) return made;
  }
  return MANY;
}

/* The sweep always finds old records to reuse. */
DEFINE_TEST(views_and_queues_can_run_out_of_records) {
  static ints views[MANY];
  int made = 0;
  fail_calls_named("calloc");
  assert_error(TEFF_ERROR_MEMORY, assert_null(teff_queue_new(TEFF_DEVICE)), "out of memory");
  assert_error(TEFF_ERROR_MEMORY, made = make_until_refused(views), "out of memory");
  assert_non_null(stop_failing());
  assert_int_equal(teff_each_allocation(NULL, NULL), made);
  while (made > 0) teff_release(&views[--made]);
}

/* The first thread stays until the second, which must copy the cell's block, has ended the program. */
TEFF_HOST_KERNEL(spread, (i), scatter(sum, int, 1, cells)) {
  teff_scatter(cells, 0, 1);
  sleep(60);
}

static pthread_barrier_t all_started;

static void reduce_once(int thread, void *cells) {
  (void)thread;
  pthread_barrier_wait(&all_started);
  if (sum_in_kernel(teff_slice(*(ints *)cells, 0, 0, 1)) != 0) abort();
}

void run_child(const char *scenario) {
  TEFF_SCOPED ints cells = teff_new(int, "cells", 100L * MANY);
  if (strcmp(scenario, "first run") == 0) {
    count_up(teff_slice(cells, 0, 0, MANY));
    printf("%ld\n", (long)sum_in_kernel(teff_slice(cells, 0, 0, MANY)));
    return;
  }
  if (strcmp(scenario, "crowd") == 0) {
    alarm(120);
    sum_in_kernel(teff_slice(cells, 0, 0, 1));
    delay_waits(10000);
    pthread_barrier_init(&all_started, NULL, CROWD);
    on_threads(CROWD, reduce_once, &cells);
    return;
  }
  move_to(cells, TEFF_HOST);
  fail_calls_named("malloc");
  spread(teff_with_scatter(teff_range(0, 2), TEFF_SCATTER_PRIVATE), cells);
}

DEFINE_TEST(a_scatter_that_runs_out_of_memory_partway_ends_the_program) {
  if (teff_thread_count() == 1) skip();
  char output[1024];
  assert_int_not_equal(run_in_child("scatter", NULL, output, sizeof output), 0);
  assert_contains(output, "kernel spread ran out of memory while scattering into \"cells\"");
}

/* They outnumber the places where a GPU leaves results, and a profiler makes each wait while it has one. */
DEFINE_TEST(a_crowd_of_threads_reduces_under_the_profiler) {
  if (!backend_is("cuda")) skip();
  char output[4096];
  assert_int_equal(run_in_child("crowd", (const char *[]){"TEFF_PROFILE=1", NULL}, output, sizeof output), 0);
}

static char cache_setting[64];
static char outputs[FIRST_RUNS][256];

static void run_one(int thread, void *context) {
  (void)context;
  run_in_child("first run", (const char *[]){cache_setting, NULL}, outputs[thread], sizeof *outputs);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts;
  (void)kind;
  (void)place;
  return remove(path);
}

/* They share the driver's cache of compiled kernels, which starts empty. */
DEFINE_TEST(twenty_first_runs_at_once_all_succeed) {
  if (getenv("TEFF_TEST_NO_CHILDREN")) skip();
  char folder[] = "/tmp/teff-cache-XXXXXX";
  assert_non_null(mkdtemp(folder));
  snprintf(cache_setting, sizeof cache_setting, "CUDA_CACHE_PATH=%s", folder);
  on_threads(FIRST_RUNS, run_one, NULL);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  for (int k = 0; k < FIRST_RUNS; k++) assert_string_equal(outputs[k], "499500\n");
}

RUN_TESTS(TEST(a_kernel_from_other_headers_is_refused), TEST(the_per_thread_stream_cannot_be_wrapped),
          TEST(views_and_queues_can_run_out_of_records),
          TEST(a_scatter_that_runs_out_of_memory_partway_ends_the_program),
          TEST(a_crowd_of_threads_reduces_under_the_profiler), TEST(twenty_first_runs_at_once_all_succeed))
