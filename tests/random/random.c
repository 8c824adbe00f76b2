/* Random numbers: the published vectors, the distributions, and one stream everywhere. */
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

TEFF_KERNEL(philox, (i), in(uint64_t, 2, given), inout(uint64_t, 2, blocks)) {
  const teff_words_ block =
      teff_random_block_(teff_at(given, i, 2), teff_at(given, i, 1), teff_at(given, i, 0));
  teff_at(blocks, i, 0) = block.low;
  teff_at(blocks, i, 1) = block.high;
}

/* Random123's known answers for philox4x32 with 10 rounds, two words at a time. Their counters lie outside
 * those of plain draws, so this test goes below the public calls. */
DEFINE_TEST(philox_gives_the_published_vectors) {
  uint64_t given[3][3] = {{0, 0, 0},
                          {UINT64_MAX, UINT64_MAX, UINT64_MAX},
                          {0x85a308d3243f6a88, 0x0370734413198a2e, 0x299f31d0a4093822}};
  const uint64_t wanted[3][2] = {{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c},
                                 {0x41c83b0e408f276d, 0x6d5451fda20bc7c6},
                                 {0x94fdccebd16cfe09, 0x24126ea15001e420}};
  TEFF_SCOPED teff_view(uint64_t, 2) inputs = teff_wrap(uint64_t, "given", given[0], 3, 3),
                                     blocks = teff_new(uint64_t, "blocks", 3, 2);
  philox(teff_range(0, 3), inputs, blocks);
  for (int k = 0; k < 6; k++) assert_int_equal(teff_get(blocks, k / 2, k % 2), wanted[k / 2][k % 2]);
  teff_random generator = teff_random_stream(0, 0);
  assert_int_equal(teff_random_bits(&generator), wanted[0][0]);
  assert_int_equal(teff_random_bits(&generator), wanted[0][1]);
}

typedef struct {
  uint64_t bits, below;
  double uniform, normal[3];
} draws;
TEFF_ELEMENT(draws);

static draws draw_all(teff_index stream) {
  teff_random generator = teff_random_stream(42, (uint64_t)stream);
  draws all;
  all.normal[0] = teff_random_normal(&generator);
  all.bits = teff_random_bits(&generator);
  all.uniform = teff_random_uniform(&generator);
  all.below = teff_random_below(&generator, 1000003);
  for (int k = 1; k < 3; k++) all.normal[k] = teff_random_normal(&generator);
  return all;
}

TEFF_KERNEL(draw, (i), each_out(draws, all)) { *all = draw_all(i); }

DEFINE_TEST(a_kernel_draws_the_hosts_bits) {
  TEFF_SCOPED teff_view(draws, 1) all = teff_new(draws, "all", 20000);
  draw(teff_over(all), all);
  for (teff_index i = 0; i < all.extent[0]; i++) {
    const draws got = teff_get(all, i), wanted = draw_all(i);
    assert_memory_equal(&got, &wanted, sizeof got);
  }
}

DEFINE_TEST(a_draw_depends_only_on_its_position) {
  teff_random running = teff_random_stream(7, 8);
  for (uint64_t position = 0; position < 30; position++) {
    teff_random placed = teff_random_stream(7, 8);
    placed.position = position;
    if (position % 3)
      assert_exactly(teff_random_normal(&running), teff_random_normal(&placed));
    else
      assert_int_equal(teff_random_bits(&running), teff_random_bits(&placed));
  }
}

/* The radius and the angle are recomputed with libm, for random blocks and for those at the ends. */
DEFINE_TEST(normal_deviates_are_box_and_mullers_to_rounding) {
  uint64_t seed = 5;
  for (int k = 0; k < 100000; k++) {
    teff_words_ block = {random_below(&seed, UINT64_MAX) >> k % 64,
                         random_below(&seed, UINT64_MAX) & ~UINT64_C(3)};
    if (k % 3 == 0) block.low = ~block.low;
    const long double radius = sqrtl(-2 * logl(((long double)(block.low >> 12) + 0.5L) * 0x1p-52L));
    const long double angle = ((long double)(block.high >> 12) * 0x1p-52L - 0.5L) * acosl(0);
    const teff_words_ pair = teff_normal_pair_(block);
    assert_near(teff_real_of_(pair.low), (double)(radius * cosl(angle)), 1e-15 * (double)radius);
    assert_near(teff_real_of_(pair.high), (double)(radius * sinl(angle)), 1e-15 * (double)radius);
  }
}

enum { SIDE = 16, BINS = SIDE * SIDE };

