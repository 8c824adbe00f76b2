#include "core/bursts.h"

#include "base/spin.h"
#include "core/deferral.h"
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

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

/* The timer polls, since waking it would cost a launch several microseconds. Its thread ends once launches
 * have stopped, so it never outlives the program's own. */
enum { POLL_NANOSECONDS = 100000, IDLE_POLLS = 500 };

/* Counts the armings in steps of two, and is odd while the timer is armed. It changes only under the lock. */
static atomic_uint state;
static pthread_t thread;
static bool is_running, is_joinable;

/* A thread that finds another number here has been told to end. */
static atomic_uintptr_t generation;

static void *run_timer(void *own) {
  for (int idle = 0; generation == (uintptr_t)own;) {
    const unsigned seen = state;
    nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    idle = state == seen ? idle + 1 : 0;
    if (idle < (seen & 1 ? 1 : IDLE_POLLS)) continue;
    lock_core();
    const bool ends = state == seen && !(seen & 1) && generation == (uintptr_t)own;
    if (state == seen) submit_deferred(BREAK_HOST_WORK);
    if (ends) is_running = false;
    unlock_core();
    if (ends) break;
  }
  return NULL;
}

bool has_timer(void) {
  if (is_running) return true;
  if (is_joinable) pthread_join(thread, NULL);
  /* Signals meant for the program go to its own threads. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  is_running = is_joinable = pthread_create(&thread, NULL, run_timer, (void *)generation) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return is_running;
}

void stop_timer(void) {
  if (!is_joinable) return;
  const pthread_t ending = thread;
  is_running = is_joinable = false;
  generation++;
  const bool was_closed = pause_call(false);
  pthread_join(ending, NULL);
  resume_call(was_closed);
}

void arm_timer(void) {
  atomic_store_explicit(&state, (atomic_load_explicit(&state, memory_order_relaxed) + 2) | 1,
                        memory_order_relaxed);
}

void disarm_timer(void) {
  atomic_store_explicit(&state, atomic_load_explicit(&state, memory_order_relaxed) & ~1U,
                        memory_order_relaxed);
}
