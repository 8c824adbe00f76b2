/* Times Teff, ISPC and scalar OpenMP loops in turn on the same number of threads, and prints a Markdown
 * table. An argument selects the kernels whose titles contain it. */
#include "harness.h"
#include "lanes.h"
#include "processors.h"
#include "programs/nbody.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff.h>

enum { ROUNDS = 3, WARM_UP_MICROSECONDS = 15000, SAMPLING_MICROSECONDS = 60000, FRACTAL_SIDE = 1008 };

typedef struct {
  size_t element_size;
  int inputs, outputs;
  void (*in_teff)(const problem *p);
  block_function *in_ispc, *in_c;
} sides;

#define DEFINE_SIDES(name, T, inputs, outputs)                          \
  static void name##_ispc_block(const problem *p, int begin, int end) { \
    name##_in_ispc(begin, end, p->n, p->in, p->out);                    \
  }                                                                     \
  static void name##_c_block(const problem *p, int begin, int end) {    \
    name##_in_c(begin, end, p->n, p->in, p->out);                       \
  }                                                                     \
  static const sides name = {sizeof(T), inputs, outputs, name##_in_teff, name##_ispc_block, name##_c_block};
KERNELS(DEFINE_SIDES)

static double between(double low, double high, int row, int i) {
  return low + (high - low) * bench_uniform(8 * (int64_t)i + row);
}

static double body_position(int row, int i) { return nbody_first_position(i, row); }

static double pixel_position(int row, int i) {
  const int along = row == 0 ? i % FRACTAL_SIDE : i / FRACTAL_SIDE;
  return (row == 0 ? -2 : -1.25) + 2.5 * along / FRACTAL_SIDE;
}

static double option_terms(int row, int i) {
  return row < 2 ? between(50, 150, row, i) : row == 2 ? between(0.25, 3, row, i) : between(0.1, 0.5, row, i);
}

static double cell_state(int row, int i) {
  return row == 0 ? between(600, 2000, row, i) : between(0.2, 0.9, row, i);
}

static double gas_state(int row, int i) {
  return row % 3 == 1 ? between(-0.5, 0.5, row, i) : exp(between(-1.5, 1.5, row, i));
}

static double path_terms(int row, int i) {
  return row == 0 ? between(90, 110, row, i) : between(0.15, 0.35, row, i);
}

typedef struct {
  const char *title;
  const sides *code;
  int n;
  bool is_uneven;
  double (*input)(int row, int i);
  double tolerance;
  double share_of_outliers; /* where rounding can move an iteration's exit */
} lanes_case;

/* No size is a power of two, with which the rows would compete for the same sets of the cache. */
static const lanes_case cases[] = {
    {"N bodies", &nbody, 7936, false, body_position, 1e-3, 0},
    {"Escape-time fractal", &fractal, FRACTAL_SIDE *FRACTAL_SIDE, true, pixel_position, 0, 0.005},
    {"Black-Scholes", &options, 400000, false, option_terms, 2e-4, 0},
    {"Stiff chemistry", &chemistry, 60000, true, cell_state, 1e-10, 0},
    {"Exact Riemann solver", &riemann, 400000, true, gas_state, 1e-4, 0},
    {"Monte Carlo paths", &paths, 100000, true, path_terms, 1e-4, 0.001},
};

static size_t bytes_of(const lanes_case *one, int rows) {
  return one->code->element_size * (size_t)rows * (size_t)one->n;
}

static void *allocate(size_t bytes) {
  enum { PAGE = 4096 };
  void *memory = aligned_alloc(PAGE, bytes + -bytes % PAGE);
  if (memory) return memory;
  fputs("out of memory\n", stderr);
  exit(EXIT_FAILURE);
}

static void fill_input(const lanes_case *one, void *in) {
  for (int k = 0; k < one->code->inputs * one->n; k++) {
    const double x = one->input(k / one->n, k % one->n);
    if (one->code->element_size == sizeof(double))
      ((double *)in)[k] = x;
    else
      ((float *)in)[k] = (float)x;
  }
}

static double number_at(const lanes_case *one, const void *table, int k) {
  return one->code->element_size == sizeof(double) ? ((const double *)table)[k] : ((const float *)table)[k];
}

/* Leaves NaNs in the output, so that the next side cannot pass on this one's results. */
static bool take_results(const lanes_case *one, const char *side, void *out, const void *expected) {
  const int count = one->code->outputs * one->n;
  int outliers = 0, missing = 0;
  for (int k = 0; k < count; k++) {
    const double got = number_at(one, out, k), wanted = number_at(one, expected, k);
    missing += !isfinite(got) || !isfinite(wanted);
    outliers += fabs(got - wanted) > one->tolerance * (1 + fabs(wanted));
  }
  memset(out, 0xFF, bytes_of(one, one->code->outputs));
  if (missing == 0 && outliers <= one->share_of_outliers * count) return true;
  fprintf(stderr, "%s in %s: %d of %d results are wrong\n", one->title, side, missing + outliers, count);
  return false;
}

static double time_blocks(block_function *function, const problem *p) {
  while (bench_repeat()) run_in_blocks(function, p);
  return bench_median_microseconds();
}

typedef struct {
  double teff, ispc, plain;
  bool right;
} timing;

static timing measure(const lanes_case *one) {
  const sides *code = one->code;
  const size_t output_bytes = bytes_of(one, code->outputs);
  const problem p = {one->n, allocate(bytes_of(one, code->inputs)), allocate(output_bytes), one->is_uneven};
  const problem reference = {p.n, p.in, allocate(output_bytes), p.is_uneven};
  fill_input(one, p.in);
  memset(p.out, 0xFF, output_bytes);
  timing best = {INFINITY, INFINITY, INFINITY, true};
  for (int round = 0; round < ROUNDS; round++) {
    plain_take_processors(teff_thread_count());
    best.plain = fmin(best.plain, time_blocks(code->in_c, &reference));
    best.ispc = fmin(best.ispc, time_blocks(code->in_ispc, &p));
    plain_leave_processors();
    best.right &= take_results(one, "ISPC", p.out, reference.out);
    code->in_teff(&p);
    best.teff = fmin(best.teff, bench_median_microseconds());
    best.right &= take_results(one, "Teff", p.out, reference.out);
  }
  free(p.in);
  free(p.out);
  free(reference.out);
  return best;
}

int main(int argc, char **argv) {
  teff_start(&(teff_settings){.backend = "threads"});
  bench_set_durations(WARM_UP_MICROSECONDS, SAMPLING_MICROSECONDS);
  printf("Back end %s, %d threads. A ratio above 1 means that Teff is faster.\n\n", teff_backend_name(),
         teff_thread_count());
  puts("| Kernel | Size | Teff, µs | ISPC, µs | Scalar OpenMP, µs | ISPC / Teff | Scalar / Teff |\n"
       "|---|--:|--:|--:|--:|--:|--:|");
  bool right = true;
  int count = 0;
  double ispc_ratios = 1, plain_ratios = 1;
  for (const lanes_case *one = cases; one < cases + sizeof cases / sizeof *cases; one++) {
    if (argc > 1 && !strstr(one->title, argv[1])) continue;
    const timing times = measure(one);
    printf("| %s%s | %d | %.0f | %.0f | %.0f | %.2f | %.2f |\n", one->title, times.right ? "" : " (WRONG)",
           one->n, times.teff, times.ispc, times.plain, times.ispc / times.teff, times.plain / times.teff);
    fflush(stdout);
    right &= times.right;
    ispc_ratios *= times.ispc / times.teff;
    plain_ratios *= times.plain / times.teff;
    count++;
  }
  if (count == 0) fprintf(stderr, "no kernel's title contains '%s'\n", argv[1]);
  if (count > 1)
    printf("| Geometric mean | | | | | %.2f | %.2f |\n", pow(ispc_ratios, 1.0 / count),
           pow(plain_ratios, 1.0 / count));
  return right && count > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
