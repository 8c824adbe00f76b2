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
  atomic_uint held; /* the holder's mark, unless that is the favourite */
  atomic_uint sleepers, favourite_inside;
  _Atomic(void *) favourite, first_taker;
  bool held_by_favourite;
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

/* An address that no other living thread has. gcc has no builtin for it on x86-64 before version 11. */
static inline void *this_thread(void) {
#ifdef __x86_64__
  void *self;
  __asm__("mov %%fs:0, %0" : "=r"(self));
  return self;
#else
  return __builtin_thread_pointer();
#endif
}

/* The answer is right at any instruction of the thread, so a signal handler may ask. */
bool is_held_here(const light_lock *lock);

bool take_lock_slowly(light_lock *lock);

/* Gives false, and does nothing, if this thread holds the lock already. */
static inline bool take_lock(light_lock *lock) {
  void *self = this_thread();
  if (atomic_load_explicit(&lock->favourite, memory_order_relaxed) == self) {
    if (atomic_load_explicit(&lock->favourite_inside, memory_order_relaxed)) return false;
    atomic_store_explicit(&lock->favourite_inside, 1, memory_order_relaxed);
    /* The thread that ends the favour makes the kernel put a full fence here. */
    atomic_signal_fence(memory_order_seq_cst);
    if (atomic_load_explicit(&lock->favourite, memory_order_acquire) == self) {
      lock->held_by_favourite = true;
      return true;
    }
    atomic_store_explicit(&lock->favourite_inside, 0, memory_order_release);
  }
  return take_lock_slowly(lock);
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
