/* Shares out the ISPC kernels and the plain loops among OpenMP's threads. */
#include "lanes.h"

#include <omp.h>

enum { BLOCKS_PER_THREAD = 16, WIDEST_VECTOR = 16 };

void run_in_blocks(block_function *function, const problem *p) {
  const int vectors = p->n / (WIDEST_VECTOR * BLOCKS_PER_THREAD * omp_get_max_threads());
  const int length = WIDEST_VECTOR * (vectors > 0 ? vectors : 1);
  omp_set_schedule(p->is_uneven ? omp_sched_dynamic : omp_sched_static, 0);
#pragma omp parallel for schedule(runtime)
  for (int begin = 0; begin < p->n; begin += length)
    function(p, begin, p->n - begin < length ? p->n : begin + length);
}
