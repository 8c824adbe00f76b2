/* Views of the user's own arrays, on either side. */
#include "common.h"
#include "user_device.h"

#include <stdlib.h>

DEFINE_TEST(release_brings_the_array_up_to_date) {
  int array[4] = {1, 2, 3, 4};
  ints wrapped = teff_wrap(int, "wrapped", array, 4);
  add_to(wrapped, 10);
  assert_ptr_equal(teff_open_write(wrapped, TEFF_HOST).data, array);
  array[0] -= 11;
  teff_close(wrapped);
  stall(2000);
  add_to(wrapped, 100);
  teff_release(&wrapped);
  assert_memory_equal(array, ((int[]){100, 112, 113, 114}), sizeof array);
}

DEFINE_TEST(the_gaps_of_a_strided_array_stay_the_users) {
  int array[4][5][6];
  for (int k = 0; k < 120; k++) array[k / 30][k / 6 % 5][k % 6] = k;
  const teff_index strides[] = {2, -30, 12};
  teff_view(int, 3) wrapped = teff_wrap_strided(int, "wrapped", TEFF_HOST, strides, &array[3][0][1], 3, 4, 3);
  assert_int_equal(teff_get(wrapped, 1, 2, 1), 45);
  assert_int_equal(teff_any_use_count(teff_find(&array[0][0][2])), 0);
  for (int k = 0; k < 12; k++) add_to(teff_pick(teff_pick(wrapped, 0, k / 4), 0, k % 4), 1000);
  array[0][0][2] = -2;
  teff_release(&wrapped);
  for (int k = 0; k < 120; k++)
    assert_int_equal(array[k / 30][k / 6 % 5][k % 6], k == 2 ? -2 : k + (k % 2 && k / 6 % 5 % 2 == 0) * 1000);
}

/* Transfers are repeated until a dense array would have been pinned. */
DEFINE_TEST(neighbouring_and_interleaved_wraps_make_many_round_trips) {
  enum { COUNT = 70001, ROUNDS = 6 };
  int *array = calloc((size_t)4 * COUNT, sizeof *array);
  const teff_index stride = 2;
  ints parts[] = {teff_wrap(int, "first", array, COUNT), teff_wrap(int, "second", array + COUNT, COUNT),
                  teff_wrap_strided(int, "even", TEFF_HOST, &stride, array + 2L * COUNT, COUNT),
                  teff_wrap_strided(int, "odd", TEFF_HOST, &stride, array + 2L * COUNT + 1, COUNT)};
  for (int k = 0; k < 4 * ROUNDS; k++) {
    const int part = k / ROUNDS;
    add_to(parts[part], part + 1);
    move_to(parts[part], TEFF_HOST);
  }
  for (int k = 0; k < 4; k++) teff_release(&parts[k]);
  for (int k = 0; k < 4 * COUNT; k++)
    assert_int_equal(array[k], ROUNDS * (k < 2 * COUNT ? 1 + k / COUNT : 3 + k % 2));
  free(array);
}

typedef struct {
  char bytes[8];
} octet;
TEFF_ELEMENT(octet);

DEFINE_TEST(an_array_is_only_as_aligned_as_its_type) {
  struct {
    char first;
    octet items[3];
  } odd = {'x', {{"one"}, {"two"}, {"three"}}};
  teff_view(octet, 1) wrapped = teff_wrap(octet, "odd", odd.items, 3);
  teff_queue *host = teff_queue_new(TEFF_HOST);
  teff_use(host);
  teff_copy(teff_pick(wrapped, 0, 0), teff_pick(wrapped, 0, 2));
  teff_queue_free(host);
  teff_fill(teff_slice(wrapped, 0, 1, 3), (octet){"seven"});
  teff_release(&wrapped);
  assert_string_equal(odd.items[0].bytes, "three");
  assert_string_equal(odd.items[2].bytes, "seven");
}

