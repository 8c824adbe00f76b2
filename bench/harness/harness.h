/* How a benchmark row is declared, timed and reported. The Teff and Kokkos programs share all of it.
 *
 *   BENCH_ROW(triad, n) {
 *     ...set up...
 *     while (bench_repeat()) { ...launch and wait... }
 *     bench_report("triad", ...whether the result is right...);
 *   }
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_row {
  const char *name;
  void (*run)(int64_t size);
  struct bench_row *next;
} bench_row;

void bench_register(bench_row *row);

/* Defines the row that rows.csv calls `name`. Linking its file into the program is enough to offer it. */
#define BENCH_ROW(name, size)                                      \
  static void name##_row(int64_t size);                            \
  __attribute__((constructor)) static void name##_register(void) { \
    static bench_row row = {#name, name##_row, 0};                 \
    bench_register(&row);                                          \
  }                                                                \
  static void name##_row(int64_t size)

/* Runs the row that `argv` names as NAME SIZE or, with no arguments, each such line of standard input.
 * Returns the program's exit status. */
int bench_serve(int argc, char **argv, const char *library, const char *backend);

/* The condition of a timing loop, whose body must end with the device idle. The first repeats warm up, and
 * short bodies are timed in batches so that reading the clock costs nothing. */
bool bench_repeat(void);

/* The same for a body that does `operations` of what the row measures. */
bool bench_repeat_many(int operations);

/* The same for a body that may take seconds. If the first repeat does, it is the only sample, so all memory
 * must have been touched before. */
bool bench_repeat_slow(void);

/* Changes how long timing loops warm up and take samples, in microseconds. */
void bench_set_durations(double warm_up, double sampling);

/* Leaves the part of this repeat that has already run out of its time. */
void bench_restart_clock(void);

/* How often the body of the last timing loop ran, and its median time per operation. */
int64_t bench_repeats(void);
double bench_median_microseconds(void);

double bench_now_microseconds(void);

/* Reports the last timing loop. Of several variants, the comparison takes the fastest. */
void bench_report(const char *variant, bool right);

/* The same for a variant that takes hand-tuning beyond the library's guide. */
void bench_report_tuned(const char *variant, bool right);

#ifdef __cplusplus
}
#endif

#endif
