/* Has clang compile a file to unoptimized LLVM IR, for the host's ABI. */
#include "compiler/front/directives.h"
#include "compiler/front/preprocessed.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"
#include <libgen.h>
#include <stdlib.h>

/* Options that the host's compiler may know while this version of clang does not. Without one the GPU's code
 * is still right, or a kernel that needs it is refused. */
static const char dispensable[] = "-march=* -mavx* -mno-avx* -msse* -fcx-limited-range -std=c2y -std=gnu2y";

static pid_t start_clang(word_list clang, const char *action, const char *output, const char *language,
                         const char *source) {
  return start_compiler(clang, action, output, language, source, "clang.log");
}

static const char *last_complaint(void) {
  const char *log = read_file(scratch_path("clang.log")).data;
  return *log ? log : "clang failed without a message\n";
}

static word_list clang_command(const command *user, const char *unit_definition) {
  word_list clang = {0};
  ADD(&clang, TEFF_CLANG, "-ffp-contract=fast", "-fno-math-errno", "-DTEFF_DEVICE_PASS", unit_definition);
  add_list(&clang, describe_host_compiler(user)->clang_options);
  /* The host's compiler judges the source. Each version of clang makes more warnings errors, which -w leaves.
   */
  ADD(&clang, "-w", "-Wno-everything");
  /* -O2 keeps the bodies of inline functions and the aliasing rules; the optimizer runs at link time.
   * Line numbers are always recorded, for refusals. Fuller debug information crashes LLVM's PTX output. */
  ADD(&clang, "-O2", "-Xclang", "-disable-llvm-passes", "-gdwarf-2", "-gline-directives-only",
      "-Wp,-U_FORTIFY_SOURCE", "-fno-stack-protector", "-fno-color-diagnostics", "-fno-crash-diagnostics");
  /* A message at run time names a pointer by the members that lead to it. */
  ADD(&clang, "-fno-discard-value-names");
  return clang;
}

/* Asking clang takes a process for each option, so this is done only after a failure. Gives whether it has
 * dropped any. */
static bool drop_unknown_options(word_list *clang) {
  const word_list all = *clang;
  *clang = (word_list){0};
  for (size_t i = 0; i < all.count; i++) {
    word_list trial = {0};
    ADD(&trial, TEFF_CLANG, all.item[i], "-fsyntax-only", "-x", "c", "/dev/null");
    if (!matches(all.item[i], dispensable) || succeeded(start(trial, "/dev/null"))) ADD(clang, all.item[i]);
  }
  return clang->count < all.count;
}

word_list clang_for_loops(const command *user, const device_pass *pass) {
  word_list clang = pass ? pass->clang : clang_command(user, "-DTEFF_UNIT_=unit");
  for (size_t i = 0; i < clang.count; i++)
    if (matches(clang.item[i], "-march=* -std=c2y -std=gnu2y") && drop_unknown_options(&clang)) break;
  return clang;
}

const char *preprocess_for_device(const command *user, const char *source) {
  word_list clang = clang_command(user, "-DTEFF_UNIT_=unit");
  ask_clang_for_dependencies(&clang, user);
  ADD(&clang, "-E", "-x", "c", source);
  bool whole;
  do whole = succeeded(start_apart(clang, scratch_path("unit.i"), "/dev/null"));
  while (!whole && drop_unknown_options(&clang));
  /* After an error, the text so far still shows which headers led to it. */
  return format("%s%s", read_file(scratch_path("unit.i")).data, whole ? "" : "\n#error\n");
}

static pid_t start_bitcode(const device_pass *pass) {
  return start_clang(joined(pass->clang, pass->listing), "-emit-llvm -c -o", "unit.bc", "c", pass->source);
}

device_pass start_device_pass(const command *user, const char *source, const char *unit_definition) {
  device_pass pass = {.clang = clang_command(user, unit_definition), .source = source};
  ask_clang_for_dependencies(&pass.listing, user);
  pass.process = start_bitcode(&pass);
  return pass;
}

const char *front_program(void) { return format("%s/lib/teff/teff-front", dirname(program_folder())); }

/* Cuts the errors of the last compilation out of its text. Gives false if that changes nothing. */
static bool prune(const char *text, const char *diagnostics) {
  const char *before = read_file(text).data;
  word_list front = {0};
  ADD(&front, front_program(), "prune", text, diagnostics);
  run(front);
  return !equal(before, read_file(text).data);
}

