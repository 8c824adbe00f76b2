/* teffcc: a C compiler's command line in, the same build with GPU code out. */
#include "process.h"
#include "steps.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static size_t count_inputs(const command *user) {
  return count_arguments(user, C_SOURCE) + count_arguments(user, OTHER_INPUT);
}

static bool precompiles_header(const command *user) {
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (next->kind == OTHER_INPUT &&
        (ends_with(next->word, ".h") || (next->language && ends_with(next->language, "-header"))))
      return true;
  return false;
}

static bool links(const command *user) {
  return user->last_stage == STAGE_LINK && count_inputs(user) && !precompiles_header(user);
}

/* Configure scripts compile to /dev/null, and people to the terminal. */
static bool output_is_file(const command *user) {
  struct stat status;
  return !user->output ||
         (!equal(user->output, "-") && (stat(user->output, &status) || S_ISREG(status.st_mode)));
}

static _Noreturn void leave_to_compiler(const command *user) {
  word_list words = whole_command(user);
  /* Otherwise kernels compiled with the precompiled teff.h would not look for their GPU code. */
  if (user->makes_bitcode && user->last_stage != STAGE_NO_CODE && precompiles_header(user))
    ADD(&words, "-DTEFF_PRECOMPILING_");
  if (links(user)) add_libraries(&words, user);
  /* The messages on several inputs could not be told apart. */
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (next->kind == C_SOURCE && count_inputs(user) == 1)
      exit(finish_compilation(user, next, start_held(words)));
  become(words);
}

static const char *output_for(const command *user, size_t index) {
  const char *name = basename(user->arguments[index].word);
  if (user->last_stage != STAGE_LINK)
    return user->output ? user->output : with_suffix(name, user->last_stage == STAGE_OBJECT ? ".o" : ".s");
  /* The files that these options write are named after the object, so it goes where gcc would put them. */
  if (last_option(user, "--coverage -ftest-coverage -fprofile-* -gsplit-dwarf -save-temps* -fstack-usage"))
    return format("%s-%s", user->output ? user->output : "a", with_suffix(name, ".o"));
  return scratch_path(format("%zu-%s", index, with_suffix(name, ".o")));
}

static bool makes_code(const command *user) {
  if (user->last_stage == STAGE_NO_CODE || !output_is_file(user)) return false;
  if (user->last_stage == STAGE_LINK) return links(user);
  return count_arguments(user, C_SOURCE) && !(user->output && count_inputs(user) > 1);
}

/* The compiler makes this check too, but never sees a source and the linked output in one command. */
static void protect_source(const char *source, const char *output) {
  struct stat a, b;
  if (output && !stat(source, &a) && !stat(output, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino)
    fail("the input file %s is also the output file", source);
}

/* Assembly text on the standard output gets no GPU code, but its directives must hold. */
static void print_assembly_if_asked(command user) {
  if (user.last_stage != STAGE_ASSEMBLY || !user.output || !equal(user.output, "-") ||
      count_inputs(&user) != 1 || count_arguments(&user, DEPENDENCY_OPTION))
    return;
  user.makes_bitcode = false;
  for (const argument *next = user.arguments; next < user.arguments + user.count; next++) {
    if (next->kind != C_SOURCE) continue;
    const int status = compile_source(&user, next, scratch_path("output.s"));
    if (!status) fputs(read_file(scratch_path("output.s")).data, stdout);
    exit(status);
  }
}

int main(int count, char **words) {
  command user = parse_command(count, words);
  preprocess_if_asked(&user);
  print_assembly_if_asked(user);
  if (!makes_code(&user)) leave_to_compiler(&user);

  command rest = user;
  rest.arguments = NULL;
  rest.count = 0;
  int status = 0;
  for (size_t i = 0; i < user.count; i++) {
    argument next = user.arguments[i];
    if (next.kind == C_SOURCE) {
      protect_source(next.word, user.output);
      const char *output = output_for(&user, i);
      const int own_status = compile_source(&user, &next, output);
      if (own_status) status = own_status;
      if (user.last_stage != STAGE_LINK) continue;
      next = (argument){OTHER_INPUT, output, NULL, next.language ? "none" : NULL};
    }
    *APPEND(rest.arguments, rest.count) = next;
  }
  if (status) return status;
  if (user.last_stage == STAGE_LINK)
    link_program(&rest);
  else if (count_inputs(&rest))
    leave_to_compiler(&rest);
  return 0;
}
