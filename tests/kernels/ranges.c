/* Every index of a range runs once, whatever the rank, the layout and the options. */
#include "support.h"

static teff_index code(teff_index sum, teff_index index) { return sum * 131 + index + 7; }

#define VISIT(rank, indices, value)                                                      \
  TEFF_KERNEL(visit##rank, indices, each_inout(long, cell), reduce(sum, long, visits)) { \
    *cell += value;                                                                      \
    ++*visits;                                                                           \
  }                                                                                      \
  TEFF_KERNEL(add##rank, indices, each_inout(long, cell)) { *cell += value; }            \
  TEFF_KERNEL(mark##rank, indices, inout(long, rank, cells)) { teff_at(cells, TEFF_SPLAT_ indices) += value; }

VISIT(1, (i), code(0, i))
VISIT(2, (i, j), code(code(0, i), j))
VISIT(3, (i, j, k), code(code(code(0, i), j), k))
VISIT(4, (i, j, k, l), code(code(code(code(0, i), j), k), l))
VISIT(6, (i, j, k, l, m, n), code(code(code(code(code(code(0, i), j), k), l), m), n))
VISIT(5, (i, j, k, l, m), code(code(code(code(code(0, i), j), k), l), m))

static long run_all(teff_range range, teff_any_view view) {
  long visits = -1;
#define RUN(rank)                                           \
  case rank:                                                \
    visit##rank(range, teff_as(long, rank, view), &visits); \
    add##rank(range, teff_as(long, rank, view));            \
    mark##rank(range, teff_as(long, rank, view));           \
    break;
  switch (view.rank) { RUN(1) RUN(2) RUN(3) RUN(4) RUN(5) RUN(6) default : fail(); }
  return visits;
}

static void check_range(teff_range range, teff_any_view view) {
  const long visits = run_all(range, view);
  teff_any_span span;
  teff_any_open(view, TEFF_HOST, TEFF_READ, &span);
  teff_index count = 1, inside_count = 0, wrong = 0;
  for (int axis = 0; axis < view.rank; axis++) count *= view.extent[axis];
  for (teff_index number = 0; number < count; number++) {
    teff_index offset = 0, value = 0, rest = number;
    bool inside = true;
    for (int axis = 0; axis < view.rank; rest /= view.extent[axis++]) {
      const teff_index index = view.origin[axis] + rest % view.extent[axis];
      offset += rest % view.extent[axis] * span.stride[axis];
      value = code(value, index);
      inside &= index >= range.begin[axis] && index < range.end[axis];
    }
    inside_count += inside;
    wrong += ((const long *)span.data)[offset] != (inside ? 3 * value : 0);
  }
  teff_any_close(view);
  assert_int_equal(wrong, 0);
  assert_int_equal(visits, inside_count);
}

static void check_random_box(uint64_t *seed, teff_tuple extents) {
  const int rank = extents.rank;
  teff_any_view owner =
      teff_any_new(random_below(seed, 2) ? TEFF_COLUMN_MAJOR : 0, teff_element_of(long), "cells", extents);
  teff_any_view view = owner;
  if (random_below(seed, 4) == 0) view = teff_any_transpose(view, 0, (int)random_below(seed, (uint64_t)rank));
  if (random_below(seed, 4) == 0)
    view = teff_any_step(view, (int)random_below(seed, (uint64_t)rank), random_below(seed, 2) ? -1 : 2);
  teff_tuple origins = {.rank = rank};
  teff_range range = {.rank = rank};
  const bool tiled = random_below(seed, 3) == 0;
  for (int axis = 0; axis < rank; axis++) {
    origins.at[axis] = (teff_index)random_below(seed, 7) - 3;
    const teff_index margin = view.extent[axis] > 2;
    range.begin[axis] = origins.at[axis] + margin * (teff_index)random_below(seed, 2);
    range.end[axis] = origins.at[axis] + view.extent[axis] - margin * (teff_index)random_below(seed, 2);
    range.tile[axis] = tiled ? (int)random_below(seed, 9) : 0;
  }
  if (random_below(seed, 4) == 0) range = teff_with_dynamic(range, 1 + (int)random_below(seed, 50));
  check_range(range, teff_any_origin(view, origins));
  teff_any_release(&owner);
}

DEFINE_TEST(small_boxes_of_every_rank) {
  static const uint64_t longest[] = {0, 3000, 300, 40, 12, 7, 5};
  uint64_t seed = 1;
  for (int round = 0; round < 180; round++) {
    teff_tuple extents = {.rank = 1 + round % 6};
    for (int axis = 0; axis < extents.rank; axis++)
      extents.at[axis] = 1 + (teff_index)random_below(&seed, longest[extents.rank]);
    check_random_box(&seed, extents);
  }
}

/* Large enough for GPU threads to repeat and for CPU threads to tile. */
DEFINE_TEST(large_boxes) {
  if (!can_be_large()) skip();
  const teff_tuple shapes[] = {teff_extents(1300003),
                               teff_extents(1201, 1104),
                               teff_extents(450001, 3),
                               teff_extents(3, 450001),
                               teff_extents(35, 208, 208),
                               teff_extents(9, 37, 65, 67),
                               teff_extents(5, 4, 7, 22, 23, 21)};
  uint64_t seed = 2;
  for (size_t k = 0; k < 3 * sizeof shapes / sizeof *shapes; k++) check_random_box(&seed, shapes[k / 3]);
}

TEFF_KERNEL(add_indices, (i, j), each_inout(int, cell)) { *cell += (int)(i + j); }

DEFINE_TEST(more_rows_or_columns_than_a_grid_has) {
  for (unsigned flags = 0; flags <= TEFF_COLUMN_MAJOR; flags++) {
    TEFF_SCOPED teff_view(int, 2) v = teff_new_with(flags, int, "wide", 2, 131072);
    add_indices(teff_over(v), v);
    teff_const_span(int, 2) s = teff_open_read(v, TEFF_HOST);
    int wrong = 0;
    for (int i = 0; i < 2; i++)
      for (int j = 0; j < 131072; j++) wrong += teff_at(s, i, j) != i + j;
    teff_close(v);
    assert_int_equal(wrong, 0);
  }
}

DEFINE_TEST(lower_bounds) {
  TEFF_SCOPED teff_view(long, 2) v = teff_new(long, "cells", 6, 6);
  check_range(teff_range(2, 4, 3, 5), teff_any(v));
  assert_int_equal(teff_get(v, 3, 4), 3 * code(code(0, 3), 4));
}

TEFF_KERNEL(count_indices, (i), reduce(sum, uint64_t, total), reduce(max, long, last)) {
  *total += (uint64_t)i;
  *last = teff_max(*last, i);
}

DEFINE_TEST(more_than_four_billion_iterations) {
  if (!can_be_large()) skip();
  const uint64_t n = (1ul << 32) + 1000;
  uint64_t total;
  long last;
  count_indices(teff_range(0, (teff_index)n), &total, &last);
  assert_int_equal(total, n / 2 * (n - 1));
  assert_int_equal(last, n - 1);
}

TEFF_KERNEL(sum_numbers, (i, j, k), value(long, rows), value(long, columns), reduce(sum, uint64_t, total),
            reduce(sum, uint64_t, outside)) {
  *total += (uint64_t)((i * rows + j) * columns + k);
  *outside += (j >= rows) | (k >= columns);
}

/* The box could be a stencil's, so a GPU does not merge this kernel's axes. */
TEFF_KERNEL(sum_in_tiles, (i, j, k), value(long, rows), value(long, columns), in(long, 3, zero),
            reduce(sum, uint64_t, total)) {
  *total += (uint64_t)((i * rows + j) * columns + k + teff_at(zero, 0, 0, 0) + (j >= rows) + (k >= columns));
}

/* A GPU finds a thread's indices with 32-bit divisions up to 2^31 iterations, and with wider ones from there.
 */
DEFINE_TEST(boxes_on_either_side_of_two_billion_iterations) {
  if (!backend_is("cuda") || !can_be_large()) skip();
  TEFF_SCOPED teff_view(long, 3) zero = teff_new(long, "zero", 1, 1, 1);
  const long shapes[][3] = {{3, 9806000, 73}, {3, 9805000, 73}, {2, 2, 536850001}};
  for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
    const long *extent = shapes[k];
    const uint64_t n = (uint64_t)(extent[0] * extent[1] * extent[2]);
    uint64_t total, outside;
    const teff_range range = teff_range(0, extent[0], 0, extent[1], 0, extent[2]);
    sum_in_tiles(range, extent[1], extent[2], zero, &total);
    assert_int_equal(total, n * (n - 1) / 2);
    sum_numbers(range, extent[1], extent[2], &total, &outside);
    assert_int_equal(total, n * (n - 1) / 2);
    assert_int_equal(outside, 0);
  }
}

TEFF_KERNEL(raise_bytes, (i), each_inout(uint8_t, cell)) { *cell += (uint8_t)(i % 5 + 1); }

TEFF_KERNEL(count_raised, (i), value(int, times), each_in(uint8_t, cell), reduce_into(sum, long, right)) {
  *right += cell == times * (i % 5 + 1);
}

/* GPU threads take more bytes at a time than words, and kernels that are waited for signal their own end. */
DEFINE_TEST(bytes_with_a_wait_after_each_launch) {
  enum { TIMES = 4 };
  const long sizes[] = {1, 4095, 4097, 16128, 16129, 270001, 540673, 1300003};
  TEFF_SCOPED teff_view(long, 0) right = teff_new(long, "right");
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes && (can_be_large() || sizes[k] < 100000); k++) {
    TEFF_SCOPED teff_view(uint8_t, 1) cells = teff_new(uint8_t, "cells", sizes[k] + 1);
    for (int times = 1; times <= TIMES; times++) {
      raise_bytes(teff_range(0, sizes[k]), cells);
      teff_wait();
      count_raised(teff_over(cells), times, cells, right);
      teff_wait();
      assert_int_equal(teff_get(right), sizes[k]);
    }
  }
}

