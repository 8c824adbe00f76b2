/* Forks, and ends of the process, while other threads are using Teff. */
#include "support.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LENGTH = 5000, CHOSEN_STATUS = 42, HUNG_SECONDS = 120 };

typedef teff_view(long, 1) longs;

TEFF_KERNEL(add_one, (i), each_inout(long, x), reduce(sum, long, total)) { *total += ++*x; }

static sem_t arrived, may_go_on;

TEFF_HOST_KERNEL(copy_slowly, (i), each_in(long, from), each_out(long, to)) {
  if (i == 0) {
    sem_post(&arrived);
    sem_wait(&may_go_on);
  }
  *to = from;
}

TEFF_HOST_KERNEL(exit_at_the_last, (i)) {
  if (i == LENGTH - 1) exit(CHOSEN_STATUS);
}

static long raised(longs x) {
  long total = -1;
  add_one(teff_over(x), x, &total);
  return total;
}

static void require(bool condition, const char *what) {
  if (condition) return;
  printf("wrong: %s\n", what);
  fflush(stdout);
  _exit(EXIT_FAILURE);
}

static char message[1024];

static void note(const teff_error *error, void *context) {
  (void)context;
  snprintf(message, sizeof message, "%s", error->message);
}

/* Gives true in the child, and in the parent waits for that to succeed. */
static bool in_fork(void) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(HUNG_SECONDS);
    teff_on_error(note, NULL);
    return true;
  }
  int status;
  require(waitpid(child, &status, 0) == child && status == 0, "the child's status");
  return false;
}

static void fork_before_the_start(void) {
  const bool is_child = in_fork();
  TEFF_SCOPED longs x = teff_new(long, "x", LENGTH);
  require(raised(x) == LENGTH, is_child ? "the child's sum" : "the parent's sum");
}

static void fork_between_launches(void) {
  TEFF_SCOPED longs x = teff_new(long, "x", LENGTH);
  const bool on_gpu = backend_is("cuda");
  raised(x);
  if (!in_fork())
    require(raised(x) == 2L * LENGTH, "the parent's sum");
  else if (on_gpu)
    require(raised(x) == -1 && strstr(message, "child of fork cannot use its parent's GPU"), "the refusal");
  else
    require(raised(x) == 2L * LENGTH, "the child's sum");
}

static void *copy_in_thread(void *views) {
  const longs *pair = views;
  copy_slowly(teff_over(pair[0]), pair[0], pair[1]);
  return NULL;
}

static void fork_during_a_launch(void) {
  longs pair[] = {teff_new(long, "read", LENGTH), teff_new(long, "written", LENGTH)};
  const bool on_gpu = backend_is("cuda");
  raised(pair[0]);
  pthread_t thread;
  pthread_create(&thread, NULL, copy_in_thread, pair);
  sem_wait(&arrived);
  if (in_fork()) {
    require(on_gpu || raised(pair[0]) == 2L * LENGTH, "the view that was being read");
    require(raised(pair[1]) == -1 &&
                strstr(message, on_gpu ? "fork" : "another thread was writing \"written\""),
            "the view that was being written");
    _exit(EXIT_SUCCESS);
  }
  sem_post(&may_go_on);
  pthread_join(thread, NULL);
  require(raised(pair[1]) == 2L * LENGTH, "the parent's copy");
}

static void *launch_for_ever(void *unused) {
  const longs x = teff_new(long, "x", LENGTH);
  for (long round = 1; round < LONG_MAX / LENGTH; round++) {
    require(raised(x) == round * LENGTH, "a sum during the exit");
    if (round == 10) sem_post(&arrived);
  }
  return unused;
}

static void *exit_when_busy(void *unused) {
  (void)unused;
  sem_wait(&arrived);
  sem_wait(&arrived);
  exit(CHOSEN_STATUS);
}

/* Runs after Teff's and the driver's own exit handlers, and gives the other threads time to meet what is
 * left. */
static void linger(void) { usleep(50000); }

static void exit_from_another_thread(void) {
  pthread_t thread;
  atexit(linger);
  teff_start(NULL);
  pthread_create(&thread, NULL, exit_when_busy, NULL);
  pthread_create(&thread, NULL, launch_for_ever, NULL);
  launch_for_ever(NULL);
}

static void exit_from_a_kernel(void) { exit_at_the_last(teff_range(0, LENGTH)); }

static void *launch_once(void *unused) {
  TEFF_SCOPED longs x = teff_new(long, "x", LENGTH);
  require(raised(x) == LENGTH, "a thread's sum");
  return unused;
}

static void outlive_main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, launch_once, NULL);
  pthread_join(thread, NULL);
  launch_once(NULL);
  pthread_create(&thread, NULL, launch_once, NULL);
  pthread_detach(thread);
  pthread_exit(NULL);
}

static longs kept;
static teff_graph *kept_graph;

static void clean_up(void) {
  teff_graph_free(kept_graph);
  teff_release(&kept);
  teff_shutdown();
}

static pthread_t main_thread;

/* On one of OpenMP's threads, the exit handlers would free what the main thread goes on using. */
/* NOLINTBEGIN(bugprone-signal-handler): countless solvers do this */
static void exit_now(int number) {
  if (pthread_equal(pthread_self(), main_thread)) exit(CHOSEN_STATUS);
  pthread_kill(main_thread, number);
}
/* NOLINTEND(bugprone-signal-handler) */

TEFF_KERNEL(step, (i), each_inout(long, x)) { ++*x; }

