/* The grammar, by precedence climbing. */
#include "formula/parse.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *text, *at;
  const scope *names;
  program *code;
  int nesting;
  const char *first_use[TEFF_FORMULA_MAX_VARIABLES + TEFF_FORMULA_MAX_CONSTANTS]; /* of each declared name */
} parser;

typedef struct {
  term value;
  const infix *outermost; /* NULL if it has no infix operator outside parentheses */
} phrase;

#define refuse(reader, ...) fail_at((reader)->text, (reader)->at, __VA_ARGS__)

static teff_status parse_from(parser *reader, level loosest, phrase *result);

static void advance(parser *reader, size_t count) { reader->at = skip_blanks(reader->at + count); }

static bool take(parser *reader, char letter) {
  const bool there = *reader->at == letter;
  if (there) advance(reader, 1);
  return there;
}

static teff_status parse_nested(parser *reader, level loosest, phrase *result) {
  if (++reader->nesting > TEFF_FORMULA_MAX_NESTING)
    return refuse(reader, "the nesting is past the limit of %d levels", TEFF_FORMULA_MAX_NESTING);
  TRY(parse_from(reader, loosest, result));
  reader->nesting--;
  return TEFF_OK;
}

/* Explains why the text does not go on with `wanted`. */
static teff_status refuse_unexpected(const parser *reader, const char *wanted) {
  const char letter = *reader->at;
  const char *hint = !letter                                ? ", but the formula ends"
                     : letter == '='                        ? "; write == to compare"
                     : letter == '&' || letter == '|'       ? "; write && or || for logic"
                     : strchr("[]{}", letter)               ? "; only ( and ) group"
                     : letter == ','                        ? "; decimals take a point"
                     : letter & 0x80                        ? "; only ASCII characters are allowed"
                     : letter == '(' || starts_name(letter) ? "; write * to multiply"
                                                            : "";
  return refuse(reader, "%s is needed%s", wanted, hint);
}

static teff_status parse_number(parser *reader, const char *end, term *result) {
  double value;
  TRY(read_decimal((word){reader->at, (int)(end - reader->at)}, &value));
  if (isinf(value)) return refuse(reader, "the number is too large for a double");
  *result = constant_term(value);
  advance(reader, (size_t)(end - reader->at));
  return TEFF_OK;
}

static teff_status parse_call(parser *reader, const function *called, term *result) {
  term operands[3] = {0};
  for (int k = 0; k < called->operands; k++) {
    phrase argument;
    TRY(parse_nested(reader, CHOICE, &argument));
    operands[k] = argument.value;
    const bool last = k == called->operands - 1;
    if (*reader->at == (last ? ',' : ')'))
      return refuse(reader, "%s takes %d argument%s", called->name, called->operands,
                    called->operands > 1 ? "s" : "");
    if (!take(reader, last ? ')' : ','))
      return refuse_unexpected(reader, last ? "an operator or ')'" : "an operator or ','");
  }
  TRY(combine(reader->code, called->operation, operands, called->operands));
  *result = operands[0];
  return TEFF_OK;
}

static __attribute__((noinline)) teff_status refuse_name(const parser *reader, word name) {
  char known[200] = "";
  for (int k = 0; k < reader->names->variable_count; k++)
    snprintf(known + strlen(known), sizeof known - strlen(known), "%s%.*s", k ? ", " : "",
             reader->names->variables[k].length, reader->names->variables[k].start);
  if (find_function(name))
    return refuse(reader, "the function %.*s needs its argument in parentheses", name.length, name.start);
  if (*skip_blanks(name.start + name.length) == '(')
    return refuse(reader, "\"%.*s\" is not a function", name.length, name.start);
  return refuse(reader, "\"%.*s\" is not a variable or a constant; %s%s", name.length, name.start,
                known[0] ? "the variables are " : "no variables were declared", known);
}

/* Whoever writes both t and T means two things, and has forgotten to declare one. */
static teff_status check_spelling(parser *reader, word name, int place) {
  if (!reader->first_use[place]) reader->first_use[place] = name.start;
  if (memcmp(reader->first_use[place], name.start, (size_t)name.length) == 0) return TEFF_OK;
  return refuse(reader,
                "\"%.*s\" and \"%.*s\" are one name, as names ignore case; spell it one way, or declare the "
                "other under a new name",
                name.length, reader->first_use[place], name.length, name.start);
}

/* A name may run on into an infix word, as in x_AND_y. The longest known name wins. */
static teff_status parse_name(parser *reader, term *result) {
  const word all = word_at(reader->at);
  const function *called = *skip_blanks(all.start + all.length) == '(' ? find_function(all) : NULL;
  if (called) {
    advance(reader, (size_t)all.length);
    advance(reader, 1);
    return parse_call(reader, called, result);
  }
  word shortest = all;
  for (word name = all; name.length > 0; name.length--) {
    if (name.length < all.length && (name.start[name.length] != '_' || !find_infix(name.start + name.length)))
      continue;
    shortest = name;
    int place;
    if (!find_value(reader->names, name, result, &place)) continue;
    if (place >= 0) TRY(check_spelling(reader, name, place));
    advance(reader, (size_t)name.length);
    return TEFF_OK;
  }
  return refuse_name(reader, shortest);
}

