/* A lock for sections that are usually a few nanoseconds long. Zero is unlocked. Without contention, taking
 * it costs one atomic operation, and leaving it costs none. */
#ifndef BASE_LOCK_H
#define BASE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  atomic_uint holder; /* the thread_mark of the thread that has the lock, or 0 */
  atomic_uint sleepers;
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

/* A futex has 32 bits. Threads' addresses lie a stack apart, so their low bits say nothing. */
static inline unsigned thread_mark(void) { return (unsigned)((uintptr_t)this_thread() >> 12) | 1U << 31; }

/* One instruction both takes the lock and names its holder. So the answer is right at any instruction of the
 * thread, and a signal handler may ask. */
static inline bool is_held_here(const light_lock *lock) {
  return atomic_load_explicit(&lock->holder, memory_order_relaxed) == thread_mark();
}

static inline bool try_lock(light_lock *lock) {
  unsigned nobody = 0;
  return atomic_compare_exchange_strong_explicit(&lock->holder, &nobody, thread_mark(), memory_order_acquire,
                                                 memory_order_relaxed);
}

bool take_contended_lock(light_lock *lock);

/* Gives false, and does nothing, if this thread holds the lock already. */
static inline bool take_lock(light_lock *lock) { return try_lock(lock) || take_contended_lock(lock); }

/* With no fence here, a thread that is just falling asleep can be missed. So it sleeps for at most a
 * millisecond. */
static inline void drop_lock(light_lock *lock) {
  atomic_store_explicit(&lock->holder, 0, memory_order_release);
  if (atomic_load_explicit(&lock->sleepers, memory_order_relaxed)) wake_sleepers(&lock->holder, 1);
}

#endif
