/* What each role gives the body, and which arguments may overlap. */
#undef NDEBUG
#include "support.h"

#include <assert.h>
#include <complex.h>
#include <math.h>
#include <string.h>

typedef struct {
  float x, y, z;
} point;
TEFF_ELEMENT(point);

TEFF_KERNEL(relax, (i, j), in(double, 2, u), inout(double, 2, next), reduce(max, double, change)) {
  double v = (teff_at(u, i - 1, j) + teff_at(u, i + 1, j) + teff_at(u, i, j - 1) + teff_at(u, i, j + 1)) / 4;
  teff_at(next, i, j) = v;
  *change = teff_max(*change, fabs(v - teff_at(u, i, j)));
}

DEFINE_TEST(whole_views) {
  TEFF_SCOPED teff_view(double, 2) u = teff_new(double, "u", 100, 100),
                                   next = teff_new(double, "next", 100, 100);
  teff_fill(teff_pick(u, 0, 0), 100.0);
  teff_fill(next, 9);
  double change;
  relax(teff_range(1, 99, 1, 99), u, next, &change);
  assert_exactly(change, 25);
  assert_exactly(teff_get(next, 1, 1), 25);
  assert_exactly(teff_get(next, 0, 1), 9);
}

TEFF_KERNEL(move, (i), value(point, by), value(char, scale), each_in(point, from), each_out(point, to),
            each_inout(int, count)) {
  ++*count;
  if (i % 2) return;
  to->x = from.x + by.x * scale;
  to->z = from.z + by.z * scale;
}

DEFINE_TEST(each_roles_with_structs_and_early_return) {
  TEFF_SCOPED teff_view(point, 1) from = teff_new(point, "from", 100), to = teff_new(point, "to", 100);
  TEFF_SCOPED teff_view(int, 1) count = teff_new(int, "count", 100);
  teff_fill(from, (point){1, 2, 3});
  teff_fill(to, (point){7, 7, 7});
  teff_fill(count, 4);
  move(teff_range(0, 99), (point){1, 1, 2}, 10, from, to, count);
  const point wanted[] = {{11, 0, 23}, {0, 0, 0}, {7, 7, 7}},
              got[] = {teff_get(to, 98), teff_get(to, 97), teff_get(to, 99)};
  assert_memory_equal(got, wanted, sizeof wanted);
  assert_int_equal(teff_get(count, 97), 5);
  assert_int_equal(teff_get(count, 99), 4);
}

static double weigh(const double *weights, int count, teff_index i) {
  double total = 0;
  for (int k = 0; k < count; k++) total += weights[k] * (double)i;
  return total;
}

/* The names are ones that the macro's own code, its role words or the C library might also use. */
TEFF_KERNEL(awkward_names, (index), in_array(double, in), inout_array(double, value), value(int, sum),
            in(double, 0, y1), value(teff_complex, rank), value(int, end)) {
  value[index] = weigh(in, sum, index) * teff_at(y1) + cimag(rank * I) + end;
}

DEFINE_TEST(arrays_scalars_and_any_names) {
  TEFF_SCOPED teff_view(double, 1) weights = teff_new(double, "weights", 3),
                                   out = teff_new(double, "out", 10);
  TEFF_SCOPED teff_view(double, 0) scale = teff_new(double, "scale");
  teff_fill(weights, 2);
  teff_set(scale, 0.5);
  awkward_names(teff_range(0, 8), weights, teff_slice(out, 0, 2, 10), 3, scale, 100 + I, 1000);
  assert_exactly(teff_get(out, 9), 21 + 100 + 1000);
  assert_exactly(teff_get(out, 1), 0);
  assert_error(TEFF_ERROR_ARGUMENT,
               awkward_names(teff_range(0, 5), weights, teff_step(out, 0, 2), 3, scale, 0, 0), "out",
               "stride 2");
  assert_error(TEFF_ERROR_ARGUMENT,
               awkward_names(teff_range(0, 5), weights, out, 3, (teff_view(double, 0)){0}, 0, 0), "y1",
               "empty");
}

