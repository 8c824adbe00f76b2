/* The words of a formula. Nothing here depends on the locale. */
#ifndef FORMULA_TEXT_H
#define FORMULA_TEXT_H

#include "formula/program.h"

typedef struct {
  const char *start;
  int length;
} word;

/* The usual precedence, from loosest to tightest. */
typedef enum { CHOICE, EITHER, BOTH, EQUALITY, RELATION, EXTREME, SUM, PRODUCT, SIGN, POWER } level;

typedef struct {
  const char *spelling;
  int operation;
  level binds;
  bool in_trust; /* TRUST reads it too, perhaps with another precedence */
} infix;

typedef struct {
  const char *name;
  int operation, operands;
} function;

typedef struct {
  word variables[TEFF_FORMULA_MAX_VARIABLES];
  int variable_count;
  const teff_constant *constants;
  int constant_count;
} scope;

const char *skip_blanks(const char *text);
bool starts_name(char letter);

/* The name at `text`, though no more than one character past the limit. */
word word_at(const char *text);

/* These give NULL or false if there is none. */
const infix *find_infix(const char *text);
const function *find_function(word name);

/* Also gives the name's place among the declared ones, with the variables first, or -1 for one that is built
 * in. */
bool find_value(const scope *names, word name, term *value, int *place);

/* The end of the decimal number at `text`, which is `text` if there is none. */
const char *end_of_number(const char *text);
teff_status read_decimal(word digits, double *value);

/* Fills in the variables, and checks that every name is well formed and used once. */
teff_status declare_names(scope *names, const char *variables);

/* Stores a message that shows the text around `place`, with a mark under it. */
teff_status fail_at(const char *text, const char *place, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
