/* Array types, such as `typedef double real3[3]`, in every role. */
#include "support.h"

#include <teff/list.h>
#include <teff/sort.h>

typedef double real3[3];
typedef int square[2][2];
typedef float float2[2];
TEFF_ELEMENT(real3);
TEFF_ELEMENT(square);
TEFF_ELEMENT(float2);

enum { COUNT = 3001 };

#define assert_real3(got, x, y, z) \
  do {                             \
    assert_exactly((got)[0], x);   \
    assert_exactly((got)[1], y);   \
    assert_exactly((got)[2], z);   \
  } while (0)

TEFF_BUNDLE(frame, value(real3, shift), view(real3, 1, points));

TEFF_KERNEL(place, (i), value(real3, step), value(square, turn), value(double[2], written_out),
            each_out(real3, point)) {
  for (int k = 0; k < 3; k++) (*point)[k] = (double)i * step[k] + turn[1][0] + written_out[1];
}

TEFF_KERNEL(push, (i), each_in(real3, force), each_inout(real3, velocity)) {
  for (int k = 0; k < 3; k++) (*velocity)[k] += force[k];
}

TEFF_KERNEL(rotate, (i), in(real3, 1, from), in_array(real3, also), in_bundle(frame, f),
            inout_array(real3, to)) {
  for (int k = 0; k < 3; k++)
    to[i][k] = teff_at(from, i)[(k + 1) % 3] + also[0][k] + f.shift[k] - teff_at(f.points, 0)[k];
}

static teff_view(real3, 1) new_points(void) {
  const teff_view(real3, 1) points = teff_new(real3, "points", COUNT);
  const real3 step = {1, 2, 3};
  const square turn = {{0, 0}, {-7, 0}};
  place(teff_over(points), step, turn, (double[]){0, 7}, points);
  return points;
}

DEFINE_TEST(values_and_elements_may_be_arrays) {
  TEFF_SCOPED teff_view(real3, 1) points = new_points(), moved = teff_new(real3, "moved", COUNT);
  assert_real3(teff_get(points, COUNT - 1), COUNT - 1, 2 * (COUNT - 1), 3 * (COUNT - 1));
  teff_fill(moved, (real3){10, 20, 30});
  teff_set(moved, 1, ((real3){-1, -2, -3}));
  push(teff_over(moved), points, moved);
  assert_real3(teff_get(moved, 1), 0, 0, 0);
  assert_real3(teff_get(moved, 100), 110, 220, 330);
  rotate(teff_over(moved), points, points, (frame){{0.5, 0, -0.5}, points}, moved);
  assert_real3(teff_get(moved, 10), 20.5, 30, 9.5);
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill(moved, 0), "pass an array");
}

DEFINE_TEST(a_fused_chain_carries_arrays) {
  TEFF_SCOPED teff_view(real3, 1) points = new_points(), sums = teff_new(real3, "sums", COUNT);
  teff_graph_begin();
  push(teff_over(sums), points, sums);
  push(teff_over(sums), sums, points);
  teff_graph *graph = teff_graph_end();
  teff_graph_run(graph);
  teff_graph_free(graph);
  assert_real3(teff_get(points, 5), 10, 20, 30);
}

TEFF_REDUCER(longest, real3, (total, part), {0, 0, 0}) {
  if ((*part)[0] > (*total)[0])
    for (int k = 0; k < 3; k++) (*total)[k] = (*part)[k];
}

TEFF_KERNEL(survey, (i), each_in(real3, point), reduce(sum, real3, total), reduce_into(max, real3, corner),
            reduce(longest, real3, farthest), reduce(sum, square, counts)) {
  for (int k = 0; k < 3; k++) (*total)[k] += point[k], (*corner)[k] = teff_max((*corner)[k], point[k]);
  if (point[0] > (*farthest)[0])
    for (int k = 0; k < 3; k++) (*farthest)[k] = point[k];
  (*counts)[i % 2][i % 3 == 0]++;
}

TEFF_KERNEL(walk, (i), each_inout(real3, point), scan(sum, real3, here)) {
  for (int k = 0; k < 3; k++) (*point)[k] = (*here)[k] += (*point)[k];
}

