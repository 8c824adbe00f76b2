#include "core/runtime.h"

#include "base/lock.h"
#include "base/settings.h"
#include "core/coherence.h"
#include "tools/hooks.h"
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff/detail/abi/layers.h>
#include <teff/span.h>
#include <unistd.h>

enum { EXIT_SECONDS = 3 };

runtime_state runtime;

static light_lock core_lock;
static atomic_uint changes;
static int sleepers;
static atomic_bool has_gpu_code;
static bool reports_leaks;
static bool exit_has_begun; /* on a GPU */
static _Thread_local bool is_exiting_thread;

/* Set while this thread is inside a call that has dropped the lock, and that runs none of the program's code
 * which may call Teff. Another call on the thread can then come only from a signal handler. */
static _Thread_local bool call_is_closed;

static const backend *const backends[] = {&serial_backend, &threads_backend, &openmp_backend, &cuda_backend,
                                          &debug_backend};

void teff_note_gpu_code_(void) { has_gpu_code = true; }

/* The driver shuts down next, and reporting a call that it refused would abort the process before it ends
 * with its own status. The pause has an end, since a later exit handler may be joining this thread. */
__attribute__((cold, noinline)) static void let_exit_finish(void) {
  if (is_exiting_thread) return;
  drop_lock(&core_lock);
  for (unsigned left = EXIT_SECONDS; left > 0;) left = sleep(left);
  take_lock(&core_lock);
  exit_has_begun = false;
}

__attribute__((cold, noinline)) static void refuse_interruption(void) {
  set_failure(
      "a signal handler called Teff while it had interrupted another call; let the handler set a flag, "
      "and act on that between calls");
  report_fatal();
}

void lock_core(void) {
  if (!take_lock(&core_lock)) refuse_interruption();
  if (exit_has_begun) let_exit_finish();
}

void unlock_core(void) { drop_lock(&core_lock); }

bool pause_call(bool admits_calls) {
  const bool was_closed = call_is_closed;
  call_is_closed = !admits_calls;
  atomic_signal_fence(memory_order_seq_cst);
  unlock_core();
  return was_closed;
}

void resume_call(bool was_closed) {
  lock_core();
  atomic_signal_fence(memory_order_seq_cst);
  call_is_closed = was_closed;
}

bool core_is_locked_here(void) { return is_held_here(&core_lock); }
bool interrupts_call(void) { return call_is_closed || core_is_locked_here(); }

void await_change(void) {
  if (call_is_closed) refuse_interruption();
  sleepers++;
  const unsigned seen = changes;
  const bool was_closed = pause_call(false);
  sleep_on(&changes, seen, false);
  resume_call(was_closed);
  sleepers--;
}

void announce_change(void) {
  if (!sleepers) return;
  changes++;
  wake_sleepers(&changes, INT_MAX);
}

teff_status check_side(teff_side side, const char *who) {
  if (side == TEFF_HOST || side == TEFF_DEVICE) return TEFF_OK;
  return fail(TEFF_ERROR_ARGUMENT, "%s: %d is not a side; pass TEFF_HOST or TEFF_DEVICE", who, (int)side);
}

teff_status check_not_recording(const char *who) {
  if (!is_recording()) return TEFF_OK;
  return fail(TEFF_ERROR_CONFLICT,
              "%s is not allowed while a graph is being recorded; call it before teff_graph_begin, or in a "
              "teff_host_call",
              who);
}

teff_status check_may_launch(const char *who) {
  if (!inside_kernel()) return TEFF_OK;
  return fail(TEFF_ERROR_CONFLICT,
              "%s was called inside a kernel, which may not launch or wait; call it from outside", who);
}

teff_status teff_check_may_wait_(const char *who) {
  TRY(report(check_may_launch(who)));
  if (!is_recording()) return TEFF_OK;
  return teff_raise(TEFF_ERROR_CONFLICT,
                    "%s is not allowed while a graph is being recorded; call it between the runs of graphs",
                    who);
}

teff_status teff_read_switch_(const char *variable, int *value) {
  bool on = *value;
  TRY(report(read_switch(variable, &on)));
  *value = on;
  return TEFF_OK;
}

/* A fault in the last launch must not pass for success. */
static void at_exit(void) {
  if (interrupts_call()) return;
  lock_core();
  is_exiting_thread = true;
  exit_has_begun = runtime.on[TEFF_DEVICE] && runtime.on[TEFF_DEVICE]->open_stream;
  const teff_status status = runtime.on[TEFF_DEVICE] && !runtime.forked ? finish_all_queues() : TEFF_OK;
  unlock_core();
  if (status == TEFF_ERROR_KERNEL) {
    fflush(NULL);
    report_fatal();
  }
  if (reports_leaks) teff_report_leaks();
}

/* A child of fork has only the thread that forked, so what the others held must not be waited for. */
static void forget_other_threads(void) {
  bool any = false;
  for (teff_queue *queue = first_queue(); queue; queue = queue->next) {
    any |= queue->waiters > 0;
    queue->waiters = 0;
  }
  for (allocation *record = first_allocation(); any && record; record = next_allocation(record)) {
    if (!record->launches && !record->readers && !record->written) continue;
    record->launches = record->readers = 0;
    record->torn = record->written;
  }
}

static void after_fork_in_child(void) {
  if (!inside_kernel()) forget_other_threads();
  runtime.forked = runtime.on[TEFF_DEVICE] && runtime.on[TEFF_DEVICE]->open_stream;
  core_lock = (light_lock){0};
  sleepers = 0;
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
  TRY(read_switch("TEFF_LEAKS", &reports_leaks));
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
  static bool hooked, hooked_after_driver;
  backend_settings settings;
  const backend *named;
  TRY(find_backend(normal_word(given->backend).text[0] ? given->backend : getenv("TEFF_BACKEND"), &named));
  TRY(read_settings(given, &settings));
  TRY(start_tools());
  runtime.asked_by_name = named != NULL;
  const teff_status status = named ? start_backend(named, &settings) : start_default(&settings);
  if (status != TEFF_OK)
    return named ? fail(status, "the %s back end cannot start: %s", named->name, failure_message()) : status;

  /* Exit handlers run in reverse, so ours must be registered after the driver's. */
  const bool has_driver = runtime.on[TEFF_DEVICE]->open_stream != NULL;
  if (!hooked) pthread_atfork(lock_core, unlock_core, after_fork_in_child);
  if (!hooked || (has_driver && !hooked_after_driver)) atexit(at_exit);
  hooked = true;
  hooked_after_driver |= has_driver;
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
  if (runtime.graphs)
    return fail(TEFF_ERROR_CONFLICT, "teff_shutdown: %d graphs still exist; call teff_graph_free first",
                runtime.graphs);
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

static const backend *device_backend(void) {
  const teff_status status = enter();
  const backend *running = runtime.on[TEFF_DEVICE];
  return leave(status) == TEFF_OK ? running : NULL;
}

const char *teff_backend_name(void) {
  const backend *running = device_backend();
  return running ? running->name : "";
}

int teff_has_device_memory(void) {
  const backend *running = device_backend();
  return running && running->separate_memory;
}

teff_device_info device_in_use(void) {
  const backend *running = runtime.on[TEFF_DEVICE];
  return running && running->device ? *running->device : (teff_device_info){.id = -1};
}

teff_device_info teff_device(void) {
  const teff_status status = enter();
  const teff_device_info info = device_in_use();
  leave(status);
  return info;
}

int teff_thread_count(void) { return device_backend() ? cpu_thread_count() : 0; }
