#include "support.h"

/* Sizes of 0 are Teff's choice. The others end inside a warp, or fill several. */
static const struct {
  int size, lanes;
} shapes[] = {{0, 0}, {0, 8}, {1, 1}, {1, 32}, {5, 1}, {33, 1}, {7, 4}, {70, 2}, {4, 32}};

static teff_range shaped(teff_range range, size_t k) {
  return teff_with_lanes(teff_with_team_size(range, shapes[k].size), shapes[k].lanes);
}

#define FOR_SHAPES(k) for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)

static long row_sum(teff_team teff_this_team, teff_index row, teff_index length) {
  long part = 0;
  teff_vector_for (k, 0, length) part += row + k;
  const long total = teff_vector_reduce(sum, long, part);
  return total == teff_vector_fold(sum, long, k, 0, length, row + k) ? total : -1;
}

TEFF_TEAM_KERNEL(nested_sums, (i, j), each_out(long, out), reduce(sum, long, everything)) {
  long part = 0;
  teff_team_for (row, 0, 50 + i) part += row_sum(teff_this_team, row, 20 + j);
  *out = teff_team_reduce(sum, long, part);
  teff_team_single *everything += *out;
}

DEFINE_TEST(three_levels_of_sums) {
  FOR_SHAPES(k) {
    TEFF_SCOPED teff_view(long, 2) out = teff_new(long, "out", 5, 3);
    long everything, wanted_total = 0;
    nested_sums(shaped(teff_over(out), k), out, &everything);
    for (long i = 0; i < 5; i++) {
      for (long j = 0; j < 3; j++) {
        const long rows = 50 + i, length = 20 + j, wanted = rows * length * (rows + length - 2) / 2;
        assert_int_equal(teff_get(out, i, j), wanted);
        wanted_total += wanted;
      }
    }
    assert_int_equal(everything, wanted_total);
  }
}

typedef struct {
  int first, last;
} ends;

TEFF_REDUCER(spanning, ends, (total, part), {-1, -1}) {
  *total = (ends){total->first < 0 ? part->first : total->first, part->last < 0 ? total->last : part->last};
}

TEFF_TEAM_KERNEL(collectives, (league), value(int, told), reduce(sum, int, wrong),
                 reduce(sum, int, singles)) {
  const int rank = teff_this_team.rank, size = teff_this_team.size, lane = teff_this_team.lane,
            lanes = teff_this_team.lanes;
  *wrong += told && size != told;
  int total;
  *wrong +=
      teff_team_scan(sum, int, rank + 1, &total) != rank * (rank + 1) / 2 || total != size * (size + 1) / 2;
  const ends before = teff_team_scan(spanning, ends, ((ends){rank, rank}), NULL);
  *wrong += before.first != (rank ? 0 : -1) || before.last != rank - 1;
  *wrong += teff_vector_scan(sum, int, rank + lane, &total) != lane * rank + lane * (lane - 1) / 2 ||
            total != lanes * rank + lanes * (lanes - 1) / 2;
  *wrong += teff_team_broadcast((double)(league + rank), size - 1) != (double)(league + size - 1);
  *wrong += teff_team_broadcast((char)rank, 0) != 0;
  *wrong += teff_vector_broadcast(100 * rank + lane, lanes - 1) != 100 * rank + lanes - 1;
  *wrong += teff_team_reduce(maxloc, int, ((teff_located(int)){rank / 2, rank})).index != (size - 1) / 2 * 2L;
  *wrong += teff_vector_fold(max, int, k, 2, 2 + league, (int)k) != (league ? league + 1 : INT32_MIN);
  teff_team_single *singles += 1;
  teff_vector_single *singles += rank == 0 ? 1000 : 0;
}

TEFF_TEAM_KERNEL(folds, (end), reduce(sum, int, wrong)) {
  const teff_index count = teff_max(end - 5, 0), total = count * (end + 4) / 2;
  *wrong += teff_vector_fold(sum, double, k, 5, end, (double)k) != (double)total;
  *wrong += teff_vector_fold(sum, float, k, 5, end, (float)k) != (float)total;
  *wrong += teff_vector_fold(sum, char, k, 5, end, 1) != count;
  *wrong += teff_vector_fold(min, double, k, 5, end, (double)(k % 7)) != (count > 2 ? 0
                                                                          : count   ? 5
                                                                                    : __builtin_inf());
}

