// N bodies in float, with all pairs.
#include "timing.hpp"

#include <programs/nbody.h>

// Each axis is a contiguous array.
using Bodies = Kokkos::View<float *[3], Kokkos::LayoutLeft>;

template <class Policy> static void advance(const Policy &bodies, int n, const Bodies &x, const Bodies &v) {
  const float impulse = nbody_impulse(n);
  auto kick = KOKKOS_LAMBDA(int i) {
    float fx = 0, fy = 0, fz = 0;
    for (int j = 0; j < n; j++) {
      const float dx = x(i, 0) - x(j, 0), dy = x(i, 1) - x(j, 1), dz = x(i, 2) - x(j, 2);
      const float repulsion = nbody_repulsion(dx, dy, dz);
      fx += repulsion * dx;
      fy += repulsion * dy;
      fz += repulsion * dz;
    }
    v(i, 0) += impulse * fx;
    v(i, 1) += impulse * fy;
    v(i, 2) += impulse * fz;
  };
  auto drift = KOKKOS_LAMBDA(int i) {
    for (int axis = 0; axis < 3; axis++) x(i, axis) += NBODY_DT * v(i, axis);
  };
  Kokkos::parallel_for("kick", bodies, kick);
  Kokkos::parallel_for("drift", bodies, drift);
}

static bool is_right(int n, const Bodies &device_x, const Bodies &device_v) {
  const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), device_x);
  const auto v = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), device_v);
  const float *position[] = {&x(0, 0), &x(0, 1), &x(0, 2)}, *velocity[] = {&v(0, 0), &v(0, 1), &v(0, 2)};
  return nbody_is_right(n, position, velocity);
}

BENCH_ROW(nbody, size) {
  const int n = size;
  const Bodies x("position", n), v("velocity", n);
  auto place_at_rest = KOKKOS_LAMBDA(int i) {
    for (int axis = 0; axis < 3; axis++) {
      x(i, axis) = nbody_first_position(i, axis);
      v(i, axis) = 0;
    }
  };
  auto start = [&] { Kokkos::parallel_for("start", Range(0, n), place_at_rest); };
  time_steps(NBODY_STEPS, start, [&](int) { advance(Range(0, n), n, x, v); });
  bench_report("RangePolicy", is_right(n, x, v));

  // Small blocks spread few bodies over more of a GPU, and a dynamic schedule evens out a CPU's threads.
  using Tuned = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Kokkos::LaunchBounds<32>,
                                    Kokkos::Schedule<Kokkos::Dynamic>>;
  time_steps(NBODY_STEPS, start, [&](int) { advance(Tuned(0, n), n, x, v); });
  bench_report_tuned("small chunks", is_right(n, x, v));
}
