#include "formula/text.h"

#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <teff/span.h>

enum { SHOWN_CHARACTERS = 40 };

/* A spelling comes before any that it starts with. */
static const infix infixes[] = {{"**", teff_do_pow_, POWER, false},
                                {"<=", teff_do_at_most_, RELATION, false},
                                {">=", teff_do_at_least_, RELATION, false},
                                {"==", teff_do_equal_, EQUALITY, false},
                                {"!=", teff_do_unequal_, EQUALITY, false},
                                {"&&", teff_do_both_, BOTH, false},
                                {"||", teff_do_either_, EITHER, false},
                                {"?", teff_do_choose_, CHOICE, false},
                                {"+", teff_do_add_, SUM, true},
                                {"_ADD_", teff_do_add_, SUM, true},
                                {"-", teff_do_subtract_, SUM, true},
                                {"_SUB_", teff_do_subtract_, SUM, true},
                                {"*", teff_do_multiply_, PRODUCT, true},
                                {"_MUL_", teff_do_multiply_, PRODUCT, true},
                                {"/", teff_do_divide_, PRODUCT, true},
                                {"_DIV_", teff_do_divide_, PRODUCT, true},
                                {"%", teff_do_fmod_, PRODUCT, true},
                                {"_MOD_", teff_do_fmod_, PRODUCT, true},
                                {"^", teff_do_pow_, POWER, true},
                                {"_POW_", teff_do_pow_, POWER, true},
                                {"<", teff_do_less_, RELATION, true},
                                {"_LT_", teff_do_less_, RELATION, true},
                                {">", teff_do_greater_, RELATION, true},
                                {"_GT_", teff_do_greater_, RELATION, true},
                                {"[", teff_do_at_most_, RELATION, true},
                                {"_LE_", teff_do_at_most_, RELATION, true},
                                {"]", teff_do_at_least_, RELATION, true},
                                {"_GE_", teff_do_at_least_, RELATION, true},
                                {"_EQ_", teff_do_equal_, EQUALITY, true},
                                {"_NEQ_", teff_do_unequal_, EQUALITY, true},
                                {"_AND_", teff_do_both_, BOTH, true},
                                {"_OR_", teff_do_either_, EITHER, true},
                                {"$", teff_do_max_, EXTREME, true},
                                {"_MAX_", teff_do_max_, EXTREME, true},
                                {"_MIN_", teff_do_min_, EXTREME, true}};

#define FUNCTION(name, operands, value) {#name, teff_do_##name##_, operands},
static const function functions[] = {{"ln", teff_do_log_, 1},
                                     {"abs", teff_do_fabs_, 1},
                                     {"int", teff_do_trunc_, 1},
                                     {"nearbyint", teff_do_rint_, 1},
                                     TEFF_SIMPLE_FUNCTIONS_(FUNCTION, TEFF_IF_, fabs)
                                         TEFF_COMMON_FUNCTIONS_(FUNCTION) TEFF_OTHER_FUNCTIONS_(FUNCTION)};

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
static int lower(char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; }
bool starts_name(char letter) { return (lower(letter) >= 'a' && lower(letter) <= 'z') || letter == '_'; }
const char *skip_blanks(const char *text) { return text + strspn(text, " \t\n\r\f\v"); }

word word_at(const char *text) {
  int length = 0;
  while (length <= TEFF_FORMULA_MAX_NAME && (starts_name(text[length]) || is_digit(text[length]))) length++;
  return (word){text, length};
}

static word whole(const char *text) {
  return (word){text, (int)teff_min(strlen(text), (size_t)TEFF_FORMULA_MAX_NAME + 1)};
}

static bool starts_with(const char *text, word start) {
  for (int k = 0; k < start.length; k++)
    if (lower(text[k]) != lower(start.start[k])) return false;
  return true;
}

static bool same_word(word a, word b) { return a.length == b.length && starts_with(a.start, b); }

const infix *find_infix(const char *text) {
  for (const infix *one = infixes; one < infixes + sizeof infixes / sizeof *infixes; one++)
    if (starts_with(text, whole(one->spelling))) return one;
  return NULL;
}

const function *find_function(word name) {
  for (const function *one = functions; one < functions + sizeof functions / sizeof *functions; one++)
    if (same_word(name, whole(one->name))) return one;
  return NULL;
}

static int find_declared(const scope *names, word name) {
  for (int k = 0; k < names->variable_count; k++)
    if (same_word(name, names->variables[k])) return k;
  for (int k = 0; k < names->constant_count; k++)
    if (starts_with(names->constants[k].name, name) && !names->constants[k].name[name.length])
      return names->variable_count + k;
  return -1;
}

