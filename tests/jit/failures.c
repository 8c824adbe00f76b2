/* Whatever happens to the compiler and its cache, a program goes on, and gives the same bits. */
#include "support.h"
#include "workload.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LITTLE_KERNELS = 2, SETTING_SIZE = 2 * PATH_MAX };

static void print_outcome(uint64_t digest) {
  const teff_compiler_info compiler = teff_compiler();
  printf("outcome %" PRIx64 " %d %d %s\n", digest, compiler.compiled, compiler.cached,
         compiler.problem ? compiler.problem : "none");
}

/* Each round must give the same bits, before and after the late code takes over. */
static uint64_t run_until_compiled(void) {
  const uint64_t first = run_little();
  assert_int_equal(teff_compiler().compiled, 0);
  close(creat(getenv("GO_ON"), 0600)); /* NOLINT(clang-analyzer-core.NonNullParamChecker) */
  for (int round = 0; round < 6000 && teff_compiler().compiled < LITTLE_KERNELS; round++) {
    assert_int_equal(run_little(), first);
    usleep(10000);
  }
  return run_little();
}

void run_child(const char *scenario) {
  if (strcmp(scenario, "small files") == 0) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
  if (strcmp(scenario, "no children") == 0) signal(SIGCHLD, SIG_IGN);
  print_outcome(strcmp(scenario, "everything") == 0 ? run_everything()
                : strcmp(scenario, "late") == 0     ? run_until_compiled()
                                                    : run_little());
  /* No child is left for the program's own waits to meet. */
  if (strcmp(scenario, "hung") != 0) assert_int_equal(wait(NULL), -1);
}

typedef struct {
  uint64_t digest;
  int compiled, cached;
  char problem[256], output[4096];
} outcome;

static char folder[64], cache[SETTING_SIZE], compiler[SETTING_SIZE], extra[SETTING_SIZE];
static uint64_t right;

static outcome run(const char *scenario) {
  outcome got = {0};
  const int status =
      run_in_child(scenario, (const char *[]){cache, compiler, extra, NULL}, got.output, sizeof got.output);
  const char *line = strstr(got.output, "outcome ");
  /* NOLINTNEXTLINE(cert-err34-c) */
  if (status || !line ||
      sscanf(line, "outcome %" SCNx64 " %d %d %255[^\n]", &got.digest, &got.compiled, &got.cached,
             got.problem) != 4)
    fail_msg("\"%s\" ended with %d:\n%s", scenario, status, got.output);
  return got;
}

static void assert_outcome(outcome got, int compiled, int cached, const char *problem) {
  assert_int_equal(got.digest, right);
  assert_int_equal(got.compiled, compiled);
  assert_int_equal(got.cached, cached);
  if (!strstr(got.problem, problem)) fail_msg("the problem is \"%s\", and not \"%s\"", got.problem, problem);
}

static const char *in_folder(const char *name) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

/* In the script, $real is the real compiler. */
static void use_script(const char *text) {
  FILE *file = fopen(in_folder("a compiler"), "w");
  if (!file) abort();
  fprintf(file, "#!/bin/sh\nreal='%s'\ncd '%s'\n%s\n", teff_compiler().path, folder, text);
  assert_int_equal(fclose(file), 0);
  assert_int_equal(chmod(in_folder("a compiler"), 0700), 0);
  snprintf(compiler, sizeof compiler, "TEFF_COMPILER=%s", in_folder("a compiler"));
}

static int remove_file(const char *path, const struct stat *status __attribute__((unused)),
                       int kind __attribute__((unused)), struct FTW *place __attribute__((unused))) {
  return remove(path);
}

