/* The processors that this process may use. */
#ifndef CPU_TOPOLOGY_H
#define CPU_TOPOLOGY_H

#include "base/settings.h"
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

/* Until forget_topology, counts only this rank's share of the node's cores. Call it before the others.
 * `threads` is the count that the user has stated, or 0. */
void share_cores(node_rank place, int threads);

/* The cores and the hardware threads in the affinity mask, up to the quota of CPU time. */
int core_count(void);
int hardware_thread_count(void);

/* Binds a worker to one of `workers` places, if they fill the mask. A smaller pool is left to the
 * scheduler, since other processes may be using the rest. */
void bind_worker(pthread_t thread, int place, int workers);

/* Which of those places the calling thread is on now, or -1. */
int place_of_caller(int workers);

/* As exceeds_cache, but for one last-level cache, so the answer is the same for any affinity mask. */
bool exceeds_one_cache(double bytes);

/* The size of a core's second-level cache. */
size_t core_cache_bytes(void);

/* Makes the next call read the mask again. */
void forget_topology(void);

/* The widest set of vector instructions that this processor has, as in teff_tile_. */
uint8_t best_instructions(void);

/* Whether that set has wide vectors and a fused multiply-add. Arm's baseline does. */
static inline bool has_vector_unit(uint8_t instructions) {
#ifdef __x86_64__
  return instructions != 0;
#else
  (void)instructions;
  return true;
#endif
}

#endif
