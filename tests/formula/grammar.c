/* What formulas mean, and how malformed ones are refused. */
#include "support.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With x = 2 and y = -3. */
static double value_of(const char *text) {
  teff_formula formula = teff_formula_new(text, "x, y");
  const double value = teff_eval(formula, 2, -3);
  teff_formula_free(&formula);
  return value;
}

#define assert_value(text, wanted) assert_near(value_of(text), wanted, 1e-15)
#define assert_refused(text, ...) \
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new(text, "x, y"), __VA_ARGS__)

DEFINE_TEST(precedence_is_the_usual) {
  assert_value("1+2*3-4/8", 6.5);
  assert_value("10-x-y", 11);
  assert_value("12/x/y", -2);
  assert_value("-2^2", -4);
  assert_value("-x^2*3", -12);
  assert_value("x^-1", 0.5);
  assert_value("(x^3)^2 + x^(3^2)", 576);
  assert_value("x**3**2", 512);
  assert_value("1--+x*-y", 7);
  assert_value("x>0 && y>0 || y<=-3 && x!=1", 1);
  assert_value("x>=2 == y<0", 1);
  assert_value("!x + !!y", 1);
  assert_value("x<0 ? 1 : y<0 ? 2 : 3", 2);
  assert_value("x>0 ? y>0 ? 1 : 2 : 3", 2);
  assert_value("x>0 ? 1 : sqrt(y)", 1);
  assert_value("7.5%x", 1.5);
  assert_true(isinf(value_of("x/0")) && isnan(value_of("ln(y)")));
}

DEFINE_TEST(numbers_names_and_blanks_are_free_in_form) {
  assert_value(" \t2.*X\r\n+ .5 + 1E+1 + 25e-2 + 1.d1 + 007", 31.75);
  assert_value("SIN ( Pi / x )", 1);
  assert_exactly(value_of("0.1"), 0.1);
  assert_exactly(value_of("1.7976931348623157e308"), 1.7976931348623157e308);
  assert_exactly(value_of("1e-999"), 0);
}

DEFINE_TEST(trusts_spellings_work) {
  assert_value("(x[2) + 2*(y]0) + 4*(x$y)", 9);
  assert_value("(x_LT_y)+(x_GT_y)+(x_LE_2)+(x_GE_3)+(x_EQ_2)+(x_neq_2)", 3);
  assert_value("(x>0)_AND_(y>0)", 0);
  assert_value("x>0_OR_(y>0)", 1);
  assert_value("x_ADD_y_MUL_x_POW_3_DIV_4_SUB_1", -5);
  assert_value("1+x_MAX_y*2_MIN_10", 3);
  assert_value("7.5_MOD_x", 1);
  assert_value("x_MAX_abs(y)", 3);
  assert_value("ln(x)", log(2));
  assert_value("sgn(y) + 2*sgn(0) + 4*not(x-2) + int(y/2)", 2);
}

DEFINE_TEST(what_has_two_readings_is_refused) {
  const char *const texts[] = {"2^3^2",       "2^-3^2",       "1+7%4", "7%4+1", "7_MOD_4*2",
                               "x>0_AND_y>0", "x_OR_y_AND_0", "x<1$2", "0<x<1"};
  for (size_t k = 0; k < sizeof texts / sizeof *texts; k++)
    assert_refused(texts[k], "ambiguous", "parentheses");
  assert_value("1+(7%4)", 4);
  assert_value("2*7%4", 2);
}

DEFINE_TEST(variables_and_constants_have_any_names) {
  const teff_constant constants[] = {{"g", 9.5}, {"U_max_1", 100}, {"exp", 3}};
  teff_formula formula = teff_formula_new_with("G*u + u_MAX_1 + (u_max_MIN_y1) + exp*exp(0) + pi",
                                               " u ,u_max, y1,pi", constants, 3);
  assert_int_equal(formula.variables, 4);
  assert_exactly(teff_eval(formula, 2, 7, 5, 0.25), 127.25);
  teff_formula_free(&formula);
  formula = teff_formula_new("42", NULL);
  assert_exactly(teff_eval(formula), 42);
  teff_formula_free(&formula);
  assert_int_equal(teff_formula_free(&formula), TEFF_OK);

  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", "x,X"), "\"X\"", "twice");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", "x y"), "comma");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", "x,"), "letter");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", "2x"), "letter");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new_with("1", "g", constants, 1), "\"g\"", "twice");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new_with("1", "", &(teff_constant){"a b", 1}, 1), "name");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new_with("1", "", NULL, 1), "constants");
}

