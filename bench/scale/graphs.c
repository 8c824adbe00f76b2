#include "workloads.h"

#include <stdlib.h>
#include <string.h>
#include <teff.h>

enum { LENGTH = 8, RUNS = 3 };

typedef teff_view(long, 1) longs;

TEFF_KERNEL(increment, (i), each_inout(long, x)) { ++*x; }
TEFF_KERNEL(add_first, (i), in(long, 1, from), inout(long, 1, to)) { teff_at(to, i) += teff_at(from, 0); }
TEFF_KERNEL(add_up, (i), each_in(long, x), reduce_into(sum, long, total)) { *total += x; }

/* `hub` starts as ones and the `own` views as zeroes. */
typedef struct {
  long size;
  longs hub, *own;
} data;

typedef struct {
  void (*record)(const data *views);
  bool (*is_right)(const data *views);
  long edges; /* that DOT must show */
} pattern;

static long occurrences(const char *text, char mark) {
  long count = 0;
  for (; text && *text; text++) count += *text == mark;
  return count;
}

static bool run_graph(long size, pattern shape, void (*finished)(const char *phase)) {
  data views = {.size = size, .own = calloc((size_t)size, sizeof(longs))};
  if (!views.own) return false;
  teff_fill(views.hub = teff_new(long, "hub", LENGTH), 1);
  for (long k = 0; k < size; k++) teff_fill(views.own[k] = teff_new(long, "own", LENGTH), 0);
  teff_wait();
  finished(NULL);
  teff_graph_begin();
  shape.record(&views);
  bool right = teff_graph_last_node() == size - 1;
  finished("record");
  teff_graph *graph = teff_graph_end();
  finished("plan");
  for (int run = 0; run < RUNS; run++) teff_graph_run(graph);
  teff_wait();
  finished("run 3 times");
  char *dot = teff_graph_dot(graph);
  finished("print");
  teff_graph_free(graph);
  finished("free");
  right = right && occurrences(dot, '>') == shape.edges && shape.is_right(&views);
  free(dot);
  for (long k = 0; k < size; k++) teff_release(&views.own[k]);
  teff_release(&views.hub);
  free(views.own);
  return right;
}

static bool all_hold(const data *views, long count, long index, long wanted) {
  bool right = true;
  for (long k = 0; k < count; k++) right &= teff_get(views->own[k], index) == wanted;
  return right;
}

static void record_fused(const data *views) {
  for (long k = 0; k < views->size; k++) increment(teff_over(views->hub), views->hub);
}
static bool check_fused(const data *views) {
  return teff_get(views->hub, LENGTH - 1) == 1 + RUNS * views->size;
}

/* Each node adds its predecessor's first element, so the run's number reaches the end only in order. */
static void record_chain(const data *views) {
  for (long k = 0; k < views->size; k++)
    add_first(teff_over(views->hub), k ? views->own[k - 1] : views->hub, views->own[k]);
}
static bool check_chain(const data *views) {
  bool right = true;
  for (long k = 0; k < views->size; k++) right &= teff_get(views->own[k], 1) == (k + 2) * (k + 3) / 2;
  return right;
}

static void record_fan(const data *views) {
  const teff_range all = teff_over(views->hub);
  increment(all, views->hub);
  for (long k = 0; k < views->size - 2; k++) add_first(all, views->hub, views->own[k]);
  increment(all, views->hub);
}
static bool check_fan(const data *views) { return all_hold(views, views->size - 2, 1, 2 + 4 + 6); }

static void record_independent(const data *views) {
  for (long k = 0; k < views->size; k++)
    add_up(teff_over(views->hub), views->hub, teff_pick(views->own[k], 0, 1));
}
static bool check_independent(const data *views) { return all_hold(views, views->size, 1, LENGTH); }

static bool fused(long size, void (*finished)(const char *phase)) {
  return run_graph(size, (pattern){record_fused, check_fused, size - 1}, finished);
}
static bool chain(long size, void (*finished)(const char *phase)) {
  return run_graph(size, (pattern){record_chain, check_chain, size - 1}, finished);
}
static bool fan(long size, void (*finished)(const char *phase)) {
  return run_graph(size, (pattern){record_fan, check_fan, 2 * (size - 2)}, finished);
}
static bool independent(long size, void (*finished)(const char *phase)) {
  return run_graph(size, (pattern){record_independent, check_independent, 0}, finished);
}

const workload graph_workloads[] = {{"fused", 10000, fused},
                                    {"chain", 10000, chain},
                                    {"fan", 10000, fan},
                                    {"independent", 10000, independent},
                                    {0}};