bool find_value(const scope *names, word name, term *value, int *place) {
  *place = find_declared(names, name);
  *value = *place < 0 ? constant_term(M_PI)
           : *place < names->variable_count
               ? variable_term(*place)
               : constant_term(names->constants[*place - names->variable_count].value);
  return *place >= 0 || same_word(name, whole("pi"));
}

static const char *skip_digits(const char *text) { return text + strspn(text, "0123456789"); }

const char *end_of_number(const char *text) {
  if (!is_digit(text[*text == '.'])) return text;
  const char *end = skip_digits(text);
  if (*end == '.') end = skip_digits(end + 1);
  if (lower(*end) != 'e' && lower(*end) != 'd') return end;
  const char *exponent = end + 1 + (end[1] == '+' || end[1] == '-');
  return is_digit(*exponent) ? skip_digits(exponent) : end;
}

teff_status read_decimal(word digits, double *value) {
  char *copy = strndup(digits.start, (size_t)digits.length);
  const locale_t plain = copy ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
  if (plain) {
    char *fortran_exponent = strpbrk(copy, "dD");
    if (fortran_exponent) *fortran_exponent = 'e';
    *value = strtod_l(copy, NULL, plain);
    freelocale(plain);
  }
  free(copy);
  return plain ? TEFF_OK : out_of_memory();
}

static teff_status check_name(const scope *earlier, const char *text, word name) {

  if (!starts_name(*name.start)) return fail_at(text, name.start, "a name must start with a letter or '_'");
  if (name.length > TEFF_FORMULA_MAX_NAME)
    return fail_at(text, name.start, "a name is past the limit of %d characters", TEFF_FORMULA_MAX_NAME);
  if (find_declared(earlier, name) < 0) return TEFF_OK;
  return fail_at(text, name.start, "\"%.*s\" is declared twice, as names ignore case; rename one",
                 name.length, name.start);
}

static teff_status declare_variables(scope *names, const char *list) {
  for (const char *at = skip_blanks(list); *at || names->variable_count; at = skip_blanks(at + 1)) {
    const word name = word_at(at);
    TRY(check_name(names, list, name));
    if (names->variable_count == TEFF_FORMULA_MAX_VARIABLES)
      return fail_at(list, at, "there are more than %d variables; pass those that never change as constants",
                     TEFF_FORMULA_MAX_VARIABLES);
    names->variables[names->variable_count++] = name;
    at = skip_blanks(at + name.length);
    if (!*at) break;
    if (*at != ',') return fail_at(list, at, "a comma must come between two variables");
  }
  return TEFF_OK;
}

teff_status declare_names(scope *names, const char *variables) {
  const int count = names->constant_count;
  if (count < 0 || count > TEFF_FORMULA_MAX_CONSTANTS || (count && !names->constants))
    return fail(TEFF_ERROR_ARGUMENT, "teff_formula_new: the constants must be an array of 0 to %d",
                TEFF_FORMULA_MAX_CONSTANTS);
  names->constant_count = 0;
  TRY(declare_variables(names, variables ? variables : ""));
  for (; names->constant_count < count; names->constant_count++) {
    const char *name = names->constants[names->constant_count].name;
    if (!name)
      return fail(TEFF_ERROR_ARGUMENT, "teff_formula_new: the name of constant %d is NULL",
                  names->constant_count);
    const word used = word_at(name);
    TRY(check_name(names, name, used));
    if (name[used.length])
      return fail_at(name, name + used.length, "a constant's name has only letters, digits and '_'");
  }
  return TEFF_OK;
}

teff_status fail_at(const char *text, const char *place, const char *format, ...) {
  char reason[512], shown[2 * SHOWN_CHARACTERS + 1];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  const int before = (int)teff_min(place - text, SHOWN_CHARACTERS),
            length = before + (int)strnlen(place, SHOWN_CHARACTERS);
  const char *first = place - before, *cut = first > text ? "..." : "";
  /* Each byte takes one column, and none can steer a terminal. */
  for (int k = 0; k < length; k++)
    shown[k] = (char)(first[k] >= ' ' && first[k] <= '~'   ? first[k]
                      : skip_blanks(first + k) > first + k ? ' '
                                                           : '?');
  return fail(TEFF_ERROR_ARGUMENT, "teff_formula_new: at character %td, %s\n  %s%.*s%s\n  %*s^",
              place - text + 1, reason, cut, length, shown, first[length] ? "..." : "",
              before + (int)strlen(cut), "");
}
