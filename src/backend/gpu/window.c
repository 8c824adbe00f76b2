#include "backend/gpu/window.h"

#include "backend/gpu/plans.h"
#include <string.h>

/* A graph starts later than a kernel does. It pays for several kernels that are too short to hide the host's
 * time for launching each. */
enum { FEWEST_REPLAYED = 5, SHORT_KERNEL = 4 * LAUNCH_CYCLES };

break_reason gpu_find_obstacle(const backend_stream *stream, const launch *work) {
  /* The user's own work on the stream must follow the launch. */
  if (stream->exposed || is_huge(work)) return BREAK_SCHEDULE;
  /* A driver that has run such code before will not refuse it. */
  return has_modest_code(work->kernel) && !skips_launch() ? NO_BREAK : BREAK_COLD;
}

typedef struct {
  backend_stream *stream;
  const deferred_launches *window;
  replay *sequence; /* NULL if kernels go to the stream one by one */
  bool allows_tiles;
} window_run;

static teff_status issue(const window_run *run, const gpu_call *call, int first, int count) {
  if (run->sequence) return add_to_replay(run->sequence, run->stream, call);
  const window_observer *observer = run->window->observer;
  if (observer) observer->begin(run->window->launches + first, count);
  const teff_status status = launch_deferred(run->stream, call);
  if (observer) observer->end();
  return status;
}

static void note_break(const window_run *run, int next, break_reason reason) {
  if (run->window->observer && next < run->window->count)
    run->window->observer->note_break(run->window->launches[next], reason);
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
    TRY(WITH_SECOND_TRY(run->stream, prepare_launch(run->window->launches[number], true, &run->stream->room,
                                                    run->stream, &call)));
    TRY(issue(run, &call, number, 1));
  }
  return TEFF_OK;
}

static bool should_tile(const deferred_launches *window, const planned_part *part) {
  return part->kernel && (window->forces_tiles || wants_tiles(contest_of(part->kernel)));
}

static teff_status run_part(const window_run *run, const planned_part *part, int first) {
  contest *race = part->kernel && !run->window->forces_tiles ? contest_of(part->kernel) : NULL;
  const bool tries_tiles = run->allows_tiles && should_tile(run->window, part);
  _Alignas(max_align_t) char block[MAX_CHAIN_BYTES];
  gpu_call call = {.block = block};
  const bool has_tiles =
      tries_tiles && prepare_tiled(part->kernel, run->window, first, part->dead, run->stream, &call);
  const break_reason reason = !part->kernel ? BREAK_NO_CODE : tries_tiles ? BREAK_NO_ROOM : BREAK_NO_GAIN;
  if (race) begin_trial(race, run->stream);
  const teff_status status =
      has_tiles ? issue(run, &call, first, part->count) : run_alone(run, first, part->count, reason);
  if (race) end_trial(race, run->stream, has_tiles);
  note_break(run, first + part->count, part->ending);
  return status;
}

static teff_status run_parts(const window_run *run, const window_plan *plan) {
  for (int k = 0, first = 0; k < plan->part_count; first += plan->parts[k++].count)
    TRY(run_part(run, &plan->parts[k], first));
  return TEFF_OK;
}

/* The kernels that the window comes to, or 0 while some of its tiles are on trial. */
static int count_calls(const window_plan *plan, const deferred_launches *window) {
  int calls = 0;
  bool is_settled = true;
  for (const planned_part *part = plan->parts; part < plan->parts + plan->part_count; part++) {
    if (part->kernel && !window->forces_tiles) is_settled &= is_decided(contest_of(part->kernel));
    calls += should_tile(window, part) ? 1 : part->count;
  }
  return is_settled ? calls : 0;
}

static replay *choose_replay(window_plan *plan, const window_run *run) {
  const deferred_launches *window = run->window;
  uint64_t addresses = run->allows_tiles;
  for (int k = 0; k < window->array_count; k++)
    addresses = add_to_hash(addresses, (uintptr_t)window->arrays[k].data);
  unsigned chosen = 0;
  while (chosen < REPLAYS && plan->addresses[chosen] != addresses) chosen++;
  if (chosen == REPLAYS) chosen = plan->next_replay++ % REPLAYS;
  plan->addresses[chosen] = addresses;
  return begin_replay(&plan->replays[chosen], window->count) ? &plan->replays[chosen] : NULL;
}

/* Tiles that beat separate launches may still lose to a graph of them. */
static teff_status run_as_graph(window_run run, window_plan *plan, bool has_choice) {
  const bool is_trial = has_choice && !is_decided(&plan->race);
  run.allows_tiles = !has_choice || wants_tiles(&plan->race);
  run.sequence = choose_replay(plan, &run);
  TRY(run_parts(&run, plan));
  if (!run.sequence) return TEFF_OK;
  finish_replay(run.sequence);
  if (is_trial) begin_trial(&plan->race, run.stream);
  const teff_status status = run_replay(run.sequence, run.stream);
  end_trial(&plan->race, run.stream, run.allows_tiles);
  return status;
}

teff_status gpu_run_together(backend_stream *stream, const deferred_launches *window) {
  const window_run run = {stream, window, NULL, true};
  window_plan *plan = window->count > 1 ? plan_for(window) : NULL;
  if (!plan || !plan->parts) return run_alone(&run, 0, window->count, BREAK_COLD);
  const int calls = count_calls(plan, window);
  const bool replays = window->forces_tiles
                           ? plan->runs > 1
                           : calls >= FEWEST_REPLAYED && plan->planned_cost < (double)calls * SHORT_KERNEL;
  return replays && !window->observer
             ? run_as_graph(run, plan, calls < window->count && !window->forces_tiles)
             : run_parts(&run, plan);
}
