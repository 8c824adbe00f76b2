/* The `debug` back end: a GPU's rules on one CPU thread, with every access checked. */
#include "backend/cpu/host_memory.h"
#include "backend/cpu/job.h"
#include "backend/cpu/pool.h"
#include "backend/debug/folds.h"
#include "backend/debug/isolation.h"
#include "backend/debug/iteration.h"
#include "backend/footprints.h"
#include <string.h>
#include <teff/atomic.h>
#include <time.h>

/* Odd, so that code which needs a power of two shows itself. */
enum { TEAM_SIZE = 3 };

enum { ALWAYS_REPEATED = 4 };

typedef struct {
  debug_run run;
  backup_list backups;
  sample_list samples;
  bool will_repeat;
  uint64_t tickets;
  char *scratch, *prefixes;
  const char *total;
} debug_launch;

static teff_status start(const backend_settings *settings) {
  (void)settings;
  cpu_configure(1, TEFF_BASELINE_);
  __atomic_store_n(&teff_debugging_, 1, __ATOMIC_RELAXED);
  return TEFF_OK;
}

static void stop(void) { __atomic_store_n(&teff_debugging_, 0, __ATOMIC_RELAXED); }

static teff_status move_bytes(backend_stream *stream, const transfer *move) {
  (void)stream;
  for (size_t row = 0; row < move->rows; row++)
    memcpy((char *)move->to + row * move->pitch, (const char *)move->from + row * move->pitch, move->bytes);
  return TEFF_OK;
}

static race_region bytes_of(const launch_view *view) {
  const footprint covered = shape_footprint(view->box);
  const teff_index size = view->role->size;
  return (race_region){view->data + covered.low * size, view->data + covered.high * size, view->role->size,
                       NULL};
}

static bool is_span(const launch_view *view) { return view->role->kind == TEFF_SPAN_ && view->data; }

/* Makes one region for all the spans on `written`'s allocation. */
static teff_status track_races(debug_run *run, const launch_view *written) {
  const launch *work = run->work;
  race_region *tracked = &run->regions.items[run->regions.count];
  *tracked = bytes_of(written);
  for (const launch_view *view = work->views; view < work->views + work->view_count; view++) {
    if (!is_span(view) || view->handle.allocation != written->handle.allocation) continue;
    tracked->low = teff_min(tracked->low, bytes_of(view).low);
    tracked->high = teff_max(tracked->high, bytes_of(view).high);
    find_watched(span_at(run->arguments, view->place)->check)->races = tracked;
  }
  tracked->history =
      calloc((size_t)(tracked->high - tracked->low) / tracked->element_size, sizeof *tracked->history);
  run->regions.count++;
  return tracked->history ? TEFF_OK : out_of_memory();
}

/* The body of a kernel cannot reach the view of an each_in role, nor an array that has a guarded copy. */
static bool needs_backup(const debug_launch *state, const launch_view *view) {
  if (!view->data || has_guarded_copy(&state->run.guards, view)) return false;
  return view->access == TEFF_READ ? view->role->kind != TEFF_EACH_
                                   : state->will_repeat || has_error_handler();
}

/* Repeating a launch in a child process costs more than the launch itself, so each kernel is repeated ever
 * more rarely. A host kernel may have side effects, and one that reaches the program's memory cannot be
 * undone, so those are never repeated. */
static bool is_due_for_repeat(const launch *work) {
  if (work->count == 0 || (work->kernel->traits & TEFF_ON_HOST_) || reach_of(work->kernel)) return false;
  const uint64_t earlier = __atomic_fetch_add(&work->kernel->memo->debug_launches, 1, __ATOMIC_RELAXED);
  return earlier < ALWAYS_REPEATED || (earlier & (earlier - 1)) == 0;
}

