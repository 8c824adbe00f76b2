#include "compiler/front/mistakes.h"
#include <ctype.h>
#include <string.h>

enum { MOST_INDICES = 6, MOST_ROLES = 32 };

/* A macro, role or field, as the manual writes it. `kinds` has a letter for each argument:
 *   E an element type       e a new one     a a new alias     T any type        R a rank
 *   B a bundle              b a new one     K a new kernel    I its indices     N a name for the body
 *   O a reduction's op      o a new one     S a scatter's op  _ anything
 * and a last letter may stand for all the rest: r for roles, f for fields, and * for anything. */
typedef struct {
  const char *name, *kinds, *arguments;
} form;

static const form macros[] = {{"TEFF_KERNEL", "KIr", "name, (indices), roles..."},
                              {"TEFF_TEAM_KERNEL", "KIr", "name, (indices), roles..."},
                              {"TEFF_HOST_KERNEL", "KIr", "name, (indices), roles..."},
                              {"TEFF_BUNDLE", "bf", "Name, fields..."},
                              {"TEFF_LIST", "bE", "Name, T"},
                              {"TEFF_MAP", "bTT", "Name, Key, Value"},
                              {"TEFF_SET", "bT", "Name, Key"},
                              {"TEFF_REDUCER", "oT*", "op, T, (total, part), identity"},
                              {"TEFF_SORTER", "KE_", "name, T, (a, b)"},
                              {"TEFF_ELEMENT", "e", "T"},
                              {"TEFF_ALIAS", "aE", "name, T"},
                              {"teff_view", "ER", "T, rank"},
                              {"teff_span", "ER", "T, rank"},
                              {"teff_const_span", "ER", "T, rank"},
                              {"teff_target", "ER", "T, rank"},
                              {"teff_located", "E", "T"},
                              {"teff_compensated", "E", "T"},
                              {"teff_element_of", "E", "T"},
                              {"teff_spans", "B", "Bundle"},
                              {"teff_const_spans", "B", "Bundle"},
                              {"teff_new", "E*", "T, label, extents..."},
                              {"teff_new_with", "_E*", "flags, T, label, extents..."},
                              {"teff_wrap", "E*", "T, label, pointer, extents..."},
                              {"teff_wrap_device", "E*", "T, label, pointer, extents..."},
                              {"teff_wrap_strided", "E*", "T, label, side, strides, pointer, extents..."},
                              {0}};

static const form roles[] = {{"value", "TN", "T, name"},
                             {"in", "ERN", "T, rank, name"},
                             {"inout", "ERN", "T, rank, name"},
                             {"in_array", "EN", "T, name"},
                             {"inout_array", "EN", "T, name"},
                             {"each_in", "EN", "T, name"},
                             {"each_out", "EN", "T, name"},
                             {"each_inout", "EN", "T, name"},
                             {"reduce", "OTN", "op, T, name"},
                             {"reduce_into", "OEN", "op, T, name"},
                             {"reduce_array", "OEN", "op, T, name"},
                             {"scan", "OTN", "op, T, name"},
                             {"scatter", "SERN", "op, T, rank, name"},
                             {"scratch", "ERN", "T, rank, name"},
                             {"in_bundle", "BN", "Bundle, name"},
                             {"inout_bundle", "BN", "Bundle, name"},
                             {0}};

static const form fields[] = {{"view", "ERN", "T, rank, name"},
                              {"views", "ERN_", "T, rank, name, count"},
                              {"value", "TN", "T, name"},
                              {"bundle", "BN", "Bundle, name"},
                              {0}};

#define SCATTER_OPS "sum prod min max fmin fmax"
#define PAIR_OPS "minloc maxloc fminloc fmaxloc compensated"
#define TYPE_KEYWORDS "char short int long signed unsigned float double _Bool _Float* __int128* __uint128_t"

typedef struct {
  const token *begin, *end;
} phrase;

typedef struct {
  phrase *item;
  size_t count;
  const token *closing; /* NULL if the parentheses do not match */
} phrase_list;

