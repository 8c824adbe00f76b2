/* What the user sees when the host's compiler fails. Its messages are never read. They are shown as they are,
 * unless the source has a mistake in the use of one of Teff's macros, whose expansion would bury it. */
#include "host_compiler.h"
#include "mistakes.h"
#include "process.h"
#include "steps.h"
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

/* More lines of messages than this are worth the search for a mistake that mistakes.c does not know. */
enum { FEW_LINES = 12 };

/* A declaration of the source as the compiler saw it. */
typedef struct {
  declaration text;
  const token *first, *end;
  macro_use *origin; /* the definition that it is part of the expansion of, or NULL */
  bool is_cut;
} part;

typedef struct {
  const command *user;
  findings found;
  part *parts;
  size_t count;
} inquiry;

/* Makes a folder with a header for each of Teff's, which includes that and takes the checked macros away. */
static const char *write_overlay(const command *user) {
  const char *folder = scratch_path("overlay"), *removals = "";
  const word_list macros = checked_macros();
  for (size_t i = 0; i < macros.count; i++) removals = format("%s#undef %s\n", removals, macros.item[i]);
  mkdir(folder, 0700);
  mkdir(format("%s/teff", folder), 0700);
  word_list names = {0};
  ADD(&names, "teff.h");
  glob_t headers;
  if (glob(format("%s/include/teff/*.h", user->prefix), 0, NULL, &headers) == 0)
    for (size_t i = 0; i < headers.gl_pathc; i++)
      ADD(&names, format("teff/%s", basename(headers.gl_pathv[i])));
  for (size_t i = 0; i < names.count; i++)
    write_file(format("%s/%s", folder, names.item[i]),
               bytes_of(format("#include_next <%s>\n%s", names.item[i], removals)));
  return folder;
}

/* NULL if it fails. */
static const char *preprocess(word_list compiler, const char *source) {
  const bool done = succeeded(start_compiler(compiler, "-w -E -o", "failed.i", "c", source, "failed.log"));
  return done ? read_file(scratch_path("failed.i")).data : NULL;
}

static bool lies_in(const token *given, const macro_use *use) {
  return given->file && given->line >= use->first->line && given->line <= use->last->line &&
         equal(given->file, use->first->file);
}

static bool head_contains(declaration given, const char *word) {
  return contains((byte_range){given.begin, (size_t)((given.body ? given.body : given.end) - given.begin)},
                  word);
}

static void split_into_parts(inquiry *job, const char *text) {
  const token *end = read_tokens(text);
  for (declaration next = {.end = text}; *next.end;) {
    next = next_declaration(next.end);
    part *added = APPEND(job->parts, job->count);
    *added = (part){.text = next, .first = end};
    while (end->at < next.end) end++;
    added->end = end;
    for (macro_use *use = job->found.uses; use < job->found.uses + job->found.use_count; use++)
      if (use->is_definition && lies_in(added->first, use) && (!next.body || head_contains(next, "teff_")))
        added->origin = use;
  }
}

/* Adds the names that a declaration is the first to mention, outside its brackets. */
static void add_declared_names(word_list *names, const inquiry *job, const part *given) {
  int depth = 0;
  for (const token *next = given->first; next < given->end; next++) {
    depth += matches(next->text, "( [ {") - matches(next->text, ") ] }");
    if (depth || !is_word_part(*next->text) || has_word(*names, next->text)) continue;
    const token *earliest = job->parts->first;
    while (!equal(earliest->text, next->text)) earliest++;
    if (earliest == next) ADD(names, next->text);
  }
}

/* Cuts the declarations that hold a mistake, and those that depend on them. */
static void cut_mistakes(inquiry *job) {
  word_list lost = {0};
  for (part *next = job->parts; next < job->parts + job->count; next++) {
    for (const token *word = next->first; word < next->end && !next->is_cut; word++)
      next->is_cut = has_word(lost, word->text);
    for (const macro_use *use = job->found.uses; use < job->found.uses + job->found.use_count; use++)
      for (const token *word = next->first; use->is_wrong && word < next->end && !next->is_cut; word++)
        next->is_cut = lies_in(word, use);
    if (next->is_cut) add_declared_names(&lost, job, next);
  }
}

/* Compiles the first `count` declarations but for those that are cut. The messages are empty if that works.
 */
