/* printf, assert and faults in kernels. This file is built with -g. */
#undef NDEBUG
#include "cases.h"
#include <assert.h>
#include <stdio.h>
#include <string.h>

TEFF_KERNEL(speak, (i), value(float, x)) {
  printf("%d %c %s %.2f %zu %lld%%\n", (int)i, 'c', "text", x, sizeof x, -(1LL << 40));
  fprintf(stdout, "no arguments\n");
  putchar('>');
  puts("line");
}

TEFF_KERNEL(insist, (i), value(int, limit)) { assert(i < limit); }

enum { OVERRUN_LINE = __LINE__ + 2 };
TEFF_KERNEL(overrun, (i), inout_array(double, x), value(teff_index, distance)) {
  x[i + distance] = 1; /* the line that compute-sanitizer must name */
}

void run_child(const char *scenario) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", 1);
  if (strcmp(scenario, "speak") == 0) speak(teff_range(7, 8), 2.5F);
  if (strcmp(scenario, "insist") == 0) insist(teff_range(0, 4), 3);
  if (strcmp(scenario, "overrun") == 0) overrun(teff_over(x), x, (teff_index)1 << 36);
  static const char formats[] = "formats from ";
  if (strncmp(scenario, formats, strlen(formats)) == 0) print_formats_from(scenario + strlen(formats));
  teff_wait();
}

static char printed[1 << 16];

DEFINE_CASE(printf_prints) {
  assert_int_equal(run_in_child("speak", NULL, printed, sizeof printed), 0);
  assert_string_equal(printed, "7 c text 2.50 4 -1099511627776%\nno arguments\n>line\n");
}

DEFINE_CASE(failed_assertion_is_fatal) {
  assert_int_not_equal(run_in_child("insist", NULL, printed, sizeof printed), 0);
  if (!strstr(printed, "output.c") || !strstr(printed, "i < limit")) fail_msg("it printed: %s", printed);
}

DEFINE_CASE(compute_sanitizer_names_the_line) {
  enum { NOT_FOUND = 127 };
  /* The settings go to env, which runs the first word that is not one. */
  const char *const tool[] = {"compute-sanitizer", "--show-backtrace=device", NULL};
  if (!backend_is("cuda") || run_in_child("overrun", tool, printed, sizeof printed) == NOT_FOUND) skip();
  char place[32];
  snprintf(place, sizeof place, "output.c:%d", OVERRUN_LINE);
  if (!strstr(printed, place)) fail_msg("no %s in: %s", place, printed);
}
