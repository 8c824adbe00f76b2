/* What is particular to a GPU's window: its timer, its second buffers, and what the profile says of it. */
#include "settings.h"
#include "words.h"
#include <string.h>
#include <time.h>

enum { SIDE = 40, STEPS = 6 };
#define INSIDE teff_range(1, SIDE - 1, 1, SIDE - 1)

typedef teff_view(word, 2) grid;

TEFF_KERNEL(seed, (i, j), each_out(word, u)) { *u = mix((word)i, (word)j); }
TEFF_KERNEL(relax, (i, j), in(word, 2, u), each_out(word, v)) {
  *v = mix(teff_at(u, i - 1, j), teff_at(u, i, j + 1));
}
TEFF_KERNEL(wrap_around, (i, j), in(word, 2, u), each_inout(word, v)) { *v += teff_at(u, (i + 1) % SIDE, j); }
TEFF_KERNEL(add_up, (i, j), each_in(word, u), reduce(sum, word, total)) { *total += mix(u, (word)i); }

static grid new_grid(void) {
  const grid made = teff_new(word, "grid", SIDE, SIDE);
  seed(teff_over(made), made);
  return made;
}

static void take_steps(grid u, grid v) {
  for (int step = 0; step < STEPS; step += 2) {
    relax(INSIDE, u, v);
    relax(INSIDE, v, u);
  }
}

static word total_of(grid u) {
  word total;
  add_up(teff_over(u), u, &total);
  return total;
}

static bool has_tiles(void) { return backend_is("cuda") && DEFERS(relax) && !teff_compiler().problem; }

static word run_rounds(int rounds) {
  TEFF_SCOPED grid u = new_grid(), v = new_grid();
  word all = 0;
  while (rounds-- > 0) {
    take_steps(u, v);
    all = mix(all, total_of(u) + total_of(v));
  }
  return all;
}

DEFINE_TEST(a_wrapped_array_gets_its_results_from_tiles) {
  if (!has_tiles()) skip();
  static word arrays[2][SIDE][SIDE];
  for (int k = 0; k < 2; k++) {
    restart_to_run(k ? IN_TINY_TILES : ONE_BY_ONE, 0);
    TEFF_SCOPED grid u = teff_wrap(word, "u", &arrays[k][0][0], SIDE, SIDE), v = new_grid();
    seed(teff_over(u), u);
    for (int round = 0; round < 3; round++) {
      take_steps(u, v);
      teff_wait();
    }
  }
  assert_int_not_equal(arrays[0][5][5], 0);
  assert_memory_equal(arrays[0], arrays[1], sizeof arrays[0]);
}

DEFINE_TEST(second_buffers_and_temporaries_go_back_to_the_pool) {
  if (!has_tiles()) skip();
  restart_to_run(IN_TINY_TILES, 0);
  TEFF_SCOPED grid u = new_grid(), v = new_grid();
  const size_t used = teff_memory(TEFF_DEVICE).used;
  size_t early = 0;
  for (int round = 0; round < 40; round++) {
    take_steps(u, v);
    {
      TEFF_SCOPED grid temporary = new_grid();
      relax(INSIDE, temporary, u);
    }
    const teff_memory_use now = teff_memory(TEFF_DEVICE);
    assert_int_equal(now.used, used);
    if (round == 5) early = now.pooled;
    if (round > 5) assert_int_equal(now.pooled, early);
  }
}

DEFINE_TEST(a_const_array_is_refused_though_the_launch_could_wait) {
  if (!has_tiles()) skip();
  restart_to_run(IN_TINY_TILES, 0);
  static const word fixed[SIDE][SIDE] = {{1}};
  TEFF_SCOPED grid u = new_grid(), constant = teff_wrap(word, "constant", &fixed[0][0], SIDE, SIDE);
  seed(teff_over(u), u);
  assert_error(TEFF_ERROR_ARGUMENT, seed(teff_over(constant), constant), "const array");
}

