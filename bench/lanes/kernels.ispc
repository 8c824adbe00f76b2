// The kernels of models.h in ISPC. A literal with no suffix is a float here, and one with `d` is a double.
#include "constants.h"

#define KERNEL(name, T)                                                                                   \
  export void name##_in_ispc(uniform int begin, uniform int end, uniform int n, const uniform T input[], \
                             uniform T output[])

static inline float nbody_repulsion(float dx, float dy, float dz) {
  const uniform float cutoff = 3.5f, softening = 0.05f;
  const float squared = dx * dx + dy * dy + dz * dz + softening;
  if (squared >= cutoff * cutoff) return 0;
  const float distance = sqrt(squared);
  return exp(-distance) * (1 + distance) / (squared * distance);
}

KERNEL(nbody, float) {
  foreach (i = begin ... end) {
    const float x = input[i], y = input[n + i], z = input[2 * n + i];
    float fx = 0, fy = 0, fz = 0;
    for (uniform int other = 0; other < n; other++) {
      const float dx = x - input[other], dy = y - input[n + other], dz = z - input[2 * n + other];
      const float repulsion = nbody_repulsion(dx, dy, dz);
      fx += repulsion * dx;
      fy += repulsion * dy;
      fz += repulsion * dz;
    }
    output[i] = fx;
    output[n + i] = fy;
    output[2 * n + i] = fz;
  }
}

static inline int escape_time(float real, float imaginary) {
  float x = real, y = imaginary;
  int time = 0;
  for (; time < FRACTAL_LIMIT; time++) {
    if (x * x + y * y > 4) break;
    // Lanes that have left no longer need x and y.
    unmasked {
      const float next_x = x * x - y * y + real;
      y = 2 * x * y + imaginary;
      x = next_x;
    }
  }
  return time;
}

KERNEL(fractal, float) {
  foreach (i = begin ... end) output[i] = escape_time(input[i], input[n + i]);
}

