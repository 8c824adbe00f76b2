/* A kernel that fails ends the program and is named, wherever it ran and even if nothing follows it. Each
 * case is a process of its own. Only a GPU survives a bad address for long enough to name its kernel. */
#undef NDEBUG
#include "common.h"
#include "intercept.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 100, LARGE = 3000000 };

typedef enum { NOTHING, ASSERTION, BAD_ADDRESS } fault;

static inline void commit(fault kind, bool is_last, int *cells) {
  assert(!(kind == ASSERTION && is_last));
  if (kind == BAD_ADDRESS && is_last) cells[(teff_index)1 << 44] = 1;
}

/* The kind is in a view, so that a graph can first run well. */
#define DOOM value(teff_index, last), in_array(int, kind), inout_array(int, cells)
TEFF_KERNEL(doomed, (i), DOOM, each_inout(int, x)) { commit((fault)kind[0], i == last, cells), ++*x; }
TEFF_KERNEL(doomed_sum, (i), DOOM, reduce(sum, int, sum)) {
  commit((fault)kind[0], i == last, cells), ++*sum;
}
TEFF_KERNEL(innocent, (i), each_inout(int, x)) { ++*x; }

static ints kinds, cells, numbers, others;
static teff_index count = SMALL;

static void launch_doomed(fault kind) {
  doomed(teff_range(0, count), count - 1, teff_slice(kinds, 0, kind, kind + 1), cells, numbers);
}
static void launch_innocent(ints view) { innocent(teff_range(0, count), view); }

static void last_launch(fault kind) { launch_doomed(kind); }

static void between_others(fault kind) {
  stall(2000);
  launch_innocent(numbers);
  launch_doomed(kind);
  launch_innocent(numbers);
  teff_get(numbers, 0);
}

/* The end of a kernel that was waited for last time is signalled in host memory. */
static void awaited(fault kind) {
  for (int round = 0; round < 3; round++) {
    launch_doomed(round < 2 ? NOTHING : kind);
    teff_wait();
  }
}

static void behind_a_transfer(fault kind) {
  launch_doomed(NOTHING);
  teff_wait();
  teff_open_overwrite(numbers, TEFF_HOST).data[0] = 0;
  teff_close(numbers);
  launch_doomed(kind);
}

/* The result can reach the host before the driver knows of the fault. */
static void reduction(fault kind) {
  int sum;
  doomed_sum(teff_range(0, count), count - 1, teff_slice(kinds, 0, kind, kind + 1), cells, &sum);
}

static void after_a_reduction(fault kind) {
  reduction(kind);
  launch_innocent(numbers);
}

static void on_another_queue(fault kind) {
  teff_use(teff_queue_new(TEFF_DEVICE));
  launch_doomed(kind);
  teff_use(NULL);
}

static void launch_and_leave(int thread, void *kind) {
  (void)thread;
  on_another_queue(*(fault *)kind);
}

static void on_another_thread(fault kind) { on_threads(1, launch_and_leave, &kind); }

static void fused(fault kind) {
  teff_graph_begin();
  launch_innocent(numbers);
  launch_doomed(kind);
  launch_innocent(numbers);
  teff_graph_run(teff_graph_end());
}

/* The ranges differ, so nothing is fused, and the second branch may start last. */
static teff_graph *record_branches(fault kind) {
  teff_graph_begin();
  launch_doomed(kind);
  innocent(teff_range(0, 1), others);
  innocent(teff_range(0, 2), others);
  return teff_graph_end();
}

static void in_a_branch(fault kind) { teff_graph_run(record_branches(kind)); }

static void replayed_on_another_queue(fault kind) {
  teff_graph *graph = record_branches(kind);
  teff_use(teff_queue_new(TEFF_DEVICE));
  teff_graph_run(graph);
}

static void ignore(const teff_error *error, void *context) {
  (void)error;
  (void)context;
}

static void with_a_handler(fault kind) {
  teff_on_error(ignore, NULL);
  launch_doomed(kind);
  teff_shutdown();
  puts("survived");
}

static void lost_wait(fault kind) {
  (void)kind;
  teff_on_error(ignore, NULL);
  launch_doomed(NOTHING);
  launch_doomed(NOTHING);
  fail_calls_named("cuStreamSynchronize");
}

