/* With floating-point traps enabled, a kernel traps where plain C does, and nowhere else. */
#include "traps.h"
#include "support.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* No vector's width divides it, so some lanes lie beyond the range. */
enum { N = 101 };

typedef enum {
  GUARDED_ROOT,
  GUARDED_QUOTIENT,
  GUARDED_SQUARE,
  GUARDED_CONVERSION,
  GUARDED_COMPARISON,
  GUARDED_LOG,
  GUARDED_POWER,
  GUARDED_EXP,
  GUARDED_SINE,
  ROOT,
  RECIPROCAL,
  SQUARE,
  LOG,
  EXP,
  POWER,
  SINGLE_LOG,
  SINGLE_EXP,
  SINGLE_POWER,
} formula;

static double evaluate(int which, double x, double y) {
  switch (which) {
  case GUARDED_ROOT: return x > 0 ? sqrt(x) : 0;
  case GUARDED_QUOTIENT: return x != 0 ? y / x : 0;
  case GUARDED_SQUARE: return x < 1e100 ? x * x : 0;
  case GUARDED_CONVERSION: return fabs(x) < 1e9 ? (int)x : 0;
  case GUARDED_COMPARISON: return isnan(x) ? 0 : x < y ? 1 : 2;
  case GUARDED_LOG: return x > 0 ? log(x) + logf((float)x) : 0;
  case GUARDED_POWER: return x > 0 ? pow(x, y) + powf((float)x, (float)y) : 0;
  case GUARDED_EXP: return x < 80 ? exp(x) + expf((float)x) : 0;
  case GUARDED_SINE: return isfinite(x) ? sin(x) : 0;
  case ROOT: return sqrt(x);
  case RECIPROCAL: return y / x;
  case SQUARE: return x * x;
  case LOG: return log(x);
  case EXP: return exp(x);
  case POWER: return pow(x, y);
  case SINGLE_LOG: return logf((float)x);
  case SINGLE_EXP: return expf((float)x);
  default: return powf((float)x, (float)y);
  }
}

TEFF_KERNEL(apply, (i), value(int, which), each_in(double, x), value(double, y), each_out(double, result)) {
  *result = evaluate(which, x, y);
}

TEFF_KERNEL(guarded_roots, (i), each_in(double, x), each_out(double, y)) { *y = x > 0 ? sqrt(x) : 0; }

typedef struct {
  const char *name;
  formula which;
  double x, y;
} example;

#define EXAMPLE(which, x, y) {#which "(" #x ", " #y ")", which, x, y}

static const example harmless[] = {
    EXAMPLE(GUARDED_ROOT, -1, 0),
    EXAMPLE(GUARDED_QUOTIENT, 0, 1),
    EXAMPLE(GUARDED_QUOTIENT, 0, 0),
    EXAMPLE(GUARDED_SQUARE, 1e300, 0),
    EXAMPLE(GUARDED_CONVERSION, 1e300, 0),
    EXAMPLE(GUARDED_COMPARISON, NAN, 3),
    EXAMPLE(GUARDED_LOG, -1, 0),
    EXAMPLE(GUARDED_LOG, 0, 0),
    EXAMPLE(GUARDED_POWER, -1, 0.5),
    EXAMPLE(GUARDED_POWER, 0, -1),
    EXAMPLE(GUARDED_EXP, 1000, 0),
    EXAMPLE(GUARDED_SINE, INFINITY, 0),
    EXAMPLE(GUARDED_SINE, 1e300, 0),
    EXAMPLE(ROOT, 0, 0),
    EXAMPLE(RECIPROCAL, INFINITY, 1),
    EXAMPLE(LOG, 1, 0),
    EXAMPLE(LOG, 1e300, 0),
    EXAMPLE(LOG, 1e-310, 0),
    EXAMPLE(LOG, INFINITY, 0),
    EXAMPLE(EXP, -1000, 0),
    EXAMPLE(EXP, -1e300, 0),
    EXAMPLE(EXP, -INFINITY, 0),
    EXAMPLE(EXP, 709, 0),
    EXAMPLE(POWER, 0, 2),
    EXAMPLE(POWER, 0, 0),
    EXAMPLE(POWER, -2, 3),
    EXAMPLE(POWER, 1e-300, 4),
    EXAMPLE(SINGLE_LOG, 1, 0),
    EXAMPLE(SINGLE_EXP, -1000, 0),
    EXAMPLE(SINGLE_POWER, 0, 2),
};

