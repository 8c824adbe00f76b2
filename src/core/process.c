#include "core/process.h"

#include "core/allocation.h"
#include "core/deferral.h"
#include "core/touches.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static bool has_driver(void) { return runtime.on[TEFF_DEVICE] && runtime.on[TEFF_DEVICE]->open_stream; }

/* A fault in the last launch must not pass for success. */
static void at_exit(void) {
  if (interrupts_call()) return;
  lock_core();
  stop_deferring();
  if (!runtime.forked) lift_guards();
  note_exit(has_driver());
  const teff_status status = runtime.on[TEFF_DEVICE] && !runtime.forked ? finish_all_queues() : TEFF_OK;
  unlock_core();
  if (status == TEFF_ERROR_KERNEL) {
    fflush(NULL);
    report_fatal();
  }
  if (runtime.reports_leaks) teff_report_leaks();
}

/* A child of fork has only the thread that forked, so what the others held must not be waited for. */
static void forget_other_threads(void) {
  bool any = false;
  for (teff_queue *queue = first_queue(); queue; queue = queue->next) {
    any |= queue->waiters > 0;
    queue->waiters = 0;
  }
  for (allocation *record = first_allocation(); any && record; record = next_allocation(record)) {
    if (!record->launches && !record->readers && !record->written) continue;
    record->launches = record->readers = 0;
    record->torn = record->written;
  }
}

/* The child must not find launches for its parent's GPU. */
static void before_fork(void) {
  lock_core();
  submit_deferred(BREAK_OBSERVED);
  if (has_driver() && !runtime.forked) lift_guards();
}

static void after_fork_in_child(void) {
  if (!inside_kernel()) forget_other_threads();
  forget_running();
  runtime.forked = has_driver();
  reset_lock_after_fork();
}

void watch_exit_and_fork(void) {
  static bool hooked, hooked_after_driver;
  /* Exit handlers run in reverse, so ours must be registered after the driver's. */
  if (!hooked) pthread_atfork(before_fork, unlock_core, after_fork_in_child);
  if (!hooked || (has_driver() && !hooked_after_driver)) atexit(at_exit);
  hooked = true;
  hooked_after_driver |= has_driver();
}
