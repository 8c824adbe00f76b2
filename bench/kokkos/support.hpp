// Set-up, checking and tuning that the Kokkos rows share.
#pragma once

#include "answers.h"
#include "harness.h"

#include <Kokkos_Core.hpp>

#include <limits>
#include <string>
#include <vector>

using Space = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Space>;
using Teams = Kokkos::TeamPolicy<Space>;
using Team = Teams::member_type;
template <unsigned rank> using Box = Kokkos::MDRangePolicy<Space, Kokkos::Rank<rank>>;
using Vector = Kokkos::View<double *>;
using ConstVector = Kokkos::View<const double *>;

constexpr bool on_gpu = !Kokkos::SpaceAccessibility<Space, Kokkos::HostSpace>::accessible;

// Fencing one execution space is cheaper than Kokkos::fence(), which visits them all.
inline void wait_for_device() { Space().fence(); }

// Templates that hold or reach a lambda are static: nvcc keeps a lambda's state per file, so the linker must
// not merge their instances.
template <class View, class Function> static void assign(const View &view, const Function &element) {
  Kokkos::parallel_for(
      "assign", Range(0, view.extent(0)), KOKKOS_LAMBDA(int64_t i) { view(i) = element(i); });
  wait_for_device();
}

template <class T = double, class Function>
static Kokkos::View<T *> tabulate(int64_t n, const Function &element) {
  Kokkos::View<T *> view("input", n);
  assign(view, element);
  return view;
}

template <class T, class Function> static T sum_over(int64_t n, const Function &term) {
  T sum = 0;
  Kokkos::parallel_reduce(
      "sum", Range(0, n), KOKKOS_LAMBDA(int64_t i, T &partial) { partial += term(i); }, sum);
  return sum;
}

template <class Predicate> static bool holds_for_all(int64_t n, const Predicate &holds) {
  return sum_over<int64_t>(n, holds) == n;
}

template <class Policy, class Counter> int64_t count_over(const Policy &policy, const Counter &counter) {
  int64_t count = 0;
  Kokkos::parallel_reduce("count", policy, counter, count);
  return count;
}

struct StreamX {
  KOKKOS_FUNCTION double operator()(int64_t i) const { return bench_stream_x(i); }
};
struct StreamY {
  KOKKOS_FUNCTION double operator()(int64_t i) const { return bench_stream_y(i); }
};

// Picks a tuning parameter by short trials, so that only the winner needs a full timing loop.
template <class Candidate, class Launch>
Candidate fastest(const std::vector<Candidate> &candidates, const Launch &launch) {
  constexpr int fewest_trials = 2;
  constexpr double trial_microseconds = 5000;
  Candidate best = candidates.front();
  double best_time = std::numeric_limits<double>::infinity();
  for (const Candidate &candidate : candidates) {
    double end = bench_now_microseconds() + trial_microseconds;
    for (int trial = 0; trial < fewest_trials || bench_now_microseconds() < end; trial++) {
      double start = bench_now_microseconds();
      launch(candidate);
      wait_for_device();
      double time = bench_now_microseconds() - start;
      if (time < best_time) {
        best = candidate;
        best_time = time;
      }
    }
  }
  return best;
}

template <class Launch> void time_until_done(const Launch &launch) {
  while (bench_repeat()) {
    launch();
    wait_for_device();
  }
}

// The same, with a reset before each repeat that is not timed.
template <class Reset, class Launch> void time_until_done(const Reset &reset, const Launch &launch) {
  while (bench_repeat_slow()) {
    reset();
    wait_for_device();
    bench_restart_clock();
    launch();
    wait_for_device();
  }
}

// Tiles that suit a stencil on a cube.
inline std::vector<Box<3>::tile_type> cube_tiles(int side) {
  if (on_gpu) return {{32, 4, 2}, {32, 2, 4}, {64, 2, 2}, {128, 2, 1}, {32, 4, 4}};
  return {{30, 16, side}, {8, 8, side}, {2, 16, side}};
}

template <class Tile> std::string tile_name(const Tile &tile) {
  std::string name = "tile " + std::to_string(tile[0]);
  for (unsigned axis = 1; axis < tile.size(); axis++) name += "x" + std::to_string(tile[axis]);
  return name;
}

// Times `body` over the box from `begin` to `end` with the best of `tiles`, and reports it as tuned.
template <unsigned rank, class Output, class Body, class Check>
void time_best_tile(typename Box<rank>::point_type begin, typename Box<rank>::point_type end,
                    const std::vector<typename Box<rank>::tile_type> &tiles, const Output &output,
                    const Body &body, const Check &is_right) {
  auto launch = [&](const auto &tile) { Kokkos::parallel_for("tiled", Box<rank>(begin, end, tile), body); };
  auto tile = fastest(tiles, launch);
  Kokkos::deep_copy(output, 0.0);
  time_until_done([&] { launch(tile); });
  bench_report_tuned(tile_name(tile).c_str(), is_right());
}
