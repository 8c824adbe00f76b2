/* The sweep over algorithms, containers, random numbers, formulas and DLPack. */
#include "intercept.h"
#include "sweep.h"

#include <math.h>
#include <teff/algorithm.h>
#include <teff/bitset.h>
#include <teff/dlpack.h>
#include <teff/formula.h>
#include <teff/list.h>
#include <teff/map.h>
#include <teff/random.h>
#include <teff/sort.h>

/* The seeded integers are valid indices, and valid rows. */
enum { COUNT = 101 };

typedef teff_view(long, 1) longs;
static longs on_host, on_device, result;
static teff_view(double, 1) reals;
static teff_view(teff_complex, 1) complexes;

static void three_views(void) {
  seed_on(TEFF_HOST, keep(on_host, teff_new(long, "host", COUNT)));
  seed_on(TEFF_DEVICE, keep(on_device, teff_new(long, "device", COUNT)));
  seed_on(TEFF_HOST, keep(result, teff_new(long, "result", COUNT)));
}

static void with_reals(void) { seed_on(TEFF_HOST, keep(reals, teff_new(double, "reals", COUNT))); }
static void with_complexes(void) {
  seed_on(TEFF_HOST, keep(complexes, teff_new(teff_complex, "complex", COUNT)));
}

static bool counted(teff_index count) { return answer(count >= 0 && count != INT64_MAX, (double)count); }

TEFF_SORTER(sort_downwards, long, (a, b)) { return *a > *b; }
static longs few(longs view) { return teff_slice(view, 0, 0, 4); }

SWEEP(sort, three_views) { return teff_sort(on_host) == TEFF_OK; }
SWEEP(sort_by_key, three_views) { return teff_sort_by_key(on_host, on_device) == TEFF_OK; }
SWEEP(sort_by_comparison, three_views) { return sort_downwards(few(on_host)) == TEFF_OK; }
SWEEP(sum, three_views) { return counted(teff_sum(on_host) - 1); }
SWEEP(maximum, three_views) { return counted(teff_maximum(on_device)); }
SWEEP(minimum_index, three_views) { return counted(teff_minimum_index(on_host)); }
SWEEP(equal, three_views) { return teff_equal(on_host, on_host); }
SWEEP(prefix_sum, three_views) { return teff_inclusive_sum(teff_step(on_host, 0, -1), on_host) == TEFF_OK; }
SWEEP(complex_prefix_sum, with_complexes) { return teff_inclusive_sum(complexes, complexes) == TEFF_OK; }
SWEEP(partition, three_views) { return counted(teff_partition(on_host, on_host, on_device)); }
SWEEP(unique, three_views) { return counted(teff_unique(result, on_device)); }
SWEEP(gather, three_views) { return teff_gather(on_host, on_host, on_device) == TEFF_OK; }
SWEEP(lower_bound, three_views) { return teff_lower_bound(result, on_host, on_device) == TEFF_OK; }
SWEEP(rows_from_bins, three_views) { return teff_rows_from_bins(result, on_host, on_device) == TEFF_OK; }
SWEEP(rows_from_counts, three_views) {
  return counted(teff_rows_from_counts(result, teff_slice(on_device, 0, 1, COUNT)));
}

TEFF_MAP(long_map, long, long);
static long_map map;

static void free_map(void) {
  if (teff_map_capacity(map)) teff_map_refusals(map);
  teff_map_free(&map);
}

static bool makes_map(void) {
  at_end(free_map);
  map = teff_map_new(long_map, "map", 4);
  return teff_map_capacity(map);
}

TEFF_KERNEL(insert_keys, (i), inout_bundle(long_map, into)) { teff_map_insert(into, i, -i); }

/* One insert at a time, so that the same ones are refused each time. */
static void overfull_map(void) {
  three_views();
  makes_map();
  for (int key = 1; key <= 12; key++) insert_keys(teff_range(key, key + 1), map);
}

static void full_map(void) {
  overfull_map();
  assert_true(teff_map_refusals(map) > 0);
}

SWEEP(new_map, three_views) { return makes_map(); }
SWEEP(grow_a_map, overfull_map) { return teff_map_grow(&map); }
SWEEP(reserve_in_a_map, full_map) { return teff_map_reserve(&map, 50) == TEFF_OK; }
SWEEP(clear_a_map, full_map) { return teff_map_clear(map) == TEFF_OK; }
SWEEP(set_in_a_map, full_map) { return teff_map_set(&map, 77, 5) == TEFF_OK; }
SWEEP(find_in_a_map, full_map) { return counted(teff_map_find_all(map, on_host, result)); }
SWEEP(erase_from_a_map, full_map) { return counted(teff_map_erase_all(map, on_host)); }
SWEEP(list_a_map, full_map) { return counted(teff_map_keys(map, result)); }
SWEEP_WITH(REPEATABLE, insert_into_a_map, full_map) {
  return teff_map_insert_all(&map, on_host, on_host) == TEFF_OK;
}

