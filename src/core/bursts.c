#include "core/bursts.h"

#include "base/lock.h"
#include "base/spin.h"
#include "core/deferral.h"
#include <signal.h>

/* With longer gaps, the host's work between launches would have hidden some of the GPU's. */
enum { LONGEST_GAP_MICROSECONDS = 10 };

/* A counter for each kernel, as in a branch predictor. Kernels that share one only wait less aptly. */
enum { COUNTER_BITS = 12, EXPECTANT = 2, MOST_EXPECTANT = 3 };
static uint8_t counters[1 << COUNTER_BITS], *last_counter;
static uint64_t last_end;

static uint8_t *counter_of(const teff_kernel_ *kernel) {
  return &counters[(uintptr_t)kernel * 0x9E3779B97F4A7C15 >> (64 - COUNTER_BITS)];
}

void end_burst(void) {
  if (last_counter && *last_counter > 0) --*last_counter;
  last_counter = NULL;
}

bool expects_another(const teff_kernel_ *kernel) {
  if (last_counter && microseconds_since(last_end) >= LONGEST_GAP_MICROSECONDS) end_burst();
  if (last_counter && *last_counter < MOST_EXPECTANT) ++*last_counter;
  last_counter = NULL;
  return *counter_of(kernel) >= EXPECTANT;
}

void note_launch_end(const teff_kernel_ *kernel) {
  last_counter = counter_of(kernel);
  last_end = ticks();
}

/* The timer polls, since waking it would cost a launch several microseconds. It sleeps once launches have stopped.
 */
enum { POLL_NANOSECONDS = 100000, IDLE_POLLS = 500 };

/* Counts the armings in steps of two, and is odd while the timer is armed. It changes only under the lock. */
static atomic_uint state;
static bool is_asleep;

static void await_arming(unsigned seen) {
  lock_core();
  is_asleep = state == seen;
  unlock_core();
  while (state == seen) sleep_on(&state, seen, false);
}

static void *run_timer(void *unused) {
  (void)unused;
  for (int idle = 0;;) {
    const unsigned seen = state;
    nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    idle = state == seen ? idle + 1 : 0;
    if (idle && (seen & 1)) {
      lock_core();
      if (state == seen) submit_deferred(BREAK_HOST_WORK);
      unlock_core();
    } else if (idle >= IDLE_POLLS) {
      await_arming(seen);
    }
  }
  return NULL;
}

bool has_timer(void) {
  static bool has_started;
  if (has_started) return true;
  /* Signals meant for the program go to its own threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  pthread_t thread;
  has_started = pthread_create(&thread, NULL, run_timer, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (has_started) pthread_detach(thread);
  return has_started;
}

void arm_timer(void) {
  atomic_store_explicit(&state, (atomic_load_explicit(&state, memory_order_relaxed) + 2) | 1, memory_order_relaxed);
  if (is_asleep) wake_sleepers(&state, 1);
  is_asleep = false;
}

void disarm_timer(void) {
  atomic_store_explicit(&state, atomic_load_explicit(&state, memory_order_relaxed) & ~1U, memory_order_relaxed);
}
