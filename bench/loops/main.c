/* Times loops in place, on views and on plain arrays, beside the same kernels with written roles. It runs on
 * the back end that TEFF_BACKEND names, and prints a Markdown table. */
#ifdef __clang_analyzer__ /* which must take teff_at of a view, as teffcc's first look at the file does */
#define TEFF_OUTLINING_
#endif
#include "harness.h"
#include "inputs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <teff.h>

enum { ROUNDS = 3, STEPS = 10, WARM_UP_MICROSECONDS = 40000, SAMPLING_MICROSECONDS = 40000 };
enum { WITH_ROLES, ON_VIEWS, ON_ARRAYS, FORMS };

typedef teff_view(double, 2) grid;

/* Each step reads `from`, and writes `to` or gives a sum. */
typedef struct {
  int n;
  grid from, to;
  double *plain_from, *plain_to;
} problem;

static double light(double x) { return 0.5 * x + 0.25; }
static double heavy(double x) { return exp(-x) * sqrt(1 + x * x); }

#define DEFINE_MAP(name)                                                                                    \
  TEFF_KERNEL(name##_with_roles, (i, j), each_in(double, from), each_out(double, to)) { *to = name(from); } \
  static double name##_step(problem p, int form) {                                                          \
    if (form == WITH_ROLES) name##_with_roles(teff_over(p.to), p.from, p.to);                               \
    if (form == ON_VIEWS) {                                                                                 \
      _Pragma("teff parallel for collapse(2)") for (int i = 0; i < p.n; i++) for (int j = 0; j < p.n; j++)  \
          teff_at(p.to, i, j) = name(teff_at(p.from, i, j));                                                \
    }                                                                                                       \
    if (form == ON_ARRAYS) {                                                                                \
      _Pragma("teff parallel for") for (int k = 0; k < p.n * p.n; k++) p.plain_to[k] =                      \
          name(p.plain_from[k]);                                                                            \
    }                                                                                                       \
    return 0;                                                                                               \
  }
DEFINE_MAP(light)
DEFINE_MAP(heavy)

TEFF_KERNEL(relax, (i, j), in(double, 2, from), inout(double, 2, to)) {
  teff_at(to, i, j) = (teff_at(from, i - 1, j) + teff_at(from, i + 1, j) + teff_at(from, i, j - 1) +
                       teff_at(from, i, j + 1)) /
                      4;
}

static double stencil_step(problem p, int form) {
  const int n = p.n;
  if (form == WITH_ROLES) relax(teff_range(1, n - 1, 1, n - 1), p.from, p.to);
  if (form == ON_VIEWS) {
#pragma teff parallel for collapse(2)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        teff_at(p.to, i, j) = (teff_at(p.from, i - 1, j) + teff_at(p.from, i + 1, j) +
                               teff_at(p.from, i, j - 1) + teff_at(p.from, i, j + 1)) /
                              4;
  }
  if (form == ON_ARRAYS) {
    const double *from = p.plain_from;
#pragma teff parallel for collapse(2)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        p.plain_to[i * n + j] =
            (from[(i - 1) * n + j] + from[(i + 1) * n + j] + from[i * n + j - 1] + from[i * n + j + 1]) / 4;
  }
  return 0;
}

TEFF_KERNEL(dot, (i, j), each_in(double, from), each_in(double, to), reduce(sum, double, total)) {
  *total += from * to;
}

static double dot_step(problem p, int form) {
  double total = 0;
  if (form == WITH_ROLES) dot(teff_over(p.to), p.from, p.to, &total);
  if (form == ON_VIEWS) {
#pragma teff parallel for collapse(2) reduction(+ : total)
    for (int i = 0; i < p.n; i++)
      for (int j = 0; j < p.n; j++) total += teff_at(p.from, i, j) * teff_at(p.to, i, j);
  }
  if (form == ON_ARRAYS) {
#pragma teff parallel for reduction(+ : total)
    for (int k = 0; k < p.n * p.n; k++) total += p.plain_from[k] * p.plain_to[k];
  }
  return total;
}

typedef double step_function(problem p, int form);

static double take_steps(step_function *step, problem p, int form) {
  double total = 0;
  for (int k = 0; k < STEPS; k++) {
    total += step(p, form);
    p = (problem){p.n, p.to, p.from, p.plain_to, p.plain_from};
  }
  teff_wait();
  return total;
}

static void reset(problem p) {
  const teff_span(double, 2) from = teff_open_write(p.from, TEFF_HOST), to = teff_open_write(p.to, TEFF_HOST);
  for (int k = 0; k < p.n * p.n; k++)
    teff_at(from, k / p.n, k % p.n) = teff_at(to, k / p.n, k % p.n) = p.plain_from[k] = p.plain_to[k] =
        bench_uniform(k);
  teff_close(p.from);
  teff_close(p.to);
}

static bool print_row(const char *title, step_function *step, int n) {
  const size_t bytes = (size_t)n * (size_t)n * sizeof(double);
  problem p = {n, teff_new(double, "from", n, n), teff_new(double, "to", n, n), malloc(bytes), malloc(bytes)};
  double times[FORMS] = {INFINITY, INFINITY, INFINITY}, answers[FORMS];
  bool right = p.plain_from && p.plain_to;
  for (int form = 0; right && form < FORMS; form++) {
    reset(p);
    answers[form] = take_steps(step, p, form);
    answers[form] += form == ON_ARRAYS ? p.plain_from[n / 2 * n + 7] : teff_get(p.from, n / 2, 7);
    right = fabs(answers[form] / answers[WITH_ROLES] - 1) < 1e-10;
  }
  for (int turn = 0; right && turn < ROUNDS * FORMS; turn++) {
    while (bench_repeat_many(STEPS)) take_steps(step, p, turn % FORMS);
    times[turn % FORMS] = fmin(times[turn % FORMS], bench_median_microseconds());
  }
  printf("| %s%s | %d² | %.1f | %.2f | %.2f |\n", title, right ? "" : " (WRONG)", n, times[WITH_ROLES],
         times[WITH_ROLES] / times[ON_VIEWS], times[WITH_ROLES] / times[ON_ARRAYS]);
  fflush(stdout);
  teff_release(&p.from);
  teff_release(&p.to);
  free(p.plain_from);
  free(p.plain_to);
  return right;
}

int main(void) {
  bench_set_durations(WARM_UP_MICROSECONDS, SAMPLING_MICROSECONDS);
  printf("Back end %s, %d threads. A ratio above 1 means that the loop in place is faster.\n\n",
         teff_backend_name(), teff_thread_count());
  puts("| Kernel | Size | With roles, µs | In place on views | In place on arrays |\n|---|--:|--:|--:|--:|");
  bool right = true;
  for (int n = 300; n <= 3000; n *= 10) {
    right &= print_row("Scale and shift", light_step, n);
    right &= print_row("exp and sqrt", heavy_step, n);
    right &= print_row("Stencil", stencil_step, n);
    right &= print_row("Dot product", dot_step, n);
  }
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