DEFINE_TEST(a_device_array_is_used_in_place_and_given_back) {
  int *memory = user_allocate(10 * sizeof(int)), result[10];
  for (teff_index stride = 1; stride <= 2; stride++) {
    stall(2000);
    user_fill(teff_stream(), memory, 3, 10);
    ints wrapped = stride == 1 ? teff_wrap_device(int, "theirs", memory, 5)
                               : teff_wrap_strided(int, "theirs", TEFF_DEVICE, &stride, memory, 5);
    assert_int_equal(sum_on_host(wrapped), 15);
    add_to(wrapped, 1);
    assert_ptr_equal(teff_open_read(wrapped, TEFF_DEVICE).data, memory);
    teff_close(wrapped);
    teff_set(wrapped, 0, 9);
    assert_error(TEFF_ERROR_CONFLICT, teff_shutdown(), "\"theirs\"", "device memory");
    teff_release(&wrapped);
    user_copy(NULL, result, memory, sizeof result);
    for (int k = 0; k < 10; k++)
      assert_int_equal(result[k], k == 0 ? 9 : k % stride == 0 && k < 5 * stride ? 4 : 3);
  }
  user_free(memory);
}

DEFINE_TEST(bad_wraps_are_refused) {
  int array[12] = {0};
  TEFF_SCOPED ints wrapped = teff_wrap(int, "wrapped", array, 6);
  assert_error(TEFF_ERROR_CONFLICT, teff_wrap(int, "twice", array + 5, 2), "\"twice\"", "\"wrapped\"");
  assert_error(TEFF_ERROR_ARGUMENT, teff_wrap(int, "null", NULL, 2), "\"null\"", "NULL");
  assert_error(TEFF_ERROR_ARGUMENT, teff_wrap(int, "negative", array + 6, -2), "\"negative\"");
  const teff_index bad[][2] = {{0, 1}, {1, 1}, {INT64_MAX, 1}, {INT64_MIN, 1}};
  for (int k = 0; k < 4; k++)
    assert_error(TEFF_ERROR_ARGUMENT, teff_wrap_strided(int, "bad", TEFF_HOST, bad[k], array + 6, 2, 2),
                 "\"bad\"", "strides");
  assert_error(TEFF_ERROR_CONFLICT, teff_resize(&wrapped, 12), "\"wrapped\"", "does not own");
  assert_error(TEFF_ERROR_ARGUMENT, teff_evict(wrapped, TEFF_HOST), "\"wrapped\"", "release");
  TEFF_SCOPED ints empty = teff_wrap(int, "empty", NULL, 0);
  assert_int_equal(sum_in_kernel(empty), 0);
}

DEFINE_TEST(a_const_array_can_be_wrapped_and_only_read) {
  static const int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
  TEFF_SCOPED ints wrapped = teff_wrap(int, "table", table, 6), copy = teff_new(int, "copy", 6);
  assert_int_equal(sum_in_kernel(wrapped), 21);
  teff_copy(copy, wrapped);
  assert_error(TEFF_ERROR_ARGUMENT, add_to(wrapped, 1), "\"table\"", "const array");
  assert_error(TEFF_ERROR_ARGUMENT, teff_set(wrapped, 0, 1), "teff_set", "const array");
  assert_error(TEFF_ERROR_ARGUMENT, teff_fill(wrapped, 1), "teff_fill", "const array");
  assert_error(TEFF_ERROR_ARGUMENT, teff_copy(wrapped, copy), "teff_copy", "const array");
  assert_error(TEFF_ERROR_ARGUMENT, teff_open_write(wrapped, TEFF_DEVICE), "const array");
  assert_int_equal(teff_evict(wrapped, TEFF_DEVICE), TEFF_OK);
  assert_int_equal(sum_on_host(wrapped) + sum_on_host(copy), 42);
}

RUN_TESTS(TEST(release_brings_the_array_up_to_date), TEST(the_gaps_of_a_strided_array_stay_the_users),
          TEST(neighbouring_and_interleaved_wraps_make_many_round_trips),
          TEST(an_array_is_only_as_aligned_as_its_type), TEST(a_device_array_is_used_in_place_and_given_back),
          TEST(bad_wraps_are_refused), TEST(a_const_array_can_be_wrapped_and_only_read))
