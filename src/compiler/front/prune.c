/* Cuts what clang rejects out of a preprocessed file. A function keeps its head, and its body becomes a
 * marker, so that a kernel that does reach it is refused with clang's reason. Line breaks and line markers
 * stay, so that source positions do. */
#include "compiler/common/sections.h"
#include "compiler/front/preprocessed.h"
#include "compiler/front/teff_front.h"
#include <clang-c/Index.h>

typedef struct {
  const char *place, *message;
} error;

/* The errors come from the compiler's own run, because some arise only when code is generated, such as an
 * intrinsic that the target lacks. Line markers do not affect their offsets. The list ends with a NULL place.
 */
static const error *read_errors(const char *path, const char *text) {
  CXDiagnosticSet all = clang_loadDiagnostics(path, NULL, NULL);
  size_t count = 0;
  error *errors = grow(NULL, 0, sizeof *errors);
  for (unsigned i = 0; all && i < clang_getNumDiagnosticsInSet(all); i++) {
    CXDiagnostic next = clang_getDiagnosticInSet(all, i);
    CXFile file;
    unsigned offset;
    clang_getFileLocation(clang_getDiagnosticLocation(next), &file, NULL, NULL, &offset);
    if (file && clang_getDiagnosticSeverity(next) >= CXDiagnostic_Error)
      *APPEND(errors, count) = (error){text + offset, clang_getCString(clang_getDiagnosticSpelling(next))};
  }
  return errors;
}

static void write_declaration(FILE *file, declaration next, const error *fault) {
  static const char stand_in[] = "{ void " UNCOMPILED_MARKER "(const char *); ";
  while (fault->place && (fault->place < next.begin || fault->place >= next.end)) fault++;
  if (!fault->place) {
    write_text(file, next.begin, next.end);
  } else if (!next.body || fault->place <= next.body || starts_with(next.body, stand_in)) {
    write_line_structure(file, next.begin, next.end);
  } else {
    write_text(file, next.begin, next.body);
    fputs(stand_in, file);
    write_line_structure(file, next.body, fault->place);
    fprintf(file, UNCOMPILED_MARKER "(%s);", quoted(bytes_of(fault->message)));
    write_line_structure(file, fault->place, next.end);
    fputc('}', file);
  }
}

/* Brackets show where a declaration ends. clang's syntax tree does not, for just the declarations that must
 * be cut: after a syntax error clang may skip the sound declaration that follows, too. */
void prune(const char *path, const char *diagnostics) {
  const char *text = read_file(path).data;
  const error *errors = read_errors(diagnostics, text);
  FILE *file = create_file(path);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    write_declaration(file, next, errors);
  }
  finish_file(file, path);
}
