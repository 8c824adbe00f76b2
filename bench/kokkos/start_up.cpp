#include "support.hpp"

// It has no timing loop, since `start_up` times the whole process.
BENCH_ROW(first_result, n) {
  bench_report("parallel_reduce",
               sum_over<int64_t>(n, KOKKOS_LAMBDA(int64_t i) { return 2 * i + 1; }) == n * n);
}