TEFF_LIST(long_list, long);
static long_list list;

static void free_list(void) {
  if (teff_list_capacity(list)) teff_list_refusals(list);
  teff_list_free(&list);
}

static bool makes_list(void) {
  at_end(free_list);
  list = teff_list_new(long_list, "list", 4);
  return teff_list_capacity(list);
}

TEFF_KERNEL(append_sevens, (i), inout_bundle(long_list, to)) { teff_list_append(to, 7); }

static void overfull_list(void) {
  makes_list();
  append_sevens(teff_range(0, 9), list);
}

static void full_list(void) {
  overfull_list();
  assert_int_equal(teff_list_refusals(list), 5);
}

SWEEP(new_list, three_views) { return makes_list(); }
SWEEP(grow_a_list, overfull_list) { return teff_list_grow(&list); }
SWEEP(push_onto_a_list, full_list) { return teff_list_push(&list, 8) == TEFF_OK; }

static teff_bitset bits;
static void free_bits(void) { teff_bitset_free(&bits); }

static void full_bitset(void) {
  at_end(free_bits);
  teff_bitset_fill(bits = teff_bitset_new("bits", COUNT), 1);
}

SWEEP(clear_a_bit, full_bitset) { return teff_bitset_set(bits, 40, 0) == TEFF_OK; }
SWEEP(count_bits, full_bitset) { return counted(teff_bitset_count(bits)); }

static teff_random generator;

static void with_a_generator(void) {
  with_reals();
  generator = teff_random_stream(1, 2);
}

SWEEP(fill_randomly, with_a_generator) { return teff_fill_uniform(reals, &generator, 0, 1) == TEFF_OK; }

static teff_formula formula;
static void free_formula(void) { teff_formula_free(&formula); }

static bool parses(void) {
  at_end(free_formula);
  formula = teff_formula_new("x > 2.5 ? x * y + 0.125 : -y", "x,y");
  return formula.variables;
}

static void parsed(void) {
  with_reals();
  parses();
}

SWEEP(parse_a_formula, with_reals) {
  if (!parses()) return false;
  fail_call(0, false);
  return answer(true, teff_eval(formula, 4, 5));
}
SWEEP(evaluate_over_a_view, parsed) { return teff_eval_into(reals, formula, reals, 3) == TEFF_OK; }

/* Enough uses for a GPU to compile it at the next. */
static void worn(void) {
  parsed();
  for (int use = 0; use < 15; use++) teff_eval_into(reals, formula, reals, 1);
}

SWEEP(compile_a_formula, worn) { return teff_eval_into(reals, formula, reals, 3) == TEFF_OK; }
SWEEP(evaluate_on_the_host, parsed) {
  const double value = teff_eval(formula, 4, 5);
  return answer(!isnan(value), value);
}

/* DLManagedTensor, as far as this test needs it. */
typedef struct {
  char tensor[48];
  void *context;
  void (*deleter)(struct DLManagedTensor *self);
} managed_tensor;

SWEEP(export_a_tensor, three_views) {
  struct DLManagedTensor *tensor = teff_to_dlpack(on_device, TEFF_HOST, TEFF_READ);
  if (tensor) ((managed_tensor *)tensor)->deleter(tensor);
  return tensor;
}

RUN_TESTS(TEST(sort), TEST(sort_by_key), TEST(sort_by_comparison), TEST(sum), TEST(maximum),
          TEST(minimum_index), TEST(equal), TEST(prefix_sum), TEST(complex_prefix_sum), TEST(partition),
          TEST(unique), TEST(gather), TEST(lower_bound), TEST(rows_from_bins), TEST(rows_from_counts),
          TEST(new_map), TEST(grow_a_map), TEST(reserve_in_a_map), TEST(clear_a_map), TEST(set_in_a_map),
          TEST(find_in_a_map), TEST(erase_from_a_map), TEST(list_a_map), TEST(insert_into_a_map),
          TEST(new_list), TEST(grow_a_list), TEST(push_onto_a_list), TEST(clear_a_bit), TEST(count_bits),
          TEST(fill_randomly), TEST(parse_a_formula), TEST(evaluate_over_a_view), TEST(compile_a_formula),
          TEST(evaluate_on_the_host), TEST(export_a_tensor))
