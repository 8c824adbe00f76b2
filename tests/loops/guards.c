/* Host code that makes no call sees the right values in the arrays that kernels use. */
#include "common.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 5000, BYTES = COUNT * sizeof(int), THREADS = 4 };

static void add(int *numbers, int count, int amount) {
#pragma teff parallel for
  for (int i = 0; i < count; i++) numbers[i] += amount;
}

static int *new_on_device(int value) {
  int *numbers = calloc(COUNT, sizeof *numbers);
  add(numbers, COUNT, value);
  return numbers;
}

static void assert_all(const int *numbers, int value) {
  for (int i = 0; i < COUNT; i++) assert_int_equal(numbers[i], value);
}

DEFINE_TEST(steady_launches_move_nothing_and_a_read_fetches_once) {
  int *numbers = new_on_device(1);
  add(numbers, COUNT, 1);
  const size_t before = bytes_moved(), once = teff_has_device_memory() ? BYTES : 0;
  for (int step = 0; step < 5; step++) add(numbers, COUNT, 1);
  assert_int_equal(bytes_moved(), before);
  assert_all(numbers, 7);
  assert_int_equal(bytes_moved(), before + once);
  add(numbers, COUNT, 1);
  assert_int_equal(bytes_moved(), before + once);
  free(numbers);
  assert_int_equal(bytes_moved(), before + once);
}

/* Each kind of array has ends that share their pages with other data, or none. */
DEFINE_TEST(random_touches_and_launches_agree_with_a_model) {
  static int in_file[COUNT];
  int on_stack[COUNT] = {0}, *on_heap = calloc(COUNT, sizeof(int)),
      *larger = calloc(COUNT + 300, sizeof(int));
  int *arrays[] = {in_file, on_stack, on_heap, larger + 77}, (*model)[COUNT] = calloc(4, sizeof *model);
  ints wrapped = teff_wrap(int, "part", arrays[3], COUNT);
  uint64_t seed = 19;
  for (int step = 0; step < 400; step++) {
    const uint64_t which = random_below(&seed, 4), deed = random_below(&seed, 4),
                   edge = random_below(&seed, 3);
    const int place = (int)(edge == 0 ? random_below(&seed, COUNT) : edge == 1 ? 3 : COUNT - 2);
    if (deed == 0) {
      which == 3 ? add_to(wrapped, step) : add(arrays[which], COUNT, step);
      for (int i = 0; i < COUNT; i++) model[which][i] += step;
    }
    if (deed == 1) arrays[which][place] = model[which][place] = step;
    if (deed == 2) larger[step % 77] = step;
    if (deed == 3) assert_int_equal(arrays[which][place], model[which][place]);
  }
  for (int k = 0; k < 4; k++) assert_memory_equal(arrays[k], model[k], BYTES);
  teff_release(&wrapped);
  free(on_heap);
  free(larger);
  free(model);
}

DEFINE_TEST(a_wrapped_array_may_be_freed_before_its_release) {
  for (int count = 10; count < 100000; count *= 70) {
    int *numbers = calloc((size_t)count, sizeof *numbers);
    ints wrapped = teff_wrap(int, "early", numbers, count);
    add_to(wrapped, 2);
    assert_int_equal(numbers[count / 2], 2);
    add_to(wrapped, 2);
    free(numbers);
    if (teff_has_device_memory())
      assert_error(TEFF_ERROR_STALE, add_to(wrapped, 1), "\"early\"", "was freed");
    teff_release(&wrapped);
  }
}

DEFINE_TEST(a_block_that_a_loop_has_used_can_be_wrapped) {
  int *numbers = new_on_device(3);
  ints wrapped = teff_wrap(int, "later", numbers, COUNT);
  add_to(wrapped, 1);
  add(numbers, COUNT, 1);
  assert_int_equal(sum_in_kernel(wrapped), 5 * COUNT);
  teff_release(&wrapped);
  add(numbers, COUNT, 1);
  assert_all(numbers, 6);
  free(numbers);
}

DEFINE_TEST(the_programs_input_and_output_see_the_right_values) {
  int *numbers = new_on_device(1);
  FILE *file = tmpfile();
  if (!file) abort();
  assert_int_equal(fwrite(numbers, 1, BYTES, file), BYTES);
  assert_int_equal(fflush(file), 0);
  add(numbers, COUNT, 1);
  assert_int_equal(write(fileno(file), numbers, BYTES), BYTES);
  add(numbers, COUNT, 1);
  assert_int_equal(writev(fileno(file), &(struct iovec){numbers, BYTES}, 1), BYTES);
  for (int part = 0; part < 3; part++) {
    add(numbers, COUNT, 1);
    assert_int_equal(pread(fileno(file), numbers, BYTES, part * (off_t)BYTES), BYTES);
    add(numbers, COUNT, 10);
    assert_all(numbers, 11 + part);
  }
  add(numbers, COUNT, 1);
  assert_int_equal(fseek(file, 0, SEEK_SET), 0);
  assert_int_equal(fread(numbers, 1, BYTES, file), BYTES);
  add(numbers, COUNT, 1);
  assert_all(numbers, 2);
  fclose(file);
  free(numbers);
}

