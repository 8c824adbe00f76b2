/* Work that takes every path by which the CPU back end shares out a job. */
#ifndef TESTS_OPENMP_WORKLOAD_H
#define TESTS_OPENMP_WORKLOAD_H

#include "support.h"
#include <sys/syscall.h>
#include <unistd.h>

enum { WORKLOAD_SIZE = 100000, WORKLOAD_BINS = 16 };

TEFF_KERNEL(running_count, (i), inout(int64_t, 1, x), scan(sum, int64_t, count)) {
  *count += 1;
  if (teff_final) teff_at(x, i) += *count;
}

TEFF_KERNEL(add_up, (i), each_in(int64_t, x), reduce(sum, int64_t, total), reduce(sum, double, harmonic)) {
  *total += x;
  *harmonic += 1 / (double)x;
}

TEFF_KERNEL(tally, (i), each_in(int64_t, x), scatter(sum, int, 1, bins)) {
  teff_scatter(bins, x % WORKLOAD_BINS, 1);
}

/* Gives a sum whose bits depend on the order of its terms, or 0 if an exact result is wrong. Any thread may
 * call it. */
static inline double run_workload(void) {
  TEFF_SCOPED teff_view(int64_t, 1) x = teff_new(int64_t, "x", WORKLOAD_SIZE);
  TEFF_SCOPED teff_view(int, 1) bins = teff_new(int, "bins", WORKLOAD_BINS);
  int64_t count = 0, total = 0;
  double harmonic = 0;
  running_count(teff_over(x), x, &count);
  add_up(teff_over(x), x, &total, &harmonic);
  tally(teff_over(x), x, bins);
  bool right = count == WORKLOAD_SIZE && total == count * (count + 1) / 2;
  for (int k = 0; k < WORKLOAD_BINS; k++) right &= teff_get(bins, k) == WORKLOAD_SIZE / WORKLOAD_BINS;
  return right ? harmonic : 0;
}

/* Slow enough to be shared out, and for every thread to get a turn. */
TEFF_HOST_KERNEL(note_thread, (i), each_out(int, thread)) {
  usleep(2000);
  *thread = (int)syscall(SYS_gettid);
}

/* Runs a launch, and gives how many threads took part, with their ids in `ids`. */
enum { MOST_THREADS = 64 };
static inline int threads_of_a_launch(int ids[MOST_THREADS]) {
  TEFF_SCOPED teff_view(int, 1) threads = teff_new(int, "threads", MOST_THREADS);
  note_thread(teff_over(threads), threads);
  int count = 0;
  for (int k = 0; k < MOST_THREADS; k++) {
    int place = 0;
    while (place < count && ids[place] != teff_get(threads, k)) place++;
    if (place == count) ids[count++] = teff_get(threads, k);
  }
  return count;
}

#endif
