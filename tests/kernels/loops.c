/* Shapes that take loops of their own on the CPU: merged axes, rows of two and three, and packed inputs. */
#include "support.h"

static teff_index code_of(teff_index i, teff_index j, teff_index k) { return 1000003 * i + 1009 * j + k; }

TEFF_KERNEL(number, (i, j, k), each_out(long, out)) { *out = code_of(i, j, k); }

TEFF_KERNEL(combine, (i, j, k), each_in(long, x), each_in(long, y), each_out(long, out),
            reduce(sum, long, total)) {
  *out = x + 2 * y + code_of(i, j, k);
  *total += x;
}

/* A window of `owner` with the given extents, whose first indices are -2, 5 and 0. */
static teff_view(long, 3)
    random_window(uint64_t *seed, const teff_index *extent, bool by_columns, teff_view(long, 3) * owner) {
  static const int steps[] = {-1, 2, 3, 4, 5};
  const int form = (int)random_below(seed, 8), axis = (int)random_below(seed, 3);
  const int step = form == 0 ? steps[random_below(seed, 5)] : 1, margin = form == 1;
  teff_index whole[3] = {extent[0], extent[1], extent[2]};
  whole[axis] = whole[axis] * (step < 0 ? 1 : step) + margin;
  const int first = by_columns ? 0 : 2, swapped = form == 2 ? 1 : form == 3 ? 2 - first : first;
  const teff_index kept = whole[first];
  whole[first] = whole[swapped];
  whole[swapped] = kept;
  *owner = teff_new_with(by_columns ? TEFF_COLUMN_MAJOR : 0, long, "owner", whole[0], whole[1], whole[2]);
  teff_view(long, 3) window = teff_step(teff_transpose(*owner, first, swapped), axis, step);
  return teff_origin(teff_slice(window, axis, margin, window.extent[axis]), -2, 5, 0);
}

static void check_combination(teff_view(long, 3) x, teff_view(long, 3) y, teff_view(long, 3) out,
                              teff_range range) {
  long total, sum = 0, wrong = 0;
  number(teff_over(x), x);
  number(teff_over(y), y);
  combine(range, x, y, out, &total);
  const teff_const_span(long, 3) got = teff_open_read(out, TEFF_HOST);
  for (teff_index i = range.begin[0]; i < range.end[0]; i++)
    for (teff_index j = range.begin[1]; j < range.end[1]; j++)
      for (teff_index k = range.begin[2]; k < range.end[2]; k++) {
        wrong += teff_at(got, i, j, k) != 4 * code_of(i, j, k);
        sum += code_of(i, j, k);
      }
  teff_close(out);
  assert_int_equal(wrong, 0);
  assert_int_equal(total, sum);
}

DEFINE_TEST(random_windows_keep_their_indices) {
  static const teff_index extents[] = {1, 2, 3, 7, 17, 35};
  uint64_t seed = 5;
  for (int round = 0; round < (can_be_large() ? 400 : 40); round++) {
    teff_index extent[3];
    for (int axis = 0; axis < 3; axis++) extent[axis] = extents[random_below(&seed, 6)];
    if (round % 8 < 2) extent[random_below(&seed, 3)] = can_be_large() ? 1100 : 20;
    teff_view(long, 3) owners[3], views[3];
    for (int k = 0; k < 3; k++) views[k] = random_window(&seed, extent, round % 2, &owners[k]);
    teff_range range = teff_over(views[0]);
    if (round % 5 == 0) range.begin[random_below(&seed, 3)]++;
    if (round % 7 == 0) range = teff_with_dynamic(range, 101);
    check_combination(views[0], views[1], views[round % 3 == 0 ? 1 : 2], range);
    for (int k = 0; k < 3; k++) teff_release(&owners[k]);
  }
}

DEFINE_TEST(merged_loops_past_a_million_iterations) {
  if (!can_be_large()) skip();
  static const teff_index shapes[][3] = {{1, 2000003, 3}, {3, 4099, 255}, {2, 4127, 255}};
  for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
    TEFF_SCOPED teff_view(long, 3) x = teff_new(long, "x", shapes[k][0], shapes[k][1], shapes[k][2]),
                                   out = teff_new(long, "out", shapes[k][0], shapes[k][1], shapes[k][2]);
    check_combination(x, x, out, teff_with_threads(teff_over(x), k == 0 ? 0 : 1));
  }
}

