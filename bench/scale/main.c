/* scale-bench [WORKLOAD [SIZE]] prints each phase's time per item, at a tenth of a workload's size and at all
 * of it. The ratio is 1 where cost is linear, and 10 where it is quadratic. */
#include "harness.h"
#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff.h>

enum { MOST_PHASES = 8, WARM_UP_SIZE = 100, REPEATS = 5, REPEATING_MICROSECONDS = 200000 };

typedef struct {
  int count;
  const char *name[MOST_PHASES];
  double microseconds[MOST_PHASES];
} phases;

static phases timed;
static double phase_start;

static void finished(const char *phase) {
  const double now = bench_now_microseconds();
  if (phase) {
    timed.name[timed.count] = phase;
    timed.microseconds[timed.count++] = now - phase_start;
  }
  phase_start = now;
}

static phases measure_once(const workload *work, long size) {
  timed.count = 0;
  finished(NULL);
  if (!work->run(size, finished)) {
    fprintf(stderr, "scale-bench: %s gave a wrong result at size %ld\n", work->name, size);
    exit(EXIT_FAILURE);
  }
  for (int k = 0; k < timed.count; k++) timed.microseconds[k] /= (double)size;
  return timed;
}

/* Short runs are repeated, so that neither size alone pays for fresh memory. */
static phases measure(const workload *work, long size) {
  const double start = bench_now_microseconds();
  phases best = measure_once(work, size);
  for (int repeat = 1; repeat < REPEATS && bench_now_microseconds() - start < REPEATING_MICROSECONDS;
       repeat++) {
    const phases next = measure_once(work, size);
    for (int k = 0; k < best.count; k++)
      best.microseconds[k] = teff_min(next.microseconds[k], best.microseconds[k]);
  }
  return best;
}

/* Gives the number of workloads that it ran. */
static int report(const workload *work, const char *only, long wanted_size) {
  int count = 0;
  for (; work->name; work++) {
    if (only && strcmp(only, work->name) != 0) continue;
    const long size = wanted_size ? wanted_size : work->size;
    measure_once(work, WARM_UP_SIZE);
    const phases tenth = measure(work, size / 10), all = measure(work, size);
    for (int k = 0; k < all.count; k++)
      printf("| %ld %s: %s | %.2f | %.2f | %.1f× |\n", size, work->name, all.name[k], tenth.microseconds[k],
             all.microseconds[k], all.microseconds[k] / tenth.microseconds[k]);
    fflush(stdout);
    count++;
  }
  return count;
}

int main(int argc, char **argv) {
  char *rest = "";
  const char *only = argc > 1 ? argv[1] : NULL;
  const long size = argc > 2 ? strtol(argv[2], &rest, 10) : 0;
  if (argc < 3 || (argc == 3 && !*rest && size >= WARM_UP_SIZE && size <= 5000000)) {
    printf(
        "| Microseconds each, on %s | At a tenth of the size | At full size | Ratio |\n|---|--:|--:|--:|\n",
        teff_backend_name());
    if (report(graph_workloads, only, size) + report(view_workloads, only, size) > 0) return EXIT_SUCCESS;
  }
  fputs("usage: scale-bench [views|wraps|fused|chain|fan|independent [SIZE, from 100 to 5000000]]\n", stderr);
  return 2;
}
