/* N bodies in float, with all pairs. */
#include "../support.h"

#include <programs/nbody.h>

TEFF_KERNEL(place_at_rest, (i), value(int, axis), each_out(float, position), each_out(float, velocity)) {
  *position = nbody_first_position(i, axis);
  *velocity = 0;
}

TEFF_KERNEL(kick, (i), value(int, n), value(float, impulse), in_array(float, x), in_array(float, y),
            in_array(float, z), each_inout(float, vx), each_inout(float, vy), each_inout(float, vz)) {
  float fx = 0, fy = 0, fz = 0;
  for (int j = 0; j < n; j++) {
    const float dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
    const float repulsion = nbody_repulsion(dx, dy, dz);
    fx += repulsion * dx;
    fy += repulsion * dy;
    fz += repulsion * dz;
  }
  *vx += impulse * fx;
  *vy += impulse * fy;
  *vz += impulse * fz;
}

TEFF_KERNEL(drift, (i), each_in(float, vx), each_in(float, vy), each_in(float, vz), each_inout(float, x),
            each_inout(float, y), each_inout(float, z)) {
  *x += NBODY_DT * vx;
  *y += NBODY_DT * vy;
  *z += NBODY_DT * vz;
}

BENCH_ROW(nbody, n) {
  teff_view(float, 1) x[3], v[3];
  for (int axis = 0; axis < 3; axis++) {
    x[axis] = teff_new(float, "position", n);
    v[axis] = teff_new(float, "velocity", n);
  }
  const teff_range bodies = teff_range(0, n);
  while (bench_repeat_many(NBODY_STEPS)) {
    for (int axis = 0; axis < 3; axis++) place_at_rest(bodies, axis, x[axis], v[axis]);
    start_clock_when_idle();
    for (int step = 0; step < NBODY_STEPS; step++) {
      kick(bodies, (int)n, nbody_impulse(n), x[0], x[1], x[2], v[0], v[1], v[2]);
      drift(bodies, v[0], v[1], v[2], x[0], x[1], x[2]);
    }
    teff_wait();
  }
  const float *position[3], *velocity[3];
  for (int axis = 0; axis < 3; axis++) {
    position[axis] = teff_open_read(x[axis], TEFF_HOST).data;
    velocity[axis] = teff_open_read(v[axis], TEFF_HOST).data;
  }
  bench_report("launches", nbody_is_right(n, position, velocity));
  for (int axis = 0; axis < 3; axis++) {
    teff_close(x[axis]);
    teff_close(v[axis]);
    teff_release(&x[axis]);
    teff_release(&v[axis]);
  }
}
