#include "workload.h"

#include "support.h"
#include <math.h>
#include <teff/formula.h>
#include <teff/graph.h>

static uint64_t digest;

static void note_bytes(const void *bytes, size_t size) {
  for (size_t k = 0; k < size; k++) digest = (digest ^ ((const uint8_t *)bytes)[k]) * 0x100000001B3U;
}

#define NOTE_VIEW(view, count)                                                          \
  do {                                                                                  \
    note_bytes(teff_open_read(view, TEFF_HOST).data, sizeof(double) * (size_t)(count)); \
    teff_close(view);                                                                   \
  } while (0)

static double ragged(teff_index i) { return 1 / (double)(i % 977 + 3) * (double)(1 << i % 13) - 0.1; }

TEFF_KERNEL(make_line, (i), each_out(double, x)) { *x = ragged(i); }
TEFF_KERNEL(make_plane, (i, j), each_out(double, x)) { *x = ragged(i * 31 + j); }
TEFF_KERNEL(dot, (i), each_in(double, x), each_in(double, y), reduce(sum, double, total)) { *total += x * y; }

uint64_t run_little(void) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", 1000);
  double total;
  make_line(teff_over(x), x);
  dot(teff_over(x), x, x, &total);
  digest = 1;
  note_bytes(&total, sizeof total);
  return digest;
}

/* Fused naively, these would contract across their links, and pow would see a constant exponent. */
TEFF_KERNEL(scale, (i), each_in(double, x), each_out(double, y), each_out(double, power)) {
  *y = x * 1.1;
  *power = 0.5;
}
TEFF_KERNEL(shift, (i), each_inout(double, y), each_in(double, x), each_inout(double, power)) {
  *y = *y + x;
  *power = pow(fabs(x), *power) + x * x - *y * sin(x);
}
TEFF_KERNEL(running, (i), each_in(double, x), each_out(double, y), scan(sum, double, total)) {
  *y = *total += x * x;
}

static void run_lines(teff_index count) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", count), y = teff_new(double, "y", count),
                                   power = teff_new(double, "power", count);
  double totals[3];
  make_line(teff_over(x), x);
  scale(teff_over(x), x, y, power);
  shift(teff_over(x), y, x, power);
  dot(teff_over(x), y, power, &totals[0]);
  const teff_view(double, 1) odd = teff_step(x, 0, 2);
  dot(teff_over(odd), odd, odd, &totals[1]);
  running(teff_over(x), power, y, &totals[2]);
  note_bytes(totals, sizeof totals);
  NOTE_VIEW(y, count);
  NOTE_VIEW(power, count);
}

TEFF_KERNEL(dot_into, (i), each_in(double, x), each_in(double, y), reduce_into(sum, double, total)) {
  *total += x * y;
}

/* The same launches give the same bits by themselves and as a graph. */
static void run_chain(teff_index count) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", count), y = teff_new(double, "y", count),
                                   power = teff_new(double, "power", count);
  TEFF_SCOPED teff_view(double, 0) total = teff_new(double, "total");
  make_line(teff_over(x), x);
  double totals[2];
  for (int is_graph = 0; is_graph < 2; is_graph++) {
    if (is_graph) teff_graph_begin();
    scale(teff_over(x), x, y, power);
    shift(teff_over(x), y, x, power);
    dot_into(teff_over(x), y, power, total);
    teff_graph *graph = is_graph ? teff_graph_end() : NULL;
    if (graph) teff_graph_run(graph);
    teff_graph_free(graph);
    totals[is_graph] = teff_get(total);
    teff_set(total, 0);
  }
  assert_memory_equal(&totals[0], &totals[1], sizeof *totals);
  note_bytes(totals, sizeof totals);
  NOTE_VIEW(power, count);
}

TEFF_KERNEL(squares, (i, j), each_in(double, x), reduce(sum, double, total)) { *total += x * x; }
TEFF_KERNEL(relax, (i, j), in(double, 2, u), each_out(double, next), reduce(sum, double, change)) {
  *next = 0.3 * teff_at(u, i - 1, j) + 0.3 * teff_at(u, i + 1, j) -
          0.7 * teff_at(u, i, j - 1) * teff_at(u, i, j + 1);
  *change += *next - teff_at(u, i, j);
}
TEFF_TEAM_KERNEL(row_sums, (i), in(double, 2, u), reduce(sum, double, total)) {
  double sum = 0;
  teff_vector_for (j, 0, u.extent[1]) sum += teff_at(u, i, j) * teff_at(u, i, j);
  *total += teff_vector_reduce(sum, double, sum);
}

static void run_planes(teff_index rows, teff_index columns, unsigned flags) {
  TEFF_SCOPED teff_view(double, 2) u = teff_new_with(flags, double, "u", rows, columns),
                                   next = teff_new_with(flags, double, "next", rows, columns);
  double totals[3];
  make_plane(teff_over(u), u);
  squares(teff_over(u), u, &totals[0]);
  relax(teff_range(1, rows - 1, 1, columns - 1), u, next, &totals[1]);
  row_sums(teff_with_lanes(teff_with_team_size(teff_range(0, 20), 4), 8), u, &totals[2]);
  note_bytes(totals, sizeof totals);
  NOTE_VIEW(next, rows * columns);
}

/* A formula is interpreted at first, and compiled once it has had sixteen launches. */
static void run_formula(void) {
  enum { COUNT = 100, LAUNCHES = 20 };
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", COUNT), y = teff_new(double, "y", COUNT);
  teff_formula formula =
      teff_formula_new("x*1.1 + t*x + pow(abs(x), 0.5) + (x > 0 ? log(x) : tan(x))", "x,t");
  make_line(teff_over(x), x);
  const uint64_t before = digest;
  for (uint64_t launch = 0, first = 0; launch < LAUNCHES; launch++) {
    teff_eval_into(y, formula, x, 0.7);
    digest = before;
    NOTE_VIEW(y, COUNT);
    if (launch == 0) first = digest;
    assert_int_equal(digest, first);
  }
  teff_formula_free(&formula);
}

uint64_t run_everything(void) {
  const teff_index large = can_be_large() ? 3000 : 170;
  digest = 1;
  run_lines(777);
  run_lines(large * large / 2);
  run_chain(777);
  run_chain(large * large / 2);
  run_planes(large, large + 3, 0);
  run_planes(33, 21, TEFF_COLUMN_MAJOR);
  run_formula();
  return digest;
}
