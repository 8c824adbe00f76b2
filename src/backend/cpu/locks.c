/* The host's locks for atomics on elements that no instruction covers. */
#include "backend/cpu/fibers.h"
#include "base/cache.h"
#include "base/spin.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <teff/atomic.h>

enum { LOCKS = 1024, LONGEST_PAUSE = 9, YIELD_FROM = 12 };

static struct {
  _Alignas(CACHE_LINE) atomic_bool held;
} locks[LOCKS];

/* A child of fork frees all the locks, since it does not have the threads that held them. */
static void open_all(void) {
  for (int k = 0; k < LOCKS; k++)
    if (locks[k].held) locks[k].held = false;
}

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, open_all); }

static atomic_bool *lock_of(const void *element) {
  return &locks[((uintptr_t)element / 8 * 0x9E3779B97F4A7C15u >> 32) % LOCKS].held;
}

/* Long pauses let one thread keep a contended line for many updates, which is far faster than taking turns.
 */
static void back_off(unsigned attempt) {
  if (attempt >= YIELD_FROM) sched_yield();
  for (unsigned pauses = 2u << teff_min(attempt, (unsigned)LONGEST_PAUSE); pauses > 0; pauses--) relax();
}

void teff_back_off_(unsigned attempt) {
  if (attempt > 0 && !fiber_yield()) back_off(attempt - 1);
}

void teff_lock_(const void *element) {
  atomic_bool *held = lock_of(element);
  for (unsigned attempt = 0; atomic_exchange_explicit(held, true, memory_order_acquire);) {
    do back_off(3 + attempt++);
    while (atomic_load_explicit(held, memory_order_relaxed));
  }
}

void teff_unlock_(const void *element) {
  atomic_store_explicit(lock_of(element), false, memory_order_release);
}
