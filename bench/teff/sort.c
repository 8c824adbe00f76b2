#include "keys.h"
#include "support.h"

#include <teff/sort.h>

#define SORT_ROW(name, T, key)                                                  \
  TEFF_KERNEL(name##_write, (i), each_out(T, x)) { *x = key; }                  \
  TEFF_KERNEL(name##_survey, (i), in(T, 1, x), reduce(sum, uint64_t, contents), \
              reduce(sum, teff_index, ascending)) {                             \
    *contents += bench_fingerprint(&teff_at(x, i), sizeof(T));                  \
    *ascending += i == 0 || teff_at(x, i - 1) <= teff_at(x, i);                 \
  }                                                                             \
  BENCH_ROW(name, n) {                                                          \
    TEFF_SCOPED teff_view(T, 1) x = teff_new(T, "x", n);                        \
    uint64_t before, after;                                                     \
    teff_index ascending;                                                       \
    name##_write(teff_over(x), x);                                              \
    name##_survey(teff_over(x), x, &before, &ascending);                        \
    while (bench_repeat()) {                                                    \
      name##_write(teff_over(x), x);                                            \
      start_clock_when_idle();                                                  \
      teff_sort(x);                                                             \
      teff_wait();                                                              \
    }                                                                           \
    name##_survey(teff_over(x), x, &after, &ascending);                         \
    bench_report("teff_sort", ascending == n && after == before);               \
  }

SORT_ROW(sort, double, bench_uniform(i))
BENCH_SKEWED_KEYS(SORT_ROW)
