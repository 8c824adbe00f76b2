/* The host's second compilation of a file whose atomic or critical constructs the first has ignored. */
#include "compiler/front/directives.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"
#include <string.h>

bool files_may_hold_directives(const command *user, word_list files) {
  /* clang makes no OpenMP code for gcc's runtime. */
  const bool has_openmp =
      option_is_on(user, "-fopenmp", "-fno-openmp") && !last_option(user, "-fopenmp=libgomp");
  word_list options = {0};
  add_arguments(&options, user, GENERAL_OPTION);
  for (size_t i = 0; i < options.count; i++)
    if (strchr(options.item[i], '=') && may_hold_directives(options.item[i], has_openmp)) return true;
  for (size_t i = 0; i < files.count; i++)
    if (may_hold_directives(try_read_file(files.item[i]).data, has_openmp)) return true;
  return !files.count;
}

typedef struct {
  const char *text, *support;
  directive_rules rules;
  word_list compiler;
} recompilation;

static directive_counts write_host_text(const recompilation *job) {
  const directive_counts counts = enable_directives(job->text, scratch_path(HOST_TEXT), job->rules);
  append_to_file(scratch_path(HOST_TEXT), job->support);
  return counts;
}

static word_list command_for(const recompilation *job, word_list ending) {
  word_list words = joined(job->compiler, ending);
  ADD(&words, "-x", "cpp-output", scratch_path(HOST_TEXT));
  return words;
}

/* A compiler may be too old for a form of atomic, and nothing has checked the forms before. Each construct
 * that it refuses takes the lock instead. */
static void lock_refused_atomics(recompilation *job, size_t count) {
  bool *trial = NULL, *refused = NULL;
  for (size_t made = 0; made < count;) *APPEND(trial, made) = true;
  job->rules.refused = trial;
  for (size_t i = 0; i < count;) {
    trial[i] = false;
    write_host_text(job);
    trial[i] = true;
    const bool taken = succeeded(start(command_for(job, split_words("-S -o /dev/null")), "/dev/null"));
    *APPEND(refused, i) = !taken;
  }
  job->rules.refused = refused;
  write_host_text(job);
}

word_list recompile_for_directives(const command *user, word_list compiler, word_list ending,
                                   const argument *source, const char *output) {
  const char *preprocessed = source->word;
  if (!is_preprocessed(source)) {
    preprocessed = scratch_path("original.i");
    if (!succeeded(start_compiler(compiler, "-w -E -o", "original.i", "c", source->word, "host.log")))
      fail("cannot preprocess %s:\n%s", source->word, read_file(scratch_path("host.log")).data);
  }
  const host_compiler *host = describe_host_compiler(user);
  /* A file that calls libatomic by itself must go on sharing that library's locks with other files. */
  const bool replaces_libatomic = host->is_clang && !contains(try_read_file(output), "__atomic_");
  recompilation job = {.text = read_file(preprocessed).data,
                       .support = directive_support(!host->has_openmp, replaces_libatomic),
                       .rules = {host->has_openmp, host->has_openacc,
                                 option_is_on(user, "-fopenmp-simd", "-fno-openmp-simd"), NULL, true}};
  const directive_counts counts = write_host_text(&job);
  if (!counts.atomics && !counts.criticals) return (word_list){0};

  /* The first compilation has shown the warnings. Link-time optimization would rename the static functions.
   */
  job.compiler = joined(compiler, split_words("-w -fno-lto"));
  if (!host->has_openmp) ADD(&job.compiler, host->is_clang ? "-fopenmp=libomp" : "-fopenmp");
  const word_list words = command_for(&job, ending);
  if (succeeded(start(words, "/dev/null"))) return words;
  lock_refused_atomics(&job, counts.atomics);
  run(words);
  return words;
}
