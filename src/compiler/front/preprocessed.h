/* Reading preprocessed C, as far as its tokens, its line markers and where its declarations end. */
#ifndef COMPILER_FRONT_PREPROCESSED_H
#define COMPILER_FRONT_PREPROCESSED_H

#include "compiler/common/support.h"

const char *line_end(const char *text);
const char *next_line(const char *text);
bool is_word_part(char c);

/* A whole directive counts as a token, and so does each blank. */
const char *skip_token(const char *text);

/* Skips blanks and directives. */
const char *skip_layout(const char *text);

/* Whether the token at `text` is among the blank-separated `patterns`. */
bool token_is(const char *text, const char *patterns);

/* A line such as `# 12 "file.h" 1 3`. The file is NULL if the line is something else. */
typedef struct {
  const char *file;
  unsigned line;
  bool enters;
} line_marker;
line_marker read_line_marker(const char *text);

/* A declaration at file scope. `body` is the brace that opens a function, or NULL. */
typedef struct {
  const char *begin, *body, *end;
} declaration;
declaration next_declaration(const char *text);
const char *statement_end(const char *text);

/* The second keeps only what later positions and layouts depend on. The third writes "{}" for the body. */
void write_text(FILE *file, const char *begin, const char *end);
void write_line_structure(FILE *file, const char *begin, const char *end);
void write_without_body(FILE *file, declaration function);

/* Rewrites a file with "{}" for the body of each function. */
void empty_functions(const char *path);

/* The name in the first #include of a source that has not been preprocessed, or NULL. */
const char *first_included_name(const char *source);

typedef struct {
  const char *text; /* a copy */
  const char *at, *file;
  unsigned line;
} token;

/* All but blanks and directives. An empty token with no file ends the array. */
const token *read_tokens(const char *text);

#endif