static void remove_folder(void) {
  if (*folder) nftw(folder, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

/* Starts from the real compiler and an empty cache. */
static void begin(void) {
  if (!backend_is("cuda") || teff_compiler().problem) skip();
  if (!*folder) atexit(remove_folder);
  remove_folder();
  snprintf(folder, sizeof folder, "/tmp/teff-jit-XXXXXX");
  assert_non_null(mkdtemp(folder));
  snprintf(cache, sizeof cache, "TEFF_CACHE_DIR=%s", in_folder("new/cache"));
  snprintf(compiler, sizeof compiler, "TEFF_COMPILER=%s", teff_compiler().path);
  snprintf(extra, sizeof extra, "GO_ON=%s", in_folder("go on"));
  right = run_little();
}

/* Gives the number of entries, which must be private. */
static int each_entry(void (*visit)(const char *path)) {
  DIR *listing = opendir(in_folder("new/cache"));
  int count = 0;
  for (const struct dirent *entry; listing && (entry = readdir(listing));) {
    if (*entry->d_name == '.' || strstr(entry->d_name, "trimmed")) continue;
    char path[SETTING_SIZE];
    snprintf(path, sizeof path, "%s/%s", in_folder("new/cache"), entry->d_name);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 077, 0);
    if (visit) visit(path);
    count++;
  }
  if (listing) closedir(listing);
  return count;
}

DEFINE_TEST(ready_code_gives_the_bits_of_compiled_code) {
  begin();
  const outcome cold = run("everything"), warm = run("everything");
  right = cold.digest;
  assert_true(cold.compiled > 10);
  assert_outcome(cold, cold.compiled, 0, "none");
  assert_outcome(warm, 0, cold.compiled, "none");
  snprintf(compiler, sizeof compiler, "TEFF_COMPILER= Off");
  assert_outcome(run("everything"), 0, 0, "off");
}

DEFINE_TEST(a_missing_compiler_is_named_in_the_profile) {
  begin();
  snprintf(compiler, sizeof compiler, "TEFF_COMPILER=%s", in_folder("nothing"));
  snprintf(extra, sizeof extra, "TEFF_PROFILE=1");
  const outcome got = run("little");
  assert_outcome(got, 0, 0, strerror(ENOENT));
  assert_non_null(strstr(got.output, in_folder("nothing")));
}

DEFINE_TEST(a_compiler_may_die_or_talk_nonsense) {
  static const char *const scripts[][2] = {{"kill -9 $$", "killed"},
                                           {"exit 0", "no code"},
                                           {"echo out of order; exit 1", "out of order"},
                                           {"\"$real\" \"$@\" | head -c 500", "kernel make_line"},
                                           {"\"$real\" \"$@\" | tr 0 1", "kernel make_line"},
                                           {"exec cat /dev/zero", "kernel make_line"}};
  begin();
  snprintf(cache, sizeof cache, "TEFF_CACHE_DIR=");
  for (size_t k = 0; k < sizeof scripts / sizeof *scripts; k++) {
    use_script(scripts[k][0]);
    assert_outcome(run("little"), 0, 0, scripts[k][1]);
  }
  use_script("echo a warning >&2; exec \"$real\" \"$@\"");
  assert_outcome(run("no children"), LITTLE_KERNELS, 0, "none");
}

DEFINE_TEST(a_hung_compiler_is_waited_for_once_and_ends_with_the_program) {
  begin();
  use_script("echo started >> log; exec flock lock sleep 600");
  assert_outcome(run("hung"), 0, 0, "seconds");
  struct stat log;
  assert_int_equal(stat(in_folder("log"), &log), 0);
  assert_int_equal(log.st_size, strlen("started\n"));
  /* This returns only once the compiler and its own child are gone. */
  const int lock = open(in_folder("lock"), O_RDONLY);
  assert_int_equal(flock(lock, LOCK_EX), 0);
  close(lock);
}

DEFINE_TEST(late_code_takes_over_with_the_same_bits) {
  begin();
  snprintf(cache, sizeof cache, "TEFF_CACHE_DIR=");
  use_script("until [ -e 'go on' ]; do sleep 0.1; done; exec \"$real\" \"$@\"");
  assert_outcome(run("late"), LITTLE_KERNELS, 0, "seconds");
}

static void cut_short(const char *path) { assert_int_equal(truncate(path, 100), 0); }
static void empty(const char *path) { assert_int_equal(truncate(path, 0), 0); }
static void open_to_all(const char *path) { assert_int_equal(chmod(path, 0666), 0); }
static void make_a_pipe(const char *path) { assert_true(unlink(path) == 0 && mkfifo(path, 0600) == 0); }

static void change_a_byte(const char *path) {
  const int file = open(path, O_WRONLY);
  assert_int_equal(pwrite(file, "\1", 1, 600), 1);
  close(file);
}

/* Each entry is whole, but under the other's name. */
static void exchange(const char *path) {
  static char first[SETTING_SIZE];
  if (*first)
    assert_true(rename(first, in_folder("aside")) == 0 && rename(path, first) == 0 &&
                rename(in_folder("aside"), path) == 0);
  snprintf(first, sizeof first, "%s", *first ? "" : path);
}

DEFINE_TEST(a_bad_entry_is_made_again) {
  void (*const harms[])(const char *path) = {cut_short,   empty,       change_a_byte,
                                             open_to_all, make_a_pipe, exchange};
  begin();
  assert_outcome(run("little"), LITTLE_KERNELS, 0, "none");
  for (size_t k = 0; k < sizeof harms / sizeof *harms; k++) {
    assert_true(each_entry(harms[k]) >= LITTLE_KERNELS);
    assert_outcome(run("little"), LITTLE_KERNELS, 0, "none");
  }
  assert_outcome(run("little"), 0, LITTLE_KERNELS, "none");
}

DEFINE_TEST(the_cache_may_be_full_or_read_only) {
  begin();
  assert_outcome(run("small files"), LITTLE_KERNELS, 0, "none");
  assert_int_equal(each_entry(NULL), 0);
  /* Permissions would not stop the superuser. */
  snprintf(cache, sizeof cache, "TEFF_CACHE_DIR=/proc/self");
  assert_outcome(run("little"), LITTLE_KERNELS, 0, "none");
}

/* A real GPU takes half a gigabyte and a fifth of a second for each process. */
DEFINE_TEST(many_processes_may_start_on_one_cache) {
  begin();
  if (getenv("TEFF_TEST_NO_CHILDREN")) skip();
  const int count = strstr(teff_device().name, "emulated") ? 64 : 8;
  for (int k = 0; k < count; k++) {
    if (fork()) continue;
    const outcome got = run("little");
    _exit(got.digest != right);
  }
  for (int k = 0, status; k < count; k++) assert_true(wait(&status) > 0 && status == 0);
  assert_outcome(run("little"), 0, LITTLE_KERNELS, "none");
}

RUN_TESTS(TEST(ready_code_gives_the_bits_of_compiled_code), TEST(a_missing_compiler_is_named_in_the_profile),
          TEST(a_compiler_may_die_or_talk_nonsense),
          TEST(a_hung_compiler_is_waited_for_once_and_ends_with_the_program),
          TEST(late_code_takes_over_with_the_same_bits), TEST(a_bad_entry_is_made_again),
          TEST(the_cache_may_be_full_or_read_only), TEST(many_processes_may_start_on_one_cache))
