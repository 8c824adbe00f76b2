/* The arithmetic of the cases, for all sides. */
#ifndef WIDE_ARITHMETIC_H
#define WIDE_ARITHMETIC_H

#include "inputs.h"

#include <math.h>

typedef struct {
  float x, y, z, vx, vy, vz;
} particle;

typedef struct {
  double x, y, z;
} triple;

typedef struct {
  double value;
  int64_t index;
} located;

BENCH_INLINE located lesser(located a, located b) {
  return b.value < a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

BENCH_INLINE uint8_t blend(uint8_t a, uint8_t b) { return (uint8_t)((3 * a + b + 2) / 4); }

BENCH_INLINE uint32_t scramble(uint32_t word) {
  word = (word ^ word >> 16) * 0x7FEB352Du;
  return word ^ word >> 15;
}

BENCH_INLINE void move(particle *p, float dt) {
  p->x += dt * p->vx;
  p->y += dt * p->vy;
  p->z += dt * p->vz;
}

BENCH_INLINE triple cross(triple a, triple b) {
  const triple c = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
  return c;
}

BENCH_INLINE double damped_wave(double x) { return exp(-x * x) * sin(20 * x); }
BENCH_INLINE float logistic(float x) { return 1 / (1 + expf(-4 * x)); }
BENCH_INLINE double entropy(double x) { return x > 0 ? -x * log(x) : 0; }
BENCH_INLINE double log_cos(double x) { return log(2 + cos(9 * x)); }

BENCH_INLINE uint32_t scramble_often(uint32_t word, int64_t times) {
  for (int64_t k = 0; k < times; k++) word = scramble(word);
  return word;
}

/* The work of a point rises along the range, or is nearly all in one twentieth of it. */
BENCH_INLINE int64_t ramp_steps(int64_t i, double slope) { return (int64_t)((double)i * slope); }
BENCH_INLINE double ramp_slope(int64_t n) { return 32 / (double)n; }
BENCH_INLINE int64_t spike_steps(int64_t i, int64_t n) {
  return 20 * i >= 10 * n && 20 * i < 11 * n ? 200 : 1;
}

#endif
