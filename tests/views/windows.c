/* Making views and windows at every rank, and refusing those that cannot be. */
#include "model.h"

#define LIST_0(x)
#define LIST_1(x) , x
#define LIST_2(x) , x, x
#define LIST_3(x) LIST_2(x), x
#define LIST_4(x) LIST_3(x), x
#define LIST_5(x) LIST_4(x), x
#define LIST_6(x) LIST_5(x), x
#define LIST_7(x) LIST_6(x), x
#define LIST_8(x) LIST_7(x), x
#define CALL(macro, ...) macro(__VA_ARGS__)

/* Every typed call that all ranks have, on views with two elements along each axis. */
#define DEFINE_RANK_TEST(R)                                                                               \
  DEFINE_TEST(rank_##R) {                                                                                 \
    int array[1 << R] = {0};                                                                              \
    teff_view(int, R) a = CALL(teff_new, int, "a" LIST_##R(2));                                           \
    teff_view(int, R) b = CALL(teff_new_with, TEFF_COLUMN_MAJOR, int, "b" LIST_##R(2));                   \
    teff_view(int, R) wrapped = CALL(teff_wrap, int, "wrapped", array LIST_##R(2));                       \
    assert_int_equal(CALL(teff_get, a LIST_##R(1)), 0);                                                   \
    teff_fill(a, 3);                                                                                      \
    CALL(teff_set, a LIST_##R(1), 8);                                                                     \
    teff_copy(b, a);                                                                                      \
    teff_evict(b, TEFF_DEVICE);                                                                           \
    assert_true(teff_is_current(b, TEFF_HOST));                                                           \
    const teff_span(int, R) span = teff_open_write(b, TEFF_HOST);                                         \
    CALL(teff_at, span LIST_##R(1)) += 1;                                                                 \
    teff_close(b);                                                                                        \
    assert_int_equal(sum_in_kernel(teff_reshape(b, 1 << R)), 3 * (1 << R) + 6);                           \
    assert_int_equal(CALL(teff_get, CALL(teff_origin, b LIST_##R(-5)) LIST_##R(-4)), 9);                  \
    assert_int_equal(CALL(teff_get, CALL(teff_reshape, teff_reshape(a, 1 << R) LIST_##R(2)) LIST_##R(1)), \
                     8);                                                                                  \
    teff_copy(wrapped, teff_as(int, R, teff_any(b)));                                                     \
    teff_release(&wrapped);                                                                               \
    assert_int_equal(array[(1 << R) - 1], 9);                                                             \
    CALL(teff_resize, &b LIST_##R(3));                                                                    \
    assert_int_equal(CALL(teff_get, b LIST_##R(1)), 9);                                                   \
    CALL(teff_realloc, &a LIST_##R(2));                                                                   \
    assert_int_equal(CALL(teff_get, a LIST_##R(1)), 0);                                                   \
    teff_view(int, R) second = teff_retain(a);                                                            \
    assert_int_equal(teff_use_count(a), 2);                                                               \
    assert_string_equal(teff_label(second), "a");                                                         \
    teff_release(&second);                                                                                \
    teff_release(&a);                                                                                     \
    teff_release(&b);                                                                                     \
  }

DEFINE_RANK_TEST(0)
DEFINE_RANK_TEST(1)
DEFINE_RANK_TEST(2)
DEFINE_RANK_TEST(3)
DEFINE_RANK_TEST(4)
DEFINE_RANK_TEST(5)
DEFINE_RANK_TEST(6)
DEFINE_RANK_TEST(7)
DEFINE_RANK_TEST(8)

DEFINE_TEST(windows_of_every_rank_name_the_right_elements) {
  uint64_t seed = 1;
  for (int round = 0; round < 90; round++) {
    const int rank = round % 9;
    teff_tuple extents = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) extents.at[axis] = rank > 4 ? 3 : 5 + axis;
    model whole =
        model_of(teff_any_new(round % 2 ? TEFF_COLUMN_MAJOR : 0, teff_element_of(int), "whole", extents));
    model_scramble(&seed, &whole, TEFF_OVERWRITE);
    const model window =
        random_window(&seed, &whole, random_extents(&seed, (int)random_below(&seed, (uint64_t)rank + 1), 3));
    assert_model_agrees(&window);
    for (teff_index number = 0; number < model_count(&window); number += 5) {
      int value;
      teff_any_get(window.view, model_indices(&window, number), &value);
      assert_memory_equal(&value, model_element(&window, number), sizeof value);
    }
    model_free(&whole);
  }
}

DEFINE_TEST(typed_windows_compose) {
  TEFF_SCOPED teff_view(int, 8) deep = teff_new(int, "deep", 2, 1, 2, 1, 2, 1, 3, 4);
  count_up(teff_reshape(deep, 96));
  const teff_view(int, 4) box = teff_pick(teff_pick(teff_pick(teff_pick(deep, 0, 1), 0, 0), 0, 1), 0, 0);
  const teff_view(int, 2) table = teff_pick(teff_pick(box, 1, 0), 0, 1);
  assert_int_equal(teff_get(table, 0, 0), 84);
  const teff_view(int, 2) turned = teff_step(teff_slice(teff_transpose(table, 0, 1), 0, 1, 4), 0, -2);
  assert_int_equal(turned.extent[0], 2);
  assert_int_equal(turned.stride[0], -2);
  assert_int_equal(teff_get(teff_pick(teff_pick(turned, 1, 2), 0, 1)), 93);
}

DEFINE_TEST(layouts_have_their_strides) {
  TEFF_SCOPED teff_view(int, 3) rows = teff_new(int, "rows", 2, 3, 4);
  TEFF_SCOPED teff_view(int, 3) columns = teff_new_with(TEFF_COLUMN_MAJOR, int, "columns", 2, 3, 4);
  TEFF_SCOPED teff_view(int, 3) native = teff_new_with(TEFF_NATIVE_LAYOUT, int, "native", 2, 3, 4);
  assert_memory_equal(rows.stride, ((teff_index[]){12, 4, 1}), sizeof rows.stride);
  assert_memory_equal(columns.stride, ((teff_index[]){1, 2, 6}), sizeof rows.stride);
  assert_memory_equal(native.stride, teff_has_device_memory() ? columns.stride : rows.stride,
                      sizeof rows.stride);
}

DEFINE_TEST(origins_reach_kernels_spans_and_slices) {
  TEFF_SCOPED ints line = teff_new(int, "line", 7);
  const ints centred = teff_origin(line, -3);
  count_up(centred);
  assert_int_equal(teff_get(line, 0), -3);
  assert_int_equal(sum_on_host(centred), 0);
  assert_int_equal(teff_get(teff_slice(centred, 0, -1, 2), 0), -1);
  assert_int_equal(teff_get(teff_pick(centred, 0, 3)), 3);
  assert_error(TEFF_ERROR_ARGUMENT, teff_get(centred, 4), "\"line\"", "(4)", "(-3)");
  assert_error(TEFF_ERROR_ARGUMENT, teff_origin(line, INT64_MAX), "\"line\"", "overflow");
}

DEFINE_TEST(reshape_splits_and_merges_what_is_evenly_spaced) {
  TEFF_SCOPED teff_view(int, 2) table = teff_new(int, "table", 4, 8);
  count_up(teff_reshape(table, 32));
  const teff_view(int, 2) left = teff_slice(table, 1, 0, 6);
  assert_int_equal(teff_get(teff_reshape(left, 2, 2, 3, 2), 1, 0, 2, 1), 21);
  assert_int_equal(teff_get(teff_reshape(teff_step(table, 1, 2), 16), 5), 10);
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(left, 24), "\"table\"", "4 x 6", "copy it first");
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(teff_transpose(table, 0, 1), 32), "evenly spaced");
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(table, 5, 6), "\"table\"", "5 x 6", "differ");
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(table, -4, -8), "\"table\"", "negative");
}

DEFINE_TEST(empty_views_and_windows_are_legal) {
  TEFF_SCOPED teff_view(int, 2) table = teff_new(int, "table", 4, 3);
  TEFF_SCOPED teff_view(int, 2) none = teff_new(int, "none", 0, 3);
  teff_fill(table, 1);
  const teff_view(int, 2) end = teff_slice(table, 0, 4, 4);
  assert_int_equal(end.extent[0], 0);
  assert_int_equal(end.extent[1], 3);
  teff_copy(end, none);
  teff_copy(none, end);
  teff_fill(end, 9);
  assert_null(teff_open_write(end, TEFF_HOST).data);
  teff_close(end);
  assert_int_equal(sum_on_host(teff_reshape(table, 12)), 12);

  ints zero = {0};
  assert_int_equal(teff_copy(zero, zero) | teff_fill(zero, 1) | teff_evict(zero, TEFF_HOST), TEFF_OK);
  assert_int_equal(sum_in_kernel(teff_slice(zero, 0, 0, 0)) + sum_on_host(zero), 0);
  assert_int_equal(teff_use_count(teff_retain(zero)), 0);
  assert_string_equal(teff_label(zero), "");
  assert_int_equal(teff_release(&zero), TEFF_OK);
  assert_error(TEFF_ERROR_ARGUMENT, teff_get(zero, 0), "empty");
}

DEFINE_TEST(bad_extents_are_refused) {
  teff_view(double, 2) bad;
  assert_error(TEFF_ERROR_ARGUMENT, bad = teff_new(double, "bad", 3, -1), "\"bad\"", "3 x -1", "negative");
  assert_int_equal(teff_use_count(bad) + bad.extent[0], 0);
  assert_error(TEFF_ERROR_ARGUMENT, teff_new(double, "bad", INT64_MAX, 2), "\"bad\"", "overflows");
  assert_error(TEFF_ERROR_ARGUMENT, teff_new(char, "bad", 1L << 32, 1L << 32), "overflows");
  assert_error(TEFF_ERROR_ARGUMENT, teff_new(char, "bad", 0, 1L << 40, 1L << 40), "overflows");
  assert_error(TEFF_ERROR_MEMORY, teff_new(char, "vast", 1L << 55), "\"vast\"", "36028797018963968 bytes");
  assert_error(TEFF_ERROR_ARGUMENT, teff_new_with(64, int, "bad", 1), "\"bad\"", "flags");
}

DEFINE_TEST(bad_windows_and_indices_are_refused) {
  TEFF_SCOPED teff_view(int, 2) table = teff_new(int, "table", 4, 3);
  TEFF_SCOPED teff_view(int, 2) other = teff_new(int, "other", 3, 4);
  teff_fill(table, 1);
  assert_error(TEFF_ERROR_ARGUMENT, teff_slice(table, 0, 3, 2), "\"table\"", "[3, 2)", "reversed");
  assert_error(TEFF_ERROR_ARGUMENT, teff_slice(table, 1, 0, 4), "\"table\"", "outside", "[0, 3)");
  assert_error(TEFF_ERROR_ARGUMENT, teff_slice(table, 0, -1, 2), "outside");
  assert_error(TEFF_ERROR_ARGUMENT, teff_pick(table, 0, 4), "teff_pick", "outside");
  assert_error(TEFF_ERROR_ARGUMENT, teff_pick(table, 0, INT64_MAX), "outside");
  assert_error(TEFF_ERROR_ARGUMENT, teff_pick(table, 2, 0), "\"table\"", "no axis 2");
  assert_error(TEFF_ERROR_ARGUMENT, teff_transpose(table, 0, -1), "no axis -1");
  assert_error(TEFF_ERROR_ARGUMENT, teff_step(table, 0, 0), "\"table\"", "no step");
  assert_error(TEFF_ERROR_ARGUMENT, teff_get(table, 0, 3), "\"table\"", "(0, 3)", "4 x 3");
  assert_error(TEFF_ERROR_ARGUMENT, teff_set(table, 1, -1, 7), "\"table\"", "(1, -1)");
  assert_error(TEFF_ERROR_ARGUMENT, teff_set(table, INT64_MIN, 0, 7), "\"table\"");
  assert_error(TEFF_ERROR_ARGUMENT, teff_copy(table, other), "\"table\"", "4 x 3", "\"other\"", "3 x 4");
  assert_error(TEFF_ERROR_ARGUMENT, teff_as(double, 2, teff_any(table)), "\"table\"", "8 bytes");
  assert_error(TEFF_ERROR_ARGUMENT, teff_open_read(table, (teff_side)2), "not a side");
  assert_int_equal(sum_in_kernel(teff_reshape(table, 12)), 12);
}

DEFINE_TEST(a_native_layout_reshapes_only_where_the_order_cannot_matter) {
  TEFF_SCOPED teff_view(int, 2) table = teff_new_with(TEFF_NATIVE_LAYOUT, int, "table", 2, 3);
  TEFF_SCOPED teff_view(int, 1) line = teff_new_with(TEFF_NATIVE_LAYOUT, int, "line", 6);
  TEFF_SCOPED teff_view(int, 2) columns =
      teff_new_with(TEFF_NATIVE_LAYOUT | TEFF_COLUMN_MAJOR, int, "columns", 2, 3);
  teff_set(table, 0, 1, 5);
  teff_set(columns, 0, 1, 5);
  assert_int_equal(teff_get(teff_reshape(table, 2, 1, 3), 0, 0, 1), 5);
  assert_int_equal(teff_get(teff_reshape(teff_slice(table, 0, 0, 1), 3), 1), 5);
  assert_int_equal(teff_get(teff_reshape(columns, 6), 2), 5);
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(table, 6), "\"table\"", "follows the back end");
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(line, 2, 3), "follows the back end");
  teff_resize(&table, 3, 4);
  assert_error(TEFF_ERROR_ARGUMENT, teff_reshape(table, 4, 3), "follows the back end");
}

RUN_TESTS(TEST(rank_0), TEST(rank_1), TEST(rank_2), TEST(rank_3), TEST(rank_4), TEST(rank_5), TEST(rank_6),
          TEST(rank_7), TEST(rank_8), TEST(windows_of_every_rank_name_the_right_elements),
          TEST(typed_windows_compose), TEST(layouts_have_their_strides),
          TEST(origins_reach_kernels_spans_and_slices), TEST(reshape_splits_and_merges_what_is_evenly_spaced),
          TEST(empty_views_and_windows_are_legal), TEST(bad_extents_are_refused),
          TEST(bad_windows_and_indices_are_refused),
          TEST(a_native_layout_reshapes_only_where_the_order_cannot_matter))