static byte_range errors_in(const inquiry *job, size_t count, bool with_users_bodies, const char *options) {
  const char *path = scratch_path("excerpt.i");
  FILE *file = create_file(path);
  for (const part *next = job->parts; next < job->parts + count; next++) {
    /* The body of a kernel is the function that has this parameter. */
    const bool is_generated = next->origin && !head_contains(next->text, "teff_final");
    if (next->is_cut)
      write_line_structure(file, next->text.begin, next->text.end);
    else if (with_users_bodies || is_generated)
      write_text(file, next->text.begin, next->text.end);
    else
      write_without_body(file, next->text);
  }
  finish_file(file, path);
  word_list words = joined(compiler_with_options(job->user), split_words(options));
  ADD(&words, "-w", "-fsyntax-only", "-x", "cpp-output", path);
  byte_range messages;
  return finish_held(start_held(words), &messages) ? messages : bytes_of("");
}

/* The columns of preprocessed text are not the source's, so the line is not shown. */
static byte_range first_error_in_declarations(const inquiry *job, size_t count) {
  return errors_in(job, count, false,
                   describe_host_compiler(job->user)->is_clang
                       ? "-Wfatal-errors -fno-caret-diagnostics"
                       : "-Wfatal-errors -fno-diagnostics-show-caret");
}

static bool report_known_mistakes(inquiry *job) {
  /* The compiler has the last word, since the headers may accept more than this program knows of. */
  if (job->count && !job->found.is_certain && !first_error_in_declarations(job, job->count).size)
    return false;
  for (size_t i = 0; i < job->found.mistake_count; i++) {
    const mistake next = job->found.mistakes[i];
    fprintf(stderr, "%s:%u: error: %s\n", next.place->file, next.place->line, next.what);
    quote_line(next.place->file, next.place->line);
    fprintf(stderr, "  cure: %s\n", next.cure);
  }
  cut_mistakes(job);
  return true;
}

/* Finds the first declaration that fails, by bisection. If a macro made it, the rest of the expansion would
 * only repeat its error. */
static bool report_unknown_mistake(inquiry *job) {
  const byte_range error = first_error_in_declarations(job, job->count);
  size_t passing = 0, failing = error.size ? job->count : 0;
  while (passing + 1 < failing) {
    const size_t middle = (passing + failing) / 2;
    *(first_error_in_declarations(job, middle).size ? &failing : &passing) = middle;
  }
  macro_use *use = failing ? job->parts[failing - 1].origin : NULL;
  if (!use || use->is_wrong) return false;
  print_messages(error);
  quote_line(use->first->file, use->first->line);
  fprintf(stderr,
          "  cure: mend the arguments of this %s. Each name must be free, each type complete, and each role "
          "and operation must suit the kernel and the type\n",
          use->first->text);
  use->is_wrong = true;
  cut_mistakes(job);
  return true;
}

static size_t count_lines(byte_range text) {
  size_t count = 0;
  for (size_t i = 0; i < text.size; i++) count += text.data[i] == '\n';
  return count;
}

static bool explain(const command *user, const argument *source, size_t lines) {
  if (is_preprocessed(source) || !is_regular_file(source->word) ||
      last_option(user, "-fdiagnostics-format=*"))
    return false;
  const word_list compiler = compiler_with_options(user);
  word_list overlaid = bare_compiler(user);
  ADD(&overlaid, "-I", write_overlay(user));
  add_words(&overlaid, compiler.item + user->compiler.count, compiler.count - user->compiler.count);
  const char *unexpanded = preprocess(overlaid, source->word);
  if (!unexpanded) return false;
  inquiry job = {.user = user, .found = find_mistakes(read_tokens(unexpanded))};
  if (!job.found.mistake_count && (!job.found.use_count || lines <= FEW_LINES)) return false;

  /* Some mistakes stop the preprocessor itself. */
  const char *text = preprocess(compiler, source->word);
  if (text) split_into_parts(&job, text);
  bool explained = job.found.mistake_count && report_known_mistakes(&job);
  while (job.count && report_unknown_mistake(&job)) explained = true;
  if (explained && job.count) print_messages(errors_in(&job, job.count, true, ""));
  return explained;
}

int finish_compilation(const command *user, const argument *source, pid_t started) {
  byte_range messages;
  const int status = finish_held(started, &messages);
  if (!status || was_interrupted() || !explain(user, source, count_lines(messages))) print_messages(messages);
  return status;
}
