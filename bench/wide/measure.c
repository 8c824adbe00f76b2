#include "measure.h"

#include "harness.h"
#include "processors.h"
#include <math.h>
#include <string.h>
#include <teff.h>

static char *x, *y, *out, *expected;

static enum { ONCE, TIMED } manner;
static bool in_graph, launched;

static void run_graph(teff_graph *graph) {
  do {
    teff_graph_run(graph);
    teff_wait();
  } while (manner == TIMED && bench_repeat());
  teff_graph_free(graph);
}

bool again(void) {
  if (in_graph && !launched) teff_graph_begin();
  if (in_graph && launched) run_graph(teff_graph_end());
  if (!in_graph) teff_wait();
  return launched = !launched || (!in_graph && manner == TIMED && bench_repeat());
}

static problem problem_of(const wide_case *one, int64_t size) {
  const int widest = teff_max(teff_max(one->x.per_point, one->y.per_point), one->out.per_point);
  const int64_t side = teff_max((int64_t)pow((double)size / widest, 1.0 / one->rank) - 1, 2) | 1;
  int64_t count = 1;
  for (int axis = 0; axis < one->rank; axis++) count *= side;
  return (problem){count, side, x, y, out};
}

static int64_t numbers_in(array_form form, const problem *p) {
  return form.per_point ? form.per_point * p->count : RESULT_NUMBERS;
}

size_t array_bytes(const wide_case *one, int64_t size) {
  const problem p = problem_of(one, size);
  const array_form forms[] = {one->x, one->y, one->out};
  size_t most = 0;
  for (int k = 0; k < 3; k++) {
    const size_t each = forms[k].kind == DOUBLES ? 8 : forms[k].kind == BYTES ? 1 : 4;
    most = teff_max(most, each * (size_t)numbers_in(forms[k], &p));
  }
  return most;
}

bool make_arrays(size_t bytes) {
  /* Arrays that start at one place in a page would compete for the same sets of the cache. */
  enum { STAGGER = 17 * 256 };
  bytes += -bytes % (2 << 20) + STAGGER;
  if (!(x = plain_allocate(4 * bytes))) return false;
  y = x + bytes;
  out = y + bytes;
  expected = out + bytes;
  return true;
}

static void fill(void *array, array_form form, const problem *p, uint64_t seed) {
  plain_fill(array, form.kind, numbers_in(form, p), p->count, seed);
}

/* A long sum of floats loses most of its digits in a plain loop. */
static double tolerance_of(array_form form) {
  return form.kind == DOUBLES ? 1e-10 : form.per_point ? 1e-5 : 1e-2;
}

/* Teff's output must equal the plain loop's, gaps included, and the plain loop must have changed it. */
static bool is_right(const wide_case *one, const problem *p, bool with_graph, bool shares_threads) {
  const int64_t count = numbers_in(one->out, p);
  const double tolerance = tolerance_of(one->out);
  problem reference = *p;
  reference.out = expected;
  fill(expected, one->out, p, 3);
  one->plain(&reference);
  bool right = true;
  manner = ONCE;
  for (int graph = 0; graph <= with_graph; graph++) {
    fill(out, one->out, p, 3);
    if (!graph) right &= !plain_agree(out, expected, one->out.kind, count, tolerance);
    in_graph = graph;
    if (!shares_threads) plain_leave_processors();
    one->with_teff(p);
    if (!shares_threads) plain_take_processors(teff_thread_count());
    right &= plain_agree(out, expected, one->out.kind, count, tolerance);
  }
  return right;
}

static void keep_lowest(double *time) {
  *time = *time > 0 ? fmin(*time, bench_median_microseconds()) : bench_median_microseconds();
}

timing measure(const wide_case *one, int64_t size, int rounds, bool with_graph) {
  const problem p = problem_of(one, size);
  const bool shares_threads = strcmp(teff_backend_name(), "openmp") == 0;
  plain_take_processors(teff_thread_count());
  fill(x, one->x, &p, 1);
  fill(y, one->y, &p, 2);
  timing times = {.right = is_right(one, &p, with_graph, shares_threads)};
  manner = TIMED;
  for (int round = 0; round < rounds; round++) {
    if (round > 0 && !shares_threads) plain_take_processors(teff_thread_count());
    while (bench_repeat()) {
      one->plain(&p);
      plain_wait();
    }
    keep_lowest(&times.plain);
    if (!shares_threads) plain_leave_processors();
    for (int graph = 0; graph <= with_graph; graph++) {
      in_graph = graph;
      one->with_teff(&p);
      keep_lowest(graph ? &times.graph : &times.direct);
    }
  }
  if (shares_threads) plain_leave_processors();
  return times;
}
