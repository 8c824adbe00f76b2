// The three ways to run a loop over a box: as Kokkos' guide teaches, with a chosen tile, and flat. A program
// is written once for all of them.
#pragma once

#include "../support.hpp"

#include <algorithm>

template <unsigned rank> using Point = Kokkos::Array<int64_t, rank>;

#ifdef KOKKOS_ENABLE_CUDA

// On a GPU, a flat loop has one 32-bit index in memory order, where the first axis is always contiguous.
template <unsigned rank, bool column_major, class Reducer, class Body> struct FlatLoop {
  Body body;
  int begin[rank];
  unsigned extent[rank];

  FlatLoop(const Point<rank> &first, const Point<rank> &end, const Body &body) : body(body) {
    for (unsigned axis = 0; axis < rank; axis++) {
      begin[axis] = first[axis];
      extent[axis] = end[axis] - first[axis];
    }
  }

  auto range() const {
    int count = 1;
    for (unsigned length : extent) count *= length;
    return Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>(0, count);
  }

  template <class... Partial>
  KOKKOS_FORCEINLINE_FUNCTION void visit(unsigned point, Partial &...partial) const {
    const unsigned line = point / extent[0];
    const int i = begin[0] + point % extent[0];
    if constexpr (rank == 2)
      body(i, begin[1] + line, partial...);
    else
      body(i, begin[1] + line % extent[1], begin[2] + line / extent[1], partial...);
  }

  KOKKOS_FUNCTION void operator()(int point) const { visit(point); }
  KOKKOS_FUNCTION void operator()(int point, double &partial) const { visit(point, partial); }
};

#else

// On a CPU, the threads share the outermost axis of a plain nest, and the compiler may vectorize the
// innermost.
template <unsigned rank, bool column_major, class Reducer, class Body> struct FlatLoop {
  static_assert(rank == 2 || !column_major);
  static constexpr unsigned outer = column_major ? rank - 1 : 0, inner = rank - 1 - outer;
  Point<rank> begin, end;
  Body body;

  Range range() const { return Range(begin[outer], end[outer]); }

  // Without `flatten`, gcc leaves a large body as a call for each point.
  [[gnu::flatten]] void operator()(int slice) const {
    const int first = begin[inner], last = end[inner];
    if constexpr (rank == 3) {
      for (int j = begin[1]; j < end[1]; j++) {
#pragma GCC ivdep
        for (int k = first; k < last; k++) body(slice, j, k);
      }
    } else {
#pragma GCC ivdep
      for (int k = first; k < last; k++) body(column_major ? k : slice, column_major ? slice : k);
    }
  }

  // Each lane has a partial result of its own. Under gcc this is much faster than an `omp simd` reduction.
  [[gnu::flatten]] void operator()(int i, double &partial) const {
    static_assert(rank == 2 && !column_major);
    constexpr int lanes = 32;
    const int first = begin[inner], last = end[inner];
    const Reducer reducer(partial);
    double results[lanes];
    for (double &result : results) reducer.init(result);
    for (int j = first; j < last; j += lanes) {
      const int count = std::min(lanes, last - j);
#pragma GCC ivdep
      for (int lane = 0; lane < count; lane++) body(i, j + lane, results[lane]);
    }
    for (double result : results) reducer.join(partial, result);
  }
};

#endif

// A tile of zeros is Kokkos' own choice.
template <unsigned rank, bool column_major = false> struct Loops {
  static constexpr auto order = column_major ? Kokkos::Iterate::Left : Kokkos::Iterate::Default;
  using Policy = Kokkos::MDRangePolicy<Space, Kokkos::Rank<rank, order, order>>;

  Point<rank> tile{};
  bool flat = false;

  template <class Body>
  void run(const char *label, const Point<rank> &begin, const Point<rank> &end, const Body &body) const {
    if (!flat) return Kokkos::parallel_for(label, Policy(begin, end, tile), body);
    const FlatLoop<rank, column_major, void, Body> loop{begin, end, body};
    Kokkos::parallel_for(label, loop.range(), loop);
  }

  template <class Reducer = Kokkos::Sum<double>, class Body>
  double reduce(const char *label, const Point<rank> &begin, const Point<rank> &end, const Body &body) const {
    double result;
    if (flat) {
      const FlatLoop<rank, column_major, Reducer, Body> loop{begin, end, body};
      Kokkos::parallel_reduce(label, loop.range(), loop, Reducer(result));
    } else {
      Kokkos::parallel_reduce(label, Policy(begin, end, tile), body, Reducer(result));
    }
    return result;
  }
};

// Tiles that suit a stencil on a square.
inline std::vector<Point<2>> square_tiles(int side) {
  if (on_gpu) return {{32, 4}, {32, 8}, {64, 4}, {128, 1}, {128, 2}, {256, 1}};
  return {{2, side}, {16, side}, {32, 1024}};
}
