/* A lock for sections that are usually a few nanoseconds long. Zero is unlocked.
 *
 * Most programs call Teff from one thread. The first thread to take the lock is its favourite, and needs no
 * atomic operation until a second one comes. After that, taking it costs one and leaving it none. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
  atomic_uint held, sleepers, favourite_inside;
  _Atomic(void *) favourite;
  bool held_by_favourite, has_been_taken;
} light_lock;

/* Sleeps while `*word` is `value`, for at most a millisecond if `briefly`. It may also return for no reason.
 */
void sleep_on(atomic_uint *word, unsigned value, bool briefly);
void wake_sleepers(atomic_uint *word, int count);

/* For a mutex under which no other is taken. A child of fork would otherwise find it held for good. */
#define HOLD_ACROSS_FORK(mutex)                                      \
  static void take_##mutex(void) { pthread_mutex_lock(&(mutex)); }   \
  static void drop_##mutex(void) { pthread_mutex_unlock(&(mutex)); } \
  __attribute__((constructor)) static void watch_##mutex(void) {     \
    pthread_atfork(take_##mutex, drop_##mutex, drop_##mutex);        \
  }

void take_lock_slowly(light_lock *lock);

static inline void take_lock(light_lock *lock) {
  void *self = __builtin_thread_pointer();
  if (atomic_load_explicit(&lock->favourite, memory_order_relaxed) == self) {
    atomic_store_explicit(&lock->favourite_inside, 1, memory_order_relaxed);
    /* The thread that ends the favour makes the kernel put a full fence here. */
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&lock->favourite, memory_order_acquire) == self) {
      lock->held_by_favourite = true;
      return;
    }
    atomic_store_explicit(&lock->favourite_inside, 0, memory_order_release);
  }
  take_lock_slowly(lock);
}

/* With no fence here, a thread that is just falling asleep can be missed. So its sleep is brief. */
static inline void drop_lock(light_lock *lock) {
  if (lock->held_by_favourite) {
    lock->held_by_favourite = false;
    atomic_store_explicit(&lock->favourite_inside, 0, memory_order_release);
    return;
  }
  atomic_store_explicit(&lock->held, 0, memory_order_release);
  if (atomic_load_explicit(&lock->sleepers, memory_order_relaxed)) wake_sleepers(&lock->held, 1);
}

#endif
