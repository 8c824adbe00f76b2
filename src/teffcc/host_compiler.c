/* Preprocesses an empty file with -v and -dD, which show the search path, the options that reach the compiler
 * proper, and each macro with its origin. */
#include "host_compiler.h"
#include "compiler/front/preprocessed.h"
#include "process.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The answer covers these, so clang gets them as they stand only from a compiler that gives none. */
static const char preprocessor_options[] = "-I* -D* -U* -isystem* -iquote* -idirafter* -iprefix* "
                                           "-iwithprefix* -isysroot* --sysroot* -Wp,-D* -Wp,-U* "
                                           "-Wp,-I* -std=* --std=* -ansi -fopenmp -fopenmp=* -fno-openmp";

/* These change the answer, but are not for clang. */
static const char toolchain_options[] = "-B* -specs* --specs* -target --target=* --gcc-toolchain=* --config* "
                                        "--gcc-install-dir=* -fopenacc -fno-openacc -qopenmp -fiopenmp";

/* Only what changes the meaning of the source is forwarded. The rest is about the host's code, or is known
 * only to gcc. The first kind is also taken from what a wrapper adds. */
static const char language_options[] =
    "-nostdinc -undef -trigraphs -fsigned-char -funsigned-char -fno-signed-char -fno-unsigned-char "
    "-fshort-enums "
    "-fno-short-enums -fshort-wchar -fpack-struct* -mms-bitfields -fms-extensions -fgnu89-inline "
    "-fno-gnu89-inline -fcommon -fwrapv -fno-wrapv -fno-strict-overflow -fstrict-aliasing "
    "-fno-strict-aliasing "
    "-ffp-contract=off -ffast-math -fno-fast-math -ffinite-math-only -fno-finite-math-only "
    "-fcx-limited-range";
static const char code_options[] =
    "-pthread -ffp-contract=* -ffile-prefix-map=* -fdebug-prefix-map=* "
    "-fmacro-prefix-map=* -march=* -mavx* -mno-avx* -msse* -mssse3 -mfma -mf16c -mbmi* -mpopcnt";

static void add_matching(word_list *words, const command *user, const char *patterns) {
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (matches(next->word, patterns)) add_argument(words, next);
}

/* Given plainly, -include would make clang load the header's .gch file, which is gcc's. */
static void add_forced_header(word_list *clang, const char *path) {
  ADD(clang, "-Xpreprocessor", "-include", "-Xpreprocessor", path);
}

static bool has_file(const char *folder, const char *name) {
  return !access(format("%s/%s", folder, name), F_OK);
}

/* clang has no omp.h unless its own OpenMP runtime is installed, so it borrows the host compiler's. It must
 * not see the rest of that folder, whose headers its own would include. */
static void borrow_headers(const char *folder, const char *borrowed) {
  static const char *const names[] = {"omp.h", "openacc.h", "quadmath.h", "ISO_Fortran_binding.h"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *link = format("%s/%s", borrowed, names[i]);
    if (has_file(folder, names[i]) && !has_file(borrowed, names[i]) &&
        symlink(format("%s/%s", folder, names[i]), link))
      fail("cannot create %s", link);
  }
}

/* `borrowed` was given as the first system folder, and so shows where those start. clang searches its own
 * headers between the -isystem and the -idirafter folders, which is where the host compiler's own were. */
static bool add_search_path(word_list *clang, const char *report, const char *borrowed) {
  const char *option = "-iquote", *line = strstr(report, "\n#include \"...\"");
  if (!line) return false;
  /* Some packages of clang have a configuration file that names their own headers. */
  ADD(clang, "-nostdlibinc", "--no-default-config");
  for (line = next_line(line + 1); *line == ' ' || *line == '#'; line = next_line(line)) {
    const char *folder = format("%.*s", (int)(line_end(line) - line - 1), line + 1);
    const bool is_system = !matches(option, "-iquote -I");
    if (*line == '#') {
      option = "-I";
    } else if (ends_with(folder, strrchr(borrowed, '/'))) {
      option = "-isystem";
    } else if (is_system && has_file(folder, "stddef.h") && !has_file(folder, "stdio.h")) {
      borrow_headers(realpath(folder, NULL), borrowed);
      option = "-idirafter";
    } else if (!is_system || !ends_with(folder, "/include-fixed")) {
      ADD(clang, option, folder);
    }
  }
  return true;
}

static void add_wrappers_language(word_list *clang, const char *report) {
  for (const char *line = report; *line; line = next_line(line)) {
    const word_list words = split_words(format("%.*s", (int)(line_end(line) - line), line));
    if (words.count < 2 || !(ends_with(words.item[0], "/cc1") || equal(words.item[1], "-cc1"))) continue;
    for (size_t i = 0; i < words.count; i++)
      if (matches(words.item[i], language_options)) ADD(clang, words.item[i]);
  }
}

