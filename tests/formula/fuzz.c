/* Random formulas: well-formed ones against plain evaluation, and damaged ones for clean refusals. */
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { X = 3, Y = -2, TEXT_BYTES = 1 << 16 };

static uint64_t seed;
static char text[TEXT_BYTES], message[1024];
static int refusals;

static int below(int limit) { return (int)random_below(&seed, (uint64_t)limit); }
static void append(const char *piece) { strncat(text, piece, TEXT_BYTES - 1 - strlen(text)); }

static void note_refusal(const teff_error *error, void *context) {
  (void)context;
  refusals += error->code == TEFF_ERROR_ARGUMENT ? 1 : 100;
  snprintf(message, sizeof message, "%s", error->message);
}

/* TEFF_TEST_SEED gives other inputs. */
static void begin(void) {
  const char *given = getenv("TEFF_TEST_SEED");
  seed = given ? strtoull(given, NULL, 10) : 7;
  teff_on_error(note_refusal, NULL);
}

/* Gives false if `text` is refused, which must be with one error that marks a place. */
static bool evaluate(double *value, bool over_views) {
  refusals = 0;
  char *exact = strdup(text); /* so that a sanitizer sees any read past the end */
  teff_formula formula = teff_formula_new(exact, "x,y");
  free(exact);
  if (refusals) {
    assert_int_equal(refusals, 1);
    assert_int_equal(message[strlen(message) - 1], '^');
    return false;
  }
  *value = teff_eval(formula, X, Y);
  if (over_views) {
    TEFF_SCOPED teff_view(double, 0) result = teff_new(double, "result");
    teff_eval_into(result, formula, X, Y);
    if (!isnan(*value) || !isnan(teff_get(result))) assert_exactly(teff_get(result), *value);
  }
  teff_formula_free(&formula);
  return true;
}

static void assert_same(double got, double wanted) {
  if (got != wanted && !(isnan(got) && isnan(wanted))) fail_msg("%s is %g, not %g", text, got, wanted);
}

/* With each one's usual level and TRUST's. The operations are exact or correctly rounded, but for the last.
 */
static const struct {
  const char *spelling;
  int level[2];
} operators[] = {{"_OR_", {0, 0}}, {"_AND_", {1, 0}}, {"_EQ_", {2, 0}}, {"<", {3, 0}},
                 {"]", {3, 0}},    {"+", {4, 1}},     {"-", {4, 1}},    {"*", {5, 2}},
                 {"/", {5, 2}},    {"%", {5, 0}},     {"^", {6, 3}}};
enum { OPERATORS = sizeof operators / sizeof *operators, POWER = OPERATORS - 1 };

static double operate(int which, double a, double b) {
  const double results[] = {a || b,
                            a && b,
                            a == b,
                            a < b,
                            a >= b,
                            a + b,
                            a - b,
                            a * b,
                            a / b,
                            fmod(a, b),
                            b == 2 ? a * a : pow(a, b)};
  return results[which];
}

static double write_leaf(void) {
  static const char *const spellings[] = {"x", "Y", "2", "0.5", "7"};
  static const double values[] = {X, Y, 2, 0.5, 7};
  const int which = below(5);
  append(spellings[which]);
  return values[which];
}

static double write_tree(int depth) {
  if (depth == 0 || below(6) == 0) return write_leaf();
  const int kind = below(8), which = below(2) ? below(POWER) : 5 + below(4);
  append(kind == 0 ? "(-" : "(");
  double value = write_tree(depth - 1);
  if (kind == 0) {
    value = -value;
  } else if (kind == 1) {
    append("?");
    const double chosen = write_tree(depth - 1);
    append(":");
    const double otherwise = write_tree(depth - 1);
    value = value != 0 ? chosen : otherwise;
  } else {
    append(operators[which].spelling);
    value = operate(which, value, write_tree(depth - 1));
  }
  append(")");
  return value;
}

DEFINE_TEST(random_trees_have_their_values) {
  begin();
  for (int round = 0; round < 3000; round++) {
    text[0] = '\0';
    const double wanted = write_tree(1 + round % 8);
    double got = 0;
    assert_true(evaluate(&got, true));
    assert_same(got, wanted);
  }
}

/* Windows of small whole numbers, so that comparisons come out either way. */
static teff_view(double, 2) random_operand(teff_view(double, 2) all, int rows, int columns) {
  const teff_view(double, 2) source = below(4) ? all : teff_transpose(all, 0, 1);
  const int top = below(4), left = below(4);
  return teff_slice(teff_slice(source, 0, top, top + (below(3) ? rows : 1)), 1, left,
                    left + (below(3) ? columns : 1));
}

