/* Links once to learn what the program holds, and again with the GPU code made from that. */
#include "compiler/common/sections.h"
#include "process.h"
#include "steps.h"
#include <stdlib.h>

static bool is_fully_static(const command *user) { return last_option(user, "-static --static -static-pie"); }
static bool takes_archive(const command *user) { return user->links_archive || is_fully_static(user); }

static void add_teff(word_list *words, const command *user) {
  const char *folder = format("%s/lib", user->prefix);
  /* A program that uses nothing of Teff will not need it, nor what it needs. */
  ADD(words, format("-L%s", folder), "-Wl,--push-state,--as-needed");
  if (takes_archive(user)) {
    ADD(words, "-l:libteff.a");
    /* Such a program must also link statically on a system that has no archive of hwloc. */
    if (!is_fully_static(user) || is_regular_file(TEFF_HWLOC_ARCHIVE))
      add_list(words, split_words(TEFF_STATIC_DEPENDENCIES));
  } else {
    /* -Xlinker leaves commas in a path alone. */
    ADD(words, "-Xlinker", "-rpath", "-Xlinker", folder, "-lteff");
  }
  ADD(words, "-Wl,--pop-state");
}

void add_libraries(word_list *words, const command *user) {
  if (!user->adds_library || last_option(user, "-r -nostdlib -nodefaultlibs")) return;
  if (!user->links_runtime) add_teff(words, user);
  ADD(words, "-lm");
}

/* The program's symbols are read after each link, so they are stripped only at the end. */
#define STRIPPING "-s -Wl,-s -Wl,--strip-all"

static word_list link_command(const command *user, word_list additions) {
  word_list words = joined(user->launcher, compiler_with_header(user));
  add_list(&words, additions);
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++) {
    if (user->links_archive && equal(next->word, "-lteff"))
      ADD(&words, "-l:libteff.a");
    else if (!user->makes_bitcode || !matches(next->word, STRIPPING))
      add_argument(&words, next);
  }
  add_libraries(&words, user);
  return words;
}

static bool wraps_arrays(symbol_list symbols) {
  for (size_t i = 0; i < symbols.count; i++)
    if (matches(symbols.item[i].name, "teff_any_wrap*")) return true;
  return false;
}

/* Gives the object with the kernels' code, and the options that go with it. */
static word_list make_additions(const command *user, const char *program, bool has_kernels) {
  const char *source = scratch_path("gpu_code.c"), *object = scratch_path("gpu_code.o"),
             *compiler = format("%s/lib/teff/teff-compiler", user->prefix);
  word_list linking = {0}, additions = {0};
  ADD(&linking, compiler, user->gpu ? "link" : "link-for-cpu", program, scratch_path("images.h"));
  if (has_kernels) run(linking);
  const symbol_list symbols = elf_symbols(read_file(program));
  const bool reaches = has_kernels && contains(read_file(scratch_path("images.h")), REACH_PREFIX),
             has_guards = !user->links_runtime && (reaches || user->takes_openmp || wraps_arrays(symbols));
  ADD(&additions, object);

  FILE *file = create_file(source);
  fputs("#define _GNU_SOURCE 1\n#include <teff/detail/abi/gpu_code.h>\n", file);
  if (has_kernels) fputs("#include \"images.h\"\n", file);
  if (has_guards) reserve_symbol_table(file, symbols);
  if (has_guards && !is_fully_static(user)) add_list(&additions, write_hooks(file, user, symbols));
  /* The GPU's driver is a shared library, which a fully static program cannot load safely. */
  if (!user->links_runtime)
    fprintf(file,
            "__attribute__((constructor(101))) static void announce(void) { teff_note_code_(%s, %d); }\n",
            quoted(bytes_of(compiler)), user->gpu && !is_fully_static(user));
  if (!user->links_runtime && has_kernels)
    fputs("__attribute__((destructor(101))) static void withdraw(void) { teff_drop_code_(); }\n", file);
  finish_file(file, source);

  word_list compile = bare_compiler(user);
  /* A program is marked as protected only if all its objects are. */
  const char *protection = last_option(user, "-fcf-protection* -mbranch-protection=*");
  if (protection) ADD(&compile, protection);
  ADD(&compile, format("-I%s/include", user->prefix), "-w", "-O1", "-fno-builtin", "-fPIC", "-fdata-sections",
      "-c", "-o", object, "-x", "c", source);
  run(compile);
  return additions;
}

void link_program(const command *user) {
  const char *output = user->output ? user->output : "a.out";
  run(link_command(user, (word_list){0}));
  if (!user->makes_bitcode) return;
  const byte_range program = try_read_file(output);
  /* A partial link passes its units on to the final one. That of libteff.a spares every program the work. */
  if (is_relocatable(program) && !user->links_runtime) return;

  remove_unless_finished(output);
  const bool has_kernels = elf_section(program, LAYOUT_SECTION).size,
             has_runtime = elf_section(program, RUNTIME_SECTION).size;
  if (has_kernels || has_runtime || (user->takes_openmp && user->gpu && user->adds_library) ||
      contains(elf_section(program, ".dynstr"), "libteff.so")) {
    /* The first link has shown any warnings. */
    const char *log = scratch_path("link.log");
    if (!succeeded(start(link_command(user, make_additions(user, output, has_kernels)), log)))
      fail("cannot link the GPU code into %s:\n%s", output, read_file(log).data);
    if (elf_section(read_file(output), SYMBOL_SECTION).size) fill_symbol_table(output);
  }
  const bool strips = last_option(user, STRIPPING) && program.size;
  if (has_kernels || has_runtime || strips || elf_section(program, UNIT_SECTION).size) {
    word_list objcopy = {0};
    ADD(&objcopy, "objcopy");
    if (strips) ADD(&objcopy, "--strip-all");
    ADD(&objcopy, "-R", UNIT_SECTION, "-R", LAYOUT_SECTION, "-R", RUNTIME_SECTION, "--", output);
    run(objcopy);
  }
  remove_unless_finished(NULL);
}