static void add_command_line_macros(word_list *clang, const char *definitions) {
  bool from_command_line = false, in_header = false;
  for (const char *line = definitions; *line; line = next_line(line)) {
    const line_marker marker = read_line_marker(line);
    if (marker.file) {
      const bool is_forced =
          marker.enters && *marker.file != '<' && !ends_with(marker.file, "/stdc-predef.h");
      if (is_forced && !in_header) add_forced_header(clang, marker.file);
      in_header = *marker.file != '<' && (in_header || marker.enters);
      from_command_line = starts_with(marker.file, "<command");
    } else if (from_command_line && starts_with(line, "#undef ")) {
      const char *name = line + strlen("#undef ");
      ADD(clang, format("-U%.*s", (int)(line_end(name) - name), name));
    } else if (from_command_line && starts_with(line, "#define ")) {
      const char *name = line + strlen("#define "), *end = name + strcspn(name, " \n"),
                 *value = end + (*end == ' ');
      ADD(clang, format("-D%.*s=%.*s", (int)(end - name), name, (int)(line_end(value) - value), value));
    }
  }
}

/* NULL if the macro is not defined. */
static const char *value_of_macro(const char *definitions, const char *name) {
  const char *start = format("\n#define %s ", name), *found = strstr(definitions, start);
  return found ? format("%.*s", (int)strcspn(found + strlen(start), "\n"), found + strlen(start)) : NULL;
}

/* Every clang knows C23 as "2x". One that lacks "2y" loses that option, and falls back on the one before. */
static void add_dialect(word_list *clang, const char *definitions) {
  const char *value = value_of_macro(definitions, "__STDC_VERSION__"),
             *family = value_of_macro(definitions, "__STRICT_ANSI__") ? "c" : "gnu";
  const long version = value ? strtol(value, NULL, 10) : 0;
  const char *year = version <= 199409   ? "89"
                     : version <= 199901 ? "99"
                     : version <= 201112 ? "11"
                     : version <= 201710 ? "17"
                                         : "2x";
  ADD(clang, format("-std=%s%s", family, year));
  if (version > 202311) ADD(clang, format("-std=%s2y", family));
}

const host_compiler *describe_host_compiler(const command *user) {
  static host_compiler host;
  if (host.version) return &host;
  const char *borrowed = scratch_path("borrowed-headers");
  if (mkdir(borrowed, 0700)) fail("cannot create %s", borrowed);
  word_list question = compiler_with_header(user), *clang = &host.clang_options;
  ADD(&question, "-isystem", borrowed);
  add_matching(&question, user, format("%s %s -nostdinc -undef", preprocessor_options, toolchain_options));
  ADD(&question, "-E", "-dD", "-v", "-x", "c", "/dev/null");
  const bool answered = succeeded(start_apart(question, scratch_path("macros"), scratch_path("report")));
  const char *definitions = answered ? read_file(scratch_path("macros")).data : "",
             *report = answered ? read_file(scratch_path("report")).data : "";

  const char *version = value_of_macro(definitions, "__VERSION__");
  host.version = version ? version : "";
  host.is_clang = value_of_macro(definitions, "__clang__");
  const char *major = value_of_macro(definitions, "__clang_major__");
  host.can_keep_statics = !major || strtol(major, NULL, 10) >= 17;
  host.has_openacc = value_of_macro(definitions, "_OPENACC");
  if (add_search_path(clang, report, borrowed)) {
    host.has_openmp = value_of_macro(definitions, "_OPENMP");
    add_wrappers_language(clang, report);
    add_command_line_macros(clang, definitions);
    add_dialect(clang, definitions);
    if (host.has_openmp) ADD(clang, "-fopenmp");
  } else {
    host.has_openmp = option_is_on(user, "-fopenmp -fopenmp=*", "-fno-openmp");
    if (user->adds_library) ADD(clang, format("-I%s/include", user->prefix), "-pthread");
    add_matching(clang, user, preprocessor_options);
  }
  /* clang ignores this option of gcc's, but has it under OpenCL's name. */
  if (!host.is_clang && option_is_on(user, "-fsingle-precision-constant", "-fno-single-precision-constant"))
    ADD(clang, "-Xclang", "-cl-single-precision-constant");
  add_matching(clang, user, format("%s %s -imacros*", language_options, code_options));
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (starts_with(next->word, "-include") && !equal(next->word, "-include-pch"))
      add_forced_header(clang, next->value ? next->value : next->word + strlen("-include"));
  /* gcc's omp.h names a deallocator in the attribute that is defined away here. */
  ADD(clang, "-idirafter", borrowed, format("-fdebug-prefix-map=%s=", scratch_path("")),
      "-D__malloc__(...)=__malloc__");
  return &host;
}
