#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <teff/algorithm.h>
#include <teff/sort.h>

typedef struct {
  float mass;
  int id;
  char kind[4];
} particle;
TEFF_ELEMENT(particle);

TEFF_SORTER(sort_by_mass, particle, (a, b)) { return a->mass < b->mass; }

DEFINE_TEST(extremes_are_sorted) {
  int64_t numbers[] = {INT64_MIN, 0, 3, 2, 1, 3};
  teff_view(int64_t, 1) keys = teff_wrap(int64_t, "keys", numbers, 6);
  teff_sort(keys);
  teff_release(&keys);
  assert_memory_equal(numbers, ((int64_t[]){INT64_MIN, 0, 1, 2, 3, 3}), sizeof numbers);

  TEFF_SCOPED teff_view(double, 1) zeroes = teff_new(double, "zeroes", 256),
                                   none = teff_new(double, "none", 0);
  assert_int_equal(teff_sort(zeroes), TEFF_OK);
  for (int i = 0; i < 256; i++) assert_exactly(teff_get(zeroes, i), 0);
  assert_int_equal(teff_sort(none), TEFF_OK);
  assert_int_equal(teff_sort((teff_view(double, 1)){0}), TEFF_OK);
  assert_int_equal(teff_sort_by_key(none, none), TEFF_OK);
}

static int compare_bits(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Zeroes and NaNs tie, so the result is checked for its order and its contents. */
static void check_sort(sample keys) {
  const size_t count = (size_t)keys.count;
  sample sorted = keys;
  assert_non_null(sorted.bits = calloc(count + 1, sizeof *sorted.bits));
  teff_any_sort(keys.view);
  load_sample(&sorted);
  assert_sample_holds(&keys, sorted.bits);
  for (size_t i = 1; i < count; i++)
    assert_false(goes_before(keys.element, sorted.bits[i], sorted.bits[i - 1]));
  qsort(keys.bits, count, sizeof *keys.bits, compare_bits);
  qsort(sorted.bits, count, sizeof *keys.bits, compare_bits);
  assert_memory_equal(keys.bits, sorted.bits, count * sizeof *keys.bits);
  free(sorted.bits);
  free_sample(&keys);
}

static void check_stable_sorts(uint64_t *seed, sample keys) {
  sample values =
      new_sample(seed, ordered_type((int)random_below(seed, ORDERED_TYPES)), keys.count, ANY_BITS);
  sample order = new_sample(seed, teff_element_of(int), keys.count, ANY_BITS);
  uint64_t *places = stable_order(&keys), *wanted = order.bits;
  teff_any_sort_order(order.view, keys.view);
  for (teff_index i = 0; i < keys.count; i++) wanted[i] = places[i] + (uint64_t)keys.origin;
  assert_sample_holds(&order, wanted);
  assert_sample_holds(&keys, keys.bits);

  teff_any_sort_by_key(keys.view, values.view);
  for (sample *moved = &keys; moved; moved = moved == &keys ? &values : NULL) {
    for (teff_index i = 0; i < keys.count; i++) wanted[i] = moved->bits[places[i]];
    assert_sample_holds(moved, wanted);
  }
  free(places);
  free_sample(&order);
  free_sample(&values);
  free_sample(&keys);
}

static void check_sorts(uint64_t *seed, teff_element element, teff_index count, pattern kind) {
  check_sort(new_sample(seed, element, count, kind));
  check_stable_sorts(seed, new_sample(seed, element, count, kind));
}

DEFINE_TEST(every_type_sorts_as_a_serial_sort_does) {
  uint64_t seed = 1;
  for (int type = 0; type < ORDERED_TYPES; type++)
    for (pattern kind = 0; kind < PATTERNS; kind++) {
      check_sorts(&seed, ordered_type(type), 1 + (teff_index)random_below(&seed, 70), kind);
      check_sorts(&seed, ordered_type(type), (teff_index)random_below(&seed, can_be_large() ? 9000 : 900),
                  kind);
    }
}

DEFINE_TEST(sizes_at_the_edges_of_tiles_sort) {
  uint64_t seed = 2;
  for (teff_index count = 4096; count <= 8192; count *= 2)
    for (int more = -1; more <= 1; more++)
      check_sorts(&seed, teff_element_of(double), count + more, ANY_BITS);
  check_sorts(&seed, teff_element_of(uint32_t), 4097, ANY_BITS);
  check_sorts(&seed, teff_element_of(int8_t), 4097, ANY_BITS);
}

DEFINE_TEST(long_inputs_sort) {
  uint64_t seed = 3;
  if (!can_be_large()) skip();
  for (pattern kind = 0; kind < PATTERNS; kind++) check_sorts(&seed, teff_element_of(double), 150001, kind);
  check_sorts(&seed, teff_element_of(int), 150001, ANY_BITS);
}

/* Keys that agree in their leading bits are put in order in another way when there are few of them. */
DEFINE_TEST(runs_of_near_ties_of_every_length_sort) {
  uint64_t seed = 4;
  for (teff_index run = 6; run < 40; run++)
    for (int stable = 0; stable < 2; stable++) {
      sample keys = new_sample(&seed, teff_element_of(uint64_t), 100, SPREAD);
      const uint64_t leading = (run % 3 == 0 ? 0 : run % 3 == 1 ? 0x77ull : 0xffull) << 56;
      for (teff_index i = 0; i < run; i++) keys.bits[i] = leading + random_below(&seed, 20);
      store_sample(&keys);
      if (stable)
        check_stable_sorts(&seed, keys);
      else
        check_sort(keys);
    }
}

/* Too few for a sample to notice, but more than ranking among neighbours can put in order. */
DEFINE_TEST(a_few_long_runs_of_near_ties_sort) {
  uint64_t seed = 5;
  for (int round = 0; round < 12; round++) {
    sample keys = new_sample(&seed, teff_element_of(uint64_t), can_be_large() ? 30000 : 6000, SPREAD);
    const teff_index run = 17 + 3L * round, runs = 1 + 3L * round;
    for (teff_index i = 0; i < keys.count; i++) keys.bits[i] = random_below(&seed, UINT64_MAX);
    for (teff_index i = 0; i < run * runs; i++)
      keys.bits[3 * i] = keys.bits[3 * (i % runs) + 1] + random_below(&seed, i % runs % 3 ? 30 : 1);
    store_sample(&keys);
    if (round % 2)
      check_stable_sorts(&seed, keys);
    else
      check_sort(keys);
  }
}

#ifdef __FLT16_MAX__
DEFINE_TEST(halves_sort) {
  teff_half numbers[] = {2, -NAN, -INFINITY, 0.5, -1};
  teff_view(teff_half, 1) keys = teff_wrap(teff_half, "keys", numbers, 5);
  teff_sort(keys);
  teff_release(&keys);
  assert_memory_equal(numbers, ((teff_half[]){-INFINITY, -1, 0.5, 2, -NAN}), sizeof numbers);
}
#else
DEFINE_TEST(halves_sort) { skip(); }
#endif

static teff_view(particle, 1) new_particles(uint64_t *seed, teff_index count, bool with_nans) {
  teff_view(particle, 1) all = teff_new(particle, "particles", count);
  const teff_span(particle, 1) span = teff_open_write(all, TEFF_HOST);
  for (int i = 0; i < count; i++) {
    const float mass = (float)random_below(seed, 50);
    teff_at(span, i) = (particle){with_nans && mass < 10 ? NAN : mass, i, "abc"};
  }
  teff_close(all);
  return all;
}

DEFINE_TEST(a_comparison_sorts_stably) {
  uint64_t seed = 5;
  const teff_index counts[] = {0, 1, 2, 7, 513, 1024, can_be_large() ? 100003 : 3001};
  for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
    uint64_t same_seed = seed;
    const teff_index count = counts[k];
    TEFF_SCOPED teff_view(particle, 1) compared = new_particles(&seed, count, false),
                                       keyed = new_particles(&same_seed, count, false);
    TEFF_SCOPED teff_view(float, 1) masses = teff_new(float, "masses", count);
    for (teff_index i = 0; i < count; i++) teff_set(masses, i, teff_get(keyed, i).mass);
    sort_by_mass(teff_step(compared, 0, -1));
    teff_sort_by_key(teff_step(masses, 0, -1), teff_step(keyed, 0, -1));
    assert_true(teff_equal(compared, keyed));
    for (teff_index i = 1; i < count; i++) {
      const particle a = teff_get(compared, i), b = teff_get(compared, i - 1);
      assert_true(a.mass < b.mass || (a.mass == b.mass && a.id > b.id));
    }
  }
}

