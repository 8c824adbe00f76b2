/* The user's command line, sorted into what each step needs. */
#ifndef TEFFCC_COMMAND_H
#define TEFFCC_COMMAND_H

#include "compiler/common/support.h"

typedef enum {
  C_SOURCE, /* preprocessed or not */
  OTHER_INPUT,
  OUTPUT_OPTION,
  STAGE_OPTION,
  DEPENDENCY_OPTION,
  LINK_OPTION,
  GENERAL_OPTION,
} argument_kind;

typedef struct {
  argument_kind kind;
  const char *word;
  const char *value;    /* an option's second word, or NULL */
  const char *language; /* what -x says of an input, or NULL */
} argument;

/* The last step that the command asks for. Of several, the earliest wins. */
typedef enum { STAGE_NO_CODE, STAGE_ASSEMBLY, STAGE_OBJECT, STAGE_LINK } stage;

typedef struct {
  word_list launcher; /* such as ccache, for the commands that the user would have run without teffcc */
  word_list compiler;
  argument *arguments;
  size_t count;
  stage last_stage;
  const char *output; /* NULL without -o */
  const char *prefix; /* of Teff's installation */
  bool makes_bitcode; /* for the compiler, which makes the code for the CPU's vectors and for the GPU */
  bool gpu;
  bool takes_openmp, wants_report;
  bool adds_library;   /* false under a build system that links libteff itself */
  bool names_compiler; /* on the command line, and not by TEFF_CC or by default */
  bool links_archive;  /* libteff.a in place of libteff.so */
  bool links_runtime;  /* the output is libteff */
} command;

command parse_command(int count, char **words);

/* The last option that matches, or NULL. */
const char *last_option(const command *user, const char *patterns);
/* Whether the last option that matches either matches `on`. */
bool option_is_on(const command *user, const char *on, const char *off);
bool is_preprocessed(const argument *source);
size_t count_arguments(const command *user, argument_kind kind);

void add_argument(word_list *words, const argument *given);
void add_arguments(word_list *words, const command *user, argument_kind kind);

/* The host compiler alone, with what every compilation needs, and with the user's general options too. */
word_list bare_compiler(const command *user);
word_list compiler_with_header(const command *user);
word_list compiler_with_options(const command *user);

/* The same with all the arguments, in their order. */
word_list whole_command(const command *user);

#endif
