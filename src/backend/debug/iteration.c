#include "backend/debug/iteration.h"

#include <stdio.h>
#include <string.h>
#include <teff/atomic.h>

int teff_debugging_;

static _Thread_local debug_run *running;

static numbers_text describe_iteration(const debug_run *run, teff_index iteration) {
  teff_tile_ tile;
  locate(&run->path, iteration, iteration + 1, &tile);
  return describe_numbers(tile.start_.at_, run->path.rank, ", ");
}

debug_run *running_launch(void) { return running; }

void name_iteration(const debug_run *run) {
  set_failure("kernel %s, iteration (%s): %s", run->work->kernel->name,
              describe_iteration(run, run->iteration).text, failure_message());
}

void report_violation(teff_status code) {
  debug_run *run = running;
  if (run) name_iteration(run);
  /* With no handler, abort here, where a debugger shows the line. */
  if (!run || (!run->is_repeat && !has_error_handler())) {
    report(code);
  } else if (run->violation == TEFF_OK) {
    run->violation = code;
    snprintf(run->message, sizeof run->message, "%s", failure_message());
  }
}

static element_history *history_of(const race_region *tracked, const char *element) {
  return &tracked->history[(size_t)(element - tracked->low) / tracked->element_size];
}

static touch *find_touch(const debug_run *run, const element_history *history) {
  touch *entry = history->touch < run->touches.count ? &run->touches.items[history->touch] : NULL;
  return entry && entry->history == history ? entry : NULL;
}

void note_touch(const watched *span, const char *element, const teff_index *indices) {
  debug_run *run = running;
  element_history *history = history_of(span->races, element);
  if (!run || run->is_repeat || find_touch(run, history)) return;
  if (!list_reserve(&run->touches, 1) || !list_reserve(&run->saved, span->element_size)) {
    report_violation(out_of_memory());
    return;
  }
  history->touch = run->touches.count++;
  touch *entry = &run->touches.items[history->touch];
  *entry = (touch){.history = history, .span = span, .element = element, .saved = run->saved.count};
  memcpy(entry->indices, indices, (size_t)span->axes.rank * sizeof *indices);
  memcpy(run->saved.items + run->saved.count, element, span->element_size);
  run->saved.count += span->element_size;
}

void teff_debug_atomic_(const void *element) {
  debug_run *run = running;
  if (!run) return;
  run->fenced |= element == NULL;
  for (size_t k = 0; k < run->regions.count; k++) {
    const race_region *tracked = &run->regions.items[k];
    if ((uintptr_t)element < (uintptr_t)tracked->low || (uintptr_t)element >= (uintptr_t)tracked->high)
      continue;
    touch *entry = find_touch(run, history_of(tracked, element));
    if (entry) entry->atomic = true;
  }
}

static void judge(debug_run *run, const touch *entry) {
  element_history *history = entry->history;
  const bool changed = !entry->atomic && memcmp(entry->element, run->saved.items + entry->saved,
                                                entry->span->element_size) != 0;
  const teff_index rival = history->changer ? history->changer : changed ? history->first_toucher : 0;
  if (rival) {
    set_failure(
        "data race on element (%s) of \"%s\": %s, and iteration (%s) %s; use an atomic or a scatter role, or "
        "write to another view",
        describe_numbers(entry->indices, entry->span->axes.rank, ", ").text, entry->span->label,
        changed ? "this iteration changes it" : "this iteration touches it",
        describe_iteration(run, rival - 1).text, history->changer ? "changes it" : "touches it");
    report_violation(TEFF_ERROR_RACE);
  }
  if (!history->first_toucher) history->first_toucher = run->iteration + 1;
  if (changed) history->changer = run->iteration + 1;
}

teff_status run_iteration(debug_run *run, teff_index iteration, bool final, void *partial) {
  teff_tile_ tile = {.layout_ = TEFF_CHECKED_, .final_ = final, .team_ = {0, 1, 0, 1, NULL}};
  locate(&run->path, iteration, iteration + 1, &tile);
  run->iteration = iteration;
  run->point = tile.start_;
  run->fenced = false;
  run->touches.count = run->saved.count = 0;
  running = run;
  if (run->team)
    fiber_team_run(run->team, run->arguments, &tile, partial);
  else
    run->work->kernel->run(run->arguments, &tile, partial);
  for (size_t k = 0; k < run->touches.count && !run->fenced; k++) judge(run, &run->touches.items[k]);
  running = NULL;
  return run->violation == TEFF_OK ? TEFF_OK : fail(run->violation, "%s", run->message);
}
