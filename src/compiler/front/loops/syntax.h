/* The parts of a loop's directive and header, found among tokens. Nothing here knows any type. */
#ifndef COMPILER_FRONT_LOOPS_SYNTAX_H
#define COMPILER_FRONT_LOOPS_SYNTAX_H

#include "compiler/front/preprocessed.h"

enum { MOST_LEVELS = 6 };

/* Why a loop cannot be a kernel. The reason continues "this loop ...", and is NULL if there is none. */
typedef struct {
  const char *reason, *cure;
  const token *place; /* NULL for the directive */
} obstacle;

typedef struct {
  const token *first, *end;
} token_span;

/* tokens.c */
bool is_word(const token *one, const char *patterns);
bool is_name(const token *one);
/* Whether the tokens from here on spell the operator, with no blanks between them. */
bool is_operator(const token *one, const char *spelling);
bool is_member(const token *one);
/* The token after this one or, if it opens a bracket, after its partner. It stops at the end of the text. */
const token *after_group(const token *one);
/* The first such word outside brackets, or the span's end. */
const token *find_outside_brackets(token_span span, const char *patterns);
token_span without_brackets(token_span span);
bool mentions(token_span span, const char *name);
/* On one line. */
const char *text_of(token_span span);

typedef enum { PRIVATE = 1, FIRSTPRIVATE = 2, LASTPRIVATE = 4, REDUCED = 8, SHARED = 16 } sharing;

typedef struct {
  const char *name;
  unsigned sharing;
  const char *operation;      /* Teff's name for it, or "xor" */
  const char *start, *length; /* of an array section, and otherwise NULL. The length may be empty */
} listed_variable;

/* The texts are expressions, or NULL. */
typedef struct {
  listed_variable *variables;
  size_t variable_count;
  unsigned collapse; /* 0 if it is not given */
  const char *condition, *threads, *grain;
} loop_clauses;

/* clauses.c: adds the clauses up to the end of the line. */
obstacle read_clauses(const char *text, loop_clauses *all);

/* One `for` in the canonical form of OpenMP. */
typedef struct {
  const token *keyword, *variable;
  token_span start, limit, step, body;
  const char *relation; /* with the variable on its left */
  bool declares;
  int unit_step; /* 1 or -1, or 0 if only the run shows it */
} loop_header;

/* header.c */
obstacle read_header(const token *keyword, loop_header *found);

/* A directive and its loop. A region of several loops is one site for each. */
typedef struct {
  bool is_openmp;
  const char *begin, *end;
  const char *directive, *clauses;
  const char *region, *region_clauses, *region_end; /* of the `omp parallel` around an `omp for`, or NULL */
  const token *first;                               /* after the directive */
  const char *file;
  unsigned line;
  obstacle problem;
} loop_site;

typedef struct {
  const char *text;
  const token *tokens;
  size_t token_count;
  loop_site *sites;
  size_t site_count;
} loop_text;

/* sites.c */
loop_text find_sites(const char *text, bool takes_openmp);
const token *token_at(const loop_text *file, const char *position);

/* What follows "#pragma api" if the text starts with that, and otherwise NULL. */
const char *directive_words(const char *text, const char *api);

#endif
