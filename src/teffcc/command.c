#include "command.h"
#include "process.h"
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_RESPONSE_FILE = 32 };

static const char takes_value[] =
    "-o -x -I -D -U -A -B -L -l -T -u -e -z -MF -MT -MQ -MJ -include -imacros -isystem -iquote -idirafter "
    "-iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -include-pch -Xlinker -Xassembler "
    "-Xpreprocessor -Xclang -mllvm -target -specs -wrapper -aux-info -dumpbase -dumpbase-ext -dumpdir "
    "-rpath --param --sysroot --output --language --serialize-diagnostics";

static const char only_for_linking[] = "-l* -L* -Wl,* -Xlinker -T* -u -e -z -r -s -rpath -shared* -static* "
                                       "-rdynamic -pie -no-pie -nostdlib -nostartfiles -nodefaultlibs "
                                       "-fuse-ld=* --ld-path=*";

static const char help[] =
    "teffcc wraps a C compiler, takes its options, and adds vector and GPU code for Teff's kernels.\n"
    "  --teff-cc=COMMAND   the compiler to wrap; otherwise $TEFF_CC, or gcc\n"
    "  --teff-cpu-only     add no GPU code\n"
    "  --teff-openmp       run OpenMP's parallel loops on the GPU where they can; implies -fopenmp\n"
    "  --teff-report       list the loops that become kernels, beside those that do not\n"
    "  --teff-static       link libteff.a in place of libteff.so, as -static also does\n"
    "  --teff-verbose      print each command that is run\n"
    "  --teff-launch CC    as --teff-cc, for a build system that links libteff itself\n"
    "  --teff-launcher ... run the compiler through the words from here up to --teff-launch\n"
    "  --teff-runtime      the output is libteff\n"
    "  --teff-help         print this\n";

static void add_expanded(word_list *words, const char *word, int depth) {
  const char *contents = word[0] == '@' ? try_read_file(word + 1).data : NULL;
  if (!contents) {
    ADD(words, word);
    return;
  }
  if (depth == DEEPEST_RESPONSE_FILE) fail("the response file %s includes itself", word + 1);
  word_list inner = split_words(contents);
  for (size_t i = 0; i < inner.count; i++) add_expanded(words, inner.item[i], depth + 1);
}

static stage stage_of(const char *option) {
  if (matches(option, "-E -M -MM -fsyntax-only -### --version --help* -dumpversion -dumpmachine -print-* "
                      "--print-* -show* --showme*"))
    return STAGE_NO_CODE;
  if (equal(option, "-S")) return STAGE_ASSEMBLY;
  return equal(option, "-c") ? STAGE_OBJECT : STAGE_LINK;
}

static argument_kind kind_of(const char *word, const char *language) {
  bool by_suffix = !language || equal(language, "none");
  if (word[0] != '-' || !word[1])
    return (by_suffix ? ends_with(word, ".c") || ends_with(word, ".i") : matches(language, "c cpp-output"))
               ? C_SOURCE
               : OTHER_INPUT;
  if (matches(word, "-o* --output --output=*")) return OUTPUT_OPTION;
  if (stage_of(word) != STAGE_LINK) return STAGE_OPTION;
  if (matches(word, "-M* -Wp,-M*")) return DEPENDENCY_OPTION;
  return matches(word, only_for_linking) ? LINK_OPTION : GENERAL_OPTION;
}

/* The value of an option that is written "-o x", "-ox", "--output x" or "--output=x". */
static const char *value_of(const argument *option) {
  if (option->value) return option->value;
  return option->word[1] == '-' ? strchr(option->word, '=') + 1 : option->word + 2;
}

static void take_own_option(command *user, const argument *option) {
  if (starts_with(option->word, "--teff-cc=")) {
    user->compiler = split_words(value_of(option));
    user->names_compiler = true;
  } else if (equal(option->word, "--teff-launch")) {
    user->compiler = (word_list){0};
    ADD(&user->compiler, option->value);
    user->names_compiler = true;
    user->adds_library = false;
  } else if (equal(option->word, "--teff-static")) {
    user->links_archive = true;
  } else if (equal(option->word, "--teff-runtime")) {
    user->links_runtime = true;
  } else if (equal(option->word, "--teff-cpu-only")) {
    user->gpu = false;
  } else if (equal(option->word, "--teff-openmp")) {
    user->takes_openmp = true;
  } else if (equal(option->word, "--teff-report")) {
    user->wants_report = true;
  } else if (equal(option->word, "--teff-verbose")) {
    show_commands = true;
  } else if (equal(option->word, "--teff-help")) {
    fputs(help, stdout);
    exit(EXIT_SUCCESS);
  } else {
    fail("unknown option %s; --teff-help lists the options", option->word);
  }
}