static teff_status prepare(debug_launch *state) {
  debug_run *run = &state->run;
  const launch *work = run->work;
  const teff_kernel_ *kernel = work->kernel;
  const launch_view *end = work->views + work->view_count;
  plan_traversal(&run->path, work, false);
  route_scatter(work, NULL, 0, run->arguments);
  const int team_size = work->range.team_size ? work->range.team_size : TEAM_SIZE,
            lanes = teff_max(work->range.lanes, 1);
  TRY(open_guards(&run->guards, work, kernel->traits & TEFF_TEAMS_ ? team_size * lanes : 1, run->arguments));
  if (kernel->traits & TEFF_TEAMS_) {
    state->scratch = aligned_alloc(TEFF_MAX_ALIGNMENT, round_up(work->scratch_bytes + 1, TEFF_MAX_ALIGNMENT));
    run->team = fiber_team_new(kernel, team_size, lanes);
    if (!state->scratch || !run->team) return out_of_memory();
    place_scratch(kernel, run->arguments, state->scratch);
  }
  for (const teff_role_ *role = kernel->roles; role->name; role++)
    if (role->kind == TEFF_SCRATCH_)
      TRY(watch_span(span_at(run->arguments, role->offset), role->rank, role->size, role->name, true,
                     &state->tickets));
  for (const launch_view *view = work->views; view < end; view++) {
    if (view->role->kind == TEFF_SPAN_ || view->role->kind == TEFF_TARGET_)
      TRY(watch_span(span_at(run->arguments, view->place), view->box.rank, view->role->size, view->label,
                     true, &state->tickets));
    if (view->role->kind == TEFF_SPAN_ && has_footprints(kernel))
      find_watched(span_at(run->arguments, view->place)->check)->view = view;
    if (needs_backup(state, view)) TRY(keep_backup(&state->backups, view));
  }
  if (!list_reserve(&run->regions, (size_t)work->view_count)) return out_of_memory();
  for (const launch_view *view = work->views; view < end; view++)
    if (is_span(view) && view->access != TEFF_READ &&
        !find_watched(span_at(run->arguments, view->place)->check)->races)
      TRY(track_races(run, view));
  return TEFF_OK;
}

static teff_status run_with_fresh_scratch(debug_launch *state, teff_index iteration, bool final,
                                          void *partial) {
  if (state->scratch) memset(state->scratch, POISON, state->run.work->scratch_bytes);
  return run_iteration(&state->run, iteration, final, partial);
}

/* Steps through the iterations by the golden ratio, so that neighbours run far apart and in both orders. Each
 * folds into a partial of its own: the one at its place in `partials` for a scan, or else a fresh one. */
static teff_status run_shuffled(debug_launch *state, bool final, char *partials, void *total) {
  const launch *work = state->run.work;
  const teff_kernel_ *kernel = work->kernel;
  char *fresh = STACK_BYTES(kernel->partial_size), *identity = STACK_BYTES(kernel->partial_size);
  const bool starts_fresh = kernel->join && !(partials && final);
  if (starts_fresh) kernel->join(memset(identity, 0, kernel->partial_size), NULL);
  teff_index step = (teff_index)((double)work->count * 0.618) + 1, iteration = work->count / 2;
  while (work->count > 0 && common_divisor(work->count, step) != 1) step++;
  for (teff_index done = 0; done < work->count; done++, iteration = (iteration + step) % work->count) {
    char *partial = partials ? partials + (size_t)iteration * kernel->partial_size : fresh;
    if (starts_fresh) memcpy(partial, identity, kernel->partial_size);
    TRY(run_with_fresh_scratch(state, iteration, final, partial));
    if (starts_fresh && state->will_repeat && !state->run.is_repeat)
      consider_sample(&state->samples, kernel, iteration, partial, identity);
    if (kernel->join && !partials) kernel->join(total, partial);
  }
  return TEFF_OK;
}

static teff_status run_passes(debug_launch *state, void *total) {
  const launch *work = state->run.work;
  const size_t size = work->kernel->partial_size;
  if (work->kernel->join) work->kernel->join(total, NULL);
  if (!work->kernel->join || !(work->kernel->traits & TEFF_SCANS_))
    return run_shuffled(state, true, NULL, total);

  if (!state->prefixes &&
      !(state->prefixes =
            aligned_alloc(TEFF_MAX_ALIGNMENT, round_up((size_t)work->count * size, TEFF_MAX_ALIGNMENT))))
    return out_of_memory();
  TRY(run_shuffled(state, false, state->prefixes, total));
  char *own = STACK_BYTES(size);
  for (char *prefix = state->prefixes; prefix < state->prefixes + (size_t)work->count * size;
       prefix += size) {
    memcpy(own, prefix, size);
    memcpy(prefix, total, size);
    work->kernel->join(total, own);
  }
  for (size_t k = 0; k < state->run.regions.count; k++) {
    const race_region *tracked = &state->run.regions.items[k];
    memset(tracked->history, 0,
           (size_t)(tracked->high - tracked->low) / tracked->element_size * sizeof *tracked->history);
  }
  return run_shuffled(state, true, state->prefixes, total);
}

static void undo_launch(debug_launch *state) {
  restore_backups(&state->backups);
  refresh_arrays(&state->run.guards, state->run.work, state->run.arguments);
  reset_result_arrays(state->run.work, state->run.arguments);
}

