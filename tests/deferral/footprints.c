/* What the compiler finds that kernels touch. That this is never too little is checked by the debug back end,
 * in all the tests. Here it must not be too much. */
#include "other_on_host.h"
#include "support.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  float mass, heat;
} cell;
TEFF_ELEMENT(cell);

static double mean_of_two(teff_const_span(double, 2) u, int i, int j) {
  return (teff_at(u, i, j - 2) + teff_at(u, i, j)) / 2;
}

TEFF_KERNEL(star, (i, j), in(double, 2, u), each_out(double, v)) {
  *v = exp(teff_at(u, i - 1, j)) + teff_at(u, i + 3, j) + mean_of_two(u, (int)i, (int)j);
}
TEFF_KERNEL(coarsen, (k), in(float, 1, fine), inout(float, 1, coarse)) {
  teff_at(coarse, k) = teff_at(fine, 2 * k - 1) + teff_at(fine, 2 * k);
}
TEFF_KERNEL(wall, (j), value(int, n), inout(double, 2, u)) { teff_at(u, n + 2, j) = teff_at(u, n, j); }
TEFF_KERNEL(components, (i), in(double, 2, f), each_out(double, v)) {
  static const int shifts[] = {0, 1, -1, 2};
  for (int q = 0; q < 4; q++) *v += teff_at(f, i + shifts[q], q);
}
TEFF_KERNEL(clamped, (i), in_array(double, x), inout(cell, 1, cells)) {
  teff_at(cells, i).heat = (float)x[i > 0 ? i - 1 : i];
}
TEFF_KERNEL(gather, (i), each_in(int, row), in(double, 2, table), each_out(double, v)) {
  *v = teff_at(table, row, i);
}
TEFF_KERNEL(past_element, (i), in(double, 1, u), each_out(double, v)) { *v = (&teff_at(u, i))[1]; }

TEFF_KERNEL(prints, (i), each_in(double, x)) { printf("%g\n", x); }
TEFF_KERNEL(traps, (i), each_in(double, x)) {
  if (x < 0) __builtin_trap();
}
TEFF_KERNEL(counts, (i), inout(int, 1, bins)) { teff_atomic_add(&teff_at(bins, i / 2), 1); }

/* Inlined, this would be a million calls. */
static void level_0(double *x) { *x = sin(*x); }
#define LEVEL(name, below)                                                                              \
  __attribute__((noinline)) static void name(double *x) {                                               \
    below(x), below(x), below(x), below(x), below(x), below(x), below(x), below(x), below(x), below(x); \
  }
LEVEL(level_1, level_0)
LEVEL(level_2, level_1)
LEVEL(level_3, level_2)
LEVEL(level_4, level_3)
LEVEL(level_5, level_4)
LEVEL(level_6, level_5)
TEFF_KERNEL(calls_deeply, (i), each_inout(double, x)) { level_6(x); }

static void describe_interval(FILE *text, teff_interval_ found) {
  if (found.index == TEFF_UNBOUNDED_) {
    fputs("?", text);
    return;
  }
  if (found.scale) fprintf(text, "%d%c+", found.scale, "ijk"[found.index]);
  if (found.factor) fprintf(text, "%dn+", found.factor);
  fprintf(text, "%d:%d", found.low, found.high);
}

/* Each is like "u(1i+-1:1)" for a read and "u=(...)" for a write, or "u(*)" if it is not known by axis. */
static void assert_footprints(const teff_kernel_ *kernel, const char *const *expected) {
  if (!kernel->gpu) {
    skip();
    return;
  }
  size_t count = 0;
  while (expected[count]) count++;
  for (const teff_footprint_ *box = kernel->gpu->footprints;
       box < kernel->gpu->footprints + kernel->gpu->footprint_count; box++) {
    const teff_role_ *role = kernel->roles;
    while (role->name && role->offset != (uint32_t)box->place) role++;
    assert_non_null(role->name);
    char found[128];
    FILE *text = fmemopen(found, sizeof found, "w");
    fprintf(text, "%s%s(%s", role->name, box->writes ? "=" : "", box->element_size ? "" : "*");
    for (int axis = 0; axis < role->rank && box->element_size; axis++) {
      fputs(axis ? "," : "", text);
      describe_interval(text, box->axes[axis]);
    }
    fputs(")", text);
    fclose(text);
    size_t k = 0;
    while (k < count && strcmp(expected[k], found) != 0) k++;
    if (k == count) fail_msg("kernel %s has the footprint %s", kernel->name, found);
  }
  assert_int_equal(kernel->gpu->footprint_count, count);
}