TEFF_KERNEL(three_outputs, (i, j), in(double, 2, u), each_out(double, a), each_out(float, b),
            each_out(int8_t, c)) {
  *a = teff_at(u, i, j - 1) + (double)j;
  if (j % 3) *b = (float)i;
  *c = (int8_t)(i + j);
}

TEFF_KERNEL(check_outputs, (i, j), value(long, n), each_in(double, a), each_in(float, b), each_in(int8_t, c),
            reduce(sum, long, wrong)) {
  if (j == 0 || j == n - 1)
    *wrong += a != -1 || b != -1 || c != -1;
  else
    *wrong += a != (double)(j + 2) || b != (j % 3 ? (float)i : 0) || c != (int8_t)(i + j);
}

/* Outputs larger than any cache take the streaming path on the CPU. */
DEFINE_TEST(outputs_that_stream) {
  if (!can_be_large()) skip();
  const teff_index widths[] = {5003, 101};
  for (size_t k = 0; k < 2; k++) {
    const teff_index n = widths[k], rows = 20000000 / n;
    TEFF_SCOPED teff_view(double, 2) u = teff_new(double, "u", rows, n), a = teff_new(double, "a", rows, n);
    TEFF_SCOPED teff_view(float, 2) b = teff_new(float, "b", rows, n);
    TEFF_SCOPED teff_view(int8_t, 2) c = teff_new(int8_t, "c", rows, n);
    teff_fill(u, 2);
    teff_fill(a, -1);
    teff_fill(b, -1);
    teff_fill(c, -1);
    three_outputs(teff_range(0, rows, 1, n - 1), u, a, b, c);
    long wrong;
    check_outputs(teff_over(a), n, a, b, c, &wrong);
    assert_int_equal(wrong, 0);
  }
}

