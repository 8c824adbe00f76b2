/* The loops of plain.c in OpenMP. */
#define _GNU_SOURCE
#include "arithmetic.h"
#include "wide.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* clang-format off */
#define FOR_EACH(i, n, ...) \
  do { \
    _Pragma("omp parallel for simd") \
    for (int64_t i = 0; i < (n); i++) __VA_ARGS__; \
  } while (0)

#define FOR_UNEVEN(i, n, ...) \
  _Pragma("omp parallel for schedule(dynamic, 1 + n / 256)") \
  for (int64_t i = 0; i < (n); i++) __VA_ARGS__

#define FOR_SHORT_ROWS(i, rows, j, length, ...) \
  _Pragma("omp parallel for") \
  for (int64_t i = 0; i < (rows); i++) \
    for (int64_t j = 0; j < (length); j++) __VA_ARGS__

#define FOR_SQUARE(i, j, begin, end, ...) \
  _Pragma("omp parallel for") \
  for (int64_t i = begin; i < (end); i++) \
    _Pragma("omp simd") \
    for (int64_t j = begin; j < (end); j++) __VA_ARGS__

#define FOR_INSIDE_4D(at, s, ...) \
  _Pragma("omp parallel for collapse(3)") \
  for (int64_t i = 1; i < s - 1; i++) \
    for (int64_t j = 1; j < s - 1; j++) \
      for (int64_t k = 1; k < s - 1; k++) \
        _Pragma("omp simd") \
        for (int64_t l = 1; l < s - 1; l++) { \
          const int64_t at = ((i * s + j) * s + k) * s + l; \
          __VA_ARGS__; \
        }

#define SUM(T, result, i, n, ...) \
  do { \
    T total = 0; \
    _Pragma("omp parallel for simd reduction(+ : total)") \
    for (int64_t i = 0; i < (n); i++) total += __VA_ARGS__; \
    *(result) = total; \
  } while (0)
/* clang-format on */

static void find_sums_and_extremes(const double *x, int64_t n, double *results) {
  double total = 0, squares = 0, least = INFINITY, most = -INFINITY;
#pragma omp parallel for simd reduction(+ : total, squares) reduction(min : least) reduction(max : most)
  for (int64_t i = 0; i < n; i++) {
    total += x[i];
    squares += x[i] * x[i];
    least = x[i] < least ? x[i] : least;
    most = x[i] > most ? x[i] : most;
  }
  results[0] = total;
  results[1] = squares;
  results[2] = least;
  results[3] = most;
}

#pragma omp declare reduction(lesser:located : omp_out = lesser(omp_out, omp_in)) \
    initializer(omp_priv = omp_orig)

static void find_least(const double *x, int64_t n, located *result) {
  located least = {INFINITY, INT64_MAX};
#pragma omp parallel for reduction(lesser : least)
  for (int64_t i = 0; i < n; i++)
    if (x[i] < least.value) least = (located){x[i], i};
  *result = least;
}

static int64_t *shared_number(void) {
  static int64_t number;
  return &number;
}

const bool plain_is_cuda = false;

void *plain_allocate(size_t bytes) {
  enum { HUGE_PAGE = 2 << 20 };
  bytes += -bytes % HUGE_PAGE;
  void *memory = aligned_alloc(HUGE_PAGE, bytes);
  if (memory) madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void plain_wait(void) {}

/* Long enough for the other side's threads to fall asleep. Teff's millisecond is longer on a slow clock. */
enum { SETTLING_MICROSECONDS = 2500 };

static cpu_set_t allowed;

/* OMP_PROC_BIND would leave the first thread bound while Teff runs, so the threads bind themselves. */
void plain_take_processors(int threads) {
  usleep(SETTLING_MICROSECONDS);
  sched_getaffinity(0, sizeof allowed, &allowed);
  omp_set_num_threads(threads);
#pragma omp parallel
  for (int cpu = 0, skip = omp_get_thread_num(); cpu < CPU_SETSIZE && threads == CPU_COUNT(&allowed); cpu++) {
    if (!CPU_ISSET(cpu, &allowed) || skip-- != 0) continue;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
  }
}

void plain_leave_processors(void) {
#ifdef KMP_VERSION_MAJOR
  /* LLVM's threads go on spinning through a pause. */
  const int usual = kmp_get_blocktime();
  kmp_set_blocktime(0);
#pragma omp parallel
  sched_yield();
  usleep(SETTLING_MICROSECONDS);
  kmp_set_blocktime(usual);
#else
  omp_pause_resource_all(omp_pause_soft);
#endif
  sched_setaffinity(0, sizeof allowed, &allowed);
}
