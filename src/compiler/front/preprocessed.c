#include "compiler/front/preprocessed.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *line_end(const char *text) { return text + strcspn(text, "\n"); }
const char *next_line(const char *text) { return line_end(text) + (*line_end(text) == '\n'); }
bool is_word_part(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c > 127;
}

/* Preprocessed text has no comments, and '#' occurs only in literals and at the start of directives. */
const char *skip_token(const char *text) {
  if (*text == '#' || !*text) return line_end(text);
  const char *end = text + 1;
  if (*text == '"' || *text == '\'') {
    while (*end && *end != *text && *end != '\n') end += *end == '\\' && end[1] ? 2 : 1;
    return *end == *text ? end + 1 : end;
  }
  /* C23 lets a quote separate digits. */
  const bool is_number = isdigit((unsigned char)*text);
  while (is_word_part(*text) && (is_word_part(*end) || (is_number && *end == '\'' && is_word_part(end[1]))))
    end++;
  return end;
}

const char *skip_layout(const char *text) {
  while (*text == '#' || isspace((unsigned char)*text)) text = skip_token(text);
  return text;
}

static const char *copy_token(const char *text) {
  return format("%.*s", (int)(skip_token(text) - text), text);
}
bool token_is(const char *text, const char *patterns) { return matches(copy_token(text), patterns); }

line_marker read_line_marker(const char *text) {
  if (!starts_with(text, "# ") || !isdigit((unsigned char)text[2])) return (line_marker){0};
  char *rest;
  const unsigned line = (unsigned)strtoul(text + 2, &rest, 10);
  if (!starts_with(rest, " \"")) return (line_marker){0};
  char *file = format("%.*s", (int)(line_end(rest) - rest), rest), *to = file;
  for (rest += 2; rest < line_end(rest) && *rest != '"'; rest++) {
    if (*rest == '\\' && strspn(rest + 1, "01234567") >= 3) {
      *to++ = (char)strtol(format("%.3s", rest + 1), NULL, 8);
      rest += 3;
    } else {
      rest += *rest == '\\' && rest[1];
      *to++ = *rest;
    }
  }
  *to = 0;
  return (line_marker){file, line, starts_with(rest, "\" 1")};
}

declaration next_declaration(const char *text) {
  declaration found = {.begin = text};
  /* A function's brace follows a parameter list, or in the old style a semicolon. Square brackets may come
   * between, as in `int (*rows(void))[3] {`. */
  bool brace_opens_body = true, after_attribute = false, in_initializer = false;
  for (int depth = 0; *(text = skip_layout(text));) {
    const char *next = text;
    text = skip_token(text);
    if (strchr(")]}", *next)) {
      if (--depth == 0 && found.body) break;
      continue;
    }
    if (depth == 0) {
      if (*next == ';') break;
      if (*next == '{' && brace_opens_body && !in_initializer) found.body = next;
      in_initializer |= *next == '=';
      if (*next != '[') brace_opens_body = *next == '(' && !after_attribute;
      after_attribute = starts_with(next, "__attribute");
    }
    depth += strchr("([{", *next) != NULL;
  }
  found.end = text;
  return found;
}

/* Skips the next token or, if that opens a bracket, all up to its partner. */
static const char *skip_group(const char *text) {
  for (int depth = 0; *(text = skip_layout(text));) {
    depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
    text = skip_token(text);
    if (depth <= 0) break;
  }
  return text;
}

const char *statement_end(const char *text) {
  text = skip_layout(text);
  if (*text == '{') return skip_group(text);
  if (token_is(text, "do")) return statement_end(statement_end(skip_token(text)));
  if (token_is(text, "if for while switch")) {
    const char *end = statement_end(skip_group(skip_token(text))), *next = skip_layout(end);
    return token_is(text, "if") && token_is(next, "else") ? statement_end(skip_token(next)) : end;
  }
  const char *second = skip_layout(skip_token(text));
  if (is_word_part(*text) && *second == ':') return statement_end(second + 1);
  while (*text && *text != ';' && *text != '}') text = skip_layout(skip_group(text));
  return text + (*text == ';');
}

void write_text(FILE *file, const char *begin, const char *end) {
  fwrite(begin, 1, (size_t)(end - begin), file);
}

void write_line_structure(FILE *file, const char *begin, const char *end) {
  for (const char *next; begin < end; begin = next) {
    next = skip_token(begin);
    /* Other pragmas belong to the code that is cut. */
    if (*begin == '\n' || starts_with(begin, "# ") || starts_with(begin, "#pragma pack"))
      write_text(file, begin, next);
  }
}

void write_without_body(FILE *file, declaration function) {
  write_text(file, function.begin, function.body ? function.body : function.end);
  if (!function.body) return;
  fputs("{}", file);
  write_line_structure(file, function.body, function.end);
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

const char *first_included_name(const char *source) {
  while (*source && !starts_with(source += strspn(source, " \t#"), "include")) source = next_line(source);
  if (!*source) return NULL;
  source += strlen("include");
  source += strspn(source, " \t\"<");
  return format("%.*s", (int)strcspn(source, "\">\n"), source);
}

const token *read_tokens(const char *text) {
  size_t count = 0;
  token *tokens = NULL;
  line_marker place = {"", 1, false};
  for (; *text; text = skip_token(text)) {
    const line_marker marker = read_line_marker(text);
    /* A marker gives the number of the line after its own. */
    if (marker.file) place = (line_marker){marker.file, marker.line - 1, false};
    place.line += *text == '\n';
    if (*text != '#' && !isspace((unsigned char)*text))
      *APPEND(tokens, count) = (token){copy_token(text), text, place.file, place.line};
  }
  *APPEND(tokens, count) = (token){.text = "", .at = text};
  return tokens;
}
