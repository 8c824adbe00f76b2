/* printf gives the host's output for any format, wherever that comes from. */
#include "cases.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* Formats that are not literals, or not in ISO C11, are the subject here. */
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#pragma GCC diagnostic ignored "-Wformat-security"

typedef struct {
  char text[24];
} phrase;

static const char *const table[] = {"first %zu\n", "second %td %jx\n"};

__attribute__((noinline)) static void show(const char *format, size_t n) { printf(format, n, n); }

#define EIGHT(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define EIGHT_FORMATS "%d %d %d %d %d %d %d %d "

static void print_all(int one, const char *in_value, const char *in_view) {
  const size_t large = ((size_t)one << 40) + 3;
  printf(one > 1 ? "%zu a\n" : "%zu b\n", large);
  printf(table[one], (ptrdiff_t)-large, (uintmax_t)large);
  show("parameter %zx %20zu|\n", large);
  show(in_value, large);
  show(in_view, large);
  char built[] = "built %?u %s\n";
  built[7] = (char)('y' + one);
  fprintf(stdout, built, large, "text");

  printf("%hhd %hhu %hhx %hd %hu %d %u\n", 200 * one, -one, 511, 40000 * one, -one, -one, -one);
  printf("%*d|%-*d|%*d|%.*f|%*.*e|%.*d|\n", 5, one, 4, 2, -3, 3, 2, 3.14159, 12, 1, 2.5, -1, 0);
  const char unterminated[3] = {'a', '%', (char)('b' + one)};
  printf("%.*s|%5.2s|%-5.1s|%8s|%c%c|%3c|%-3c|%c|%%\n", 3, unterminated, "xyz", "xyz", "right", 'a', 'b', 'c',
         'd', '%');
  printf("%F %F %8F %'d %qd %Lu %ls %lc\n", 1.5, INFINITY, -INFINITY, 1234567, -5LL, 6ULL, L"wide",
         (wint_t)'w');
  printf("%2$s %1$zu %3$*4$.*5$f\n", large, "positional", 0.125, 8, 2);
  printf("%+hhi % hd %#hho %#06hx\n", one, one, 8, 255);
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 35
  printf("%b %#B %#010b %-6b| %6.4b %.0b|%lb\n", 5, 6, 5, 2, 3, 0, large);
#endif
  printf(EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS EIGHT_FORMATS "\n", EIGHT(one), EIGHT(10),
         EIGHT(20), EIGHT(30), EIGHT(40));

  const char inserted[] = {'%', 'z', 'u', '%', '%'};
  char lengthy[1200];
  memset(lengthy, '-', sizeof lengthy);
  for (size_t k = 0; k < 4; k++) memcpy(lengthy + 255 * (k + 1) + one, inserted, sizeof inserted);
  memcpy(lengthy + sizeof lengthy - 2, "\n", 2);
  printf(lengthy, large, large + 1, large + 2, large + 3);
}

TEFF_KERNEL(print_formats, (i), value(phrase, held), in_array(char, stored)) {
  print_all((int)i, held.text, stored);
}

void print_formats_from(const char *side) {
  static const phrase held = {"value %zu %zd\n"};
  char stored[] = "view %ju %tx\n";
  TEFF_SCOPED teff_view(char, 1) view = teff_wrap(char, "stored", stored, sizeof stored);
  if (strcmp(side, "host") == 0)
    print_all(1, held.text, stored);
  else
    print_formats(teff_range(1, 2), held, view);
  teff_wait();
}

DEFINE_CASE(printf_takes_any_format) {
  static char expected[1 << 12], printed[1 << 12];
  /* The sanitizers would warn of the conversions that they do not know. */
  const char *const settings[] = {"ASAN_OPTIONS=check_printf=0", "TSAN_OPTIONS=check_printf=0", NULL};
  assert_int_equal(run_in_child("formats from host", settings, expected, sizeof expected), 0);
  assert_int_equal(run_in_child("formats from kernel", settings, printed, sizeof printed), 0);
  assert_non_null(strstr(expected, "1099511627779 b\nsecond -1099511627779 10000000003\n"));
  assert_string_equal(printed, expected);
}
