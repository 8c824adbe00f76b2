/* Code that is made at run time, by the compiler in a process of its own or from its cache. The caller can
 * always do without the code. One thread asks at a time, and to the others the compiler is busy meanwhile. */
#ifndef JIT_COMPILER_H
#define JIT_COMPILER_H

#include "jit/request.h"

typedef enum {
  CODE_MADE,
  CODE_LATER, /* the compiler is slow, or the system is short of something; ask again once it is not busy */
  CODE_REFUSED
} code_outcome;

/* The request for one kernel, with no formula and no alignment of its block. */
code_request describe_kernel(const teff_kernel_ *kernel, uint32_t target, int layout, unsigned mode);

/* Two orders with the same key give the same code. */
digest key_of_order(const code_order *order);

/* Waits for a few seconds at most. With CODE_MADE, `*packed` is an image for unpack_image, which the caller
 * frees. */
code_outcome obtain_code(const code_order *order, digest key, char **packed);

/* The same, for code that takes long to make and only improves on other code. It is made by a process that
 * nothing waits for, and that stores it in the cache even if this one has ended. With CODE_LATER, ask again
 * with the
 * `*since` that was left, which starts as 0. */
code_outcome obtain_code_later(const code_order *order, digest key, double *since, char **packed);

bool compiler_is_busy(void);
void stop_compiler(void);

/* A place to look if there is no compiler beside libteff.so. */
void suggest_compiler(const char *given);

#endif
