/* Has clang compile a file to unoptimized LLVM IR, for the host's ABI. */
#include "compiler/front/directives.h"
#include "compiler/front/preprocessed.h"
#include "host_compiler.h"
#include "process.h"
#include "steps.h"

/* What gcc 12 lets pass with a warning. */
static const char tolerated[] =
    "-Wno-error=implicit-function-declaration -Wno-error=implicit-int -Wno-error=int-conversion "
    "-Wno-error=incompatible-function-pointer-types -Wno-error=return-type";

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
  add_list(&clang, split_words(tolerated));
  /* -O2 keeps the bodies of inline functions and the aliasing rules; the optimizer runs at link time.
   * Line numbers are always recorded, for refusals. Fuller debug information crashes LLVM's PTX output. */
  ADD(&clang, "-O2", "-Xclang", "-disable-llvm-passes", "-gdwarf-2", "-gline-directives-only", "-w",
      "-Wp,-U_FORTIFY_SOURCE", "-fno-stack-protector", "-fno-color-diagnostics", "-fno-crash-diagnostics");
  return clang;
}

const char *preprocess_for_device(const command *user, const char *source) {
  word_list clang = clang_command(user, "-DTEFF_UNIT_=unit");
  ask_clang_for_dependencies(&clang, user);
  ADD(&clang, "-E", "-x", "c", source);
  /* After an error, the text so far still shows which headers led to it. */
  const bool whole = succeeded(start_apart(clang, scratch_path("unit.i"), "/dev/null"));
  return format("%s%s", read_file(scratch_path("unit.i")).data, whole ? "" : "\n#error\n");
}

device_pass start_device_pass(const command *user, const char *source, const char *unit_definition) {
  device_pass pass = {.clang = clang_command(user, unit_definition), .source = source};
  ask_clang_for_dependencies(&pass.listing, user);
  pass.process = start_clang(joined(pass.clang, pass.listing), "-emit-llvm -c -o", "unit.bc", "c", source);
  return pass;
}

const char *front_program(void) { return format("%s/../lib/teff/teff-front", program_folder()); }

/* Cuts the errors of the last compilation out of its text. Gives false if that changes nothing. */
static bool prune(word_list compilation, const char *text, const char *diagnostics) {
  const char *before = read_file(text).data;
  word_list front = {0};
  ADD(&front, front_program(), "prune", text, diagnostics, "-Wno-everything");
  for (size_t i = 0; i < compilation.count; i++)
    if (matches(compilation.item[i], "-std=* --std=* -ansi -f* -m*")) ADD(&front, compilation.item[i]);
  return succeeded(start(front, NULL)) && !equal(before, read_file(text).data);
}

/* A file may hold C that only gcc takes, such as a nested function, far from any kernel. */
static bool compile_what_clang_can(word_list clang, const char *options, const char *output) {
  const char *text = scratch_path("unit.i"), *diagnostics = scratch_path("unit.dia");
  clang = joined(clang, split_words(options));
  ADD(&clang, "-ferror-limit=0", "--serialize-diagnostics", diagnostics);
  do {
    if (succeeded(start_clang(clang, "-fno-caret-diagnostics -c -o", output, "cpp-output", text)))
      return true;
  } while (prune(clang, text, diagnostics));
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

device_code finish_device_pass(const command *user, const device_pass *pass, word_list host_files,
                               bool host_may_have_directives) {
  const bool compiled = succeeded(pass->process);
  device_code code = {.bitcode = bytes_of(""), .complaint = compiled ? "" : last_complaint()};
  word_list own_files = {0};
  const word_list files = files_read_by_clang();
  for (size_t i = 0; i < files.count; i++)
    if (!i || !has_word(host_files, files.item[i])) ADD(&own_files, files.item[i]);

  if (!compiled || host_may_have_directives || files_may_hold_directives(user, own_files)) {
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