static void count_contradiction(const teff_error *error, void *count) {
  assert_int_equal(error->code, TEFF_ERROR_ARGUMENT);
  ++*(int *)count;
}

/* Whether NaNs make the comparison contradict itself depends on how the back end splits a merge. */
static void sort_with_nans(void) {
  enum { COUNT = 5000 };
  uint64_t seed = 6;
  int errors = 0, seen[COUNT] = {0};
  TEFF_SCOPED teff_view(particle, 1) all = new_particles(&seed, COUNT, true);
  teff_on_error(count_contradiction, &errors);
  const teff_status status = sort_by_mass(all);
  bool right = errors == (status != TEFF_OK);
  for (int i = 0; i < COUNT; i++) {
    const int id = teff_get(all, i).id;
    right &= seen[id]++ == 0 && (status == TEFF_OK || id == i);
  }
  if (!right) abort();
}

void run_child(const char *scenario __attribute__((unused))) { sort_with_nans(); }

DEFINE_TEST(a_comparison_that_contradicts_itself_loses_nothing) {
  char output[1024];
  assert_int_equal(run_in_child("nans", (const char *const[]){NULL}, output, sizeof output), 0);
}

DEFINE_TEST(bad_input_is_refused) {
  TEFF_SCOPED teff_view(particle, 1) particles = teff_new(particle, "particles", 300);
  TEFF_SCOPED teff_view(double, 2) table = teff_new(double, "table", 300, 2);
  TEFF_SCOPED teff_view(int8_t, 1) narrow = teff_new(int8_t, "narrow", 300);
  assert_error(TEFF_ERROR_ARGUMENT, teff_sort(particles), "particles", "TEFF_SORTER");
  assert_error(TEFF_ERROR_ARGUMENT, teff_sort(table), "table", "rank 2", "teff_pick");
  assert_error(TEFF_ERROR_ARGUMENT, teff_sort_by_key(teff_pick(table, 0, 0), particles), "300", "needs 2");
  assert_error(TEFF_ERROR_ARGUMENT, teff_sort_order(narrow, teff_pick(table, 1, 0)), "narrow",
               "cannot hold 299");
  const teff_view(int8_t, 1) stale = narrow;
  teff_release(&narrow);
  assert_error(TEFF_ERROR_STALE, teff_sort(stale), "release");
}

RUN_TESTS(TEST(extremes_are_sorted), TEST(every_type_sorts_as_a_serial_sort_does),
          TEST(sizes_at_the_edges_of_tiles_sort), TEST(long_inputs_sort),
          TEST(runs_of_near_ties_of_every_length_sort), TEST(a_few_long_runs_of_near_ties_sort),
          TEST(halves_sort), TEST(a_comparison_sorts_stably),
          TEST(a_comparison_that_contradicts_itself_loses_nothing), TEST(bad_input_is_refused))
