/* Has clang compile a file to unoptimized LLVM IR, for the host's ABI. */
#include "process.h"
#include "steps.h"
#include <string.h>
#include <unistd.h>

/* Only what changes the meaning of the source is forwarded. The rest is about the host's code, or is known
 * only to gcc. */
static const char forwarded[] =
    "-I* -D* -U* -imacros* -isystem* -iquote* -idirafter* -iprefix* -iwithprefix* -isysroot* "
    "--sysroot* -nostdinc -undef -Wp,-D* -Wp,-U* -Wp,-I* -std=* --std=* -ansi -trigraphs -pthread "
    "-fsigned-char -funsigned-char -fno-signed-char -fno-unsigned-char -fshort-enums -fno-short-enums "
    "-fshort-wchar -fpack-struct* -mms-bitfields -fms-extensions -fgnu89-inline -fno-gnu89-inline -fcommon "
    "-fwrapv -fno-wrapv -fno-strict-overflow -fstrict-aliasing -fno-strict-aliasing -ffp-contract=* "
    "-ffast-math -fno-fast-math -ffinite-math-only -fno-finite-math-only -fcx-limited-range -fopenmp "
    "-fopenmp=* -fno-openmp -ffile-prefix-map=* -fdebug-prefix-map=* -fmacro-prefix-map=* -march=* -mavx* "
    "-msse* -mssse3 -mfma -mf16c -mbmi* -mpopcnt";

/* What gcc 12 lets pass with a warning. */
static const char tolerated[] =
    "-Wno-error=implicit-function-declaration -Wno-error=implicit-int -Wno-error=int-conversion "
    "-Wno-error=incompatible-function-pointer-types -Wno-error=return-type";

static void add_mpi_options(word_list *clang, const command *user) {
  word_list question = bare_compiler(user);
  ADD(&question, "-show");
  word_list shown = split_words(ask(question));
  for (size_t i = 0; i < shown.count; i++)
    if (matches(shown.item[i], "-I* -D*")) ADD(clang, shown.item[i]);
}

/* clang has no omp.h unless its own OpenMP runtime is installed, so it borrows the host compiler's. It must
 * not see the rest of that folder, whose headers its own would include. */
static void add_borrowed_headers(word_list *clang, const command *user) {
  static const char *const names[] = {"omp.h", "openacc.h", "quadmath.h", "ISO_Fortran_binding.h"};
  static const char *host_folder;
  if (!host_folder) {
    word_list question = bare_compiler(user);
    ADD(&question, "-print-file-name=include");
    host_folder = ask(question);
    for (size_t i = 0; i < COUNT_OF(names); i++)
      if (symlink(format("%s/%s", host_folder, names[i]), scratch_path(names[i])))
        fail("cannot create %s", scratch_path(names[i]));
  }
  ADD(clang, "-idirafter", scratch_path(""), format("-fdebug-prefix-map=%s=", scratch_path("")));
  /* gcc's omp.h names a deallocator in this attribute. */
  ADD(clang, "-D__malloc__(...)=__malloc__");
}

pid_t start_compiler(word_list compiler, const char *action, const char *output, const char *language,
                     const char *source, const char *log) {
  word_list words = {0};
  add_list(&words, compiler);
  add_list(&words, split_words(action));
  ADD(&words, scratch_path(output), "-x", language, source);
  return start(words, scratch_path(log));
}

static pid_t start_clang(word_list clang, const char *action, const char *output, const char *language,
                         const char *source) {
  return start_compiler(clang, action, output, language, source, "clang.log");
}

static const char *last_complaint(void) {
  const char *log = read_file(scratch_path("clang.log")).data;
  return *log ? log : "clang failed without a message\n";
}

device_pass start_device_pass(const command *user, const char *source, const char *unit_definition) {
  word_list clang = {0};
  ADD(&clang, TEFF_CLANG, "-ffp-contract=fast", "-fno-math-errno", "-DTEFF_DEVICE_PASS", unit_definition);
  if (user->adds_library) ADD(&clang, format("-I%s/include", user->prefix), "-pthread");
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++) {
    if (matches(next->word, forwarded)) add_argument(&clang, next);
    /* Given plainly, this would make clang load the header's .gch file, which is gcc's. */
    if (starts_with(next->word, "-include") && !equal(next->word, "-include-pch"))
      ADD(&clang, "-Xpreprocessor", "-include", "-Xpreprocessor",
          next->value ? next->value : next->word + strlen("-include"));
  }
  if (strstr(basename(user->compiler.item[0]), "mpi")) add_mpi_options(&clang, user);
  add_borrowed_headers(&clang, user);
  ask_clang_for_dependencies(&clang, user);
  add_list(&clang, split_words(tolerated));
  /* -O2 keeps the bodies of inline functions and the aliasing rules; the optimizer runs at link time.
   * Line numbers are always recorded, for refusals. Fuller debug information crashes LLVM's PTX output. */
  ADD(&clang, "-O2", "-Xclang", "-disable-llvm-passes", "-gdwarf-2", "-gline-directives-only", "-w",
      "-Wp,-U_FORTIFY_SOURCE", "-fno-stack-protector", "-fno-color-diagnostics", "-fno-crash-diagnostics");
  return (device_pass){clang, source, start_clang(clang, "-emit-llvm -c -o", "unit.bc", "c", source)};
}

/* A file may hold C that only gcc takes, such as a nested function, far from any kernel. */
static bool compile_what_clang_can(const device_pass *pass, bool only_types, const char *output) {
  if (!succeeded(start_clang(pass->clang, only_types ? "-DTEFF_TYPE_PASS_ -E -o" : "-E -o", "unit.i", "c",
                             pass->source)))
    return false;
  const char *text = scratch_path("unit.i");
  if (only_types) empty_functions(text);
  const char *action = format("-Xclang -fno-diagnostics-use-presumed-location -fno-caret-diagnostics "
                              "-ferror-limit=0 %s -c -o",
                              only_types ? "-O0 -g -gdwarf-5" : "-emit-llvm");
  do {
    if (succeeded(start_clang(pass->clang, action, output, "cpp-output", text))) return true;
  } while (prune(text, last_complaint()));
  return false;
}

const char *compile_device_types(const device_pass *pass) {
  if (!compile_what_clang_can(pass, true, "device_types.o"))
    fail("clang cannot compile the declarations of %s:\n%s", pass->source, last_complaint());
  return scratch_path("device_types.o");
}

device_code finish_device_pass(const device_pass *pass) {
  device_code code = {.bitcode = bytes_of(""), .complaint = ""};
  if (!succeeded(pass->process)) {
    code.complaint = last_complaint();
    if (!compile_what_clang_can(pass, false, "unit.bc")) return code;
  }
  code.bitcode = read_file(scratch_path("unit.bc"));
  return code;
}
