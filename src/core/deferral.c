#include "core/deferral.h"

#include "backend/float_mode.h"
#include "backend/footprints.h"
#include "backend/signature.h"
#include "core/bursts.h"
#include "core/deferred_arrays.h"
#include "tools/hooks.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <teff/view.h>

/* On the CPU, a launch that moves fewer bytes for each thread finds them in the threads' own caches, and is
 * so short that waiting would cost it more than 3%. It joins a window, but does not start one. */
enum { LEAST_BYTES = 1 << 20, FEWEST_ITERATIONS = 1024 };

/* A window of this many ends before the next launch that is like its first. So a loop's windows come out
 * alike, whatever the number of launches in a turn. */
enum { FULL_WINDOW = MAX_DEFERRED / 2 };

typedef struct {
  teff_queue *queue;
  femode_t float_mode;
  int count;
  launch *launches[MAX_DEFERRED];
} launch_window;

static launch_window window;
static int running;
static bool is_enabled, forces_tiles, is_window_running;
static atomic_bool has_ever_deferred;

/* For a profiler: the last launch could have waited, so what keeps the next from joining it is worth a
 * report. */
static bool has_open_chain;

teff_status read_deferral_settings(void) {
  is_enabled = true;
  forces_tiles = false;
  TRY(read_switch("TEFF_DEFER", &is_enabled));
  return read_switch("TEFF_FORCE_TILES", &forces_tiles);
}

static bool is_large(const launch *work) {
  if (work->count < FEWEST_ITERATIONS) return false;
  double bytes = 0;
  for (int k = 0; k < work->view_count; k++) bytes += (double)work->count * work->views[k].role->size;
  return bytes >= LEAST_BYTES && bytes >= (double)LEAST_BYTES * cpu_thread_count();
}

/* Whether the footprints are all about views, and count in the elements of those views' allocations. */
static bool is_described(const launch *work) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++)
    if (!view_of_footprint(work, box)) return false;
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++)
    if (view->handle.allocation && view->handle.allocation->element.size != view->role->size) return false;
  return true;
}

static break_reason find_obstacle(const launch *work, const teff_queue *queue, const use *uses,
                                  int use_count) {
  if (work->kernel->join) return BREAK_RESULT;
  if (!has_footprints(work->kernel) || !is_described(work)) return BREAK_NO_FOOTPRINTS;
  if (running || runtime.on[TEFF_DEVICE] != queue->runs) return BREAK_QUEUE;
  /* A trap must come from the call that caused it. */
  if (!queue->runs->find_obstacle || (!queue->stream && has_traps())) return BREAK_SCHEDULE;
  for (int k = 0; k < use_count; k++)
    if (!is_out_of_reach(uses[k], queue)) return BREAK_REACHABLE;
  return queue->runs->find_obstacle(queue->stream, work);
}

static break_reason reason_to_start_anew(const teff_queue *queue, int use_count) {
  if (queue->stream ? queue != window.queue : !is_in_float_mode(&window.float_mode)) return BREAK_QUEUE;
  return has_room_for_arrays(use_count) ? NO_BREAK : BREAK_FULL;
}

static void report_break(const char *kernel, break_reason reason) {
  if (observing && has_open_chain) observe_break(kernel, reason);
  has_open_chain = false;
}

/* Takes `copy` over, unless it fails. */
static teff_status add_to_window(launch *copy, teff_queue *queue, const use *uses, int use_count) {
  TRY(prepare_uses(uses, use_count, queue, copy->kernel->name));
  bind_views(copy, queue->side);
  if (!window.count && !queue->stream) window.float_mode = current_float_mode();
  atomic_store_explicit(&has_ever_deferred, true, memory_order_relaxed);
  window.queue = queue;
  window.launches[window.count++] = copy;
  for (int k = 0; k < use_count; k++) add_deferred_use(uses[k], queue);
  for (launch_view *view = copy->views; view < copy->views + copy->view_count; view++)
    view->array = view->data ? view->handle.allocation->deferred : NULL;
  if (queue->stream) copy->signature = signature_of(copy);
  return TEFF_OK;
}

static teff_status defer_or_run_copy(launch *work, teff_queue *queue, const use *uses, int use_count) {
  launch *copy = copy_launch(work);
  if (!copy) return run_on(queue, uses, use_count, work, NULL, work->kernel->name);
  const teff_status status = add_to_window(copy, queue, uses, use_count);
  if (status != TEFF_OK) free(copy);
  return status;
}

/* Running the window may drop the lock, after which the launch's allocations would have to be checked again.
 */
static teff_status offer_on_cpu(launch *work, teff_queue *queue, const use *uses, int use_count) {
  const break_reason reason = window.count ? reason_to_start_anew(queue, use_count) : NO_BREAK;
  if (reason) {
    report_break(work->kernel->name, reason);
    return run_on(queue, uses, use_count, work, NULL, work->kernel->name);
  }
  TRY(defer_or_run_copy(work, queue, uses, use_count));
  has_open_chain = true;
  if (window.count == FULL_WINDOW) run_deferred(BREAK_FULL);
  return TEFF_OK;
}

