/* The cases with one index over contiguous arrays. */
#include "teff_side.h"

TEFF_KERNEL(float_axpy, (i), value(float, a), each_in(float, x), each_inout(float, y)) { *y += a * x; }

void with_teff_float_axpy(const problem *p) {
  TEFF_SCOPED teff_view(float, 1) x = ARRAY(float, x, p -> count), y = ARRAY(float, out, p->count);
  while (again()) float_axpy(teff_over(x), 0.5f, x, y);
}

TEFF_KERNEL(byte_blend, (i), each_in(uint8_t, x), each_in(uint8_t, y), each_out(uint8_t, out)) {
  *out = blend(x, y);
}

void with_teff_byte_blend(const problem *p) {
  TEFF_SCOPED teff_view(uint8_t, 1) x = ARRAY(uint8_t, x, p -> count), y = ARRAY(uint8_t, y, p->count),
                                    out = ARRAY(uint8_t, out, p->count);
  while (again()) byte_blend(teff_over(x), x, y, out);
}

TEFF_KERNEL(int_hash, (i), each_in(uint32_t, x), each_out(uint32_t, out)) { *out = scramble(scramble(x)); }

void with_teff_int_hash(const problem *p) {
  TEFF_SCOPED teff_view(uint32_t, 1) x = ARRAY(uint32_t, x, p -> count), out = ARRAY(uint32_t, out, p->count);
  while (again()) int_hash(teff_over(x), x, out);
}

TEFF_ELEMENT(particle);
TEFF_KERNEL(struct_move, (i), value(float, dt), each_inout(particle, one)) { move(one, dt); }

void with_teff_struct_move(const problem *p) {
  TEFF_SCOPED teff_view(particle, 1) all = ARRAY(particle, out, p->count);
  while (again()) struct_move(teff_over(all), 0.25f, all);
}

TEFF_ELEMENT(triple);
TEFF_KERNEL(struct_cross, (i), each_in(triple, x), each_in(triple, y), each_out(triple, out)) {
  *out = cross(x, y);
}

void with_teff_struct_cross(const problem *p) {
  TEFF_SCOPED teff_view(triple, 1) x = ARRAY(triple, x, p->count), y = ARRAY(triple, y, p->count),
                                   out = ARRAY(triple, out, p->count);
  while (again()) struct_cross(teff_over(x), x, y, out);
}

TEFF_KERNEL(exp_sin, (i), each_in(double, x), each_out(double, out)) { *out = damped_wave(x); }

void with_teff_exp_sin(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count), out = ARRAY(double, out, p->count);
  while (again()) exp_sin(teff_over(x), x, out);
}

TEFF_KERNEL(float_exp, (i), each_in(float, x), each_out(float, out)) { *out = logistic(x); }

void with_teff_float_exp(const problem *p) {
  TEFF_SCOPED teff_view(float, 1) x = ARRAY(float, x, p -> count), out = ARRAY(float, out, p->count);
  while (again()) float_exp(teff_over(x), x, out);
}

TEFF_KERNEL(log_if, (i), each_in(double, x), each_out(double, out)) { *out = entropy(x); }

void with_teff_log_if(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count), out = ARRAY(double, out, p->count);
  while (again()) log_if(teff_over(x), x, out);
}

TEFF_KERNEL(gather, (i), in(double, 1, x), each_in(int, from), each_out(double, out)) {
  *out = teff_at(x, from);
}

void with_teff_gather(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count), out = ARRAY(double, out, p->count);
  TEFF_SCOPED teff_view(int, 1) from = ARRAY(int, y, p -> count);
  while (again()) gather(teff_over(out), x, from, out);
}

TEFF_KERNEL(gather_four, (i), in(float, 1, x), in(int, 2, from), each_out(float, out)) {
  for (int k = 0; k < 4; k++) *out += teff_at(x, teff_at(from, i, k));
}

void with_teff_gather_four(const problem *p) {
  TEFF_SCOPED teff_view(float, 1) x = ARRAY(float, x, p -> count), out = ARRAY(float, out, p->count);
  TEFF_SCOPED teff_view(int, 2) from = ARRAY(int, y, p -> count, 4);
  while (again()) gather_four(teff_over(out), x, from, out);
}

TEFF_KERNEL(uneven_ramp, (i), value(double, slope), each_in(uint32_t, x), each_out(uint32_t, out)) {
  *out = scramble_often(x, ramp_steps(i, slope));
}

void with_teff_uneven_ramp(const problem *p) {
  TEFF_SCOPED teff_view(uint32_t, 1) x = ARRAY(uint32_t, x, p -> count), out = ARRAY(uint32_t, out, p->count);
  while (again()) uneven_ramp(teff_over(x), ramp_slope(p->count), x, out);
}

TEFF_KERNEL(uneven_spike, (i), value(teff_index, n), each_in(uint32_t, x), each_out(uint32_t, out)) {
  *out = scramble_often(x, spike_steps(i, n));
}

void with_teff_uneven_spike(const problem *p) {
  TEFF_SCOPED teff_view(uint32_t, 1) x = ARRAY(uint32_t, x, p -> count), out = ARRAY(uint32_t, out, p->count);
  while (again()) uneven_spike(teff_over(x), p->count, x, out);
}
