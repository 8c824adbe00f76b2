#define _POSIX_C_SOURCE 200809L
#include "harness.h"

#include <stdlib.h>
#include <time.h>

/* Durations are in microseconds. */
enum {
  SHORTEST_SAMPLE = 50, /* a thousand times the cost of reading the clock */
  SLOW_REPEAT = 500000, /* too long for a cold start to matter */
  FEWEST_SAMPLES = 3,
  MOST_SAMPLES = 4096
};

static double warm_up_time = 15000;   /* wakes sleeping threads and raises the GPU's clock */
static double sampling_time = 100000; /* or up to 2.5 times as long, to get FEWEST_SAMPLES */

void bench_set_durations(double warm_up, double sampling) {
  warm_up_time = warm_up;
  sampling_time = sampling;
}

static struct {
  enum { IDLE, WARMING_UP, SAMPLING } phase;
  int operations;
  bool may_skip_warm_up, clock_restarted;
  int64_t repeats, batch, left_in_batch;
  double phase_start, batch_start;
  int sample_count;
  double samples[MOST_SAMPLES];
} loop;

double bench_now_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static void begin_loop(int operations, bool may_skip_warm_up) {
  loop.phase = WARMING_UP;
  loop.phase_start = bench_now_microseconds();
  loop.operations = operations;
  loop.may_skip_warm_up = may_skip_warm_up;
  loop.clock_restarted = false;
  loop.repeats = 0;
  loop.batch = 1;
  loop.sample_count = 0;
}

static void record_sample(double duration) {
  loop.samples[loop.sample_count++] = duration / (double)(loop.batch * loop.operations);
}

static bool sampled_enough(double elapsed) {
  return elapsed >= sampling_time * (loop.sample_count >= FEWEST_SAMPLES ? 1 : 2.5) ||
         loop.sample_count == MOST_SAMPLES;
}

static void end_batch(void) {
  double now = bench_now_microseconds();
  double duration = now - loop.batch_start, elapsed = now - loop.phase_start;
  if (loop.phase == SAMPLING) {
    record_sample(duration);
    if (sampled_enough(elapsed)) loop.phase = IDLE;
  } else if (loop.may_skip_warm_up && duration >= SLOW_REPEAT) {
    record_sample(duration);
    loop.phase = IDLE;
  } else if (duration < SHORTEST_SAMPLE && !loop.clock_restarted) {
    loop.batch *= 2;
  } else if (elapsed >= warm_up_time) {
    loop.phase = SAMPLING;
    loop.phase_start = now;
  }
}

static bool repeat(int operations, bool may_skip_warm_up) {
  if (loop.left_in_batch == 0) {
    if (loop.phase == IDLE)
      begin_loop(operations, may_skip_warm_up);
    else
      end_batch();
    if (loop.phase == IDLE) return false;
    loop.left_in_batch = loop.batch;
    loop.repeats += loop.batch;
    loop.batch_start = bench_now_microseconds();
  }
  loop.left_in_batch--;
  return true;
}

bool bench_repeat(void) { return repeat(1, false); }
bool bench_repeat_many(int operations) { return repeat(operations, false); }
bool bench_repeat_slow(void) { return repeat(1, true); }

void bench_restart_clock(void) {
  loop.clock_restarted = true;
  loop.batch_start = bench_now_microseconds();
}

int64_t bench_repeats(void) { return loop.repeats; }

static int compare_doubles(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double bench_median_microseconds(void) {
  int count = loop.sample_count;
  qsort(loop.samples, (size_t)count, sizeof *loop.samples, compare_doubles);
  return (loop.samples[(count - 1) / 2] + loop.samples[count / 2]) / 2;
}