DEFINE_TEST(bad_ranges) {
  TEFF_SCOPED teff_view(int, 2) v = teff_new(int, "grid", 200, 200);
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(100, 95, 100, 105), v), "add_indices", "reversed",
               "[100, 95)");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(0, 0, 5, 4), v), "reversed");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(0, 201, 0, 5), v), "grid", "[0, 201)", "[0, 200)");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(0, 5, -1, 5), v), "grid", "index 1");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(0, 5), v), "2 indices");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(0, 1l << 40, 0, 1l << 40), v), "overflows");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_range(INT64_MIN, INT64_MAX, 0, 1), v), "overflows");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_with_tiles(teff_over(v), 4), v), "teff_with_tiles");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_with_dynamic(teff_over(v), -1), v), "negative");
  assert_error(TEFF_ERROR_ARGUMENT, add_indices(teff_with_lanes(teff_over(v), 4), v), "TEFF_TEAM_KERNEL");
  assert_int_equal(add_indices(teff_range(500, 500, 0, 900), v), TEFF_OK);
  assert_int_equal(teff_get(v, 3, 4), 0);
}

RUN_TESTS(TEST(small_boxes_of_every_rank), TEST(large_boxes), TEST(more_rows_or_columns_than_a_grid_has),
          TEST(lower_bounds), TEST(more_than_four_billion_iterations),
          TEST(boxes_on_either_side_of_two_billion_iterations), TEST(bytes_with_a_wait_after_each_launch),
          TEST(outputs_that_stream), TEST(bad_ranges))