#define EIGHT(f, p) f(p##0), f(p##1), f(p##2), f(p##3), f(p##4), f(p##5), f(p##6), f(p##7)
#define READ(name) in(int, 8, name)
#define GIVE(name) wide
#define LAST(name) teff_at(name, 0, 0, 0, 0, 0, 0, 0, i)

/* Its arguments take more than 4 KB. */
TEFF_KERNEL(most_roles, (i), EIGHT(READ, a), EIGHT(READ, b), EIGHT(READ, c), READ(d0), READ(d1), READ(d2),
            READ(d3), READ(d4), READ(d5), READ(d6), reduce(sum, int, total)) {
  *total += LAST(a0) + LAST(b3) + LAST(c7) + LAST(d6);
}

TEFF_KERNEL(no_roles, (i)) { assert(i < 3); }

DEFINE_TEST(from_no_roles_to_32) {
  TEFF_SCOPED teff_view(int, 8) wide = teff_new(int, "wide", 1, 2, 1, 2, 1, 2, 1, 5);
  teff_fill(wide, 3);
  int total;
  most_roles(teff_range(0, 5), EIGHT(GIVE, a), EIGHT(GIVE, b), EIGHT(GIVE, c), wide, wide, wide, wide, wide,
             wide, wide, &total);
  assert_int_equal(total, 60);
  assert_int_equal(no_roles(teff_range(0, 3)), TEFF_OK);
}

TEFF_KERNEL(add, (i), each_in(int, a), each_in(int, b), each_out(int, c)) { *c = a + b; }
TEFF_KERNEL(shift, (i), in(int, 1, a), each_out(int, b)) { *b = teff_at(a, 0); }

TEFF_KERNEL(write_then_read, (i), inout(int, 1, a), in(int, 1, b), each_out(int, seen)) {
  const int before = teff_at(b, i);
  teff_at(a, i) += 1;
  *seen = 10 * before + teff_at(b, i);
}

DEFINE_TEST(allowed_overlaps) {
  TEFF_SCOPED teff_view(int, 2) table = teff_new(int, "table", 1000, 3);
  TEFF_SCOPED teff_view(int, 1) v = teff_new(int, "v", 1000), seen = teff_new(int, "seen", 1000);
  teff_fill(table, 1);
  teff_fill(v, 2);
  add(teff_over(v), v, v, v);
  assert_int_equal(teff_get(v, 999), 4);
  write_then_read(teff_over(v), v, v, seen);
  assert_int_equal(teff_get(seen, 500), 45);
  add(teff_over(v), teff_pick(table, 1, 0), teff_pick(table, 1, 1), teff_pick(table, 1, 2));
  assert_int_equal(teff_get(table, 999, 2), 2);
  add(teff_range(0, 500), teff_step(v, 0, 2), teff_step(v, 0, 2), teff_step(teff_slice(v, 0, 1, 1000), 0, 2));
  assert_int_equal(teff_get(v, 999), 10);
  shift(teff_range(1, 1000), teff_slice(v, 0, 0, 1), v);
  assert_int_equal(teff_get(v, 999), 5);
}

DEFINE_TEST(refused_overlaps) {
  TEFF_SCOPED teff_view(int, 1) v = teff_new(int, "shared", 100);
  teff_fill(v, 1);
  assert_error(TEFF_ERROR_ARGUMENT, shift(teff_over(v), v, v), "shift", "a and b overlap", "shared");
  assert_error(TEFF_ERROR_ARGUMENT, add(teff_range(0, 99), v, v, teff_slice(v, 0, 1, 100)), "overlap");
  assert_error(TEFF_ERROR_ARGUMENT, add(teff_over(v), v, v, teff_step(v, 0, -1)), "overlap");
  assert_int_equal(teff_get(v, 50), 1);
}

