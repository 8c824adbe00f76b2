/* Cuts what clang rejects out of a preprocessed file. A function keeps its head, and its body becomes a
 * marker, so that a kernel that does reach it is refused with clang's reason. Line breaks and line markers
 * stay, so that source positions do. */
#include "compiler/common/sections.h"
#include "preprocessed.h"
#include "steps.h"
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *place, *message;
} error;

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

static void write_declaration(FILE *file, declaration next, const error *errors) {
  const error *fault = first_error(errors, next.begin, next.end);
  if (!fault) {
    write_text(file, next.begin, next.end);
    return;
  }
  static const char stand_in[] = "{ void " UNCOMPILED_MARKER "(const char *); ";
  if (!next.body || fault->place <= next.body || starts_with(next.body, stand_in)) {
    write_line_structure(file, next.begin, next.end);
    return;
  }
  write_text(file, next.begin, next.body);
  fputs(stand_in, file);
  write_line_structure(file, next.body, fault->place);
  fprintf(file, UNCOMPILED_MARKER "(%s);", quoted(bytes_of(fault->message)));
  write_line_structure(file, fault->place, next.end);
  fputc('}', file);
}

void empty_functions(const char *path) {
  const char *text = read_file(path).data;
  FILE *file = create_file(path);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    write_without_body(file, next);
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
