// Burgers' equation in one dimension, with a view of fluxes that is made and released in each step.
#include "timing.hpp"

#include <programs/burgers.h>

template <class Policy> static void advance(int n, const Vector &u, const Vector &flux) {
  auto close_ring = KOKKOS_LAMBDA(int side) { u(side ? n + 1 : 0) = u(side ? 1 : n); };
  auto find_flux = KOKKOS_LAMBDA(int i) { flux(i) = burgers_flux(u(i), u(i + 1)); };
  auto apply_fluxes = KOKKOS_LAMBDA(int i) { u(i) -= BURGERS_DT * (flux(i) - flux(i - 1)); };
  Kokkos::parallel_for("close ring", Policy(0, 2), close_ring);
  Kokkos::parallel_for("find fluxes", Policy(0, n + 1), find_flux);
  Kokkos::parallel_for("apply fluxes", Policy(1, n + 1), apply_fluxes);
}

BENCH_ROW(burgers, size) {
  const int n = bench_whole_periods(size);
  const Vector u("u", n + 2);
  auto first = KOKKOS_LAMBDA(int64_t i) { return burgers_first(i); };
  auto start = [&] { assign(u, first); };
  const auto answers = solved<double>(BENCH_PERIOD, burgers_solve);
  auto is_near = KOKKOS_LAMBDA(int64_t i) { return bench_is_near(u(i + 1), answers(bench_phase(i + 1))); };

  time_steps(BENCH_STENCIL_STEPS, start, [&](int) {
    advance<Range>(n, u, Vector(Kokkos::view_alloc(Kokkos::WithoutInitializing, "flux"), n + 1));
  });
  bench_report("a new view each step", holds_for_all(n, is_near));

  const Vector flux("flux", n + 1);
  time_steps(BENCH_STENCIL_STEPS, start,
             [&](int) { advance<Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>>(n, u, flux); });
  bench_report_tuned("one view for all steps", holds_for_all(n, is_near));
}
