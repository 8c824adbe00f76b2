#include "sample.h"

#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <teff/algorithm.h>
#include <teff/sort.h>

/* Runs `check` on each ordered type, with no elements, a few and many. */
static void for_samples(pattern kind, void (*check)(uint64_t *seed, sample *items)) {
  uint64_t seed = 1;
  for (int type = 0; type < ORDERED_TYPES; type++) {
    const uint64_t limits[] = {1, 6, 100, can_be_large() ? 20000 : 1000};
    for (int k = 0; k < 4; k++) {
      sample items = new_sample(&seed, ordered_type(type), (teff_index)random_below(&seed, limits[k]), kind);
      check(&seed, &items);
      free_sample(&items);
    }
  }
}

static long double number_at(const sample *items, teff_index i) {
  return number_of(items->element, items->bits[i]);
}

static sample new_integers(uint64_t *seed, teff_index count) {
  return new_sample(seed, random_below(seed, 2) ? teff_element_of(int) : teff_element_of(teff_index), count,
                    FEW_SMALL);
}

/* Checks the view against the sample's own bits, into which the reference has written, and frees it. */
static void expect_and_free(sample *result) {
  assert_sample_holds(result, result->bits);
  free_sample(result);
}

static void check_sums(uint64_t *seed, sample *terms) {
  const bool is_real = terms->element.kind == TEFF_REAL;
  sample sums = is_real || random_below(seed, 2) ? new_sample(seed, terms->element, terms->count, ANY_BITS)
                                                 : new_integers(seed, terms->count);
  uint64_t total = 0;
  long double running = 0;
  teff_any_sum(terms->view, &total);
  teff_any_prefix_sum(sums.view, terms->view, false);
  teff_any_prefix_sum(terms->view, terms->view, true);
  for (teff_index i = 0; i < terms->count; i++) {
    sums.bits[i] = bits_of(sums.element, running);
    running += number_at(terms, i);
    terms->bits[i] = bits_of(terms->element, running);
  }
  assert_int_equal(total, bits_of((teff_element){terms->element.kind, 8}, running));
  assert_sample_holds(terms, terms->bits);
  expect_and_free(&sums);
}

DEFINE_TEST(sums_agree_with_a_loop) { for_samples(FEW_SMALL, check_sums); }

static void check_extrema(uint64_t *seed __attribute__((unused)), sample *items) {
  for (int flags = 0; flags <= (TEFF_GREATEST | TEFF_SKIP_NAN); flags++) {
    teff_index best = -1;
    for (teff_index i = 0; i < items->count; i++) {
      const long double sign = flags & TEFF_GREATEST ? -1 : 1, number = sign * number_at(items, i);
      if (isnan(number) && !(flags & TEFF_SKIP_NAN)) {
        best = i;
        break;
      }
      if (best < 0 ? !isnan(number) : number < sign * number_at(items, best)) best = i;
    }
    uint64_t value = 0;
    teff_any_extremum(items->view, flags, &value);
    assert_int_equal(value, best < 0 ? 0 : items->bits[best]);
    assert_int_equal(teff_any_extremum_index(items->view, flags),
                     best < 0 ? INT64_MAX : items->origin + best);
  }
}

DEFINE_TEST(extrema_agree_with_a_loop) {
  for (pattern kind = 0; kind < PATTERNS; kind++) for_samples(kind, check_extrema);
}

static void check_packing(uint64_t *seed, sample *from) {
  sample mask = new_sample(seed, ordered_type((int)random_below(seed, 8)), from->count, FEW_SMALL);
  sample selected = new_sample(seed, from->element, from->count, ANY_BITS);
  sample parted = new_sample(seed, from->element, from->count, ANY_BITS);
  teff_index chosen = 0;
  for (teff_index i = 0; i < from->count; i++)
    if (mask.bits[i]) selected.bits[chosen] = parted.bits[chosen] = from->bits[i], chosen++;
  for (teff_index i = 0, next = chosen; i < from->count; i++)
    if (!mask.bits[i]) parted.bits[next++] = from->bits[i];
  const teff_any_view just_enough =
      teff_any_slice(selected.view, 0, selected.origin, selected.origin + chosen);
  assert_int_equal(teff_any_select(just_enough, from->view, mask.view), chosen);
  assert_int_equal(teff_any_partition(parted.view, from->view, mask.view), chosen);
  expect_and_free(&selected);
  expect_and_free(&parted);
  expect_and_free(&mask);

  teff_index runs = 0;
  for (teff_index i = 0; i < from->count; i++)
    if (runs == 0 || goes_before(from->element, from->bits[i], from->bits[runs - 1]) ||
        goes_before(from->element, from->bits[runs - 1], from->bits[i]))
      from->bits[runs++] = from->bits[i];
  assert_int_equal(teff_any_unique(from->view, from->view), runs);
  assert_sample_holds(from, from->bits);
}

