#include "harness.h"
#include "lanes.h"
#include "models.h"

#include <teff.h>

#define TIME_LAUNCHES(name, T, ...)                                                                 \
  void name##_in_teff(const problem *p) {                                                           \
    TEFF_SCOPED teff_view(T, 2) input = teff_wrap(T, "input", (T *)p->in, name##_inputs, p->n);     \
    TEFF_SCOPED teff_view(T, 2) output = teff_wrap(T, "output", (T *)p->out, name##_outputs, p->n); \
    while (bench_repeat()) {                                                                        \
      name(teff_range(0, p->n), __VA_ARGS__);                                                       \
      teff_wait();                                                                                  \
    }                                                                                               \
  }
#define IN(row) teff_pick(input, 0, row)
#define OUT(row) teff_pick(output, 0, row)

#define COUNT_ROWS(name, T, inputs, outputs) name##_inputs = inputs, name##_outputs = outputs,
enum { KERNELS(COUNT_ROWS) };

TEFF_KERNEL(nbody, (i), value(int, n), in_array(float, x), in_array(float, y), in_array(float, z),
            each_out(float, fx), each_out(float, fy), each_out(float, fz)) {
  const force total = force_on(i, n, x, y, z);
  *fx = total.x;
  *fy = total.y;
  *fz = total.z;
}
TIME_LAUNCHES(nbody, float, p->n, IN(0), IN(1), IN(2), OUT(0), OUT(1), OUT(2))

TEFF_KERNEL(fractal, (i), each_in(float, real), each_in(float, imaginary), each_out(float, time)) {
  *time = (float)escape_time(real, imaginary);
}
TIME_LAUNCHES(fractal, float, IN(0), IN(1), OUT(0))

TEFF_KERNEL(options, (i), each_in(float, spot), each_in(float, strike), each_in(float, years),
            each_in(float, volatility), each_out(float, call), each_out(float, put)) {
  price_options(spot, strike, years, volatility, call, put);
}
TIME_LAUNCHES(options, float, IN(0), IN(1), IN(2), IN(3), OUT(0), OUT(1))

TEFF_KERNEL(chemistry, (i), each_in(double, temperature), each_in(double, fuel), inout(double, 2, species)) {
  double y[SPECIES];
  react(temperature, fuel, y);
  for (int k = 0; k < SPECIES; k++) teff_at(species, k, i) = y[k];
}
TIME_LAUNCHES(chemistry, double, IN(0), IN(1), output)

TEFF_KERNEL(riemann, (i), in(float, 2, sides), each_out(float, density), each_out(float, velocity),
            each_out(float, pressure)) {
  const gas left = {teff_at(sides, 0, i), teff_at(sides, 1, i), teff_at(sides, 2, i)};
  const gas right = {teff_at(sides, 3, i), teff_at(sides, 4, i), teff_at(sides, 5, i)};
  const gas middle = solve_riemann(left, right);
  *density = middle.density;
  *velocity = middle.velocity;
  *pressure = middle.pressure;
}
TIME_LAUNCHES(riemann, float, input, OUT(0), OUT(1), OUT(2))

TEFF_KERNEL(paths, (i), each_in(float, spot), each_in(float, volatility), each_out(float, mean)) {
  *mean = follow_path((uint32_t)i, spot, volatility);
}
TIME_LAUNCHES(paths, float, IN(0), IN(1), OUT(0))
