// How the whole programs are timed and checked.
#pragma once

#include "loops.hpp"

// Every repeat calls `start`, which is not timed, and then `advance` with the number of each step.
template <class Start, class Advance>
static void time_steps(int steps, const Start &start, const Advance &advance) {
  while (bench_repeat_many(steps)) {
    start();
    wait_for_device();
    bench_restart_clock();
    for (int step = 0; step < steps; step++) advance(step);
    wait_for_device();
  }
}

// Reports the guide's loops, the best of `tiles`, and flat loops. `advance` takes the loops and the step's
// number.
template <class ProgramLoops, class Tile, class Start, class Advance, class Check>
static void time_variants(const std::vector<Tile> &tiles, int steps, const Start &start,
                          const Advance &advance, const Check &is_right) {
  auto time = [&](const ProgramLoops &loops) {
    time_steps(steps, start, [&](int step) { advance(loops, step); });
    return is_right();
  };
  bench_report("MDRangePolicy", time({}));
  start();
  const Tile tile = fastest(tiles, [&](const Tile &candidate) { advance(ProgramLoops{candidate}, 0); });
  bench_report_tuned(tile_name(tile).c_str(), time({tile}));
  bench_report_tuned("RangePolicy", time({.flat = true}));
}

// The answers that `solve` writes on the host, for a kernel that checks against them.
template <class T> Kokkos::View<const T *> solved(int count, void (*solve)(T *)) {
  const Kokkos::View<T *, Kokkos::HostSpace> answers("answers", count);
  solve(answers.data());
  return Kokkos::create_mirror_view_and_copy(Space::memory_space(), answers);
}
