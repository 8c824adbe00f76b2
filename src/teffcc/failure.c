/* What the user sees when the host's compiler fails. Its messages are never read. They are shown as they are,
 * unless the source has a mistake in the use of one of Teff's macros, whose expansion would bury it. */
#include "compiler/front/excerpt.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

/* More lines of messages than this are worth the search for a mistake that mistakes.c does not know. */
enum { FEW_LINES = 12 };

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

/* Compiles the first `count` declarations but for those that are cut. The messages are empty if that works.
 */
static byte_range errors_in(const command *user, const excerpt *file, size_t count, bool with_users_bodies,
                            const char *options) {
  const char *path = scratch_path("excerpt.i");
  write_excerpt(file, count, with_users_bodies, path);
  word_list words = joined(compiler_with_options(user), split_words(options));
  ADD(&words, "-w", "-fsyntax-only", "-x", "cpp-output", path);
  byte_range messages;
  return finish_held(start_held(words), &messages) ? messages : bytes_of("");
}

/* The columns of preprocessed text are not the source's, so the line is not shown. */
static byte_range first_error_in_declarations(const command *user, const excerpt *file, size_t count) {
  return errors_in(user, file, count, false,
                   describe_host_compiler(user)->is_clang ? "-Wfatal-errors -fno-caret-diagnostics"
                                                          : "-Wfatal-errors -fno-diagnostics-show-caret");
}

static bool report_known_mistakes(const command *user, excerpt *file) {
  /* The compiler has the last word, since the headers may accept more than this program knows of. */
  if (file->count && !file->found.is_certain && !first_error_in_declarations(user, file, file->count).size)
    return false;
  for (size_t i = 0; i < file->found.mistake_count; i++) {
    const mistake next = file->found.mistakes[i];
    fprintf(stderr, "%s:%u: error: %s\n", next.place->file, next.place->line, next.what);
    quote_line(next.place->file, next.place->line);
    fprintf(stderr, "  cure: %s\n", next.cure);
  }
  cut_mistakes(file);
  return true;
}

/* Finds the first declaration that fails, by bisection. If a macro made it, the rest of the expansion would
 * only repeat its error. */
static bool report_unknown_mistake(const command *user, excerpt *file) {
  const byte_range error = first_error_in_declarations(user, file, file->count);
  size_t passing = 0, failing = error.size ? file->count : 0;
  while (passing + 1 < failing) {
    const size_t middle = (passing + failing) / 2;
    *(first_error_in_declarations(user, file, middle).size ? &failing : &passing) = middle;
  }
  macro_use *use = failing ? file->parts[failing - 1].origin : NULL;
  if (!use || use->is_wrong) return false;
  print_messages(error);
  quote_line(use->first->file, use->first->line);
  fprintf(stderr,
          "  cure: mend the arguments of this %s. Each name must be free, each type complete, and each role "
          "and operation must suit the kernel and the type\n",
          use->first->text);
  use->is_wrong = true;
  cut_mistakes(file);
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
  excerpt file = {.found = find_mistakes(read_tokens(unexpanded))};
  if (!file.found.mistake_count && (!file.found.use_count || lines <= FEW_LINES)) return false;

  /* Some mistakes stop the preprocessor itself. */
  const char *text = preprocess(compiler, source->word);
  if (text) split_into_parts(&file, text);
  bool explained = file.found.mistake_count && report_known_mistakes(user, &file);
  while (file.count && report_unknown_mistake(user, &file)) explained = true;
  if (explained && file.count) print_messages(errors_in(user, &file, file.count, true, ""));
  return explained;
}

int finish_compilation(const command *user, const argument *source, pid_t started) {
  byte_range messages;
  const int status = finish_held(started, &messages);
  if (!status || was_interrupted() || !explain(user, source, count_lines(messages))) print_messages(messages);
  return status;
}