static void exit_from_a_signal_handler(void) {
  const long delay = strtol(getenv("DELAY"), NULL, 10); /* NOLINT(clang-analyzer-core.NonNullParamChecker) */
  pthread_t thread;
  kept = teff_new(long, "kept", delay % 3 ? 16 : LENGTH);
  if (delay % 2 && pthread_create(&thread, NULL, launch_once, NULL) == 0) pthread_join(thread, NULL);
  teff_graph_begin();
  step(teff_over(kept), kept);
  kept_graph = teff_graph_end();
  atexit(clean_up);
  main_thread = pthread_self();
  signal(SIGVTALRM, exit_now);
  for (int round = 0;; round++) {
    raised(kept);
    teff_graph_run(kept_graph);
    teff_get(kept, 1);
    teff_wait();
    if (round == 10) setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = delay}, NULL);
  }
}

/* It is registered before Teff starts, and so runs after the exit handlers of Teff and of the driver. */
static void launch_late(void) {
  teff_on_error(note, NULL);
  const long total = raised(kept);
  require(backend_is("cuda") ? strstr(message, "driver has shut down") != NULL : total == 2L * LENGTH,
          message);
  require(teff_release(&kept) == TEFF_OK, "the release");
}

static void launch_after_main(void) {
  atexit(launch_late);
  kept = teff_new(long, "kept", LENGTH);
  raised(kept);
}

void run_child(const char *scenario) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"fork before", fork_before_the_start}, {"fork between", fork_between_launches},
                   {"fork during", fork_during_a_launch},  {"thread exits", exit_from_another_thread},
                   {"kernel exits", exit_from_a_kernel},   {"outlive main", outlive_main},
                   {"signal", exit_from_a_signal_handler}, {"after main", launch_after_main}};
  alarm(HUNG_SECONDS);
  sem_init(&arrived, 0, 0);
  sem_init(&may_go_on, 0, 0);
  for (size_t k = 0; k < sizeof scenarios / sizeof *scenarios; k++)
    if (strcmp(scenario, scenarios[k].name) == 0) scenarios[k].run();
}

static char output[8192];

static void assert_ends_with(int status, const char *scenario, const char *setting) {
  /* ThreadSanitizer refuses new threads in a child of fork, and counts running ones at exit as leaks. */
  const char *const settings[] = {"TSAN_OPTIONS=die_after_fork=0:report_thread_leaks=0:atexit_sleep_ms=0",
                                  "ASAN_OPTIONS=detect_leaks=0", setting, NULL};
  const int ended = run_in_child(scenario, settings, output, sizeof output);
  if (ended != status) fail_msg("\"%s\" ended with %d:\n%s", scenario, ended, output);
}

DEFINE_TEST(a_fork_before_the_first_use_gives_two_whole_programs) {
  assert_ends_with(0, "fork before", NULL);
}

/* qemu 7.2 aborts when the child of a process with threads starts one. */
static void skip_threads_under_qemu(void) {
  if (getenv("TEFF_TEST_EMULATOR") && backend_is("threads")) skip();
}

DEFINE_TEST(a_child_of_fork_goes_on_or_is_refused_the_gpu) {
  skip_threads_under_qemu();
  assert_ends_with(0, "fork between", NULL);
}

DEFINE_TEST(a_child_of_fork_is_told_of_a_half_written_view) {
  skip_threads_under_qemu();
  assert_ends_with(0, "fork during", NULL);
}

DEFINE_TEST(any_thread_may_exit_while_others_launch) {
  assert_ends_with(CHOSEN_STATUS, "thread exits", NULL);
  assert_string_equal(output, "");
  assert_ends_with(CHOSEN_STATUS, "thread exits", "TEFF_PROFILE=1");
  assert_non_null(strstr(output, "add_one"));
  assert_ends_with(CHOSEN_STATUS, "kernel exits", "TEFF_LEAKS=1");
}

/* NVIDIA's driver, OpenMP's runtimes and ThreadSanitizer have threads of their own. */
DEFINE_TEST(teffs_threads_end_with_the_programs) {
  if (!backend_is("threads") || dlsym(RTLD_DEFAULT, "__tsan_init")) skip();
  assert_ends_with(0, "outlive main", NULL);
}

/* A sanitizer reports exit in a handler, or may hold a lock of its own there. */
DEFINE_TEST(a_signal_handler_may_exit_in_the_middle_of_a_call) {
  if (dlsym(RTLD_DEFAULT, "__tsan_init") || dlsym(RTLD_DEFAULT, "__asan_init")) skip();
  for (int run = 0; run < 18; run++) {
    char delay[32];
    snprintf(delay, sizeof delay, "DELAY=%d", 1000 + 1001 * run);
    assert_ends_with(CHOSEN_STATUS, "signal", delay);
  }
}

DEFINE_TEST(a_launch_after_main_works_or_names_the_cause) { assert_ends_with(0, "after main", NULL); }

RUN_TESTS(TEST(a_fork_before_the_first_use_gives_two_whole_programs),
          TEST(a_child_of_fork_goes_on_or_is_refused_the_gpu),
          TEST(a_child_of_fork_is_told_of_a_half_written_view), TEST(any_thread_may_exit_while_others_launch),
          TEST(teffs_threads_end_with_the_programs), TEST(a_signal_handler_may_exit_in_the_middle_of_a_call),
          TEST(a_launch_after_main_works_or_names_the_cause))