static inline float normal_probability(float x) {
  const float k = 1 / (1 + 0.2316419f * abs(x));
  const float series =
      k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
  const float tail = 0.39894228f * exp(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

KERNEL(options, float) {
  foreach (i = begin ... end) {
    const float spot = input[i], strike = input[n + i];
    const float years = input[2 * n + i], volatility = input[3 * n + i];
    const float spread = volatility * sqrt(years), discounted = strike * exp(-INTEREST * years);
    const float d = (log(spot / strike) + INTEREST * years) / spread + 0.5f * spread;
    const float call = spot * normal_probability(d) - discounted * normal_probability(d - spread);
    output[i] = call;
    output[n + i] = call - spot + discounted;
  }
}

static inline void find_rates(double ignition, const double y[SPECIES], double rate[SPECIES],
                              double jacobian[SPECIES][SPECIES]) {
  const double a = ignition * y[0], b = 30000000 * y[1] * y[1], c = 10000 * y[1] * y[2];
  const double d = 500 * y[2] * y[3] - 2 * y[4];
  rate[0] = c - a;
  rate[1] = a - b - c;
  rate[2] = b - d;
  rate[3] = -d;
  rate[4] = d;
  for (uniform int row = 0; row < SPECIES; row++)
    for (uniform int column = 0; column < SPECIES; column++) jacobian[row][column] = 0;
  jacobian[0][0] = -ignition;
  jacobian[0][1] = 10000 * y[2];
  jacobian[0][2] = 10000 * y[1];
  jacobian[1][0] = ignition;
  jacobian[1][1] = -60000000 * y[1] - 10000 * y[2];
  jacobian[1][2] = -10000 * y[1];
  jacobian[2][1] = 60000000 * y[1];
  jacobian[2][2] = jacobian[3][2] = -500 * y[3];
  jacobian[2][3] = jacobian[3][3] = -500 * y[2];
  jacobian[2][4] = jacobian[3][4] = 2;
  jacobian[4][2] = 500 * y[3];
  jacobian[4][3] = 500 * y[2];
  jacobian[4][4] = -2;
}

static inline void solve_in_place(double matrix[SPECIES][SPECIES], double x[SPECIES]) {
  for (uniform int pivot = 0; pivot < SPECIES; pivot++) {
    matrix[pivot][pivot] = 1 / matrix[pivot][pivot];
    for (uniform int row = pivot + 1; row < SPECIES; row++) {
      const double factor = matrix[row][pivot] * matrix[pivot][pivot];
      for (uniform int column = pivot + 1; column < SPECIES; column++)
        matrix[row][column] -= factor * matrix[pivot][column];
      x[row] -= factor * x[pivot];
    }
  }
  for (uniform int row = SPECIES - 1; row >= 0; row--) {
    for (uniform int column = row + 1; column < SPECIES; column++) x[row] -= matrix[row][column] * x[column];
    x[row] *= matrix[row][row];
  }
}

// Gives the size of the change.
static inline double newton_step(double ignition, uniform double dt, const double old[SPECIES],
                                 double y[SPECIES]) {
  double change[SPECIES], matrix[SPECIES][SPECIES], size = 0;
  // Lanes that have converged do not read these arrays again, so writing them needs no blends.
  unmasked {
    find_rates(ignition, y, change, matrix);
    for (uniform int row = 0; row < SPECIES; row++) {
      change[row] = old[row] - y[row] + dt * change[row];
      for (uniform int column = 0; column < SPECIES; column++) matrix[row][column] *= -dt;
      matrix[row][row] += 1;
    }
    solve_in_place(matrix, change);
  }
  for (uniform int k = 0; k < SPECIES; k++) {
    y[k] += change[k];
    size += abs(change[k]);
  }
  return size;
}

KERNEL(chemistry, double) {
  foreach (i = begin ... end) {
    const double ignition = 40 * exp(-6000 / input[i]), fuel = input[n + i];
    double y[SPECIES] = {fuel, 0, 0, 1 - fuel, 0};
    uniform double dt = 1.0d-4;
    for (uniform int step = 0; step < CHEMISTRY_STEPS; step++) {
      double old[SPECIES];
      for (uniform int k = 0; k < SPECIES; k++) old[k] = y[k];
      for (int attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++)
        if (newton_step(ignition, dt, old, y) < 1.0d-11) break;
      dt *= 4;
    }
    for (uniform int k = 0; k < SPECIES; k++) output[k * n + i] = y[k];
  }
}

struct gas {
  float density, velocity, pressure;
};

static inline float sound_speed(const gas &g) { return sqrt(GAMMA * g.pressure / g.density); }

static inline float velocity_jump(const gas &g, float sound, float pressure, float &slope) {
  if (pressure > g.pressure) {
    const float shifted = pressure + (GAMMA - 1) / (GAMMA + 1) * g.pressure;
    const float root = sqrt(2 / ((GAMMA + 1) * g.density * shifted));
    slope = root * (1 - 0.5f * (pressure - g.pressure) / shifted);
    return (pressure - g.pressure) * root;
  }
  const float ratio = pressure / g.pressure;
  const float power = pow(ratio, (GAMMA - 1) / (2 * GAMMA));
  slope = power / (ratio * g.density * sound);
  return 2 / (GAMMA - 1) * sound * (power - 1);
}

KERNEL(riemann, float) {
  foreach (i = begin ... end) {
    const gas left = {input[i], input[n + i], input[2 * n + i]};
    const gas right = {input[3 * n + i], input[4 * n + i], input[5 * n + i]};
    const float left_sound = sound_speed(left), right_sound = sound_speed(right);
    float pressure = 0.5f * (left.pressure + right.pressure), velocity = 0;
    for (int attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++) {
      float left_slope, right_slope;
      const float left_jump = velocity_jump(left, left_sound, pressure, left_slope);
      const float right_jump = velocity_jump(right, right_sound, pressure, right_slope);
      const float change =
          (left_jump + right_jump + right.velocity - left.velocity) / (left_slope + right_slope);
      velocity = left.velocity - left_jump + left_slope * change;
      pressure = change < 0.9f * pressure ? pressure - change : 0.1f * pressure;
      if (abs(change) < 1e-4f * pressure) break;
    }
    const uniform float limit = (GAMMA - 1) / (GAMMA + 1);
    const float ratio = pressure / left.pressure;
    output[i] = left.density * (ratio > 1 ? (ratio + limit) / (limit * ratio + 1) : pow(ratio, 1 / GAMMA));
    output[n + i] = velocity;
    output[2 * n + i] = pressure;
  }
}

static inline float next_uniform(unsigned int &state) {
  state ^= state << 13;
  state ^= state >> 17;
  state ^= state << 5;
  return (float)((int)(state >> 8) + 1) * 0x1p-24f;
}

static inline float follow_path(unsigned int path, float price, float volatility) {
  const float drift = (INTEREST - 0.5f * volatility * volatility) / PATH_STEPS;
  const float spread = volatility / sqrt((uniform float)PATH_STEPS);
  unsigned int state = (path + 1) * 2654435761u;
  float total = 0;
  for (uniform int step = 0; step < PATH_STEPS; step++) {
    const float radius = sqrt(abs(2 * log(next_uniform(state))));
    price *= exp(drift + spread * radius * cos(6.2831853f * next_uniform(state)));
    if (price > BARRIER) return 0;
    total += price;
  }
  return total / PATH_STEPS;
}

KERNEL(paths, float) {
  foreach (i = begin ... end) output[i] = follow_path(i, input[i], input[n + i]);
}