/* Whether two random windows overlap is decided exactly: compare with marking their elements. */
TEFF_KERNEL(read_and_write, (i, j), in(int, 2, a), each_inout(int, b)) { *b += 0; }
TEFF_KERNEL(count_marks, (i, j), each_in(int, cell), reduce(sum, int, marks)) { *marks += cell; }

static teff_view(int, 2) random_window(uint64_t *seed, teff_view(int, 2) v) {
  for (int axis = 0; axis < 2; axis++) {
    const teff_index begin = (teff_index)random_below(seed, (uint64_t)v.extent[axis]);
    v = teff_slice(v, axis, begin,
                   begin + 1 + (teff_index)random_below(seed, (uint64_t)(v.extent[axis] - begin)));
    v = teff_step(v, axis, (1 + (teff_index)random_below(seed, 3)) * (random_below(seed, 2) ? 1 : -1));
  }
  return v;
}

DEFINE_TEST(overlap_is_exact) {
  TEFF_SCOPED teff_view(int, 2) v = teff_new(int, "v", 12, 10);
  uint64_t seed = 3;
  int overlapping = 0;
  for (int round = 0; round < 1000; round++) {
    const teff_view(int, 2) a = random_window(&seed, round % 2 ? v : teff_reshape(v, 8, 15)),
                            b = random_window(&seed, v);
    int marks;
    teff_fill(v, 0);
    teff_fill(a, 1);
    count_marks(teff_over(b), b, &marks);
    overlapping += marks > 0;
    if (marks)
      assert_error(TEFF_ERROR_ARGUMENT, read_and_write(teff_over(b), a, b), "overlap");
    else
      assert_int_equal(read_and_write(teff_over(b), a, b), TEFF_OK);
  }
  assert_in_range(overlapping, 50, 950);
}

TEFF_KERNEL(doomed, (i), value(int, limit)) { assert(i < limit); }

void run_child(const char *scenario) {
  no_roles(teff_range(0, 3));
  if (strcmp(scenario, "assert") == 0)
    doomed(teff_range(0, 10), 9);
  else
    no_roles(teff_range(3, 0));
}

DEFINE_TEST(failures_end_the_program_and_name_the_kernel) {
  char output[4096];
  assert_int_not_equal(run_in_child("reversed", NULL, output, sizeof output), 0);
  assert_non_null(strstr(output, "teff: kernel no_roles"));
  assert_int_not_equal(run_in_child("assert", NULL, output, sizeof output), 0);
  assert_non_null(strstr(output, backend_is("cuda") ? "kernel doomed failed" : "doomed"));
}

TEFF_KERNEL(trade, (i), each_inout(int, a), each_inout(int, b)) { ++*a, --*b; }
TEFF_KERNEL(log_step, (i), each_inout(int, now), each_out(int, history)) { *history = ++*now; }

DEFINE_TEST(one_view_in_two_written_each_roles_is_refused) {
  TEFF_SCOPED teff_view(int, 1) x = teff_new(int, "numbers", 10);
  assert_error(TEFF_ERROR_ARGUMENT, trade(teff_over(x), x, x), "a and b", "\"numbers\"", "would be lost");
  assert_error(TEFF_ERROR_ARGUMENT, log_step(teff_range(0, 5), x, teff_slice(x, 0, 0, 5)), "would be lost");
  assert_int_equal(teff_get(x, 0), 0);
  trade(teff_range(0, 5), x, teff_slice(x, 0, 5, 10));
  assert_true(teff_get(x, 4) == 1 && teff_get(x, 5) == -1);
}

RUN_TESTS(TEST(whole_views), TEST(each_roles_with_structs_and_early_return),
          TEST(arrays_scalars_and_any_names), TEST(from_no_roles_to_32), TEST(allowed_overlaps),
          TEST(refused_overlaps), TEST(overlap_is_exact), TEST(failures_end_the_program_and_name_the_kernel),
          TEST(one_view_in_two_written_each_roles_is_refused))
