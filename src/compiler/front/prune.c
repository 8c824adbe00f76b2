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

typedef struct {
  const char *text, *written; /* the second is how far the text has been copied or cut */
  const error *errors;
  FILE *output;
} pruning;

/* NULL for a location that is in no file. Line markers do not affect offsets. */
static const char *place_of(CXSourceLocation location, const char *text) {
  CXFile file;
  unsigned offset;
  clang_getFileLocation(location, &file, NULL, NULL, &offset);
  return file ? text + offset : NULL;
}

/* The errors come from the compiler's run and not from libclang's parse, because some arise only when code is
 * generated, such as an intrinsic that the target lacks. The list ends with a NULL place. */
static const error *read_errors(const char *path, const char *text) {
  CXDiagnosticSet all = clang_loadDiagnostics(path, NULL, NULL);
  size_t count = 0;
  error *errors = grow(NULL, 0, sizeof *errors);
  for (unsigned i = 0; all && i < clang_getNumDiagnosticsInSet(all); i++) {
    CXDiagnostic next = clang_getDiagnosticInSet(all, i);
    const char *place = place_of(clang_getDiagnosticLocation(next), text);
    if (place && clang_getDiagnosticSeverity(next) >= CXDiagnostic_Error)
      *APPEND(errors, count) = (error){place, clang_getCString(clang_getDiagnosticSpelling(next))};
  }
  return errors;
}

/* Writes the text from where the last call ended. `body` is the brace that opens a function, or NULL. */
static void write_up_to(pruning *job, const char *body, const char *end) {
  static const char stand_in[] = "{ void " UNCOMPILED_MARKER "(const char *); ";
  const char *begin = job->written;
  const error *fault = job->errors;
  while (fault->place && (fault->place < begin || fault->place >= end)) fault++;
  job->written = end;
  if (!fault->place) {
    write_text(job->output, begin, end);
  } else if (!body || fault->place <= body || starts_with(body, stand_in)) {
    write_line_structure(job->output, begin, end);
  } else {
    write_text(job->output, begin, body);
    fputs(stand_in, job->output);
    write_line_structure(job->output, body, fault->place);
    fprintf(job->output, UNCOMPILED_MARKER "(%s);", quoted(bytes_of(fault->message)));
    write_line_structure(job->output, fault->place, end);
    fputc('}', job->output);
  }
}

static enum CXChildVisitResult find_body(CXCursor child, CXCursor function, CXClientData body) {
  (void)function;
  if (child.kind == CXCursor_CompoundStmt) *(CXSourceRange *)body = clang_getCursorExtent(child);
  return CXChildVisit_Continue;
}

static enum CXChildVisitResult write_declaration(CXCursor declared, CXCursor unit, CXClientData data) {
  (void)unit;
  pruning *job = data;
  const char *begin = place_of(clang_getRangeStart(clang_getCursorExtent(declared)), job->text);
  /* A declaration such as `struct s {...} a, b;` has several cursors, of which the first has written it. */
  if (!begin || begin < job->written) return CXChildVisit_Continue;
  /* What lies between two declarations may be text that clang could make nothing of. */
  write_up_to(job, NULL, begin);
  CXSourceRange range = clang_getNullRange();
  if (declared.kind == CXCursor_FunctionDecl) clang_visitChildren(declared, find_body, &range);
  const char *body = place_of(clang_getRangeStart(range), job->text);
  /* The extent of any other declaration lacks the semicolon, and also an initializer that has an error. */
  write_up_to(job, body, body ? place_of(clang_getRangeEnd(range), job->text) : statement_end(begin));
  return CXChildVisit_Continue;
}

void prune(const char *path, const char *diagnostics, word_list options) {
  const byte_range text = read_file(path);
  CXTranslationUnit unit = clang_parseTranslationUnit(
      clang_createIndex(0, 0), path, options.item, (int)options.count, NULL, 0, CXTranslationUnit_KeepGoing);
  if (!unit) fail("libclang cannot parse %s", path);
  /* libclang has mapped the file into memory, so it must be replaced and not overwritten. */
  remove(path);
  pruning job = {text.data, text.data, read_errors(diagnostics, text.data), create_file(path)};
  clang_visitChildren(clang_getTranslationUnitCursor(unit), write_declaration, &job);
  write_up_to(&job, NULL, text.data + text.size);
  finish_file(job.output, path);
}
