/* The sweep over kernels of every pattern, and graphs. */
#include "intercept.h"
#include "sweep.h"

enum { COUNT = 300, BINS = 100, FAR_APART = 4096, TEAMS = 6, SPILLING_LONGS = 8000 };

typedef teff_view(long, 1) longs;
static longs on_host, on_device, blank;
static teff_view(teff_complex, 1) complexes;
static teff_graph *graph;

static void three_views(void) {
  seed_on(TEFF_HOST, keep(on_host, teff_new(long, "host", COUNT)));
  seed_on(TEFF_DEVICE, keep(on_device, teff_new(long, "device", COUNT)));
  (void)keep(blank, teff_new(long, "blank", COUNT));
}

static void with_complexes(void) {
  seed_on(TEFF_HOST, keep(complexes, teff_new(teff_complex, "complex", 2)));
}

#define ALL teff_range(0, COUNT)

TEFF_KERNEL(combine, (i), each_out(long, to), each_inout(long, x), each_in(long, y)) {
  linger();
  *to = *x += y;
}
SWEEP(map_kernel, three_views) { return combine(ALL, blank, on_host, on_device) == TEFF_OK; }
SWEEP(overwrite, three_views) { return combine(ALL, on_host, on_device, blank) == TEFF_OK; }

static long large_table[FAR_APART], small_table[2], *tables[] = {large_table, small_table};

static void with_tables(void) {
  three_views();
  large_table[1] = tables[1][1] = 7;
}

TEFF_KERNEL(look_up, (i), each_inout(long, x)) {
  linger();
  *x += tables[i % 2][1];
}
SWEEP(reaching_kernel, with_tables) { return look_up(ALL, on_host) == TEFF_OK; }

TEFF_HOST_KERNEL(add_on_host, (i), each_inout(long, x), each_in(long, y)) {
  linger();
  *x += y;
}
SWEEP(host_kernel, three_views) { return add_on_host(ALL, on_device, on_host) == TEFF_OK; }

TEFF_KERNEL(add_up, (i), each_inout(long, x), reduce(sum, long, sum), reduce_into(max, long, most)) {
  linger();
  *sum += ++*x;
  *most = teff_max(*most, *x);
}

static bool reduces(teff_range range) {
  long sum = -1;
  const bool worked = add_up(range, on_host, &sum, teff_pick(blank, 0, 1)) == TEFF_OK;
  return answer(worked || sum != -1, (double)sum);
}
SWEEP(reduction, three_views) { return reduces(ALL); }
SWEEP(dynamic_reduction, three_views) { return reduces(teff_with_dynamic(ALL, 7)); }

TEFF_KERNEL(accumulate, (i), each_inout(long, x), scan(sum, long, sum)) {
  linger();
  *x = *sum += *x;
}
SWEEP(scan_kernel, three_views) { return accumulate(ALL, on_host, NULL) == TEFF_OK; }

TEFF_KERNEL(reduce_bins, (i), each_in(long, x), reduce_array(sum, long, bins)) {
  linger();
  bins[x % BINS]++;
}
SWEEP(array_reduction, three_views) { return reduce_bins(ALL, on_host, on_device) == TEFF_OK; }

TEFF_KERNEL(count_bins, (i), each_in(long, x), scatter(sum, long, 1, bins)) {
  linger();
  teff_scatter(bins, x % BINS, 1);
}
SWEEP(scatter_kernel, three_views) { return count_bins(ALL, on_device, on_host) == TEFF_OK; }

/* CPU threads take a large target in blocks. They share none here: a thread that cannot copy one is fatal. */
TEFF_KERNEL(mark_blocks, (i), scatter(sum, long, 1, cells)) {
  for (int turn = 0; turn < 100; turn++) linger();
  teff_scatter(cells, i * FAR_APART, 1);
}
static void large_target(void) { (void)keep(blank, teff_new(long, "blank", 2L * FAR_APART)); }
SWEEP(scatter_to_a_large_target, large_target) {
  return mark_blocks(teff_with_scatter(teff_range(0, 2), TEFF_SCATTER_PRIVATE), blank) == TEFF_OK;
}

