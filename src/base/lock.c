#include "base/lock.h"

#include "base/spin.h"
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPINS = 64 };

void sleep_on(atomic_uint *word, unsigned value, bool briefly) {
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, briefly ? &(struct timespec){0, 1000000} : NULL, NULL,
          0);
}

void wake_sleepers(atomic_uint *word, int count) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, count, NULL, NULL, 0);
}

static long membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0); }

static void end_favour(light_lock *lock) {
  atomic_store(&lock->favourite, NULL);
  membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
  membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
  while (atomic_load(&lock->favourite_inside)) sleep_on(&lock->favourite_inside, 1, true);
}

/* A futex has 32 bits. Threads' addresses lie a stack apart, so their low bits say nothing. */
static unsigned own_mark(void) { return (unsigned)((uintptr_t)this_thread() >> 12) | 1U << 31; }

bool is_held_here(const light_lock *lock) {
  return atomic_load_explicit(&lock->held, memory_order_relaxed) == own_mark() ||
         (atomic_load_explicit(&lock->first_taker, memory_order_relaxed) == this_thread() &&
          atomic_load_explicit(&lock->favourite_inside, memory_order_relaxed));
}

bool take_lock_slowly(light_lock *lock) {
  for (unsigned holder = 0; !atomic_compare_exchange_strong_explicit(
           &lock->held, &holder, own_mark(), memory_order_acquire, memory_order_relaxed);) {
    if (is_held_here(lock)) return false;
    for (int spins = 0; (holder = atomic_load_explicit(&lock->held, memory_order_relaxed)); spins++) {
      relax();
      if (spins < SPINS) continue;
      atomic_fetch_add(&lock->sleepers, 1);
      sleep_on(&lock->held, holder, true);
      atomic_fetch_sub(&lock->sleepers, 1);
    }
  }
  if (atomic_load_explicit(&lock->favourite, memory_order_relaxed)) {
    end_favour(lock);
  } else if (!atomic_load_explicit(&lock->first_taker, memory_order_relaxed)) {
    atomic_store(&lock->first_taker, this_thread());
    const long commands = membarrier(MEMBARRIER_CMD_QUERY);
    if (commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED))
      atomic_store(&lock->favourite, this_thread());
  }
  return true;
}
