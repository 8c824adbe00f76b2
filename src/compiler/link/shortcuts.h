/* The keys under which a link finds a kernel's code in the cache. */
#ifndef COMPILER_LINK_SHORTCUTS_H
#define COMPILER_LINK_SHORTCUTS_H

#include "compiler/link/program.h"

/* It is made from all the code that the kernel reaches, so editing one kernel spares its neighbours. */
digest code_key(LLVMModuleRef gathered, const kernel *source);
byte_range find_entry(digest key);

/* Gathering that code takes time too. A shortcut leads from a kernel to that key, for as long as its own file
 * and the definitions of the names that it uses stay the same. */
void store_shortcut(const program *whole, const kernel *source, word_list names, digest key);
byte_range follow_shortcut(const program *whole, const kernel *source);

#endif