DEFINE_TEST(select_partition_and_unique_agree_with_a_loop) {
  for_samples(ANY_BITS, check_packing);
  for_samples(FEW_SMALL, check_packing);
}

static void check_gather(uint64_t *seed, sample *from) {
  const teff_index count = from->count ? (teff_index)random_below(seed, 2 * (uint64_t)from->count) : 0;
  sample indices = new_integers(seed, count), to = new_sample(seed, from->element, count, ANY_BITS);
  for (teff_index i = 0; i < count; i++) {
    const teff_index place = (teff_index)random_below(seed, (uint64_t)from->count);
    indices.bits[i] = bits_of(indices.element, from->origin + place);
    to.bits[i] = from->bits[place];
  }
  store_sample(&indices);
  teff_any_gather(to.view, from->view, indices.view);
  expect_and_free(&to);
  expect_and_free(&indices);
}

DEFINE_TEST(gather_agrees_with_a_loop) { for_samples(ANY_BITS, check_gather); }

static void check_search(uint64_t *seed, sample *sorted) {
  teff_any_sort(sorted->view);
  load_sample(sorted);
  for (int upper = 0; upper < 2; upper++) {
    sample wanted = new_sample(seed, sorted->element, 40, ANY_BITS), found = new_integers(seed, wanted.count);
    teff_any_search(found.view, sorted->view, wanted.view, upper);
    for (teff_index k = 0; k < wanted.count; k++) {
      teff_index before = 0;
      for (teff_index i = 0; i < sorted->count; i++)
        before += upper ? !goes_before(sorted->element, wanted.bits[k], sorted->bits[i])
                        : goes_before(sorted->element, sorted->bits[i], wanted.bits[k]);
      found.bits[k] = (uint64_t)(sorted->origin + before);
    }
    expect_and_free(&found);
    expect_and_free(&wanted);
  }
}

DEFINE_TEST(searches_agree_with_counting) { for_samples(ANY_BITS, check_search); }

static void check_rows(uint64_t *seed, sample *bins) {
  enum { ROWS = 9 };
  if (bins->element.kind != TEFF_UNSIGNED) return;
  sample offsets = new_integers(seed, ROWS + 1), members = new_integers(seed, bins->count);
  teff_any_rows_from_bins(offsets.view, members.view, bins->view);
  uint64_t next = 0;
  for (uint64_t row = 0; row <= ROWS; row++) {
    offsets.bits[row] = next;
    for (teff_index i = 0; i < bins->count; i++)
      if (bins->bits[i] == row) members.bits[next++] = (uint64_t)(bins->origin + i);
  }
  expect_and_free(&offsets);
  expect_and_free(&members);

  offsets = new_integers(seed, bins->count + 1);
  offsets.bits[0] = 0;
  for (teff_index i = 0; i < bins->count; i++) offsets.bits[i + 1] = offsets.bits[i] + bins->bits[i];
  assert_int_equal(teff_any_rows_from_counts(offsets.view, bins->view), offsets.bits[bins->count]);
  expect_and_free(&offsets);
}

DEFINE_TEST(rows_agree_with_a_loop) { for_samples(FEW_SMALL, check_rows); }

TEFF_KERNEL(number_cells, (i, j), each_out(int, cell)) { *cell = (int)(10 * i + j) - 20; }