command parse_command(int count, char **words) {
  const char *compiler = getenv("TEFF_CC");
  command user = {.compiler = split_words(compiler && split_words(compiler).count ? compiler : "gcc"),
                  .last_stage = STAGE_LINK,
                  .prefix = dirname(program_folder()),
                  .makes_bitcode = TEFF_LLVM_ENABLED,
                  .gpu = TEFF_GPU_ENABLED,
                  .adds_library = true};
  word_list expanded = {0};
  for (int i = 1; i < count; i++) add_expanded(&expanded, words[i], 0);

  const char *language = NULL;
  for (size_t i = 0; i < expanded.count; i++) {
    if (equal(expanded.item[i], "--teff-launcher")) {
      while (i + 1 < expanded.count && !equal(expanded.item[i + 1], "--teff-launch"))
        add_words(&user.launcher, &expanded.item[++i], 1);
      continue;
    }
    argument next = {.kind = kind_of(expanded.item[i], language), .word = expanded.item[i]};
    if (matches(next.word, takes_value) || equal(next.word, "--teff-launch")) {
      next.value = expanded.item[++i];
      if (!next.value) fail("%s needs a value", next.word);
    }
    if (starts_with(next.word, "--teff-")) {
      take_own_option(&user, &next);
      /* With CC="ccache gcc", CMake takes ccache for the compiler and gcc for its first argument. */
      if (next.value && matches(basename(format("%s", next.value)), "ccache sccache distcc icecc") &&
          i + 1 < expanded.count && *expanded.item[i + 1] != '-')
        add_words(&user.compiler, &expanded.item[++i], 1);
      continue;
    }
    if (matches(next.word, "-x* --language --language=*")) {
      language = value_of(&next);
      continue;
    }
    if (next.kind == C_SOURCE || next.kind == OTHER_INPUT) next.language = language;
    if (next.kind == OUTPUT_OPTION) user.output = value_of(&next);
    if (stage_of(next.word) < user.last_stage) user.last_stage = stage_of(next.word);
    *APPEND(user.arguments, user.count) = next;
  }
  if (user.takes_openmp && !last_option(&user, "-fopenmp -fopenmp=* -fno-openmp"))
    *APPEND(user.arguments, user.count) = (argument){.kind = GENERAL_OPTION, .word = "-fopenmp"};
  if (!user.compiler.count) fail("the compiler to wrap has an empty name");
  if (equal(basename(format("%s", user.compiler.item[0])), "teffcc"))
    fail("teffcc cannot wrap itself: name a C compiler, such as gcc, in TEFF_CC");
  return user;
}

const char *last_option(const command *user, const char *patterns) {
  for (size_t i = user->count; i--;)
    if (matches(user->arguments[i].word, patterns)) return user->arguments[i].word;
  return NULL;
}

bool option_is_on(const command *user, const char *on, const char *off) {
  const char *last = last_option(user, format("%s %s", on, off));
  return last && !matches(last, off);
}

bool is_preprocessed(const argument *source) {
  const bool by_suffix = !source->language || equal(source->language, "none");
  return by_suffix ? ends_with(source->word, ".i") : equal(source->language, "cpp-output");
}

size_t count_arguments(const command *user, argument_kind kind) {
  size_t found = 0;
  for (size_t i = 0; i < user->count; i++) found += user->arguments[i].kind == kind;
  return found;
}

void add_argument(word_list *words, const argument *given) {
  if (given->language) ADD(words, "-x", given->language);
  ADD(words, given->word);
  if (given->value) ADD(words, given->value);
}

void add_arguments(word_list *words, const command *user, argument_kind kind) {
  for (size_t i = 0; i < user->count; i++)
    if (user->arguments[i].kind == kind) add_argument(words, &user->arguments[i]);
}

word_list bare_compiler(const command *user) {
  word_list words = {0};
  add_list(&words, user->compiler);
  return words;
}

word_list compiler_with_header(const command *user) {
  word_list words = bare_compiler(user);
  if (user->adds_library) ADD(&words, format("-I%s/include", user->prefix), "-pthread");
  /* This option also silences the warnings that the headers make errors, so they need another check. */
  if (last_option(user, "-w --no-warnings")) ADD(&words, "-DTEFF_QUIET_");
  return words;
}

word_list compiler_with_options(const command *user) {
  word_list words = compiler_with_header(user);
  add_arguments(&words, user, GENERAL_OPTION);
  return words;
}

word_list whole_command(const command *user) {
  const bool has_input = count_arguments(user, C_SOURCE) || count_arguments(user, OTHER_INPUT);
  word_list words = joined(user->launcher, has_input ? compiler_with_header(user) : bare_compiler(user));
  for (size_t i = 0; i < user->count; i++) add_argument(&words, &user->arguments[i]);
  return words;
}
