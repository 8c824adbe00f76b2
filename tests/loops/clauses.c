/* The clauses of a loop in place mean what OpenMP's do. */
#include "common.h"

#include <complex.h>
#include <stdlib.h>

enum { COUNT = 1000 };

static double global_total = 0.5;

DEFINE_TEST(a_reduction_adds_to_the_value_of_its_variable) {
  register long sum = 7, difference = 3;
  double product = 3, lowest = -5, highest = -1;
  unsigned all = 0xFF0, any = 0x10000, parity = 1;
  int holds = 1, happens = 0;
  float complex turn = 1;
#pragma teff parallel for reduction(+ : sum, global_total, turn) reduction(- : difference)     \
    reduction(* : product) reduction(min : lowest) reduction(max : highest) reduction(& : all) \
        reduction(| : any) reduction(^ : parity) reduction(&& : holds) reduction(|| : happens)
  for (int i = 0; i < COUNT; i++) {
    sum += i;
    global_total += 1;
    turn += I;
    difference -= i;
    if (i % 100 == 0) product *= 2;
    if (i < lowest) lowest = i;
    if (i > highest) highest = i;
    all &= i == 77 ? 0xF0F : ~0U;
    any |= (unsigned)i;
    parity ^= i == 5 || i == 900 ? (unsigned)i : 0;
    holds = holds && i != 600;
    happens = happens || i == 601;
  }
  assert_int_equal(sum, 7 + 499500);
  assert_exactly(global_total, 1000.5);
  assert_true(turn == 1 + COUNT * I);
  assert_int_equal(difference, 3 - 499500);
  assert_exactly(product, 3 * 1024);
  assert_exactly(lowest, -5);
  assert_exactly(highest, 999);
  assert_int_equal(all, 0xF00);
  assert_int_equal(any, 0x103FF);
  assert_int_equal(parity, 1 ^ 5 ^ 900);
  assert_true(!holds && happens);
}

DEFINE_TEST(a_loop_with_no_iterations_leaves_its_variables_alone) {
  int sum = 4, last = 5, none = 0, bins[2] = {6, 7};
#pragma teff parallel for reduction(+ : sum, bins) lastprivate(last)
  for (int i = 0; i < none; i++) sum += last = bins[i % 2]++;
  assert_true(sum == 4 && last == 5 && bins[0] == 6 && bins[1] == 7);
}

DEFINE_TEST(arrays_and_their_sections_are_reduced) {
  int whole[3] = {1, 2, 3}, length = 10, table[2][2] = {{0}};
  double *bins = calloc(20, sizeof *bins), peaks[4] = {5000, 0, 0, -1};
  bins[4] = bins[5] = 0.5;
#pragma teff parallel for reduction(+ : whole, bins[5 : length], table[ : 2][ : 2]) \
    reduction(max : peaks[ : 3])
  for (int i = 0; i < COUNT; i++) {
    whole[i % 3]++;
    bins[5 + i % length] += 2;
    table[i % 2][i < 100]++;
    if (i > peaks[i % 3]) peaks[i % 3] = i;
  }
  assert_memory_equal(whole, ((int[]){335, 335, 336}), sizeof whole);
  assert_memory_equal(table, ((int[]){450, 50, 450, 50}), sizeof table);
  for (int k = 0; k < 20; k++)
    assert_exactly(bins[k], (k == 4 || k == 5 ? 0.5 : 0) + (k >= 5 && k < 15 ? 200 : 0));
  for (int k = 0; k < 4; k++) assert_exactly(peaks[k], ((double[]){5000, 997, 998, -1})[k]);
  free(bins);
}

DEFINE_TEST(private_variables_belong_to_an_iteration) {
  typedef struct {
    int x, y;
  } pair;
  int i = -1, j = -2, last = 0, work[3] = {9, 9, 9}, seed[2] = {10, 20}, ends[2], out[COUNT];
  pair start = {1, 2};
#pragma teff parallel for private(j, work) firstprivate(seed, start) lastprivate(i, last, ends)
  for (i = 0; i < COUNT; i += 3) {
    for (j = 0; j < 3; j++) work[j] = i + j;
    seed[0] += work[2];
    start.x += seed[1];
    out[i] = last = ends[0] = ends[1] = seed[0] + start.x;
  }
  for (int k = 0; k < COUNT; k += 3) assert_int_equal(out[k], k + 33);
  assert_true(i == 1002 && last == 1032 && ends[1] == 1032);
  assert_true(j == -2 && work[1] == 9 && seed[0] == 10 && start.x == 1);
}

DEFINE_TEST(a_false_condition_runs_the_loop_in_order_on_the_host) {
  int chain[COUNT] = {1}, count = COUNT;
  const size_t before = bytes_moved();
#pragma teff parallel for if (count > COUNT) schedule(dynamic, 8) num_threads(2)
  for (int i = 1; i < count; i++) chain[i] = chain[i - 1] + 1;
  assert_int_equal(chain[COUNT - 1], COUNT);
  assert_int_equal(bytes_moved(), before);
}

DEFINE_TEST(atomic_updates_reach_shared_variables) {
  int count = 0, *taken = calloc(COUNT, sizeof *taken), found = -1;
  double bins[7] = {0};
#pragma teff parallel for default(shared) shared(count)
  for (int i = 0; i < COUNT; i++) {
    int place;
#pragma omp atomic capture
    place = count++;
#pragma omp atomic
    bins[i % 7] += 0.5;
    taken[place] += 1;
    if (i == 321) found = i;
  }
  assert_int_equal(count, COUNT);
  assert_int_equal(found, 321);
  assert_exactly(bins[0], 71.5);
  for (int k = 0; k < COUNT; k++) assert_int_equal(taken[k], 1);
  free(taken);
}

RUN_TESTS(TEST(a_reduction_adds_to_the_value_of_its_variable),
          TEST(a_loop_with_no_iterations_leaves_its_variables_alone),
          TEST(arrays_and_their_sections_are_reduced), TEST(private_variables_belong_to_an_iteration),
          TEST(a_false_condition_runs_the_loop_in_order_on_the_host),
          TEST(atomic_updates_reach_shared_variables))