DEFINE_TEST(a_crossed_input_beside_an_output_that_streams) {
  if (!can_be_large()) skip();
  static const teff_index shapes[][3] = {{1, 3001, 4003}, {3, 20011, 203}};
  for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
    const teff_index *extent = shapes[k];
    TEFF_SCOPED teff_view(long, 3) x = teff_new(long, "x", extent[0], extent[1], extent[2]),
                                   y = teff_new(long, "y", extent[0], extent[2], extent[1]),
                                   out = teff_new(long, "out", extent[0], extent[1], extent[2]);
    check_combination(x, teff_transpose(y, 1, 2), out, teff_over(x));
  }
}

TEFF_KERNEL(number_rows, (i, c), each_out(double, v)) { *v = (double)(4 * i + c); }

TEFF_KERNEL(weigh, (i, c), each_in(double, v), in(double, 2, weights), each_out(double, out)) {
  *out = v + teff_at(weights, i, weights.extent[1] - 1 - c);
}

TEFF_KERNEL(add_up, (i, c), each_in(double, v), in(double, 2, weights), reduce_into(sum, double, total)) {
  *total += v * (double)c - teff_at(weights, i, c);
}

TEFF_KERNEL(sum_rows, (i), in(double, 2, v), each_out(double, sum)) {
  for (teff_index c = 0; c < v.extent[1]; c++) *sum += teff_at(v, i, c);
}

static void check_short_rows(teff_index n, teff_index width, teff_index pitch, bool in_graph) {
  TEFF_SCOPED teff_view(double, 2) v = teff_new(double, "v", n, width),
                                   out = teff_new(double, "out", n, width),
                                   padded = teff_new(double, "weights", n, pitch);
  TEFF_SCOPED teff_view(double, 1) sums = teff_new(double, "sums", n);
  TEFF_SCOPED teff_view(double, 0) total = teff_new(double, "total");
  const teff_view(double, 2) weights = teff_slice(padded, 1, 0, width);
  number_rows(teff_over(padded), padded);
  if (in_graph) teff_graph_begin();
  number_rows(teff_over(v), v);
  weigh(teff_over(v), v, weights, out);
  add_up(teff_over(v), out, weights, total);
  if (in_graph) {
    teff_graph *graph = teff_graph_end();
    teff_graph_run(graph);
    teff_graph_free(graph);
  }
  sum_rows(teff_over(sums), weights, sums);
  const teff_const_span(double, 2) got = teff_open_read(out, TEFF_HOST);
  const teff_const_span(double, 1) got_sums = teff_open_read(sums, TEFF_HOST);
  const teff_index columns = width * (width - 1) / 2, rows = n * (n - 1) / 2;
  long wrong = 0;
  for (teff_index i = 0; i < n; i++) {
    for (int c = 0; c < width; c++) wrong += teff_at(got, i, c) != (double)(8 * i + width - 1);
    wrong += teff_at(got_sums, i) != (double)(4 * width * i + columns);
  }
  teff_close(out);
  teff_close(sums);
  assert_int_equal(wrong, 0);
  assert_exactly(teff_get(total), (double)((8 * columns - 4 * width) * rows + (width - 2) * columns * n));
}

DEFINE_TEST(short_rows_with_indexed_views) {
  static const teff_index sizes[] = {1, 2, 5, 6, 33, 1001};
  for (teff_index width = 2; width <= 4; width++) {
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
      for (int form = 0; form < 4; form++) check_short_rows(sizes[k], width, width + form / 2, form % 2);
    if (width < 4 && can_be_large()) check_short_rows(2000003, width, width, width % 2);
  }
}

