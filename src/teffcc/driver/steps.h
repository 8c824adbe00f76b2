/* The steps of a build. Each exits if it fails. */
#ifndef TEFFCC_STEPS_H
#define TEFFCC_STEPS_H

#include "command.h"
#include <sys/types.h>

/* One C file's compilation by clang, which runs beside the host compiler's. */
typedef struct {
  word_list clang;
  const char *source;
  pid_t process;
} device_pass;

/* A complaint is an error only if the link shows that a kernel needs what is missing from the bitcode. */
typedef struct {
  byte_range bitcode;
  const char *complaint;
} device_code;

device_pass start_device_pass(const command *user, const char *source, const char *unit_definition);
device_code finish_device_pass(const device_pass *pass);

/* Makes an object whose debug information has the kernels' types, as clang sees them. */
const char *compile_device_types(const device_pass *pass);

/* Fails if a kernel takes a struct whose members differ between `host`, a compiler with its options, and
 * clang. */
void compare_members(word_list host, const device_pass *pass, const char *name);

/* `action` is some options that end with -o. `output` and `log` are names in the temporary folder. */
pid_t start_compiler(word_list compiler, const char *action, const char *output, const char *language,
                     const char *source, const char *log);

/* Rewrites a preprocessed file with empty functions. */
void empty_functions(const char *path);

/* Rewrites a preprocessed file without the declarations and function bodies that `errors` point into, which
 * are clang's, by physical line. Gives false if that changes nothing. */
bool prune(const char *path, const char *errors);

/* For -MD and -MMD. The third completes the host compiler's file, once both passes have ended. */
void ask_host_for_dependencies(word_list *host, const command *user, const char *source);
void ask_clang_for_dependencies(word_list *clang, const command *user);
void add_device_dependencies(const command *user, const char *source);

/* Makes an object or, for -S, assembly text, that carries the file's bitcode. */
void compile_source(const command *user, const argument *source, const char *output);

void add_libraries(word_list *words, const command *user);

/* Links a command whose C sources have been replaced by their objects. */
void link_with_gpu_code(const command *user);

/* `path` with `suffix` in place of its own. */
char *with_suffix(const char *path, const char *suffix);

#endif