typedef struct {
  const token *tokens;
  word_list elements, bundles, operations, kernels;
  word_list names; /* of the indices and roles of the macro that is being read */
  findings found;
} reader;

static bool is(const token *given, const char *text) { return equal(given->text, text); }

static bool is_name(phrase given) {
  const char first = *given.begin->text;
  return given.end == given.begin + 1 && is_word_part(first) && !isdigit((unsigned char)first);
}

static const char *text_of(phrase given) {
  const char *text = "";
  for (const token *next = given.begin; next < given.end; next++) {
    const bool apart = next > given.begin && next->at != next[-1].at + strlen(next[-1].text);
    text = format("%s%s%s", text, apart ? " " : "", next->text);
  }
  return text;
}

/* Splits what the parenthesis `opening` holds at its commas, as the preprocessor does. */
static phrase_list arguments_in(const token *opening) {
  phrase_list list = {0};
  int depth = 0;
  for (const token *next = opening, *begin = opening + 1; is(opening, "(") && next->file; next++) {
    depth += is(next, "(") - is(next, ")");
    if (depth > 1 || (depth == 1 && !is(next, ","))) continue;
    *APPEND(list.item, list.count) = (phrase){begin, next};
    begin = next + 1;
    if (depth) continue;
    list.closing = next;
    break;
  }
  return list;
}

static void complain(reader *in, const token *place, const char *what, const char *cure) {
  findings *found = &in->found;
  found->uses[found->use_count - 1].is_wrong = true;
  found->is_certain |= found->uses[found->use_count - 1].is_in_function;
  for (size_t i = 0; i < found->mistake_count; i++)
    if (equal(found->mistakes[i].what, what)) return;
  *APPEND(found->mistakes, found->mistake_count) = (mistake){place, what, cure};
}

/* Teff's headers declare theirs before the macros are taken away, so its names are trusted. */
static bool is_declared(word_list known, const char *name) {
  return has_word(known, name) || starts_with(name, "teff_");
}

static const token *first_mention(const reader *in, const char *name) {
  const token *next = in->tokens;
  while (next->file && !is(next, name)) next++;
  return next;
}

/* The element type that `typedef words name;` makes `name` the same as, or NULL. */
static const char *element_behind(const reader *in, const char *name) {
  static const char *const spellings[][2] = {{"unsigned int", "unsigned"},
                                             {"unsigned long", "uint64_t"},
                                             {"long int", "long"},
                                             {"unsigned short", "uint16_t"},
                                             {"unsigned char", "uint8_t"},
                                             {"signed char", "int8_t"},
                                             {"double _Complex", "teff_complex"},
                                             {"_Complex double", "teff_complex"},
                                             {"float _Complex", "teff_complexf"},
                                             {"_Complex float", "teff_complexf"}};
  if (has_word(in->elements, name)) return name;
  for (size_t i = 0; i < COUNT_OF(spellings); i++)
    if (equal(name, spellings[i][0])) return spellings[i][1];
  for (const token *end = first_mention(in, name); end->file; end++) {
    if (!is(end, name) || !is(end + 1, ";")) continue;
    const token *begin = end;
    while (begin > in->tokens && is_word_part(*begin[-1].text) && !is(begin - 1, "typedef")) begin--;
    if (begin > in->tokens && begin < end && is(begin - 1, "typedef"))
      return element_behind(in, text_of((phrase){begin, end}));
  }
  return NULL;
}

/* Gives whether it is one as far as can be seen. */
static bool check_type(reader *in, phrase type) {
  const char *name = text_of(type);
  if (is_name(type) && !matches(name, TYPE_KEYWORDS) && !has_word(in->elements, name) &&
      first_mention(in, name) == type.begin) {
    complain(in, type.begin, format("'%s' is not a type here", name),
             equal(name, "bool") ? "add #include <stdbool.h>"
                                 : "check its spelling, or move its typedef above this line");
    return false;
  }
  if (type.begin < type.end && !is(type.end - 1, "]")) return true;
  complain(in, type.begin, format("'%s' cannot stand for a type here", name),
           "write a type's name, such as a typedef's");
  return false;
}