DEFINE_TEST(an_error_points_at_the_place) {
  assert_refused("2*x+", "character 5", "formula ends\n  2*x+\n      ^");
  assert_refused("1 +\tzz_AND_x", "character 5", "\"zz\"", "variables are x, y\n  1 + zz_AND_x\n      ^");
  assert_refused("", "character 1");
  assert_refused(NULL, "NULL");
  assert_refused("(x+1", "character 5", "')'");
  assert_refused("x+1)", "character 4", "no '('");
  assert_refused("2x", "character 2", "write *");
  assert_refused("x(y)", "character 2", "write *");
  assert_refused("1,5*x", "character 2", "point");
  assert_refused("1.2.3", "character 4");
  assert_refused("x=1", "==");
  assert_refused("x&y", "&&");
  assert_refused("[x+1]*2", "only ( and )");
  assert_refused("x?1", "':'");
  assert_refused("sin x", "sin", "parentheses");
  assert_refused("sine(x)", "\"sine\"", "not a function");
  assert_refused("sin(x,y)", "character 6", "1 argument");
  assert_refused("atan2(x)", "character 8", "2 arguments");
  assert_refused("1e999", "too large");
  assert_refused("x \xe2\x88\x92 1", "character 3", "ASCII");
  assert_refused("x+%s%n\x1b[2J", "x+%s%n?[2J");
}

static char text[TEFF_FORMULA_MAX_LENGTH + 8];

static const char *repeated(const char *before, int count, const char *middle, const char *after) {
  char *end = text;
  for (int k = 0; k < count; k++) end = stpcpy(end, before);
  end = stpcpy(end, middle);
  for (int k = 0; k < count; k++) end = stpcpy(end, after);
  return text;
}

DEFINE_TEST(input_works_up_to_each_limit_and_is_refused_past_it) {
  assert_value(repeated("x+", TEFF_FORMULA_MAX_LENGTH / 2 - 1, "10", ""), TEFF_FORMULA_MAX_LENGTH + 8);
  assert_refused(repeated("x+", TEFF_FORMULA_MAX_LENGTH / 2, "x", ""), "65536 characters", "...");
  assert_value(repeated("x*y-(", TEFF_FORMULA_MAX_NESTING, "1", ")"), 1);
  assert_refused(repeated("(", TEFF_FORMULA_MAX_NESTING + 1, "x", ")"), "200 levels");
  const char *const deep[] = {"-", "sin(", "x?", "x?1:", "x**"};
  for (int k = 0; k < 5; k++) assert_refused(repeated(deep[k], 10000, "x", ""), "200 levels");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", repeated("n", 64, "", "")), "63 characters");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new("1", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q"),
               "16 variables");
}

/* Turkish has a decimal comma, and its capital I is not that of i. */
DEFINE_TEST(the_locale_does_not_matter) {
  setenv("LOCPATH", LOCALES, 1);
  const bool found = setlocale(LC_ALL, "comma");
  unsetenv("LOCPATH");
  if (!found) skip();
  assert_string_equal(localeconv()->decimal_point, ",");
  const double value = value_of("MIN(1.5,2)*SIN(PI/2)_DIV_0.5");
  setlocale(LC_ALL, "C");
  assert_exactly(value, 3);
}

DEFINE_TEST(one_name_in_two_cases_is_refused) {
  assert_refused("exp(-x/X)", "character 8", "\"x\" and \"X\"");
  assert_refused("Y_ADD_x*y", "\"Y\" and \"y\"");
  assert_error(TEFF_ERROR_ARGUMENT, teff_formula_new_with("Re + RE", NULL, &(teff_constant){"re", 1}, 1),
               "\"Re\" and \"RE\"");
  assert_value("X*X + Sin(pi) - SIN(PI)", 4);
}

RUN_TESTS(TEST(precedence_is_the_usual), TEST(numbers_names_and_blanks_are_free_in_form),
          TEST(trusts_spellings_work), TEST(what_has_two_readings_is_refused),
          TEST(variables_and_constants_have_any_names), TEST(an_error_points_at_the_place),
          TEST(input_works_up_to_each_limit_and_is_refused_past_it), TEST(the_locale_does_not_matter),
          TEST(one_name_in_two_cases_is_refused))