DEFINE_TEST(tables_of_any_layout_reduce_and_compare) {
  TEFF_SCOPED teff_view(int, 2) rows = teff_new(int, "rows", 5, 4),
                                columns = teff_new_with(TEFF_COLUMN_MAJOR, int, "columns", 5, 4);
  number_cells(teff_over(rows), rows);
  teff_copy(columns, rows);
  assert_int_equal(teff_sum(rows), 30);
  assert_int_equal(teff_sum(columns), 30);
  assert_int_equal(teff_sum(teff_slice(rows, 1, 0, 2)), 5);
  assert_int_equal(teff_minimum(teff_slice(columns, 0, 1, 3)), -10);
  assert_int_equal(teff_maximum(teff_step(rows, 1, -2)), 23);
  assert_int_equal(teff_maximum(teff_pick(teff_pick(rows, 0, 1), 0, 2)), -8);
  assert_true(teff_equal(rows, columns));
  assert_false(teff_equal(rows, teff_reshape(rows, 4, 5)));
  teff_set(columns, 4, 3, 0);
  assert_false(teff_equal(rows, columns));
}

DEFINE_TEST(special_values_follow_the_rules) {
  double numbers[] = {NAN, -0.0, 0.0, NAN, -NAN};
  TEFF_SCOPED teff_view(double, 1) x = teff_wrap(double, "x", numbers, 5);
  const teff_view(double, 1) nans = teff_slice(x, 0, 3, 5), nothing = {0};
  assert_true(teff_equal(teff_slice(x, 0, 1, 2), teff_slice(x, 0, 2, 3)));
  assert_false(teff_equal(nans, nans));
  assert_int_equal(teff_maximum_number_index(x), 1);
  assert_int_equal(teff_minimum_number_index(nans), INT64_MAX);
  assert_true(teff_minimum_number(nans) == INFINITY && teff_maximum(nothing) == -INFINITY);
  assert_exactly(teff_sum(nothing), 0);
  assert_true(teff_equal(nothing, nothing));
  assert_int_equal(teff_unique(x, x), 3);

  TEFF_SCOPED teff_view(unsigned, 1) highest = teff_new(unsigned, "highest", 5);
  teff_fill(highest, UINT_MAX);
  assert_int_equal(teff_minimum_index(highest), 0);
  assert_int_equal(teff_sum(highest), 5ull * UINT_MAX);
}

DEFINE_TEST(complex_numbers_sum_and_compare) {
  TEFF_SCOPED teff_view(teff_complexf, 1) z = teff_new(teff_complexf, "z", 100);
  teff_fill(z, 1 - 2 * I);
  assert_true(teff_sum(teff_slice(z, 0, 10, 60)) == 50 - 100 * I);
  assert_true(teff_equal(z, teff_step(z, 0, -1)));
  teff_set(z, 0, 1);
  assert_false(teff_equal(z, teff_step(z, 0, -1)));
  teff_inclusive_sum(z, z);
  assert_true(teff_get(z, 99) == 100 - 198 * I);
}

DEFINE_TEST(outputs_may_overlap_inputs) {
  int numbers[] = {3, 0, 2, 1, 9};
  teff_view(int, 1) all = teff_wrap(int, "all", numbers, 5);
  const teff_view(int, 1) head = teff_slice(all, 0, 0, 4), tail = teff_slice(all, 0, 1, 5);
  teff_gather(head, head, head);                          /* 1 3 2 0 9 */
  teff_inclusive_sum(tail, head);                         /* 1 1 4 6 6 */
  assert_int_equal(teff_rows_from_counts(all, tail), 17); /* 0 1 5 11 17 */
  assert_int_equal(teff_partition(all, all, all), 4);
  teff_release(&all);
  assert_memory_equal(numbers, ((int[]){1, 5, 11, 17, 0}), sizeof numbers);
}

