#include "keys.h"
#include "support.hpp"

#include <Kokkos_Sort.hpp>

static void sort_by_bins(Vector x) {
  using Bins = Kokkos::BinOp1D<Vector>;
  Kokkos::BinSort<Vector, Bins> sorter(Space(), x, Bins(x.extent(0) / 2, 0, 1), /*sort_within_bins=*/true);
  sorter.create_permute_vector(Space());
  sorter.sort(Space(), x);
}

template <class T, class Key, class Sort>
static bool time_sort(int64_t n, const Key &unsorted, const Sort &sort) {
  Kokkos::View<T *> x = tabulate<T>(n, unsorted);
  auto fingerprint = KOKKOS_LAMBDA(int64_t i) { return bench_fingerprint(&x(i), sizeof(T)); };
  auto ascends = KOKKOS_LAMBDA(int64_t i) { return x(i) <= x(i + 1); };
  uint64_t contents = sum_over<uint64_t>(n, fingerprint);
  time_until_done([&] { assign(x, unsorted); }, [&] { sort(x); });
  return holds_for_all(n - 1, ascends) && sum_over<uint64_t>(n, fingerprint) == contents;
}

template <class T> static void sort_plainly(Kokkos::View<T *> x) { Kokkos::sort(Space(), x); }

BENCH_ROW(sort, n) {
  auto unsorted = KOKKOS_LAMBDA(int64_t i) { return bench_uniform(i); };
  bench_report("sort", time_sort<double>(n, unsorted, sort_plainly<double>));

  // On a GPU, Kokkos::sort is already the vendor's radix sort.
  if (on_gpu) return;
  bench_report_tuned("BinSort with known limits", time_sort<double>(n, unsorted, sort_by_bins));
}

#define SORT_ROW(name, T, key)                                                    \
  BENCH_ROW(name, n) {                                                            \
    auto unsorted = KOKKOS_LAMBDA([[maybe_unused]] int64_t i)->T { return key; }; \
    bench_report("sort", time_sort<T>(n, unsorted, sort_plainly<T>));             \
  }
BENCH_SKEWED_KEYS(SORT_ROW)