DEFINE_TEST(folds_of_every_length) {
  FOR_SHAPES(k) {
    int wrong;
    folds(shaped(teff_range(0, 130), k), &wrong);
    assert_int_equal(wrong, 0);
  }
}

DEFINE_TEST(scans_broadcasts_and_singles) {
  FOR_SHAPES(k) {
    int wrong, singles;
    collectives(shaped(teff_range(0, 6), k), shapes[k].size, &wrong, &singles);
    assert_int_equal(wrong, 0);
    assert_int_equal(singles, 6006);
  }
}

TEFF_TEAM_KERNEL(reverse_rows, (row), scratch(int, 1, copy), reduce(sum, long, wrong)) {
  const teff_index n = copy.extent[0];
  teff_team_vector_for(k, 0, n) teff_at(copy, k) = (int)(row + k);
  teff_team_barrier();
  teff_team_vector_for(k, 0, n) *wrong += teff_at(copy, n - 1 - k) != row + n - 1 - k;
}

/* More teams than a GPU runs at once, so blocks reuse their scratch; and scratch too large for shared memory.
 */
DEFINE_TEST(scratch_is_shared_within_a_team_only) {
  long wrong;
  FOR_SHAPES(k) {
    reverse_rows(shaped(teff_range(0, backend_is("cuda") ? 10000 : 40), k), teff_extents(301), &wrong);
    assert_int_equal(wrong, 0);
  }
  reverse_rows(teff_range(0, can_be_large() ? 3000 : 4), teff_extents(50000), &wrong);
  assert_int_equal(wrong, 0);
  wrong = 7;
  reverse_rows(teff_range(0, 0), teff_extents(100), &wrong);
  assert_int_equal(wrong, 0);
}

TEFF_TEAM_KERNEL(odd_pieces, (league), scratch(char, 1, a), scratch(char, 1, b), scratch(char, 1, three),
                 scratch(double, 2, reals), reduce(sum, int, wrong)) {
  teff_team_for (k, 0, 8190) teff_at(a, k) = 1, teff_at(b, k) = 2;
  teff_team_single teff_at(three, 2) = 3, teff_at(reals, 1, 2) = 4;
  teff_team_barrier();
  teff_team_for (k, 0, 8190) *wrong += teff_at(a, k) != 1 || teff_at(b, k) != 2;
  *wrong +=
      (uintptr_t)reals.data % sizeof(double) != 0 || teff_at(three, 2) != 3 || teff_at(reals, 1, 2) != 4;
}

DEFINE_TEST(scratch_pieces_fit_and_are_aligned) {
  int wrong;
  odd_pieces(teff_range(0, 5), teff_extents(8190), teff_extents(8190), teff_extents(3), teff_extents(2, 3),
             &wrong);
  assert_int_equal(wrong, 0);
}

DEFINE_TEST(past_the_limits) {
  long wrong = 7;
  const teff_range teams = teff_range(0, 2);
  assert_error(TEFF_ERROR_ARGUMENT, reverse_rows(teff_with_team_size(teams, 1025), teff_extents(8), &wrong),
               "reverse_rows", "1025", "1024");
  assert_error(TEFF_ERROR_ARGUMENT,
               reverse_rows(teff_with_lanes(teff_with_team_size(teams, 64), 32), teff_extents(8), &wrong),
               "1024");
  assert_error(TEFF_ERROR_ARGUMENT, reverse_rows(teff_with_lanes(teams, 3), teff_extents(8), &wrong),
               "power of two");
  assert_error(TEFF_ERROR_ARGUMENT, reverse_rows(teams, teff_extents(1l << 40), &wrong), "copy", "limit");
  assert_error(TEFF_ERROR_ARGUMENT, reverse_rows(teams, teff_extents(-1), &wrong), "copy", "negative");
  assert_error(TEFF_ERROR_ARGUMENT, reverse_rows(teams, teff_extents(2, 2), &wrong), "copy", "rank 1");
  assert_int_equal(wrong, 7);
  reverse_rows(teff_with_team_size(teams, 512), teff_extents(2000), &wrong);
  assert_int_equal(wrong, 0);
}

RUN_TESTS(TEST(three_levels_of_sums), TEST(scans_broadcasts_and_singles), TEST(folds_of_every_length),
          TEST(scratch_is_shared_within_a_team_only), TEST(scratch_pieces_fit_and_are_aligned),
          TEST(past_the_limits))