DEFINE_TEST(bad_input_is_refused_and_changes_nothing) {
  TEFF_SCOPED teff_view(int8_t, 1) narrow = teff_new(int8_t, "narrow", 4);
  TEFF_SCOPED teff_view(int, 1) counts = teff_new(int, "counts", 3), out = teff_new(int, "out", 3);
  TEFF_SCOPED teff_view(double, 1) reals = teff_new(double, "reals", 3);
  teff_fill(counts, 100);
  assert_error(TEFF_ERROR_ARGUMENT, teff_rows_from_counts(narrow, counts), "narrow", "cannot hold 300");
  assert_error(TEFF_ERROR_ARGUMENT, teff_rows_from_counts(out, counts), "out", "needs 4");
  assert_error(TEFF_ERROR_ARGUMENT, teff_rows_from_bins(narrow, out, counts), "counts", "is 100", "[0, 3)");
  assert_error(TEFF_ERROR_ARGUMENT, teff_gather(out, counts, counts), "element 0", "is 100", "[0, 3)");
  assert_error(TEFF_ERROR_ARGUMENT, teff_gather(out, counts, reals), "reals", "integers");
  assert_error(TEFF_ERROR_ARGUMENT, teff_select(teff_slice(out, 0, 0, 2), counts, counts), "has 2",
               "needs 3");
  assert_error(TEFF_ERROR_ARGUMENT, teff_select(out, counts, narrow), "narrow", "needs 3");
  assert_error(TEFF_ERROR_ARGUMENT, teff_unique(out, reals), "different types");
  assert_error(TEFF_ERROR_ARGUMENT, teff_exclusive_sum(out, reals), "different types");
  assert_error(TEFF_ERROR_ARGUMENT, teff_lower_bound(out, counts, reals), "different types");
  teff_set(counts, 1, -7);
  assert_error(TEFF_ERROR_ARGUMENT, teff_rows_from_counts(narrow, counts), "element 1", "is -7");
  assert_true(teff_minimum(out) == 0 && teff_maximum(out) == 0);
  assert_true(teff_minimum(narrow) == 0 && teff_maximum(narrow) == 0);
}

TEFF_TEAM_KERNEL(vote, (i), reduce(sum, int, right)) {
  const int lanes = teff_this_team.lanes, turn = (int)i + teff_this_team.rank;
  uint64_t wanted = 0;
  for (int lane = 0; lane < lanes; lane++) wanted |= (uint64_t)((lane + turn) % 3 == 0) << lane;
  const uint64_t votes = teff_vector_ballot((teff_this_team.lane + turn) % 3 == 0);
  const int all_agree = teff_vector_reduce(land, int, votes == wanted);
  teff_vector_single { *right += all_agree; }
}

DEFINE_TEST(a_ballot_has_a_bit_for_each_lane) {
  for (int lanes = 1; lanes <= 32; lanes *= 2) {
    int right;
    vote(teff_with_lanes(teff_with_team_size(teff_range(0, 2), 5), lanes), &right);
    assert_int_equal(right, 10);
  }
}

typedef struct {
  char kind;
  unsigned flags : 3;
  double mass;
} padded;
TEFF_ELEMENT(padded);

DEFINE_TEST(padding_does_not_make_structs_differ) {
  padded items[4];
  for (int k = 0; k < 4; k++) {
    memset(&items[k], 0x11 * k, sizeof *items);
    items[k].kind = 'a';
    items[k].flags = k == 3;
    items[k].mass = 2;
  }
  TEFF_SCOPED teff_view(padded, 1) all = teff_wrap(padded, "all", items, 4);
#ifdef TEFF_MASK_SHOWS_PADDING_
  assert_true(teff_equal(teff_slice(all, 0, 0, 2), teff_slice(all, 0, 1, 3)));
  assert_false(teff_equal(teff_slice(all, 0, 0, 2), teff_slice(all, 0, 2, 4)));
  assert_int_equal(teff_unique(all, all), 2);
#else
  assert_error(TEFF_ERROR_ARGUMENT, (void)teff_equal(all, all), "\"all\"", "padding");
  assert_error(TEFF_ERROR_ARGUMENT, assert_int_equal(teff_unique(all, all), -1), "padding");
  assert_true(teff_any_equal(teff_any(all), teff_any(all)));
#endif
}

RUN_TESTS(TEST(padding_does_not_make_structs_differ), TEST(sums_agree_with_a_loop),
          TEST(extrema_agree_with_a_loop), TEST(select_partition_and_unique_agree_with_a_loop),
          TEST(gather_agrees_with_a_loop), TEST(searches_agree_with_counting), TEST(rows_agree_with_a_loop),
          TEST(tables_of_any_layout_reduce_and_compare), TEST(special_values_follow_the_rules),
          TEST(complex_numbers_sum_and_compare), TEST(outputs_may_overlap_inputs),
          TEST(bad_input_is_refused_and_changes_nothing), TEST(a_ballot_has_a_bit_for_each_lane))