/* The emulator runs the other queue's launch only when something is ordered after it. */
DEFINE_TEST(a_released_view_outlasts_its_readers_on_other_queues) {
  if (!has_tiles()) skip();
  restart_to_run(IN_TINY_TILES, 0);
  TEFF_SCOPED grid here = new_grid(), there = new_grid();
  grid source = new_grid();
  relax(INSIDE, source, here);
  const word expected = total_of(here);
  teff_queue *other = teff_queue_new(TEFF_DEVICE);
  teff_use(other);
  relax(INSIDE, source, there);
  teff_use(NULL);
  relax(INSIDE, source, here);
  teff_release(&source);
  teff_wait();
  TEFF_SCOPED grid successor = teff_new(word, "successor", SIDE, SIDE);
  teff_fill(successor, 7);
  teff_wait();
  assert_int_equal(total_of(there), expected);
  teff_queue_free(other);
}

/* A launch that has been sent to the driver has moved its in-place array, which teff_find can see. */
DEFINE_TEST(launches_start_while_the_host_does_other_work) {
  if (!has_tiles()) skip();
  restart_to_run(IN_TINY_TILES, 0);
  TEFF_SCOPED grid u = new_grid(), v = new_grid();
  for (int round = 0; round < 2; round++) {
    take_steps(u, v);
    teff_wait();
  }
  const void *before = teff_open_read(u, TEFF_DEVICE).data;
  teff_close(u);
  assert_non_null(teff_find(before).handle_.allocation);
  take_steps(u, v);
  for (int tries = 0; tries < 20000 && teff_find(before).handle_.allocation == u.handle_.allocation; tries++)
    nanosleep(&(struct timespec){0, 1000000}, NULL);
  assert_ptr_not_equal(teff_find(before).handle_.allocation, u.handle_.allocation);
}

/* Enough rounds for the window to be planned and for all its trials, whoever wins them. */
DEFINE_TEST(timed_choices_keep_the_bits) {
  if (!has_tiles()) skip();
  restart_to_run(ONE_BY_ONE, 0);
  const word expected = run_rounds(400);
  restart_to_run(AS_TIMED, 0);
  assert_int_equal(run_rounds(400), expected);
}

void run_child(const char *scenario) {
  (void)scenario;
  TEFF_SCOPED grid u = new_grid(), v = new_grid();
  for (int round = 0; round < 3; round++) {
    take_steps(u, v);
    teff_fill(teff_slice(u, 0, 0, 2), 1);
    teff_copy(v, u);
    relax(INSIDE, v, u);
    wrap_around(INSIDE, u, v);
    total_of(v);
  }
}

DEFINE_TEST(the_profile_shows_what_ran_together_and_why_no_more) {
  if (!DEFERS(relax) || teff_compiler().problem) skip();
  char output[8000];
  assert_int_equal(
      run_in_child("profile", (const char *[]){"TEFF_PROFILE=1", "TEFF_DEFER=1", "TEFF_FORCE_TILES=1", NULL},
                   output, sizeof output),
      0);
  static const char *const parts[] = {"together: relax x7 + teff_fill_2d_uint32_t + teff_copy_2d_uint32_t",
                                      "before wrap_around: ", "before add_up: it reduces",
                                      "Cure: do that less often"};
  for (size_t k = 0; k < sizeof parts / sizeof *parts; k++)
    if (!strstr(output, parts[k])) fail_msg("no \"%s\" in: %s", parts[k], output);
}

RUN_TESTS(TEST(a_wrapped_array_gets_its_results_from_tiles),
          TEST(second_buffers_and_temporaries_go_back_to_the_pool),
          TEST(a_const_array_is_refused_though_the_launch_could_wait),
          TEST(a_released_view_outlasts_its_readers_on_other_queues),
          TEST(launches_start_while_the_host_does_other_work), TEST(timed_choices_keep_the_bits),
          TEST(the_profile_shows_what_ran_together_and_why_no_more))
