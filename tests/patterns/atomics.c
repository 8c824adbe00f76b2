#include "support.h"

#include <complex.h>

enum { N = 4003 };

/* Each cell starts at 100. Neighbouring small cells share a word. */
#define TEST_ARITHMETIC(T)                                                                            \
  TEFF_KERNEL(arithmetic_##T, (i), inout(T, 1, cells), inout(int, 1, tickets)) {                      \
    teff_atomic_add(&teff_at(cells, 0), (T)(i % 3));                                                  \
    if (i % 5 == 0) teff_atomic_add(&teff_at(cells, 1 + i % 2), 1);                                   \
    teff_atomic_min(&teff_at(cells, 3), (T)(3 + i % 120));                                            \
    teff_atomic_max(&teff_at(cells, 4), (T)(3 + i % 120));                                            \
    if (i < 20)                                                                                       \
      teff_atomic_add(&teff_at(tickets, (int)teff_atomic_fetch_add(&teff_at(cells, 5), 1) - 100), 1); \
  }                                                                                                   \
  DEFINE_TEST(arithmetic_on_##T) {                                                                    \
    TEFF_SCOPED teff_view(T, 1) cells = teff_new(T, "cells", 6);                                      \
    TEFF_SCOPED teff_view(int, 1) tickets = teff_new(int, "tickets", 20);                             \
    teff_fill(cells, 100);                                                                            \
    arithmetic_##T(teff_range(0, N), cells, tickets);                                                 \
    const long wanted[] = {100 + N - 1, 501, 500, 3, 122, 120};                                       \
    for (int k = 0; k < 6; k++) assert_true(teff_get(cells, k) == (T)wanted[k]);                      \
    for (int k = 0; k < 20; k++) assert_int_equal(teff_get(tickets, k), 1);                           \
  }

TEST_ARITHMETIC(uint8_t)
TEST_ARITHMETIC(int16_t)
TEST_ARITHMETIC(int)
TEST_ARITHMETIC(long)
TEST_ARITHMETIC(float)
TEST_ARITHMETIC(double)

TEFF_KERNEL(bits, (i), inout(uint64_t, 1, words), inout(uint8_t, 1, bytes)) {
  teff_atomic_or(&teff_at(words, 0), 1ul << i % 64);
  teff_atomic_and(&teff_at(words, 1), ~(1ul << i % 60));
  teff_atomic_xor(&teff_at(words, 2), (uint64_t)i);
  teff_atomic_or(&teff_at(bytes, i % 3), 1 << i % 8);
}

DEFINE_TEST(bitwise) {
  TEFF_SCOPED teff_view(uint64_t, 1) words = teff_new(uint64_t, "words", 3);
  TEFF_SCOPED teff_view(uint8_t, 1) bytes = teff_new(uint8_t, "bytes", 4);
  teff_set(words, 1, UINT64_MAX);
  bits(teff_range(0, 4001), words, bytes);
  assert_int_equal(teff_get(words, 0), UINT64_MAX);
  assert_int_equal(teff_get(words, 1), 0xFul << 60);
  assert_int_equal(teff_get(words, 2), 4000);
  assert_true(teff_get(bytes, 2) == 255 && teff_get(bytes, 3) == 0);
}

/* Adds, compare-exchange loops and exchanges meet on one element. What the exchanges take out is summed
 * apart. */
#define TEST_MIXED(T, unit)                                               \
  TEFF_KERNEL(mixed_##T, (i), inout(T, 0, cell), reduce(sum, T, taken)) { \
    T *p = &teff_at(cell);                                                \
    if (i / 32 % 4 != 3 || i % 8 > 1) {                                   \
      teff_atomic_add(p, unit);                                           \
    } else if (i % 8 == 0) {                                              \
      T seen = teff_atomic_load(p);                                       \
      while (!teff_atomic_compare_exchange(p, &seen, seen + (unit))) {    \
      }                                                                   \
    } else {                                                              \
      *taken += teff_atomic_exchange(p, unit);                            \
    }                                                                     \
  }                                                                       \
  DEFINE_TEST(mixed_kinds_on_##T) {                                       \
    TEFF_SCOPED teff_view(T, 0) cell = teff_new(T, "cell");               \
    T taken;                                                              \
    mixed_##T(teff_range(0, N), cell, &taken);                            \
    assert_true(taken + teff_get(cell) == (T)(N * (unit)));               \
  }

