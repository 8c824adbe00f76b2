#include "backend/cpu/contention.h"

#include "base/lock.h"
#include <sched.h>
#include <sys/resource.h>

/* In microseconds. A scheduler lets a thread that has just woken run first for up to 12 ms, even if it
 * yields, so a probe lasts longer than that. */
enum { LEAST_LOSS = 2000, PROBE_LENGTH = 14000 };

static int64_t microseconds_on(clockid_t clock) {
  struct timespec now = {0};
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int64_t time_off_processor(void) {
  return microseconds_on(CLOCK_MONOTONIC) - microseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

bool end_watch(watch *stretch) {
  const watch old = *stretch;
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  *stretch = (watch){ticks(), time_off_processor(), usage.ru_nvcsw, usage.ru_nivcsw};
  /* Time spent waiting for a file or a lock, or taken by a hypervisor, would be lost on any processor. */
  if (!old.began || stretch->blocked > old.blocked || stretch->pushed_off == old.pushed_off) return false;
  const int64_t lost = stretch->off - old.off;
  return lost > LEAST_LOSS && lost > (int64_t)microseconds_since(old.began) / 4;
}

void sleep_watched(watch *stretch, atomic_uint *word, unsigned value) {
  const int64_t start = microseconds_on(CLOCK_MONOTONIC);
  sleep_on(word, value, false);
  stretch->off += microseconds_on(CLOCK_MONOTONIC) - start;
  stretch->blocked++;
}

bool processor_is_free(void) {
  const int64_t start = microseconds_on(CLOCK_MONOTONIC), off = time_off_processor();
  while (microseconds_on(CLOCK_MONOTONIC) - start < PROBE_LENGTH) {
    sched_yield();
    if (time_off_processor() - off > LEAST_LOSS) return false;
  }
  return true;
}