#define ASSERT_FOOTPRINTS(name, ...) \
  assert_footprints(&teff_kernel_of_##name, (const char *const[]){__VA_ARGS__, NULL})

DEFINE_TEST(indices_are_affine_in_the_iteration_and_the_values) {
  ASSERT_FOOTPRINTS(star, "u(1i+-1:3,1j+-2:0)", "v=(1i+0:0,1j+0:0)");
  ASSERT_FOOTPRINTS(coarsen, "fine(2i+-1:0)", "coarse=(1i+0:0)");
  ASSERT_FOOTPRINTS(wall, "u(1n+0:0,1i+0:0)", "u=(1n+2:2,1i+0:0)");
  ASSERT_FOOTPRINTS(components, "f(1i+-1:2,0:3)", "v=(1i+0:0)");
  ASSERT_FOOTPRINTS(clamped, "x(1i+-1:0)", "cells(1i+0:0)", "cells=(1i+0:0)");
}

TEFF_KERNEL(both_ends, (i), inout(double, 2, u)) {
  for (int d = 0; d < 2; d++) {
    teff_at(u, d, i) = teff_at(u, 3 - d, i);
    teff_at(u, 999 - d, i) = teff_at(u, 996 + d, i);
  }
}

TEFF_KERNEL(with_gaps, (i), inout(double, 2, u), inout(double, 2, v), inout(double, 2, w)) {
  for (int c = 0; c < 3; c++) teff_at(u, i, c) = 1;
  teff_at(v, i, 0) = teff_at(v, i, 2) = 1;
  if (i % 2) teff_at(w, i, 0) = 1;
}

DEFINE_TEST(opposite_walls_stay_apart_and_depend_on_their_own_sides) {
  ASSERT_FOOTPRINTS(both_ends, "u(2:3,1i+0:0)", "u=(0:1,1i+0:0)", "u(996:997,1i+0:0)", "u=(998:999,1i+0:0)");
  const teff_gpu_code_ *code = teff_kernel_of_both_ends.gpu;
  for (size_t k = 0; code && k < code->footprint_count; k++) {
    const teff_footprint_ *box = &code->footprints[k];
    for (size_t other = 0; box->writes && other < code->footprint_count; other++) {
      const teff_footprint_ *source = &code->footprints[other];
      const bool is_beside = !source->writes && (source->axes[0].low < 500) == (box->axes[0].low < 500);
      assert_int_equal((box->sources & TEFF_FOOTPRINT_BIT_(other)) != 0, is_beside);
    }
  }
}

DEFINE_TEST(only_a_box_that_is_always_stored_whole_is_certain) {
  ASSERT_FOOTPRINTS(with_gaps, "u=(1i+0:0,0:2)", "v=(1i+0:0,0:2)", "w=(1i+0:0,0:0)");
  const teff_gpu_code_ *code = teff_kernel_of_with_gaps.gpu;
  for (size_t k = 0; code && k < code->footprint_count; k++)
    assert_int_equal(code->footprints[k].is_certain, code->footprints[k].place == 0);
}

DEFINE_TEST(anything_else_is_the_whole_axis_or_view) {
  ASSERT_FOOTPRINTS(gather, "row(1i+0:0)", "table(?,1i+0:0)", "v=(1i+0:0)");
  ASSERT_FOOTPRINTS(past_element, "u(1i+0:0)", "u(*)", "v=(1i+0:0)");
}

DEFINE_TEST(a_kernel_that_may_do_more_has_none) {
  ASSERT_FOOTPRINTS(prints, NULL);
  ASSERT_FOOTPRINTS(traps, NULL);
  ASSERT_FOOTPRINTS(counts, NULL);
  ASSERT_FOOTPRINTS(calls_deeply, NULL);
  assert_footprints(kernel_with_other_host_code(), (const char *const[]){NULL});
}

/* Only the host's compiler sees the second term, and nothing tells teffcc so. */
TEFF_KERNEL(deceives, (i), in(double, 1, u), each_out(double, v)) {
  *v = teff_at(u, i);
#ifndef __clang__
  *v += teff_at(u, i + 1);
#endif
}

DEFINE_TEST(debug_reports_an_access_outside_the_footprints) {
#ifdef __clang__
  skip();
#endif
  if (!backend_is("debug") || !teff_kernel_of_deceives.gpu) skip();
  TEFF_SCOPED teff_view(double, 1) u = teff_new(double, "u", 5), v = teff_new(double, "v", 4);
  assert_error(TEFF_ERROR_ARGUMENT, deceives(teff_range(0, 4), u, v), "outside the footprint", "\"u\"");
}

RUN_TESTS(TEST(indices_are_affine_in_the_iteration_and_the_values),
          TEST(opposite_walls_stay_apart_and_depend_on_their_own_sides),
          TEST(only_a_box_that_is_always_stored_whole_is_certain),
          TEST(anything_else_is_the_whole_axis_or_view), TEST(a_kernel_that_may_do_more_has_none),
          TEST(debug_reports_an_access_outside_the_footprints))