static const example harmful[] = {
    EXAMPLE(ROOT, -1, 0),      EXAMPLE(RECIPROCAL, 0, 1), EXAMPLE(RECIPROCAL, 0, 0),
    EXAMPLE(SQUARE, 1e300, 0), EXAMPLE(LOG, -1, 0),       EXAMPLE(LOG, 0, 0),
    EXAMPLE(EXP, 1000, 0),     EXAMPLE(POWER, -1, 0.5),   EXAMPLE(SINGLE_LOG, -1, 0),
};

enum {
  HARMLESS_COUNT = sizeof harmless / sizeof *harmless,
  HARMFUL_COUNT = sizeof harmful / sizeof *harmful
};

/* The example stands at one place among ordinary numbers. Its results must not depend on the traps. */
static bool keeps_its_bits_with_traps(const example *one, teff_index place) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", N), without = teff_new(double, "without", N),
                                   with = teff_new(double, "with", N);
  teff_fill(x, 1.7);
  teff_set(x, place, one->x);
  apply(teff_over(x), one->which, x, one->y, without);
  teff_wait();
  enable_traps();
  apply(teff_over(x), one->which, x, one->y, with);
  teff_wait();
  disable_traps();
  for (int i = 0; i < N; i++)
    if (teff_get(with, i) != teff_get(without, i)) return false;
  return true;
}

static void take_guarded_roots(void) {
  TEFF_SCOPED teff_view(double, 1) x = teff_new(double, "x", N), y = teff_new(double, "y", N);
  teff_fill(x, -1);
  teff_set(x, 40, 9);
  enable_traps();
  guarded_roots(teff_over(x), x, y);
  if (teff_get(y, 39) != 0 || teff_get(y, 40) != 3) exit(EXIT_FAILURE);
  disable_traps();
}

void run_child(const char *scenario) {
  /* A sanitizer would turn the signal into an exit status. */
  signal(SIGFPE, SIG_DFL);
  if (strcmp(scenario, "roots") == 0) take_guarded_roots();
  for (int k = 0; k < HARMLESS_COUNT + HARMFUL_COUNT; k++) {
    const example *one = k < HARMLESS_COUNT ? &harmless[k] : &harmful[k - HARMLESS_COUNT];
    if (strcmp(scenario, one->name) != 0) continue;
    if (!keeps_its_bits_with_traps(one, 37) || !keeps_its_bits_with_traps(one, N - 1)) exit(EXIT_FAILURE);
  }
}

static bool ends_with(int wanted, const char *scenario) {
  char output[1024];
  const int status = run_in_child(scenario, NULL, output, sizeof output);
  if (status != wanted) print_error("%s ended with %d, not %d\n%s", scenario, status, wanted, output);
  return status == wanted;
}

DEFINE_TEST(a_guarded_square_root_does_not_trap) {
  skip_without_traps();
  assert_true(ends_with(0, "roots"));
}

DEFINE_TEST(guarded_and_valid_operations_do_not_trap) {
  skip_without_traps();
  bool right = true;
  for (int k = 0; k < HARMLESS_COUNT; k++) right &= ends_with(0, harmless[k].name);
  assert_true(right);
}

DEFINE_TEST(real_exceptions_trap) {
  skip_without_traps();
  bool right = true;
  for (int k = 0; k < HARMFUL_COUNT; k++) right &= ends_with(128 + SIGFPE, harmful[k].name);
  assert_true(right);
}

RUN_TESTS(TEST(a_guarded_square_root_does_not_trap), TEST(guarded_and_valid_operations_do_not_trap),
          TEST(real_exceptions_trap))
