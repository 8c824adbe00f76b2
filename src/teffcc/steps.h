/* The steps of a build. Each exits if it fails, unless it gives an exit status. */
#ifndef TEFFCC_STEPS_H
#define TEFFCC_STEPS_H

#include "command.h"
#include "compiler/common/sections.h"
#include "process.h"

/* One C file's compilation by clang, which runs beside the host compiler's. */
typedef struct {
  word_list clang, listing; /* the second asks for the files that it reads */
  const char *source;
  pid_t process;
  const char *text; /* to compile in place of the source, or NULL */
} device_pass;

/* A complaint is an error only if the link shows that a kernel needs what is missing from the bitcode. */
typedef struct {
  byte_range bitcode;
  const char *complaint;
  bool tests_pass; /* so the host may run other code than this */
} device_code;

device_pass start_device_pass(const command *user, const char *source, const char *unit_definition);
device_code finish_device_pass(const command *user, device_pass *pass, word_list host_files,
                               bool host_may_have_directives);

/* The text that the device pass would compile. */
const char *preprocess_for_device(const command *user, const char *source);

/* These make an object whose debug information has the kernels' types, as clang sees them. */
pid_t start_device_types(const device_pass *pass);
const char *finish_device_types(const device_pass *pass, pid_t started);

/* Gives the notes of common/sections.h on the structs that kernels take. `name` is the user's for the source.
 */
word_list compare_members(const command *user, const device_pass *pass, const char *name);

/* The path of teff-front. */
const char *front_program(void);

/* `action` is some options that end with -o. `output` and `log` are names in the temporary folder. */
pid_t start_compiler(word_list compiler, const char *action, const char *output, const char *language,
                     const char *source, const char *log);

/* Whether the user's options or the files may hold an atomic or critical directive that the compiler ignores.
 * An empty list stands for files that are not known. */
bool files_may_hold_directives(const command *user, word_list files);

/* Compiles `source` again if it has such constructs. `compiler` has the user's options, and `ending` those
 * for the stage and for `output`. Gives the command that it ran, which compiles HOST_TEXT, or an empty one.
 */
word_list recompile_for_directives(const command *user, word_list compiler, word_list ending,
                                   const argument *source, const char *output);
#define HOST_TEXT "host.i"

/* What the second compilation of a file with loops needs of the first. `pass` is NULL if there is none. */
typedef struct {
  word_list compiler, ending;
  const char *source;
  const device_pass *pass;
} compilation;

/* With this option, teff_at also takes a view, and the object is of no use. */
#define OUTLINING_OPTION "-DTEFF_OUTLINING_"
bool may_hold_own_loops(const char *text);
word_list clang_for_loops(const command *user, const device_pass *pass);

/* Compiles the file again if any of its loops becomes a kernel. Gives the command that it ran, which ends
 * with the text that it compiles, or an empty one. */
word_list recompile_for_loops(const command *user, const compilation *job, word_list files,
                              bool must_recompile);

/* These make each pass list the files that it reads. */
void ask_host_for_dependencies(word_list *host, const command *user, const char *source);
void ask_clang_for_dependencies(word_list *clang, const command *user);

/* Once the pass has ended. The list is empty if they are not known. `name` is the user's for the source. */
word_list files_read_by_host(const command *user, word_list compiler, const argument *source,
                             const char *name);
word_list files_read_by_clang(void);

/* Completes the host compiler's rules for make, or for -MD and -MMD its file, once both passes have ended. */
const char *with_device_dependencies(const command *user, const char *rules);
void complete_dependency_file(const command *user, const char *source);

/* The programs that an object depends on, as a compiler cache must see them. */
word_list tool_files(const command *user);

/* Carries out a command with -E, -M or -MM and exits, unless there is nothing to add to it. */
void preprocess_if_asked(const command *user);

/* Waits for the host's compiler, and prints its messages or a shorter account. Gives its exit status. */
int finish_compilation(const command *user, const argument *source, pid_t started);

/* Makes an object or, for -S, assembly text, that carries the file's bitcode if there is a device pass. Gives
 * the host compiler's exit status. */
int compile_source(const command *user, const argument *given, const char *output);

/* These add to the C file of the last link. They take the symbols of the first. The second gives options. */
void reserve_symbol_table(FILE *file, symbol_list symbols);
word_list write_hooks(FILE *file, const command *user, symbol_list symbols);
void fill_symbol_table(const char *path);

void add_libraries(word_list *words, const command *user);

/* Links a command whose C sources have been replaced by their objects. */
void link_program(const command *user);

/* `path` with `suffix` in place of its own. */
char *with_suffix(const char *path, const char *suffix);

#endif
