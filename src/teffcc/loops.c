/* Compiles a file again with its marked loops as kernels. teff-front rewrites the preprocessed text, so that
 * the user's macros have done their work, and the kernels that it writes are preprocessed after the user's
 * file. */
#include "compiler/front/preprocessed.h"
#include "compiler/front/teff_front.h"
#include "steps.h"
#include <stdlib.h>
#include <string.h>

/* Whether the words follow one another anywhere, as they also do in a _Pragma. */
static bool has_words(const char *text, const char *first, const char *second) {
  for (const char *at = text; (at = strstr(at, first)); at++) {
    const char *next = at + strlen(first), *word = next + strspn(next, " \t\\\n");
    if (word > next && token_is(word, second)) return true;
  }
  return false;
}

bool may_hold_own_loops(const char *text) {
  return text && (has_words(text, "pragma", "teff") || has_words(text, "teff", "parallel"));
}

static bool takes_openmp(const command *user) {
  return user->takes_openmp && user->gpu && option_is_on(user, "-fopenmp -fopenmp=*", "-fno-openmp");
}

static bool files_may_hold_loops(const command *user, word_list files, bool *has_own) {
  bool has_openmp = false;
  for (size_t i = 0; i < files.count; i++) {
    const char *text = try_read_file(files.item[i]).data;
    *has_own |= may_hold_own_loops(text);
    has_openmp |=
        text && takes_openmp(user) &&
        (has_words(text, "omp", "parallel for") || (strstr(text, "_Pragma") && strstr(text, "omp ")));
  }
  return *has_own || has_openmp || !files.count;
}

static word_list without(word_list words, const char *word) {
  word_list rest = {0};
  for (size_t i = 0; i < words.count; i++)
    if (!equal(words.item[i], word)) ADD(&rest, words.item[i]);
  return rest;
}

static void finish_preprocessing(pid_t process, const char *source, const char *log) {
  if (!succeeded(process))
    fail("cannot preprocess the loops of %s:\n%s", source, read_file(scratch_path(log)).data);
}

static pid_t start_kernels(word_list compiler, const command *user, const char *source, const char *name) {
  word_list words = joined(compiler, (word_list){0});
  ADD(&words, format("-I%s/include", user->prefix), "-include", source);
  return start_compiler(words, "-w -E -o", format("kernels_%s", name), "c", scratch_path(LOOP_KERNELS),
                        format("%s.log", name));
}

static void append_kernels(pid_t process, const char *source, const char *name) {
  finish_preprocessing(process, source, format("%s.log", name));
  const char *start = strstr(read_file(scratch_path(format("kernels_%s", name))).data, LOOP_KERNELS_START);
  append_to_file(scratch_path(name), start ? start + strlen(LOOP_KERNELS_START) : "");
}

/* Gives whether any loop is taken. clang expands macros in a directive that it does not know only with
 * Microsoft's extensions. */
static bool rewrite(const command *user, word_list compiler, word_list clang, const char *source,
                    bool has_device_pass) {
  word_list parser = without(clang, "-DTEFF_DEVICE_PASS"), front = {0};
  ADD(&parser, OUTLINING_OPTION, "-fms-extensions");
  remove(scratch_path(LOOP_KERNELS));
  remove(scratch_path(LOOPS_FOR_DEVICE));
  const pid_t host = start_compiler(compiler, "-w -E -o", LOOPS_FOR_HOST, "c", source, "host.log"),
              parsed = start_compiler(parser, "-E -o", LOOPS_TO_PARSE, "c", source, "parser.log");
  const bool is_on_device = has_device_pass && succeeded(start_compiler(clang, "-E -o", LOOPS_FOR_DEVICE, "c",
                                                                        source, "clang.log"));
  finish_preprocessing(host, source, "host.log");
  if (!succeeded(parsed) || is_on_device != has_device_pass) {
    const char *log =
        read_file(scratch_path(is_on_device == has_device_pass ? "parser.log" : "clang.log")).data;
    if (may_hold_own_loops(read_file(scratch_path(LOOPS_FOR_HOST)).data))
      fail("clang cannot preprocess the loops of %s:\n%s", source, log);
    fprintf(stderr, "%s: note: its loops stay on the host, since clang cannot preprocess it:\n%s", source,
            log);
    return false;
  }
  ADD(&front, front_program(), takes_openmp(user) ? "outline-with-openmp" : "outline", scratch_path(""));
  for (size_t i = 0; i < clang.count; i++)
    if (matches(clang.item[i], "-std=* -funsigned-char -fsigned-char -fshort-enums -fms-extensions"))
      ADD(&front, clang.item[i]);
  run(front);
  if (!is_regular_file(scratch_path(LOOP_KERNELS))) return false;
  const pid_t host_kernels = start_kernels(compiler, user, source, LOOPS_FOR_HOST);
  if (has_device_pass)
    append_kernels(start_kernels(clang, user, source, LOOPS_FOR_DEVICE), source, LOOPS_FOR_DEVICE);
  append_kernels(host_kernels, source, LOOPS_FOR_HOST);
  return true;
}

word_list recompile_for_loops(const command *user, const compilation *job, word_list files,
                              bool must_recompile) {
  bool has_own = false;
  if (!user->makes_bitcode || !files_may_hold_loops(user, files, &has_own)) return (word_list){0};
  const bool takes_any =
      rewrite(user, job->compiler, clang_for_loops(user, job->pass), job->source, job->pass != NULL);
  /* The first compilation has shown the warnings. */
  word_list words = joined(joined(job->compiler, split_words("-w")), job->ending),
            plain = joined(words, (word_list){0});
  ADD(&words, "-x", "cpp-output", scratch_path(LOOPS_FOR_HOST));
  ADD(&plain, "-x", "c", job->source);
  if (!takes_any) {
    if (must_recompile) run(plain);
    return (word_list){0};
  }
  if (has_own) run(words);
  if (has_own || succeeded(start(words, scratch_path("host.log")))) return words;
  const char *log = read_file(scratch_path("host.log")).data, *error = strstr(log, "error");
  fprintf(stderr, "%s: note: its loops stay on the host, since their kernels do not compile: %.*s\n",
          job->source, (int)strcspn(error ? error : log, "\n"), error ? error : log);
  run(plain);
  return (word_list){0};
}
