#include "base/lock.h"

#include "base/spin.h"
#include <linux/futex.h>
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

bool take_contended_lock(light_lock *lock) {
  if (is_held_here(lock)) return false;
  do {
    unsigned holder;
    for (int spins = 0; (holder = atomic_load_explicit(&lock->holder, memory_order_relaxed)); spins++) {
      relax();
      if (spins < SPINS) continue;
      atomic_fetch_add(&lock->sleepers, 1);
      sleep_on(&lock->holder, holder, true);
      atomic_fetch_sub(&lock->sleepers, 1);
    }
  } while (!try_lock(lock));
  return true;
}
