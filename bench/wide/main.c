/* Prints a Markdown table of the plain loop's time over Teff's, for each case, size and interface. */
#define _GNU_SOURCE
#include "harness.h"
#include "measure.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <teff.h>

#define LIST_CASE(name, rank, x, x_each, y, y_each, out, out_each, largest) \
  {#name, plain_##name, with_teff_##name, rank, {x, x_each}, {y, y_each}, {out, out_each}, largest},
static const wide_case cases[] = {WIDE_CASES(LIST_CASE)};

enum { CASES = sizeof cases / sizeof *cases, MOST_SIZES = 16, WARM_UP_TIME = 700, SAMPLING_TIME = 1000 };

static struct {
  bool skipped[CASES], sizes_named, with_times;
  int64_t sizes[MOST_SIZES];
  int size_count, rounds;
} options = {.sizes = {11, 1001, 100003, MEDIUM, LARGE, HUGE_SIZE}, .size_count = 6, .rounds = 2};

/* On the first back end, and for the CPU on `openmp`. */
static timing results[2][CASES][MOST_SIZES];

static bool choose_cases(char *list) {
  for (int k = 0; k < CASES; k++) options.skipped[k] = true;
  for (char *part; (part = strsep(&list, ","));) {
    bool found = false;
    for (int k = 0; k < CASES; k++)
      if (strstr(cases[k].name, part)) options.skipped[k] = !(found = true);
    if (!found) return false;
  }
  return true;
}

static bool choose_sizes(char *list) {
  options.sizes_named = true;
  options.size_count = 0;
  for (char *part, *end; (part = strsep(&list, ","));) {
    const double size = strtod(part, &end);
    if (*end || !(size >= 1 && size <= INT32_MAX) || options.size_count == MOST_SIZES) return false;
    options.sizes[options.size_count++] = (int64_t)size;
  }
  return true;
}

static bool read_options(int argc, char **argv) {
  static const struct option names[] = {{"cases", required_argument, NULL, 'c'},
                                        {"sizes", required_argument, NULL, 's'},
                                        {"rounds", required_argument, NULL, 'r'},
                                        {"times", no_argument, NULL, 't'},
                                        {0}};
  bool good = true;
  for (int letter; good && (letter = getopt_long(argc, argv, "", names, NULL)) != -1;) switch (letter) {
    case 'c': good = choose_cases(optarg); break;
    case 's': good = choose_sizes(optarg); break;
    case 'r': good = (options.rounds = atoi(optarg)) > 0; break;
    case 't': options.with_times = true; break;
    default: good = false;
    }
  return good && optind == argc;
}

static int print_usage(const char *program) {
  fprintf(
      stderr,
      "usage: %s [--cases PART,...] [--sizes N,...] [--rounds N] [--times]\n"
      "Runs the cases whose names contain a PART, at sizes below 2^31. --times prints each in us.\ncases:",
      program);
  for (int k = 0; k < CASES; k++) fprintf(stderr, " %s", cases[k].name);
  fputc('\n', stderr);
  return 2;
}

static bool is_wanted(int k, int size) {
  return !options.skipped[k] && (options.sizes_named || options.sizes[size] <= cases[k].largest);
}

static void run_all(timing (*table)[MOST_SIZES], bool with_graph) {
  for (int k = 0; k < CASES; k++)
    for (int size = 0; size < options.size_count; size++) {
      if (!is_wanted(k, size)) continue;
      const timing t = table[k][size] = measure(&cases[k], options.sizes[size], options.rounds, with_graph);
      if (options.with_times)
        fprintf(stderr, "%-8s %-16s %10" PRId64 "  plain %9.3f  direct %9.3f  graph %9.3f\n",
                teff_backend_name(), cases[k].name, options.sizes[size], t.plain, t.direct, t.graph);
    }
}

static struct {
  double worst, log_sum;
  int count, losing, wrong, worst_case, worst_size;
} tally = {.worst = INFINITY};

static void print_ratio(const char *before, int k, int size, const timing *t, double time) {
  const double ratio = t->plain / time;
  printf(!t->right      ? "%sWRONG"
         : ratio < 0.95 ? "%s**%.2f**"
         : ratio < 9.95 ? "%s%.2f"
                        : "%s%.0f",
         before, ratio);
  tally.count++;
  tally.losing += ratio < 0.95;
  tally.wrong += !t->right;
  tally.log_sum += log(fmin(ratio, 10));
  if (ratio >= tally.worst) return;
  tally.worst = ratio;
  tally.worst_case = k;
  tally.worst_size = size;
}

static void print_table(void) {
  printf("| Case |");
  for (int size = 0; size < options.size_count; size++) printf(" %" PRId64 " |", options.sizes[size]);
  printf("\n|---|");
  for (int size = 0; size < options.size_count; size++) printf("--:|");
  for (int k = 0; k < CASES; k++) {
    if (options.skipped[k]) continue;
    printf("\n| %s |", cases[k].name);
    for (int size = 0; size < options.size_count; size++) {
      const timing *first = &results[0][k][size], *openmp = &results[1][k][size];
      if (is_wanted(k, size)) {
        print_ratio(" ", k, size, first, first->direct);
        print_ratio(" / ", k, size, first, first->graph);
        if (!plain_is_cuda) print_ratio(" / ", k, size, openmp, openmp->direct);
      }
      printf(" |");
    }
  }
  printf("\n\nThe worst ratio is %.2f, for %s at %" PRId64
         ". Of %d ratios, %d are under 0.95 and %d are of wrong "
         "results.\nTheir geometric mean is %.2f, counting none above 10.\n",
         tally.worst, cases[tally.worst_case].name, options.sizes[tally.worst_size], tally.count,
         tally.losing, tally.wrong, exp(tally.log_sum / tally.count));
}

int main(int argc, char **argv) {
  if (!read_options(argc, argv)) return print_usage(argv[0]);
  size_t bytes = 0;
  for (int k = 0; k < CASES; k++)
    for (int size = 0; size < options.size_count; size++)
      if (is_wanted(k, size)) bytes = teff_max(bytes, array_bytes(&cases[k], options.sizes[size]));
  teff_start(&(teff_settings){.backend = plain_is_cuda ? "cuda" : "threads"});
  if (!make_arrays(bytes)) {
    fprintf(stderr, "there is no room for four arrays of %zu bytes; name smaller --sizes\n", bytes);
    return 1;
  }
  bench_set_durations(WARM_UP_TIME, SAMPLING_TIME);
  run_all(results[0], true);
  if (plain_is_cuda) {
    printf("Plain CUDA's time over Teff's on %s, as direct launch / graph.\n\n", teff_device().name);
  } else {
    const int threads = teff_thread_count();
    teff_shutdown();
    teff_start(&(teff_settings){.backend = "openmp", .threads = threads});
    run_all(results[1], false);
    printf("OpenMP's time over Teff's on %d threads, as direct launch / graph / the openmp back end.\n\n",
           threads);
  }
  print_table();
  return tally.wrong > 0;
}
