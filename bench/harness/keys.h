/* Keys for the sort rows. The skewed ones are not in rows.csv: run them as `teff-bench sort_normal 10000000`.
 */
#ifndef BENCH_KEYS_H
#define BENCH_KEYS_H

#include "inputs.h"

#include <math.h>
#include <string.h>

/* Sorting leaves the sum of these as it was. */
BENCH_INLINE uint64_t bench_fingerprint(const void *key, size_t size) {
  uint64_t bits = 0;
  memcpy(&bits, key, size);
  return bench_hash(bits);
}

BENCH_INLINE double bench_normal(int64_t i) {
  return sqrt(-2 * log(1 - bench_uniform(2 * i))) * cos(6.283185307179586 * bench_uniform(2 * i + 1));
}

/* One of `clusters` random 64-bit numbers, plus a random one of `bits` bits. */
BENCH_INLINE uint64_t bench_clustered(int64_t i, uint64_t clusters, int bits) {
  return bench_hash(bench_hash(~(uint64_t)i) % clusters) + (bench_hash((uint64_t)i) >> (64 - bits));
}

/* X(row, type, key i) */
#define BENCH_SKEWED_KEYS(X)                                                                    \
  X(sort_hashes, uint64_t, bench_hash((uint64_t)i))                                             \
  X(sort_clusters, uint64_t, bench_clustered(i, 100, 20))                                       \
  X(sort_many_clusters, uint64_t, bench_clustered(i, 100000, 32))                               \
  X(sort_one_cluster, uint64_t, i % 5000 ? bench_hash((uint64_t)i) : bench_clustered(i, 1, 20)) \
  X(sort_repeats, uint64_t, bench_hash(bench_hash((uint64_t)i) % 1000000))                      \
  X(sort_pairs, uint64_t, bench_hash((uint64_t)i) & 0xFFFF000FFFFF)                             \
  X(sort_magnitudes, uint64_t, bench_hash((uint64_t)i) >> bench_hash(~(uint64_t)i) % 64)        \
  X(sort_few, uint64_t, bench_hash(bench_hash((uint64_t)i) % 16))                               \
  X(sort_equal, uint64_t, 7)                                                                    \
  X(sort_small_ints, int32_t, (int32_t)(bench_hash((uint64_t)i) % 1000) - 500)                  \
  X(sort_ints, int32_t, (int32_t)bench_hash((uint64_t)i))                                       \
  X(sort_ascending, double, 0.1 * (double)i)                                                    \
  X(sort_descending, double, -0.1 * (double)i)                                                  \
  X(sort_normal, double, bench_normal(i))                                                       \
  X(sort_log_normal, double, exp(10 * bench_normal(i)))                                         \
  X(sort_normal_floats, float, (float)bench_normal(i))

#endif
