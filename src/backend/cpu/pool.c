/* A launch ends with its slowest share, and a thread that shares a processor with another program stops for
 * milliseconds at a time. So a worker that is losing its processor steps aside: short launches are cut into
 * fewer shares and go on without it, until it finds the processor free again. */
#include "backend/cpu/pool.h"

#include "backend/backend.h"
#include "backend/cpu/borrowed_pool.h"
#include "backend/cpu/contention.h"
#include "backend/cpu/topology.h"
#include "backend/float_mode.h"
#include "base/lock.h"
#include "base/spin.h"
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <teff/span.h>

/* In microseconds. A worker spins long enough to bridge the serial gaps of a solver, then sleeps. The caller
 * takes over a share whose worker is asleep or descheduled. */
enum { YIELD_AFTER = 30, SLEEP_AFTER = 1000, TAKE_OVER_AFTER = 8 };

/* Also in microseconds. A share that is longer than a scheduler's time slice is worth even half a processor.
 */
enum { LONG_SHARE = 4000, PROBE_EVERY = 50000 };

/* More threads than processors only take turns, so a larger count is lowered. This many still run on any
 * machine, so that a small one can test a program's threading. */
enum { ALWAYS_GRANTED = 16 };

/* The claim has a line of its own, which stays in the worker's cache while the caller watches `finished`. */
typedef struct {
  _Alignas(LINE_PAIR) _Atomic uint64_t claimed; /* the last round, or LEFT_OUT */
  _Alignas(LINE_PAIR) atomic_uint finished;
  _Alignas(NOTE_BYTES / 4) char note[NOTE_BYTES];
} share_state;

#define LEFT_OUT UINT64_MAX

typedef struct {
  _Alignas(LINE_PAIR) atomic_int share; /* the one that it tries to claim */
  atomic_bool aside;
  pthread_t thread;
  int place; /* worker 0 is never bound, and has the place that is kept free for it */
} worker_state;

/* Everything that a worker needs in order to start shares one line with the word that it watches. */
static struct {
  _Alignas(LINE_PAIR) atomic_uint round;
  void (*share)(void *job, int worker, void *note);
  void *job;
  _Atomic(const char *) hot[2];
  atomic_uint hot_bytes[2];
  femode_t float_mode;
} call;

