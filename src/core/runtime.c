/* Choosing a back end, starting it and shutting it down. */
#include "core/runtime.h"

#include "base/settings.h"
#include "core/bursts.h"
#include "core/coherence.h"
#include "core/deferral.h"
#include "core/process.h"
#include "core/reach.h"
#include "jit/compiler.h"
#include "tools/hooks.h"
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/span.h>

runtime_state runtime;

static atomic_bool has_gpu_code;

static const backend *const backends[] = {&serial_backend, &threads_backend, &openmp_backend, &cuda_backend,
                                          &debug_backend};

void teff_note_code_(const char *compiler, int has_gpu_support) {
  suggest_compiler(compiler);
  if (has_gpu_support) has_gpu_code = true;
}

static teff_status find_backend(const char *given, const backend **found) {
  const setting_word word = normal_word(given);
  char known[128] = "";
  *found = NULL;
  for (size_t k = 0; k < sizeof backends / sizeof(backend *); k++) {
    if (strcmp(word.text, backends[k]->name) == 0) *found = backends[k];
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", k ? ", " : "", backends[k]->name);
  }
  if (*found || !word.text[0]) return TEFF_OK;
  return fail(TEFF_ERROR_BACKEND, "\"%s\" is not a back end; set TEFF_BACKEND to one of %s, or unset it",
              given, known);
}

static teff_status read_settings(const teff_settings *given, backend_settings *settings) {
  *settings = (backend_settings){.threads = given->threads, .device = given->device ? *given->device : -1};
  if (given->threads < 0 || given->threads > MAX_THREADS || (given->device && *given->device < 0))
    return fail(TEFF_ERROR_ARGUMENT, "teff_start: threads must be from 0 to %d, and a device at least 0",
                MAX_THREADS);
  settings->pool = given->pool;
  if (given->pool && (!given->pool->run || given->pool->count < 1 || given->pool->count > MAX_THREADS))
    return fail(TEFF_ERROR_ARGUMENT,
                "teff_start: a thread pool needs a `run` function, and a count from 1 to %d", MAX_THREADS);
  if (!given->threads) TRY(read_number("TEFF_THREADS", 1, MAX_THREADS, &settings->threads));
  if (!given->device) TRY(read_number("TEFF_DEVICE_ID", 0, INT_MAX, &settings->device));
  TRY(read_switch("TEFF_LEAKS", &runtime.reports_leaks));
  TRY(read_deferral_settings());
  return read_node_rank(&settings->place);
}

/* A back end with streams leaves the host side to CPU threads. */
static teff_status start_backend(const backend *device, const backend_settings *settings) {
  const backend *host = device->open_stream ? &threads_backend : device;
  if (host != device) TRY(host->start(settings));
  TRY(device->start(settings));
  runtime.on[TEFF_HOST] = host;
  runtime.on[TEFF_DEVICE] = device;
  runtime.largest_view = teff_max(host->capacity(), device->capacity());
  const teff_status status = start_queues();
  if (status != TEFF_OK) {
    device->stop();
    runtime.on[TEFF_HOST] = runtime.on[TEFF_DEVICE] = NULL;
  }
  return status;
}

static teff_status start_default(const backend_settings *settings) {
  if (has_gpu_code) {
    const teff_status status = start_backend(&cuda_backend, settings);
    if (status == TEFF_OK || status == TEFF_ERROR_ARGUMENT) return status;
    if (gpu_was_found())
      fprintf(stderr, "teff: warning: running on the CPU, because %s\n", failure_message());
  }
  return start_backend(&threads_backend, settings);
}

static teff_status start(const teff_settings *given) {
  backend_settings settings;
  const backend *named;
  TRY(find_backend(normal_word(given->backend).text[0] ? given->backend : getenv("TEFF_BACKEND"), &named));
  TRY(read_settings(given, &settings));
  TRY(start_tools());
  runtime.asked_by_name = named != NULL;
  const teff_status status = named ? start_backend(named, &settings) : start_default(&settings);
  if (status != TEFF_OK)
    return named ? fail(status, "the %s back end cannot start: %s", named->name, failure_message()) : status;
  watch_exit_and_fork();
  return TEFF_OK;
}

teff_status enter(void) {
  lock_core();
  if (runtime.forked)
    return fail(
        TEFF_ERROR_BACKEND,
        "a child of fork cannot use its parent's GPU; fork before the first use of Teff, or call exec");
  return runtime.on[TEFF_DEVICE] ? TEFF_OK : start(&(teff_settings){0});
}

teff_status teff_start(const teff_settings *settings) {
  lock_core();
  if (runtime.on[TEFF_DEVICE])
    return leave(fail(TEFF_ERROR_CONFLICT,
                      "teff_start: the %s back end already runs; call teff_start before any other use, or "
                      "after teff_shutdown",
                      runtime.on[TEFF_DEVICE]->name));
  return leave(start(settings ? settings : &(teff_settings){0}));
}

static teff_status shut_down(void) {
  TRY(check_may_launch("teff_shutdown"));
  stop_timer();
  finish_deferred();
  if (runtime.graphs)
    return fail(TEFF_ERROR_CONFLICT, "teff_shutdown: %d graphs still exist; call teff_graph_free first",
                runtime.graphs);
  forget_reach_plans();
  TRY(end_mirrors(0, UINTPTR_MAX));
  TRY(bring_all_home());
  TRY(finish_all_queues());
  stop_tools();
  drain_pools();
  stop_queues();
  if (runtime.on[TEFF_HOST] != runtime.on[TEFF_DEVICE]) runtime.on[TEFF_HOST]->stop();
  runtime.on[TEFF_DEVICE]->stop();
  runtime.on[TEFF_HOST] = runtime.on[TEFF_DEVICE] = NULL;
  return TEFF_OK;
}

teff_status teff_shutdown(void) {
  if (interrupts_call()) return TEFF_OK;
  lock_core();
  return leave(runtime.on[TEFF_DEVICE] && !runtime.forked ? shut_down() : TEFF_OK);
}