/* Each size of element has its own code for packing. */
#define DEFINE_PACKING_CHECK(T)                                                                  \
  TEFF_KERNEL(number_##T, (i, j), each_out(T, x)) { *x = (T)(131 * i + j); }                     \
  TEFF_KERNEL(follow_##T, (i, j), each_in(T, x), each_out(T, out)) { *out = (T)(x + 1); }        \
  static void check_packing_##T(void) {                                                          \
    enum { ROWS = 21, LENGTH = 150 };                                                            \
    TEFF_SCOPED teff_view(T, 2) out = teff_new(T, "out", ROWS, LENGTH);                          \
    for (teff_index step = -1; step <= 5; step++) {                                              \
      TEFF_SCOPED teff_view(T, 2) whole =                                                        \
          teff_new_with(step ? 0 : TEFF_COLUMN_MAJOR, T, "x", ROWS, LENGTH * teff_max(step, 1)); \
      const teff_view(T, 2) x = step ? teff_step(whole, 1, step) : whole;                        \
      number_##T(teff_over(x), x);                                                               \
      teff_fill(out, 0);                                                                         \
      follow_##T(teff_over(x), x, out);                                                          \
      const teff_const_span(T, 2) got = teff_open_read(out, TEFF_HOST);                          \
      int wrong = 0;                                                                             \
      for (int i = 0; i < ROWS; i++)                                                             \
        for (int j = 0; j < LENGTH; j++) wrong += teff_at(got, i, j) != (T)(131 * i + j + 1);    \
      teff_close(out);                                                                           \
      assert_int_equal(wrong, 0);                                                                \
    }                                                                                            \
  }

DEFINE_PACKING_CHECK(uint8_t)
DEFINE_PACKING_CHECK(uint16_t)
DEFINE_PACKING_CHECK(float)

DEFINE_TEST(stepped_and_crossed_inputs_of_each_size) {
  check_packing_uint8_t();
  check_packing_uint16_t();
  check_packing_float();
}

typedef struct {
  long first, second, third;
} trio;
TEFF_ELEMENT(trio);

TEFF_KERNEL(deal, (i), each_out(trio, out)) { *out = (trio){i, -i, 7}; }
TEFF_KERNEL(rotate, (i), each_in(trio, x), each_out(trio, out)) { *out = (trio){x.second, x.third, x.first}; }

TEFF_KERNEL(take, (i), each_in(trio, x), each_out(trio, emptied), reduce_into(sum, long, total)) {
  *total += x.first + 2 * x.second + 3 * x.third;
}

DEFINE_TEST(an_input_is_read_before_the_same_view_is_written) {
  const teff_index n = can_be_large() ? 2000003 : 1001;
  TEFF_SCOPED teff_view(trio, 1) all = teff_new(trio, "all", n);
  TEFF_SCOPED teff_view(long, 0) total = teff_new(long, "total");
  for (int in_graph = 0; in_graph < 2; in_graph++) {
    if (in_graph) teff_graph_begin();
    deal(teff_over(all), all);
    rotate(teff_over(all), all, all);
    take(teff_over(all), all, all, total);
    if (in_graph) {
      teff_graph *graph = teff_graph_end();
      teff_graph_run(graph);
      teff_graph_free(graph);
    }
    assert_int_equal(teff_get(total), n * (n - 1) + 14 * n);
    assert_int_equal(teff_get(all, n - 1).third, 0);
  }
}

TEFF_KERNEL(labour, (i), each_inout(long, visits), reduce(sum, double, total)) {
  double term = 1;
  for (int k = 0; k < (i / 50 == 13 ? 2000 : 1); k++) term = term / 2 + 1 / (double)(i + k + 1);
  *total += term;
  ++*visits;
}

/* Launches after the first are shared out in the light of the last one. */
DEFINE_TEST(uneven_work_runs_once_with_the_same_bits) {
  enum { N = 1000, LAUNCHES = 20 };
  TEFF_SCOPED teff_view(long, 1) visits = teff_new(long, "visits", N);
  double first, total;
  labour(teff_with_threads(teff_over(visits), 1), visits, &first);
  for (int launch = 1; launch < LAUNCHES; launch++) {
    labour(teff_over(visits), visits, &total);
    assert_near(total, first, backend_is("debug") ? 1e-9 : 0);
  }
  for (int i = 0; i < N; i++) assert_int_equal(teff_get(visits, i), LAUNCHES);
}

RUN_TESTS(TEST(random_windows_keep_their_indices), TEST(merged_loops_past_a_million_iterations),
          TEST(a_crossed_input_beside_an_output_that_streams), TEST(short_rows_with_indexed_views),
          TEST(stepped_and_crossed_inputs_of_each_size),
          TEST(an_input_is_read_before_the_same_view_is_written),
          TEST(uneven_work_runs_once_with_the_same_bits))
