#include "core/lock.h"

#include "base/error.h"
#include "base/lock.h"
#include <limits.h>
#include <unistd.h>

enum { EXIT_SECONDS = 3 };

static light_lock core_lock;
static atomic_uint changes;
static int sleepers;
static bool driver_is_exiting;
static _Thread_local bool is_exiting_thread;

/* Set while this thread is inside a call that has dropped the lock, and that runs none of the program's code
 * which may call Teff. Another call on the thread can then come only from a signal handler. */
static _Thread_local bool call_is_closed;

/* Another thread is in exit, so the GPU's driver is about to shut down. Reporting a call that the driver then
 * refused would abort the process before it ends with its own status, so this thread pauses instead. The
 * pause has an end, since a later exit handler may be joining this thread. */
__attribute__((cold, noinline)) static void let_exit_finish(void) {
  if (is_exiting_thread) return;
  drop_lock(&core_lock);
  for (unsigned left = EXIT_SECONDS; left > 0;) left = sleep(left);
  take_lock(&core_lock);
  driver_is_exiting = false;
}

__attribute__((cold, noinline)) static void refuse_interruption(void) {
  set_failure(
      "a signal handler called Teff while it had interrupted another call; let the handler set a flag, "
      "and act on that between calls");
  report_fatal();
}

void lock_core(void) {
  if (!take_lock(&core_lock)) refuse_interruption();
  if (driver_is_exiting) let_exit_finish();
}

void unlock_core(void) { drop_lock(&core_lock); }

bool pause_call(bool admits_calls) {
  const bool was_closed = call_is_closed;
  call_is_closed = !admits_calls;
  atomic_signal_fence(memory_order_seq_cst);
  unlock_core();
  return was_closed;
}

void resume_call(bool was_closed) {
  lock_core();
  atomic_signal_fence(memory_order_seq_cst);
  call_is_closed = was_closed;
}

bool core_is_locked_here(void) { return is_held_here(&core_lock); }
bool interrupts_call(void) { return call_is_closed || core_is_locked_here(); }

void await_change(void) {
  if (call_is_closed) refuse_interruption();
  sleepers++;
  const unsigned seen = changes;
  const bool was_closed = pause_call(false);
  sleep_on(&changes, seen, false);
  resume_call(was_closed);
  sleepers--;
}

void announce_change(void) {
  if (!sleepers) return;
  changes++;
  wake_sleepers(&changes, INT_MAX);
}

void note_exit(bool has_driver) {
  is_exiting_thread = true;
  driver_is_exiting = has_driver;
}

void reset_lock_after_fork(void) {
  core_lock = (light_lock){0};
  sleepers = 0;
}
