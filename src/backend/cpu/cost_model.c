#include "backend/cpu/cost_model.h"

#include "backend/cpu/borrowed_pool.h"
#include "base/spin.h"
#include <math.h>

/* Handing out shares and collecting them takes about a microsecond. Other runtimes take 2 to 5. */
enum {
  SHARING_TICKS = 3 * TICKS_PER_MICROSECOND / 2,
  BORROWED_TICKS = 3 * SHARING_TICKS,
  CERTAIN_TICKS = 100 * SHARING_TICKS
};

/* When work is uneven, the caller's share can look cheap although the whole launch is not. So once a launch
 * has proved slow on one thread, the times of the next DISTRUSTED_LAUNCHES shares are ignored. */
enum { DISTRUSTED_LAUNCHES = 256, ONE_SLOW_RUN = -1 };

static void set_cost(teff_memo_ *memo, teff_index count, uint64_t elapsed) {
  float cost = ((float)elapsed + 1) / (float)count;
  __atomic_store(&memo->cost, &cost, __ATOMIC_RELAXED);
}

float expected_ticks(const teff_memo_ *memo, teff_index count) {
  float cost;
  __atomic_load(&memo->cost, &cost, __ATOMIC_RELAXED);
  return cost > 0 ? cost * (float)count : INFINITY;
}

bool worth_sharing(float expected) {
  return expected > (float)(borrowed.threads.run ? BORROWED_TICKS : SHARING_TICKS);
}

void record_alone(teff_memo_ *memo, teff_index count, uint64_t elapsed) {
  const bool slow = worth_sharing((float)elapsed);
  /* One slow run may be an interrupt, or data that was in another core's cache. */
  const bool excused =
      slow && elapsed < CERTAIN_TICKS && __atomic_load_n(&memo->distrust, __ATOMIC_RELAXED) != ONE_SLOW_RUN;
  __atomic_store_n(&memo->distrust,
                   excused ? ONE_SLOW_RUN
                   : slow  ? DISTRUSTED_LAUNCHES
                           : 0,
                   __ATOMIC_RELAXED);
  if (!excused) set_cost(memo, count, elapsed);
}

void record_shared(teff_memo_ *memo, teff_index count, uint64_t elapsed) {
  const int32_t distrust = __atomic_load_n(&memo->distrust, __ATOMIC_RELAXED);
  if (distrust > 0) __atomic_store_n(&memo->distrust, distrust - 1, __ATOMIC_RELAXED);
  /* A short share is mostly start-up and cache misses, which a run on one thread would not have, so only half
   * of its time counts. */
  else if (count > 0)
    set_cost(memo, count, elapsed / 2);
}