/* Neighbours, mapped to [0, 1) by `cumulative`, must cover the unit square evenly. */
static void assert_even_pairs(teff_view(double, 1) sample, double (*cumulative)(double)) {
  const double *data = teff_open_read(sample, TEFF_HOST).data;
  const teff_index pairs = (sample.extent[0] - 1) / 2;
  const double expected = (double)pairs / BINS;
  for (int first = 0; first < 2; first++) {
    double counts[BINS] = {0}, chi_squared = 0;
    for (teff_index k = 0; k < pairs; k++)
      counts[(int)(SIDE * cumulative(data[2 * k + first])) * SIDE +
             (int)(SIDE * cumulative(data[2 * k + first + 1]))]++;
    for (int bin = 0; bin < BINS; bin++) chi_squared += pow(counts[bin] - expected, 2) / expected;
    assert_near(chi_squared, BINS - 1, 5 * sqrt(2 * BINS));
  }
  teff_close(sample);
}

static double uniform_from_2_to_6(double x) { return (x - 2) / 4; }
static double normal_about_3_by_2(double x) { return erfc((3 - x) / 2 / sqrt(2)) / 2; }

DEFINE_TEST(fills_have_their_distributions) {
  TEFF_SCOPED teff_view(double, 1) sample = teff_new(double, "sample", can_be_large() ? 3000001 : 100001);
  teff_random generator = teff_random_stream(1, 0);
  teff_fill_uniform(sample, &generator, 2, 6);
  assert_even_pairs(sample, uniform_from_2_to_6);
  teff_fill_normal(sample, &generator, 3, 2);
  assert_even_pairs(sample, normal_about_3_by_2);
}

DEFINE_TEST(below_is_even_for_any_limit) {
  teff_random generator = teff_random_stream(2, 0);
  const uint64_t limits[] = {3, 6, UINT64_C(3) << 62};
  for (int k = 0; k < 3; k++) {
    int thirds[3] = {0}, multiples = 0;
    for (int draw_count = 0; draw_count < 30000; draw_count++) {
      const uint64_t number = teff_random_below(&generator, limits[k]);
      assert_true(number < limits[k]);
      thirds[number / (limits[k] / 3)]++;
      multiples += number % 3 == 0;
    }
    for (int third = 0; third < 3; third++) assert_near(thirds[third], 10000, 400);
    assert_near(multiples, 10000, 400);
  }
  assert_int_equal(teff_random_below(&generator, 1), 0);
  assert_true(teff_random_below(&generator, 0) > UINT32_MAX);
}

DEFINE_TEST(a_fill_is_the_next_draws_in_row_major_order) {
  teff_random filling = teff_random_stream(3, 4), drawing = filling;
  const teff_index lengths[] = {0, 1, 2, 1, 33, 4001, 100};
  for (int round = 0; round < 14; round++) {
    const teff_index length = lengths[round % 7];
    const unsigned flags = round < 7 ? 0 : TEFF_COLUMN_MAJOR;
    TEFF_SCOPED teff_view(double, 2) reals = teff_new_with(flags, double, "reals", 3, length);
    TEFF_SCOPED teff_view(float, 1) singles = teff_new(float, "singles", 2 * length);
    TEFF_SCOPED teff_view(int16_t, 2) numbers = teff_new_with(flags, int16_t, "numbers", 2, length);
    if (backend_is("threads")) restart_with_threads(1 + round % 4);
    teff_fill_normal(teff_origin(reals, -1, 5), &filling, 0, 1);
    teff_fill_uniform(teff_step(singles, 0, -2), &filling, 0, 1);
    teff_fill_integers(numbers, &filling, -300, 300);
    for (teff_index k = 0; k < 3 * length; k++)
      assert_exactly(teff_get(reals, k / length, k % length), teff_random_normal(&drawing));
    for (teff_index k = length - 1; k >= 0; k--) {
      assert_exactly(teff_get(singles, 2 * k + 1), (float)teff_random_uniform(&drawing));
      assert_exactly(teff_get(singles, 2 * k), 0);
    }
    for (teff_index k = 0; k < 2 * length; k++)
      assert_int_equal(teff_get(numbers, k / length, k % length) + 300, teff_random_below(&drawing, 600));
  }
}

DEFINE_TEST(ranges_are_half_open_and_may_span_the_type) {
  teff_random generator = teff_random_stream(6, 0);
  TEFF_SCOPED teff_view(float, 1) singles = teff_new(float, "singles", 101);
  teff_fill_uniform(singles, &generator, 1, nextafterf(1, 2));
  for (int k = 0; k < 101; k++) assert_exactly(teff_get(singles, k), 1);
  TEFF_SCOPED teff_view(int8_t, 1) bytes = teff_new(int8_t, "bytes", 10000);
  teff_fill_integers(bytes, &generator, -128, 128);
  int seen[256] = {0}, different = 0;
  for (int k = 0; k < 10000; k++) different += !seen[teff_get(bytes, k) + 128]++;
  assert_int_equal(different, 256);
  TEFF_SCOPED teff_view(int64_t, 0) wide = teff_new(int64_t, "wide");
  teff_fill_integers(wide, &generator, INT64_MIN, INT64_MAX);
  assert_true(llabs(teff_get(wide)) > INT32_MAX);
}