static struct {
  _Alignas(LINE_PAIR) atomic_int sleepers;
  _Alignas(LINE_PAIR) pthread_mutex_t lock;
  int present, in_use;  /* workers that are not aside, and shares that are not left out */
  unsigned moves_known; /* when those were counted */
  int callers;          /* living threads that have run a job */
  pthread_key_t caller_key;
  /* Workers read the rest all the time, so it shares no line with what a launch writes. */
  _Alignas(LINE_PAIR) atomic_int size;
  int wanted, started;
  bool crowded; /* more workers than processors: spinning would only delay the ones with work */
  atomic_bool stopping;
  worker_state *workers;
  share_state *shares;
  atomic_int aside;
  atomic_uint moves;  /* counts the steps aside and back */
  atomic_uint nudges; /* workers that are aside sleep on it */
  _Atomic uint64_t probed;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool running_kernel, has_called;

bool inside_kernel(void) { return running_kernel; }

bool set_inside_kernel(bool inside) {
  const bool was = running_kernel;
  running_kernel = inside;
  return was;
}

static unsigned await_round(unsigned seen, uint64_t start, watch *stretch) {
  for (unsigned spins = 1;; spins++) {
    const unsigned round = atomic_load_explicit(&call.round, memory_order_acquire);
    if (round != seen) return round;
    relax();
    if (spins % 32 != 0 && !pool.crowded) continue;
    const uint64_t waited = microseconds_since(start);
    if (waited > SLEEP_AFTER || pool.crowded) {
      /* The caller raises `round` and then reads `sleepers`; the futex reads `round` after this. */
      atomic_fetch_add(&pool.sleepers, 1);
      sleep_watched(stretch, &call.round, seen);
      atomic_fetch_sub(&pool.sleepers, 1);
    } else if (waited > YIELD_AFTER) {
      sched_yield();
    }
  }
}

/* Every share of every round is claimed exactly once, so a late worker finds its claim already gone. */
static bool claim(int number, unsigned round) {
  uint64_t before = round - 1;
  return atomic_compare_exchange_strong_explicit(&pool.shares[number].claimed, &before, round,
                                                 memory_order_relaxed, memory_order_relaxed);
}

static void run_share(int number, unsigned round) {
  call.share(call.job, number, pool.shares[number].note);
  atomic_store_explicit(&pool.shares[number].finished, round, memory_order_release);
}

static void prefetch_hot(int which) {
  prefetch_lines(atomic_load_explicit(&call.hot[which], memory_order_relaxed),
                 atomic_load_explicit(&call.hot_bytes[which], memory_order_relaxed));
}

static void take_part(worker_state *self, unsigned round) {
  const int number = atomic_load_explicit(&self->share, memory_order_relaxed);
  if (!claim(number, round)) return;
  if (!is_in_float_mode(&call.float_mode)) enter_float_mode(&call.float_mode);
  run_share(number, round);
}

static void set_aside(worker_state *worker, bool aside) {
  if (atomic_exchange(&worker->aside, aside) == aside) return;
  atomic_fetch_add(&pool.aside, aside ? 1 : -1);
  atomic_fetch_add(&pool.moves, 1);
}

static void nudge(void) {
  atomic_fetch_add(&pool.nudges, 1);
  wake_sleepers(&pool.nudges, INT_MAX);
}

/* A worker that has stepped aside sleeps here. Only launches wake it, to take a long share or to see whether
 * its processor is free, so an idle program stays idle. */
static void wait_aside(worker_state *self) {
  for (uint64_t probed = atomic_load(&pool.probed);;) {
    const unsigned nudges = atomic_load(&pool.nudges);
    if (atomic_load(&pool.stopping)) return;
    take_part(self, atomic_load(&call.round));
    if (probed != atomic_load(&pool.probed)) {
      probed = atomic_load(&pool.probed);
      if (processor_is_free()) break;
    }
    sleep_on(&pool.nudges, nudges, false);
  }
  set_aside(self, false);
}

static void *work(void *state) {
  worker_state *self = state;
  running_kernel = true;
  watch stretch = {0};
  /* `stopping` is set before its round is announced, so whoever has seen that round sees it too. */
  for (unsigned round = 0; !atomic_load_explicit(&pool.stopping, memory_order_relaxed);) {
    const uint64_t now = ticks();
    if (!pool.crowded && is_being_displaced(&stretch, now)) set_aside(self, true);
    if (atomic_load_explicit(&self->aside, memory_order_relaxed)) {
      wait_aside(self);
      stretch = (watch){0};
      continue;
    }
    round = await_round(round, now, &stretch);
    prefetch_hot(0);
    prefetch_hot(1);
    take_part(self, round);
  }
  return NULL;
}

static unsigned announce(void) {
  const unsigned round = atomic_fetch_add(&call.round, 1) + 1;
  if (atomic_load(&pool.sleepers) > 0) wake_sleepers(&call.round, INT_MAX);
  return round;
}

static void forget_workers(void) {
  free(pool.workers);
  free(pool.shares);
  pool.workers = NULL;
  pool.shares = NULL;
  pool.started = 0;
  atomic_store(&pool.stopping, false);
  atomic_store(&pool.aside, 0);
  atomic_store(&pool.sleepers, 0);
  atomic_store(&call.round, 0);
}

static void stop_workers(void) {
  for (int k = 1; k < pool.started; k++) atomic_store(&pool.shares[k].claimed, LEFT_OUT);
  atomic_store(&pool.stopping, true);
  announce();
  nudge();
  for (int k = 1; k < pool.started; k++) pthread_join(pool.workers[k].thread, NULL);
  forget_workers();
}

/* A child of fork has none of the threads, and starts its own when it needs them. */
static void reset_after_fork(void) {
  pthread_mutex_init(&pool.lock, NULL);
  pool.callers = has_called;
  forget_workers();
}

/* A program whose main ends with pthread_exit lasts as long as any thread does. */
static void lose_caller(void *unused) {
  (void)unused;
  pthread_mutex_lock(&pool.lock);
  has_called = false;
  if (--pool.callers == 0 && pool.workers) stop_workers();
  pthread_mutex_unlock(&pool.lock);
}

__attribute__((constructor)) static void watch_callers(void) {
  pthread_atfork(NULL, NULL, reset_after_fork);
  pthread_key_create(&pool.caller_key, lose_caller);
}

/* Jobs on clusters often lift the limit, and glibc would then give a thread only 2 MB. */
size_t worker_stack_bytes(void) {
  enum { USUAL_STACK = 8 << 20, UNLIMITED_STACK = 64 << 20 };
  struct rlimit limit = {USUAL_STACK, 0};
  getrlimit(RLIMIT_STACK, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK : teff_max(limit.rlim_cur, (rlim_t)USUAL_STACK);
}

static teff_status start_workers(void) {
  const int size = pool_size();
  pool.workers = aligned_alloc(LINE_PAIR, (size_t)size * sizeof *pool.workers);
  pool.shares = aligned_alloc(LINE_PAIR, (size_t)size * sizeof *pool.shares);
  if (!pool.workers || !pool.shares) {
    forget_workers();
    return out_of_memory();
  }
  memset(pool.shares, 0, (size_t)size * sizeof *pool.shares);
  for (int k = 0; k < size; k++) pool.workers[k] = (worker_state){.share = k};
  pool.present = pool.in_use = size;
  pool.crowded = size > hardware_thread_count();

  /* Signals meant for the program go to its own threads. Faults must still reach their handlers. */
  sigset_t blocked, before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
  for (size_t k = 0; k < sizeof faults / sizeof *faults; k++) sigdelset(&blocked, faults[k]);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, worker_stack_bytes());
  int error = 0;
  for (pool.started = 1; pool.started < size; pool.started++) {
    worker_state *worker = &pool.workers[pool.started];
    if ((error = pthread_create(&worker->thread, &attributes, work, worker))) break;
    bind_worker(worker->thread, worker->place = pool.started, size);
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) return TEFF_OK;
  const int started = pool.started;
  stop_workers();
  return fail(TEFF_ERROR_BACKEND, "only %d of %d threads could start (%s); lower TEFF_THREADS", started, size,
              strerror(error));
}

/* The caller is the user's thread, so it is not bound. If it sits on a worker's place, the scheduler may
 * leave the two taking turns there for good. That worker moves to the free place. */
static void make_room_for_caller(void) {
  const int place = place_of_caller(pool.started);
  for (worker_state *worker = pool.workers + 1; worker < pool.workers + pool.started; worker++) {
    if (worker->place != place) continue;
    bind_worker(worker->thread, worker->place = pool.workers[0].place, pool.started);
    pool.workers[0].place = place;
  }
}

/* Gives the first shares to the workers that have not stepped aside, and leaves out the shares that the task
 * does not need. */
static void line_up(const pool_task *task) {
  const unsigned moves = atomic_load(&pool.moves), round = atomic_load(&call.round);
  if (moves != pool.moves_known) {
    pool.moves_known = moves;
    pool.present = 1;
    for (int k = 1, last = pool.started; k < pool.started; k++)
      atomic_store(&pool.workers[k].share, atomic_load(&pool.workers[k].aside) ? --last : pool.present++);
  }
  const int needed = task->shares ? teff_max(task->shares, pool.present) : pool.started;
  for (; pool.in_use > needed; pool.in_use--) atomic_store(&pool.shares[pool.in_use - 1].claimed, LEFT_OUT);
  for (; pool.in_use < needed; pool.in_use++) {
    atomic_store(&pool.shares[pool.in_use].finished, round);
    atomic_store(&pool.shares[pool.in_use].claimed, round);
  }
}

/* The caller is losing its processor, but cannot step aside. So a worker does, and the scheduler can move the
 * caller or its rival to the processor that this frees. */
static void free_a_processor(void) {
  int last = pool.started - 1;
  while (last > 0 && atomic_load(&pool.workers[last].aside)) last--;
  if (last > 0) set_aside(&pool.workers[last], true);
}

static void await_workers(unsigned round) {
  static _Thread_local watch stretch;
  const uint64_t start = ticks();
  if (!pool.crowded && is_being_displaced(&stretch, start)) free_a_processor();
  bool took_over = false;
  /* Reading every flag in each pass overlaps the cache misses. */
  for (unsigned pass = 1;; pass++) {
    bool all = true;
    for (int k = 1; k < pool.in_use; k++)
      all &= atomic_load_explicit(&pool.shares[k].finished, memory_order_acquire) == round;
    if (all) return;
    relax();
    if (pass % 16 != 0 && !pool.crowded) continue;
    const uint64_t waited = microseconds_since(start);
    for (int k = 1; k < pool.in_use && (waited >= TAKE_OVER_AFTER || pool.crowded); k++) {
      if (atomic_load_explicit(&pool.shares[k].claimed, memory_order_relaxed) == round || !claim(k, round))
        continue;
      if (!took_over) make_room_for_caller();
      took_over = true;
      run_share(k, round);
    }
    if (waited > YIELD_AFTER) sched_yield();
  }
}

teff_status pool_run(const pool_task *task, bool wait) {
  if (borrowed.threads.run) return borrowed_run(task, wait);
  if (wait)
    pthread_mutex_lock(&pool.lock);
  else if (running_kernel || pthread_mutex_trylock(&pool.lock) != 0)
    return TEFF_ERROR_CONFLICT;
  if (!has_called && pthread_setspecific(pool.caller_key, &pool) == 0) {
    has_called = true;
    pool.callers++;
  }
  const bool starts = !pool.workers;
  const teff_status status = starts ? start_workers() : TEFF_OK;
  if (status == TEFF_OK) {
    if (pool.present < pool.started ||
        atomic_load_explicit(&pool.moves, memory_order_relaxed) != pool.moves_known)
      line_up(task);
    call.share = task->share;
    call.job = task->job;
    call.float_mode = current_float_mode();
    for (int k = 0; k < 2; k++) {
      atomic_store_explicit(&call.hot[k], task->hot[k], memory_order_relaxed);
      atomic_store_explicit(&call.hot_bytes[k], (unsigned)task->hot_bytes[k], memory_order_relaxed);
    }
    /* At first or after a pause the caller may be anywhere, and a long share would hide that from
     * await_workers. */
    if (starts || atomic_load_explicit(&pool.sleepers, memory_order_relaxed) > 0) make_room_for_caller();
    const unsigned round = announce();
    if (pool.in_use > pool.present) nudge();
    running_kernel = true;
    task->share(task->job, 0, pool.shares[0].note);
    await_workers(round);
    running_kernel = false;
    if (task->finish) task->finish(task->job, pool.shares[0].note, sizeof *pool.shares);
  }
  pthread_mutex_unlock(&pool.lock);
  return status;
}

void pool_configure(int threads) {
  borrowed = (borrowed_pool){0};
  pool.wanted = threads;
  atomic_store(&pool.size, threads <= ALWAYS_GRANTED ? threads : 0);
}

int pool_size(void) {
  if (borrowed.threads.run) return borrowed_size();
  int size = atomic_load_explicit(&pool.size, memory_order_relaxed);
  if (size > 0) return size;
  size = pool.wanted ? hardware_thread_count() : core_count();
  if (pool.wanted) size = teff_min(size, pool.wanted);
  atomic_store(&pool.size, size);
  return size;
}

int pool_shares(float expected) {
  const int size = pool_size(), aside = atomic_load_explicit(&pool.aside, memory_order_relaxed);
  if (aside <= 0) return size;
  if (microseconds_since(atomic_load(&pool.probed)) > PROBE_EVERY) {
    atomic_store(&pool.probed, ticks());
    nudge();
  }
  const int present = teff_max(size - aside, 1);
  return expected > (float)present * LONG_SHARE * TICKS_PER_MICROSECOND ? size : present;
}

void pool_stop(void) {
  pthread_mutex_lock(&pool.lock);
  if (pool.workers) stop_workers();
  forget_topology();
  pthread_mutex_unlock(&pool.lock);
}