static bool check_one_word(reader *in, phrase type) {
  if (!check_type(in, type)) return false;
  if (is_name(type)) return true;
  const char *name = text_of(type), *same = element_behind(in, name);
  complain(
      in, type.begin, format("an element type must be one word, and '%s' is not", name),
      same ? format("write %s", same)
      : is(type.begin, "const")
          ? "leave out const: a role or a const span says what is only read"
          : format("add \"typedef %s item; TEFF_ELEMENT(item);\" above this line, and write item", name));
  return false;
}

static void check_element(reader *in, phrase type) {
  const char *name = text_of(type);
  if (has_word(in->elements, name) || matches(name, "teff_located* teff_compensated* teff_slot_of_*") ||
      !check_one_word(in, type))
    return;
  const char *same = element_behind(in, name);
  complain(in, type.begin, format("'%s' is not an element type", name),
           format("add %s; at file scope, after its typedef and above this line",
                  same ? format("TEFF_ALIAS(%s, %s)", name, same) : format("TEFF_ELEMENT(%s)", name)));
}

static void declare(reader *in, word_list *known, phrase name, const char *what) {
  const char *text = text_of(name);
  if (!is_name(name))
    complain(in, name.begin, format("'%s' cannot be the name of %s", text, what),
             "write one identifier there, with no type, star or brackets");
  else if (has_word(*known, text))
    complain(in, name.begin, format("'%s' is already the name of %s", text, what),
             "rename or remove one of the two");
  ADD(known, text);
}

static void check_indices(reader *in, phrase given) {
  const phrase_list indices = arguments_in(given.begin);
  if (indices.closing != given.end - 1 || given.end - given.begin < 3 || indices.count > MOST_INDICES) {
    complain(in, given.begin, format("'%s' is not a list of 1 to 6 indices", text_of(given)),
             "put the indices in parentheses after the kernel's name, as in (i) or (i, j)");
    return;
  }
  for (size_t i = 0; i < indices.count; i++) declare(in, &in->names, indices.item[i], "an index or role");
}

static void check_operation(reader *in, phrase given, bool scatters) {
  const char *name = text_of(given);
  if (matches(name, SCATTER_OPS) ||
      (!scatters && (matches(name, "land lor band bor " PAIR_OPS) || is_declared(in->operations, name))))
    return;
  complain(in, given.begin, format("'%s' is not an operation%s", name, scatters ? " of scatter" : ""),
           scatters
               ? "use sum, prod, min or max"
               : "use sum, prod, min, max, land, lor, band, bor, minloc, maxloc or compensated, or define "
                 "it with TEFF_REDUCER above this line");
}

static void check_argument(reader *in, char kind, phrase given) {
  const char *text = text_of(given);
  switch (kind) {
  case 'E': check_element(in, given); break;
  case 'T': check_type(in, given); break;
  case 'I': check_indices(in, given); break;
  case 'O':
  case 'S': check_operation(in, given, kind == 'S'); break;
  case 'N': declare(in, &in->names, given, "an index or role"); break;
  case 'K': declare(in, &in->kernels, given, "a kernel"); break;
  case 'b': declare(in, &in->bundles, given, "a bundle"); break;
  case 'o': declare(in, &in->operations, given, "an operation"); break;
  case 'e':
    if (!check_one_word(in, given)) break;
    /* Each function may have a type of that name. */
    if (!in->found.uses[in->found.use_count - 1].is_in_function)
      declare(in, &in->elements, given, "an element type");
    ADD(&in->elements, text);
    break;
  case 'a': ADD(&in->elements, text); break;
  case 'R':
    if (!matches(text, "0 1 2 3 4 5 6 7 8"))
      complain(
          in, given.begin, format("'%s' is not a rank", text),
          "write a number from 0 to 8, or a macro for one; an enum constant or an expression cannot serve");
    break;
  case 'B':
    if (!is_declared(in->bundles, text))
      complain(
          in, given.begin, format("'%s' is not a bundle", text),
          format("declare it above this line with TEFF_BUNDLE(%s, view(T, rank, name), value(T, name), ...), "
                 "in place of a struct",
                 text));
    break;
  default: break;
  }
}

