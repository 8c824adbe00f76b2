/* What the wrapped compiler really does, which a wrapper such as mpicc or Cray's cc hides from the command
 * line. It is asked anew for each command, because a wrapper follows its environment. */
#ifndef TEFFCC_HOST_COMPILER_H
#define TEFFCC_HOST_COMPILER_H

#include "command.h"

typedef struct {
  word_list clang_options; /* give clang the same headers, macros and dialect */
  const char *version;
  bool is_clang, has_openmp, has_openacc;
  bool can_keep_statics; /* gcc always leaves their layout alone, and clang has an option from 17 on */
} host_compiler;

const host_compiler *describe_host_compiler(const command *user);

#endif
