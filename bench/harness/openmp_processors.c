#define _GNU_SOURCE
#include "processors.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

/* Long enough for the other side's threads to fall asleep. Teff's millisecond is longer on a slow clock. */
enum { SETTLING_MICROSECONDS = 2500 };

static cpu_set_t allowed;

/* OMP_PROC_BIND would leave the first thread bound while Teff runs, so the threads bind themselves. */
static void bind_to_own_processor(void) {
  int others = omp_get_thread_num();
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    if (!CPU_ISSET(cpu, &allowed) || others-- != 0) continue;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
  }
}

void plain_take_processors(int threads) {
  usleep(SETTLING_MICROSECONDS);
  sched_getaffinity(0, sizeof allowed, &allowed);
  omp_set_num_threads(threads);
#pragma omp parallel
  if (threads == CPU_COUNT(&allowed)) bind_to_own_processor();
}

void plain_leave_processors(void) {
#ifdef KMP_VERSION_MAJOR
  /* LLVM's threads go on spinning through a pause. */
  const int usual = kmp_get_blocktime();
  kmp_set_blocktime(0);
#pragma omp parallel
  sched_yield();
  usleep(SETTLING_MICROSECONDS);
  kmp_set_blocktime(usual);
#else
  omp_pause_resource_all(omp_pause_soft);
#endif
  sched_setaffinity(0, sizeof allowed, &allowed);
}
