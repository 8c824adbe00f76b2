/* A thread pool that the user supplies. */
#include "workload.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

enum { WORKERS = 5 };

static void run_backwards(teff_share *share, void *job, int count, void *context) {
  ++*(int *)context;
  while (count-- > 0) share(job, count);
}

typedef struct {
  teff_share *share;
  void *job;
  int worker;
  pthread_t thread;
} errand;

static void *run_errand(void *state) {
  const errand *own = state;
  own->share(own->job, own->worker);
  return NULL;
}

/* The caller runs no share, not even the first. */
static void run_on_new_threads(teff_share *share, void *job, int count, void *context) {
  ++*(int *)context;
  errand errands[WORKERS];
  for (int k = 0; k < count; k++) {
    errands[k] = (errand){.share = share, .job = job, .worker = k};
    assert_int_equal(pthread_create(&errands[k].thread, NULL, run_errand, &errands[k]), 0);
  }
  for (int k = 0; k < count; k++) pthread_join(errands[k].thread, NULL);
}

static void restart_with_pool(const teff_thread_pool *pool, int threads) {
  if (!backend_is("threads") && !backend_is("cuda")) skip();
  assert_int_equal(teff_shutdown(), TEFF_OK);
  assert_int_equal(teff_start(&(teff_settings){.threads = threads, .pool = pool}), TEFF_OK);
}

DEFINE_TEST(any_pool_gives_the_same_bits) {
  const double expected = run_workload();
  assert_true(expected > 0);
  int jobs = 0, ids[MOST_THREADS];
  restart_with_pool(&(teff_thread_pool){run_backwards, WORKERS, &jobs}, WORKERS);
  assert_int_equal(teff_thread_count(), WORKERS);
  assert_exactly(run_workload(), expected);
  assert_int_equal(threads_of_a_launch(ids), 1);
  assert_int_equal(ids[0], syscall(SYS_gettid));
  assert_true(jobs > 0);

  restart_with_pool(&(teff_thread_pool){run_on_new_threads, WORKERS, &jobs}, WORKERS);
  assert_exactly(run_workload(), expected);
  const int count = threads_of_a_launch(ids);
  assert_in_range(count, 2, WORKERS);
  for (int k = 0; k < count; k++) assert_int_not_equal(ids[k], syscall(SYS_gettid));

  const int jobs_before = jobs;
  restart_with_pool(NULL, 2);
  assert_in_range(threads_of_a_launch(ids), 1, 2);
  assert_int_equal(jobs, jobs_before);
}

DEFINE_TEST(a_thread_count_only_limits_the_pool) {
  int jobs = 0;
  restart_with_pool(&(teff_thread_pool){run_backwards, WORKERS, &jobs}, 2);
  assert_int_equal(teff_thread_count(), 2);
  restart_with_pool(&(teff_thread_pool){run_backwards, WORKERS, &jobs}, 100);
  assert_int_equal(teff_thread_count(), WORKERS);
  restart_with_pool(NULL, 0);
}

DEFINE_TEST(a_pool_needs_a_function_and_a_count) {
  assert_int_equal(teff_shutdown(), TEFF_OK);
  const teff_thread_pool pools[] = {{NULL, 2, NULL}, {run_backwards, 0, NULL}, {run_backwards, 5000, NULL}};
  for (int k = 0; k < 3; k++)
    assert_error(TEFF_ERROR_ARGUMENT, teff_start(&(teff_settings){.pool = &pools[k]}), "thread pool", "4096");
  assert_int_equal(teff_start(NULL), TEFF_OK);
}

static void run_from_one(teff_share *share, void *job, int count, void *context) {
  for (int worker = 1; worker < count + *(int *)context; worker++) share(job, worker);
}

void run_child(const char *scenario) {
  int beyond = strcmp(scenario, "beyond") == 0, ids[MOST_THREADS];
  teff_start(&(teff_settings){"threads", 3, NULL, &(teff_thread_pool){run_from_one, 3, &beyond}});
  threads_of_a_launch(ids);
}

DEFINE_TEST(a_pool_that_miscounts_is_caught) {
  char output[4096];
  assert_int_equal(run_in_child("short", NULL, output, sizeof output), 128 + SIGABRT);
  assert_non_null(strstr(output, "returned after 2 of 3 shares"));
  assert_int_equal(run_in_child("beyond", NULL, output, sizeof output), 128 + SIGABRT);
  assert_non_null(strstr(output, "the number 3"));
}

RUN_TESTS(TEST(any_pool_gives_the_same_bits), TEST(a_thread_count_only_limits_the_pool),
          TEST(a_pool_needs_a_function_and_a_count), TEST(a_pool_that_miscounts_is_caught))
