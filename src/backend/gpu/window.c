#include "backend/gpu/window.h"

#include "backend/gpu/plans.h"
#include <stdlib.h>
#include <string.h>

/* A graph starts later than a kernel does. It pays for several kernels that are too short to hide the host's
 * time for launching each. */
enum { FEWEST_REPLAYED = 5, SHORT_KERNEL = 4 * LAUNCH_CYCLES };

bool gpu_can_defer(const backend_stream *stream, const launch *work) {
  /* The user's own work on the stream must follow the launch. What a driver could refuse, it has by then taken. */
  return !stream->exposed && !is_huge(work) && has_modest_code(work->kernel);
}

typedef struct {
  backend_stream *stream;
  const deferred_launches *window;
  replay *sequence; /* NULL if kernels go to the stream one by one */
} window_run;

static teff_status issue(const window_run *run, const gpu_call *call, int first, int count) {
  if (run->sequence) return add_to_replay(run->sequence, run->stream, call);
  const window_observer *observer = run->window->observer;
  if (observer) observer->begin(run->window->launches + first, count);
  const teff_status status = launch_on(run->stream, call, run->window->launches[first]->kernel->name);
  if (observer) observer->end();
  return status;
}

static void note_break(const window_run *run, int next, break_reason reason) {
  if (run->window->observer && next < run->window->count) run->window->observer->note_break(run->window->launches[next], reason);
}

/* A span starts with its data, and an array role is nothing else. */
static void follow_moves(launch *work) {
  for (launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!view->array) continue;
    view->data = view->array->data + view->handle.offset * (teff_index)view->role->size;
    memcpy(work->arguments + view->place, (void *)&view->data, sizeof view->data);
  }
}

static teff_status run_alone(const window_run *run, int first, int count, break_reason reason) {
  for (int number = first; number < first + count; number++) {
    gpu_call call;
    if (number > first) note_break(run, number, reason);
    follow_moves(run->window->launches[number]);
    TRY(prepare_launch(run->window->launches[number], true, &run->stream->room, run->stream, &call));
    TRY(issue(run, &call, number, 1));
  }
  return TEFF_OK;
}

static tile_verdict verdict_of(const deferred_launches *window, const planned_part *part) {
  return !part->kernel ? TILES_LOSE : window->forces_tiles ? TILES_WIN : verdict_on(part->kernel);
}

static teff_status run_part(const window_run *run, const planned_part *part, int first) {
  const tile_verdict verdict = verdict_of(run->window, part);
  const bool wants_tiles = verdict == TILES_UNTRIED ? begin_trial(part->kernel, run->stream) : verdict == TILES_WIN;
  _Alignas(max_align_t) char block[MAX_CHAIN_BYTES];
  gpu_call call = {.block = block};
  const bool has_tiles = wants_tiles && prepare_tiled(part->kernel, run->window, first, part->dead, run->stream, &call);
  const break_reason reason = !part->kernel ? BREAK_NO_CODE : wants_tiles ? BREAK_NO_ROOM : BREAK_NO_GAIN;
  const teff_status status = has_tiles ? issue(run, &call, first, part->count) : run_alone(run, first, part->count, reason);
  if (verdict == TILES_UNTRIED) end_trial(part->kernel, run->stream, has_tiles);
  note_break(run, first + part->count, part->ending);
  return status;
}

static bool should_replay(const window_plan *plan, const deferred_launches *window) {
  int calls = 0;
  for (const planned_part *part = plan->parts; part < plan->parts + plan->part_count; part++) {
    const tile_verdict verdict = verdict_of(window, part);
    if (verdict == TILES_UNTRIED) return false;
    calls += verdict == TILES_WIN ? 1 : part->count;
  }
  if (window->observer || getenv("NOREPLAY")) return false; /* TUNING */
  return window->forces_tiles ? plan->runs > 1 : calls >= FEWEST_REPLAYED && plan->planned_cost < (double)calls * SHORT_KERNEL;
}

static replay *choose_replay(window_plan *plan, const deferred_launches *window) {
  uint64_t addresses = 0;
  for (int k = 0; k < window->array_count; k++) addresses = add_to_hash(addresses, (uintptr_t)window->arrays[k].data);
  unsigned chosen = 0;
  while (chosen < REPLAYS && plan->addresses[chosen] != addresses) chosen++;
  if (chosen == REPLAYS) chosen = plan->next_replay++ % REPLAYS;
  plan->addresses[chosen] = addresses;
  return begin_replay(&plan->replays[chosen], window->count) ? &plan->replays[chosen] : NULL;
}

teff_status gpu_run_together(backend_stream *stream, const deferred_launches *window) {
  window_run run = {stream, window, NULL};
  window_plan *plan = window->count > 1 ? plan_for(window) : NULL;
  if (!plan || !plan->parts) return run_alone(&run, 0, window->count, BREAK_COLD);
  if (should_replay(plan, window)) run.sequence = choose_replay(plan, window);
  for (int k = 0, first = 0; k < plan->part_count; first += plan->parts[k++].count) TRY(run_part(&run, &plan->parts[k], first));
  return run.sequence ? run_replay(run.sequence, stream) : TEFF_OK;
}
