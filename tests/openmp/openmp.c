/* The openmp back end inside a program that has parallel regions of its own. Needs OMP_NUM_THREADS=3. */
#include "workload.h"

#include <dirent.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

static int threads_in_process(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (const struct dirent *entry; tasks && (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  if (tasks) closedir(tasks);
  return count;
}

DEFINE_TEST(launches_run_on_the_programs_threads) {
  int own[3] = {0}, ids[MOST_THREADS];
#pragma omp parallel
  own[omp_get_thread_num()] = (int)syscall(SYS_gettid);
  const int threads_before = threads_in_process();
  assert_int_equal(threads_of_a_launch(ids), 3);
  for (int k = 0; k < 3; k++) assert_true(ids[k] == own[0] || ids[k] == own[1] || ids[k] == own[2]);
  assert_true(run_workload() > 0);
  assert_int_equal(threads_in_process(), threads_before);
}

DEFINE_TEST(the_thread_count_follows_the_runtime) {
  const double expected = run_workload();
  int ids[MOST_THREADS];
  for (int threads = 1; threads <= 4; threads++) {
    omp_set_num_threads(threads);
    assert_int_equal(teff_thread_count(), threads);
    assert_int_equal(threads_of_a_launch(ids), threads);
    assert_exactly(run_workload(), expected);
  }
  omp_set_num_threads(3);
}

DEFINE_TEST(every_thread_of_a_region_may_launch) {
  const double expected = run_workload();
  const int levels_before = omp_get_max_active_levels();
  for (int levels = 1; levels <= 2; levels++) {
    omp_set_max_active_levels(levels);
    int right = 0, threads = 0;
#pragma omp parallel reduction(+ : right, threads)
    {
      right += run_workload() == expected;
      threads += teff_thread_count();
    }
    assert_int_equal(right, 3);
    assert_int_equal(threads, levels == 1 ? 3 : 9);
  }
  omp_set_max_active_levels(levels_before);
}

TEFF_KERNEL(increment, (i), each_inout(int, x)) { ++*x; }

DEFINE_TEST(tasks_take_turns_with_one_view) {
  TEFF_SCOPED teff_view(int, 1) x = teff_new(int, "x", WORKLOAD_SIZE);
#pragma omp parallel
#pragma omp single
  for (int k = 0; k < 20; k++) {
#pragma omp task
    increment(teff_over(x), x);
  }
  assert_int_equal(teff_get(x, 0), 20);
  assert_int_equal(teff_get(x, WORKLOAD_SIZE - 1), 20);
}

TEFF_HOST_KERNEL(with_a_region, (i), reduce(sum, int, total)) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int k = 0; k < 100; k++) sum += k;
  *total += sum;
}

DEFINE_TEST(a_host_kernel_may_hold_a_region) {
  int total;
  with_a_region(teff_range(0, 10), &total);
  assert_int_equal(total, 49500);
}

DEFINE_TEST(a_child_of_fork_still_launches) {
  const double expected = run_workload();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(run_workload() != expected);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

void run_child(const char *scenario) {
  (void)scenario;
  int ids[MOST_THREADS];
  const int count = threads_of_a_launch(ids);
  printf("%d threads, %s\n", count, run_workload() > 0 ? "right" : "wrong");
}

DEFINE_TEST(the_environment_sets_the_threads) {
  static const char *const cases[][3] = {{"2 threads, right", "OMP_NUM_THREADS=2"},
                                         {"4 threads, right", "OMP_NUM_THREADS=4,2"},
                                         {"2 threads, right", "OMP_THREAD_LIMIT=2"},
                                         {"2 threads, right", "TEFF_THREADS=2"}};
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    char output[4096];
    assert_int_equal(run_in_child("count", cases[k] + 1, output, sizeof output), 0);
    if (!strstr(output, cases[k][0])) fail_msg("%s gave: %s", cases[k][1], output);
  }
}

RUN_TESTS(TEST(launches_run_on_the_programs_threads), TEST(the_thread_count_follows_the_runtime),
          TEST(every_thread_of_a_region_may_launch), TEST(tasks_take_turns_with_one_view),
          TEST(a_host_kernel_may_hold_a_region), TEST(a_child_of_fork_still_launches),
          TEST(the_environment_sets_the_threads))