TEST_MIXED(int, 1)
TEST_MIXED(double, 1.0)
TEST_MIXED(teff_complexf, 1 + 2 * I)
TEST_MIXED(teff_complex, 1 + 2 * I)

typedef struct {
  long part[5];
} large;
TEFF_ELEMENT(large);

typedef struct {
  uint8_t part[3];
} odd;
TEFF_ELEMENT(odd);

TEFF_KERNEL(structs, (i), inout(large, 1, cells), inout(odd, 1, small), reduce(sum, int, torn)) {
  large seen = teff_atomic_load(&teff_at(cells, i % 2)), next;
  do {
    *torn += seen.part[0] != seen.part[4];
    for (int k = 0; k < 5; k++) next.part[k] = seen.part[k] + 1;
  } while (!teff_atomic_compare_exchange(&teff_at(cells, i % 2), &seen, next));
  teff_atomic_store(&teff_at(small, i % 2), (odd){{(uint8_t)i, (uint8_t)i, (uint8_t)i}});
  const odd read = teff_atomic_load(&teff_at(small, i % 2));
  *torn += read.part[0] != read.part[2];
}

DEFINE_TEST(types_of_any_size) {
  TEFF_SCOPED teff_view(large, 1) cells = teff_new(large, "cells", 2);
  TEFF_SCOPED teff_view(odd, 1) small = teff_new(odd, "small", 2);
  int torn;
  structs(teff_range(0, 200), cells, small, &torn);
  assert_int_equal(torn, 0);
  assert_true(teff_get(cells, 0).part[3] == 100 && teff_get(cells, 1).part[4] == 100);
}

TEFF_KERNEL(use_tokens, (i), inout_bundle(teff_tokens, tokens), inout(long, 2, work),
            reduce(sum, int, clashes)) {
  const teff_index token = teff_token_acquire(tokens, i);
  volatile long *holder = &teff_at(work, token, 0);
  *holder = i;
  teff_at(work, token, 1)++;
  *clashes += *holder != i;
  teff_token_release(tokens, token);
}

DEFINE_TEST(a_token_has_one_holder) {
  for (int count = 1; count < 200; count *= 11) {
    teff_tokens tokens = teff_tokens_new(count);
    TEFF_SCOPED teff_view(long, 2) work = teff_new(long, "work", count, 2);
    int clashes;
    use_tokens(teff_range(-500, 1500), tokens, work, &clashes);
    long uses = 0;
    for (int k = 0; k < count; k++) uses += teff_get(work, k, 1);
    assert_int_equal(clashes, 0);
    assert_int_equal(uses, 2000);
    teff_tokens_free(&tokens);
  }
  assert_error(TEFF_ERROR_ARGUMENT, teff_tokens_new(0), "at least one");
}

/* On a GPU a local variable has the same address in every thread, and no atomic instructions. */
__attribute__((noinline)) static void deposit(double *total, double amount) {
  teff_atomic_add(total, amount);
}

TEFF_KERNEL(on_locals, (i), each_inout(double, x), reduce(sum, long, count)) {
  int own[4] = {0};
  teff_complex pair = 0;
  teff_atomic_add(&own[i % 4], 2);
  teff_atomic_max(&own[i % 4], 3);
  teff_atomic_add(&pair, 4);
  teff_atomic_add(count, 1);
  teff_atomic_add(x, teff_atomic_exchange(&own[i % 4], 0) + __real__ pair);
  deposit(x, (double)i);
}

DEFINE_TEST(a_threads_own_variables_take_atomics_too) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", 100);
  long count;
  on_locals(teff_over(x), x, &count);
  assert_int_equal(count, 100);
  for (int i = 0; i < 100; i++) assert_exactly(teff_get(x, i), i + 7);
}

RUN_TESTS(TEST(a_threads_own_variables_take_atomics_too), TEST(arithmetic_on_uint8_t),
          TEST(arithmetic_on_int16_t), TEST(arithmetic_on_int), TEST(arithmetic_on_long),
          TEST(arithmetic_on_float), TEST(arithmetic_on_double), TEST(bitwise), TEST(mixed_kinds_on_int),
          TEST(mixed_kinds_on_double), TEST(mixed_kinds_on_teff_complexf), TEST(mixed_kinds_on_teff_complex),
          TEST(types_of_any_size), TEST(a_token_has_one_holder))
