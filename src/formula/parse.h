#ifndef FORMULA_PARSE_H
#define FORMULA_PARSE_H

#include "formula/text.h"

/* Adds the formula's nodes to `code`, which the caller frees even after a failure. */
teff_status parse_formula(const char *text, const scope *names, program *code, term *whole);

#endif