static const form *find_form(const form *forms, const token *name) {
  while (forms->name && !is(name, forms->name)) forms++;
  return forms->name ? forms : NULL;
}

static void check_form(reader *in, const form *expected, const token *name, phrase_list arguments);

static void check_part(reader *in, phrase given, const form *forms, const char *what) {
  const form *expected = find_form(forms, given.begin);
  const phrase_list arguments = expected ? arguments_in(given.begin + 1) : (phrase_list){0};
  if (expected && arguments.closing == given.end - 1) {
    check_form(in, expected, given.begin, arguments);
    return;
  }
  const char *known = forms->name;
  while ((++forms)->name) known = format("%s, %s", known, forms->name);
  complain(in, given.begin, format("'%s' is not a %s", text_of(given), what),
           given.begin == given.end ? "remove the spare comma"
           : arguments.closing      ? format("put a comma after each %s but the last", what)
                                    : format("use one of %s, with its arguments in parentheses", known));
}

static void check_form(reader *in, const form *expected, const token *name, phrase_list arguments) {
  const size_t fixed = strcspn(expected->kinds, "rf*");
  const char rest = expected->kinds[fixed];
  if (arguments.count < fixed || (!rest && arguments.count > fixed)) {
    complain(in, name,
             format("'%s' has the wrong number of arguments", text_of((phrase){name, arguments.closing + 1})),
             format("write %s(%s)", expected->name, expected->arguments));
    return;
  }
  if (rest != '*' && arguments.count > fixed + MOST_ROLES) {
    complain(in, name, format("'%s' has over 32 roles or fields", text_of(arguments.item[0])),
             "put some of them into a TEFF_BUNDLE");
    in->found.is_certain = true;
  }
  for (size_t i = 0; i < arguments.count; i++) {
    const phrase next = arguments.item[i];
    const bool makes_pair =
        i == 1 && *expected->kinds == 'O' && matches(text_of(arguments.item[0]), PAIR_OPS);
    if (i < fixed)
      check_argument(in, makes_pair ? 'E' : expected->kinds[i], next);
    else if (rest != '*')
      check_part(in, next, rest == 'r' ? roles : fields, rest == 'r' ? "role" : "field");
  }
}

word_list checked_macros(void) {
  word_list names = {0};
  for (const form *next = macros; next->name; next++) ADD(&names, next->name);
  return names;
}

findings find_mistakes(const token *tokens) {
  static const char family[] = "teff_family_";
  reader in = {.tokens = tokens};
  int depth = 0;
  for (const token *next = tokens; next->file; next++) {
    depth += is(next, "{") - is(next, "}");
    /* Teff's headers have declared their own element types before the macros were taken away. */
    if (starts_with(next->text, family) && is(next + 1, ";")) ADD(&in.elements, next->text + strlen(family));
    const form *macro = find_form(macros, next);
    const phrase_list arguments = macro ? arguments_in(next + 1) : (phrase_list){0};
    if (!arguments.closing) continue;
    *APPEND(in.found.uses, in.found.use_count) =
        (macro_use){next, arguments.closing, starts_with(macro->name, "TEFF_"), depth > 0, false};
    if (depth > 0 && strchr("Kbo", *macro->kinds))
      complain(&in, next, format("%s(%s, ...) is inside a function", macro->name, text_of(arguments.item[0])),
               "move it to file scope, above that function, and pass a kernel the variables that it needs in "
               "roles; if it seems to be at file scope, a brace above is not closed");
    in.names = (word_list){0};
    check_form(&in, macro, next, arguments);
  }
  return in.found;
}
