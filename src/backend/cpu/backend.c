/* The `threads` back end. `serial` is the same with one thread, and `openmp` with the program's threads. */
#include "backend/cpu/borrowed_pool.h"
#include "backend/cpu/host_memory.h"
#include "backend/cpu/job.h"
#include "backend/cpu/pool.h"
#include "backend/cpu/schedules.h"
#include "backend/cpu/topology.h"
#include "base/pages.h"
#include "base/settings.h"
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

/* TEFF_VECTORS can only narrow the choice. */
static teff_status configure(int threads) {
  enum { PLAIN = TEFF_AVX512_ + 1, MOST_LANES = 32 };
  static const char *const names[] = {
      [TEFF_BASELINE_] = "baseline", [TEFF_AVX2_] = "avx2", [TEFF_AVX512_] = "avx512", [PLAIN] = "plain"};
  const char *given = getenv("TEFF_VECTORS");
  const setting_word word = normal_word(given);
  int widest = PLAIN, lanes = 0;
  while (word.text[0] && widest >= 0 && strcmp(word.text, names[widest]) != 0) widest--;
  if (widest < 0)
    return fail(TEFF_ERROR_ARGUMENT, "TEFF_VECTORS is \"%s\"; use plain, baseline, avx2 or avx512", given);
  TRY(read_number("TEFF_FORCE_LANES", 1, MOST_LANES, &lanes));
  if (lanes & (lanes - 1))
    return fail(TEFF_ERROR_ARGUMENT, "TEFF_FORCE_LANES is %d; use a power of two", lanes);
  /* A debugger knows only the host compiler's code. */
  configure_code(word.text[0] ? widest == PLAIN : is_being_debugged(), lanes);
  cpu_configure(threads, (uint8_t)teff_min(widest, (int)best_instructions()));
  return TEFF_OK;
}

static teff_status start_threads(const backend_settings *settings) {
  TRY(configure(settings->threads));
  /* One thread gains nothing from more cores, so its binding is left as it is. */
  share_cores(settings->threads == 1 ? (node_rank){0, 0} : settings->place, settings->threads);
  if (!settings->pool) return TEFF_OK;
  borrowed.threads = *settings->pool;
  if (settings->threads) borrowed.threads.count = teff_min(settings->threads, settings->pool->count);
  return TEFF_OK;
}

static teff_status start_openmp(const backend_settings *settings) {
  TRY(configure(settings->threads));
  return borrow_openmp(settings->threads);
}

static teff_status start_serial(const backend_settings *settings) {
  (void)settings;
  return configure(1);
}

static teff_status launch_one(backend_stream *stream, launch *work) {
  (void)stream;
  return cpu_run(&work, 1);
}

static teff_status run_graph(backend_stream *stream, const graph_plan *plan) {
  (void)stream;
  for (int k = 0; k < plan->step_count; k++) {
    const teff_status status = cpu_run(plan->steps[k].links, plan->steps[k].link_count);
    TRY(k > 0 ? fail_partway(status) : status);
  }
  return TEFF_OK;
}

#define CPU_SLOTS                                                                                  \
  .stop = pool_stop, .capacity = host_capacity, .allocate = host_allocate, .free = host_free,      \
  .zero = host_zero, .launch = launch_one, .run_graph = run_graph, .find_obstacle = find_obstacle, \
  .run_together = run_together

const backend threads_backend = {.name = "threads", .start = start_threads, CPU_SLOTS};
const backend openmp_backend = {.name = "openmp", .start = start_openmp, CPU_SLOTS};
const backend serial_backend = {.name = "serial", .start = start_serial, CPU_SLOTS};
