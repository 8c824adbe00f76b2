/* Bodies that start at rest in a cube and repel each other with a screened force, which is softened at short
 * range and ends at a cutoff. A step adds every pair's force to the velocities, and then moves the bodies. */
#ifndef BENCH_PROGRAMS_NBODY_H
#define BENCH_PROGRAMS_NBODY_H

#include "../answers.h"

#include <math.h>

enum { NBODY_STEPS = 4, NBODY_SAMPLES = 16 };

#define NBODY_DT 0.005f

/* About four fifths of the pairs are within the cutoff. */
BENCH_INLINE float nbody_first_position(int64_t body, int axis) {
  return (float)(4 * bench_uniform(3 * body + axis) - 2);
}

/* The force of a pair over its distance, which is softened so that a body exerts none on itself. */
BENCH_INLINE float nbody_repulsion(float dx, float dy, float dz) {
  const float cutoff = 3.5f, softening = 0.05f;
  const float squared = dx * dx + dy * dy + dz * dz + softening;
  if (squared >= cutoff * cutoff) return 0;
  const float distance = sqrtf(squared);
  return expf(-distance) * (1 + distance) / (squared * distance);
}

/* The velocity that a unit of force gives in one step. It keeps the motion alike for any number of bodies. */
static inline float nbody_impulse(int64_t n) { return NBODY_DT * 32 / (float)n; }

/* The run is so short that the forces barely change, so a body's first force foretells its motion. */
static inline bool nbody_moved_right(int64_t n, int64_t body, const float *const position[3],
                                     const float *const velocity[3]) {
  double force[3] = {0, 0, 0}, scale = 0, error = 0;
  for (int64_t other = 0; other < n; other++) {
    float d[3];
    for (int axis = 0; axis < 3; axis++)
      d[axis] = nbody_first_position(body, axis) - nbody_first_position(other, axis);
    const float repulsion = nbody_repulsion(d[0], d[1], d[2]);
    for (int axis = 0; axis < 3; axis++) force[axis] += repulsion * d[axis];
  }
  const double time_at_last_velocity = NBODY_DT * ((int)NBODY_STEPS + 1) / 2;
  for (int axis = 0; axis < 3; axis++) {
    const double expected = (int)NBODY_STEPS * force[axis] * nbody_impulse(n);
    const double moved = position[axis][body] - nbody_first_position(body, axis);
    scale += fabs(expected);
    error += fabs(velocity[axis][body] - expected) + fabs(moved / time_at_last_velocity - expected);
  }
  /* The second term allows for the rounding of the positions. */
  return error < 0.02 * scale + 1e-4;
}

/* Takes host arrays, one for each axis. Momentum must be conserved, and a sample must have moved as foretold.
 */
static inline bool nbody_is_right(int64_t n, const float *const position[3], const float *const velocity[3]) {
  bool right = true;
  for (int axis = 0; axis < 3; axis++) {
    double momentum = 0, motion = 0;
    for (int64_t body = 0; body < n; body++) {
      momentum += velocity[axis][body];
      motion += fabsf(velocity[axis][body]);
    }
    right &= fabs(momentum) < 1e-5 * motion;
  }
  for (int sample = 0; sample < NBODY_SAMPLES; sample++)
    right &= nbody_moved_right(n, sample * (n - 1) / (NBODY_SAMPLES - 1), position, velocity);
  return right;
}

#endif