DEFINE_TEST(reductions_and_scans_work_on_each_number) {
  TEFF_SCOPED teff_view(real3, 1) points = new_points();
  TEFF_SCOPED teff_view(real3, 0) corner = teff_new(real3, "corner");
  const double last = COUNT - 1, sum = COUNT * last / 2;
  real3 total, farthest;
  square counts;
  survey(teff_over(points), points, &total, corner, &farthest, &counts);
  assert_real3(total, sum, 2 * sum, 3 * sum);
  assert_real3(teff_get(corner), last, 2 * last, 3 * last);
  assert_real3(farthest, last, 2 * last, 3 * last);
  assert_memory_equal(counts, ((square){{1000, 501}, {1000, 500}}), sizeof counts);
  walk(teff_over(points), points, &total);
  assert_real3(teff_get(points, 4), 10, 20, 30);
  assert_real3(total, sum, 2 * sum, 3 * sum);
}

TEFF_KERNEL(deposit, (i), each_in(real3, point), scatter(sum, real3, 1, cells),
            scatter(min, float2, 1, lowest)) {
  const float2 pair = {(float)-i, (float)i};
  teff_scatter(cells, i % 2, point);
  teff_scatter(lowest, 0, pair);
}

DEFINE_TEST(a_scatter_combines_each_number) {
  TEFF_SCOPED teff_view(real3, 1) points = new_points();
  for (teff_scatter_strategy how = TEFF_SCATTER_AUTO; how <= TEFF_SCATTER_ATOMIC; how++) {
    TEFF_SCOPED teff_view(real3, 1) cells = teff_new(real3, "cells", 2);
    TEFF_SCOPED teff_view(float2, 1) lowest = teff_new(float2, "lowest", 1);
    teff_fill(lowest, (float2){1, 1});
    deposit(teff_with_scatter(teff_over(points), how), points, cells, lowest);
    assert_real3(teff_get(cells, 1), 2250000, 4500000, 6750000);
    assert_exactly(teff_get(lowest, 0)[0], 1 - COUNT);
    assert_exactly(teff_get(lowest, 0)[1], 0);
  }
}

TEFF_TEAM_KERNEL(share, (team), scratch(real3, 1, room), each_inout(real3, point)) {
  teff_team_single teff_at(room, 0)[2] = (*point)[0];
  teff_team_barrier();
  (*point)[1] = teff_at(room, 0)[2];
}

DEFINE_TEST(scratch_may_hold_arrays) {
  TEFF_SCOPED teff_view(real3, 1) points = new_points();
  share(teff_with_team_size(teff_range(0, 5), 2), teff_extents(1), points);
  assert_real3(teff_get(points, 4), 4, 4, 12);
}

TEFF_LIST(point_list, real3);
TEFF_SORTER(sort_downwards, real3, (a, b)) { return (*a)[0] > (*b)[0]; }
TEFF_KERNEL(pick, (i), each_in(real3, point), inout_bundle(point_list, list)) {
  if (i % 1000 == 1) teff_list_append(list, point);
}

DEFINE_TEST(wraps_lists_and_sorts_take_arrays) {
  real3 own[2] = {{1, 2, 3}, {4, 5, 6}};
  TEFF_SCOPED teff_view(real3, 1) points = new_points(), wrapped = teff_wrap(real3, "own", own, 2);
  point_list list = teff_list_new(point_list, "list", 4);
  pick(teff_over(points), points, list);
  teff_list_push(&list, teff_get(wrapped, 1));
  sort_downwards(teff_list_items(list));
  assert_real3(teff_get(teff_list_items(list), 0), 2001, 4002, 6003);
  assert_real3(teff_get(teff_list_items(list), 2), 4, 5, 6);
  teff_list_free(&list);
}

RUN_TESTS(TEST(values_and_elements_may_be_arrays), TEST(a_fused_chain_carries_arrays),
          TEST(reductions_and_scans_work_on_each_number), TEST(a_scatter_combines_each_number),
          TEST(scratch_may_hold_arrays), TEST(wraps_lists_and_sorts_take_arrays))
