/* Keeps images between links. Any number of links may share the cache, and none depends on it. */
#ifndef COMPILER_LINK_CACHE_H
#define COMPILER_LINK_CACHE_H

#include "compiler/link/program.h"

/* Also removes the entries that have long gone unused. */
void open_cache(const program *whole);

/* An image's key is made from all the code that goes into it, so editing one kernel spares its neighbours. */
digest image_key(LLVMModuleRef gathered, const kernel *source);
byte_range find_entry(digest key);
void store_entry(digest key, byte_range contents);

/* Gathering that code takes time too. A shortcut leads from a variant to its image's key, for as long as its
 * own file and the definitions of the names that it uses stay the same. */
void store_shortcut(const program *whole, const kernel *source, unsigned variant, word_list names,
                    digest key);
byte_range follow_shortcut(const program *whole, const kernel *source, unsigned variant);

#endif
