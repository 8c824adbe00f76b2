/* Settings as people type them, and labels that are awkward to print. */
#include "support.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LABEL "a \"b\" \\ %s%n\n\x1b[2J é"
#define SHOWN "\"a \"b\" \\ %s%n\\x0a\\x1b[2J é\""

static char output[4096];

void run_child(const char *scenario) {
  const teff_view(int, 1) x = teff_new(int, LABEL, 1);
  if (strcmp(scenario, "print") == 0) teff_print(x);
  if (strcmp(scenario, "abort") == 0) teff_get(x, 1);
  printf("%s with %d\n", teff_backend_name(), teff_thread_count());
}

static void assert_prints(int status, const char *part, const char *scenario, const char *setting) {
  const char *const settings[] = {"TEFF_BACKEND=threads", "TEFF_THREADS=2", setting, NULL};
  const int ended = run_in_child(scenario, settings, output, sizeof output);
  if (ended != status || !strstr(output, part)) fail_msg("%s ended with %d:\n%s", setting, ended, output);
}

/* The children choose their own back end, so one parent's run is enough. */
static void skip_repeats(void) {
  if (!backend_is("serial")) skip();
}

DEFINE_TEST(every_setting_takes_any_case_blanks_and_emptiness) {
  static const char *const cases[][2] = {
      {"TEFF_BACKEND=\tDebug\r", "debug with"}, {"TEFF_THREADS= 4", "with 4\n"},
      {"TEFF_THREADS=+010\r\n", "with 10\n"},   {"TEFF_THREADS= ", "threads with"},
      {"TEFF_DEVICE_ID= 0 ", "threads with"},   {"TEFF_DEVICE_ID=", "threads with"},
      {"TEFF_VECTORS= AVX2 ", "threads with"},  {"TEFF_VECTORS=", "threads with"},
      {"TEFF_LEAKS= True ", "is not released"}, {"TEFF_PROFILE=ON\r", "Teff's profile"},
      {"SLURM_LOCALID= 1", "threads with"},     {"OMPI_COMM_WORLD_LOCAL_RANK=", "threads with"}};
  static const char *const silent[] = {
      "TEFF_LEAKS=No", "TEFF_LEAKS=",    "TEFF_PROFILE= ",       "TEFF_PROFILE=False",
      "TEFF_TRACE= ",  "TEFF_TRACE=Off", "KOKKOS_TOOLS_LIBS= \r"};
  skip_repeats();
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) assert_prints(0, cases[k][1], "", cases[k][0]);
  for (size_t k = 0; k < sizeof silent / sizeof *silent; k++) {
    assert_prints(0, "", "", silent[k]);
    assert_string_equal(output, "threads with 2\n");
  }
}

DEFINE_TEST(the_gpu_answers_to_its_name_in_capitals) {
  const int ended =
      run_in_child("", (const char *const[]){"TEFF_BACKEND=CUDA ", NULL}, output, sizeof output);
  assert_non_null(strstr(output, ended == 0 ? "cuda with" : "the cuda back end cannot start"));
  if (backend_is("cuda")) assert_int_equal(ended, 0);
}

DEFINE_TEST(a_traces_name_loses_only_its_surrounding_blanks) {
  skip_repeats();
  char folder[] = "/tmp/teff-text-XXXXXX", path[64], setting[128];
  assert_non_null(mkdtemp(folder));
  snprintf(path, sizeof path, "%s/My %%s run.json", folder);
  snprintf(setting, sizeof setting, "TEFF_TRACE= %s\r", path);
  assert_prints(0, "threads with", "", setting);
  assert_int_equal(unlink(path), 0);
  assert_int_equal(rmdir(folder), 0);
}

DEFINE_TEST(nonsense_in_any_setting_is_refused_by_name) {
  static const char *const cases[] = {
      "TEFF_BACKEND=gpu",
      "TEFF_BACKEND=cuda,threads",
      "TEFF_THREADS=four",
      "TEFF_THREADS=4.5",
      "TEFF_THREADS=4 4",
      "TEFF_THREADS=0x10",
      "TEFF_THREADS=4097",
      "TEFF_THREADS=18446744073709551620",
      "TEFF_THREADS=%s%n",
      "TEFF_DEVICE_ID=0,1",
      "TEFF_DEVICE_ID=GPU-1a",
      "TEFF_VECTORS=sse",
      "TEFF_LEAKS=2",
      "TEFF_DEFER=later",
      "TEFF_PROFILE=run.txt",
      "TEFF_TRACE=/",
      "SLURM_LOCALID=first",
      "TEFF_DEVICE_ID=00000000000000000000000000000000000000000000000000000000000000000x"};
  skip_repeats();
  for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
    char name[32], value[80];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(cases[k], "="), cases[k]);
    snprintf(value, sizeof value, "\"%s\"", strchr(cases[k], '=') + 1);
    assert_prints(128 + SIGABRT, name, "", cases[k]);
    assert_non_null(strstr(output, value));
  }
}

TEFF_KERNEL(clear, (i), each_out(int, x)) {}

DEFINE_TEST(a_label_stays_text_in_errors_and_reports) {
  teff_view(int, 1) x = teff_new(int, LABEL, 1), stale = x;
  assert_string_equal(teff_label(x), LABEL);
  assert_error(TEFF_ERROR_ARGUMENT, teff_get(x, 1), SHOWN);
  assert_error(TEFF_ERROR_ARGUMENT, clear(teff_range(0, 2), x), SHOWN);
  assert_error(TEFF_ERROR_ARGUMENT, teff_host_call(LABEL, NULL, NULL), SHOWN);
  teff_release(&x);
  assert_error(TEFF_ERROR_STALE, teff_fill(stale, 0), SHOWN " was already released");
  assert_error(TEFF_ERROR_ARGUMENT, teff_raise(TEFF_ERROR_ARGUMENT, "%s\n\"%s\"", "one\ntwo", "\xFF\n"),
               "one\ntwo\n\"\xFF\\x0a\"");
  assert_prints(0, SHOWN ", 1\n[0]\n", "print", "TEFF_LEAKS=1");
  assert_non_null(strstr(output, "teff: " SHOWN " is not released"));
  assert_prints(128 + SIGABRT, SHOWN, "abort", NULL);
}

DEFINE_TEST(a_long_label_leaves_room_for_the_cause) {
  static char label[100000];
  memset(label, 'x', sizeof label - 1);
  assert_error(TEFF_ERROR_ARGUMENT, teff_new(int, label, -1), "xxx\" has extents -1");
  TEFF_SCOPED teff_view(int, 1) x = teff_new(int, label, 1);
  assert_string_equal(teff_label(x), label);
}

RUN_TESTS(TEST(every_setting_takes_any_case_blanks_and_emptiness),
          TEST(the_gpu_answers_to_its_name_in_capitals),
          TEST(a_traces_name_loses_only_its_surrounding_blanks),
          TEST(nonsense_in_any_setting_is_refused_by_name), TEST(a_label_stays_text_in_errors_and_reports),
          TEST(a_long_label_leaves_room_for_the_cause))
