/* The OpenMP threads under the ISPC kernels and the plain loops. */
#define _GNU_SOURCE
#include "lanes.h"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

enum {
  BLOCKS_PER_THREAD = 16,
  WIDEST_VECTOR = 16,
  SETTLING_MICROSECONDS = 5000, /* long enough for the other side's threads to fall asleep */
};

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

void start_openmp_threads(int count) {
  usleep(SETTLING_MICROSECONDS);
  sched_getaffinity(0, sizeof allowed, &allowed);
  omp_set_num_threads(count);
#pragma omp parallel
  if (count == CPU_COUNT(&allowed)) bind_to_own_processor();
}

void stop_openmp_threads(void) {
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

void run_in_blocks(block_function *function, const problem *p) {
  const int vectors = p->n / (WIDEST_VECTOR * BLOCKS_PER_THREAD * omp_get_max_threads());
  const int length = WIDEST_VECTOR * (vectors > 0 ? vectors : 1);
  omp_set_schedule(p->is_uneven ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime)
  for (int begin = 0; begin < p->n; begin += length)
    function(p, begin, p->n - begin < length ? p->n : begin + length);
}
