/* The loops of plain.c in OpenMP. */
#define _GNU_SOURCE
#include "arithmetic.h"
#include "wide.h"

#include <stdlib.h>
#include <sys/mman.h>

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