static teff_status parse_operand(parser *reader, phrase *result) {
  const char letter = *reader->at, *number_end = end_of_number(reader->at);
  *result = (phrase){0};
  if (number_end > reader->at) return parse_number(reader, number_end, &result->value);
  if (starts_name(letter)) return parse_name(reader, &result->value);
  if (take(reader, '-') || take(reader, '+') || take(reader, '!')) {
    TRY(parse_nested(reader, SIGN, result));
    return letter == '+'
               ? TEFF_OK
               : combine(reader->code, letter == '-' ? teff_do_negate_ : teff_do_not_, &result->value, 1);
  }
  if (!take(reader, '(')) return refuse_unexpected(reader, "a number, a name or '('");
  TRY(parse_nested(reader, CHOICE, result));
  result->outermost = NULL;
  return take(reader, ')') ? TEFF_OK : refuse_unexpected(reader, "an operator or ')'");
}

/* TRUST has comparisons, logic, remainder, min and max on one level below sums, and groups from the left. */
static level trust_level(const infix *one) {
  return one->binds < SUM || one->operation == teff_do_fmod_ ? EXTREME : one->binds;
}

static teff_status check_grouping(const parser *reader, const char *place, const infix *outer,
                                  const infix *inner, bool on_left) {
  if (!inner) return TEFF_OK;
  if (outer->binds == RELATION && inner->binds == RELATION)
    return fail_at(reader->text, place,
                   "comparisons in a row are ambiguous; join them with &&, or add parentheses");
  if (!outer->in_trust || !inner->in_trust || trust_level(inner) + on_left > trust_level(outer))
    return TEFF_OK;
  return fail_at(reader->text, place,
                 "%s with %s is ambiguous, as TRUST groups them otherwise than usual; add parentheses",
                 (on_left ? inner : outer)->spelling, (on_left ? outer : inner)->spelling);
}

static teff_status parse_infix(parser *reader, const infix *found, phrase *left) {
  const char *place = reader->at;
  const bool chooses = found->binds == CHOICE, from_right = chooses || found->binds == POWER;
  term operands[3] = {left->value};
  phrase right = {0};
  TRY(check_grouping(reader, place, found, left->outermost, true));
  advance(reader, strlen(found->spelling));
  const term guard = reader->code->guard;
  if (chooses || found->binds == BOTH || found->binds == EITHER)
    TRY(set_guard(reader->code, guard, left->value, found->binds != EITHER));
  TRY(from_right ? parse_nested(reader, found->binds, &right) : parse_from(reader, found->binds + 1, &right));
  TRY(check_grouping(reader, place, found, right.outermost, false));
  operands[1] = right.value;
  if (chooses) {
    if (!take(reader, ':')) return refuse_unexpected(reader, "an operator or ':'");
    TRY(set_guard(reader->code, guard, left->value, false));
    TRY(parse_nested(reader, CHOICE, &right));
    operands[2] = right.value;
  }
  reader->code->guard = guard;
  /* TRUST's remainder is one of whole numbers. */
  for (int k = 0; k < 2 && strcmp(found->spelling, "_MOD_") == 0; k++)
    TRY(combine(reader->code, teff_do_trunc_, &operands[k], 1));
  TRY(combine(reader->code, found->operation, operands, 2 + chooses));
  *left = (phrase){operands[0], found};
  return TEFF_OK;
}

static teff_status parse_from(parser *reader, level loosest, phrase *result) {
  TRY(parse_operand(reader, result));
  for (const infix *found; (found = find_infix(reader->at)) && found->binds >= loosest;)
    TRY(parse_infix(reader, found, result));
  return TEFF_OK;
}

teff_status parse_formula(const char *text, const scope *names, program *code, term *whole) {
  if (!text) return fail(TEFF_ERROR_ARGUMENT, "teff_formula_new: the text is NULL");
  if (strnlen(text, TEFF_FORMULA_MAX_LENGTH + 1) > TEFF_FORMULA_MAX_LENGTH)
    return fail_at(text, text + TEFF_FORMULA_MAX_LENGTH, "the formula is past the limit of %d characters",
                   TEFF_FORMULA_MAX_LENGTH);
  parser reader = {text, skip_blanks(text), names, code, 0, {NULL}};
  phrase all;
  TRY(parse_from(&reader, CHOICE, &all));
  *whole = all.value;
  if (*reader.at == ')') return refuse(&reader, "this ')' has no '('");
  return *reader.at ? refuse_unexpected(&reader, "an operator") : TEFF_OK;
}
