#include "backend/cpu/borrowed_pool.h"

#include "backend/backend.h"
#include <stdatomic.h>
#include <teff/span.h>

/* Processors fetch lines in pairs. */
enum { NOTE_STRIDE = 2 * CACHE_LINE };

borrowed_pool borrowed;

/* The pool orders the shares after the call and before its return. The atomics say so again, for a thread
 * sanitizer that cannot see into the pool's library. */
typedef struct {
  const pool_task *task;
  char *notes;
  atomic_int count;
  _Alignas(NOTE_STRIDE) atomic_int finished;
} loan;

static void run_share(void *state, int worker) {
  loan *call = state;
  if (worker < atomic_load_explicit(&call->count, memory_order_acquire) && worker >= 0) {
    const bool was_inside = set_inside_kernel(true);
    call->task->share(call->task->job, worker, call->notes + (size_t)worker * NOTE_STRIDE);
    set_inside_kernel(was_inside);
  } else {
    set_failure("the thread pool's `run` gave a share the number %d; number them from 0 to count - 1",
                worker);
    report_fatal();
  }
  atomic_fetch_add_explicit(&call->finished, 1, memory_order_release);
}

int borrowed_size(void) {
  const int count = borrowed.threads.count;
  return teff_min(borrowed.count_here ? borrowed.count_here(count) : count, MAX_WORKERS);
}

teff_status borrowed_run(const pool_task *task, bool wait) {
  if (!wait && (inside_kernel() || !borrowed.never_waits)) return TEFF_ERROR_CONFLICT;
  const int count = borrowed_size();
  /* On the stack, so that the second pass of a scan cannot fail. */
  loan call = {.task = task, .notes = STACK_BYTES((size_t)count * NOTE_STRIDE)};
  atomic_store_explicit(&call.count, count, memory_order_release);
  borrowed.threads.run(run_share, &call, count, borrowed.threads.context);
  const int finished = atomic_load_explicit(&call.finished, memory_order_acquire);
  if (finished != count) {
    set_failure(
        "the thread pool's `run` returned after %d of %d shares; it must run each once, and wait for all",
        finished, count);
    report_fatal();
  }
  if (task->finish) task->finish(task->job, call.notes, NOTE_STRIDE);
  return TEFF_OK;
}