#define SCENARIO(name) {#name, name}
static const struct {
  const char *name;
  void (*run)(fault kind);
} scenarios[] = {SCENARIO(last_launch),
                 SCENARIO(between_others),
                 SCENARIO(awaited),
                 SCENARIO(behind_a_transfer),
                 SCENARIO(reduction),
                 SCENARIO(on_another_queue),
                 SCENARIO(on_another_thread),
                 SCENARIO(fused),
                 SCENARIO(after_a_reduction),
                 SCENARIO(in_a_branch),
                 SCENARIO(replayed_on_another_queue),
                 SCENARIO(with_a_handler),
                 SCENARIO(lost_wait)};

/* `scenario` is a digit for the fault, a letter for the size, and a name. */
void run_child(const char *scenario) {
  if (scenario[1] == 'L') count = LARGE;
  kinds = teff_new(int, "kinds", 3);
  cells = teff_new(int, "cells", 1);
  numbers = teff_new(int, "numbers", count);
  others = teff_new(int, "others", count);
  count_up(kinds);
  teff_fill(cells, 0);
  launch_innocent(numbers);
  launch_innocent(others);
  teff_wait();
  for (size_t k = 0; k < sizeof scenarios / sizeof *scenarios; k++)
    if (strcmp(scenario + 2, scenarios[k].name) == 0) scenarios[k].run((fault)(scenario[0] - '0'));
}

static void check_child(const char *name, fault kind, char size, const char *blamed) {
  char scenario[64], output[4096];
  snprintf(scenario, sizeof scenario, "%d%c%s", kind, size, name);
  const int status = run_in_child(scenario, NULL, output, sizeof output);
  /* A failed assertion prints its own line, which must not stand in for Teff's. */
  const char *report = strstr(output, backend_is("cuda") ? "teff: " : "Assertion");
  if (status != 0 && report && !strstr(output, "survived") && (!backend_is("cuda") || strstr(report, blamed)))
    return;
  fail_msg("%s ended with status %d, and should have named %s in:\n%s", scenario, status, blamed, output);
}

#define CASE(name, size, blamed)                                             \
  DEFINE_TEST(name##_##size) {                                               \
    if (*#size == 'L' && !can_be_large()) skip();                            \
    check_child(#name, ASSERTION, *#size, blamed);                           \
    if (backend_is("cuda")) check_child(#name, BAD_ADDRESS, *#size, blamed); \
  }
CASE(last_launch, S, "kernel doomed failed")
CASE(last_launch, L, "kernel doomed failed")
CASE(between_others, S, "kernel doomed failed")
CASE(awaited, S, "kernel doomed")
CASE(awaited, L, "kernel doomed")
CASE(behind_a_transfer, S, "kernel doomed failed")
CASE(reduction, S, "kernel doomed_sum")
CASE(reduction, L, "kernel doomed_sum")
CASE(after_a_reduction, S, "doomed_sum")
CASE(on_another_queue, S, "kernel doomed failed")
CASE(on_another_thread, S, "kernel doomed failed")
CASE(fused, S, teff_compiler().problem ? "kernel doomed failed" : "kernel innocent+doomed+innocent failed")
CASE(in_a_branch, S, "doomed")
CASE(replayed_on_another_queue, S, "doomed")
CASE(with_a_handler, S, "kernel doomed failed")

DEFINE_TEST(a_wait_that_the_driver_fails_is_fatal_too) {
  if (!backend_is("cuda")) skip();
  check_child("lost_wait", NOTHING, 'S', "kernel doomed failed");
}

RUN_TESTS(TEST(last_launch_S), TEST(last_launch_L), TEST(between_others_S), TEST(awaited_S), TEST(awaited_L),
          TEST(behind_a_transfer_S), TEST(reduction_S), TEST(reduction_L), TEST(on_another_queue_S),
          TEST(on_another_thread_S), TEST(fused_S), TEST(after_a_reduction_S), TEST(in_a_branch_S),
          TEST(replayed_on_another_queue_S), TEST(with_a_handler_S),
          TEST(a_wait_that_the_driver_fails_is_fatal_too))