static teff_status offer_on_gpu(launch *work, teff_queue *queue, const use *uses, int use_count) {
  const bool waits = (expects_another(work->kernel) || forces_tiles) && has_timer();
  if (window.count) {
    const bool is_full = window.count == MAX_DEFERRED ||
                         (window.count >= FULL_WINDOW && launches_are_alike(work, window.launches[0]));
    const break_reason reason = is_full ? BREAK_FULL : reason_to_start_anew(queue, use_count);
    if (reason) run_deferred(reason);
  }
  TRY(window.count || waits ? defer_or_run_copy(work, queue, uses, use_count)
                            : run_on(queue, uses, use_count, work, NULL, work->kernel->name));
  if (!waits) run_deferred(NO_BREAK);
  if (window.count) arm_timer();
  has_open_chain = true;
  note_launch_end(work->kernel);
  return TEFF_OK;
}

teff_status defer_or_run(launch *work, teff_queue *queue, const use *uses, int use_count) {
  const bool is_worth_a_look =
      is_enabled && work->count > 0 && (queue->stream || window.count || forces_tiles || is_large(work));
  if (is_worth_a_look && !(observing && profiles_each_launch())) {
    const break_reason obstacle = find_obstacle(work, queue, uses, use_count);
    if (!obstacle) return (queue->stream ? offer_on_gpu : offer_on_cpu)(work, queue, uses, use_count);
    report_break(work->kernel->name, obstacle);
  }
  end_burst();
  return run_on(queue, uses, use_count, work, NULL, work->kernel->name);
}

/* A back end on the CPU calls the observer without the lock. */
#define WITH_LOCK(call)                                 \
  do {                                                  \
    if (!window.queue->stream) resume_call(false);      \
    if (observing) call;                                \
    if (!window.queue->stream) (void)pause_call(false); \
  } while (0)

static void begin_group(launch *const *launches, int count) {
  WITH_LOCK(observe_group(window.queue, launches, count));
}
static void end_group(void) { WITH_LOCK(observe_run_end(window.queue, false)); }
static void note_break(const launch *next, break_reason reason) {
  WITH_LOCK(observe_break(next->kernel->name, reason));
}

static void run_on_cpu(const deferred_launches *launches) {
  const bool was_closed = pause_call(false);
  fenv_t callers;
  const bool differs = !is_in_float_mode(&window.float_mode);
  if (differs) {
    fegetenv(&callers);
    enter_float_mode(&window.float_mode);
  }
  (void)window.queue->runs->run_together(NULL, launches);
  if (differs) fesetenv(&callers);
  resume_call(was_closed);
}

/* A kernel's fault stays in the driver, and the next wait reports it. Any other failure has lost launches
 * whose calls have long returned. */
static void run_on_gpu(const deferred_launches *launches) {
  disarm_timer();
  const teff_status status = window.queue->runs->run_together(window.queue->stream, launches);
  window.queue->issued++;
  if (status == TEFF_OK || status == TEFF_ERROR_KERNEL) return;
  set_failure(
      "a launch that had waited could not be started: %s; with TEFF_DEFER=0 its own call reports that",
      failure_message());
  unlock_core();
  report_fatal();
}

/* The window counts as empty from the start. Its arrays stay as they are, since no launch joins it meanwhile.
 */
__attribute__((noinline)) static void run_window(break_reason reason) {
  static const window_observer observer = {begin_group, end_group, note_break};
  deferred_launches launches = {window.launches, window.count, .forces_tiles = forces_tiles,
                                .observer = observing ? &observer : NULL};
  if (reason) report_break(window.launches[window.count - 1]->kernel->name, reason);
  window.count = 0;
  running++;
  is_window_running = true;
  begin_array_uses(&launches);
  (window.queue->stream ? run_on_gpu : run_on_cpu)(&launches);
  for (int k = 0; k < launches.count; k++) free(window.launches[k]);
  running--;
  is_window_running = false;
  end_array_uses();
  announce_change();
}

bool has_deferred(void) { return window.count > 0; }

void run_deferred(break_reason reason) {
  if (window.count) run_window(reason);
}

void submit_deferred(break_reason reason) {
  if (window.count && window.queue->stream) run_window(reason);
}

void finish_deferred(void) {
  while (is_window_running && !inside_kernel()) await_change();
  run_deferred(BREAK_OBSERVED);
}

void stop_deferring(void) {
  is_enabled = false;
  run_deferred(NO_BREAK);
  if (!runtime.forked) stop_timer();
}

void begin_running(void) {
  running++;
  run_deferred(BREAK_QUEUE);
}

void end_running(void) { running--; }

void forget_running(void) {
  running = inside_kernel();
  is_window_running = false;
}

/* The launches may run code of a library that is about to be unloaded. */
void teff_drop_code_(void) {
  if (!has_ever_deferred || interrupts_call()) return;
  lock_core();
  finish_deferred();
  unlock_core();
}