TEFF_KERNEL(add_locked, (i), inout_array(teff_complex, total)) { teff_atomic_add(total, 1); }
SWEEP(locked_atomics, with_complexes) { return add_locked(ALL, complexes) == TEFF_OK; }

TEFF_TEAM_KERNEL(swap_in_scratch, (team), inout(long, 1, x), scratch(long, 1, room)) {
  teff_team_vector_for(i, 0, 2) teff_at(room, i) = teff_at(x, 2 * team + i);
  teff_team_barrier();
  for (int turn = 0; turn < 20; turn++) linger();
  teff_team_vector_for(i, 0, 2) teff_at(x, 2 * team + i) = teff_at(room, 1 - i);
}

static bool swaps(int lanes, teff_index scratch_longs) {
  const teff_range teams = teff_with_lanes(teff_with_team_size(teff_range(0, TEAMS), 2), lanes);
  return swap_in_scratch(teams, on_host, teff_extents(scratch_longs)) == TEFF_OK;
}
SWEEP(teams_with_lanes, three_views) { return swaps(4, 2); }
SWEEP(teams_with_large_scratch, three_views) { return swaps(1, SPILLING_LONGS); }

TEFF_KERNEL(add_up_into, (i), each_in(long, x), reduce_into(sum, long, sum)) {
  linger();
  *sum += x;
}

static void free_graph(void) {
  teff_graph_free(graph);
  graph = NULL;
}

static void read_one(void *context) { (void)context; }

/* A fused chain, and a step that needs work space. With `stages`, work on the host follows. */
static bool record(bool stages) {
  at_end(free_graph);
  if (teff_graph_begin() != TEFF_OK) return false;
  const bool recorded = combine(ALL, blank, on_host, on_device) == TEFF_OK &&
                        combine(ALL, on_device, blank, on_host) == TEFF_OK &&
                        teff_graph_after(0) == TEFF_OK && accumulate(ALL, on_host, NULL) == TEFF_OK &&
                        add_up_into(ALL, on_host, teff_pick(blank, 0, 0)) == TEFF_OK &&
                        (!stages || (teff_host_call("look", read_one, NULL, teff_reads(blank)) == TEFF_OK &&
                                     add_on_host(ALL, on_device, on_host) == TEFF_OK));
  if (!recorded) fail_call(0, false);
  graph = teff_graph_end();
  if (!recorded) free_graph();
  return graph;
}

static void recorded(void) {
  three_views();
  record(false);
}

static void recorded_in_stages(void) {
  three_views();
  record(true);
}

SWEEP(record_a_graph, three_views) {
  if (!record(true)) return false;
  fail_call(0, false);
  return teff_graph_run(graph) == TEFF_OK;
}

SWEEP_WITH(ATOMIC_OR_FATAL, run_a_graph, recorded) { return teff_graph_run(graph) == TEFF_OK; }
SWEEP_WITH(ATOMIC_OR_FATAL, run_a_graph_in_stages, recorded_in_stages) {
  return teff_graph_run(graph) == TEFF_OK;
}

SWEEP(draw_a_graph, recorded) {
  char *text = teff_graph_dot(graph);
  const bool drawn = text != NULL;
  free_from_libteff(text);
  return drawn;
}

SWEEP(free_a_graph, recorded) {
  if (teff_graph_free(graph) != TEFF_OK) return false;
  graph = NULL;
  return true;
}

RUN_TESTS(TEST(map_kernel), TEST(reaching_kernel), TEST(overwrite), TEST(host_kernel), TEST(reduction),
          TEST(dynamic_reduction), TEST(scan_kernel), TEST(array_reduction), TEST(scatter_kernel),
          TEST(scatter_to_a_large_target), TEST(locked_atomics), TEST(teams_with_lanes),
          TEST(teams_with_large_scratch), TEST(record_a_graph), TEST(run_a_graph),
          TEST(run_a_graph_in_stages), TEST(draw_a_graph), TEST(free_a_graph))