static void double_own_share(int thread, void *numbers) {
  for (int i = thread; i < COUNT; i += THREADS) ((int *)numbers)[i] *= 2;
}

static void work_alone(int thread, void *results) {
  int *numbers = new_on_device(thread);
  for (int step = 0; step < 10; step++) {
    numbers[2000] += 1;
    add(numbers, COUNT, 1);
  }
  ((int *)results)[thread] = numbers[2000] + numbers[0];
  free(numbers);
}

DEFINE_TEST(threads_may_touch_one_array_together_or_launch_on_their_own) {
  int *numbers = new_on_device(0), results[THREADS];
  for (int round = 0; round < 10; round++) {
    add(numbers, COUNT, 1);
    on_threads(THREADS, double_own_share, numbers);
  }
  assert_all(numbers, 2046);
  free(numbers);
  on_threads(THREADS, work_alone, results);
  for (int thread = 0; thread < THREADS; thread++) assert_int_equal(results[thread], 2 * thread + 30);
}

DEFINE_TEST(a_child_of_fork_has_the_values) {
  int *numbers = new_on_device(9), status;
  const pid_t child = fork();
  if (child == 0) _exit(numbers[2500]++);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 9);
  add(numbers, COUNT, 1);
  assert_all(numbers, 10);
  free(numbers);
}

DEFINE_TEST(the_values_outlast_a_shutdown) {
  int *numbers = new_on_device(4);
  restart_with_threads(0);
  add(numbers, COUNT, 1);
  restart_with_threads(0);
  assert_all(numbers, 5);
  free(numbers);
}

static int *at_exit;
static void print_at_exit(void) { printf("at exit: %d\n", at_exit[2500]); }
static void leave_from_handler(int number) { _exit(number); }

void run_child(const char *scenario) {
  if (strcmp(scenario, "exit") == 0) atexit(print_at_exit);
  if (strcmp(scenario, "earlier handler") == 0) signal(SIGSEGV, leave_from_handler);
  at_exit = new_on_device(6);
  if (strcmp(scenario, "exit") == 0) return;
  if (strcmp(scenario, "later handler") == 0) signal(SIGSEGV, leave_from_handler);
  printf("fetched %d\n", at_exit[2500]);
  fflush(stdout);
  static const char constant[] = "read-only";
  if (strcmp(scenario, "profile") != 0) *(volatile char *)constant = 0;
}

DEFINE_TEST(exit_handlers_have_the_values) {
  char output[1024];
  assert_int_equal(run_in_child("exit", NULL, output, sizeof output), 0);
  assert_contains(output, "at exit: 6");
}

DEFINE_TEST(real_faults_go_to_the_programs_handler) {
  static const char *const scenarios[] = {"earlier handler", "later handler", "no handler"};
  const char *const settings[] = {"ASAN_OPTIONS=handle_segv=0", "TSAN_OPTIONS=handle_segv=0", NULL};
  for (int k = 0; k < 3; k++) {
    char output[1024];
    assert_int_equal(run_in_child(scenarios[k], settings, output, sizeof output),
                     (k == 2 ? 128 : 0) + SIGSEGV);
    assert_contains(output, "fetched 6");
  }
}

DEFINE_TEST(the_profile_names_the_function_that_fetches) {
  char output[4096];
  skip_without_device_memory();
  assert_int_equal(run_in_child("profile", (const char *[]){"TEFF_PROFILE=1", NULL}, output, sizeof output),
                   0);
  assert_contains(output, "add_loop_");
  assert_contains(output, "run_child");
}

RUN_TESTS(TEST(steady_launches_move_nothing_and_a_read_fetches_once),
          TEST(random_touches_and_launches_agree_with_a_model),
          TEST(a_wrapped_array_may_be_freed_before_its_release),
          TEST(a_block_that_a_loop_has_used_can_be_wrapped),
          TEST(the_programs_input_and_output_see_the_right_values),
          TEST(threads_may_touch_one_array_together_or_launch_on_their_own),
          TEST(a_child_of_fork_has_the_values), TEST(the_values_outlast_a_shutdown),
          TEST(exit_handlers_have_the_values), TEST(real_faults_go_to_the_programs_handler),
          TEST(the_profile_names_the_function_that_fetches))
