/* The cases that reduce. Results stay on the device, on both sides, so that a graph can hold the launch. */
#include "teff_side.h"

TEFF_KERNEL(rank6_sum, (i, j, k, l, m, n), each_in(double, x), reduce_into(sum, double, total)) {
  *total += x;
}

void with_teff_rank6_sum(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(double, 6) x = ARRAY(double, x, s, s, s, s, s, s);
  TEFF_SCOPED teff_view(double, 0) total = teff_wrap_device(double, "total", p -> out);
  while (again()) rank6_sum(teff_over(x), x, total);
}

TEFF_KERNEL(nx3_energy, (i, c), each_in(double, v), in(double, 1, mass), reduce_into(sum, double, total)) {
  *total += teff_at(mass, i) * v * v;
}

void with_teff_nx3_energy(const problem *p) {
  TEFF_SCOPED teff_view(double, 2) v = ARRAY(double, x, p -> count, 3);
  TEFF_SCOPED teff_view(double, 1) mass = ARRAY(double, y, p -> count);
  TEFF_SCOPED teff_view(double, 0) total = teff_wrap_device(double, "total", p -> out);
  while (again()) nx3_energy(teff_over(v), v, mass, total);
}

TEFF_KERNEL(four_reductions, (i), each_in(double, x), reduce_into(sum, double, total),
            reduce_into(sum, double, squares), reduce_into(min, double, least),
            reduce_into(max, double, most)) {
  *total += x;
  *squares += x * x;
  *least = teff_min(*least, x);
  *most = teff_max(*most, x);
}

void with_teff_four_reductions(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count), out = ARRAY(double, out, 4);
  const teff_view(double, 0) total = teff_pick(out, 0, 0), squares = teff_pick(out, 0, 1),
                             least = teff_pick(out, 0, 2), most = teff_pick(out, 0, 3);
  while (again()) four_reductions(teff_over(x), x, total, squares, least, most);
}

TEFF_KERNEL(float_dot, (i), each_in(float, x), each_in(float, y), reduce_into(sum, float, total)) {
  *total += x * y;
}

void with_teff_float_dot(const problem *p) {
  TEFF_SCOPED teff_view(float, 1) x = ARRAY(float, x, p -> count), y = ARRAY(float, y, p->count);
  TEFF_SCOPED teff_view(float, 0) total = teff_wrap_device(float, "total", p -> out);
  while (again()) float_dot(teff_over(x), x, y, total);
}

TEFF_KERNEL(byte_count, (i), each_in(uint8_t, x), reduce_into(sum, int, dark)) { *dark += x < 100; }

void with_teff_byte_count(const problem *p) {
  TEFF_SCOPED teff_view(uint8_t, 1) x = ARRAY(uint8_t, x, p -> count);
  TEFF_SCOPED teff_view(int, 0) dark = teff_wrap_device(int, "dark", p -> out);
  while (again()) byte_count(teff_over(x), x, dark);
}

TEFF_ELEMENT(teff_located_double);
TEFF_KERNEL(find_least, (i), each_in(double, x), reduce_into(minloc, double, least)) {
  teff_minloc(least, x, i);
}

void with_teff_minloc(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count);
  TEFF_SCOPED teff_view(teff_located_double, 0) least =
      teff_wrap_device(teff_located_double, "least", p->out);
  while (again()) find_least(teff_over(x), x, least);
}

TEFF_KERNEL(sum_log_cos, (i), each_in(double, x), reduce_into(sum, double, total)) { *total += log_cos(x); }

void with_teff_sum_log_cos(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count);
  TEFF_SCOPED teff_view(double, 0) total = teff_wrap_device(double, "total", p -> out);
  while (again()) sum_log_cos(teff_over(x), x, total);
}
