/* Finds the directives in a file, and rewrites them. */
#include "compiler/front/directives.h"
#include "compiler/common/sections.h"
#include "compiler/front/preprocessed.h"
#include <ctype.h>
#include <string.h>

static const char harmless[] =
    "parallel for do simd declare begin end target teams distribute loop task* section* single master masked "
    "barrier flush ordered scan threadprivate kernels serial data enter exit update routine host_data wait "
    "cache";

/* Macros can build a directive, as in _Pragma(STRING(omp name)), so anything unknown after "omp" counts.
 * Variables are often called acc, but are seldom followed by another word. */
static bool may_name_directive(const char *text, const char *api) {
  for (const char *at = text; (at = strstr(at, api)); at++) {
    const char *next = at + strlen(api);
    if ((at > text && is_word_part(at[-1])) || is_word_part(*next) || *next == '.') continue;
    next += strspn(next, " \t");
    const bool goes_on = is_word_part(*next) || *next == '\\' || starts_with(next, "/*");
    if ((goes_on || equal(api, "omp")) && !token_is(next, harmless)) return true;
  }
  return false;
}

bool may_hold_directives(const char *text, bool has_openmp) {
  return !text || may_name_directive(text, "acc") || (!has_openmp && may_name_directive(text, "omp"));
}

typedef struct {
  bool is_openmp, is_ignored;
  const char *name; /* where it starts in the text; NULL if the line is no directive of either kind */
} directive;

static const char *next_word(const char *text) {
  text = skip_token(text);
  return text + strspn(text, " \t");
}

static directive read_directive(const char *text, directive_rules rules) {
  if (*text != '#') return (directive){0};
  const char *pragma = text + 1 + strspn(text + 1, " \t"), *api = next_word(pragma);
  if (!starts_with(pragma, "pragma") || !token_is(api, "omp acc")) return (directive){0};
  const bool is_openmp = token_is(api, "omp");
  return (directive){is_openmp, !(is_openmp ? rules.openmp : rules.openacc), next_word(api)};
}

/* Portable code puts both kinds of atomic before one statement. One that is on counts, or else the first. */
static bool is_redundant(const char *run, const char *own, directive_rules rules) {
  for (const char *at = run, *end = skip_layout(run); at < end; at = skip_token(at)) {
    const directive other = read_directive(at, rules);
    if (other.name && token_is(other.name, "atomic") && (at < own || !other.is_ignored)) return true;
  }
  return false;
}

/* The clauses that are dropped change no result, and may hold macros that gcc has not expanded. */
static void write_atomic(FILE *file, const char *clauses) {
  fputs("#pragma omp atomic", file);
  for (const char *end = line_end(clauses); clauses < end; clauses = skip_token(clauses)) {
    if (token_is(clauses, "hint if")) {
      for (int depth = 0; clauses < end - 1 && (*clauses != ')' || --depth); clauses++)
        depth += *clauses == '(';
    } else {
      write_text(file, clauses, skip_token(clauses));
    }
  }
}

/* A `declare simd` changes what other files may call. Loops lose only speed with their directives, so those
 * are kept only if none is combined with other constructs. */
static bool is_kept_for_simd(directive found, bool keeps_loops) {
  if (token_is(found.name, "declare")) return token_is(next_word(found.name), "simd reduction");
  return keeps_loops && token_is(found.name, "simd");
}

directive_counts enable_directives(const char *text, const char *path, directive_rules rules) {
  static const char opening[] =
      "{ int " CRITICAL_ENTRY "(void); void " CRITICAL_EXIT "(int *); int teff_held_ "
      "__attribute__((__cleanup__(" CRITICAL_EXIT "))) = " CRITICAL_ENTRY "();";
  const bool keeps_loops = !strstr(text, "omp scan") && !strstr(text, "omp ordered");
  directive_counts counts = {0};
  unsigned line = 1;
  word_list ends = {0}; /* of the added blocks that are open, innermost last */
  FILE *file = create_file(path);
  for (const char *at = text, *run = text, *next; *at; at = next) {
    for (; ends.count && ends.item[ends.count - 1] <= at; ends.count--) fputc('}', file);
    next = skip_token(at);
    const line_marker marker = read_line_marker(at);
    line = marker.file ? marker.line - 1 : line + (*at == '\n');
    const directive found = read_directive(at, rules);
    if (*at != '#' && !isspace((unsigned char)*at)) run = next;
    if (!found.name || !found.is_ignored) {
      write_text(file, at, next);
      continue;
    }
    const bool is_critical = found.is_openmp && token_is(found.name, "critical"),
               is_atomic = token_is(found.name, "atomic") && !is_redundant(run, at, rules);
    const bool locks = is_critical || (is_atomic && rules.refused);
    const bool opens_block = locks || (is_atomic && rules.tells_debug);
    if (opens_block) {
      fputs(locks ? opening : "{ void teff_tell_debug_(void); teff_tell_debug_();", file);
      ADD(&ends, statement_end(next));
    }
    if (is_atomic && !(rules.refused && rules.refused[counts.atomics])) {
      if (opens_block) fprintf(file, "\n# %u\n", line);
      write_atomic(file, skip_token(found.name));
    } else if (found.is_openmp && rules.openmp_simd && is_kept_for_simd(found, keeps_loops)) {
      write_text(file, at, next);
    }
    counts.criticals += is_critical;
    counts.atomics += is_atomic;
  }
  finish_file(file, path);
  return counts;
}
