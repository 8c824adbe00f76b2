/* An iteration finds the same floating-point mode, and as much stack, on whichever thread or fiber it runs.
 */
#include "support.h"

#include <fenv.h>
#include <float.h>
#include <string.h>
#include <sys/resource.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

TEFF_HOST_KERNEL(count_quotients, (i), value(double, dividend), value(double, divisor), value(double, wanted),
                 reduce(sum, long, others)) {
  volatile double unknown = dividend;
  const double quotient = unknown / divisor;
  uint64_t bits[2];
  memcpy(&bits[0], &quotient, sizeof quotient);
  memcpy(&bits[1], &wanted, sizeof wanted);
  *others += bits[0] != bits[1];
}

static __attribute__((noinline)) void assert_all_threads_divide_alike(double dividend, double divisor) {
  volatile double unknown = dividend;
  for (int round = 0; round < 5; round++) {
    long others = -1;
    count_quotients(teff_range(0, can_be_large() ? 1000000 : 20000), dividend, divisor, unknown / divisor,
                    &others);
    assert_int_equal(others, 0);
  }
}

DEFINE_TEST(every_thread_rounds_as_the_caller_does) {
  static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_UPWARD, FE_TONEAREST};
  for (size_t k = 0; k < sizeof modes / sizeof *modes; k++) {
    fesetround(modes[k]);
    assert_all_threads_divide_alike(1, 3);
  }
}

DEFINE_TEST(every_thread_flushes_as_the_caller_does) {
#ifdef __x86_64__
  assert_all_threads_divide_alike(DBL_MIN, 1000);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  assert_all_threads_divide_alike(DBL_MIN, 1000);
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_OFF);
  assert_all_threads_divide_alike(DBL_MIN, 1000);
#else
  skip();
#endif
}

/* One thread stands for a pool's, and has a mode of its own. */
static void run_rounding_down(teff_share *share, void *job, int count, void *kept_its_mode) {
  const int callers = fegetround();
  fesetround(FE_DOWNWARD);
  for (int worker = 0; worker < count; worker++) share(job, worker);
  *(bool *)kept_its_mode = fegetround() == FE_DOWNWARD;
  fesetround(callers);
}

DEFINE_TEST(a_borrowed_thread_gets_its_own_mode_back) {
  if (!backend_is("threads")) skip();
  bool kept_its_mode = false;
  teff_shutdown();
  teff_start(&(teff_settings){.pool = &(teff_thread_pool){run_rounding_down, 3, &kept_its_mode}});
  fesetround(FE_UPWARD);
  assert_all_threads_divide_alike(1, 3);
  fesetround(FE_TONEAREST);
  assert_true(kept_its_mode);
  restart_with_threads(0);
}

#define USE_LOCAL_ARRAY(length, mark, between)                            \
  volatile double work[length];                                           \
  for (int k = 0; k < (length); k += 100) work[k] = (double)((mark) + k); \
  between;                                                                \
  for (int k = 0; k < (length); k += 100) *wrong += work[k] != (double)((mark) + k)

/* A GPU sets this much aside for every thread that it can hold. */
TEFF_TEAM_KERNEL(fill_on_any_side, (team), reduce(sum, long, wrong)) {
  USE_LOCAL_ARRAY(17000, teff_this_team.rank, teff_team_barrier());
}

TEFF_TEAM_KERNEL(fill_a_gpus_most, (team), reduce(sum, long, wrong)) {
  USE_LOCAL_ARRAY(60000, teff_this_team.rank, teff_team_barrier());
}

TEFF_HOST_KERNEL(fill_past_glibcs_default, (i), reduce(sum, long, wrong)) {
  USE_LOCAL_ARRAY(300000, i, (void)0);
}

DEFINE_TEST(a_team_has_room_for_large_local_arrays) {
  long wrong = -1;
  fill_on_any_side(teff_with_team_size(teff_range(0, 2), 2), &wrong);
  assert_int_equal(wrong, 0);
  teff_queue *host = teff_queue_new(TEFF_HOST);
  teff_use(host);
  for (int size = 2; size <= 200; size *= 100) {
    fill_a_gpus_most(teff_with_team_size(teff_range(0, 2), size), &wrong);
    assert_int_equal(wrong, 0);
  }
  teff_queue_free(host);
}

void run_child(const char *scenario) {
  (void)scenario;
  long wrong = -1;
  fill_past_glibcs_default(teff_range(0, 2000), &wrong);
  assert_int_equal(wrong, 0);
}

DEFINE_TEST(workers_have_large_stacks_when_the_limit_is_lifted) {
  struct rlimit before;
  getrlimit(RLIMIT_STACK, &before);
  if (!backend_is("threads") || !can_be_large() || before.rlim_max != RLIM_INFINITY) skip();
  char output[1024];
  setrlimit(RLIMIT_STACK, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
  const int status = run_in_child("", NULL, output, sizeof output);
  setrlimit(RLIMIT_STACK, &before);
  assert_int_equal(status, 0);
}

RUN_TESTS(TEST(every_thread_rounds_as_the_caller_does), TEST(every_thread_flushes_as_the_caller_does),
          TEST(a_borrowed_thread_gets_its_own_mode_back), TEST(a_team_has_room_for_large_local_arrays),
          TEST(workers_have_large_stacks_when_the_limit_is_lifted))
