/* Cuts what clang rejects out of a preprocessed file. A function keeps its head, and its body becomes a
 * marker, so that a kernel that does reach it is refused with clang's reason. Line breaks and line markers
 * stay, so that source positions do. */
#include "common/sections.h"
#include "steps.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *place, *message;
} error;

/* A declaration at file scope. `body` is the brace that opens a function, or NULL. */
typedef struct {
  const char *begin, *body, *end;
} declaration;

static const char *line_end(const char *text) { return text + strcspn(text, "\n"); }
static const char *next_line(const char *text) { return line_end(text) + (*line_end(text) == '\n'); }
static bool is_word_part(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Preprocessed text has no comments, and '#' occurs only in literals and at the start of directives. */
static const char *skip_token(const char *text) {
  if (*text == '#') return line_end(text);
  const char *end = text + 1;
  if (*text == '"' || *text == '\'') {
    while (*end && *end != *text) end += *end == '\\' && end[1] ? 2 : 1;
    return *end ? end + 1 : end;
  }
  while (is_word_part(*text) && is_word_part(*end)) end++;
  return end;
}

static declaration next_declaration(const char *text) {
  declaration found = {.begin = text};
  /* A function's brace follows a parameter list, or in the old style a semicolon. */
  bool brace_opens_body = true, after_attribute = false, in_initializer = false;
  for (int depth = 0; *text;) {
    const char *token = text;
    text = skip_token(text);
    if (*token == '#' || isspace((unsigned char)*token)) continue;
    if (strchr(")]}", *token)) {
      if (--depth == 0 && found.body) break;
      continue;
    }
    if (depth == 0) {
      if (*token == ';') break;
      if (*token == '{' && brace_opens_body && !in_initializer) found.body = token;
      in_initializer |= *token == '=';
      brace_opens_body = *token == '(' && !after_attribute;
      after_attribute = starts_with(token, "__attribute");
    }
    depth += strchr("([{", *token) != NULL;
  }
  found.end = text;
  return found;
}

/* Reads the lines "PATH:LINE:COLUMN: error: MESSAGE". The list ends with a NULL place. */
static error *read_errors(const char *log, const char *path, const char *text) {
  word_list lines = {0};
  for (const char *line = text; *line; line = next_line(line)) ADD(&lines, line);
  size_t count = 0;
  error *errors = grow(NULL, 0, sizeof *errors);
  for (; *log; log = next_line(log)) {
    if (!starts_with(log, format("%s:", path))) continue;
    char *rest;
    size_t line = strtoul(log + strlen(path) + 1, &rest, 10), column = strtoul(rest + 1, &rest, 10);
    if (!starts_with(rest, ": error: ") || line == 0 || line > lines.count) continue;
    rest += strlen(": error: ");
    *APPEND(errors, count) =
        (error){lines.item[line - 1] + column - 1, format("%.*s", (int)(line_end(rest) - rest), rest)};
  }
  return errors;
}

static const error *first_error(const error *errors, const char *begin, const char *end) {
  for (; errors->place; errors++)
    if (errors->place >= begin && errors->place < end) return errors;
  return NULL;
}

static void write_line_structure(FILE *file, const char *begin, const char *end) {
  for (const char *next; begin < end; begin = next) {
    next = skip_token(begin);
    /* Other pragmas belong to the code that is cut. */
    if (*begin == '\n' || starts_with(begin, "# ") || starts_with(begin, "#pragma pack"))
      fwrite(begin, 1, (size_t)(next - begin), file);
  }
}

static void write_declaration(FILE *file, declaration next, const error *errors) {
  const error *fault = first_error(errors, next.begin, next.end);
  if (!fault) {
    fwrite(next.begin, 1, (size_t)(next.end - next.begin), file);
    return;
  }
  static const char stand_in[] = "{ void " UNCOMPILED_MARKER "(const char *); ";
  if (!next.body || fault->place <= next.body || starts_with(next.body, stand_in)) {
    write_line_structure(file, next.begin, next.end);
    return;
  }
  fwrite(next.begin, 1, (size_t)(next.body - next.begin), file);
  fputs(stand_in, file);
  write_line_structure(file, next.body, fault->place);
  fprintf(file, UNCOMPILED_MARKER "(%s); __builtin_trap();", quoted(bytes_of(fault->message)));
  write_line_structure(file, fault->place, next.end);
  fputc('}', file);
}

void empty_functions(const char *path) {
  const char *text = read_file(path).data;
  FILE *file = create_file(path);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    fwrite(next.begin, 1, (size_t)((next.body ? next.body : next.end) - next.begin), file);
    if (!next.body) continue;
    fputs("{}", file);
    write_line_structure(file, next.body, next.end);
  }
  finish_file(file, path);
}

bool prune(const char *path, const char *errors) {
  const char *text = read_file(path).data;
  const error *faults = read_errors(errors, path, text);
  FILE *file = create_file(path);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    write_declaration(file, next, faults);
  }
  finish_file(file, path);
  return !equal(text, read_file(path).data);
}
