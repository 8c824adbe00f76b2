/* Fills and copies, against a plain array. */
#include "model.h"

#include <sys/prctl.h>
#include <sys/sysinfo.h>

static const size_t element_sizes[] = {1, 2, 3, 4, 6, 8, 12, 16, 264};
static const teff_index side_lengths[] = {1, 300, 45, 18, 6, 4, 3, 3, 3};

static model random_model(uint64_t *seed, size_t size, int rank, teff_index length) {
  const unsigned flags =
      (random_below(seed, 2) ? TEFF_COLUMN_MAJOR : 0) | (random_below(seed, 6) ? 0 : TEFF_MANAGED);
  teff_tuple extents = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) extents.at[axis] = length;
  model whole = model_of(teff_any_new(flags, (teff_element){TEFF_OPAQUE, size}, "random", extents));
  if (random_below(seed, 5)) model_scramble(seed, &whole, TEFF_OVERWRITE);
  if (random_below(seed, 2)) move_any_to(whole.view, TEFF_DEVICE);
  return whole;
}

DEFINE_TEST(any_layouts_strides_sides_sizes_and_overlaps) {
  uint64_t seed = 2;
  teff_queue *host = teff_queue_new(TEFF_HOST);
  for (int round = 0; round < (can_be_large() ? 1200 : 250); round++) {
    const size_t size = element_sizes[round % 9];
    const int rank = (int)random_below(&seed, 9);
    const teff_index length = size > 16 && rank > 1 ? 2 : side_lengths[rank];
    model first = random_model(&seed, size, rank, length), second = random_model(&seed, size, rank, length);
    teff_use(random_below(&seed, 4) ? NULL : host);
    const teff_tuple extents = random_extents(&seed, rank - (rank && !random_below(&seed, 4)), length);
    const model to = random_window(&seed, &first, extents);
    const model from = random_window(&seed, random_below(&seed, 3) ? &second : &first, extents);
    if (random_below(&seed, 4))
      model_copy(&to, &from);
    else
      model_fill(&seed, &to);
    assert_model_agrees(&first);
    assert_model_agrees(&second);
    model_free(&first);
    model_free(&second);
  }
  teff_queue_free(host);
}

DEFINE_TEST(a_change_of_layout_across_many_tiles) {
  uint64_t seed = 3;
  for (size_t size = 4; size <= 8; size += 4) {
    /* The large ones pass the last-level cache. Rows of the wider elements all start on a line. */
    const teff_tuple extents =
        can_be_large() ? teff_extents(3, 2063, size == 4 ? 1031 : 1040) : teff_extents(2, 67, 35);
    const teff_element element = {TEFF_OPAQUE, size};
    model rows = model_of(teff_any_new(0, element, "rows", extents));
    model columns = model_of(teff_any_new(TEFF_COLUMN_MAJOR, element, "columns", extents));
    model_scramble(&seed, &columns, TEFF_OVERWRITE);
    model_copy(&rows, &columns);
    assert_model_agrees(&rows);
    model_free(&rows);
    model_free(&columns);
  }
}

DEFINE_TEST(a_view_shifts_reverses_and_transposes_in_place) {
  TEFF_SCOPED ints line = teff_new(int, "line", 10000);
  count_up(line);
  teff_copy(teff_slice(line, 0, 1, 10000), teff_slice(line, 0, 0, 9999));
  teff_copy(line, teff_step(line, 0, -1));
  teff_copy(line, line);
  const teff_view(int, 2) square = teff_reshape(line, 100, 100);
  teff_copy(square, teff_transpose(square, 0, 1));
  for (int k = 0; k < 10000; k++) assert_int_equal(teff_get(square, k % 100, k / 100), teff_max(9998 - k, 0));
}

DEFINE_TEST(elements_of_different_sizes_are_refused) {
  TEFF_SCOPED ints small = teff_new(int, "small", 2);
  TEFF_SCOPED teff_view(double, 1) large = teff_new(double, "large", 2);
  assert_error(TEFF_ERROR_ARGUMENT, teff_any_copy(teff_any(small), teff_any(large)), "\"small\"", "\"large\"",
               "bytes");
}

TEFF_KERNEL(mark, (i, k), each_out(uint8_t, cell)) { *cell = (uint8_t)((7 * i + 3 * k) % 251); }
TEFF_KERNEL(count_wrong, (i, k), each_in(uint8_t, cell), reduce(sum, int64_t, wrong)) {
  *wrong += cell != (7 * i + 3 * k) % 251;
}

/* The view is uninitialized, so without huge pages a CPU takes only the memory that the slice lies in. */
DEFINE_TEST(offsets_pass_32_bits) {
  struct sysinfo machine;
  assert_int_equal(sysinfo(&machine), 0);
  if (!can_be_large() || machine.totalram * machine.mem_unit < (size_t)6 << 30) skip();
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  TEFF_SCOPED teff_view(uint8_t, 3) vast =
      teff_new_with(TEFF_COLUMN_MAJOR | TEFF_UNINITIALIZED, uint8_t, "vast", 4096, 33, 32768);
  TEFF_SCOPED teff_view(uint8_t, 2) slice = teff_new_with(TEFF_COLUMN_MAJOR, uint8_t, "slice", 4096, 32768);
  mark(teff_over(slice), teff_pick(vast, 1, 32));
  teff_copy(slice, teff_pick(vast, 1, 32));
  int64_t wrong;
  count_wrong(teff_over(slice), slice, &wrong);
  assert_int_equal(wrong, 0);
  assert_int_equal(teff_get(vast, 4095, 32, 32767), (7 * 4095 + 3 * 32767) % 251);
}

RUN_TESTS(TEST(any_layouts_strides_sides_sizes_and_overlaps), TEST(a_change_of_layout_across_many_tiles),
          TEST(a_view_shifts_reverses_and_transposes_in_place), TEST(elements_of_different_sizes_are_refused),
          TEST(offsets_pass_32_bits))
