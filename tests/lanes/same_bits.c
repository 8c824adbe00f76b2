/* Ready code and vector code of every width and instruction set give the same bits.
 * `--child digests` prints what is compared. */
#include "support.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 20011 };

static double numbers[N];
static uint64_t digest;

/* Any NaN is as good as another. */
static void add_to_digest(double x) {
  uint64_t bits = 1;
  if (!isnan(x)) memcpy(&bits, &x, sizeof bits);
  digest ^= bits;
  digest = random_below(&digest, UINT64_MAX);
}

static void add_all_to_digest(teff_view(double, 1) v) {
  const teff_const_span(double, 1) span = teff_open_read(v, TEFF_HOST);
  for (teff_index i = 0; i < span.extent[0]; i++) add_to_digest(teff_at(span, i));
  teff_close(v);
}

static void print_digest(const char *name, teff_index length) {
  printf("%016" PRIx64 " %s, length %ld\n", digest, name, (long)length);
  digest = 0;
}

TEFF_KERNEL(add_line, (i), each_in(double, x), reduce(sum, double, wide), reduce(sum, float, narrow)) {
  *wide += x * x - x;
  *narrow += (float)x;
}

TEFF_KERNEL(add_unevenly, (i), each_in(double, x), reduce(sum, double, wide), reduce(sum, float, narrow)) {
  double rest = x;
  while (rest > 0.5) *wide += rest /= 3;
  if (x < 0) return;
  *narrow += sqrtf((float)x);
}

TEFF_KERNEL(add_table, (i, j), each_in(double, x), reduce(sum, double, wide), reduce(sum, float, narrow)) {
  *wide += x;
  *narrow += (float)x;
}

TEFF_KERNEL(add_weighted_table, (i, j), in(double, 2, x), reduce(sum, double, wide),
            reduce(sum, float, narrow)) {
  *wide += teff_at(x, i, j) * (double)(j + 1);
  *narrow += (float)teff_at(x, i, 0);
}

TEFF_KERNEL(add_running, (i), each_in(double, x), scan(sum, double, total), each_out(double, y)) {
  *total += x;
  *y = *total;
}

TEFF_KERNEL(apply_functions, (i), each_in(double, x), inout(double, 2, table)) {
  const float single = (float)x;
  teff_at(table, 0, i) = exp(x);
  teff_at(table, 1, i) = log(x);
  teff_at(table, 2, i) = x > 0 ? pow(x, 1.4) : sin(x * x * x * x * x);
  teff_at(table, 3, i) = expf(single);
  teff_at(table, 4, i) = x > 0 ? powf(single, 1.4f) : cosf(single);
  teff_at(table, 5, i) = tanhf(single);
}

static void digest_lines(teff_view(double, 1) x) {
  for (teff_index end = 0; end <= N; end = end < 70 ? end + 1 : 2 * end + 1) {
    double wide;
    float narrow;
    add_line(teff_range(end / 9, end), x, &wide, &narrow);
    add_to_digest(wide);
    add_to_digest(narrow);
    add_unevenly(teff_range(0, end), x, &wide, &narrow);
    add_to_digest(wide);
    add_to_digest(narrow);
  }
  print_digest("sums of rank 1", N);
}

static void digest_table(teff_view(double, 2) table) {
  double wide;
  float narrow;
  add_table(teff_over(table), table, &wide, &narrow);
  add_to_digest(wide);
  add_to_digest(narrow);
  add_weighted_table(teff_over(table), table, &wide, &narrow);
  add_to_digest(wide);
  add_to_digest(narrow);
}

static void digest_tables(teff_view(double, 1) x) {
  static const int lengths[] = {2, 3, 7, 1003};
  for (size_t k = 0; k < sizeof lengths / sizeof *lengths; k++) {
    const teff_index length = lengths[k], rows = N / length;
    const teff_view(double, 2) table = teff_reshape(teff_slice(x, 0, 0, rows * length), rows, length);
    digest_table(table);
    print_digest("row-major sums", length);
    digest_table(teff_slice(table, 1, 1, length));
    print_digest("row-major sums with gaps", length);
    digest_table(teff_transpose(table, 0, 1));
    print_digest("column-major sums", length);
  }
}

static void digest_scan(teff_view(double, 1) x) {
  TEFF_SCOPED teff_view(double, 1) y = teff_new(double, "y", N);
  double total;
  add_running(teff_over(x), x, &total, y);
  add_to_digest(total);
  add_all_to_digest(y);
  print_digest("scan", N);
}

static void digest_functions(teff_view(double, 1) x) {
  static const char *const names[] = {"exp", "log", "pow and sin", "expf", "powf and cosf", "tanhf"};
  enum { COUNT = sizeof names / sizeof *names };
  TEFF_SCOPED teff_view(double, 2) table = teff_new(double, "table", COUNT, N);
  apply_functions(teff_over(x), x, table);
  for (int k = 0; k < COUNT; k++) {
    add_all_to_digest(teff_pick(table, 0, k));
    print_digest(names[k], N);
  }
}

void run_child(const char *scenario) {
  (void)scenario;
  uint64_t seed = 1;
  for (int i = 0; i < N; i++)
    numbers[i] = ldexp((double)random_below(&seed, 1ull << 53) - 0x1p52, i % 13 - 56);
  TEFF_SCOPED teff_view(double, 1) x = teff_wrap(double, "x", numbers, N);
  digest_lines(x);
  digest_tables(x);
  digest_scan(x);
  digest_functions(x);
}

DEFINE_TEST(all_code_gives_the_bits_of_the_ready_code) {
  static const char *const ready[] = {"TEFF_COMPILER=off", NULL};
  static const char *const others[][3] = {
      {NULL},
      {"TEFF_FORCE_LANES=1", "TEFF_VECTORS=avx512"},
      {"TEFF_FORCE_LANES=2", "TEFF_VECTORS=baseline"},
      {"TEFF_FORCE_LANES=4", "TEFF_VECTORS=avx2"},
      {"TEFF_FORCE_LANES=8", "TEFF_VECTORS=baseline"},
      {"TEFF_FORCE_LANES=8", "TEFF_VECTORS=avx512"},
      {"TEFF_FORCE_LANES=16", "TEFF_VECTORS=avx2"},
      {"TEFF_FORCE_LANES=32", "TEFF_VECTORS=avx512"},
  };
  char wanted[4096], got[4096];
  assert_int_equal(run_in_child("digests", ready, wanted, sizeof wanted), 0);
  assert_non_null(strstr(wanted, "tanhf"));
  int failures = 0;
  for (size_t k = 0; k < sizeof others / sizeof *others; k++) {
    const int status = run_in_child("digests", others[k], got, sizeof got);
    if (status == 0 && strcmp(got, wanted) == 0) continue;
    failures++;
    const char *line = got;
    for (const char *at = got; *at && *at == wanted[at - got]; at++)
      if (*at == '\n') line = at + 1;
    print_error("with %s %s the status is %d, and the first line that differs is: %.*s\n",
                others[k][0] ? others[k][0] : "the", others[k][1] ? others[k][1] : "defaults", status,
                (int)strcspn(line, "\n"), line);
  }
  assert_int_equal(failures, 0);
}

RUN_TESTS(TEST(all_code_gives_the_bits_of_the_ready_code))
