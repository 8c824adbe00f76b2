/* Collects the functions that a module calls, and all that those reach. */
#ifndef COMPILER_LINK_GATHER_H
#define COMPILER_LINK_GATHER_H

#include "compiler/link/program.h"

/* Copies functions of `home` under new names, with what they reach in the user's files. */
void gather_functions(LLVMModuleRef module, const program *whole, const unit *home, const char *const *names,
                      const char *const *new_names, size_t count);

/* The same for all that the module still lacks, from the device library too. */
void gather_library(LLVMModuleRef module, const program *whole);

/* Adds all of `added`, which came from `source`. */
void link_module(LLVMModuleRef module, LLVMModuleRef added, const unit *source);

#endif