DEFINE_TEST(a_refused_fill_changes_neither_view_nor_generator) {
  teff_random generator = teff_random_stream(6, 0);
  TEFF_SCOPED teff_view(float, 1) singles = teff_new(float, "singles", 3);
  TEFF_SCOPED teff_view(uint8_t, 1) bytes = teff_new(uint8_t, "bytes", 3);
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_uniform(singles, &generator, 2, 1), "\"singles\"", "2 and 1");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_uniform(singles, &generator, 0, 1e300), "finite");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_normal(singles, &generator, 0, -1), "deviation");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_normal(singles, &generator, NAN, 1), "finite mean");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_normal(bytes, &generator, 0, 1), "\"bytes\"",
               "floats or doubles");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_normal(singles, NULL, 0, 1), "NULL");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(singles, &generator, 0, 2), "integers");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(bytes, &generator, 5, 5), "empty");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(bytes, &generator, 0, 257), "\"bytes\"", "0 to 255");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(bytes, &generator, -1, 2), "too wide");
  assert_int_equal(teff_fill_normal((teff_view(double, 0)){0}, &generator, 0, 1), TEFF_OK);
  assert_int_equal(generator.position, 0);
  assert_exactly(teff_get(singles, 0) + (float)teff_get(bytes, 0), 0);
}

DEFINE_TEST(integers_reach_the_ends_of_64_bits) {
  teff_random generator = teff_random_stream(5, 0), same = generator;
  TEFF_SCOPED teff_view(uint64_t, 1) bits = teff_new(uint64_t, "bits", 100);
  teff_fill_integers(bits, &generator, 0, UINT64_MAX);
  for (int i = 0; i < 100; i++) assert_int_equal(teff_get(bits, i), teff_random_below(&same, UINT64_MAX));
  teff_fill_integers(bits, &generator, UINT64_MAX - 1, UINT64_MAX);
  assert_int_equal(teff_get(bits, 99), UINT64_MAX - 1);
  TEFF_SCOPED teff_view(int64_t, 1) numbers = teff_new(int64_t, "numbers", 1);
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(numbers, &generator, -5, UINT64_MAX),
               "[-5, 18446744073709551615) is too wide");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill_integers(bits, &generator, -1, 1),
               "from 0 to 18446744073709551615");
}

static void fill_in_every_way(teff_view(double, 2) reals, teff_view(uint64_t, 1) bits,
                              teff_random *generator) {
  teff_fill_normal(teff_pick(reals, 0, 0), generator, 0, 1);
  teff_fill_uniform(teff_step(teff_pick(reals, 0, 1), 0, -1), generator, 0, 1);
  teff_fill_integers(bits, generator, 0, UINT64_MAX);
}

static int compare_words(const void *a, const void *b) {
  return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

DEFINE_TEST(a_recorded_fill_draws_new_numbers_in_each_run) {
  enum { LENGTH = 33, RUNS = 3 };
  TEFF_SCOPED teff_view(double, 2) reals = teff_new(double, "reals", 2, LENGTH);
  TEFF_SCOPED teff_view(uint64_t, 1) bits = teff_new(uint64_t, "bits", LENGTH);
  teff_random generator = teff_random_stream(8, 0), unrecorded = generator;
  teff_graph_begin();
  fill_in_every_way(reals, bits, &generator);
  teff_graph *graph = teff_graph_end();
  /* The runs, then what the generator gives next, then what it would have given first. */
  uint64_t drawn[RUNS + 2][3 * LENGTH];
  for (int round = 0; round < RUNS + 2; round++) {
    if (round < RUNS)
      teff_graph_run(graph);
    else
      fill_in_every_way(reals, bits, round == RUNS ? &generator : &unrecorded);
    memcpy(drawn[round], teff_open_read(reals, TEFF_HOST).data, sizeof(double[2][LENGTH]));
    memcpy(drawn[round] + 2L * LENGTH, teff_open_read(bits, TEFF_HOST).data, sizeof(uint64_t[LENGTH]));
    teff_close(reals);
    teff_close(bits);
  }
  teff_graph_free(graph);
  assert_memory_equal(drawn[0], drawn[RUNS + 1], sizeof *drawn);
  uint64_t all[(RUNS + 1) * 3 * LENGTH];
  qsort(memcpy(all, drawn, sizeof all), sizeof all / sizeof *all, sizeof *all, compare_words);
  for (size_t k = 1; k < sizeof all / sizeof *all; k++) assert_true(all[k - 1] != all[k]);
}

RUN_TESTS(TEST(philox_gives_the_published_vectors), TEST(a_kernel_draws_the_hosts_bits),
          TEST(a_draw_depends_only_on_its_position), TEST(normal_deviates_are_box_and_mullers_to_rounding),
          TEST(fills_have_their_distributions), TEST(below_is_even_for_any_limit),
          TEST(a_fill_is_the_next_draws_in_row_major_order), TEST(ranges_are_half_open_and_may_span_the_type),
          TEST(a_refused_fill_changes_neither_view_nor_generator), TEST(integers_reach_the_ends_of_64_bits),
          TEST(a_recorded_fill_draws_new_numbers_in_each_run))
