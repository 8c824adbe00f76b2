#include "support.h"

#include <math.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_int errors;
static atomic_bool expecting;
static teff_status last_code;
static char last_message[1024];
static size_t allocations_before;
static char *program;

static void note_error(const teff_error *error, void *context) {
  (void)context;
  if (!expecting) fprintf(stderr, "unexpected error: %s\n", error->message);
  if (errors++ > 0) return;
  last_code = error->code;
  snprintf(last_message, sizeof last_message, "%s", error->message);
}

__attribute__((weak)) void run_child(const char *scenario) {
  fprintf(stderr, "no run_child for %s\n", scenario);
  exit(EXIT_FAILURE);
}

void start_tests(int argc, char **argv) {
  program = argv[0];
  if (argc == 3 && strcmp(argv[1], "--child") == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    run_child(argv[2]);
    exit(EXIT_SUCCESS);
  }
  if (argc == 2) cmocka_set_test_filter(argv[1]);
  const char *wanted = getenv("TEFF_BACKEND");
  teff_on_error(note_error, NULL);
  expect_error();
  if (teff_start(NULL) != TEFF_OK) {
    const bool excused = wanted && strcmp(wanted, "cuda") == 0 && !getenv("TEFF_TEST_NEEDS_GPU");
    printf("%s: %s\n", excused ? "SKIPPED" : "FAILED", last_message);
    exit(excused ? SKIPPED : EXIT_FAILURE);
  }
  printf("back end: %s\n", teff_backend_name());
  if (wanted && !backend_is(wanted)) exit(EXIT_FAILURE);
}

int before_test(void **state) {
  (void)state;
  errors = 0;
  expecting = false;
  allocations_before = teff_each_allocation(NULL, NULL);
  return 0;
}

int after_test(void **state) {
  (void)state;
  teff_use(NULL);
  if (teff_each_allocation(NULL, NULL) <= allocations_before) return errors != 0;
  teff_report_leaks();
  return 1;
}

void expect_error(void) {
  assert_int_equal(errors, 0);
  expecting = true;
}

void check_error(teff_status code, const char *const *parts, const char *file, int line) {
  const int count = atomic_exchange(&errors, 0);
  expecting = false;
  bool right = count == 1 && last_code == code;
  for (; *parts; parts++) right &= strstr(last_message, *parts) != NULL;
  if (right) return;
  print_error("wanted one error with code %d, but got %d, the first with code %d: %s\n", code, count,
              last_code, count ? last_message : "");
  _fail(file, line);
}

void check_near(double got, double wanted, double tolerance, const char *file, int line) {
  if (got == wanted || fabs(got - wanted) <= tolerance) return;
  print_error("%.17g is not within %g of %.17g\n", got, tolerance, wanted);
  _fail(file, line);
}

bool backend_is(const char *name) { return strcmp(teff_backend_name(), name) == 0; }

bool can_be_large(void) { return !backend_is("debug") && !getenv("TEFF_TEST_SMALL"); }

void restart_with_threads(int threads) {
  const char *name = teff_backend_name();
  assert_int_equal(teff_shutdown(), TEFF_OK);
  assert_int_equal(teff_start(&(teff_settings){.backend = name, .threads = threads}), TEFF_OK);
}

uint64_t random_below(uint64_t *seed, uint64_t limit) {
  uint64_t bits = *seed += 0x9E3779B97F4A7C15u;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u;
  bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93u;
  return (bits ^ bits >> 32) % limit;
}

int run_in_child(const char *scenario, const char *const *settings, char *output, size_t output_size) {
  if (getenv("TEFF_TEST_NO_CHILDREN")) skip();
  const char *arguments[32] = {"env"};
  size_t count = 1;
  while (settings && *settings) arguments[count++] = *settings++;
  if (getenv("TEFF_TEST_EMULATOR")) arguments[count++] = getenv("TEFF_TEST_EMULATOR");
  memcpy((void *)(arguments + count), (const void *)(const char *[]){program, "--child", scenario},
         3 * sizeof(char *));

  FILE *log = tmpfile();
  if (!log) abort();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(log), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(log), STDERR_FILENO);
  pid_t child;
  int status;
  assert_int_equal(posix_spawnp(&child, "env", &actions, NULL, (char *const *)arguments, environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(fseek(log, 0, SEEK_SET), 0);
  output[fread(output, 1, output_size - 1, log)] = '\0';
  fclose(log);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
