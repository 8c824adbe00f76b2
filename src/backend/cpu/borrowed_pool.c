#include "backend/cpu/borrowed_pool.h"

#include "backend/backend.h"
#include "backend/float_mode.h"

#include <stdatomic.h>
#include <string.h>
#include <teff/span.h>

enum { KEPT_NOTES = 256 };

borrowed_pool borrowed;

#if defined __SANITIZE_THREAD__
enum { UNDER_THREAD_SANITIZER = true };
#elif defined __has_feature
enum { UNDER_THREAD_SANITIZER = __has_feature(thread_sanitizer) };
#else
enum { UNDER_THREAD_SANITIZER = false };
#endif

/* The pool orders the shares after the call and before its return. The atomics say so again, for a thread
 * sanitizer that cannot see into the pool's library. */
typedef struct {
  _Alignas(LINE_PAIR) pool_task task;
  char *notes;
  femode_t float_mode;
  atomic_int count;
  _Alignas(LINE_PAIR) atomic_int finished;
  atomic_bool taken;
} loan;

/* A job that finds this one free writes only what differs from the last, so its workers find the rest in
 * their caches. */
static _Alignas(LINE_PAIR) char kept_notes[KEPT_NOTES][LINE_PAIR];
static loan kept = {.notes = kept_notes[0]};

static bool counts_shares(void) { return !borrowed.trusted || UNDER_THREAD_SANITIZER; }

static void run_share(void *state, int worker) {
  loan *call = state;
  if (worker < atomic_load_explicit(&call->count, memory_order_acquire) && worker >= 0) {
    const bool was_inside = set_inside_kernel(true);
    for (int k = 0; k < 2; k++) prefetch_lines(call->task.hot[k], call->task.hot_bytes[k]);
    /* The thread is the program's, so it gets its own mode back. */
    fenv_t own;
    const bool changes_mode = !is_in_float_mode(&call->float_mode) && fegetenv(&own) == 0;
    if (changes_mode) enter_float_mode(&call->float_mode);
    call->task.share(call->task.job, worker, call->notes + (size_t)worker * LINE_PAIR);
    if (changes_mode) fesetenv(&own);
    set_inside_kernel(was_inside);
  } else {
    set_failure("the thread pool's `run` gave a share the number %d; number them from 0 to count - 1",
                worker);
    report_fatal();
  }
  if (counts_shares()) atomic_fetch_add_explicit(&call->finished, 1, memory_order_release);
}

int borrowed_size(void) {
  const int count = borrowed.threads.count;
  return teff_min(borrowed.count_here ? borrowed.count_here(count) : count, MAX_THREADS);
}

static void run_loan(loan *call, const pool_task *task, int count) {
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): padding that differs only costs a copy */
  if (memcmp(&call->task, task, sizeof *task) != 0) call->task = *task;
  if (!is_in_float_mode(&call->float_mode)) call->float_mode = current_float_mode();
  if (counts_shares() || count != atomic_load_explicit(&call->count, memory_order_relaxed))
    atomic_store_explicit(&call->count, count, memory_order_release);
  borrowed.threads.run(run_share, call, count, borrowed.threads.context);
  const int finished =
      counts_shares() ? atomic_exchange_explicit(&call->finished, 0, memory_order_acquire) : count;
  if (finished != count) {
    set_failure(
        "the thread pool's `run` returned after %d of %d shares; it must run each once, and wait for all",
        finished, count);
    report_fatal();
  }
  if (task->finish) task->finish(task->job, call->notes, LINE_PAIR);
}

teff_status borrowed_run(const pool_task *task, bool wait) {
  if (!wait && (inside_kernel() || !borrowed.never_waits)) return TEFF_ERROR_CONFLICT;
  const int count = borrowed_size();
  if (count <= KEPT_NOTES && !atomic_exchange_explicit(&kept.taken, true, memory_order_acquire)) {
    run_loan(&kept, task, count);
    atomic_store_explicit(&kept.taken, false, memory_order_release);
  } else {
    /* On the stack, so that the second pass of a scan cannot fail. */
    const size_t bytes = (size_t)count * LINE_PAIR;
    char *notes = STACK_BYTES(bytes);
    run_loan(&(loan){.notes = memset(notes, 0, bytes)}, task, count);
  }
  return TEFF_OK;
}
