/* Teff's threads where processors are short, and where there is nothing to do. bench/crowded has the times.
 */
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LENGTH = 20000 };

TEFF_KERNEL(add_index, (i), each_inout(long, x)) { *x += i; }
TEFF_KERNEL(add_up, (i), each_in(long, x), reduce(sum, long, total)) { *total += x; }
TEFF_KERNEL(number, (i), each_out(long, x), scan(sum, long, count)) { *x = (*count)++; }

static void assert_launches_work(teff_view(long, 1) x) {
  long count, total;
  number(teff_over(x), x, &count);
  add_index(teff_over(x), x);
  add_up(teff_over(x), x, &total);
  assert_int_equal(total, count * (count - 1));
  assert_int_equal(count, x.extent[0]);
}

static double microseconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* However busy the machine is, the threads fall asleep in the end. One that polled would fail every try. */
static void assert_falls_idle(void) {
  enum { TRIES = 100, NAP = 200000, ALLOWED = NAP / 200 };
  double used = ALLOWED;
  for (int try = 0; try < TRIES && used >= ALLOWED; try++) {
    const double before = microseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    usleep(NAP);
    used = microseconds_on(CLOCK_PROCESS_CPUTIME_ID) - before;
  }
  assert_true(used < ALLOWED);
}

DEFINE_TEST(an_idle_program_uses_no_processor) {
  TEFF_SCOPED teff_view(long, 1) x = teff_new(long, "x", LENGTH);
  restart_with_threads(0);
  assert_launches_work(x);
  teff_queue *on_host = teff_queue_new(TEFF_HOST);
  teff_use(on_host);
  assert_launches_work(x);
  teff_queue_free(on_host);
  add_index(teff_over(x), x);
  assert_falls_idle();
}

static atomic_bool neighbours_are_busy;

static void *be_busy(void *unused) {
  while (neighbours_are_busy) continue;
  return unused;
}

/* Workers step aside and come back during this, and the long launches call on them meanwhile. */
DEFINE_TEST(results_hold_while_busy_neighbours_come_and_go) {
  enum { NEIGHBOURS = 3, PHASES = 4, PHASE_MICROSECONDS = 150000 };
  if (!backend_is("threads")) skip();
  TEFF_SCOPED teff_view(long, 1) x = teff_new(long, "x", LENGTH),
                                 large = teff_new(long, "large", can_be_large() ? 20000000 : 200000);
  restart_with_threads(0);
  for (int phase = 0; phase <= PHASES; phase++) {
    pthread_t neighbours[NEIGHBOURS];
    neighbours_are_busy = phase % 2 == 0;
    for (int k = 0; k < NEIGHBOURS; k++)
      assert_int_equal(pthread_create(&neighbours[k], NULL, be_busy, NULL), 0);
    const double end = microseconds_on(CLOCK_MONOTONIC) + PHASE_MICROSECONDS;
    do assert_launches_work(x);
    while (microseconds_on(CLOCK_MONOTONIC) < end);
    assert_launches_work(large);
    neighbours_are_busy = false;
    for (int k = 0; k < NEIGHBOURS; k++) pthread_join(neighbours[k], NULL);
  }
  assert_falls_idle();
}

/* With MOCK_CGROUP, the process is in those control groups. MOCK_FILES has their files, as "|path=text|". */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are reserved. */
FILE *fopen(const char *path, const char *mode) {
  static const char mount[] = "/sys/fs/cgroup";
  const char *groups = getenv("MOCK_CGROUP"), *files = getenv("MOCK_FILES");
  if (groups && strcmp(path, "/proc/self/cgroup") == 0) return fmemopen((char *)groups, strlen(groups), "r");
  if (files && strncmp(path, mount, strlen(mount)) == 0) {
    char key[256];
    snprintf(key, sizeof key, "|%s=", path + strlen(mount));
    char *found = strstr(files, key);
    return found ? fmemopen(found + strlen(key), strcspn(found + strlen(key), "|"), "r") : NULL;
  }
  FILE *(*real)(const char *, const char *);
  *(void **)&real = dlsym(RTLD_NEXT, "fopen");
  return real(path, mode);
}

void run_child(const char *scenario) {
  (void)scenario;
  TEFF_SCOPED teff_view(long, 1) x = teff_new(long, "x", LENGTH);
  assert_launches_work(x);
  printf("%d\n", teff_thread_count());
}

static int threads_with(const char *first, const char *second, const char *third) {
  char output[1024];
  const char *const settings[] = {"TEFF_THREADS=", first, second, third, NULL};
  if (run_in_child("", settings, output, sizeof output) != 0) fail_msg("%s", output);
  return (int)strtol(output, NULL, 10);
}

DEFINE_TEST(the_affinity_mask_limits_the_threads) {
  if (!backend_is("threads")) skip();
  cpu_set_t all, one;
  CPU_ZERO(&one);
  CPU_SET(teff_max(sched_getcpu(), 0), &one);
  assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  const int counts[] = {threads_with(NULL, NULL, NULL), threads_with("TEFF_THREADS=32", NULL, NULL),
                        threads_with("TEFF_THREADS=16", NULL, NULL)};
  assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
  assert_memory_equal(counts, ((const int[]){1, 1, 16}), sizeof counts);
  assert_in_range(threads_with("TEFF_THREADS=4096", NULL, NULL), threads_with(NULL, NULL, NULL),
                  sysconf(_SC_NPROCESSORS_ONLN));
}

DEFINE_TEST(a_quota_of_cpu_time_limits_the_threads) {
  static const char unified[] = "MOCK_CGROUP=0::/jobs/mine\n",
                    separate[] = "MOCK_CGROUP=3:cpuset:/other\n2:cpu,cpuacct:/jobs/mine\n0::/\n";
  if (!backend_is("threads")) skip();
  const int cores = threads_with(unified, "MOCK_FILES=|/jobs/mine/cpu.max=max 100000\n", NULL);
  if (cores == 1) skip();
  assert_int_equal(threads_with(unified, "MOCK_FILES=|/jobs/mine/cpu.max=50000 100000\n", NULL), 1);
  assert_int_equal(threads_with(unified, "MOCK_FILES=|/jobs/mine/cpu.max=150000 100000\n", NULL), 2);
  assert_int_equal(
      threads_with(unified, "MOCK_FILES=|/jobs/mine/cpu.max=9000 1000|/jobs/cpu.max=1000 1000", NULL), 1);
  assert_int_equal(threads_with(unified, "MOCK_FILES=|/cpu.max=1000 1000", "TEFF_THREADS=64"), 1);
  assert_int_equal(threads_with(unified, "MOCK_FILES=|/cpu.max=1000", NULL), cores);
  assert_int_equal(threads_with(separate,
                                "MOCK_FILES=|/cpu/jobs/cpu.cfs_quota_us=500|/cpu/jobs/cpu.cfs_period_us=1000",
                                NULL),
                   1);
  assert_int_equal(
      threads_with(separate, "MOCK_FILES=|/cpu/cpu.cfs_quota_us=-1|/cpu/cpu.cfs_period_us=1000", NULL),
      cores);
}

RUN_TESTS(TEST(an_idle_program_uses_no_processor), TEST(results_hold_while_busy_neighbours_come_and_go),
          TEST(the_affinity_mask_limits_the_threads), TEST(a_quota_of_cpu_time_limits_the_threads))
