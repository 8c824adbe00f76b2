/* The cases with high ranks, short rows and windows. */
#include "teff_side.h"

TEFF_KERNEL(rank4_add, (i, j, k, l), each_in(double, x), each_in(double, y), each_out(double, out)) {
  *out = x + y;
}

void with_teff_rank4_add(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(double, 4) x = ARRAY(double, x, s, s, s, s), y = ARRAY(double, y, s, s, s, s),
                                   out = ARRAY(double, out, s, s, s, s);
  while (again()) rank4_add(teff_over(x), x, y, out);
}

TEFF_KERNEL(rank4_stencil, (i, j, k, l), in(double, 4, u), each_out(double, out)) {
  *out = teff_at(u, i - 1, j, k, l) + teff_at(u, i + 1, j, k, l) + teff_at(u, i, j - 1, k, l) +
         teff_at(u, i, j + 1, k, l) + teff_at(u, i, j, k - 1, l) + teff_at(u, i, j, k + 1, l) +
         teff_at(u, i, j, k, l - 1) + teff_at(u, i, j, k, l + 1);
}

void with_teff_rank4_stencil(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(double, 4) u = ARRAY(double, x, s, s, s, s), out = ARRAY(double, out, s, s, s, s);
  while (again()) rank4_stencil(teff_range(1, s - 1, 1, s - 1, 1, s - 1, 1, s - 1), u, out);
}

TEFF_KERNEL(rank5_weigh, (i, j, k, l, m), each_in(float, x), in(float, 1, weights), each_out(float, out)) {
  *out = x * teff_at(weights, m);
}

void with_teff_rank5_weigh(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(float, 5) x = ARRAY(float, x, s, s, s, s, s), out = ARRAY(float, out, s, s, s, s, s);
  TEFF_SCOPED teff_view(float, 1) weights = ARRAY(float, y, s);
  while (again()) rank5_weigh(teff_over(x), x, weights, out);
}

TEFF_KERNEL(nx3_axpy, (i, c), value(double, dt), each_in(double, v), each_inout(double, r)) { *r += dt * v; }

void with_teff_nx3_axpy(const problem *p) {
  TEFF_SCOPED teff_view(double, 2) v = ARRAY(double, x, p -> count, 3), r = ARRAY(double, out, p->count, 3);
  while (again()) nx3_axpy(teff_over(v), 0.5, v, r);
}

TEFF_KERNEL(nx3_by_row, (i, c), each_in(double, v), in(double, 1, mass), each_out(double, momentum)) {
  *momentum = teff_at(mass, i) * v;
}

void with_teff_nx3_by_row(const problem *p) {
  TEFF_SCOPED teff_view(double, 2) v = ARRAY(double, x, p -> count, 3), out = ARRAY(double, out, p->count, 3);
  TEFF_SCOPED teff_view(double, 1) mass = ARRAY(double, y, p -> count);
  while (again()) nx3_by_row(teff_over(v), v, mass, out);
}

TEFF_KERNEL(drift, (i, c), value(double, dt), in(double, 2, v), inout(double, 2, r)) {
  teff_at(r, i, c) += dt * teff_at(v, i, c);
}

static void drift_rows_of(int width, const problem *p) {
  TEFF_SCOPED teff_view(double, 2) v = ARRAY(double, x, p -> count, width),
                                   r = ARRAY(double, out, p->count, width);
  while (again()) drift(teff_over(v), 0.5, v, r);
}

void with_teff_nx3_spans(const problem *p) { drift_rows_of(3, p); }
void with_teff_nx2_spans(const problem *p) { drift_rows_of(2, p); }

TEFF_KERNEL(nx3_norms, (i), in(double, 2, v), each_out(double, norm)) {
  for (int c = 0; c < 3; c++) *norm += teff_at(v, i, c) * teff_at(v, i, c);
}

void with_teff_nx3_norms(const problem *p) {
  TEFF_SCOPED teff_view(double, 2) v = ARRAY(double, x, p -> count, 3);
  TEFF_SCOPED teff_view(double, 1) norms = ARRAY(double, out, p -> count);
  while (again()) nx3_norms(teff_over(norms), v, norms);
}

TEFF_KERNEL(column_stencil, (i, j), in(float, 2, u), each_out(float, out)) {
  *out = teff_at(u, i - 1, j) + teff_at(u, i + 1, j) + teff_at(u, i, j - 1) + teff_at(u, i, j + 1);
}

void with_teff_column_stencil(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(float, 2) x = ARRAY(float, x, s, s), out = ARRAY(float, out, s, s);
  const teff_view(float, 2) u = teff_transpose(x, 0, 1), next = teff_transpose(out, 0, 1);
  while (again()) column_stencil(teff_range(1, s - 1, 1, s - 1), u, next);
}

TEFF_KERNEL(add, (i, j), each_in(double, x), each_in(double, y), each_out(double, out)) { *out = x + y; }

static teff_view(double, 2) inside(teff_view(double, 2) square) {
  return teff_slice(teff_slice(square, 0, 1, square.extent[0] - 1), 1, 1, square.extent[1] - 1);
}

void with_teff_inner_window(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(double, 2) x = ARRAY(double, x, s, s), y = ARRAY(double, y, s, s),
                                   out = ARRAY(double, out, s, s);
  const teff_view(double, 2) a = inside(x), b = inside(y), sum = inside(out);
  while (again()) add(teff_over(sum), a, b, sum);
}

void with_teff_mixed_layouts(const problem *p) {
  const teff_index s = p->side;
  TEFF_SCOPED teff_view(double, 2) x = ARRAY(double, x, s, s), y = ARRAY(double, y, s, s),
                                   out = ARRAY(double, out, s, s);
  const teff_view(double, 2) by_columns = teff_transpose(y, 0, 1);
  while (again()) add(teff_over(out), x, by_columns, out);
}

TEFF_KERNEL(square_plus_one, (i), each_in(float, x), each_out(float, out)) { *out = x * x + 1; }

void with_teff_every_other(const problem *p) {
  TEFF_SCOPED teff_view(float, 1) x = ARRAY(float, x, 2 * p -> count), out = ARRAY(float, out, p->count);
  const teff_view(float, 1) even = teff_step(x, 0, 2);
  while (again()) square_plus_one(teff_over(out), even, out);
}

TEFF_KERNEL(mean, (i), each_in(double, x), each_in(double, y), each_out(double, out)) { *out = (x + y) / 2; }

void with_teff_one_column(const problem *p) {
  TEFF_SCOPED teff_view(double, 2) x = ARRAY(double, x, p -> count, 3), out = ARRAY(double, out, p->count, 3);
  const teff_view(double, 1) first = teff_pick(x, 1, 0), last = teff_pick(x, 1, 2),
                             middle = teff_pick(out, 1, 1);
  while (again()) mean(teff_over(middle), first, last, middle);
}

void with_teff_same_view_twice(const problem *p) {
  TEFF_SCOPED teff_view(double, 1) x = ARRAY(double, x, p -> count), out = ARRAY(double, out, p->count);
  while (again()) mean(teff_over(x), x, out, out);
}
