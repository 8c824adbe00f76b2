#include "core/deferral.h"

#include "backend/float_mode.h"
#include "backend/footprints.h"
#include "tools/hooks.h"
#include <stdatomic.h>
#include <stdlib.h>
#include <teff/view.h>

enum { MOST_ALLOCATIONS = 2 * MAX_LAUNCH_VIEWS };

/* A launch that moves fewer bytes for each thread finds them in the threads' own caches, and is so short that
 * waiting would cost it more than 3%. It joins a window, but does not start one. */
enum { LEAST_BYTES = 1 << 20 };

typedef struct {
  const backend *runs;
  femode_t float_mode;
  int count, use_count;
  launch *launches[MAX_DEFERRED];
  use uses[MOST_ALLOCATIONS];
} launch_window;

static launch_window window;
static int running;
static bool is_enabled, forces_tiles, is_window_running;
static atomic_bool has_ever_deferred;

teff_status read_deferral_settings(void) {
  is_enabled = true;
  forces_tiles = false;
  TRY(read_switch("TEFF_DEFER", &is_enabled));
  return read_switch("TEFF_FORCE_TILES", &forces_tiles);
}

static bool is_large(const launch *work) {
  double bytes = 0;
  for (int k = 0; k < work->view_count; k++) bytes += (double)work->count * work->views[k].role->size;
  return bytes >= LEAST_BYTES && bytes >= (double)LEAST_BYTES * cpu_thread_count();
}

bool cannot_wait(const launch *work, const teff_queue *queue) {
  enum { FEWEST_ITERATIONS = 1024 };
  if (!window.count && work->count < FEWEST_ITERATIONS && !forces_tiles) return true;
  /* A profiler is promised each launch's own time. */
  return !is_enabled || observing || !queue->runs->can_defer || runtime.on[TEFF_DEVICE] != queue->runs ||
         work->kernel->join || !has_footprints(work->kernel) || work->count == 0 ||
         !(window.count || forces_tiles || is_large(work)) || !queue->runs->can_defer(work);
}

/* Whether only Teff's calls lead to the allocation's memory, and none is using it now. */
static bool is_out_of_reach(const allocation *record) {
  return !record->wrapped && !(record->flags & (TEFF_MANAGED | TEFF_PINNED)) && !record->opens &&
         !record->graphs && !record->readers && !record->written;
}

/* Whether the footprints are all about views, and count in the elements of those views' allocations. */
static bool is_described(const launch *work) {
  const teff_gpu_code_ *code = work->kernel->gpu;
  for (const teff_footprint_ *box = code->footprints; box < code->footprints + code->footprint_count; box++) {
    const launch_view *view = view_of_footprint(work, box);
    if (!view || (view->handle.allocation && view->handle.allocation->element.size != view->role->size))
      return false;
  }
  return true;
}

static bool can_join(const launch *work, const use *uses, int use_count) {
  /* A trap must come from the call that caused it. */
  if (running || fegetexcept() > 0 || !is_described(work)) return false;
  for (int k = 0; k < use_count; k++)
    if (!is_out_of_reach(uses[k].record)) return false;
  return !window.count ||
         (is_in_float_mode(&window.float_mode) && window.use_count + use_count <= MOST_ALLOCATIONS);
}

static void add_to_window(launch *copy, const teff_queue *queue, const use *uses, int use_count) {
  if (!window.count) window.float_mode = current_float_mode();
  atomic_store_explicit(&has_ever_deferred, true, memory_order_relaxed);
  window.runs = queue->runs;
  window.launches[window.count++] = copy;
  for (const use *one = uses; one < uses + use_count; one++) {
    if (one->access != TEFF_READ) mark_written(one->record, queue->side);
    one->record->is_deferred = true;
    window.use_count = (int)merge_use(window.uses, (size_t)window.use_count, *one);
  }
  for (launch_view *view = copy->views; view < copy->views + copy->view_count; view++)
    view->whole = view->data ? &view->handle.allocation->whole : NULL;
}

teff_status defer_launch(const launch *work, teff_queue *queue, const use *uses, int use_count,
                         bool *is_deferred) {
  launch *copy = can_join(work, uses, use_count) ? copy_launch(work) : NULL;
  *is_deferred = copy != NULL;
  if (!copy) return TEFF_OK;
  const teff_status status = prepare_uses(uses, use_count, queue, work->kernel->name);
  if (status != TEFF_OK) {
    free(copy);
    return status;
  }
  bind_views(copy, queue->side);
  add_to_window(copy, queue, uses, use_count);
  if (window.count == MAX_DEFERRED) run_deferred();
  return TEFF_OK;
}

static void run_in_own_mode(int count) {
  fenv_t callers;
  const bool differs = !is_in_float_mode(&window.float_mode);
  if (differs) {
    fegetenv(&callers);
    enter_float_mode(&window.float_mode);
  }
  window.runs->run_together(window.launches, count, forces_tiles);
  if (differs) fesetenv(&callers);
}

/* The window counts as empty from the start. Its arrays stay as they are, since no launch joins it meanwhile.
 */
__attribute__((noinline)) static void run_window(void) {
  const int count = window.count, use_count = window.use_count;
  window.count = window.use_count = 0;
  running++;
  is_window_running = true;
  for (int k = 0; k < use_count; k++) {
    window.uses[k].record->is_deferred = false;
    window.uses[k].record->launches++;
  }
  take_holds(window.uses, use_count);
  const bool was_closed = pause_call(false);
  run_in_own_mode(count);
  for (int k = 0; k < count; k++) free(window.launches[k]);
  resume_call(was_closed);
  for (int k = 0; k < use_count; k++) window.uses[k].record->launches--;
  running--;
  is_window_running = false;
  finish_uses(window.uses, use_count, NULL);
}

void run_deferred(void) {
  if (window.count) run_window();
}

void finish_deferred(void) {
  while (is_window_running && !inside_kernel()) await_change();
  run_deferred();
}

void begin_running(void) {
  running++;
  run_deferred();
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
