/* Code that is made at run time, by the compiler in a process of its own or from its cache. The caller holds
 * the core's lock, and can always do without the code. */
#ifndef JIT_COMPILER_H
#define JIT_COMPILER_H

#include "jit/request.h"

typedef enum {
  CODE_MADE,
  CODE_LATER, /* the compiler is slow, or the system is short of something; ask again once it is not busy */
  CODE_REFUSED
} code_outcome;

/* Two orders with the same key give the same code. */
digest key_of_order(const code_order *order);

/* Waits for a few seconds at most. With CODE_MADE, `*packed` is an image for unpack_image, which the caller
 * frees. */
code_outcome obtain_code(const code_order *order, digest key, char **packed);

bool compiler_is_busy(void);
void stop_compiler(void);

/* A place to look if there is no compiler beside libteff.so. Needs no lock. */
void suggest_compiler(const char *given);

#endif