DEFINE_TEST(random_trees_have_the_same_values_over_views) {
  enum { SIDE = 300 };
  static double numbers[SIDE][SIDE];
  begin();
  for (int k = 0; k < SIDE * SIDE; k++) numbers[k / SIDE][k % SIDE] = below(9) - 3;
  TEFF_SCOPED teff_view(double, 2) all = teff_new(double, "all", SIDE, SIDE);
  memcpy(teff_open_overwrite(all, TEFF_HOST).data, numbers, sizeof numbers);
  teff_close(all);
  for (int round = 0; round < 300; round++) {
    text[0] = '\0';
    write_tree(2 + round % 6);
    const int columns = 1 + below(below(2) ? 20 : SIDE - 4), rows = 1 + below(teff_min(600 / columns, 50));
    const teff_view(double, 2) x = random_operand(all, rows, columns), y = random_operand(all, rows, columns);
    TEFF_SCOPED teff_view(double, 2) result = teff_new(double, "result", rows, columns);
    teff_formula formula = teff_formula_new(text, "x,y");
    /* A GPU compiles a formula that is used often. */
    for (int left = round % 29 ? 1 : 20; left > 0; left--)
      assert_int_equal(teff_eval_into(result, formula, x, y), TEFF_OK);
    for (int i = 0; i < rows; i++)
      for (int j = 0; j < columns; j++)
        assert_same(teff_get(result, i, j), teff_eval(formula, teff_get(x, i % x.extent[0], j % x.extent[1]),
                                                      teff_get(y, i % y.extent[0], j % y.extent[1])));
    teff_formula_free(&formula);
  }
}

/* Splits at the loosest operator between two of the values, and adds its place to `shape`. */
static double read_chain(const double *values, const int *between, int first, int last, bool as_trust,
                         uint64_t *shape) {
  if (first == last) return values[first];
  int split = first;
  for (int k = first + 1; k < last; k++) {
    const int order = operators[between[k]].level[as_trust] - operators[between[split]].level[as_trust];
    if (order < 0 || (order == 0 && (as_trust || between[k] != POWER))) split = k;
  }
  *shape = 8 * *shape + (uint64_t)split;
  const double left = read_chain(values, between, first, split, as_trust, shape);
  return operate(between[split], left, read_chain(values, between, split + 1, last, as_trust, shape));
}

DEFINE_TEST(a_chain_is_accepted_just_when_both_readings_agree) {
  begin();
  for (int round = 0; round < 20000; round++) {
    const int count = 2 + below(3);
    double values[5] = {0}, got = 0;
    int between[4] = {0}, relations = 0;
    text[0] = '\0';
    values[0] = write_leaf();
    for (int k = 0; k < count; k++) {
      do between[k] = below(OPERATORS);
      while (operators[between[k]].level[0] == 3 && relations++);
      append(operators[between[k]].spelling);
      values[k + 1] = write_leaf();
    }
    uint64_t usual = 0, trusts = 0;
    const double wanted = read_chain(values, between, 0, count, false, &usual);
    read_chain(values, between, 0, count, true, &trusts);
    if (evaluate(&got, false) != (usual == trusts)) fail_msg("%s is judged wrongly", text);
    if (usual == trusts && !strchr(text, '^')) assert_same(got, wanted);
  }
}

static void damage(void) {
  static const char *const pieces[] = {"(",    ")",  ",", "?",  ":",     "_", "_MOD_", "_MAX", "x",
                                       "e",    "E-", ".", "9",  "-",     "!", "=",     "**",   "sin(",
                                       "fma(", "pi", " ", "\n", "1e308", "$", "[",     "&&",   "%n"};
  const size_t length = strlen(text), place = (size_t)below((int)length + 1);
  const char byte[] = {(char)(1 + below(255)), '\0'};
  const char *piece = below(4) == 0   ? ""
                      : below(6) == 0 ? byte
                                      : pieces[below(sizeof pieces / sizeof *pieces)];
  const size_t rest = teff_min(place + (size_t)below(3), length), added = strlen(piece);
  memmove(text + place + added, text + rest, length - rest + 1);
  for (char *to = text + place; *piece;) *to++ = *piece++;
  if (below(20) == 0) text[place] = '\0';
}

DEFINE_TEST(damaged_text_is_evaluated_or_refused) {
  begin();
  int accepted = 0;
  enum { ROUNDS = 60000 };
  for (int round = 0; round < ROUNDS; round++) {
    text[0] = '\0';
    write_tree(below(4));
    for (int left = below(4); left >= 0; left--) damage();
    double value;
    accepted += evaluate(&value, false);
  }
  assert_in_range(accepted, ROUNDS / 100, ROUNDS / 2);
}

RUN_TESTS(TEST(random_trees_have_their_values), TEST(random_trees_have_the_same_values_over_views),
          TEST(a_chain_is_accepted_just_when_both_readings_agree), TEST(damaged_text_is_evaluated_or_refused))
