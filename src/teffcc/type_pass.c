/* Has both compilers compile a file's declarations with debug information, and teff-front compare the types
 * that its kernels take. The bodies of functions are left out, since they would take most of the time. */
#include "compiler/front/preprocessed.h"
#include "steps.h"
#include <string.h>

/* These options would leave the object without the debug information. */
static word_list host_command(const command *user) {
  word_list host = compiler_with_header(user);
  for (const argument *next = user->arguments; next < user->arguments + user->count; next++)
    if (next->kind == GENERAL_OPTION && !matches(next->word, "-emit-llvm -gtoggle -femit-struct-debug-*"))
      add_argument(&host, next);
  return host;
}

static void finish_host_step(pid_t process, const char *name) {
  if (!succeeded(process))
    fail("cannot compile the declarations of %s:\n%s", name, read_file(scratch_path("types.log")).data);
}

word_list compare_members(const command *user, const device_pass *pass, const char *name) {
  const word_list host = host_command(user);
  const char *text = scratch_path("host_types.i"), *notes_file = scratch_path("notes");
  const pid_t preprocessor =
      start_compiler(host, "-w -DTEFF_TYPE_PASS_ -E -o", "host_types.i", "c", pass->source, "types.log");
  const pid_t device_preprocessor = start_device_types(pass);
  finish_host_step(preprocessor, name);
  empty_functions(text);
  const pid_t compiler =
      start_compiler(host, "-w -O1 -g2 -gdwarf-5 -gno-split-dwarf -fno-debug-types-section -fno-lto -c -o",
                     "host_types.o", "cpp-output", text, "types.log");
  const char *device_object = finish_device_types(pass, device_preprocessor);
  finish_host_step(compiler, name);

  word_list front = {0}, notes = {0};
  ADD(&front, front_program(), "members", scratch_path("host_types.o"), device_object);
  if (!succeeded(start_apart(front, notes_file, NULL)))
    fail("cannot compare the types that %s's kernels take", name);
  for (char *rest = format("%s", read_file(notes_file).data); rest && *rest;)
    ADD(&notes, strsep(&rest, "\n"));
  return notes;
}