/* `clean` has room for a partial of each sample. */
static teff_status check_folds(debug_launch *state, char *clean) {
  const teff_kernel_ *kernel = state->run.work->kernel;
  const size_t size = kernel->partial_size;
  char *seed = STACK_BYTES(size), *seeded = STACK_BYTES(size);
  uint32_t suspects[MOST_SAMPLES] = {0};
  for (int number = -1; number < SEEDS; number++) {
    undo_launch(state);
    if (number < 0)
      kernel->join(seed, NULL);
    else
      make_seed(kernel, number, state->total, seed);
    for (int k = 0; k < state->samples.count; k++) {
      char *own = clean + (size_t)k * size, *partial = memcpy(number < 0 ? own : seeded, seed, size);
      /* A body may use a scan's running value as an index, which a seed then takes out of bounds. */
      if (run_with_fresh_scratch(state, state->samples.iterations[k], !(kernel->traits & TEFF_SCANS_),
                                 partial) != TEFF_OK)
        return TEFF_OK;
      const teff_role_ *wrong =
          number < 0 ? NULL : find_wrong_fold(kernel, number, seed, own, seeded, &suspects[k]);
      if (!wrong) continue;
      set_failure(
          "it assigns *%s, or folds into it with another operation than its role names. *%s holds the "
          "result of other iterations too; combine it with this one's term, as in *%s += x for sum",
          wrong->name, wrong->name, wrong->name);
      name_iteration(&state->run);
      return TEFF_ERROR_RACE;
    }
  }
  return TEFF_OK;
}

/* For the mistakes that one run cannot show: an index before the start of a guarded copy, and a wrong fold.
 */
static teff_status repeat_launch(void *context, char *room) {
  debug_launch *state = context;
  const teff_kernel_ *kernel = state->run.work->kernel;
  state->run.is_repeat = state->run.guards.guards_the_starts = true;
  forget_other_fault_handlers();
  undo_launch(state);
  TRY(run_passes(state, STACK_BYTES(kernel->partial_size)));
  return kernel->join ? check_folds(state, room) : TEFF_OK;
}

static teff_status run_and_check(debug_launch *state, char *total) {
  const launch *work = state->run.work;
  const time_t start = time(NULL);
  reset_result_arrays(work, state->run.arguments);
  TRY(run_passes(state, total));
  TRY(check_read_only(&state->backups, work));
  if (!state->will_repeat || !guards_anything(&state->run.guards)) return TEFF_OK;
  state->total = total;
  const unsigned ample_seconds = 10 * (unsigned)(time(NULL) - start + 1);
  return check_in_isolation(repeat_launch, state, (size_t)state->samples.count * work->kernel->partial_size,
                            ample_seconds);
}

static teff_status launch_checked(backend_stream *stream, launch *work) {
  (void)stream;
  const size_t size = arguments_size(work->kernel);
  debug_launch state = {.run = {.work = work, .arguments = memcpy(STACK_BYTES(size), work->arguments, size)},
                        .will_repeat = is_due_for_repeat(work)};
  char *total = STACK_BYTES(work->kernel->partial_size);
  teff_status status = prepare(&state);
  if (status == TEFF_OK) {
    set_inside_kernel(true);
    status = run_and_check(&state, total);
    set_inside_kernel(false);
  }
  if (status == TEFF_OK) {
    write_arrays_back(&state.run.guards);
    deliver_results(work, total);
  } else {
    restore_backups(&state.backups);
  }

  free_backups(&state.backups);
  close_guards(&state.run.guards);
  for (size_t k = 0; k < state.run.regions.count; k++) free(state.run.regions.items[k].history);
  unwatch_spans(state.tickets);
  fiber_team_free(state.run.team);
  void *const owned[] = {state.run.regions.items, state.run.touches.items, state.run.saved.items,
                         state.scratch, state.prefixes};
  for (size_t k = 0; k < sizeof owned / sizeof *owned; k++) free(owned[k]);
  return status;
}

static teff_status run_graph(backend_stream *stream, const graph_plan *plan) {
  for (const graph_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
    for (int k = 0; k < step->link_count; k++) {
      const teff_status status = launch_checked(stream, step->links[k]);
      TRY(step > plan->steps || k > 0 ? fail_partway(status) : status);
    }
  }
  return TEFF_OK;
}

const backend debug_backend = {
    .name = "debug",
    .separate_memory = true,
    .checks = true,
    .start = start,
    .stop = stop,
    .capacity = host_capacity,
    .allocate = host_allocate,
    .free = host_free,
    .zero = host_zero,
    .transfer = move_bytes,
    .launch = launch_checked,
    .run_graph = run_graph,
    .watch = watch_span,
    .unwatch = unwatch_spans,
};
