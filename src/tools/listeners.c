/* Turns the profilers on and off, and passes events to them. */
#include "base/settings.h"
#include "core/deferral.h"
#include "tools/hooks.h"
#include "tools/listener.h"
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* The trace opens last, so that a bad setting of another leaves its file alone. */
static const listener *const known[] = {&kokkos_listener, &nvtx_listener, &summary_listener, &trace_listener};
enum { KNOWN = sizeof known / sizeof(listener *) };

static const listener *active[KNOWN];
static int active_count;
static atomic_bool off;
static size_t held[2];
bool observing;

#define TELL_ALL(call, ...)              \
  for (int k = 0; k < active_count; k++) \
    if (active[k]->call) active[k]->call(__VA_ARGS__)
#define SIGNAL_ALL(call)                 \
  for (int k = 0; k < active_count; k++) \
    if (active[k]->call) active[k]->call()

int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int world_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
  int rank = -1;
  /* A value that is no rank is not Teff's to refuse. */
  for (size_t k = 0; k < sizeof variables / sizeof *variables && rank < 0; k++)
    (void)read_number(variables[k], 0, INT_MAX, &rank);
  return rank;
}

/* Also for a child of fork, whose events would land in its parent's report and files. */
static void turn_off(void) {
  active_count = 0;
  observing = false;
  off = true;
}

static void close_at_exit(void) {
  if (core_is_locked_here()) return;
  lock_core();
  stop_deferring();
  end_open_regions();
  stop_tools();
  SIGNAL_ALL(close);
  turn_off();
  unlock_core();
}

static teff_status open_listeners(void) {
  int count = 0;
  for (int k = 0; k < KNOWN; k++) {
    bool wanted = false;
    TRY(known[k]->open(&wanted));
    if (wanted) active[count++] = known[k];
  }
  active_count = count;
  observing = count > 0;
  off = !observing;
  return TEFF_OK;
}

teff_status start_tools(void) {
  const bool first = !off && !observing;
  if (first) TRY(open_listeners());
  SIGNAL_ALL(start);
  if (!first || !observing) return TEFF_OK;
  /* Registered after a tool has loaded and started, this runs before the tool's own destructors. */
  atexit(close_at_exit);
  pthread_atfork(NULL, NULL, turn_off);
  return TEFF_OK;
}

void stop_tools(void) { SIGNAL_ALL(stop); }

bool tools_are_off(void) { return atomic_load_explicit(&off, memory_order_relaxed); }

void observe_fetch(const char *function, size_t bytes) { TELL_ALL(fetch, function, bytes); }

bool listeners_need_waits(void) {
  for (int k = 0; k < active_count; k++)
    if (active[k]->needs_waits && active[k]->needs_waits()) return true;
  return false;
}

bool profiles_each_launch(void) {
  for (int k = 0; k < active_count; k++)
    if (active[k]->needs_each_launch) return true;
  return false;
}

void observe_break(const char *kernel, break_reason reason) { TELL_ALL(chain_break, kernel, reason); }

void begin_event(event *one) {
  TELL_ALL(begin, one);
  one->began = nanoseconds();
}

void end_event(event *one) {
  one->ended = nanoseconds();
  TELL_ALL(end, one);
}

void tell_memory(observed_block *memory, bool taken) {
  size_t *total = &held[side_holding(memory->kind)];
  *total = taken ? *total + memory->bytes : *total - memory->bytes;
  TELL_ALL(memory, memory, taken, *total);
}
