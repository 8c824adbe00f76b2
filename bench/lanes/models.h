/* The arithmetic of one iteration, for the Teff kernels and the plain loops. */
#ifndef BENCH_LANES_MODELS_H
#define BENCH_LANES_MODELS_H

#include "constants.h"
#include "programs/nbody.h"

#include <math.h>
#include <stdint.h>

typedef struct {
  float x, y, z;
} force;

static inline force force_on(int64_t body, int n, const float *x, const float *y, const float *z) {
  force total = {0, 0, 0};
  for (int other = 0; other < n; other++) {
    const float dx = x[body] - x[other], dy = y[body] - y[other], dz = z[body] - z[other];
    const float repulsion = nbody_repulsion(dx, dy, dz);
    total.x += repulsion * dx;
    total.y += repulsion * dy;
    total.z += repulsion * dz;
  }
  return total;
}

static inline int escape_time(float real, float imaginary) {
  float x = real, y = imaginary;
  int time = 0;
  for (; time < FRACTAL_LIMIT && x * x + y * y <= 4; time++) {
    const float next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  return time;
}

/* A polynomial fit, since ISPC has no erf. */
static inline float normal_probability(float x) {
  const float k = 1 / (1 + 0.2316419f * fabsf(x));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * expf(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

static inline void price_options(float spot, float strike, float years, float volatility, float *call,
                                 float *put) {
  const float spread = volatility * sqrtf(years), discounted = strike * expf(-INTEREST * years);
  const float d = (logf(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
  *call = spot * normal_probability(d) - discounted * normal_probability(d - spread);
  *put = *call - spot + discounted;
}

/* Robertson's reactions A -> B, 2 B -> B + C and B + C -> A + C, and C + D <-> E. */
static inline void find_rates(double ignition, const double y[SPECIES], double rate[SPECIES],
                              double jacobian[SPECIES][SPECIES]) {
  const double a = ignition * y[0], b = 3e7 * y[1] * y[1], c = 1e4 * y[1] * y[2],
               d = 500 * y[2] * y[3] - 2 * y[4];
  rate[0] = c - a;
  rate[1] = a - b - c;
  rate[2] = b - d;
  rate[3] = -d;
  rate[4] = d;
  for (int row = 0; row < SPECIES; row++)
    for (int column = 0; column < SPECIES; column++) jacobian[row][column] = 0;
  jacobian[0][0] = -ignition;
  jacobian[0][1] = 1e4 * y[2];
  jacobian[0][2] = 1e4 * y[1];
  jacobian[1][0] = ignition;
  jacobian[1][1] = -6e7 * y[1] - 1e4 * y[2];
  jacobian[1][2] = -1e4 * y[1];
  jacobian[2][1] = 6e7 * y[1];
  jacobian[2][2] = jacobian[3][2] = -500 * y[3];
  jacobian[2][3] = jacobian[3][3] = -500 * y[2];
  jacobian[2][4] = jacobian[3][4] = 2;
  jacobian[4][2] = 500 * y[3];
  jacobian[4][3] = 500 * y[2];
  jacobian[4][4] = -2;
}

static inline void solve_in_place(double matrix[SPECIES][SPECIES], double x[SPECIES]) {
  for (int pivot = 0; pivot < SPECIES; pivot++) {
    matrix[pivot][pivot] = 1 / matrix[pivot][pivot];
    for (int row = pivot + 1; row < SPECIES; row++) {
      const double factor = matrix[row][pivot] * matrix[pivot][pivot];
      for (int column = pivot + 1; column < SPECIES; column++)
        matrix[row][column] -= factor * matrix[pivot][column];
      x[row] -= factor * x[pivot];
    }
  }
  for (int row = SPECIES - 1; row >= 0; row--) {
    for (int column = row + 1; column < SPECIES; column++) x[row] -= matrix[row][column] * x[column];
    x[row] *= matrix[row][row];
  }
}

/* Backward Euler with growing steps, each solved by Newton's method. */
static inline void react(double temperature, double fuel, double y[SPECIES]) {
  const double ignition = 40 * exp(-6000 / temperature);
  y[0] = fuel;
  y[1] = y[2] = y[4] = 0;
  y[3] = 1 - fuel;
  double dt = 1e-4;
  for (int step = 0; step < CHEMISTRY_STEPS; step++) {
    double old[SPECIES];
    for (int k = 0; k < SPECIES; k++) old[k] = y[k];
    for (int attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++) {
      double change[SPECIES], matrix[SPECIES][SPECIES], size = 0;
      find_rates(ignition, y, change, matrix);
      for (int row = 0; row < SPECIES; row++) {
        change[row] = old[row] - y[row] + dt * change[row];
        for (int column = 0; column < SPECIES; column++) matrix[row][column] *= -dt;
        matrix[row][row] += 1;
      }
      solve_in_place(matrix, change);
      for (int k = 0; k < SPECIES; k++) {
        y[k] += change[k];
        size += fabs(change[k]);
      }
      if (size < 1e-11) break;
    }
    dt *= 4;
  }
}

typedef struct {
  float density, velocity, pressure;
} gas;

static inline float sound_speed(gas g) { return sqrtf(GAMMA * g.pressure / g.density); }

/* The jump in velocity across the shock or rarefaction that brings the gas to that pressure. */
static inline float velocity_jump(gas g, float sound, float pressure, float *slope) {
  if (pressure > g.pressure) {
    const float shifted = pressure + (GAMMA - 1) / (GAMMA + 1) * g.pressure;
    const float root = sqrtf(2 / ((GAMMA + 1) * g.density * shifted));
    *slope = root * (1 - 0.5f * (pressure - g.pressure) / shifted);
    return (pressure - g.pressure) * root;
  }
  const float ratio = pressure / g.pressure, power = powf(ratio, (GAMMA - 1) / (2 * GAMMA));
  *slope = power / (ratio * g.density * sound);
  return 2 / (GAMMA - 1) * sound * (power - 1);
}

/* The state between the left wave and the contact. */
static inline gas solve_riemann(gas left, gas right) {
  const float left_sound = sound_speed(left), right_sound = sound_speed(right);
  float pressure = 0.5f * (left.pressure + right.pressure), velocity = 0;
  for (int attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++) {
    float left_slope, right_slope;
    const float left_jump = velocity_jump(left, left_sound, pressure, &left_slope);
    const float right_jump = velocity_jump(right, right_sound, pressure, &right_slope);
    const float change =
        (left_jump + right_jump + right.velocity - left.velocity) / (left_slope + right_slope);
    velocity = left.velocity - left_jump + left_slope * change;
    pressure = change < 0.9f * pressure ? pressure - change : 0.1f * pressure;
    if (fabsf(change) < 1e-4f * pressure) break;
  }
  const float ratio = pressure / left.pressure, limit = (GAMMA - 1) / (GAMMA + 1);
  const float compression = ratio > 1 ? (ratio + limit) / (limit * ratio + 1) : powf(ratio, 1 / GAMMA);
  return (gas){left.density * compression, velocity, pressure};
}

/* A xorshift generator's next number in (0, 1]. */
static inline float next_uniform(uint32_t *state) {
  *state ^= *state << 13;
  *state ^= *state >> 17;
  *state ^= *state << 5;
  return (float)((int32_t)(*state >> 8) + 1) * 0x1p-24f;
}

/* The mean price along one year's path, or zero if it meets the barrier. */
static inline float follow_path(uint32_t path, float price, float volatility) {
  const float drift = (INTEREST - 0.5f * volatility * volatility) / PATH_STEPS;
  const float spread = volatility / sqrtf(PATH_STEPS);
  uint32_t state = (path + 1) * 2654435761u;
  float total = 0;
  for (int step = 0; step < PATH_STEPS; step++) {
    const float radius = sqrtf(fabsf(2 * logf(next_uniform(&state))));
    price *= expf(drift + spread * radius * cosf(6.2831853f * next_uniform(&state)));
    if (price > BARRIER) return 0;
    total += price;
  }
  return total / PATH_STEPS;
}

#endif