/* A file may hold C that only gcc takes, such as a nested function, far from any kernel. */
static bool compile_what_clang_can(word_list clang, const char *options, const char *output) {
  const char *text = scratch_path("unit.i"), *diagnostics = scratch_path("unit.dia");
  clang = joined(clang, split_words(options));
  ADD(&clang, "-ferror-limit=0", "--serialize-diagnostics", diagnostics);
  do {
    /* A clang that crashes writes none, and those of an earlier run point into other text. */
    remove(diagnostics);
    if (succeeded(start_clang(clang, "-fno-caret-diagnostics -c -o", output, "cpp-output", text)))
      return true;
  } while (prune(text, diagnostics));
  return false;
}

pid_t start_device_types(const device_pass *pass) {
  return start_clang(pass->clang, "-DTEFF_TYPE_PASS_ -E -o", "unit.i", "c", pass->source);
}

const char *finish_device_types(const device_pass *pass, pid_t started) {
  const bool preprocessed = succeeded(started);
  if (preprocessed) empty_functions(scratch_path("unit.i"));
  if (!preprocessed || !compile_what_clang_can(pass->clang, "-O0 -g -gdwarf-5", "device_types.o"))
    fail("clang cannot compile the declarations of %s:\n%s", pass->source, last_complaint());
  return scratch_path("device_types.o");
}

static bool enable_device_directives(const command *user) {
  const char *path = scratch_path("unit.i"), *text = read_file(path).data;
  const directive_counts counts =
      enable_directives(text, path, (directive_rules){.openmp = describe_host_compiler(user)->has_openmp});
  return counts.atomics || counts.criticals;
}

/* Teff's own headers test the macro too, but touch the same views in both passes. */
static bool any_tests_pass(const command *user, word_list files) {
  char *header = realpath(format("%s/include/teff/kernel.h", user->prefix), NULL);
  const char *own_folder = format("%s/", header ? dirname(header) : "?");
  for (size_t i = 0; i < files.count; i++) {
    if (!contains(try_read_file(files.item[i]), "TEFF_DEVICE_PASS")) continue;
    const char *path = realpath(files.item[i], NULL);
    if (!path || !starts_with(path, own_folder)) return true;
  }
  return files.count == 0;
}

device_code finish_device_pass(const command *user, device_pass *pass, word_list host_files,
                               bool host_may_have_directives) {
  const bool compiled =
      succeeded(pass->process) || (drop_unknown_options(&pass->clang) && succeeded(start_bitcode(pass)));
  device_code code = {.bitcode = bytes_of(""), .complaint = compiled || pass->text ? "" : last_complaint()};
  word_list own_files = {0};
  const word_list files = files_read_by_clang();
  for (size_t i = 0; i < files.count; i++)
    if (!i || !has_word(host_files, files.item[i])) ADD(&own_files, files.item[i]);
  code.tests_pass = any_tests_pass(user, joined(host_files, own_files));

  if (pass->text) {
    write_file(scratch_path("unit.i"), read_file(pass->text));
    const char *options = enable_device_directives(user) ? "-emit-llvm -fopenmp=libomp" : "-emit-llvm";
    const bool is_whole = succeeded(start_clang(joined(pass->clang, split_words(options)), "-c -o", "unit.bc",
                                                "cpp-output", scratch_path("unit.i")));
    if (!is_whole) code.complaint = last_complaint();
    if (!is_whole && !compile_what_clang_can(pass->clang, options, "unit.bc")) return code;
  } else if (!compiled || host_may_have_directives || files_may_hold_directives(user, own_files)) {
    const bool preprocessed =
        succeeded(start_clang(joined(pass->clang, pass->listing), "-E -o", "unit.i", "c", pass->source));
    const bool has_directives = preprocessed && enable_device_directives(user);
    const char *options = has_directives ? "-emit-llvm -fopenmp=libomp" : "-emit-llvm";
    if (!preprocessed ||
        ((!compiled || has_directives) && !compile_what_clang_can(pass->clang, options, "unit.bc"))) {
      if (compiled) code.complaint = last_complaint();
      return code;
    }
  }
  code.bitcode = read_file(scratch_path("unit.bc"));
  return code;
}
