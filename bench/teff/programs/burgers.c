/* Burgers' equation in one dimension, with a view of fluxes that is made and released in each step. */
#include "../support.h"

#include <programs/burgers.h>

TEFF_KERNEL(start_wave, (i), each_out(double, u)) { *u = burgers_first(i); }

TEFF_KERNEL(close_ring, (side), value(teff_index, n), inout_array(double, u)) {
  u[side ? n + 1 : 0] = u[side ? 1 : n];
}

TEFF_KERNEL(find_fluxes, (i), in_array(double, u), each_out(double, flux)) {
  *flux = burgers_flux(u[i], u[i + 1]);
}

TEFF_KERNEL(apply_fluxes, (i), in_array(double, flux), each_inout(double, u)) {
  *u -= BURGERS_DT * (flux[i] - flux[i - 1]);
}

TEFF_KERNEL(check_wave, (i), each_in(double, u), in_array(double, answers), reduce(sum, teff_index, right)) {
  *right += bench_is_near(u, answers[bench_phase(i)]);
}

static void advance(teff_index n, vector u) {
  TEFF_SCOPED vector flux = teff_new(double, "flux", n + 1);
  close_ring(teff_range(0, 2), n, u);
  find_fluxes(teff_over(flux), u, flux);
  apply_fluxes(teff_range(1, n + 1), flux, u);
}

BENCH_ROW(burgers, size) {
  const teff_index n = bench_whole_periods(size);
  TEFF_SCOPED vector u = teff_new(double, "u", n + 2);
  const teff_range cells = teff_range(1, n + 1);
  while (bench_repeat_many(BENCH_STENCIL_STEPS)) {
    start_wave(cells, u);
    start_clock_when_idle();
    for (int step = 0; step < BENCH_STENCIL_STEPS; step++) advance(n, u);
    teff_wait();
  }
  double pattern[BENCH_PERIOD];
  burgers_solve(pattern);
  TEFF_SCOPED vector answers = teff_wrap(double, "answers", pattern, BENCH_PERIOD);
  teff_index right;
  check_wave(cells, u, answers, &right);
  bench_report("launches", right == n);
}
